"""The packing learners and their estimator against the twins, forecast by forecast."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import chainreg
from benchmarks.claims.single_index import single_index
from chainreg import reference

ROUNDING = 1e-12
# The square root of an eigenvalue that is 0 up to rounding is 0 only up to 1e-8.
ROOT_OF_ROUNDING = 1e-7

SEEDS = st.integers(0, 2**32)
ORDERS = st.sampled_from(["random", "sorted", "repeated", "outlier", "flag"])
FLAGS = st.none() | st.booleans()
PACKING = {
    "preset": st.sampled_from(["practical", "paper"]),
    "y_range": st.sampled_from([None, (-3.0, 40.0)]),
    "radius_rule": st.sampled_from([None, "paper", "balanced"]),
    "radius_scale": st.sampled_from([None, 0.3, 1.7]),
    "radius_power": st.sampled_from([None, 2]),
    "follow_spread": FLAGS,
    "prior": FLAGS,
}
GRADIENT = {
    "preset": PACKING["preset"],
    "bandwidth_scale": st.sampled_from([None, 0.7]),
    "step_scale": st.sampled_from([None, 0.1]),
    "gate_radius": st.sampled_from([None, 0.8, 1.3]),
    "gate_count": st.sampled_from([None, 0, 3]),
    "gradient_rows": st.sampled_from([None, "all", 17]),
    "standardize": FLAGS,
}
PHASES = {
    "radius_scale": st.sampled_from([None, 0.6, (0.9, 0.4)]),
    "relative_spectrum": FLAGS,
    "spectrum_power": st.sampled_from([None, 1.5, (2, 1)]),
    "floor_exponent": st.sampled_from([None, 1]),
    "trial_rows": st.sampled_from([None, 3, 20]),
    "replay": FLAGS,
    "max_rows": st.sampled_from([None, 5, 23]),
}


def stream(seed, order, dim, rows, boxed):
    """Return rows in the unit ball, or else in an uneven box, with labels and that box."""
    X, y, *_ = single_index(rows, dim, seed)
    if order == "sorted":
        X, y = X[np.argsort(X[:, 0])], y[np.argsort(X[:, 0])]
    elif order == "repeated":
        X = X[np.arange(rows) % 11]
    elif order == "flag":
        X = np.c_[0.6 * (X[:, 0] > 0.2), 0.7 * X[:, 1:]] if dim > 1 else X
    elif order == "outlier":
        X[np.arange(rows) != 9] /= 50
        y[np.arange(rows) != 7] /= 50
    if not boxed:
        return X, y, None
    halves = 3.0 ** np.arange(dim)
    return 5 + X * halves, y, (5 - halves, 5 + halves)


def compare(name, X, y, keywords, tolerance):
    model, twin = getattr(chainreg, name)(**keywords), getattr(reference, name)(**keywords)
    assert_allclose(model.progressive(X, y), twin.progressive(X, y), rtol=ROUNDING)
    assert_array_equal(model.centers, twin.centers)
    assert_array_equal(model.counts, twin.counts)
    assert_allclose(model.metric, twin.metric, atol=tolerance)
    assert_allclose(model.spectrum, twin.spectrum, atol=tolerance)
    return model, twin


@settings(max_examples=60)
@given(
    SEEDS, ORDERS, st.integers(1, 9), st.booleans(), st.booleans(), st.fixed_dictionaries(PACKING)
)
def test_ellipsoid_packing(seed, order, dim, boxed, with_metric, keywords):
    X, y, x_range = stream(seed, order, dim, 120, boxed)
    factor = np.random.default_rng(seed).normal(size=(dim, dim + 1))
    keywords |= {"x_range": x_range, "metric": factor @ factor.T if with_metric else None}
    model, twin = compare("EllipsoidPacking", X, y, keywords, ROUNDING)
    assert model.effective_rank == twin.effective_rank
    assert model.radius == pytest.approx(twin.radius, rel=1e-9)
    assert model.regret_bound(2) == pytest.approx(twin.regret_bound(2), rel=1e-9)


@settings(max_examples=60)
@given(
    SEEDS,
    ORDERS,
    st.integers(1, 4),
    st.booleans(),
    st.fixed_dictionaries(PACKING | GRADIENT | PHASES),
)
def test_learned_metric_packing(seed, order, dim, boxed, keywords):
    X, y, x_range = stream(seed, order, dim, 75, boxed)
    keywords |= {"x_range": x_range}
    model, twin = compare("LearnedMetricPacking", X, y, keywords, ROOT_OF_ROUNDING)
    assert model.gate_fraction == twin.gate_fraction
    assert_allclose(model.importances, twin.importances, atol=1e-9)
    if keywords["replay"] is False:
        assert model.regret_bound(2) == pytest.approx(twin.regret_bound(2), rel=1e-9)


@pytest.mark.parametrize(("preset", "dim", "rows"), [("practical", 9, 540), ("paper", 1, 600)])
def test_learned_metric_packing_with_no_other_setting(preset, dim, rows):
    X, y, *_ = single_index(rows, dim)
    model, _ = compare("LearnedMetricPacking", X, y, {"preset": preset}, ROOT_OF_ROUNDING)
    assert model.gate_fraction > 0


@settings(max_examples=60)
@given(
    SEEDS,
    ORDERS,
    st.sampled_from([1, 2, 3, 11]),
    st.sampled_from([10, 60, 270]),
    st.fixed_dictionaries(GRADIENT),
)
def test_gradient_outer_product(seed, order, dim, rows, keywords):
    X, y, _ = stream(seed, order, dim, rows, boxed=False)
    estimate = chainreg.gradient_outer_product(X, y, **keywords)
    twin = reference.gradient_outer_product(X, y, **keywords)
    assert_allclose(estimate.matrix, twin.matrix, atol=ROUNDING * max(twin.matrix.max(), 1))
    for name in twin._fields[1:]:
        assert getattr(estimate, name) == pytest.approx(getattr(twin, name), rel=ROUNDING)
