from functools import partial

import chainreg
from tests.cases import Case

CASES = [
    Case("Regressor", chainreg.Regressor, missing=True),
    Case(
        "Regressor-full-window",
        partial(chainreg.Regressor, autoregressive=True, max_rows=64, centers=16, seed=3),
        missing=True,
    ),
]
