"""The Regressor's stages that learn at each row: local fit, trackers, stacks and mixing."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

from chainreg.reference.protocol import Array
from chainreg.reference.regressor_fit import Level, SmoothFit, distances
from chainreg.reference.regressor_scales import standardize
from chainreg.reference.weights import softmax


def ratio(size: float, magnitude: float) -> float:
    return abs(size) / magnitude if abs(size) < 1e6 * magnitude else 1e6 * (size != 0)


def blend(magnitude: float, size: float, rate: float, cap: float = 1e6) -> float:
    """Update a root mean square, which a size a million times larger starts afresh."""
    if abs(size) >= 1e6 * magnitude:
        magnitude, cap = 0.0, np.inf
    size = abs(size) if cap == np.inf else min(abs(size), cap * magnitude)
    return float(np.sqrt((1 - rate) * magnitude**2 + rate * size**2))


class LocalFit:
    """The 16 nearest among the last 128 rows of each of the three nearest cells."""

    def __init__(self, level: Level) -> None:
        self._level, self._time = level, 0
        self._cells: list[deque[Array]] = [deque(maxlen=128) for _ in level.cells]

    def _locate(self, z: Array) -> tuple[Array, list[int]]:
        point = self._level.points(z[None])
        cells = np.argsort(distances(point, self._level.cells)[0], kind="stable")
        return point[0, :32], cells[:3].tolist()

    def add(self, z: Array, target: float, residual: float, weight: float) -> None:
        point, cells = self._locate(z)
        self._cells[cells[0]].append(np.r_[target, residual, weight, self._time, point])
        self._time += 1

    def estimate(self, z: Array, fit: float) -> tuple[Array, float, float]:
        """Return the seven terms, the wide weights' sum, and their sum with |residual|."""
        point, cells = self._locate(z)
        rows = np.array([row for cell in cells for row in self._cells[cell]])
        if len(z) == 0 or len(rows) == 0:
            return np.zeros(7), 0.0, 0.0
        gaps = distances(point[None], rows[:, 4:])[0]
        nearest = np.argsort(gaps, kind="stable")[:16]
        (target, residual, weight, time), points = rows[nearest, :4].T, rows[nearest, 4:]
        gaps, offset = gaps[nearest], target - fit
        relative = gaps**2 / (gaps[-1] ** 2 + 1e-12)
        wide, sharp = weight / (relative + 0.25), weight / (relative + 0.02) ** 2
        recent, alike = wide / (self._time - time + 20), wide / (1 + 40 * (offset - residual) ** 2)
        noise = np.diag(0.01 + 0.09 / (weight + 1e-12))
        covariance = np.exp(-np.sqrt(2) * distances(points, points)) + noise
        kriging = np.linalg.solve(covariance, np.exp(-np.sqrt(2) * gaps))
        terms = [
            wide @ residual / (wide.sum() + 2),
            sharp @ residual / (sharp.sum() + 30),
            recent @ residual / (recent.sum() + 0.01),
            kriging @ residual,
            sharp @ offset / (sharp.sum() + 1e-3),
            alike @ offset / (alike.sum() + 1),
            kriging @ offset,
        ]
        return np.array(terms), wide.sum(), wide @ np.abs(residual)


class Trackers:
    """Normalized least mean squares on the residual, at three rates."""

    RATES, LEVEL_SHARES = np.array([0.03, 0.3, 1.0]), np.array([1.0, 1.0, 4.0])

    def __init__(self, inputs: int) -> None:
        self.levels, self.slopes = np.zeros(3), np.zeros((3, inputs))

    def values(self, z: Array) -> Array:
        return self.levels + self.slopes @ z

    def update(self, z: Array, residual: float, weight: float) -> None:
        d = max(len(z), 1)
        steps = min(weight, 1) * self.RATES * (residual - self.values(z))
        steps /= self.LEVEL_SHARES + z @ z / d
        self.levels += self.LEVEL_SHARES * steps
        self.slopes += np.outer(steps, z) / d


class Pace:
    """The mean squared move of each input between rows, over the rows in which it moves."""

    def __init__(self, first: Array) -> None:
        self._latest = first
        self._moves, self._squares = np.zeros(len(first)), np.zeros(len(first))

    def nearness(self, z: Array) -> float:
        steps = (z - self._latest) ** 2 * self._moves / (self._squares + 1e-18)
        return float(1 / (1 + (steps.max(initial=0) / 900) ** 2))

    def observe(self, z: Array) -> None:
        moved = z != self._latest
        self._moves[moved] = 0.998 * self._moves[moved] + 1
        self._squares[moved] = 0.998 * self._squares[moved] + (z - self._latest)[moved] ** 2
        self._latest = z


