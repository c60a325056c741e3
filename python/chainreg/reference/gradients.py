"""The gradient outer product, one probe at a time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chainreg.reference.protocol import Array

__all__ = ["gradient_outer_product"]

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "bandwidth_scale": 1,
        "step_scale": 1,
        "gate_radius": 0.5,
        "gate_count": "paper",
        "gradient_rows": "all",
        "standardize": False,
    },
    "practical": {
        "bandwidth_scale": 1.5,
        "step_scale": 0.25,
        "gate_radius": 1,
        "gate_count": 5,
        "gradient_rows": 200,
        "standardize": True,
    },
}


class GradientOuterProduct(NamedTuple):
    matrix: Array
    gate_fraction: float
    bandwidth: float
    step: float
    gate_count: float


def override(preset: dict[str, Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """Return the preset with each keyword that is not None in place of its constant."""
    if unknown := keywords.keys() - preset.keys():
        raise TypeError(f"unexpected keywords {sorted(unknown)}")
    return preset | {name: value for name, value in keywords.items() if value is not None}


def _judged(column: Array) -> Array:
    count = min(len(column), 251)
    return column[np.arange(count) * len(column) // count]


def _bulk(column: Array) -> tuple[float, float]:
    """Return the median of some evenly spaced values, and the deviation past which one is wild."""
    judged = _judged(column)
    median = np.quantile(judged, 0.5, method="lower")
    deviations = np.abs(judged[judged != median] - median)
    reach = 8 * np.quantile(deviations, 0.75, method="lower") if len(deviations) else math.inf
    return float(median), float(reach)


def tamed(y: Array) -> Array:
    """Return the labels with the wild ones pulled in."""
    median, reach = _bulk(y)
    return np.asarray(np.clip(y, median - reach, median + reach))


def _deviations(column: Array) -> Array:
    """Return the deviations from the median of the values that are not wild."""
    median, reach = _bulk(column)
    return np.asarray(column[np.abs(column - median) <= reach] - median)


def spreads(X: Array) -> Array:
    """Return each feature's standard deviation without its wild values; 0 if it is constant."""
    return np.array([_deviations(column).std() for column in X.T])


def _spacing(column: Array) -> float:
    """Return the median's gap to another value, or a wider gap between the quartiles."""
    deviations, ranked = _deviations(column), np.sort(_judged(column))
    inner = ranked[(len(ranked) - 1) // 4 : (len(ranked) - 1) * 3 // 4 + 1]
    return float(max([min(abs(deviations[deviations != 0]), default=0), *np.diff(inner)]))


def _bandwidth(X: Array, scale: float) -> float:
    return float(scale * len(X) ** (-1 / (2 * (X.shape[1] + 1))))


def standard_scales(X: Array, bandwidth_scale: float) -> Array:
    """Return the scales that give the rows a spread of 1, and a constant feature no weight.

    They also bring a discrete feature's values within the bandwidth of each other.
    """
    least = np.array([_spacing(column) for column in X.T]) / _bandwidth(X, bandwidth_scale)
    return np.where(spreads(X) > 0, np.maximum(spreads(X) * math.sqrt(X.shape[1]), least), 1e100)


def gradient_outer_product(
    X: ArrayLike, y: ArrayLike, *, preset: str = "practical", **keywords: Any
) -> GradientOuterProduct:
    """Return the mean of g g', where g holds the gated central differences of a kernel fit."""
    constants = override(PRESETS[preset], keywords)
    labels = np.asarray(y, dtype=float)
    labels = labels - labels[0]
    rows = np.asarray(X, dtype=float).reshape(len(labels), -1)
    n, d = rows.shape
    scales = np.ones(d)
    if constants["standardize"]:
        scales = standard_scales(rows, constants["bandwidth_scale"])
    rows = (rows - np.median(rows, axis=0)) / scales

    h = _bandwidth(rows, constants["bandwidth_scale"])
    step = constants["step_scale"] * h**0.25
    count = constants["gate_count"]
    count = 2 * d * math.log(2 * n) if count == "paper" else count
    m = n if constants["gradient_rows"] == "all" else min(n, constants["gradient_rows"])

    def probe(points: Array) -> tuple[Array, Array]:
        """The fit at each point, and whether its gate is open."""
        distances = np.linalg.norm(points[:, None] - rows, axis=2)
        weights = np.maximum(1 - (distances / h) ** 2, 0)
        weights[weights.sum(axis=1) == 0] = 1  # the mean label, where no row is in reach
        inside = np.sum(distances <= constants["gate_radius"] * h, axis=1)
        return weights @ labels / weights.sum(axis=1), inside >= count

    matrix, opened = np.zeros((d, d)), 0
    for x in rows[np.arange(m) * n // m]:
        ahead, open_ahead = probe(x + step * np.eye(d))
        behind, open_behind = probe(x - step * np.eye(d))
        gradient = (ahead - behind) / (2 * step) * open_ahead * open_behind / scales
        matrix += np.outer(gradient, gradient)
        opened += int(np.sum(open_ahead * open_behind))
    return GradientOuterProduct(matrix / m, opened / (m * d), h, step, count)
