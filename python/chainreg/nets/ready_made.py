"""Ready-made hierarchies of nets for `ChainingEWA`. Any of their `nets` also suits `NetEWA`.

Each function is evaluated entry by entry, with no matrix product, so that a row's values have the
same bits in a batch of any size.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from chainreg.nets.hierarchy import Floats, Function, Hierarchy, Net, as_net, require_type

Integers = NDArray[np.int64]

MAX_TABLE_ENTRIES = 1 << 25
"""The most numbers that may describe one ready-made net."""


def distance_hierarchy(roots: int = 4, depth: int = 6) -> Hierarchy:
    """The functions |x - theta| on [0, 1], for theta in [0, 1], with labels in [-1, 1].

    Level k holds the midpoints of `roots * 2**k` equal intervals.
    """
    _check_levels("roots", roots, depth, lambda finest: finest)
    sizes = [roots << level for level in range(depth + 1)]
    gamma = 1 / (2 * roots)
    return Hierarchy(
        [Net(partial(_distances, (np.arange(size) + 0.5) / size), size) for size in sizes],
        [np.arange(size) // 2 for size in sizes[1:]],
        gamma,
        increments=[gamma / 2**level for level in range(1, depth + 1)],
        n_features=1,
        x_range=(0.0, 1.0),
    )


def convex_hierarchy(
    functions: Net | Sequence[Function],
    *,
    steps: int = 2,
    depth: int = 3,
    y_range: tuple[float, float] = (-1.0, 1.0),
) -> Hierarchy:
    """The convex mixes of a few functions, each clipped to `y_range`.

    Level k holds the mixes whose weights are multiples of `1 / (steps * 2**k)`.
    """
    basis = as_net(functions)
    count = len(basis)
    half_range = _half_width("y_range", y_range)
    _check_levels(
        "steps", steps, depth, lambda finest: count * max(finest, _grid_size(finest, count))
    )
    totals = [steps << level for level in range(depth + 1)]
    grids = [_compositions(total, count) for total in totals]
    parents, increments = [], []
    for total, above, grid in zip(totals[1:], grids, grids[1:], strict=False):
        # Halving the running sums, rounded down, moves each weight by at most one step.
        halves = np.diff(np.cumsum(grid, axis=1) // 2, axis=1, prepend=0)
        position = {tuple(member): index for index, member in enumerate(above.tolist())}
        parents.append([position[tuple(member)] for member in halves.tolist()])
        increments.append(half_range * np.abs(grid - 2 * halves).sum(axis=1).max() / total)
    # The farthest that a point of the simplex lies from the grid, in the l1 norm.
    rounding = 2 * (count // 2) * (count - count // 2) / (count * steps)
    nets = [
        Net(partial(_mixes, basis, grid / total, y_range), len(grid), y_range)
        for grid, total in zip(grids, totals, strict=True)
    ]
    return Hierarchy(nets, parents, half_range * rounding, increments=increments, y_range=y_range)


def lipschitz_hierarchy(
    lipschitz: float = 1.0,
    *,
    segments: int = 2,
    depth: int = 2,
    x_range: tuple[float, float] = (0.0, 1.0),
    y_range: tuple[float, float] = (-1.0, 1.0),
) -> Hierarchy:
    """The `lipschitz`-Lipschitz functions of one feature.

    Level k holds the zigzags of slope +-lipschitz on m = `segments * 2**k` equal segments, clipped
    to `y_range` (Kolmogorov and Tikhomirov's net). There are over 2**m of them, so only a few
    levels fit: `DyadicChaining` is the practical learner for this class.
    """
    half_range = _half_width("y_range", y_range)
    require_type(Real, lipschitz=lipschitz)
    rise = lipschitz * 2 * _half_width("x_range", x_range)
    if not 0 < rise < math.inf:
        raise ValueError(f"lipschitz times the x range must be positive and finite, got {rise}")
    if rise < half_range / MAX_TABLE_ENTRIES:
        raise ValueError(
            f"lipschitz={lipschitz} is out of scale with the ranges: a net would need over "
            f"{MAX_TABLE_ENTRIES:.3g} starting values; raise lipschitz or narrow y_range"
        )
    _check_levels(
        "segments",
        segments,
        depth,
        lambda finest: (finest + 1) * (half_range * finest / rise + 1) * 2.0 ** min(finest, 64),
    )
    counts = [segments << level for level in range(depth + 1)]
    levels = [_Zigzags(count, rise / count, x_range, y_range) for count in counts]
    return Hierarchy(
        [Net(level, level.size, y_range) for level in levels],
        [above.cover(level.clipped_knots()[:, ::2]) for above, level in itertools.pairwise(levels)],
        rise / segments,
        n_features=1,
        x_range=x_range,
        y_range=y_range,
    )


def _half_width(name: str, bounds: tuple[float, float]) -> float:
    ends = np.asarray(bounds)
    low, high = ends.tolist() if ends.shape == (2,) and ends.dtype.kind in "iuf" else (0, 0)
    if not -math.inf < low < high < math.inf:
        raise ValueError(f"{name} must be (low, high), finite and with low < high, got {bounds}")
    return float(high / 2 - low / 2)


def _check_levels(name: str, coarsest: int, depth: int, entries: Callable[[int], float]) -> None:
    """Refuse a hierarchy whose finest net, of resolution `coarsest * 2**depth`, is too large."""
    require_type(Integral, **{name: coarsest}, depth=depth)
    if not 1 <= coarsest <= MAX_TABLE_ENTRIES:
        raise ValueError(f"{name} must lie in 1..{MAX_TABLE_ENTRIES}, got {coarsest}")
    if not 0 <= depth <= 30:
        raise ValueError(f"depth must lie in 0..30, got {depth}")
    needed = entries(int(coarsest) << int(depth))
    if needed > MAX_TABLE_ENTRIES:
        raise ValueError(
            f"the finest net needs a table of at least {needed:.3g} numbers, and the limit is "
            f"{MAX_TABLE_ENTRIES:.3g}: lower depth={depth} or {name}={coarsest}"
        )


def _distances(thetas: Floats, rows: Floats) -> Floats:
    return np.abs(rows - thetas)


def _grid_size(total: int, parts: int) -> float:
    """The number of `_compositions`, C(total + parts - 1, total), up to 1e200."""
    log_size = math.lgamma(total + parts) - math.lgamma(total + 1) - math.lgamma(parts)
    return math.exp(min(log_size, 460.0))


def _compositions(total: int, parts: int) -> Integers:
    """Every way to write `total` as an ordered sum of `parts` counts, one a row."""
    cuts = list(itertools.combinations_with_replacement(range(total + 1), parts - 1))
    return np.diff(np.array(cuts, dtype=np.int64), axis=1, prepend=0, append=total).astype(np.int64)


def _mixes(basis: Net, weights: Floats, y_range: tuple[float, float], rows: Floats) -> Floats:
    values = basis(rows)
    if not np.isfinite(values).all():
        row, index = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(f"function {index} gave {values[row, index]} at x = {rows[row].tolist()}")
    mixes = np.zeros((len(rows), len(weights)))
    for column, weight in zip(np.clip(values, *y_range).T, weights.T, strict=True):
        mixes += column[:, None] * weight
    return mixes


class _Zigzags:
    """The paths that start on a grid of spacing 2 `step` and move by +-`step` on each segment.

    A path's index is its start, followed by one bit a segment: 1 for up. Outside `x_range` a path
    keeps its value at the nearer end.
    """

    def __init__(
        self, segments: int, step: float, x_range: tuple[float, float], y_range: tuple[float, float]
    ) -> None:
        self._segments, self._step = segments, step
        self._x_range, self._y_range = x_range, y_range
        low, high = y_range
        count = max(1, math.ceil((high - low) / (2 * step) - 1e-9))
        self._starts = (low + high) / 2 + step * (2 * np.arange(count) + 1 - count)
        self.size = count << segments
        index = np.arange(self.size)
        ups = (index >> np.arange(segments - 1, -1, -1)[:, None]) & 1
        heights = np.vstack([np.zeros(self.size), np.cumsum(2 * ups - 1, axis=0)])
        self._knots: Floats = (
            self._starts[index >> segments] + step * heights
        )  # (segments + 1, size)

    def __call__(self, rows: Floats) -> Floats:
        low, high = self._x_range
        position = (rows[:, 0].clip(low, high) - low) / (high - low) * self._segments
        segment = np.minimum(position.astype(np.int64), self._segments - 1)
        left, right = self._knots[segment], self._knots[segment + 1]
        values: Floats = left + (position - segment)[:, None] * (right - left)
        return values.clip(*self._y_range)

    def clipped_knots(self) -> Floats:
        """Each member's values at the ends of the segments, one member a row."""
        return self._knots.T.clip(*self._y_range)

    def cover(self, knots: Floats) -> Integers:
        """For each function of the class, given at the knots, a path within `step` of it.

        Each segment heads for the function's next value. The gap is then within `step` at both
        ends, and monotone between them.
        """
        nearest = np.rint((knots[:, 0] - self._starts[0]) / (2 * self._step))
        index: Integers = nearest.clip(0, len(self._starts) - 1).astype(np.int64)
        height = self._starts[index]
        for target in knots.T[1:]:
            up = target >= height
            index = 2 * index + up
            height = height + np.where(up, self._step, -self._step)
        return index