class Stack:
    """A discounted ridge regression of the residual on the terms, solved now and then."""

    def __init__(self, terms: int, forgetting: float) -> None:
        self._forgetting, self._rows, self._variance = forgetting, 0, 0.0
        self._gram, self._moment = np.zeros((terms, terms)), np.zeros(terms)
        self.weights: Array = np.zeros(terms)

    def update(self, terms: Array, residual: float, weight: float) -> None:
        keep = 1 - max(self._forgetting, 2 / (self._rows + 4))
        self._gram = keep * self._gram + weight * np.outer(terms, terms)
        self._moment = keep * self._moment + weight * residual * terms
        self._variance = keep * self._variance + (1 - keep) * weight * residual**2
        if self._rows % (4 if self._rows < 256 else 16 if self._rows < 2048 else 32) == 0:
            ridge = np.diag(1e-9 * np.diag(self._gram) + 5 * self._variance + 1e-18)
            self.weights = np.linalg.solve(self._gram + ridge, self._moment).astype(float)
        self._rows += 1

    def rescale(self, factor: float) -> None:
        self._gram *= factor**2
        self._moment *= factor**2
        self._variance *= factor**2


class Mixer:
    """Fixed share at a rate set by the recent loss."""

    def __init__(self, experts: int) -> None:
        self.weights: Array = np.full(experts, 1 / experts)
        self.error, self._rows = 0.0, 0

    def value(self, forecasts: Array) -> float:
        return float(forecasts[0] + self.weights @ (forecasts - forecasts[0]))

    def update(self, forecasts: Array, label: float, weight: float) -> None:
        error = self.value(forecasts) - label
        self._rows += 1
        self.error = blend(self.error, error, max(0.005, 1 / self._rows) * min(weight, 1))
        losses = np.array([ratio(forecast - label, self.error) ** 2 for forecast in forecasts])
        regrets = np.clip(weight * (losses - ratio(error, self.error) ** 2), -8, 8)
        share = 1 / (self._rows + 1)
        tilted = softmax(np.log(self.weights) - regrets / 4)
        self.weights = (1 - share) * tilted + share / len(tilted)


@dataclass
class Forecast:
    z: Array
    smooth: float
    terms: Array
    experts: Array
    value: float
    noise: float  # the size of the residuals nearby, over their size everywhere


class Corrector:
    def __init__(self, autoregressive: bool) -> None:
        self._autoregressive = autoregressive
        self.stacks = [Stack(15 if autoregressive else 10, rate) for rate in (0.0, 2e-3)]
        self.mixer = Mixer(4 if autoregressive else 3)
        self._latest: Array = np.zeros(2)

    def adopt(self, fit: SmoothFit, X: Array, y: Array, w: Array, factor: float) -> None:
        """Move to a new fit and replay the rows. The old fit's unit is `factor` of the new."""
        for stack in self.stacks:
            stack.rescale(factor)
        self.mixer.error *= factor
        self._fit, z = fit, standardize(fit.inputs, X)
        self.local, self.trackers = LocalFit(fit.basis.levels[-1]), Trackers(z.shape[1])
        self._pace = Pace(z[-512:][0])
        targets, weights = fit.labels.targets(y), fit.labels.weights(y, w)
        residuals = targets - fit.evaluate(z)
        self._misfit, self._lags = float(np.mean(weights * np.abs(residuals))), np.zeros(3)
        self._first_misfit = self._misfit
        for i, row in enumerate(zip(z, targets, residuals, weights, strict=True)):
            if weights[i] == 0:
                continue
            self.local.add(*row)
            if i + 512 >= len(z):
                self._follow(*row)

    def has_slipped(self) -> bool:
        return self._misfit > 1.5 * self._first_misfit

    def _follow(self, z: Array, target: float, residual: float, weight: float) -> None:
        self.trackers.update(z, residual, weight)
        self._pace.observe(z)
        self._latest = np.array([target, self._latest[0]])
        self._lags = np.array([residual, self._lags[0], 0.9 * self._lags[2] + 0.1 * residual])

    def forecast(self, x: Array) -> Forecast:
        z = standardize(self._fit.inputs, x[None])[0]
        smooth = float(self._fit.evaluate(z[None])[0])
        local, mass, misfit = self.local.estimate(z, smooth)
        terms = np.r_[local, self.trackers.values(z)]
        if self._autoregressive:
            terms = np.r_[terms, self._lags, self._latest - smooth]
        experts = [smooth, *(smooth + stack.weights @ terms for stack in self.stacks)]
        experts += [self._latest[0]] * self._autoregressive
        clipped = self._fit.labels.clip(np.array(experts))
        noise = np.clip((misfit / (self._misfit + 1e-12) + 4) / (mass + 4), 0.01, 100)
        trust = 1 if self._autoregressive else self._pace.nearness(z)
        value = clipped[0] + trust * (self.mixer.value(clipped) - clipped[0])
        return Forecast(z, smooth, terms, clipped, value, noise)

    def update(self, row: Forecast, target: float, weight: float) -> None:
        residual = target - row.smooth
        self.mixer.update(row.experts, target, weight)
        for stack in self.stacks:
            stack.update(row.terms, residual, weight)
        self.local.add(row.z, target, residual, weight)
        self._misfit += 0.002 * min(weight, 1) * (abs(residual) - self._misfit)
        self._follow(row.z, target, residual, weight)
