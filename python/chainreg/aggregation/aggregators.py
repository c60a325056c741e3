"""Learners whose row holds the forecasts of experts, and whose forecast is a mix of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from chainreg._core import aggregation as core
from chainreg._values import Array, Name
from chainreg.protocol import Learner
from chainreg.protocol.settings import RangeLike, as_choice, as_count, as_flag, as_range, as_real

_positive = partial(as_real, above=0)
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "loss": partial(as_choice, choices=("square", "absolute", "pinball")),
    "rule": partial(as_choice, choices=("mean", "substitution")),
    "gradient_trick": as_flag,
    "y_range": as_range,
    "horizon": as_count,
    "quantile": as_real,
    "bound": _positive,
    "rate": _positive,
    "rate_factor": _positive,
    "share": _positive,
}
_REQUIRED = ("loss", "rule", "gradient_trick", "rate_factor")  # The others may be None.


class Aggregator(Learner, abstract=True):
    """What all aggregators share. Each needs no setting, and takes forecasts in their own units.

    A row holds one forecast for each expert. An expert whose forecast is NaN, None or absent sleeps
    through that row, and a named expert may join at any time, unless `features` lists them. With
    all asleep, the forecast is the mean label so far.

    `loss` is "square", "absolute" or "pinball", which needs a `quantile`. With the gradient trick
    an aggregator competes with the best fixed mix of the experts; without it, with the best expert.
    """

    def __init__(
        self,
        method: core.Method,
        settings: dict[str, Any],
        features: Sequence[Name] | None,
        **implied: Any,
    ) -> None:
        checked: dict[str, Any] = {
            name: _CHECKS[name](name, value) if value is not None or name in _REQUIRED else None
            for name, value in settings.items()
        }
        super().__init__(core.aggregator(method, **checked, **implied), checked, features)

    @property
    def weights(self) -> Array | dict[Name, float]:
        """The current weights, which sum to 1: an array, or a dict if the experts are named.

        They are those of a row in which all are awake. An expert that never was has 0.
        """
        learned, columns = core.weights(self._core), self._columns()
        count = len(columns.kinds)  # more than were learned, if `features` declared them
        weights = np.full(count, 0.0 if len(learned) else 1 / max(count, 1))
        weights[: len(learned)] = learned
        return columns.by_feature(weights)


class _Hedge(Aggregator, abstract=True):
    def regret_bound(self) -> float:
        """Return a bound on the total loss so far less that of any one expert.

        For an expert that sleeps, both losses count the rows where it was awake. For `EG` it also
        holds against any fixed mix of experts that never slept. With a range, experts are judged by
        their clipped forecasts.

        Raises:
            ValueError: If a `rate` was given with no range.
        """
        return core.regret_bound(self._core)


class EWA(_Hedge):
    """The exponentially weighted average, which settles on the best single expert.

    With no range and no rate it tunes itself as AdaHedge does. See `Aggregator` for the rest.

    Args:
        bound: B, if labels lie in [-B, B]. Forecasts are clipped to that range, and the rate is the
            textbook's: for the square loss, 1/(8 B^2) by the mean rule.
        y_range: (low, high), in place of `bound`.
        rate: A constant rate: weights are proportional to exp(-rate * total loss).
        rule: "substitution" is Vovk's rule, with a quarter of the regret bound. It needs a range.
        horizon: For the absolute or pinball loss with a range, the number of rows to tune for.

    >>> model = EWA()
    >>> forecasts = model.progressive([[950, 1150]] * 200, [1000] * 200)
    >>> round(forecasts[0]), round(forecasts[-1])
    (1050, 950)
    """

    def __init__(
        self,
        *,
        bound: float | None = None,
        y_range: RangeLike | None = None,
        rate: float | None = None,
        rule: str = "mean",
        horizon: int | None = None,
        loss: str = "square",
        quantile: float | None = None,
        features: Sequence[Name] | None = None,
    ) -> None:
        settings = {"bound": bound, "y_range": y_range, "rate": rate, "rule": rule}
        settings |= {"horizon": horizon, "loss": loss, "quantile": quantile}
        super().__init__(core.Method.hedge, settings, features, gradient_trick=False)


class EG(_Hedge):
    """Exponentiated gradient: `EWA` with the gradient trick, which settles on the best fixed mix.

    With no range and no rate it tunes itself as AdaHedge does. See `Aggregator` for the rest.

    Args:
        bound: B, if labels lie in [-B, B]. Forecasts are clipped to that range. After t rows the
            rate is sqrt(ln K / (t + 1)) / G, where G is 4 B^2 for the square loss.
        y_range: (low, high), in place of `bound`.
        rate: A constant rate: weights are proportional to exp(-rate * summed gradients).
        horizon: T, for the fixed rate sqrt(2 ln K / T) / G. It needs a range.
        rate_factor: Multiplies the rate that comes from a range.
    """

    def __init__(
        self,
        *,
        bound: float | None = None,
        y_range: RangeLike | None = None,
        rate: float | None = None,
        horizon: int | None = None,
        rate_factor: float = 1.0,
        loss: str = "square",
        quantile: float | None = None,
        features: Sequence[Name] | None = None,
    ) -> None:
        settings = {"bound": bound, "y_range": y_range, "rate": rate, "horizon": horizon}
        rest = {"rate_factor": rate_factor, "loss": loss, "quantile": quantile}
        super().__init__(core.Method.hedge, {**settings, **rest}, features)


class FixedShare(Aggregator):
    """Exponential weights that keep some mass on every expert, to follow a best mix that changes.

    See `Aggregator` for the other arguments.

    Args:
        rate: A constant rate, in place of AdaHedge's.
        share: The part of the mass spread evenly after each row, in place of 1/(t + 1).
    """

    def __init__(
        self,
        *,
        rate: float | None = None,
        share: float | None = None,
        loss: str = "square",
        quantile: float | None = None,
        gradient_trick: bool = True,
        features: Sequence[Name] | None = None,
    ) -> None:
        settings = {"loss": loss, "quantile": quantile, "gradient_trick": gradient_trick}
        super().__init__(
            core.Method.fixed_share, {"rate": rate, "share": share, **settings}, features
        )


class _RatePerExpert(Aggregator, abstract=True):
    _method: core.Method

    def __init__(
        self,
        *,
        loss: str = "square",
        quantile: float | None = None,
        gradient_trick: bool = True,
        features: Sequence[Name] | None = None,
    ) -> None:
        settings = {"loss": loss, "quantile": quantile, "gradient_trick": gradient_trick}
        super().__init__(self._method, settings, features)


class BOA(_RatePerExpert):
    """Bernstein online aggregation (Wintenberger, 2017), with a rate for each expert.

    See `Aggregator` for the arguments.
    """

    _method = core.Method.boa


class MLPoly(_RatePerExpert):
    """Polynomial weights with a rate for each expert (Gaillard, Stoltz and van Erven, 2014).

    It is the fastest aggregator and a good first choice. See `Aggregator` for the arguments.

    >>> model = MLPoly()
    >>> forecasts = model.progressive([{"low": 950, "high": 1150}] * 200, [1000] * 200)
    >>> round(forecasts[-1]), round(model.weights["low"], 2)
    (1000, 0.75)
    """

    _method = core.Method.ml_poly
