"""The default learner, in float64 and from the formulas: phases, challengers and restarts."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from chainreg.reference.protocol import Array, Twin
from chainreg.reference.regressor_corrections import Corrector, Mixer, blend, ratio
from chainreg.reference.regressor_fit import Random, Rows, SmoothFit, distances
from chainreg.reference.regressor_scales import (
    LabelScale,
    fenced,
    run_starts,
    standardize,
    wild_among,
)

__all__ = ["Regressor"]


def _closeness(fit: SmoothFit, z: Array, residuals: Array, weights: Array) -> Array:
    """Return each row's loss and its distance to the nearest center."""
    finest = fit.basis.levels[-1]
    gaps = distances(finest.points(z), finest.cells).min(axis=1)
    return np.column_stack([weights * residuals**2, gaps])


class Generation:
    """A learner of the rows from `start` on."""

    def __init__(self, owner: Regressor, start: int) -> None:
        self._owner, self.start = owner, start
        self.fit: SmoothFit | None = None
        self.corrector = Corrector(owner.autoregressive)
        self._next_phase: float = start + 8
        self._next_unplanned = 0
        self._runs: list[list[float]] = []  # of wild labels
        self._in_run, self._changes, self._first_runs = False, 0, 0
        if start < owner.end:
            self._start_phase()

    @property
    def is_stuck(self) -> bool:
        """Whether the latest label is wild, and most runs are long or this one is."""
        lengths = np.array([len(run) for run in self._runs])
        return self._in_run and bool(
            np.mean(lengths > 1) >= 0.5 or lengths[-1] >= (3 if len(lengths) <= 3 else 8)
        )

    def _watch(self, y: float, is_wild: bool) -> None:
        if is_wild and not self._in_run:
            self._runs.append([])
        if is_wild:
            self._changes += self._runs[-1][-1:] != [y]
            self._runs[-1].append(y)
        else:
            self._changes = 0
        self._in_run = is_wild

    @property
    def _first(self) -> int:
        return max(self.start, self._owner.end - self._owner.max_rows)

    def forecast(self, x: Array) -> tuple[float, float]:
        """Return the forecast and the relative noise."""
        if self.fit is None:
            _, y, w = self._owner.rows(self.start)
            return float(LabelScale(y, w).mean) if len(y) else 0.0, 1.0
        row = self.corrector.forecast(x)
        if self.is_stuck:
            return self._runs[-1][-1], row.noise
        return self.fit.labels.mean + self.fit.labels.unit * row.value, row.noise

    def update(self, x: Array, y: float, w: float) -> float | None:
        """Learn the owner's newest row, and return its label fenced; None if it is wild."""
        end, fit = self._owner.end, self.fit
        if fit is None:
            if end >= self._next_phase:
                self._start_phase()
            return y
        row = self.corrector.forecast(x)
        label = fit.labels.admit(y)
        self._watch(y, label is None)
        residual, weight = np.zeros(()), fit.labels.weight(w)
        if label is not None:
            target = fit.labels.target(label)
            residual = target - row.smooth
            self.corrector.update(row, float(target), float(weight))
            self._outgrown |= abs(label - fit.labels.mean) > 1e3 * fit.labels.unit
        closeness = _closeness(fit, row.z[None], residual, weight)[0]
        self._strays += 0.01 * (float(closeness[1] > 1.3) - self._strays)
        self._outgrown |= self._strays > 0.75 and self.corrector.has_slipped()
        if end >= self._next_phase:
            self._start_phase()
        elif self._changes >= 3 or len(self._runs) >= 2 * self._first_runs + 3:
            self._adopt(self._design(end), suspicion=0)
        elif end >= self._next_unplanned and (self._outgrown or self._has_woken()):
            self._next_unplanned = end + (end - self._first) // 4
            self._adopt(self._design(end), suspicion=3)
        else:
            if self._next_phase == math.inf:
                self._period.append(closeness)
                self._watch_drift(fit)
            self._solve_if_due()
        return label

    def _has_woken(self) -> bool:
        """Whether a column that had at most one value has since differed in 8 rows."""
        for before, since in zip(self._built_on.T, self._owner.rows(self._built)[0].T, strict=True):
            known = np.unique(before[~np.isnan(before)])
            familiar = np.isin(since, known) | (np.isnan(since) & np.isnan(before).any())
            if len(known) < 2 and np.sum(~familiar) >= 8:
                return True
        return False

    def _design(self, last: int) -> SmoothFit:
        """Leave out wild labels that nothing foretells, if they are rare or hide a signal."""
        _, y, w = self._owner.rows(self._first, last)
        everything, wild = LabelScale(y, w), wild_among(y)
        runs = run_starts(wild)
        if (wild & (fenced(y, y) == y)).any() and not self._foretells(runs, last, everything):
            rest = self._refine(last, LabelScale(y, w, left_out=wild))
            if rest.noise**2 < 0.9 * rest.labels.unit**2 or len(runs) < len(y) / 100:
                return rest
        return self._refine(last, everything)

    def _foretells(self, runs: list[int], last: int, labels: LabelScale) -> bool:
        """Whether a fresh fit to two thirds of the runs beats the mean by 3% on the later rows."""
        owner, seen = self._owner, len(runs) * 2 // 3
        if seen == 0 or (length := (runs[seen - 1] + runs[seen]) // 2) < 8:
            return False
        split = self._first + length
        rows, trial = owner.rows(self._first, split), owner.rows(split, last)
        random = Random(owner.seed)
        fit = SmoothFit(rows, labels, None, owner.centers, random)
        fit = SmoothFit(rows, labels, fit, owner.centers, random)
        return fit.loss(trial, labels, trust=0.5) < 0.97 * fit.loss(trial, labels, trust=0)

    def _refine(self, last: int, labels: LabelScale) -> SmoothFit:
        """Fit again in the new metric: once while young, and then while the noise falls."""
        owner, age = self._owner, last - self.start
        rows, random = owner.rows(self._first, last), Random(owner.seed * 1000003 + last)
        noise = self.fit.noise if self.fit else 0.0
        fit = SmoothFit(rows, labels, self.fit, owner.centers, random)
        for fits in range(1, 4 if 60 <= age < 4000 else 1):
            if not (fits == 1 and age < 1000) and fit.noise >= 0.93 * noise:
                break
            noise, fit = fit.noise, SmoothFit(rows, labels, fit, owner.centers, random)
        return fit

    def _adopt(self, fit: SmoothFit, suspicion: int) -> None:
        old_unit = self.fit.labels.unit if self.fit else 0.0
        X, y, w = self._owner.rows(self._first)
        factor = old_unit / fit.labels.unit if old_unit < 30 * fit.labels.unit else 0.0
        self.corrector.adopt(fit, X, y, w, factor)
        self.fit, self._built_on, self._outgrown = fit, X, False
        self._built = self._solved = self._owner.end
        z = standardize(fit.inputs, X)
        residuals = fit.labels.targets(y) - fit.evaluate(z)
        self._usual = _closeness(fit, z, residuals, fit.labels.weights(y, w)).mean(axis=0)
        self._suspicion = suspicion
        self._runs, self._in_run = [], False
        for label, is_wild in zip(y, fit.labels.is_wild(y), strict=True):
            self._watch(float(label), bool(is_wild))
        self._changes, self._first_runs = 0, len(self._runs)
        self._strays: float = 0.0
        self._period: list[Array] = []

    def _start_phase(self) -> None:
        self._adopt(self._design(self._owner.end), suspicion=0)
        rows, full = self._owner.end - self.start, self._owner.max_rows
        grown = rows * 3 // 2 if rows < 1000 else rows * 9 // 4
        length = full if 4 * grown > 3 * full else grown
        self._next_phase = math.inf if rows >= full else self.start + length

    def _watch_drift(self, live: SmoothFit) -> None:
        length = self._owner.max_rows // 2
        if len(self._period) < length:
            return
        period, self._period = np.array(self._period), []
        allowed = np.maximum(0.1 * self._usual, 4 * period.std(axis=0) / math.sqrt(length))
        if np.any(np.abs(period.mean(axis=0) - self._usual) > allowed):
            self._usual, self._suspicion = period.mean(axis=0), 3
        if self._suspicion == 0:
            return
        self._suspicion -= 1
        split = self._owner.end - length // 4
        challenger, (X, y, w) = self._design(split), self._owner.rows(split)
        if challenger.loss((X, y, w), live.labels) < 0.97 * period[-len(y) :, 0].sum():
            for label in y:
                challenger.labels.admit(label)
            challenger.extend(X, y, w)
            self._adopt(challenger, suspicion=3)

    def _solve_if_due(self) -> None:
        assert self.fit is not None
        end, rows = self._owner.end, self._solved - self.start
        affordable = np.clip(len(self.fit.weights) ** 3 // 40_000, rows // 32, rows // 8)
        step = np.clip(affordable, 4, self._owner.max_rows // 4)
        if end - self._solved >= step and self._next_phase - end > step // 2:
            self.fit.extend(*self._owner.rows(self._solved))
            self._solved = end


class Regressor(Twin):
    """Keeps every row, and takes rows of one width, with NaN for a missing value."""

    def __init__(
        self,
        *,
        autoregressive: bool = False,
        max_rows: int = 16384,
        centers: int = 160,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.autoregressive, self.max_rows = autoregressive, max_rows
        self.centers, self.seed = centers, seed
        self._X: list[Array] = []
        self._y: list[float] = []
        self._w: list[float] = []
        self._scores: list[float] = []
        self._recent = self._slow = self._fast = 0.0
        self._watched, self._mixer, self._young_share = 0, Mixer(2), 0.5
        self.generations = [Generation(self, 0)]

    @property
    def end(self) -> int:
        return len(self._y)

    def rows(self, first: int, last: int | None = None) -> Rows:
        span = slice(first, last)
        return np.array(self._X[span]), np.array(self._y[span]), np.array(self._w[span])

    def _forecast(self, x: Array) -> tuple[Array, float, float]:
        """Return each generation's forecast, their mix, and the relative noise."""
        forecasts, noises = np.array([each.forecast(x) for each in self.generations]).T
        if len(forecasts) == 1:
            return forecasts, forecasts[0], noises[0]
        return forecasts, self._mixer.value(forecasts), self._mixer.value(noises)

    def _predict(self, x: Array) -> float:
        return self._forecast(x)[1]

    def predict_interval(self, x: ArrayLike, coverage: float = 0.9) -> tuple[float, float]:
        _, center, noise = self._forecast(np.array(x, dtype=float, ndmin=1))
        scores = sorted(self._scores[-min(1024, max(len(self._scores) // 2, 64)) :])
        if not scores:
            return -math.inf, math.inf
        n = len(scores)
        rank = math.ceil((n + 1) * coverage)
        score = scores[rank - 1] if rank <= n else scores[-1] / math.sqrt((n + 1) * (1 - coverage))
        return center - score * self._recent * noise, center + score * self._recent * noise

    def learn_one(self, x: ArrayLike, y: float, w: float = 1.0) -> None:
        if w > 0:
            self._weight = w
            super().learn_one(x, y)

    def _leader(self) -> int:
        young = self.generations[-1]
        return int(len(self.generations) == 2 and self._mixer.weights[1] > 0.5 and bool(young.fit))

    def _learn(self, x: Array, y: float) -> None:
        w, fit = self._weight, self.generations[self._leader()].fit
        weight = float(fit.labels.weight(w)) if fit else 1.0
        forecasts, forecast, noise = self._forecast(x)
        was_stuck = self.generations[self._leader()].is_stuck
        self._X.append(x)
        self._y.append(y)
        self._w.append(w)
        labels = [generation.update(x, y, w) for generation in self.generations]
        label = labels[self._leader()]
        if len(self.generations) == 2:
            old_error, young_error = np.abs(forecasts - y)
            if labels[0] is not None and labels[1] is None and old_error < 0.9 * young_error:
                self._young_share = 0.0
            if label is not None and not was_stuck:
                self._mixer.update(forecasts, label, weight)
            self._young_share += 0.005 * (self._mixer.weights[1] - self._young_share)
            grown_up = self.generations[1].start < self.end - self.max_rows
            if grown_up or not 0.03 <= self._young_share <= 0.97:
                self._retire_loser()

        if was_stuck and label is None:
            return
        if self.end > 1:
            self._scores.append(ratio((y - forecast) / noise, self._recent))
        if was_stuck or label is None:
            return
        rate = max(0.02, 1 / (len(self._scores) + 1))
        self._recent = blend(self._recent, (label - forecast) / noise, rate, 4)
        self._watch_loss(math.sqrt(min(weight, 1)) * abs(label - forecast))

    def _retire_loser(self) -> None:
        self.generations = [self.generations[-1 if self._young_share > 0.5 else 0]]

    def _watch_loss(self, error: float) -> None:
        self._watched += 1
        if self._watched <= 50:
            self._slow = self._fast = blend(self._slow, error, 1 / self._watched)
        elif ratio(error, self._slow) >= 1e6:
            self._restart(self.end)
        else:
            error = min(error, 3 * self._slow)
            self._fast = blend(self._fast, error, 1 / 40)
            self._slow = blend(self._slow, error, max(1e-3, 1 / self._watched))
            if self._watched > 300 and self._fast**2 > 3 * self._slow**2:
                self._restart(self.end - 12)

    def _restart(self, start: int) -> None:
        self._retire_loser()
        self.generations.append(Generation(self, start))
        self._watched, self._mixer, self._young_share = 0, Mixer(2), 0.5
