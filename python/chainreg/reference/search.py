"""The nearest center by brute force."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainreg.reference.protocol import Array

__all__ = ["CenterIndex"]


def squared_norms(vectors: Array, metric: Array) -> Array:
    """Return v' M v for each row v.

    The sums run from the first axis to the last, which fixes their rounding and with it the
    winner among centers that are equally near on paper.
    """
    products = np.cumsum(vectors[:, :, None] * metric, axis=1)[:, -1]
    return np.cumsum(products * vectors, axis=1)[:, -1]


class CenterIndex:
    """The center c that minimizes (c - x)' M (c - x); a tie goes to the oldest."""

    def __init__(self, metric: ArrayLike) -> None:
        self.metric = np.array(metric, dtype=float)
        self.centers = np.empty((0, len(self.metric)))

    def __len__(self) -> int:
        return len(self.centers)

    def add(self, x: ArrayLike) -> int:
        self.centers = np.vstack([self.centers, np.asarray(x, dtype=float)])
        return len(self) - 1

    def nearest(self, x: ArrayLike) -> tuple[int, float]:
        if len(self) == 0:
            raise ValueError("the index is empty; add a center first")
        squares = squared_norms(self.centers - np.asarray(x, dtype=float), self.metric)
        return int(squares.argmin()), float(np.sqrt(max(squares.min(), 0)))

    def add_many(self, X: ArrayLike) -> NDArray[np.int64]:
        return np.array([self.add(x) for x in np.asarray(X)], dtype=np.int64)

    def nearest_many(self, X: ArrayLike) -> tuple[NDArray[np.int64], Array]:
        found = np.reshape([self.nearest(x) for x in np.asarray(X)], (-1, 2))
        return found[:, 0].astype(np.int64), found[:, 1]
