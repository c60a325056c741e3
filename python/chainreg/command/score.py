"""The error of the forecasts beside two baselines, in memory that does not grow."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chainreg._values import Array

FORECASTERS = ("model", "running_mean", "last_label")
_MOST_MARKS = 256
_MOST_SAMPLES = 50_000


def _running_sums(start: Array | float, terms: Array) -> Array:
    """Return `start` and each partial sum, added in order so that no split changes a bit."""
    return np.cumsum(np.concatenate([np.array([start]), terms]), axis=0)


@dataclass
class Baselines:
    """The running mean and the last label. They are saved with the model, and resume with it."""

    count: int = 0
    total: float = 0.0
    last: float = 0.0

    def progressive(self, labels: Array) -> tuple[Array, Array]:
        """Return both forecasts of each label, made before it is seen."""
        totals = _running_sums(self.total, labels)
        means = totals[:-1] / np.maximum(np.arange(self.count, self.count + len(labels)), 1)
        lasts = np.concatenate([[self.last], labels[:-1]])
        self.count += len(labels)
        self.total, self.last = float(totals[-1]), float(labels[-1])
        return means, lasts


class Score:
    """Running sums of squared errors and of the labels' moments, marked at even steps."""

    def __init__(self, baselines: Baselines, sample: "Sample | None" = None) -> None:
        self.baselines = baselines
        self.sample = sample
        self.rows = 0
        self.labeled = 0
        self._origin = 0.0  # the first label: moments about it survive a large offset
        self._sums = np.zeros(len(FORECASTERS) + 2)
        self._step = 1
        self._marks = [self._sums]  # the sums after 0, step, 2 step, ... labels

    def add(self, labels: Array, forecasts: Array) -> None:
        """Count rows; those with a NaN label are not scored."""
        self.rows += len(labels)
        known = ~np.isnan(labels)
        labels, forecasts = labels[known], forecasts[known]
        if len(labels) == 0:
            return
        if self.labeled == 0:
            self._origin = float(labels[0])
        with np.errstate(over="ignore", invalid="ignore"):
            rivals = [forecasts, *self.baselines.progressive(labels)]
            errors = [(rival - labels) ** 2 for rival in rivals]
            shifted = labels - self._origin
            sums = _running_sums(self._sums, np.column_stack([*errors, shifted, shifted**2]))
        before = self.labeled
        if self.sample:
            self.sample.add(before, labels, rivals)
        self.labeled += len(labels)
        self._sums = sums[-1].copy()
        while self.labeled > _MOST_MARKS * self._step:
            self._step *= 2
            self._marks = self._marks[::2]
        self._marks.extend(sums[len(self._marks) * self._step - before :: self._step].copy())

    def errors(self, *, later_half: bool = False) -> dict[str, dict[str, float | None]]:
        """Return each forecaster's mse, and nmse: the mse over the variance of the labels."""
        mark = self.labeled // 2 // self._step if later_half else 0
        count = self.labeled - mark * self._step
        with np.errstate(all="ignore"):
            *mse, mean, square = (self._sums - self._marks[mark]) / count
            variance = square - mean**2
            nmse = np.divide(mse, variance if variance > 1e-12 * square else np.nan)
        return {
            name: {"mse": _finite(mse[i]), "nmse": _finite(nmse[i])}
            for i, name in enumerate(FORECASTERS)
        }


class Sample:
    """Evenly spaced labeled rows with their forecasts, for a figure."""

    def __init__(self) -> None:
        self._table = np.empty((0, 2 + len(FORECASTERS)))
        self._step = 1

    def add(self, first: int, labels: Array, forecasts: list[Array]) -> None:
        """Offer consecutive labels, of which `first` came before."""
        rows = np.column_stack([np.arange(first, first + len(labels)), labels, *forecasts])
        self._table = np.concatenate([self._table, rows[-first % self._step :: self._step]])
        while len(self._table) > _MOST_SAMPLES:
            self._step *= 2
            self._table = self._table[::2]

    def columns(self) -> tuple[Array, Array, dict[str, Array]]:
        """Return the rows' numbers, their labels, and the forecasts by forecaster."""
        rows, labels, *forecasts = self._table.T
        return rows, labels, dict(zip(FORECASTERS, forecasts, strict=True))


def _finite(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None
