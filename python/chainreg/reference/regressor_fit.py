"""The Regressor's smooth fit: metric, packings, features and a ridge regression on them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from chainreg.reference.protocol import Array
from chainreg.reference.regressor_scales import LabelScale, choose_inputs, standardize

Rows = tuple[Array, Array, Array]  # X, y and w

KERNEL_INPUTS = 128
FIRST_STRENGTHS: dict[object, float] = {"contrasts": 3.0, "constant": 1e-3}  # the rest are 0.3
# Share of the centers, power of the metric, bandwidth, and whether that is in packing radii.
LEVELS = ((0.3, 0.5, 1.5, False), (0.2, 1.0, 2.0, False), (0.5, 0.7, 4.0, True))


class Random:
    """SplitMix64."""

    def __init__(self, seed: int) -> None:
        self._state = seed

    def uniform(self) -> float:
        bits = self._state = (self._state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return ((bits ^ bits >> 31) >> 11) / 2**53

    def sample(self, n: int, count: int) -> list[int]:
        order = list(range(n))
        for i in range(count):
            j = i + int(self.uniform() * (n - i))
            order[i], order[j] = order[j], order[i]
        return order[:count]


def distances(a: Array, b: Array) -> Array:
    return np.asarray(np.linalg.norm(a[:, None] - b, axis=2))


def matern(a: Array, b: Array) -> Array:
    r = distances(a, b)
    return (1 + r) * np.exp(-r)


def unit_trace(matrix: Array) -> Array:
    return np.asarray(matrix / (np.trace(matrix) + 1e-30))


def metric_spectrum(outer_product: Array, rows: int) -> tuple[Array, Array]:
    """Return the eigenvalues, largest first, and vectors of G / tr G + gamma I, with G shrunk."""
    d = len(outer_product)
    kept = max(1 - (10 if d > 32 else 1) * d / rows, 0)
    values, vectors = np.linalg.eigh(unit_trace(outer_product) * np.where(np.eye(d), 1, kept))
    return np.maximum(values[::-1], 0) + 1 / max(d, rows), vectors[:, ::-1]


def pack(points: Array, misfit: Array, count: int, random: Random) -> Array:
    """Draw centers with probability (distance to those drawn) x (misfit plus a floor)."""
    floor, chosen = 0.3 * misfit.mean() + 1e-6, [0]
    while len(chosen) < count:
        mass = np.cumsum(distances(points, points[chosen]).min(axis=1) * (misfit + floor))
        if mass[-1] <= 1e-6 * floor:
            break
        chosen.append(int(np.searchsorted(mass, random.uniform() * mass[-1], "right")))
    return points[chosen]


def choose_knots(z: Array, pieces: int) -> Array:
    """Return quantiles of the first 128 values, out to the extremes of all."""
    ordered = np.sort(z[:128])
    ordered[0], ordered[-1] = z.min(), z.max()
    knots = [ordered[0]]
    for piece in range(1, pieces + 1):
        knot = ordered[(piece * (len(ordered) - 1) + pieces // 2) // pieces]
        if knot - knots[-1] > 1e-3:
            knots.append(knot)
    return np.array(knots)


@dataclass
class Level:
    map: Array  # from the kernel inputs to where the metric is Euclidean and the bandwidth 1
    cells: Array
    centers: Array  # the first of the cells' centers, which have kernels

    def points(self, z: Array) -> Array:
        return z[:, :KERNEL_INPUTS] @ self.map


class Basis:
    """Groups of features by name: an axis's input key, a level's number, or a word."""

    def __init__(self, z: Array, keys: list[tuple[int, bool]], rows: int) -> None:
        d, core = z.shape[1], z[:, :KERNEL_INPUTS]
        self.keys = keys
        self.levels: list[Level] = []
        pieces = min(16, max(3, int(rows**0.5 / 2)), max(8, 256 // max(d, 1)))
        candidates = ((j, choose_knots(z[:, j], pieces)) for j in range(d))
        self.knots = dict([(j, knots) for j, knots in candidates if len(knots) >= 3][:10])
        values, vectors = np.linalg.eigh(core.T @ core / len(z))
        thin = (values >= 1e-10) & (values <= 0.01) & (vectors**2 < 0.9).all(axis=0)
        thin &= len(z) >= 4 * core.shape[1]
        self.contrasts = vectors[:, thin] / np.sqrt(values[thin])

    def features(self, z: Array) -> dict[object, Array]:
        groups: dict[object, Array] = {}
        for j, knots in self.knots.items():
            hats = [np.interp(z[:, j], knots, unit) for unit in np.eye(len(knots))]
            groups[self.keys[j]] = np.column_stack(hats)
        for k, level in enumerate(self.levels):
            groups[k] = matern(level.points(z), level.centers)
        contrasts = np.clip(z[:, :KERNEL_INPUTS] @ self.contrasts, -8, 8)
        return groups | {"linear": z, "contrasts": contrasts, "constant": np.ones((len(z), 1))}

    def penalties(self) -> dict[object, Array]:
        d = len(self.keys)
        groups: dict[object, Array] = {}
        for j, knots in self.knots.items():
            eye = np.eye(len(knots))
            steps = np.diff(eye, axis=0)
            groups[self.keys[j]] = min(d, 32) * (len(knots) * steps.T @ steps + 0.3 * eye)
        for k, level in enumerate(self.levels):
            groups[k] = matern(level.centers, level.centers) + 1e-5 * np.eye(len(level.centers))
        contrasts = d * np.eye(self.contrasts.shape[1])
        return groups | {"linear": d * np.eye(d), "contrasts": contrasts, "constant": np.eye(1)}


class SmoothFit:
    """One phase's regression, designed from the rows given and the `previous` fit's gradients."""

    def __init__(
        self,
        rows: Rows,
        labels: LabelScale,
        previous: SmoothFit | None,
        centers: int,
        random: Random,
    ) -> None:
        X, y, w = rows
        n = len(y)
        sample = random.sample(n, min(n, max(384, 2 * centers)))
        old_metric, slopes, misfit = (
            previous.survey(X[sample], y[sample], w[sample])
            if previous
            else (np.empty((0, 0)), {}, np.ones(len(sample)))
        )
        self.labels = labels
        self.inputs = choose_inputs(X, labels.targets(y), labels.weights(y, w), slopes)
        keys, z = [item.key for item in self.inputs], standardize(self.inputs, X[sample])
        self.basis = Basis(z, keys, n)

        core, old_core = keys[:KERNEL_INPUTS], list(slopes)[:KERNEL_INPUTS]
        metric = np.eye(len(core)) / max(len(core), 1)
        new = [i for i, key in enumerate(core) if key in old_core]
        old = [old_core.index(core[i]) for i in new]
        metric[np.ix_(new, new)] = old_metric[np.ix_(old, old)]
        values, vectors = metric_spectrum(metric, n)
        for k, (share, power, width, by_radius) in enumerate(LEVELS):
            most = max(2, int(min(centers, n, 8 * n**0.5) * share))
            wanted = 19 + 3 * previous.freedom[k] if previous else most + 16
            kernels = min(most, int(wanted) // 16 * 16)
            count = most if by_radius else kernels
            whitening = vectors * values ** (power / 2)
            points = z[: 4 * count, :KERNEL_INPUTS] @ whitening
            cells = pack(points, misfit[: 4 * count], count, random)
            spread = points.var(axis=0).sum() + 1e-9
            radius = np.mean(distances(points, cells).min(axis=1) ** 2) + 1e-6 * spread
            gain = np.sqrt(3 / (radius if by_radius else spread)) / width
            self.basis.levels.append(Level(gain * whitening, gain * cells, gain * cells[:kernels]))

        self.penalties = self.basis.penalties()
        ends = np.cumsum([len(penalty) for penalty in self.penalties.values()])
        self.spans = {
            name: slice(end - len(penalty), end)
            for (name, penalty), end in zip(self.penalties.items(), ends, strict=True)
        }
        known = previous.strengths if previous else FIRST_STRENGTHS
        self.strengths: dict[object, float] = {name: known.get(name, 0.3) for name in self.spans}
        self.freedom: dict[object, float] = {}
        self.design: Array = np.empty((0, ends[-1]))
        self.response: Array = np.empty(0)
        self.extend(X, y, w)
        self._tune(int(np.count_nonzero(labels.weights(y, w))))

    def features(self, z: Array) -> Array:
        return np.hstack(list(self.basis.features(z).values()))

    def evaluate(self, z: Array) -> Array:
        return np.asarray(self.features(z) @ self.weights)

    def loss(self, rows: Rows, judge: LabelScale, trust: float = 1) -> float:
        """Return the weighted squared error in the units of `judge`, of `trust` times the fit."""
        X, y, w = rows
        forecasts = self.labels.mean + self.labels.unit * self.evaluate(standardize(self.inputs, X))
        return float(
            judge.weights(y, w) @ (judge.targets(y) - trust * judge.target(forecasts)) ** 2
        )

    def extend(self, X: Array, y: Array, w: Array) -> None:
        root: Array = np.sqrt(self.labels.weights(y, w))
        features = self.features(standardize(self.inputs, X))
        self.design = np.vstack([self.design, root[:, None] * features])
        self.response = np.append(self.response, root * self.labels.targets(y))
        self.solve()

    def _normal_matrix(self) -> Array:
        matrix = self.design.T @ self.design
        for name, span in self.spans.items():
            matrix[span, span] += self.strengths[name] * self.penalties[name]
        return matrix * (1 + 1e-12 * np.eye(len(matrix)))

    def solve(self) -> None:
        moment = self.design.T @ self.response
        self.weights: Array = np.linalg.solve(self._normal_matrix(), moment).astype(float)

    def _tune(self, rows: int) -> None:
        """Take one damped evidence step on the strengths. The weights stay as they were."""
        inverse = np.linalg.inv(self._normal_matrix())
        for name, span in self.spans.items():
            shrunk = self.strengths[name] * np.sum(inverse[span, span] * self.penalties[name])
            self.freedom[name] = max(len(self.penalties[name]) - shrunk, 1e-6)
        unexplained = np.sum((self.response - self.design @ self.weights) ** 2) + 0.1
        noise = unexplained / max(rows - sum(self.freedom.values()), 1)
        self.noise: float = self.labels.unit * min(noise, 1) ** 0.5
        for name, span in list(self.spans.items())[:-1]:
            old, floor = self.strengths[name], 0.002 if isinstance(name, tuple) else 0.05
            roughness = self.weights[span] @ self.penalties[name] @ self.weights[span]
            new = (self.freedom[name] + 0.03) * noise / (roughness + floor)
            self.strengths[name] = float(np.clip(new, max(1e-5, old / 30), min(30 * old, 1e3)))

    def gradients(self, z: Array) -> tuple[Array, Array]:
        """Return each row's gradient in the inputs: of the kernels, and of all but contrasts."""
        curved = np.zeros_like(z[:, :KERNEL_INPUTS])
        for k, level in enumerate(self.basis.levels):
            points = level.points(z)
            pull = np.exp(-distances(points, level.centers)) * self.weights[self.spans[k]]
            curved += (pull @ level.centers - pull.sum(axis=1)[:, None] * points) @ level.map.T
        whole = np.tile(self.weights[self.spans["linear"]], (len(z), 1))
        whole[:, :KERNEL_INPUTS] += curved
        for j, knots in self.basis.knots.items():
            rises = np.diff(self.weights[self.spans[self.basis.keys[j]]])
            piece = np.searchsorted(knots[1:-1], z[:, j], "right")
            inside = (knots[0] <= z[:, j]) & (z[:, j] <= knots[-1])
            whole[:, j] += inside * (rises / np.maximum(np.diff(knots), 0.1))[piece]
        return curved, whole

    def survey(
        self, X: Array, y: Array, w: Array
    ) -> tuple[Array, dict[tuple[int, bool], float], Array]:
        """Return G, each input's share of the squared gradients, and each row's misfit."""
        z = standardize(self.inputs, X)
        curved, whole = self.gradients(z)
        curved, core = curved - curved.mean(axis=0), whole[:, :KERNEL_INPUTS]
        metric = 0.4 * unit_trace(core.T @ core) + 0.6 * unit_trace(curved.T @ curved)
        shares = np.sum(whole**2, axis=0) / (np.sum(whole**2) + 1e-30)
        misfit = np.abs(self.labels.targets(y) - self.evaluate(z))
        slopes = dict(zip(self.basis.keys, shares.tolist(), strict=True))
        return metric, slopes, np.minimum(self.labels.weights(y, w), 1) * misfit
