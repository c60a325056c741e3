from functools import partial

import chainreg
from tests.cases import Case

CASES = [
    Case(name, make, missing=True)
    for name, make in {
        "EWA": chainreg.EWA,
        "EWA-substitution": partial(chainreg.EWA, y_range=(0, 1), rule="substitution"),
        "EG": chainreg.EG,
        "EG-bounded": partial(chainreg.EG, bound=1),
        "FixedShare": chainreg.FixedShare,
        "BOA": chainreg.BOA,
        "MLPoly": chainreg.MLPoly,
    }.items()
]
