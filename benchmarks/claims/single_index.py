"""A function of one direction, on the unit ball."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

LIPSCHITZ = 1.2
"""Of f, in the Euclidean norm and in every metric that has the direction as its top eigenvector."""


def ball(rng: np.random.Generator, rows: int, dim: int) -> Array:
    """Return uniform points of the unit ball."""
    X = rng.normal(size=(rows, dim))
    return X * (rng.random(rows) ** (1 / dim) / np.linalg.norm(X, axis=1))[:, None]


class SingleIndex(NamedTuple):
    """f(x) = 0.5 + 0.3 sin(4 w.x) for a random unit vector w, with uniform noise within 0.2."""

    X: Array
    y: Array
    truth: Array
    direction: Array

    def regret(self, forecasts: Array) -> Array:
        """Return the regret against f after each row."""
        return np.cumsum((forecasts - self.y) ** 2 - (self.truth - self.y) ** 2)

    def true_metric(self) -> Array:
        return np.outer(self.direction, self.direction) + 1e-9 * np.eye(len(self.direction))

    def degrees_off(self, matrix: Array) -> float:
        """Return the angle between w and the top eigenvector."""
        cosine = abs(np.linalg.eigh(matrix).eigenvectors[:, -1] @ self.direction)
        return float(np.degrees(np.arccos(min(cosine, 1))))


def single_index(rows: int, dim: int, seed: int = 0) -> SingleIndex:
    rng = np.random.default_rng(seed)
    X, direction = ball(rng, rows, dim), rng.normal(size=dim)
    direction /= np.linalg.norm(direction)
    truth = 0.5 + 0.3 * np.sin(4 * X @ direction)
    return SingleIndex(X, truth + rng.uniform(-0.2, 0.2, rows), truth, direction)
