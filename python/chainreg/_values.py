"""The rarer forms of a name, a cell and a row, brought to those that `_row` reads directly."""

import collections
import datetime as dt
import enum
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence, ValuesView
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainreg._errors import input_error

Array: TypeAlias = NDArray[np.float64]
Name: TypeAlias = str | int
RowLike: TypeAlias = ArrayLike | Sequence[Any] | Mapping[Any, Any]

REAL_KINDS = "biuf"
_MICROSECOND = dt.timedelta(microseconds=1)


def as_name(name: object) -> Name:
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, int | np.integer) and -(2**63) <= name < 2**63:
        return int(name)
    raise input_error(
        f"a feature's name must be a str or a 64-bit int, not {name!r:.60}", wrong_type=True
    )


def as_names(names: Iterable[object]) -> list[Name]:
    result = [as_name(name) for name in names]
    if len(set(result)) < len(result):
        [(repeated, _)] = collections.Counter(result).most_common(1)
        raise input_error("the name is used twice", column=repeated)
    return result


def as_seconds(times: Any) -> Any:
    """Return NumPy datetimes as seconds since 1970, or durations as seconds. NaT becomes NaN."""
    ticks = times.astype(f"{times.dtype.kind}8[us]").view(np.int64)
    return np.where(np.isnat(times), math.nan, ticks / 1e6)


def plain_cell(cell: Any, row: int | None, column: Name | None) -> float | str | dt.date | None:
    """Return a cell as a type that `_row` reads directly."""
    kind = type(cell).__name__  # spares importing the modules of these types
    if cell is None or cell is np.ma.masked or kind in ("NAType", "NaTType"):
        return None
    if isinstance(cell, str | dt.date):
        return cell
    if isinstance(cell, dt.timedelta):
        return (cell // _MICROSECOND) / 1e6
    if isinstance(cell, np.timedelta64):
        return float(as_seconds(cell))
    if isinstance(cell, dt.time):
        return cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6
    if isinstance(cell, numbers.Number) and not isinstance(cell, complex | np.complexfloating):
        try:
            return float(cell)  # type: ignore[arg-type]
        except OverflowError:
            raise input_error("the value is too large for a float64", row, column) from None
    if isinstance(cell, enum.Enum):
        return str(cell.name)
    if kind in ("UUID", "Interval"):
        return str(cell)
    if kind == "Period":
        return plain_cell(cell.start_time, row, column)
    if hasattr(cell, "as_py"):  # an Arrow scalar
        return plain_cell(cell.as_py(), row, column)
    raise input_error(
        f"{cell!r:.60} is not a real number, a string or a datetime", row, column, wrong_type=True
    )


def unmask(values: Any) -> NDArray[Any]:
    """Return `values` as an array, with masked entries missing."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        return np.where(values.mask, math.nan if values.dtype.kind in REAL_KINDS else None, values)  # type: ignore[arg-type]
    return np.asarray(values)


def as_row(x: Any, number: int | None = None) -> Array | list[Any] | dict[Any, Any]:
    """Return one row as a float64 vector, a list or a dict. `number` is its place in a batch."""
    if type(x) is not np.ndarray:
        if isinstance(x, Mapping):
            return dict(x)
        if hasattr(x, "iloc") and x.ndim == 1:  # a pandas Series is named by its index
            return dict(zip(as_names(x.index), x, strict=True))
        if isinstance(x, np.void) and x.dtype.names:
            return {name: x[name] for name in x.dtype.names}
        if isinstance(x, Sequence | Iterator | ValuesView) and not isinstance(x, str | bytes):
            return list(x)
        if not hasattr(x, "__array__"):
            return [x]
    row = unmask(x)
    if row.ndim > 1:
        raise input_error(f"x must be one row, but its shape is {row.shape}", number)
    row = row.reshape(-1)
    return row.astype(np.float64) if row.dtype.kind in REAL_KINDS else list(row)
