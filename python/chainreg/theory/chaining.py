"""Regret bounds of the chaining forecasters (Gaillard and Gerchinovitz, COLT 2015).

Labels and functions lie in [-bound, bound], and the features of the tree learners in [0, 1]^d.
Every bound holds for every sequence of rows.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from chainreg.theory.aggregation import eg_bound, ewa_bound

__all__ = [
    "TreeShape",
    "chaining_bound",
    "chaining_depth",
    "doubling_bound",
    "dudley_bound",
    "dudley_integral",
    "net_bound",
    "regret_exponent",
    "tree_bound",
    "tree_shape",
]

Entropy = Callable[[float], float]

_OCTAVES_TO_ZERO = 60
_NODES_PER_OCTAVE = 32


def _require_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be positive and finite, got {value}")


def _require_not_negative(**values: float) -> None:
    for name, value in values.items():
        if not 0 <= value < math.inf:
            raise ValueError(f"{name} must be finite and not negative, got {value}")


def regret_exponent(entropy_exponent: float, *, chained: bool = True) -> float:
    """The e of a regret of order T^e, for a class with ln N(eps) of order eps^-p.

    Chaining has p/(p+2) up to p = 2 and 1 - 1/p beyond; EWA on one net has p/(p+1). A Hölder class
    of smoothness beta on d features has p = d/beta.
    """
    _require_positive(entropy_exponent=entropy_exponent)
    p = entropy_exponent
    return max(p / (p + 2), 1 - 1 / p) if chained else p / (p + 1)


def net_bound(
    size: int, radius: float, rounds: int, *, bound: float = 1.0, rule: str = "mean"
) -> float:
    """The regret of EWA on `size` functions, against any function within `radius` of one."""
    _require_not_negative(radius=radius, rounds=rounds)
    return ewa_bound(size, bound, rule) + 4 * bound * rounds * radius


def chaining_depth(gamma: float, horizon: int, *, bound: float = 1.0) -> int:
    """The number of halvings of `gamma` after which the finest net costs at most 4 bound^2."""
    _require_positive(gamma=gamma, horizon=horizon, bound=bound)
    return max(0, math.ceil(math.log2(gamma * horizon / bound) - 1e-9))


def chaining_bound(
    sizes: Sequence[int],
    increments: Sequence[float],
    radius: float,
    rounds: int,
    *,
    bound: float = 1.0,
    rule: str = "mean",
    horizon: int | None = None,
    rate_factor: float = 1.0,
) -> float:
    """The regret of chaining on nets of these `sizes`, the finest of covering radius `radius`.

    It is that of EWA on the roots, plus one EG a level, whose gradients are at most
    4 * bound * increment. The rates are fixed for a `horizon`, and adaptive without one.
    """
    if len(increments) != len(sizes) - 1:
        raise ValueError(f"{len(sizes)} nets need {len(sizes) - 1} increments, got {increments}")
    return net_bound(sizes[0], radius, rounds, bound=bound, rule=rule) + bound * sum(
        eg_bound(size, 4 * increment, rounds, horizon=horizon, rate_factor=rate_factor)
        for size, increment in zip(sizes[1:], increments, strict=True)
    )


def _octave_integrals(entropy: Entropy, edges: Sequence[float]) -> list[float]:
    """The integral of sqrt(entropy) between each edge and the next lower one (Gauss-Legendre)."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODES_PER_OCTAVE)
    integrals = []
    for high, low in itertools.pairwise(edges):
        scales = (high + low) / 2 + (high - low) / 2 * nodes
        roots = [math.sqrt(_entropy_at(entropy, float(scale))) for scale in scales]
        integrals.append((high - low) / 2 * float(weights @ roots))
    return integrals


def _entropy_at(entropy: Entropy, scale: float) -> float:
    value = float(entropy(scale))
    if not value >= 0:
        raise ValueError(f"an entropy is not negative, but entropy({scale:g}) is {value}")
    return value


def dudley_integral(entropy: Entropy, upper: float, lower: float = 0.0) -> float:
    """The integral of sqrt(entropy(eps)) from `lower` to `upper`; infinite if it diverges at 0.

    `entropy(eps)` is ln N(eps), the logarithm of the size of a smallest eps-net.
    """
    _require_not_negative(upper=upper, lower=lower)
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
    _require_positive(horizon=horizon, bound=bound)
    factor = 23 * bound * math.sqrt(horizon)
    if gamma is not None:
        _require_positive(gamma=gamma)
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


class TreeShape(NamedTuple):
    """The layout of a dyadic tree. Amplitudes are in units of the bound on the labels."""

    features: int
    cells: int
    """n, the cells along each feature."""
    depth: int
    """D, the halvings below a cell."""
    experts: int
    """J, the experts of each cell."""
    amplitudes: tuple[float, ...]
    """The most that a node of depth 0, ..., D adds to a forecast."""
    residual: float
    """How far the tree's best function may be from one of the class."""
    max_bytes: float
    """The most memory that the horizon's rows can fill."""


def tree_shape(
    horizon: int,
    constant: float = 1.0,
    *,
    smoothness: float = 1.0,
    features: int = 1,
    bound: float = 1.0,
    cell_scale: float = 1.0,
) -> TreeShape:
    """The tree that `DyadicChaining` or `HolderChaining` would build, without building it."""
    # Imported here so that the rest of `theory` runs without the compiled modules.
    from chainreg.chaining.tree import plan_tree

    _require_positive(bound=bound)
    return plan_tree(horizon, constant / bound, smoothness, features, cell_scale)


def tree_bound(
    shape: TreeShape,
    rounds: int,
    *,
    bound: float = 1.0,
    rule: str = "mean",
    rate_factor: float = 1.0,
) -> float:
    """The regret of one dyadic tree after `rounds` rows, whatever horizon it was built for.

    Each visited cell pays for EWA, and each visited node for a two-weight EG. The k nodes of a
    depth share the T rows, so their square roots sum to at most sqrt(T k).
    """
    _require_not_negative(rounds=rounds, bound=bound)

    def visited(depth: int) -> int:
        return int(min(rounds, (shape.cells << depth) ** shape.features))

    nodes = sum(
        eg_bound(2, 4 * amplitude, rounds * visited(depth), rate_factor=rate_factor)
        for depth, amplitude in enumerate(shape.amplitudes)
    )
    cells = visited(0) * ewa_bound(shape.experts, 1.0, rule)
    return (cells + nodes + 4 * rounds * shape.residual) * bound * bound


def doubling_bound(epoch_bound: Callable[[int, int], float], rounds: int) -> float:
    """The regret of restarting with horizons 1, 2, 4, ...: the sum of the epochs' bounds.

    `epoch_bound(horizon, rounds)` bounds one epoch. For a rate T^e, the sum is at most
    1 / (1 - 2^-e) times the bound for a known horizon.
    """
    _require_not_negative(rounds=rounds)
    horizons = [2**epoch for epoch in range(int(rounds).bit_length())]
    return sum(epoch_bound(horizon, min(horizon, rounds - horizon + 1)) for horizon in horizons)
