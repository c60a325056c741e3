"""Cumulative loss and regret, one value a row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainreg._values import Array
from chainreg.evaluate._inputs import Loss, checked


@dataclass(frozen=True, eq=False)
class Comparator:
    """A fit in hindsight: its `forecasts` on the rows that it was fitted to, and total `loss`."""

    forecasts: Array = field(repr=False)
    loss: float
    _measure: Loss = field(repr=False)


def loss_curve(
    forecasts: ArrayLike, y: ArrayLike, *, loss: str = "square", quantile: float | None = None
) -> Array:
    """Return the total loss of `forecasts` after each row.

    `loss` is "square", "absolute" or "pinball"; the last needs a `quantile`.
    """
    labels = checked(y, "y")
    values = checked(forecasts, "forecasts", rows=len(labels))
    return np.cumsum(Loss(loss, quantile)(values, labels))


def regret_curve(
    forecasts: ArrayLike,
    y: ArrayLike,
    comparator: Comparator | ArrayLike | Callable[[Any], ArrayLike],
    *,
    X: Any = None,
    loss: str | None = None,
    quantile: float | None = None,
) -> Array:
    """Return the total loss of `forecasts` less that of `comparator`, after each row.

    The comparator is the result of a `best_*` function, a constant, a forecast for each row, or a
    known function, which is called once on all of `X`. Rows where it is NaN, as a sleeping expert
    is, add nothing. The loss is by default the one that a `best_*` result was fitted for, and
    otherwise the square loss. The curve can be negative.
    """
    labels = checked(y, "y")
    ours = checked(forecasts, "forecasts", rows=len(labels))
    if callable(comparator) and X is not None:
        values = comparator(X)
    elif isinstance(comparator, Comparator):
        values = comparator.forecasts
    elif callable(comparator):
        raise TypeError("a function as comparator needs the rows to call it on: pass X=...")
    else:
        values = comparator
    if np.ndim(values) == 0:
        values = np.full(len(labels), values)
    theirs = checked(values, "comparator", rows=len(labels), gaps=True)
    if isinstance(comparator, Comparator) and loss is None and quantile is None:
        measure = comparator._measure
    else:
        measure = Loss("square" if loss is None else loss, quantile)
    excess = measure(ours, labels) - measure(theirs, labels)
    return np.cumsum(np.where(np.isnan(theirs), 0.0, excess))
