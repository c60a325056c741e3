"""Regret bounds of the chaining forecasters (Gaillard and Gerchinovitz, COLT 2015).

Labels and functions lie in [-bound, bound], and the features of the tree learners in [0, 1]^d.
Every bound holds for every sequence of rows.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from chainreg.theory._checks import require_at_least, require_positive
from chainreg.theory.aggregation import eg_bound, ewa_bound

__all__ = [
    "TreeShape",
    "chaining_bound",
    "chaining_depth",
    "doubling_bound",
    "net_bound",
    "regret_exponent",
    "tree_bound",
    "tree_shape",
]


def regret_exponent(entropy_exponent: float, *, chained: bool = True) -> float:
    """The e of a regret of order T^e, for a class with ln N(eps) of order eps^-p.

    Chaining has p/(p+2) up to p = 2 and 1 - 1/p beyond; EWA on one net has p/(p+1). A Hölder class
    of smoothness beta on d features has p = d/beta.
    """
    require_positive(entropy_exponent=entropy_exponent)
    p = entropy_exponent
    return max(p / (p + 2), 1 - 1 / p) if chained else p / (p + 1)


def net_bound(
    size: int, radius: float, rounds: int, *, bound: float = 1.0, rule: str = "mean"
) -> float:
    """The regret of EWA on `size` functions, against any function within `radius` of one."""
    require_at_least(0, radius=radius, rounds=rounds)
    return ewa_bound(size, bound, rule) + 4 * bound * rounds * radius


def chaining_depth(gamma: float, horizon: int, *, bound: float = 1.0) -> int:
    """The number of halvings of `gamma` after which the finest net costs at most 4 bound^2."""
    require_positive(gamma=gamma, horizon=horizon, bound=bound)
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
    """The tree that `DyadicChaining` or `HolderChaining` would build, without building it.

    The defaults are the paper's; the practical preset has `cell_scale=0.25`. `constant` is for
    features in [0, 1], so a range of length w multiplies it by w^smoothness.
    """
    # Imported here so that the rest of `theory` runs without the compiled modules.
    from chainreg.chaining.tree import plan_tree

    require_positive(bound=bound)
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
    require_at_least(0, rounds=rounds, bound=bound)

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
    require_at_least(0, rounds=rounds)
    horizons = [2**epoch for epoch in range(int(rounds).bit_length())]
    return sum(epoch_bound(horizon, min(horizon, rounds - horizon + 1)) for horizon in horizons)
