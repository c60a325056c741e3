"""Batches in any form, as the raw cells that the core's schema takes."""

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chainreg._errors import input_error, note_progress
from chainreg._row import read_cells, read_dicts, time_tags
from chainreg._values import REAL_KINDS, Array, Name, as_names, as_row, as_seconds, unmask

TableLike: TypeAlias = Any
"""An array, a sequence of rows, a dict of columns, or a pandas, Polars or Arrow frame."""

# Dicts become a full table. It may pass this size only if it holds a fair share of values.
_MOST_SPARSE_CELLS = 2**28
_MOST_CELLS_A_VALUE = 16


class Table(NamedTuple):
    """Rows of cells; cpp/chainreg/schema/table.hpp defines the tags."""

    values: Array
    tags: NDArray[np.uint64] | None = None
    names: list[Name] | None = None


def blank_table(rows: int, columns: int) -> tuple[Array, NDArray[np.uint64]]:
    """Return values and tags to fill a column at a time."""
    return np.empty((rows, columns), order="F"), np.zeros((rows, columns), np.uint64, order="F")


def _is_series(cells: Any) -> bool:
    """Whether this is a column whose type says more than a NumPy array of its values would."""
    library = type(cells).__module__.partition(".")[0]
    if library not in ("pandas", "polars", "pyarrow") or hasattr(type(cells), "columns"):
        return False
    return not isinstance(getattr(cells, "dtype", None), np.dtype)


def fill_column(
    cells: Any, values: Array, tags: NDArray[np.uint64], name: Name | None = None
) -> None:
    kind = cells.dtype.kind if isinstance(cells, np.ndarray) and cells.ndim == 1 else "O"
    if kind in REAL_KINDS:
        values[:] = cells
    elif kind in "mM":
        values[:] = as_seconds(cells)
        tags[:] = time_tags(np.zeros(1, np.int64)) if kind == "M" else 0
    elif _is_series(cells):
        from chainreg.protocol.frames import fill_from_series

        fill_from_series(cells, values, tags, name)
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


def _from_dicts(rows: list[Any]) -> Table:
    keys: dict[Any, Any] = {}
    for row in rows:
        keys |= row
    names, cells = as_names(keys), len(rows) * len(keys)
    if cells > _MOST_SPARSE_CELLS and cells > _MOST_CELLS_A_VALUE * sum(map(len, rows)):
        raise input_error(
            f"{len(rows):,} sparse rows with {len(keys):,} names in all are too many for one "
            f"batch; keep rows times names under {_MOST_SPARSE_CELLS:,}"
        )
    return Table(*read_dicts(rows, list(keys)), names)


def _from_rows(given: Any) -> Table:
    if isinstance(given, Sequence | np.ndarray):
        rows = list(given)
    else:  # a generator may yield one object again and again, changed in between
        rows = [copy.copy(as_row(row, i)) for i, row in enumerate(given)]
    if not rows:
        return Table(np.empty((0, 1)))
    if set(map(type, rows)) == {dict}:
        return _from_dicts(rows)
    rows = [
        row if type(row) in (dict, list, tuple) else as_row(row, i) for i, row in enumerate(rows)
    ]
    named = isinstance(rows[0], dict)
    for i, row in enumerate(rows):
        if isinstance(row, dict) != named:
            raise input_error("named and positional rows are mixed", i)
        if not named and len(row) != len(rows[0]):
            raise input_error(f"it has {len(row)} features, but row 0 has {len(rows[0])}", i)
    if named:
        return _from_dicts(rows)
    return _from_columns(list(zip(*rows, strict=True)), len(rows), None)


def _from_array(array: NDArray[Any]) -> Table:
    if array.dtype.names:
        names = array.dtype.names
        return _from_columns([array[name] for name in names], len(array), as_names(names))
    if array.ndim not in (1, 2):
        raise input_error(f"X must have one or two dimensions, but its shape is {array.shape}")
    if array.ndim == 1:
        if array.dtype == object and len(array):
            return _from_rows(array)
        array = array[:, None]
    if array.dtype.kind in REAL_KINDS:
        return Table(np.require(array, np.float64, "A"))
    return _from_columns(list(array.T), len(array), None)


@contextlib.contextmanager
def _before_any_row() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        note_progress(interrupt, 0, np.empty(0))
        raise


@_before_any_row()
def as_table(X: TableLike) -> Table:
    if isinstance(X, np.ndarray):
        return _from_array(unmask(X))
    if isinstance(X, Mapping):
        for name, cells in X.items():
            if isinstance(cells, str | bytes | Mapping | Set) or not hasattr(cells, "__len__"):
                raise input_error("a dict of columns needs a sequence here", column=name)
        columns = [
            unmask(c) if hasattr(c, "__array__") and not _is_series(c) else c for c in X.values()
        ]
        return _from_columns(columns, len(columns[0]) if columns else 0, as_names(X))
    if isinstance(X, Sequence | Iterator | ValuesView) and not isinstance(X, str | bytes):
        return _from_rows(X)
    if hasattr(type(X), "columns"):
        from chainreg.protocol.frames import from_frame

        return from_frame(X)
    if hasattr(X, "__array__"):
        if _is_series(X):
            return _from_columns([X], len(X), None)
        return _from_array(np.asarray(X))
    raise input_error(
        f"X must be an array, a sequence of rows or a data frame, not {type(X).__name__}",
        wrong_type=True,
    )


@_before_any_row()
def as_vector(values: Any, what: str) -> Array:
    """Return labels or weights as float64. Text is refused, not parsed."""
    if isinstance(values, Iterator | ValuesView):
        values = list(values)
    try:
        array = unmask(values)
    except ValueError:  # some item is a sequence, and is named below
        array = np.fromiter(values, object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise input_error(f"{what} must have one dimension, but its shape is {array.shape}")
    if array.dtype.kind in REAL_KINDS:
        return array.astype(np.float64, copy=False)
    cells = values if isinstance(values, list | tuple) else array
    numbers, tags = np.empty(len(array)), np.zeros(len(array), np.uint64)
    try:
        read_cells(cells, numbers, tags, None)
    except TypeError as error:
        tags[error.row] = 1  # type: ignore[attr-defined]
    if tags.any():
        row = int(np.flatnonzero(tags)[0])
        raise input_error(f"{what} must be a number, not {cells[row]!r:.60}", row, wrong_type=True)
    return numbers
