from collections.abc import Sequence
from typing import Any, ClassVar

from chainreg._core import Model
from chainreg._values import Array

class Method:
    hedge: ClassVar[Method]
    fixed_share: ClassVar[Method]
    boa: ClassVar[Method]
    ml_poly: ClassVar[Method]

def aggregator(
    method: Method,
    *,
    loss: str,
    quantile: float | None,
    gradient_trick: bool = True,
    rate: float | None = None,
    share: float | None = None,
    bound: float | None = None,
    y_range: tuple[float, float] | None = None,
    rule: str = "mean",
    horizon: int | None = None,
    rate_factor: float = 1.0,
) -> Model: ...
def weights(model: Model, /) -> Array: ...
def regret_bound(model: Model, /) -> float: ...

class MultiVariableEG:
    def __init__(
        self,
        sizes: Sequence[int],
        gradient_bounds: Sequence[float],
        horizon: int,
        rate_factor: float,
        /,
    ) -> None: ...
    def weights(self) -> Array: ...
    def update(self, gradient: Array, /) -> None: ...
    def regret_bound(self) -> float: ...
    def nbytes(self) -> int: ...
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any], /) -> None: ...
