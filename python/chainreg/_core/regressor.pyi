from chainreg._core import Model
from chainreg._values import Array
from chainreg.protocol.tables import Table

default_max_rows: int
default_centers: int
max_rows_range: tuple[int, int]
centers_range: tuple[int, int]

def regressor(autoregressive: bool, max_rows: int, centers: int, seed: int, /) -> Model: ...
def intervals(
    model: Model, x: Table, coverage: float, threads: int, allow_absent: bool, /
) -> Array: ...
def squared_importances(model: Model, /) -> Array: ...
def metric(model: Model, /) -> tuple[list[int], Array]: ...
