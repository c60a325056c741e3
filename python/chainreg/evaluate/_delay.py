"""Progressive evaluation in which labels arrive late."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainreg._values import Array
from chainreg.protocol import Learner
from chainreg.protocol.settings import as_count
from chainreg.protocol.tables import Table, TableLike, as_table, as_vector


def progressive(model: Learner, X: TableLike, y: ArrayLike, *, delay: int = 0) -> Array:
    """Return each row's forecast when every label comes `delay` rows late.

    Row t is forecast from rows 0 to t - 1 - delay, so a delay of 0 is `model.progressive`. The
    labels still held back at the end are then learned, which leaves `model` as `learn_many` would.
    """
    if not isinstance(model, Learner):
        raise TypeError(f"model must be a chainreg learner, not {model!r:.60}")
    delay = as_count("delay", delay, least=0)
    if delay == 0:
        return model.progressive(X, y)
    table, labels = as_table(X), as_vector(y, "the label y")
    model._core.validate(table, labels)  # so that a bad row changes nothing
    predict, learn = _steps(model, table, labels)
    forecasts = np.empty(len(labels))
    for now in range(len(labels)):
        forecasts[now] = predict(now)
        if now >= delay:
            learn(now - delay)
    for held in range(max(0, len(labels) - delay), len(labels)):
        learn(held)
    return forecasts


def _steps(
    model: Learner, table: Table, labels: Array
) -> tuple[Callable[[int], float], Callable[[int], object]]:
    """Return the calls that forecast and learn row t."""
    values, tags, names = table
    if tags is not None:  # categories and datetimes, once read, can only be passed as a table

        def part(t: int) -> Table:
            return Table(values[t : t + 1], tags[t : t + 1], names)

        return (
            lambda t: model._core.predict_many(part(t), 1, True)[0],
            lambda t: model._core.progressive(part(t), labels[t : t + 1], None),
        )

    def row(t: int) -> Any:
        return values[t] if names is None else dict(zip(names, values[t].tolist(), strict=True))

    return lambda t: model.predict_one(row(t)), lambda t: model.learn_one(row(t), labels[t])
