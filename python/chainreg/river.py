"""Any chainreg learner as a River regressor."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np

import chainreg
from chainreg._extras import needs_extra
from chainreg.protocol import Learner

with needs_extra("river"):
    from river import base
    from river.utils.dataframe import into_frame, to_native_series

__all__ = ["Regressor"]


def _renamed(x: Mapping[Hashable, Any]) -> dict[Any, Any]:
    """River's keys are any hashable (its `RBFSampler` makes tuples); ours are `str` or `int`."""
    return {k if isinstance(k, str | int | np.integer) else repr(k): v for k, v in x.items()}


def _table(X: Any) -> Any:
    """Return a frame as it is, or as a dict of columns if a name is foreign."""
    names = _renamed({name: name for name in getattr(X, "columns", ())})
    if all(ours is theirs for ours, theirs in names.items()):
        return X
    return {ours: X[theirs] for ours, theirs in names.items()}


class Regressor(base.Regressor):
    """A chainreg learner for River's pipelines, ensembles and evaluation.

    Args:
        learner: The model, `chainreg.Regressor()` by default. As in River's own wrappers, it is
            trained in place, so a loaded model goes on from where it was.
    """

    def __init__(self, learner: Learner | None = None) -> None:
        if learner is not None and not isinstance(learner, Learner):
            raise TypeError(f"learner must be a chainreg learner, not {learner!r:.60}")
        self.learner = chainreg.Regressor() if learner is None else learner

    # The learner refuses a foreign key before it changes anything, so only such rows are copied.
    def predict_one(self, x: dict[Any, Any]) -> float:
        """Return the forecast for one row."""
        try:
            return self.learner.predict_one(x)
        except TypeError:
            return self.learner.predict_one(_renamed(x))

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn one row, with weight `w`."""
        try:
            self.learner.learn_one(x, y, w)
        except TypeError:
            self.learner.learn_one(_renamed(x), y, w)

    def predict_many(self, X: Any) -> Any:
        """Return the forecasts as a series of the frame's kind. A lacking column is missing."""
        forecasts = self.learner.predict_many(_table(X), allow_absent=True)
        return to_native_series(forecasts, name=None, like=into_frame(X))

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """Learn the rows of a frame, in order."""
        self.learner.learn_many(_table(X), y, w)

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """Return an untrained twin, or with `include_attributes` a trained one."""
        # River would copy the learner with all that it has learned.
        learner = self.learner if include_attributes else self.learner._untrained()
        return super().clone({"learner": learner, **(new_params or {})}, include_attributes)
