from collections.abc import Callable, Sequence
from typing import TypeAlias

from chainreg._core import Model
from chainreg._values import Array

_Shape: TypeAlias = tuple[int, int, int, int, tuple[float, ...], float, float]

def tree_shape(
    smoothness: float,
    constant: float,
    derivative_bounds: Sequence[float],
    cell_scale: float,
    features: int,
    horizon: float,
    /,
) -> _Shape: ...
def tree_chaining(
    *,
    smoothness: float,
    constant: float,
    derivative_bounds: Sequence[float],
    width: int,
    x_range: Sequence[tuple[float, float]],
    y_range: tuple[float, float],
    horizon: int | None,
    cells: int | None,
    depth: int | None,
    cell_scale: float,
    rate_factor: float,
    rule: str,
    replay: bool,
    max_rows: int,
    max_bytes: float,
) -> Model: ...
def tree_status(model: Model, /) -> tuple[list[_Shape], int, int, bool, bool]: ...
def net_chaining(
    *,
    evaluate: Callable[[Array], Array],
    sizes: Sequence[int],
    parents: Sequence[int],
    increments: Sequence[float],
    width: int,
    x_range: Sequence[tuple[float, float]] | None,
    y_range: tuple[float, float],
    horizon: int,
    rate_factor: float,
    rule: str,
    max_bytes: float,
) -> Model: ...
def root_weights(model: Model, /) -> Array: ...
