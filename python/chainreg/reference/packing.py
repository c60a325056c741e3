"""Algorithms 1 and 2 of Kuzborskij and Cesa-Bianchi (2017), from the formulas."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainreg.reference import gradients
from chainreg.reference.protocol import Array, Twin
from chainreg.reference.search import CenterIndex
from chainreg.theory import packing as theory

__all__ = ["EllipsoidPacking", "LearnedMetricPacking"]

_FIXED: dict[str, dict[str, Any]] = {
    "paper": {"radius_rule": "paper", "follow_spread": False, "prior": False},
    "practical": {"radius_rule": "balanced", "follow_spread": True, "prior": True},
}
_PHASED: dict[str, dict[str, Any]] = {
    "paper": {
        "relative_spectrum": False,
        "spectrum_power": 1,
        "floor_exponent": 0.5,
        "trial_rows": 1024,
        "replay": False,
        "max_rows": 2**16,
    },
    "practical": {
        "radius_scale": (1, 1 / 3, 3),
        "radius_power": 1.5,
        "bandwidth_scale": 1.4,
        "step_scale": 0.35,
        "relative_spectrum": True,
        "spectrum_power": (1, 0.5, 2),
        "floor_exponent": 1.5,
        "trial_rows": 1024,
        "replay": True,
        "max_rows": 2**18,
    },
}


class _Packing:
    """Algorithm 1 on the domain's coordinates x / scales, for a metric on those."""

    def __init__(self, metric: Array, scales: Array, constants: dict[str, Any]) -> None:
        self.spectrum = theory.metric_spectrum(metric)
        top = np.linalg.eigvalsh(metric)[-1]
        self.index = CenterIndex(metric / top / np.outer(scales, scales))
        self.labels: list[list[float]] = []
        self.constants = constants
        self.sample: list[Array] = []
        self.t, self.spread = 0, 0.0

    def predict(self, x: Array, opening: float) -> float:
        return float(np.mean(self.labels[self.index.nearest(x)[0]])) if self.labels else opening

    def learn(self, x: Array, y: float, opening: float) -> Array:
        """Return the center that took the label."""
        self.t += 1
        self._sample(x)
        if self.labels:
            center, distance = self.index.nearest(x)
            if distance <= self.radius():
                self.labels[center].append(y)
                return np.asarray(self.index.centers[center])
        self.labels.append([y, self.predict(x, opening)] if self.constants["prior"] else [y])
        self.index.add(x)
        return x

    def replay(self, X: Array, y: Array) -> Array:
        forecasts = []
        for x, label in zip(X, y, strict=True):
            forecasts.append(self.predict(x, label))
            self.learn(x, label, label)
        return np.array(forecasts)

    def _sample(self, x: Array) -> None:
        """Keep a reservoir of 64 rows, with frac(t^2 * golden ratio) for the uniform number."""
        uniform = self.t**2 * 0x9E3779B97F4A7C15 % 2**64 / 2**64
        slot = self.t - 1 if self.t <= 64 else int(uniform * self.t)
        if slot < 64:
            self.sample[slot : slot + 1] = [x]
            if self.t < 8 or slot % 8 == 7:
                self.spread = self._spread()

    def _spread(self) -> float:
        """From the gaps between the sample's neighbors, up to 10 times the median nonzero one."""
        gaps = np.array([v @ self.index.metric @ v for v in np.diff(self.sample, axis=0)])
        if not gaps.any():
            return 0.0
        median = np.quantile(gaps[gaps > 0], 0.5, method="lower")
        return math.sqrt(gaps[gaps <= 10**2 * median].mean() / 2)

    def radius(self) -> float:
        t = max(self.t, 1)
        if self.constants["radius_rule"] == "paper":
            radius = theory.packing_radius(self.spectrum, t)
        else:
            radius = theory.balanced_radius(self.spectrum, t, self.constants["radius_power"])
        unit = self.spread if self.constants["follow_spread"] else 1
        return float(self.constants["radius_scale"] * unit * radius)


class _PackingTwin(Twin):
    def __init__(
        self, x_range: Any, y_range: Any, preset: str, more: dict[str, Any], given: dict[str, Any]
    ) -> None:
        super().__init__()
        constants = {"radius_scale": 1, "radius_power": 1} | _FIXED[preset] | more
        self._constants = gradients.override(constants, given)
        self._x_range = x_range
        self._y_range = (0, 1) if y_range is None and preset == "paper" else y_range
        self._packings: list[_Packing] = []
        self._y: list[float] = []
        self._offsets: list[Array] = []  # from each row to the center that took its label

    def _scales(self, d: int) -> Array:
        """The declared box over these fits the unit ball."""
        if self._x_range is None:
            return np.ones(d)
        low, high = self._x_range
        return np.broadcast_to(np.subtract(high, low) / 2 * math.sqrt(d), d)

    def _label_range(self) -> tuple[float, float]:
        if self._y_range is not None:
            return self._y_range[0], self._y_range[1]
        return min(self._y, default=0), max(self._y, default=0)

    def _predict(self, x: Array) -> float:
        middle = sum(self._label_range()) / 2
        return self._packings[-1].predict(x, middle) if self._packings else middle

    def _learn(self, x: Array, y: float) -> None:
        blind = self._y_range is None and not self._y
        opening = y if blind else sum(self._label_range()) / 2
        self._offsets.append(x - self._packings[-1].learn(x, y, opening))
        self._y.append(y)

    def _bound(self, lipschitz: float, metric: Array) -> float:
        low, high = self._label_range()
        cost = sum(1 + math.log(len(y)) for packing in self._packings for y in packing.labels)
        travel = sum(math.sqrt(offset @ metric @ offset) for offset in self._offsets)
        blind = self._y[0] ** 2 if self._y_range is None else 0
        return blind + (high - low) ** 2 * cost + 2 * (high - low) * lipschitz * travel

    @property
    def _top(self) -> float:
        return float(np.linalg.eigvalsh(self._packings[-1].index.metric)[-1])

    @property
    def metric(self) -> Array:
        return np.asarray(self._packings[-1].index.metric / self._top)

    @property
    def radius(self) -> float:
        return self._packings[-1].radius() / math.sqrt(self._top)

    @property
    def spectrum(self) -> Array:
        return self._packings[-1].spectrum

    @property
    def effective_rank(self) -> int:
        return theory.effective_rank(self.spectrum, max(self._packings[-1].t, 1))

    @property
    def centers(self) -> Array:
        return self._packings[-1].index.centers

    @property
    def counts(self) -> Array:
        return np.array([len(labels) for labels in self._packings[-1].labels], dtype=float)


