"""Streams of one feature in [0, 1] with labels in [-1, 1], for the chaining experiments."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

GRID = 1024
"""The worst-case sequences keep x on a grid, so that the best Lipschitz fit is quick to find."""

PERIODS = np.r_[1:101, 128, 160, 200, 256]
"""The numbers of periods of the square waves."""


def noisy_sine(rows: int, seed: int = 0) -> tuple[Array, Array, Array]:
    """Return uniform x, f(x) = sin(2 pi x) / 2, and labels with uniform noise within 1/2."""
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    truth = np.sin(2 * np.pi * x) / 2
    return x, truth, truth + rng.uniform(-0.5, 0.5, rows)


def hard_sequences(rows: int, seed: int = 0) -> tuple[Array, Array]:
    """Return x, and a row of labels for each square wave of `PERIODS` and for coin flips."""
    rng = np.random.default_rng(seed)
    x = (rng.integers(0, GRID, rows) + 0.5) / GRID
    waves = np.sign(np.sin(2 * np.pi * PERIODS[:, None] * x))
    return x, np.vstack([waves, rng.choice([-1.0, 1.0], rows)])
