"""Ten streams whose noiseless label is known.

Recorded errors hold only for these exact draws: first directions, then rows, then noise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import cos, pi, sin

from benchmarks.streaming.streams import ROWS, Array, Stream

NOISE = 0.3  # Its standard deviation, over that of the function.


def zigzag(t: Array) -> Array:
    """Slope +1 from the origin, changing sign at each of eight uneven kinks."""
    kinks = np.array([0.13, 0.2, 0.38, 0.55, 0.6, 0.64, 0.83, 0.91])
    return np.asarray(t + np.maximum(t[:, None] - kinks, 0) @ np.resize([-2.0, 2.0], len(kinks)))


def friedman(a: Array, b: Array, c: Array, d: Array, e: Array, *_unused: Array) -> Array:
    """The first test function of Friedman (1991)."""
    return np.asarray(10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)


def boxes(a: Array, b: Array, c: Array, d: Array, e: Array) -> Array:
    """Constant on axis-aligned boxes, which suits trees."""
    inside = [
        a > 0.37,
        (b > 0.6) & (c < 0.45),
        (d > 0.22) & (d < 0.71),
        (a < 0.8) & (c > 0.3) & (e > 0.55),
    ]
    return np.array([2.0, -3.0, 1.5, 2.5]) @ np.array(inside)


def three_regimes(a: Array, b: Array, c: Array, d: Array, e: Array) -> Array:
    """A different function in each third of the stream."""
    third = 3 * np.arange(len(a)) // len(a)
    first = sin(2 * pi * a) + 4 * (b - 0.5) * c
    second = 4 * abs(d - 0.5) - sin(2 * pi * a) - 1
    last = cos(2 * pi * e) - 4 * (b - 0.5) * d + 1
    return np.select([third == 0, third == 1], [first, second], last)


@dataclass(frozen=True)
class Recipe:
    """A function of a uniform row, or of `directions` random projections of a Gaussian row."""

    features: int
    function: Callable[..., Array]
    directions: int = 0


RECIPES = {
    "lipschitz1d": Recipe(1, zigzag),
    "smooth1d": Recipe(1, lambda t: sin(2 * pi * t) + cos(5 * pi * t) / 2),
    "doppler1d": Recipe(1, lambda t: np.sqrt(t - t * t) * sin(2.1 * pi / (t + 0.05))),
    "sine2d": Recipe(2, lambda a, b: sin(2 * pi * a) * cos(4 * pi * b)),
    "single_index_d10": Recipe(10, lambda z: sin(2 * z) + abs(z) / 2, directions=1),
    "multi_index_d20": Recipe(
        20, lambda a, b, c: sin(1.5 * a) + c * np.tanh(a + b) + 0.7 * abs(b), directions=3
    ),
    "friedman1": Recipe(10, friedman),
    "linear_d10": Recipe(10, lambda z: z, directions=1),
    "steps_d5": Recipe(5, boxes),
    "drift_d5": Recipe(5, three_regimes),
}


def draw(name: str, rows: int = ROWS) -> Stream:
    """Draw a stream from seed 0, rounded to single precision like the stored streams."""
    recipe, rng = RECIPES[name], np.random.default_rng(0)
    if recipe.directions:
        basis = np.linalg.qr(rng.standard_normal((recipe.features, recipe.directions))).Q
        X = rng.standard_normal((rows, recipe.features))
        truth = recipe.function(*(X @ basis).T)
    else:
        X = rng.random((rows, recipe.features))
        truth = recipe.function(*X.T)
    y = truth + NOISE * truth.std() * rng.standard_normal(rows)
    X, y, truth = (values.astype(np.float32).astype(np.float64) for values in (X, y, truth))
    return Stream(f"syn_{name}", X, y, truth)
