"""Progressive evaluation in which labels arrive late."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainreg._extras import needs_extra
from chainreg._values import Array
from chainreg.evaluate._inputs import checked
from chainreg.protocol import Learner
from chainreg.protocol.settings import as_count
from chainreg.protocol.tables import as_table, as_vector


def progressive(model: Any, X: Any, y: ArrayLike, *, delay: int = 0) -> Array:
    """Return each row's forecast when every label comes `delay` rows late.

    Row t is forecast from rows 0 to t - 1 - delay, so a delay of 0 is `model.progressive`. The
    labels still held back at the end are then learned, which leaves `model` as `learn_many` would.
    """
    delay = as_count("delay", delay, least=0)
    if delay == 0:
        return np.asarray(model.progressive(X, y))
    if isinstance(model, Learner):  # so that a bad row changes nothing
        model._core.validate(as_table(X), as_vector(y, "the label y"))
    rows, labels = _rows(X), checked(y, "y").tolist()
    if len(rows) != len(labels):
        raise ValueError(f"X has {len(rows)} rows, but y has {len(labels)}")
    forecasts = np.empty(len(labels))
    for now, row in enumerate(rows):
        forecasts[now] = model.predict_one(row)
        if now >= delay:
            model.learn_one(rows[now - delay], labels[now - delay])
    for held in range(max(0, len(labels) - delay), len(labels)):
        model.learn_one(rows[held], labels[held])
    return forecasts


def _rows(X: Any) -> Sequence[Any] | Array:
    if isinstance(X, Sequence | np.ndarray):
        return X
    if isinstance(X, Mapping):
        return [dict(zip(X, cells, strict=True)) for cells in zip(*X.values(), strict=True)]
    if not hasattr(X, "columns"):
        return np.asarray(X)
    with needs_extra("frames"):
        import narwhals as nw
    rows: list[dict[str, Any]] = nw.from_native(X, eager_only=True).rows(named=True)
    return rows