class EllipsoidPacking(_PackingTwin):
    """One packing, in a fixed metric."""

    def __init__(
        self,
        metric: ArrayLike | None = None,
        *,
        x_range: Any = None,
        y_range: Any = None,
        preset: str = "practical",
        **keywords: Any,
    ) -> None:
        super().__init__(x_range, y_range, preset, {}, keywords)
        if metric is not None:
            matrix = np.asarray(metric, dtype=float)
            scales = self._scales(len(matrix))
            self._packings = [_Packing(matrix * np.outer(scales, scales), scales, self._constants)]

    def _learn(self, x: Array, y: float) -> None:
        if not self._packings:
            self._packings = [_Packing(np.eye(len(x)), self._scales(len(x)), self._constants)]
        super()._learn(x, y)

    def regret_bound(self, lipschitz: float) -> float:
        return self._bound(lipschitz, self.metric)


class LearnedMetricPacking(_PackingTwin):
    """A new packing, in a newly estimated metric, after rows 2, 6, 14, 30, ..."""

    def __init__(
        self,
        *,
        x_range: Any = None,
        y_range: Any = None,
        preset: str = "practical",
        **keywords: Any,
    ) -> None:
        more = gradients.PRESETS[preset] | _PHASED[preset]
        super().__init__(x_range, y_range, preset, more, keywords)
        self._powers = np.ravel(self._constants["spectrum_power"]).tolist()
        self._radius_scales = np.ravel(self._constants["radius_scale"]).tolist()
        self._X: list[Array] = []
        self.importances, self.gate_fraction = np.empty(0), 0.0

    def _learn(self, x: Array, y: float) -> None:
        d = len(x)
        if not self._packings:
            constants = self._constants | {"radius_scale": self._radius_scales[0]}
            self._packings = [_Packing(np.eye(d), self._scales(d), constants)]
            self.importances = np.full(d, 1 / d)
        super()._learn(x, y)
        self._X.append(x)
        if len(self._X) == 2 ** (len(self._packings) + 1) - 2:
            latest = slice(-self._constants["max_rows"], None)
            self._start_phase(np.array(self._X[latest]), np.array(self._y[latest]))

    def _start_phase(self, X: Array, y: Array) -> None:
        constants, (n, d) = self._constants, X.shape
        scales = self._scales(d)
        if constants["standardize"]:
            scales = gradients.standard_scales(X, constants["bandwidth_scale"])
        keywords = {name: constants[name] for name in gradients.PRESETS["paper"]}
        keywords["standardize"] = False
        tamed = gradients.tamed(y) if constants["standardize"] else y
        estimate = gradients.gradient_outer_product(X / scales, tamed, **keywords)
        shares = np.sqrt(np.diag(estimate.matrix)) * gradients.spreads(X) / scales
        self.importances = shares / shares.sum() if shares.any() else np.full(d, 1 / d)
        self.gate_fraction = estimate.gate_fraction

        values, vectors = np.linalg.eigh(estimate.matrix)
        low, high = self._label_range()
        if values[-1] > 0:
            values = values / (values[-1] if constants["relative_spectrum"] else (high - low) ** 2)

        def start(power: float, radius_scale: float) -> _Packing:
            spectrum = np.maximum(values, 0) ** power + n ** -constants["floor_exponent"]
            metric = vectors * np.maximum(spectrum / spectrum[-1], 1e-10) @ vectors.T
            return _Packing(metric, scales, constants | {"radius_scale": radius_scale})

        def best(candidates: list[tuple[float, float]]) -> tuple[float, float]:
            rows = min(n, max(constants["trial_rows"], n // 8))
            winner, least = candidates[0], math.inf
            for candidate in candidates if len(candidates) > 1 else []:
                errors = start(*candidate).replay(X[-rows:], tamed[-rows:]) - tamed[-rows:]
                if (loss := np.sum(errors[rows // 2 :] ** 2)) < least * (1 - 1e-9):
                    winner, least = candidate, loss
            return winner

        power, _ = best([(power, self._radius_scales[0]) for power in self._powers])
        self._packings.append(start(*best([(power, scale) for scale in self._radius_scales])))
        if constants["replay"]:
            self._packings[-1].replay(X, y)

    def regret_bound(self, lipschitz: float) -> float:
        if self._constants["replay"]:
            raise ValueError("replay=True voids the regret bound")
        return self._bound(lipschitz, np.eye(len(self.metric)))
