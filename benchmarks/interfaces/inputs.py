"""The streams and learners that the interface timings use. Nothing was tuned on these streams."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import chainreg

Array = NDArray[np.float64]
SHAPES = ("uniform", "sorted", "duplicated", "clustered")


def stream(rows: int, width: int, shape: str = "uniform") -> tuple[Array, Array]:
    """Return rows in the unit cube, and noisy labels in (0, 1) that follow two directions."""
    rng = np.random.default_rng(rows + width)
    X = rng.random((rows, width))
    if shape == "sorted":
        X = X[np.argsort(X[:, 0])]
    elif shape == "duplicated":
        X = X[rng.integers(50, size=rows)]
    elif shape == "clustered":
        X = 0.98 * X[rng.integers(12, size=rows)] + 0.02 * X
    a, b = ((X - 0.5) @ rng.normal(size=(width, 2)) * (12 / width) ** 0.5).T
    return X, 0.5 + 0.2 * np.cos(2 * a) + 0.15 * np.tanh(b) + rng.uniform(-0.1, 0.1, rows)


def _net_ewa() -> chainreg.Learner:
    thetas = np.linspace(0, 1, 64)
    return chainreg.NetEWA(chainreg.Net(lambda X: np.abs(X - thetas), 64), y_range=(0, 1))


# Each learner, with the number of features at which it is timed and the most that it is given.
LEARNERS: dict[str, tuple[Callable[[], chainreg.Learner], int, int]] = {
    "Regressor": (chainreg.Regressor, 10, 300),
    "EllipsoidPacking": (chainreg.EllipsoidPacking, 10, 300),
    "LearnedMetricPacking": (chainreg.LearnedMetricPacking, 10, 300),
    "DyadicChaining": (partial(chainreg.DyadicChaining, y_range=(0, 1)), 1, 300),
    "HolderChaining": (partial(chainreg.HolderChaining, 1.5, y_range=(0, 1)), 1, 1),
    "NetEWA": (_net_ewa, 1, 1),
    "ChainingEWA": (lambda: chainreg.ChainingEWA(chainreg.distance_hierarchy(4, 4)), 1, 1),
    **{n: (getattr(chainreg, n), 10, 300) for n in ("EWA", "EG", "FixedShare", "BOA", "MLPoly")},
    "Mixture": (
        lambda: chainreg.Mixture([chainreg.EllipsoidPacking(), chainreg.BOA()]),
        10,
        300,
    ),
}
