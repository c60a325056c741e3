"""Dudley's entropy integral, and the regret of chaining that it bounds."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from chainreg.theory._checks import require_at_least, require_positive
from chainreg.theory.chaining import chaining_depth

__all__ = ["dudley_bound", "dudley_integral"]

Entropy = Callable[[float], float]

_OCTAVES_TO_ZERO = 60
_NODES_PER_OCTAVE = 32


def _octave_integrals(entropy: Entropy, edges: Sequence[float]) -> list[float]:
    """The integral of sqrt(entropy) between each edge and the next lower one (Gauss-Legendre)."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODES_PER_OCTAVE)
    integrals = []
    for high, low in itertools.pairwise(edges):
        scales = (high + low) / 2 + (high - low) / 2 * nodes
        roots = [math.sqrt(_entropy_at(entropy, scale)) for scale in scales]
        integrals.append((high - low) / 2 * float(weights @ roots))
    return integrals


def _entropy_at(entropy: Entropy, scale: float) -> float:
    try:
        value = float(entropy(float(scale)))
    except OverflowError:
        return math.inf
    if not value >= 0:
        raise ValueError(
            f"entropy({scale:g}) is {value}, but it must be 0 where one function covers the class"
        )
    return value


def dudley_integral(entropy: Entropy, upper: float, lower: float = 0.0) -> float:
    """The integral of sqrt(entropy(eps)) from `lower` to `upper`; infinite if it diverges at 0.

    `entropy(eps)` is ln N(eps), the logarithm of the size of a smallest eps-net.
    """
    require_at_least(0, upper=upper, lower=lower)
    if upper <= lower:
        return 0.0
    if lower > 0:
        octaves = max(1, math.ceil(math.log2(upper) - math.log2(lower)))
        return sum(_octave_integrals(entropy, np.geomspace(upper, lower, octaves + 1).tolist()))
    parts = _octave_integrals(entropy, [upper / 2**k for k in range(_OCTAVES_TO_ZERO + 1)])
    if parts[-2] == 0:
        return sum(parts)
    # The octaves of a power of eps form a geometric series, which gives the rest down to 0.
    ratio = parts[-1] / parts[-2]
    return sum(parts) + parts[-1] * ratio / (1 - ratio) if ratio < 1 - 1e-9 else math.inf


def dudley_bound(
    entropy: Entropy, horizon: int, gamma: float | None = None, *, bound: float = 1.0
) -> float:
    """The regret of chaining on smallest nets, with the mean rule and fixed rates:

        B^2 (4 + 8 entropy(gamma)) + 23 B sqrt(T) * integral of sqrt(entropy) up to gamma/2.

    Without a `gamma`, the best one is taken, and the best depth too. Stopping at a net of radius
    eps costs 4 B T eps in place of 4 B^2 and of the integral under eps/2, so this bound is finite
    for any entropy.
    """
    require_positive(horizon=horizon, bound=bound)
    factor = 23 * bound * math.sqrt(horizon)
    if gamma is not None:
        require_positive(gamma=gamma)
        roots = bound**2 * (4 + 8 * _entropy_at(entropy, gamma))
        return roots + factor * dudley_integral(entropy, gamma / 2)
    totals = []
    for top in bound * 2 ** -np.linspace(0, 1, 4, endpoint=False):
        radii = [top / 2**k for k in range(chaining_depth(top, horizon, bound=bound) + 1)]
        levels = _octave_integrals(entropy, [radius / 2 for radius in radii])
        for first, coarsest in enumerate(radii):
            roots = 8 * bound**2 * _entropy_at(entropy, coarsest)
            totals += [
                roots + factor * sum(levels[first:last]) + 4 * bound * horizon * radii[last]
                for last in range(first, len(radii))
            ]
    return float(min(totals))
