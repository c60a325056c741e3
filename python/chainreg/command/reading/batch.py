"""What every reader yields."""

import functools
import unicodedata
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@functools.lru_cache(4096)
def folded(text: str) -> str:
    """Reduce a name or a category to what people mean by it: no case, no padding."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Batch:
    """Consecutive rows, by column. Delimited files yield strings, with null for an empty cell."""

    columns: dict[str, pa.Array]
    positions: NDArray[np.int64]
    """Where each row starts in the input, counted from 1."""
    unit: str = "line"
    delimiter: str | None = None
    """None where the format itself fixes the decimal mark."""
    has_header: bool = True
    """False where each row names its own columns, so that a later batch may bring more."""

    is_typed: bool = False
    """True where a program stored each value with its type, so that text is meant as it is."""

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice) -> "Batch":
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        return replace(self, columns=columns, positions=self.positions[rows])

    def place(self, row: int, column: str | None = None) -> str:
        """Name a row, or a cell, as the user would look for it."""
        line = f"{self.unit} {self.positions[row]}"
        return line if column is None else f"{line}, column {column!r}"
