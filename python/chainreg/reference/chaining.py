"""The chaining forecasters from their formulas, in the labels' own units about their center.

The twins take the core's arguments, but check none of them and ignore `max_bytes` and `features`.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainreg.nets.hierarchy import Function, Hierarchy, Net
from chainreg.reference.protocol import Array, Twin
from chainreg.reference.weights import MultiVariableEG, combine

__all__ = ["ChainingEWA", "DyadicChaining", "HolderChaining", "NetEWA"]

_RULES = {"practical": "substitution", "paper": "mean"}


def _ceil(value: float) -> int:
    return math.ceil(value - 1e-9)


class _Tree:
    """One tree on [0, 1]^d for labels in [-B, B], where `limits` is B, B_1, ..., B_q."""

    def __init__(
        self, beta: float, L: float, limits: list[float], n: int, D: int, a: float, rule: str
    ) -> None:
        self.B, self.n, self.D, self.a, self.rule = limits[0], n, D, a, rule
        q = len(limits) - 1
        self.degrees = np.arange(q + 1)
        factorials = np.array([math.factorial(k) for k in range(q + 1)])
        r = 1 / (2 * n * 2.0 ** np.arange(D + 1))
        self.b = L * r[:, None] ** beta / (factorials * factorials[::-1])
        A = np.array(limits) * r[0] ** self.degrees / factorials
        J = np.array([max(1, _ceil(ratio)) for ratio in A / self.b[0]])
        self.b[0] = A / J
        grids = [-A[k] + (2 * np.arange(J[k]) + 1) * A[k] / J[k] for k in range(q + 1)]
        self.roots = np.array(list(itertools.product(*grids)))
        self.losses: dict[Any, Array] = defaultdict(lambda: np.zeros(len(self.roots)))
        self.sums: dict[Any, Array] = defaultdict(lambda: np.zeros_like(self.roots))
        self.counts: dict[Any, int] = defaultdict(int)

    def path(self, x: Array) -> list[tuple[Any, Array]]:
        """At each depth, the node's name and the powers of x's position in it."""
        leaves = self.n * 2**self.D
        leaf = np.minimum(np.floor(x * leaves), leaves - 1).astype(int)
        steps = []
        for m in range(self.D + 1):
            index = leaf >> (self.D - m)
            z = 2 * (x[0] * (self.n * 2**m) - index[0]) - 1
            steps.append(((m, *index.tolist()), z**self.degrees))
        return steps

    def experts(self, path: list[tuple[Any, Array]]) -> Array:
        p = self.roots @ path[0][1]
        for m, (node, powers) in enumerate(path):
            rate = self.a * math.sqrt(math.log(2) / (self.counts[node] + 1)) / (4 * self.B)
            p += np.tanh(rate * self.sums[node]) @ (self.b[m] * powers)
        return np.asarray(np.clip(p, -self.B, self.B))

    def predict(self, x: Array) -> float:
        path = self.path(x)
        return combine(self.rule, self.losses[path[0][0]], self.experts(path), self.B)

    def learn(self, x: Array, y: float) -> None:
        path = self.path(x)
        errors = y - self.experts(path)
        self.losses[path[0][0]] += errors**2
        for node, powers in path:
            self.sums[node] += 2 * np.outer(errors, powers)
            self.counts[node] += 1


class HolderChaining(Twin):
    """Nested chaining with one two-weight EG for each Taylor coefficient of each node."""

    def __init__(
        self,
        smoothness: float,
        constant: float | None = None,
        *,
        derivative_bounds: Sequence[float] | None = None,
        x_range: tuple[ArrayLike, ArrayLike] = (0, 1),
        y_range: tuple[float, float] = (-1, 1),
        horizon: int | None = None,
        preset: str = "practical",
        cells: int | None = None,
        depth: int | None = None,
        cell_scale: float | None = None,
        rate_factor: float | None = None,
        rule: str | None = None,
        replay: bool | None = None,
        max_rows: int = 1_000_000,
        max_bytes: int = 2**31,
        features: object = None,
    ) -> None:
        super().__init__()
        self._low, self._high = (np.asarray(side, dtype=float) for side in x_range)
        self._center, B = (y_range[0] + y_range[1]) / 2, (y_range[1] - y_range[0]) / 2
        length = float(np.max(self._high - self._low))
        self._beta = smoothness
        self._L = B * math.tau**smoothness if constant is None else constant * length**smoothness
        frequency = max(1, self._L / B) ** (1 / smoothness)
        self._limits = [B * frequency**k for k in range(math.ceil(smoothness))]
        if derivative_bounds is not None:
            self._limits[1:] = [bound * length**k for k, bound in enumerate(derivative_bounds, 1)]
        self._horizon, self._cells, self._depth = horizon, cells, depth
        self._scale = cell_scale or {"practical": 1 / 4, "paper": 1}[preset]
        self._rate_factor, self._rule = rate_factor or 1, rule or _RULES[preset]
        self._replay = preset == "practical" if replay is None else replay
        self._doubles = horizon is None and (cells is None or depth is None)
        self._max_rows = max_rows
        self._rows: list[tuple[Array, float]] = []
        self._tree: _Tree | None = None

    def _build(self, d: int, T: int) -> _Tree:
        beta, L, B = self._beta, self._L, self._limits[0]
        n = self._cells or max(1, _ceil(self._scale * ((L / B) ** 2 * T) ** (1 / (2 * beta + d))))
        halvings = math.log2(T / n) / (2 * beta) if d == 1 else math.log2(T ** (1 / d) / n)
        D = max(0, _ceil(halvings)) if self._depth is None else self._depth
        return _Tree(beta, L, self._limits, n, D, self._rate_factor, self._rule)

    def _unit(self, x: Array) -> Array:
        return np.asarray((x - self._low) / (self._high - self._low))

    def _predict(self, x: Array) -> float:
        return self._center + (0 if self._tree is None else self._tree.predict(self._unit(x)))

    def _learn(self, x: Array, y: float) -> None:
        if self._tree is None:
            self._tree = self._build(len(x), self._horizon or 1)
        self._rows.append((self._unit(x), y - self._center))
        self._tree.learn(*self._rows[-1])
        coming = len(self._rows) + 1
        if self._doubles and coming.bit_count() == 1:
            self._tree = self._build(len(x), 2 * coming - 1 if self._replay else coming)
            for row in self._rows[-self._max_rows :] if self._replay else []:
                self._tree.learn(*row)


class DyadicChaining(HolderChaining):
    """The case of smoothness 1, which takes any number of features."""

    def __init__(self, lipschitz: float | None = None, **keywords: Any) -> None:
        super().__init__(1, lipschitz, **keywords)


class ChainingEWA(Twin):
    """EWA over the roots, each with a multi-variable EG of its own over all the increments."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        *,
        x_range: object = None,
        y_range: tuple[float, float] | None = None,
        horizon: int | None = None,
        preset: str = "practical",
        rate_factor: float | None = None,
        rule: str | None = None,
        max_bytes: int = 2**31,
        features: object = None,
    ) -> None:
        super().__init__()
        low, high = y_range or hierarchy.y_range
        self._center, self._B = (low + high) / 2, (high - low) / 2
        self._hierarchy, self._rule = hierarchy, rule or _RULES[preset]
        roots, *sizes = hierarchy.sizes
        bounds = [4 * self._B * increment for increment in hierarchy.increments]
        self._losses = np.zeros(roots)
        self._descents = [
            MultiVariableEG(sizes, bounds, horizon=horizon, rate_factor=rate_factor or 1)
            for _ in range(roots)
        ]

    def _experts(self, x: Array) -> tuple[Array, Array]:
        """Each root's forecast, and the increments at x."""
        values = [net(x[None, :])[0] for net in self._hierarchy.nets]
        levels = enumerate(self._hierarchy.parents)
        g = np.concatenate([[], *(values[k + 1] - values[k][parents] for k, parents in levels)])
        p = values[0] - self._center + [descent.weights @ g for descent in self._descents]
        return np.clip(p, -self._B, self._B), g

    def _predict(self, x: Array) -> float:
        return self._center + combine(self._rule, self._losses, self._experts(x)[0], self._B)

    def _learn(self, x: Array, y: float) -> None:
        p, g = self._experts(x)
        errors = y - self._center - p
        self._losses += errors**2
        for descent, error in zip(self._descents, errors, strict=True):
            descent.update(-2 * error * g)


class NetEWA(ChainingEWA):
    """The case of one net."""

    def __init__(self, net: Net | Sequence[Function], **keywords: Any) -> None:
        super().__init__(Hierarchy([net], [], 0.0), **keywords)
