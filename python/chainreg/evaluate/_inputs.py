"""Checked arrays and losses for the evaluation functions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chainreg._errors import input_error
from chainreg._values import Array, Name
from chainreg.protocol.tables import TableLike, as_table, as_vector


def checked(values: ArrayLike, name: str, *, rows: int | None = None, gaps: bool = False) -> Array:
    """Return a finite float64 vector, read as learners read labels; `gaps` allows missing ones."""
    array = as_vector(values, name)
    _require_rows(array, name, rows)
    bad = np.isinf(array) if gaps else ~np.isfinite(array)
    if bad.any():
        row = int(bad.argmax())
        raise input_error(f"{name} must be finite, not {array[row]}", row)
    return array


def checked_experts(X: TableLike, rows: int) -> tuple[Array, list[Name] | None]:
    """Return the forecasts in any table that an aggregator takes, and its columns' names."""
    values, tags, names = as_table(X)
    _require_rows(values, "X", rows)
    if values.shape[1] == 0:
        raise ValueError("X has no columns: a comparator needs at least one expert")

    def refuse(bad: np.ndarray, cause: str, wrong_type: bool = False) -> None:
        if bad.any():
            row, column = np.argwhere(bad)[0].tolist()
            raise input_error(cause, row, names[column] if names else column, wrong_type=wrong_type)

    if tags is not None:
        refuse(tags != 0, "a forecast must be a number", wrong_type=True)
    refuse(~np.isfinite(values), "a fit in hindsight needs a finite forecast from every expert")
    return values, names


def _require_rows(array: Array, name: str, rows: int | None) -> None:
    if rows is not None and len(array) != rows:
        raise ValueError(f"{name} has {len(array)} rows, but y has {rows}")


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

    def total(self, forecasts: Array, y: Array) -> float:
        return float(self(forecasts, y).sum())
