"""Streams to benchmark on, and how a sequence of forecasts is scored."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROWS = 20_000  # Every stream is cut to this length.
UNSCORED_ROWS = 100


@dataclass(frozen=True)
class Stream:
    """Rows in arrival order. `truth` is the noiseless label where known, and otherwise `y`."""

    name: str
    X: Array
    y: Array
    truth: Array
    time_ordered: bool = False

    def __len__(self) -> int:
        return len(self.y)

    def head(self, rows: int) -> "Stream":
        """The first `rows` rows."""
        return replace(self, X=self.X[:rows], y=self.y[:rows], truth=self.truth[:rows])

    def error(self, forecasts: Array) -> float:
        """Mean squared distance from `truth` over the variance of `y`, on the scored rows."""
        scored = slice(UNSCORED_ROWS, None)
        return float(np.mean((forecasts - self.truth)[scored] ** 2) / self.y[scored].var())


def read_folder(folder: Path) -> list[Stream]:
    """Read NAME.npz, with arrays X and y, for each `name` and `order` in the folder's index.csv."""
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        entries = list(csv.DictReader(file))
    streams = []
    for entry in entries:
        with np.load(folder / f"{entry['name']}.npz") as arrays:
            X, y = (np.ascontiguousarray(arrays[key][:ROWS], dtype=np.float64) for key in "Xy")
        streams.append(Stream(entry["name"], X, y, y, time_ordered=entry["order"] == "time"))
    return streams
