from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainreg._core import Model
from chainreg._values import Name, RowLike

def read_cells(
    cells: Iterable[Any],
    values: NDArray[np.float64],
    tags: NDArray[np.uint64],
    column: Name | None,
    categorical: bool = False,
) -> None: ...
def read_dicts(
    rows: list[Any], keys: list[Any]
) -> tuple[NDArray[np.float64], NDArray[np.uint64] | None]: ...
def time_tags(utc_offsets: NDArray[np.int64]) -> NDArray[np.uint64]: ...

class RowMethods:
    def _attach(self, owner: Model) -> None: ...
    def predict_one(self, x: RowLike) -> float: ...
    def learn_one(self, x: RowLike, y: float, w: float = 1.0) -> None: ...
    def _interval_one(self, x: RowLike, coverage: float) -> tuple[float, float]: ...
    def _gradient_one(self, x: RowLike) -> NDArray[np.float64] | dict[Name, float]: ...
