"""Whole forecast sequences of the aggregators against their NumPy twins."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import chainreg
from chainreg import reference

LOSSES = st.sampled_from([{}, {"loss": "absolute"}, {"loss": "pinball", "quantile": 0.3}])
SEEDS = st.integers(0, 2**32 - 1)
SETTINGS = [
    ("EWA", {}),
    ("EWA", {"bound": 2}),
    ("EWA", {"rate": 0.7}),
    ("EWA", {"y_range": (-2, 3), "rule": "substitution"}),
    ("EG", {}),
    ("EG", {"y_range": (-2, 3), "rate_factor": 2}),
    ("EG", {"bound": 2, "horizon": 20}),
    ("EG", {"rate": 0.1}),
    ("FixedShare", {}),
    ("FixedShare", {"rate": 0.2, "share": 0.05}),
    ("FixedShare", {"gradient_trick": False}),
    ("BOA", {}),
    ("BOA", {"gradient_trick": False}),
    ("MLPoly", {}),
    ("MLPoly", {"gradient_trick": False}),
]


@pytest.mark.parametrize(("name", "options"), SETTINGS, ids=str)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(seed=SEEDS, experts=st.integers(1, 20), sleep=st.sampled_from([0, 0.2, 0.7]), loss=LOSSES)
def test_aggregator(name, options, seed, experts, sleep, loss):
    rng = np.random.default_rng(seed)
    y = rng.uniform(-2, 2, 40)
    X = y[:, None] + rng.normal(size=(40, experts)) * rng.uniform(0.2, 2, experts)
    X[rng.random(X.shape) < sleep] = np.nan
    X[np.arange(40)[:, None] < sleep * rng.integers(-40, 40, experts)] = np.nan
    if "rule" not in options:
        options = options | loss
    core, twin = (getattr(package, name)(**options) for package in (chainreg, reference))
    assert_allclose(core.progressive(X, y), twin.progressive(X, y), rtol=0, atol=1e-11)
    assert_allclose(core.weights, twin.weights, rtol=0, atol=1e-11)


@pytest.mark.parametrize("name", ["EWA", "EG", "FixedShare", "BOA", "MLPoly"])
def test_a_long_stream_with_a_spike(name):
    """Late rows have the tiny exponents that the core sums by series, and the spike a huge one."""
    rng = np.random.default_rng(0)
    y = rng.normal(size=2500)
    X = y[:, None] + rng.normal(size=(2500, 3)) * [1, 1.1, 1.3]
    X[2400, :2] += 300
    core, twin = (getattr(package, name)().progressive(X, y) for package in (chainreg, reference))
    assert_allclose(core, twin, rtol=0, atol=1e-10)


@pytest.mark.parametrize("name", ["EWA", "EG", "FixedShare", "BOA", "MLPoly"])
def test_a_growing_scale_changes_the_unit_and_nothing_else(name):
    rng = np.random.default_rng(0)
    scales = 1.5 ** np.arange(300)  # The unit grows twice on the way.
    X, y = rng.normal(size=(300, 4)) * scales[:, None], rng.normal(size=300) * scales
    core, twin = (getattr(package, name)().progressive(X, y) for package in (chainreg, reference))
    assert_allclose(core / scales, twin / scales, rtol=0, atol=1e-11)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    seed=SEEDS,
    sizes=st.lists(st.integers(1, 20), min_size=1, max_size=4),
    horizon=st.none() | st.integers(1, 100),
    rate_factor=st.floats(0.1, 10),
)
def test_multi_variable_eg(seed, sizes, horizon, rate_factor):
    rng = np.random.default_rng(seed)
    bounds = rng.choice([0, 0.01, 1, 50], len(sizes))
    core, twin = (
        package.MultiVariableEG(sizes, bounds, horizon=horizon, rate_factor=rate_factor)
        for package in (chainreg, reference)
    )
    for _ in range(30):
        reach = bounds * rng.choice([0, 1, 1], len(sizes))
        gradient = rng.uniform(-1, 1, sum(sizes)) * np.repeat(reach, sizes)
        core.update(gradient)
        twin.update(gradient)
        assert_allclose(core.weights, twin.weights, rtol=0, atol=1e-12)
