"""The aggregators from their formulas. Each keeps its sums in the data's own units."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from chainreg.reference.protocol import Array, Twin
from chainreg.reference.weights import eg_rate, mixable_rate, softmax, substitute

__all__ = ["BOA", "EG", "EWA", "FixedShare", "MLPoly"]


class _Aggregator(Twin):
    """Sleeping experts, losses and regrets. A subclass brings `_weigh` and `_update`."""

    _range = (-np.inf, np.inf)
    _centered = True

    def __init__(
        self,
        *,
        loss: str = "square",
        quantile: float | None = None,
        gradient_trick: bool = True,
        features: Sequence[str | int] | None = None,
    ) -> None:
        super().__init__()
        self._square, self._gradient_trick = loss == "square", gradient_trick
        self._over, self._under = (1.0, 1.0) if quantile is None else (1 - quantile, quantile)
        self._labels: list[float] = []
        self._rounds = 0
        self._gap = 0.0
        self._joined = np.zeros(0, bool)
        # For each expert, the sum of its regrets, the sum of their squares, and the largest.
        self._sums = np.zeros((3, 0))

    @property
    def weights(self) -> Array:
        """The weights of a row in which all that have joined are awake."""
        joined = self._joined if self._joined.any() else ~self._joined
        return self._weights(joined) if len(joined) else np.zeros(0)

    def _predict(self, x: Array) -> float:
        p = self._read(x)
        awake = ~np.isnan(p)
        if awake.any():
            return self._combine(self._weights(awake)[awake], p[awake])
        if self._labels:
            return float(np.mean(self._labels))
        return float(np.mean(self._range)) if np.isfinite(self._range[0]) else 0.0

    def _learn(self, x: Array, y: float) -> None:
        forecast, p = self._predict(x), self._read(x)
        awake = ~np.isnan(p)
        self._labels.append(y)
        if not awake.any():
            return
        w = self._weights(awake)
        if self._gradient_trick:
            r = self._slope(forecast - y) * (forecast - p)
        else:
            r = self._loss(np.array(forecast - y)) - self._loss(p - y)
            r -= w[awake] @ r[awake] if self._centered else 0
        self._joined |= awake
        self._update(w, np.where(awake, r, 0), forecast != y or not self._gradient_trick)

    def _read(self, x: Array) -> Array:
        """Return the clipped forecasts. Room for an expert that has not joined has no effect."""
        extra = len(x) - len(self._joined)
        self._joined = np.pad(self._joined, (0, extra))
        self._sums = np.pad(self._sums, ((0, 0), (0, extra)))
        return np.clip(x, *self._range)

    def _weights(self, awake: Any) -> Array:
        weights = np.zeros(len(awake))
        weights[awake] = self._weigh(awake, int((self._joined | awake).sum()))
        return np.asarray(weights / weights.sum() if weights.any() else awake / awake.sum())

    def _loss(self, error: Array) -> Array:
        if self._square:
            return error**2
        return np.asarray(np.maximum(self._over * error, -self._under * error))

    def _slope(self, error: float) -> float:
        return 2 * error if self._square else self._over * (error > 0) - self._under * (error < 0)

    def _combine(self, w: Array, p: Array) -> float:
        return float(np.clip(w @ p, p.min(), p.max()))

    def _tuned_rate(self, experts: int) -> float:
        """Return AdaHedge's rate."""
        return float(np.log(experts) / self._gap) if self._gap > 0 else np.inf

    def _widen_gap(self, w: Array, r: Array) -> None:
        rate, top = self._tuned_rate(int(self._joined.sum())), r[w > 0].max()
        if np.isfinite(rate):
            top += np.log(w[w > 0] @ np.exp(rate * (r[w > 0] - top))) / rate
        self._gap += max(top, 0)

    @abstractmethod
    def _weigh(self, awake: Any, experts: int) -> Any:
        """Return weights, up to a factor, for those awake among this many `experts`."""

    @abstractmethod
    def _update(self, w: Array, r: Array, informative: bool) -> None:
        """Take in the regrets r of a round played with the weights w."""


