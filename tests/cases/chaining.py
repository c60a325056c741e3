from functools import partial

import numpy as np

import chainreg
from tests.cases import Case


def _planes(rows):
    return np.column_stack([rows[:, 0], 1 - rows[:, 1], rows[:, 0] * rows[:, 2]])


NET = chainreg.Net(_planes, 3)
HIERARCHY = chainreg.convex_hierarchy(NET, depth=2, y_range=(0, 1))

CASES = [
    Case("DyadicChaining", partial(chainreg.DyadicChaining, y_range=(0, 1), max_rows=100)),
    Case(
        "DyadicChaining-horizon",
        partial(chainreg.DyadicChaining, 1.0, y_range=(0, 1), horizon=200, preset="paper"),
        width=1,
    ),
    Case("HolderChaining", partial(chainreg.HolderChaining, 2, y_range=(0, 1)), width=1),
    Case("NetEWA", partial(chainreg.NetEWA, NET, y_range=(0, 1)), objects={"net": NET}),
    Case("ChainingEWA", partial(chainreg.ChainingEWA, HIERARCHY), objects={"hierarchy": HIERARCHY}),
]
