"""Several learners on one stream."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from chainreg import _core
from chainreg._values import Array, Name
from chainreg.aggregation import Aggregator, MLPoly
from chainreg.protocol import Learner
from chainreg.protocol.settings import as_features


def _transplant(model: Learner, frame: dict[str, Any], state: dict[str, Any], part: str) -> None:
    """Restore `model` to the schema and row count in `frame`, around the learner at `part`."""
    outer = {name: entry for name, entry in frame.items() if not name.startswith("learner/")}
    inner = {"learner/" + k.removeprefix(part): v for k, v in state.items() if k.startswith(part)}
    model._core.restore(outer | inner)


class Mixture(Learner):
    """Runs learners side by side and combines their forecasts with an aggregator.

    The mixture trains copies, so the objects passed in stay as they are; `learners` shows the
    copies. It takes the input that all of them take: missing values, say, only if each does.

    Args:
        learners: Any learners. Trained ones must have learned the same features.
        aggregator: An untrained aggregator, `MLPoly()` by default.
        features: The names of the columns, in order. By default, those that a learner declares.
    """

    def __init__(
        self,
        learners: Sequence[Learner],
        aggregator: Learner | None = None,
        *,
        features: Sequence[Name] | None = None,
    ) -> None:
        aggregator = MLPoly() if aggregator is None else aggregator
        if not isinstance(aggregator, Aggregator):
            raise TypeError(f"aggregator must be one such as MLPoly(), not {aggregator!r:.60}")
        if aggregator.n_rows:
            raise ValueError("the aggregator must be untrained")
        if not isinstance(learners, Iterable):
            raise TypeError(f"learners must be a list of learners, not {learners!r:.60}")
        members = []
        for learner in learners:
            if not isinstance(learner, Learner):
                raise TypeError(f"a Mixture takes chainreg learners, not {learner!r:.60}")
            members.append(copy.copy(learner))
        if aggregator.features and len(aggregator.features) != len(members):
            raise ValueError("the aggregator's features must name each learner once")
        features = as_features(features)
        declared = features is not None or any(m.settings["features"] for m in members)
        shaped = [member for member in members if member.n_rows or member.features]
        trained = [member for member in shaped if member.n_rows]
        orders = {tuple(m.features or range(len(m._columns().kinds))) for m in shaped}
        if features is not None:
            orders.add(tuple(features))
        layouts = [m._core.columns() for m in trained]
        if len(orders) > 1 or any(layout != layouts[0] for layout in layouts):
            raise ValueError("the learners of a Mixture must have the same features, in one order")
        if any({"category", "datetime"} & set(m._columns().kinds) for m in trained):
            raise ValueError("a learner trained on categories or datetimes cannot join a Mixture")
        source = next(iter(trained or shaped), None)
        core = _core.mixture(
            [member._core for member in members],
            aggregator._untrained()._core,
            None if source is None else source._core,
            declared,
        )
        settings = {
            "learners": [member._untrained() for member in members],
            "aggregator": aggregator._untrained(),
        }
        super().__init__(core, settings, features)

    @property
    def learners(self) -> list[Learner]:
        """Copies of the members as they stand, each counting the rows of the mixture."""
        state = self._core.state()
        members = [member._untrained() for member in self._settings["learners"]]
        for k, member in enumerate(members):
            _transplant(member, state, state, f"learner/member{k}/")
        return members

    @property
    def weights(self) -> Array:
        """The aggregator's current weight on each learner."""
        given, count = self._settings["aggregator"], len(self._settings["learners"])
        if not self.n_rows:
            return np.full(count, 1 / count)
        aggregator = type(given)(**{**given.settings, "features": range(count)})
        _transplant(aggregator, aggregator._core.state(), self._core.state(), "learner/aggregator/")
        return np.array(list(aggregator.weights.values()))
