"""The rarer forms of a name, a cell and a row, brought to those that `_row` reads directly."""

import datetime as dt
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainreg._errors import input_error

Array: TypeAlias = NDArray[np.float64]
Name: TypeAlias = str | int
RowLike: TypeAlias = ArrayLike | Sequence[Any] | Mapping[Any, Any]

REAL_KINDS = "biuf"
_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)


def as_name(name: object) -> Name:
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, int | np.integer) and -(2**63) <= name < 2**63:
        return int(name)
    raise input_error(
        f"a feature's name must be a str or a 64-bit int, not {name!r:.60}", wrong_type=True
    )


def as_names(names: Sequence[object]) -> list[Name]:
    result = [as_name(name) for name in names]
    if len(set(result)) < len(result):
        repeated = next(name for name in result if result.count(name) > 1)
        raise input_error("the name is used twice", column=repeated)
    return result


def plain_cell(cell: Any, row: int | None, column: Name | None) -> tuple[float, int | None]:
    """Return a cell's number and, if that is a time in seconds since 1970, its offset from UTC."""
    if cell is np.ma.masked or type(cell).__name__ in ("NAType", "NaTType"):
        return math.nan, None
    if isinstance(cell, np.datetime64):
        if np.isnat(cell):
            return math.nan, None
        return int(cell.astype("datetime64[us]").astype(np.int64)) / 1e6, 0
    if isinstance(cell, dt.date):
        is_time = isinstance(cell, dt.datetime)
        clock = (cell.hour, cell.minute, cell.second, cell.microsecond) if is_time else ()  # type: ignore[attr-defined]
        offset = (cell.utcoffset() if is_time else None) or dt.timedelta()  # type: ignore[attr-defined]
        since = dt.datetime(cell.year, cell.month, cell.day, *clock) - _EPOCH - offset
        return (since // _MICROSECOND) / 1e6, int(offset.total_seconds())
    if isinstance(cell, dt.timedelta | np.timedelta64):
        return float(np.timedelta64(cell, "us") / np.timedelta64(1, "s")), None
    if isinstance(cell, dt.time):
        return cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6, None
    if isinstance(cell, np.ndarray) and cell.ndim == 0:
        return plain_cell(cell[()], row, column)
    is_complex = isinstance(cell, complex | np.complexfloating)
    if isinstance(cell, numbers.Number | np.bool_) and not is_complex:
        try:
            return float(cell), None  # type: ignore[arg-type]
        except OverflowError:
            raise input_error("the value is too large for a float64", row, column) from None
    raise input_error(
        f"{cell!r:.60} is not a real number, a string or a datetime", row, column, wrong_type=True
    )


def unmask(values: Any) -> NDArray[Any]:
    """Return `values` as an array, with masked entries missing."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        return np.where(values.mask, math.nan if values.dtype.kind in REAL_KINDS else None, values)  # type: ignore[arg-type]
    return np.asarray(values)


def as_row(x: Any) -> Array | list[Any] | dict[Any, Any]:
    """Return one row as a float64 vector, a list or a dict."""
    if type(x) is not np.ndarray:
        if isinstance(x, Mapping):
            return dict(x)
        if hasattr(x, "iloc") and x.ndim == 1:  # a pandas Series is named by its index
            return dict(zip(as_names(x.index), x, strict=True))
        if isinstance(x, Sequence) and not isinstance(x, str | bytes):
            return list(x)
        if not hasattr(x, "__array__"):
            return [x]
    row = unmask(x)
    if row.ndim > 1:
        raise input_error(f"x must be one row, but its shape is {row.shape}")
    row = row.reshape(-1)
    return row.astype(np.float64) if row.dtype.kind in REAL_KINDS else list(row)
