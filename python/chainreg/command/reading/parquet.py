"""Parquet, with the types that the file declares."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from chainreg.command.messages import CommandError
from chainreg.command.reading.batch import Batch

_CELLS_A_BATCH = 1 << 18
_OTHER_TEXT = (pa.large_string(), pa.string_view())
_READ_BYTES = 1 << 16


def read_parquet(stream: IO[bytes]) -> Iterator[Batch]:
    """Yield the rows of a seekable file, a page at a time however large its row groups are."""
    file = pyarrow.parquet.ParquetFile(stream, buffer_size=_READ_BYTES, pre_buffer=False)
    rows = max(_CELLS_A_BATCH // max(file.metadata.num_columns, 1), 64)
    # Parquet itself forgets that a pandas column of numbers was categorical.
    described = (file.schema_arrow.pandas_metadata or {}).get("columns", [])
    categorical = {c["name"] for c in described if c.get("pandas_type") == "categorical"}
    first = 1
    for records in file.iter_batches(rows, use_threads=False):
        table = pa.Table.from_batches([records])
        while any(pa.types.is_struct(field.type) for field in table.schema):
            table = table.flatten()
        if len(set(table.column_names)) < table.num_columns:
            raise CommandError("two columns of the Parquet file have the same name")
        columns = {
            name: (cells.cast(pa.string()) if cells.type in _OTHER_TEXT else cells).combine_chunks()
            for name, cells in zip(table.column_names, table.columns, strict=True)
            if not name.startswith("__index_level_")  # the row numbers of a pandas frame
        }
        for name in categorical & columns.keys():
            columns[name] = columns[name].dictionary_encode()
        yield Batch(columns, np.arange(first, first + len(records)), unit="row", is_typed=True)
        first += len(records)
