"""Checked arrays and losses for the evaluation functions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chainreg._values import Array


def checked(
    values: ArrayLike, name: str, *, ndim: int = 1, rows: int | None = None, gaps: bool = False
) -> Array:
    """Return finite float64 values; `gaps` allows NaN. A one-column table counts as a vector."""
    if np.iscomplexobj(values):
        raise TypeError(f"{name} must hold real numbers, not complex ones")
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must hold real numbers: {error}") from None
    if ndim == 1 and array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, but its shape is {array.shape}")
    if rows is not None and len(array) != rows:
        raise ValueError(f"{name} has {len(array)} rows, but y has {rows}")
    bad = np.isinf(array) if gaps else ~np.isfinite(array)
    if bad.any():
        first = np.argwhere(bad)[0]
        place = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), first, strict=False))
        raise ValueError(f"{name} must be finite, but {place} is {array[tuple(first)]}")
    return array


@dataclass(frozen=True)
class Loss:
    """The square, absolute or pinball loss, called on forecasts and labels."""

    name: str
    quantile: float | None

    def __post_init__(self) -> None:
        if self.name not in ("square", "absolute", "pinball"):
            raise ValueError(f"loss must be 'square', 'absolute' or 'pinball', not {self.name!r}")
        if self.name != "pinball" and self.quantile is not None:
            raise ValueError(f"quantile belongs to loss='pinball', not to loss={self.name!r}")
        if self.name == "pinball" and (self.quantile is None or not 0 < self.quantile < 1):
            raise ValueError(f"loss='pinball' needs a quantile in (0, 1), not {self.quantile}")

    @property
    def level(self) -> float:
        """The quantile that minimizes the absolute or the pinball loss."""
        return 0.5 if self.quantile is None else self.quantile

    def __call__(self, forecasts: Array, y: Array) -> Array:
        error = y - forecasts
        if self.name == "square":
            return error**2
        if self.name == "absolute":
            return np.abs(error)
        return np.maximum(self.level * error, (self.level - 1) * error)
