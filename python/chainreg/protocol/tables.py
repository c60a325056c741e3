"""Batches in any form, as the raw cells that the core's schema takes."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chainreg._errors import input_error
from chainreg._row import read_cells
from chainreg._values import REAL_KINDS, Array, Name, as_names, as_row, unmask

TableLike: TypeAlias = Any
"""An array, a sequence of rows, a dict of columns, or a pandas, Polars or Arrow frame."""


class Table(NamedTuple):
    """Rows of cells; cpp/chainreg/schema/table.hpp defines the tags."""

    values: Array
    tags: NDArray[np.uint64] | None = None
    names: list[Name] | None = None


def blank_table(rows: int, columns: int) -> tuple[Array, NDArray[np.uint64]]:
    """Return values and tags to fill a column at a time."""
    return np.empty((rows, columns), order="F"), np.zeros((rows, columns), np.uint64, order="F")


def fill_column(
    cells: Any, values: Array, tags: NDArray[np.uint64], name: Name | None = None
) -> None:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in REAL_KINDS:
        values[:] = cells
    else:
        read_cells(cells, values, tags, name)


def _from_columns(columns: Sequence[Any], rows: int, names: list[Name] | None) -> Table:
    values, tags = blank_table(rows, len(columns))
    for j, cells in enumerate(columns):
        name = j if names is None else names[j]
        if len(cells) != rows:
            raise input_error(f"it has {len(cells)} rows, but the first has {rows}", column=name)
        fill_column(cells, values[:, j], tags[:, j], name)
    return Table(values, tags if tags.any() else None, names)


def _from_rows(given: Sequence[Any]) -> Table:
    rows = [row if type(row) in (dict, list, tuple) else as_row(row) for row in given]
    named = isinstance(rows[0], dict)
    for i, row in enumerate(rows):
        if isinstance(row, dict) != named:
            raise input_error("named and positional rows are mixed", i)
        if not named and len(row) != len(rows[0]):
            raise input_error(f"it has {len(row)} features, but row 0 has {len(rows[0])}", i)
    if not named:
        return _from_columns(list(zip(*rows, strict=True)), len(rows), None)
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    columns = [[row.get(key) for row in rows] for key in keys]  # type: ignore[union-attr]
    return _from_columns(columns, len(rows), as_names(keys))


def _from_array(array: NDArray[Any]) -> Table:
    if array.dtype.names:
        names = array.dtype.names
        return _from_columns([array[name] for name in names], len(array), as_names(names))
    if array.ndim not in (1, 2):
        raise input_error(f"X must have one or two dimensions, but its shape is {array.shape}")
    if array.ndim == 1:
        if array.dtype == object and len(array):
            return _from_rows(list(array))
        array = array[:, None]
    if array.dtype.kind in REAL_KINDS:
        return Table(np.require(array, np.float64, "A"))
    return _from_columns(list(array.T), len(array), None)


def as_table(X: TableLike) -> Table:
    if isinstance(X, np.ndarray):
        return _from_array(unmask(X))
    if isinstance(X, Mapping):
        for name, cells in X.items():
            if isinstance(cells, str) or not hasattr(cells, "__len__"):
                raise input_error("a dict of columns needs a sequence here", column=name)
        columns = [c if isinstance(c, Sequence) else unmask(c) for c in X.values()]
        return _from_columns(columns, len(columns[0]) if columns else 0, as_names(list(X)))
    if isinstance(X, Sequence) and not isinstance(X, str | bytes):
        return _from_rows(X) if len(X) else Table(np.empty((0, 1)))
    if hasattr(X, "columns"):
        from chainreg.protocol.frames import from_frame

        return from_frame(X)
    if hasattr(X, "__array__"):
        return _from_array(np.asarray(X))
    raise input_error(
        f"X must be an array, a sequence of rows or a data frame, not {type(X).__name__}",
        wrong_type=True,
    )


def as_vector(values: Any, what: str) -> Array:
    """Return labels or weights as float64. Text is refused, not parsed."""
    array = unmask(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise input_error(f"{what} must have one dimension, but its shape is {array.shape}")
    if array.dtype.kind in REAL_KINDS:
        return array.astype(np.float64, copy=False)
    cells = values if isinstance(values, list | tuple) else array
    numbers, tags = np.empty(len(array)), np.zeros(len(array), np.uint64)
    read_cells(cells, numbers, tags, None)
    if tags.any():
        row = int(np.flatnonzero(tags)[0])
        raise input_error(f"{what} must be a number, not {cells[row]!r:.60}", row, wrong_type=True)
    return numbers
