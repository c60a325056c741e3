"""Progressive evaluation in which labels arrive late."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainreg._values import Array
from chainreg.evaluate._inputs import checked
from chainreg.protocol.settings import as_count


def progressive(model: Any, X: Any, y: ArrayLike, *, delay: int = 0) -> Array:
    """Return each row's forecast when every label comes `delay` rows late.

    Row t is forecast from rows 0 to t - 1 - delay, so a delay of 0 is `model.progressive`. The
    labels still held back at the end are then learned, which leaves `model` as `learn_many` would.
    With a delay, rows go in one at a time: a bad row of `X` stops the run there.
    """
    delay = as_count("delay", delay, least=0)
    if delay == 0:
        return np.asarray(model.progressive(X, y))
    rows = _rows(X)
    labels = checked(y, "y").tolist()
    if len(rows) != len(labels):
        raise ValueError(f"X has {len(rows)} rows, but y has {len(labels)}")
    forecasts = np.empty(len(labels))
    row = 0
    try:
        for now in range(len(labels) + min(delay, len(labels))):
            if now < len(labels):
                row = now
                forecasts[row] = model.predict_one(rows[row])
            if (row := now - min(delay, len(labels))) >= 0:
                model.learn_one(rows[row], labels[row])
    except (TypeError, ValueError) as error:
        error.add_note(f"This is row {row} of X.")
        raise
    return forecasts


def _rows(X: Any) -> Sequence[Any] | Array:
    if isinstance(X, list | tuple | np.ndarray):
        return X
    import narwhals as nw

    if isinstance(X, dict):
        return [dict(zip(X, cells, strict=True)) for cells in zip(*X.values(), strict=True)]
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return frame.rows(named=True) if isinstance(frame, nw.DataFrame) else np.asarray(X)
