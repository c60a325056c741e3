"""`CenterIndex` against brute force: the same index and the same bits of the distance."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainreg import CenterIndex, reference


def _outliers(rng, n, d):
    wild = rng.random((n, d)) < 0.01
    return rng.normal(size=(n, d)) * np.where(wild, 10.0 ** rng.integers(0, 99, (n, d)), 1)


POINTS = {
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "sorted": lambda rng, n, d: np.sort(rng.random((n, d)), axis=0),
    "duplicated": lambda rng, n, d: rng.random((n // 2, d))[rng.integers(0, n // 2, n)],
    "grid": lambda rng, n, d: rng.integers(0, 2 + 8000 ** (1 / d), (n, d)) * 1.0,
    "decimal grid": lambda rng, n, d: rng.integers(0, 2 + 8000 ** (1 / d), (n, d)) * 0.1,
    "offset": lambda rng, n, d: 1.7e15 + 100 * rng.random((n, d)),
    "clusters": lambda rng, n, d: 1e9 * rng.integers(0, 4, (n, 1)) + 1e-3 * rng.random((n, d)),
    "near ties": lambda rng, n, d: rng.integers(0, 9, (n, d)) + 1e-9 * rng.random((n, d)),
    "growing": lambda rng, n, d: rng.random((n, d)) * np.geomspace(1e-60, 1e60, n)[:, None],
    "underflowing": lambda rng, n, d: rng.random((n, d)) * 1e-161,
    "outliers": _outliers,
}


def _rotated(rng, values):
    axes = np.linalg.qr(rng.normal(size=(len(values), len(values))))[0]
    matrix = axes * values @ axes.T
    return (matrix + matrix.T) / 2


METRICS = {
    "identity": lambda rng, d: np.eye(d),
    "diagonal": lambda rng, d: np.diag(10.0 ** rng.uniform(-12, 12, d)),
    "integer": lambda rng, d: np.eye(d) + 1,
    "dense": lambda rng, d: _rotated(rng, rng.uniform(0.01, 1, d)),
    "thin": lambda rng, d: _rotated(rng, np.geomspace(1, 1e-9, d)),
    "nearly singular": lambda rng, d: _rotated(rng, np.geomspace(1, 1e-14, d)),
}


def compare(metric, points, bulk, stride):
    """Add `bulk` points at once and the rest one by one, querying every `stride`-th before."""
    index, twin = CenterIndex(metric), reference.CenterIndex(metric)
    index.add_many(points[:bulk])
    for i in range(bulk, len(points)):
        if i % stride == 0:
            twin.centers = points[:i]
            assert index.nearest(points[i]) == twin.nearest(points[i])
        assert index.add(points[i]) == i


@settings(max_examples=80)
@given(
    kind=st.sampled_from(list(POINTS)),
    metric=st.sampled_from(list(METRICS)),
    dim=st.sampled_from([1, 2, 3, 8, 9, 37]),
    seed=st.integers(0, 2**32),
)
def test_few_centers(kind, metric, dim, seed):
    rng = np.random.default_rng(seed)
    compare(METRICS[metric](rng, dim), POINTS[kind](rng, 90, dim), bulk=1, stride=1)


@pytest.mark.parametrize("kind", POINTS)
@pytest.mark.parametrize(
    ("metric", "dim", "bulk"),
    [("identity", 2, 1), ("integer", 3, 1100), ("thin", 4, 1), ("diagonal", 1, 3000)],
)
def test_many_centers(kind, metric, dim, bulk):
    rng = np.random.default_rng(dim)
    compare(METRICS[metric](rng, dim), POINTS[kind](rng, 5000, dim), bulk, stride=41)


def test_batches():
    rng = np.random.default_rng(0)
    metric, (centers, queries) = METRICS["dense"](rng, 5), rng.normal(size=(2, 200, 5))
    index, twin = CenterIndex(metric), reference.CenterIndex(metric)
    for part in np.split(centers, [1, 70]):
        np.testing.assert_array_equal(index.add_many(part), twin.add_many(part))
    np.testing.assert_equal(index.nearest_many(queries), twin.nearest_many(queries))
