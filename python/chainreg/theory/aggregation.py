"""Rates and regret bounds of the exponentially weighted average and exponentiated gradient."""

from __future__ import annotations

import math
from collections.abc import Sequence

from chainreg.theory._checks import require_at_least, require_positive

__all__ = ["eg_bound", "ewa_bound", "multi_variable_eg_bound"]


def ewa_bound(n_experts: int, bound: float = 1.0, rule: str = "mean") -> float:
    """Return the square-loss regret of EWA against its best expert, for any number of rows.

    With labels and forecasts in [-B, B] it is 8 B^2 ln N for the mean rule and 2 B^2 ln N for the
    substitution rule.
    """
    require_at_least(1, n_experts=n_experts)
    require_at_least(0, bound=bound)
    if rule not in ("mean", "substitution"):
        raise ValueError(f"rule must be 'mean' or 'substitution', not {rule!r}")
    return (8 if rule == "mean" else 2) * math.log(n_experts) * bound * bound


def eg_bound(
    n_experts: int,
    gradient_bound: float,
    rounds: int,
    horizon: int | None = None,
    rate_factor: float = 1.0,
) -> float:
    """Return the regret of EG against the best point of the simplex after `rounds` rounds.

    Gradient entries lie in [-G, G], and a is `rate_factor`. With no horizon the rate adapts, and
    the bound is (a + 1/a) G sqrt(rounds ln N). With a horizon T the rate is fixed, and the bound is
    (1/a + a rounds / T) G sqrt(T ln N / 2), which is G sqrt(2 T ln N) for a = 1 at round T.
    """
    require_at_least(1, n_experts=n_experts)
    require_at_least(0, gradient_bound=gradient_bound)
    require_at_least(0, rounds=rounds)
    require_positive(rate_factor=rate_factor)
    size = gradient_bound * math.sqrt(math.log(n_experts))
    if horizon is None:
        return (rate_factor + 1 / rate_factor) * size * math.sqrt(rounds)
    require_at_least(1, horizon=horizon)
    return (1 / rate_factor + rate_factor * rounds / horizon) * size * math.sqrt(horizon / 2)


def multi_variable_eg_bound(
    sizes: Sequence[int],
    gradient_bounds: Sequence[float],
    rounds: int,
    horizon: int | None = None,
    rate_factor: float = 1.0,
) -> float:
    """Return the regret of EG on a product of simplices: the sum of each one's `eg_bound`."""
    if len(sizes) != len(gradient_bounds):
        raise ValueError(f"{len(sizes)} sizes need as many bounds, not {len(gradient_bounds)}")
    return sum(
        eg_bound(size, bound, rounds, horizon, rate_factor)
        for size, bound in zip(sizes, gradient_bounds, strict=True)
    )
