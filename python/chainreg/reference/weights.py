"""Exponential weights from the formulas: softmax, EWA's two rules and multi-variable EG."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from chainreg.reference.protocol import Array

__all__ = ["MultiVariableEG"]


def softmax(exponents: Array) -> Array:
    """Return weights proportional to exp(exponents)."""
    weights = np.exp(exponents - exponents.max())
    return np.asarray(weights / weights.sum())


def mixable_rate(rule: str, bound: float) -> float:
    """Return the largest rate at which `rule` keeps its guarantee for labels in [-B, B]."""
    return 1 / ({"mean": 8, "substitution": 2}[rule] * bound**2)


def substitute(weights: Array, forecasts: Array, bound: float) -> float:
    """Return Vovk's forecast for these weights, with forecasts in [-B, B]."""
    rate = mixable_rate("substitution", bound)
    at_top = weights @ np.exp(-rate * (bound - forecasts) ** 2)
    at_bottom = weights @ np.exp(-rate * (bound + forecasts) ** 2)
    return float(bound / 2 * np.log(at_top / at_bottom))


def combine(rule: str, losses: Array, forecasts: Array, bound: float) -> float:
    """Return EWA's forecast from cumulative square losses and forecasts in [-B, B]."""
    weights = softmax(-mixable_rate(rule, bound) * losses)
    return float(weights @ forecasts) if rule == "mean" else substitute(weights, forecasts, bound)


def eg_rate(size: int, bound: float, rounds: int, horizon: int | None, factor: float) -> float:
    """Return EG's rate after `rounds` rounds with gradient entries in [-bound, bound]."""
    span = rounds + 1 if horizon is None else horizon / 2
    return factor * math.sqrt(math.log(size) / span) / bound if bound > 0 else 0.0


class MultiVariableEG:
    """One exponentiated gradient for each simplex, on that simplex's part of the gradient."""

    def __init__(
        self,
        sizes: Sequence[int],
        gradient_bounds: float | Sequence[float],
        *,
        horizon: int | None = None,
        rate_factor: float = 1.0,
    ) -> None:
        self._sums = [np.zeros(size) for size in sizes]
        self._rounds = [0] * len(sizes)
        self._bounds = np.broadcast_to(gradient_bounds, len(sizes))
        self._horizon, self._rate_factor = horizon, rate_factor

    @property
    def blocks(self) -> list[Array]:
        """The current point of each simplex."""
        return [
            softmax(-eg_rate(len(sums), bound, rounds, self._horizon, self._rate_factor) * sums)
            for sums, bound, rounds in zip(self._sums, self._bounds, self._rounds, strict=True)
        ]

    @property
    def weights(self) -> Array:
        """All the blocks, end to end."""
        return np.concatenate([np.empty(0), *self.blocks])

    def update(self, gradient: ArrayLike) -> None:
        """Take in the gradient at `weights`, laid out as they are."""
        rest = np.asarray(gradient, dtype=float)
        for k, sums in enumerate(self._sums):
            part, rest = rest[: len(sums)], rest[len(sums) :]
            sums += part
            self._rounds[k] += bool(part.any())
