"""pandas, Polars and Arrow frames and series, read through narwhals."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainreg._errors import input_error
from chainreg._extras import needs_extra
from chainreg._row import read_cells, time_tags
from chainreg._values import REAL_KINDS, Array, Name, as_names
from chainreg.protocol.tables import Table, blank_table, fill_column

with needs_extra("frames"):
    import narwhals as nw

_OBJECTS_AT_ONCE = 1 << 16
_SHORT = 10_000  # rows up to which one more copy costs less than a call for each column
_NUMPY_NUMBERS = {nw.Float32, nw.Float64, nw.Int8, nw.Int16, nw.Int32, nw.Int64}
_NUMPY_NUMBERS |= {nw.UInt8, nw.UInt16, nw.UInt32, nw.UInt64}


def _microseconds(times: nw.Series[Any]) -> Array:
    return np.asarray(times.dt.timestamp("us").to_numpy(), np.float64)


def _fill_categories(series: nw.Series[Any], values: Array, tags: NDArray[np.uint64]) -> None:
    """Read each category once, however many rows have it."""
    coded: Any = getattr(series.to_native(), "array", None)
    if hasattr(coded, "codes"):  # pandas' own type, whose categories may be any objects
        codes, categories = coded.codes, coded.categories
    else:
        coded = series.to_arrow()
        codes, categories = coded.indices.cast("int64").fill_null(-1).to_numpy(), coded.dictionary
    if len(categories) > len(codes):  # a slice of a longer column
        used = np.unique(codes[codes >= 0])
        codes = np.where(codes < 0, -1, np.searchsorted(used, codes))
        categories = categories.take(used)
    cells = [*categories.tolist(), None]  # the code -1 is a missing value
    known_values, known_tags = np.empty(len(cells)), np.empty(len(cells), np.uint64)
    read_cells(cells, known_values, known_tags, None, True)
    values[:], tags[:] = known_values[codes], known_tags[codes]


def _fill(
    series: nw.Series[Any], values: Array, tags: NDArray[np.uint64], name: Name | None
) -> None:
    dtype = series.dtype
    if isinstance(dtype, nw.Int128 | nw.UInt128):
        values[:] = series.cast(nw.Float64).to_numpy()
    elif (
        dtype.is_float()
        or dtype.is_integer()
        or isinstance(dtype, nw.Boolean | nw.Date | nw.Duration)
    ):
        fill_column(series.to_numpy(), values, tags, name)
    elif isinstance(dtype, nw.Datetime):
        utc = _microseconds(series)
        local = utc if dtype.time_zone is None else _microseconds(series.dt.replace_time_zone(None))
        values[:] = utc / 1e6
        tags[:] = time_tags(np.nan_to_num((local - utc) / 1e6).round().astype(np.int64))
    elif isinstance(dtype, nw.Categorical | nw.Enum):
        _fill_categories(series, values, tags)
    else:
        starts = range(0, len(series), _OBJECTS_AT_ONCE)
        parts = (series[i : i + _OBJECTS_AT_ONCE].to_list() for i in starts)
        read_cells(chain.from_iterable(parts), values, tags, name)


def fill_from_series(
    native: Any, values: Array, tags: NDArray[np.uint64], name: Name | None
) -> None:
    """Fill a column from a series, or from an index or array of pandas or Arrow."""
    if (pandas := nw.dependencies.get_pandas()) and isinstance(
        native, pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        native = pandas.Series(native)
    elif (arrow := nw.dependencies.get_pyarrow()) and isinstance(native, arrow.Array):
        native = arrow.chunked_array([native])
    _fill(nw.from_native(native, series_only=True), values, tags, name)


def _numbers(frame: nw.DataFrame[Any]) -> Array | None:
    numbers = frame.to_numpy()  # one call, and for most pandas frames no copy
    return np.require(numbers, np.float64, "A") if numbers.dtype.kind in REAL_KINDS else None


def from_frame(native: Any) -> Table:
    if type(native).__name__ == "RecordBatch":
        native = nw.dependencies.get_pyarrow().Table.from_batches([native])
    try:
        frame = nw.from_native(native, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        as_names(native.column_names if hasattr(type(native), "column_names") else native.columns)
        raise
    if not isinstance(frame, nw.DataFrame):
        raise input_error(
            f"X must be a frame held in memory, not a {type(native).__name__}; collect it first",
            wrong_type=True,
        )
    schema = frame.schema
    names, (rows, columns) = as_names(schema.names()), frame.shape
    numeric = [j for j, dtype in enumerate(schema.values()) if type(dtype) in _NUMPY_NUMBERS]
    if 0 < len(numeric) == columns and (numbers := _numbers(frame)) is not None:
        return Table(numbers, None, names)
    values, tags = blank_table(rows, columns)
    unread = set(range(columns))
    if numeric and rows <= _SHORT and (numbers := _numbers(frame[:, numeric])) is not None:
        values[:, numeric] = numbers
        unread -= set(numeric)
    for j in sorted(unread):
        _fill(frame[:, j], values[:, j], tags[:, j], names[j])
    return Table(values, tags if tags.any() else None, names)
