"""Parts of a table, in whichever form the user has it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chainreg._extras import needs_extra
from chainreg._values import Name
from chainreg.protocol.tables import TableLike

with needs_extra("plot"):
    import narwhals as nw


def count(X: TableLike) -> int:
    return len(next(iter(X.values()), ())) if isinstance(X, Mapping) else len(X)


def take(X: TableLike, rows: slice) -> TableLike:
    if isinstance(X, Mapping):
        return {name: cells[rows] for name, cells in X.items()}
    if hasattr(X, "columns"):
        return nw.from_native(X, eager_only=True)[rows].to_native()
    return X[rows]


def as_columns(X: TableLike) -> tuple[dict[Name, list[Any]], bool]:
    """Return the cells of each column, and whether the columns have names and not positions."""
    if hasattr(X, "columns"):
        X = nw.from_native(X, eager_only=True).to_dict(as_series=False)
    elif isinstance(X, list | tuple) and isinstance(X[0], Mapping):
        names = dict.fromkeys(name for row in X for name in row)
        X = {name: [row.get(name) for row in X] for name in names}
    if isinstance(X, Mapping):
        return {name: list(cells) for name, cells in X.items()}, True
    return dict(enumerate(np.array(X, dtype=object).reshape(len(X), -1).T.tolist())), False
