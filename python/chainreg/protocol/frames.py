"""pandas, Polars and Arrow frames, read through narwhals."""

from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from chainreg._errors import input_error
from chainreg._row import read_cells, time_tags
from chainreg._values import REAL_KINDS, Array, Name, as_names
from chainreg.protocol.tables import Table, blank_table, fill_column


def _microseconds(times: nw.Series[Any]) -> Array:
    return np.asarray(times.dt.timestamp("us").to_numpy(), np.float64)


def _fill(series: nw.Series[Any], values: Array, tags: NDArray[np.uint64], name: Name) -> None:
    dtype = series.dtype
    if dtype.is_numeric() and dtype != nw.Decimal:
        fill_column(series.to_numpy(), values, tags, name)
    elif isinstance(dtype, nw.Datetime):
        utc = _microseconds(series)
        local = utc if dtype.time_zone is None else _microseconds(series.dt.replace_time_zone(None))
        values[:] = utc / 1e6
        tags[:] = time_tags(np.nan_to_num((local - utc) / 1e6).round().astype(np.int64))
    else:
        read_cells(series.to_list(), values, tags, name, dtype in (nw.Categorical, nw.Enum))


def from_frame(native: Any) -> Table:
    if type(native).__name__ == "RecordBatch":
        import pyarrow

        native = pyarrow.Table.from_batches([native])
    frame = nw.from_native(native, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise input_error(
            f"X must be a frame held in memory, not a {type(native).__name__}", wrong_type=True
        )
    schema = frame.schema
    names = as_names(schema.names())
    if all(dtype.is_float() or dtype.is_integer() for dtype in schema.values()) and names:
        numbers = frame.to_numpy()  # one call, and for most pandas frames no copy
        if numbers.dtype.kind in REAL_KINDS:
            return Table(np.require(numbers, np.float64, "A"), None, names)
    values, tags = blank_table(*frame.shape)
    for j, series in enumerate(frame.iter_columns()):
        _fill(series, values[:, j], tags[:, j], names[j])
    return Table(values, tags if tags.any() else None, names)
