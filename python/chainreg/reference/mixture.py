"""Several twins on one stream."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainreg.reference.aggregation import MLPoly
from chainreg.reference.protocol import Twin

__all__ = ["Mixture"]


class Mixture(Twin):
    """The members' forecasts are the aggregator's experts."""

    def __init__(self, learners: Sequence[Any], aggregator: Any = None) -> None:
        super().__init__()
        self.learners = [copy.deepcopy(learner) for learner in learners]
        self._aggregator = MLPoly() if aggregator is None else copy.deepcopy(aggregator)

    def _predict(self, x: NDArray[np.float64]) -> float:
        return float(self._aggregator.predict_one([m.predict_one(x) for m in self.learners]))

    def _learn(self, x: NDArray[np.float64], y: float) -> None:
        self._aggregator.learn_one([member.predict_one(x) for member in self.learners], y)
        for member in self.learners:
            member.learn_one(x, y)