class _Hedge(_Aggregator):
    def __init__(
        self,
        *,
        bound: float | None = None,
        y_range: tuple[float, float] | None = None,
        rate: float | None = None,
        rule: str = "mean",
        horizon: int | None = None,
        rate_factor: float = 1.0,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        self._range = y_range or (self._range if bound is None else (-bound, bound))
        self._radius = (self._range[1] - self._range[0]) / 2
        self._rate, self._rule = rate, rule
        self._horizon, self._rate_factor = horizon, rate_factor
        self._centered = self._tunes_itself = rate is None and np.isinf(self._radius)

    def _current_rate(self, experts: int) -> float:
        if self._tunes_itself:
            return self._tuned_rate(experts)
        if self._rate is not None:
            return self._rate
        if self._square and not self._gradient_trick:
            return mixable_rate(self._rule, self._radius)
        largest = self._radius * (
            4 * self._radius if self._square else max(self._over, self._under)
        )
        return eg_rate(experts, largest, self._rounds, self._horizon, self._rate_factor)

    def _weigh(self, awake: Any, experts: int) -> Any:
        regrets, rate = self._sums[0, awake], self._current_rate(experts)
        return softmax(rate * regrets) if np.isfinite(rate) else 1.0 * (regrets == regrets.max())

    def _combine(self, w: Array, p: Array) -> float:
        if self._rule == "mean":
            return super()._combine(w, p)
        center = self._range[0] + self._radius
        return center + substitute(w, p - center, self._radius)

    def _update(self, w: Array, r: Array, informative: bool) -> None:
        if self._tunes_itself:
            self._widen_gap(w, r)
        self._sums[0] += r
        self._rounds += informative


class EWA(_Hedge):
    """w ~ exp(-rate * total loss)."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(gradient_trick=False, **settings)


class EG(_Hedge):
    """w ~ exp(-rate * summed gradients)."""


class FixedShare(_Aggregator):
    """w <- w exp(rate r), normalized; then a share of the mass is spread evenly."""

    def __init__(
        self, *, rate: float | None = None, share: float | None = None, **common: Any
    ) -> None:
        super().__init__(**common)
        self._rate, self._share = rate, share
        self._mass = np.zeros(0)

    def _masses(self) -> Array:
        """Return each expert's mass; one that has not joined has the mean of the others."""
        mass = np.pad(self._mass, (0, len(self._joined) - len(self._mass)))
        return np.where(mass > 0, mass, 1 / max(int(np.count_nonzero(mass)), 1))

    def _weigh(self, awake: Any, experts: int) -> Any:
        return np.asarray(self._masses()[awake])

    def _update(self, w: Array, r: Array, informative: bool) -> None:
        self._widen_gap(w, r)
        self._rounds += 1
        experts = int(self._joined.sum())
        rate = self._rate or (self._tuned_rate(experts) if self._gap > 0 else 0)
        share = self._share or 1 / (self._rounds + 1)
        mass = self._joined * self._masses() * softmax(rate * r)
        self._mass = (1 - share) * mass / mass.sum() + share * self._joined / experts


class BOA(_Aggregator):
    """rate = min(1 / 2E, sqrt(ln K / V)), R += r - rate r^2, w ~ rate exp(rate R)."""

    def _rates(self, experts: int) -> Array:
        """Return each expert's rate; one with no regret yet has the least of the others."""
        _, variances, peaks = self._sums
        rated = peaks > 0
        own = np.minimum(1 / (2 * peaks[rated]), np.sqrt(np.log(experts) / variances[rated]))
        rates = np.full(len(peaks), own.min() if rated.any() else 1.0)
        rates[rated] = own
        return rates

    def _weigh(self, awake: Any, experts: int) -> Any:
        rates = self._rates(experts)[awake]
        return rates * softmax(rates * self._sums[0, awake])

    def _update(self, w: Array, r: Array, informative: bool) -> None:
        regrets, variances, peaks = self._sums
        # A first regret that is only rounding error does not count.
        r = np.where((peaks > 0) | (np.abs(r) > 2**-30 * np.abs(r).max()), r, 0)
        variances += r**2
        peaks[:] = np.maximum(peaks, np.abs(r))
        regrets += r - self._rates(int(self._joined.sum())) * r**2


class MLPoly(_Aggregator):
    """w ~ max(R, 0) / (max E^2 + V)."""

    def _weigh(self, awake: Any, experts: int) -> Any:
        regrets, variances, peaks = self._sums
        if not peaks.any():
            return np.ones(awake.sum())
        return (np.maximum(regrets, 0) / (peaks.max() ** 2 + variances))[awake]

    def _update(self, w: Array, r: Array, informative: bool) -> None:
        regrets, variances, peaks = self._sums
        regrets += r
        variances += r**2
        peaks[:] = np.maximum(peaks, np.abs(r))
