"""The Regressor's first stage: fences, units and inputs. For values of ordinary size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chainreg.reference.protocol import Array

Mask = NDArray[np.bool_]


def bulk(values: Array) -> tuple[float, float]:
    """Return the third smallest and third largest value; equal if there is no bulk."""
    ordered = np.sort(values)
    return (ordered[2], ordered[-3]) if len(values) > 5 else (0.0, 0.0)


def fenced(labels: Array, among: Array) -> Array:
    """Move the labels more than three widths outside the bulk of `among` to its nearer end."""
    low, high = bulk(among)
    inside = np.clip(labels, low, high)
    return np.where((high > low) & (np.abs(labels - inside) > 3 * (high - low)), inside, labels)


def is_wild(labels: Array | float, low: float, high: float) -> Mask:
    """Return which labels lie over ten ranges outside a range that is more than a point."""
    return np.asarray((high > low) & (abs(labels - np.clip(labels, low, high)) > 10 * (high - low)))


def wild_among(y: Array) -> Mask:
    """Return which labels stay wild as the middle three quarters take in all that they can."""
    changes = y[np.r_[True, np.diff(y) != 0]]
    tail = len(changes) // 8
    tame = np.sort(changes)[[tail, -1 - tail]]
    while True:
        wild = is_wild(changes, *tame)
        taken = [*tame, *changes[~wild]]
        for i in np.flatnonzero(wild[:-2] & wild[1:-1] & wild[2:]):
            taken.append(min(changes[i : i + 3], key=lambda label: abs(label - tame[0])))
        if (min(taken), max(taken)) == tuple(tame):
            return is_wild(y, *tame)
        tame[:] = min(taken), max(taken)


def run_starts(wild: Mask) -> list[int]:
    return [i for i in range(len(wild)) if wild[i] and (i == 0 or not wild[i - 1])]


def squash(values: Array) -> Array:
    values = np.clip(values, -100, 100)
    return values / (1 + values**2 / 12) ** 0.25


class LabelScale:
    """The weighted mean and deviation of the fenced labels, and the mean weight."""

    def __init__(self, y: Array, w: Array, left_out: Mask | None = None) -> None:
        if left_out is not None:
            y, w = y[~left_out], w[~left_out]
        self.seen, labels = y, fenced(y, y)
        self.lowest, self.highest = labels.min(), labels.max()
        self.mean = self.lowest + np.average(labels - self.lowest, weights=w)
        deviation = np.sqrt(np.average((labels - self.mean) ** 2, weights=w))
        self.unit = max(deviation, 1e-6 * (self.highest - self.lowest))
        self.mean_weight = w.mean()

    def is_wild(self, y: Array | float) -> Mask:
        return is_wild(y, self.lowest, self.highest)

    def admit(self, y: float) -> float | None:
        """Let a new label move the fence, and return it fenced; None if it is wild."""
        if self.is_wild(y):
            return None
        self.seen = np.append(self.seen, y)
        label = float(fenced(np.array(y), self.seen))
        self.lowest, self.highest = min(self.lowest, label), max(self.highest, label)
        return label

    def target(self, labels: Array | float) -> Array:
        return np.asarray(np.clip((labels - self.mean) / (self.unit or np.inf), -1e9, 1e9))

    def targets(self, y: Array) -> Array:
        return self.target(fenced(y, self.seen))

    def weight(self, w: Array | float) -> Array:
        return np.asarray(np.minimum(w / self.mean_weight, 1e6))

    def weights(self, y: Array, w: Array) -> Array:
        return self.weight(w) * ~self.is_wild(y)

    def clip(self, targets: Array) -> Array:
        low, high = self.target(self.lowest), self.target(self.highest)
        return np.clip(targets, low - 0.1 * (high - low), high + 0.1 * (high - low))


@dataclass
class Input:
    """A standardized column, or the standardized indicator of its missing values."""

    slot: int
    is_indicator: bool
    center: float = 0.5
    scale: float = 0.5
    shift: float = 0.0
    spread: float = 1.0

    @property
    def key(self) -> tuple[int, bool]:
        return self.slot, self.is_indicator

    def squashed(self, X: Array) -> Array:
        column = np.isnan(X[:, self.slot]) * 1.0 if self.is_indicator else X[:, self.slot]
        return squash((column - self.center) / self.scale)

    def __call__(self, X: Array) -> Array:
        return np.nan_to_num((self.squashed(X) - self.shift) / self.spread)


def _without_codes(values: Array, clipped: Array) -> Array:
    """Bring in an extreme value that repeats, if it is far from all the others."""
    inner = values[(values > values.min()) & (values < values.max())]
    spread = np.ptp(inner)
    ends = (values.min(), inner.min(), -1), (values.max(), inner.max(), 1)
    far = [end for end in ends if abs(end[0] - end[1]) / 100 > spread]
    if len(far) != 1 or spread <= 1e-6 * abs(inner.max()):
        return clipped
    [(code, nearest, side)] = far
    is_code = values == code
    return np.where(is_code, nearest + side * spread, clipped) if is_code.sum() >= 3 else clipped


def _inputs_of(X: Array, slot: int) -> list[Input]:
    missing = np.isnan(X[:, slot])
    values, found = X[~missing, slot], []
    distinct = len(np.unique(values))
    if distinct == 2:
        found.append(Input(slot, False, (values.min() + values.max()) / 2, np.ptp(values) / 2))
    elif distinct > 2:
        low, high = bulk(values)
        clipped = np.clip(values, 2 * low - high, 2 * high - low) if high > low else values
        clipped = _without_codes(values, clipped)
        found.append(Input(slot, False, clipped.mean(), clipped.std()))
        found[0].spread = float(np.nanstd(found[0].squashed(X)))
    since = int(np.argmin(missing)) if found else 0  # a new feature needs no indicator
    if distinct and missing[since:].any():
        found.append(Input(slot, True))
    for item in found:
        item.shift = float(np.nanmean(item.squashed(X)))
    return found


def _binned_effect(z: Array, targets: Array, weights: Array) -> float:
    bins = np.clip(2 * z + 4, 0, 7).astype(int)
    mass, sums = np.bincount(bins, weights), np.bincount(bins, weights * targets)
    return max(1 + float(np.sum(sums[mass > 0] ** 2 / mass[mass > 0] - 1)), 0.0)


def choose_inputs(
    X: Array, targets: Array, weights: Array, slopes: dict[tuple[int, bool], float]
) -> list[Input]:
    """Return the inputs by promise: share of the binned effects plus share of the `slopes`."""
    found = [item for slot in range(X.shape[1]) for item in _inputs_of(X, slot)]
    effects = np.array([_binned_effect(item(X), targets, weights) for item in found])
    promise = effects / (1 + effects.sum()) + [slopes.get(item.key, 0.0) for item in found]
    return [found[i] for i in np.argsort(-promise, kind="stable")[: min(1024, 32 + 2 * len(X))]]


def standardize(inputs: list[Input], X: Array) -> Array:
    return np.array([item(X) for item in inputs]).reshape(len(inputs), len(X)).T
