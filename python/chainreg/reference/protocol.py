"""The learners' calls, as plain loops over a twin's two steps."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def _as_row(x: ArrayLike) -> Array:
    return np.array(x, dtype=float, ndmin=1)


class Twin(ABC):
    """A learner of positional, numeric rows. A subclass brings `_predict` and `_learn`."""

    def __init__(self) -> None:
        self.n_rows = 0

    @abstractmethod
    def _predict(self, x: Array) -> float: ...

    @abstractmethod
    def _learn(self, x: Array, y: float) -> None:
        """Learn one row, which `n_rows` does not count yet."""

    def predict_one(self, x: ArrayLike) -> float:
        return float(self._predict(_as_row(x)))

    def learn_one(self, x: ArrayLike, y: float) -> None:
        self._learn(_as_row(x), float(y))
        self.n_rows += 1

    def predict_many(self, X: ArrayLike) -> Array:
        return np.array([self.predict_one(x) for x in np.asarray(X, dtype=float)])

    def learn_many(self, X: ArrayLike, y: ArrayLike) -> None:
        for x, label in zip(np.asarray(X, dtype=float), np.asarray(y), strict=True):
            self.learn_one(x, label)

    def progressive(self, X: ArrayLike, y: ArrayLike) -> Array:
        forecasts = []
        for x, label in zip(np.asarray(X, dtype=float), np.asarray(y), strict=True):
            forecasts.append(self.predict_one(x))
            self.learn_one(x, label)
        return np.array(forecasts)
