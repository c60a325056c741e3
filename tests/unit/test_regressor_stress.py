"""Streams that break a plain kernel regression. Errors are shares of the truth's variance."""

import copy

import numpy as np
import pytest

from chainreg import Regressor
from tests.unit.test_regressor import friedman, late_error

CLEAN = 0.003  # about twice the late error on 3,000 clean rows


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_a_long_noiseless_stream_keeps_its_factorization(rng):
    x = rng.random(100_000)
    assert late_error(x, np.sin(6 * x), np.sin(6 * x)) < 1e-7


@pytest.mark.parametrize("row", [3, 50, 1900])
@pytest.mark.parametrize("value", [1e6, -1e300])
def test_an_outlying_label(row, value):
    X, y, clean = friedman(3000)
    y[row] = value
    assert late_error(X, y, clean) < CLEAN


@pytest.mark.parametrize("value", [1e19, -1e200])
def test_an_outlying_feature(value):
    X, y, clean = friedman(3000)
    X[50, 0] = value
    assert late_error(X, y, clean) < CLEAN


@pytest.mark.parametrize("code", [-9999, 9.97e36])
@pytest.mark.parametrize("share", [0.01, 0.2])
def test_a_code_for_missing_values_does_not_hide_its_column(rng, code, share):
    X, y, clean = friedman(3000)
    coded = rng.random(3000) < share
    X[coded, 3] = code
    errors = (Regressor().progressive(X, y) - clean)[2000:][~coded[2000:]]
    assert np.mean(errors**2) / clean.var() < 0.02  # without the column it is 0.35


@pytest.mark.parametrize("levels", [[-1, 0, 5e-17, 1], [0, 0.3 - 1e-16, 0.3, 0.1 + 0.2]])
def test_levels_that_differ_by_rounding_make_no_code_of_the_others(rng, levels):
    x = rng.choice(levels, 1000)
    model = Regressor()
    model.learn_many(x, x + 0.01 * rng.normal(size=1000))
    assert model.gradient([levels[1]]) == pytest.approx([1], abs=1)


def test_tiny_scales():
    X, y, clean = friedman(3000)
    assert late_error(X * 1e-15, y * 1e-15, clean * 1e-15) < CLEAN


def test_a_real_jump_passes_the_fence():
    X, y, clean = friedman(5000)
    jump = 5000 * (np.arange(5000) >= 2000)
    assert late_error(X, y + jump, clean + jump) < CLEAN


def test_a_target_that_is_constant_for_long():
    X, y, clean = friedman(5000)
    y[:2000] = 0
    assert late_error(X, y, clean) < CLEAN


@pytest.mark.parametrize("max_rows", [1024, 16384])
@pytest.mark.parametrize("before", [0, np.nan])
def test_a_late_flag_is_used_soon(rng, before, max_rows):
    X, y, _ = friedman(3300, noise=2)
    flag = (rng.random(3300) < 0.5) * (np.arange(3300) >= 2500)
    X = np.column_stack([X, flag])
    X[:2500, -1] = before
    model = Regressor(max_rows=max_rows)
    model.learn_many(X, y + 2 * flag)
    on, off = (model.predict_many(np.column_stack([X[:, :-1], np.full(3300, v)])) for v in (1, 0))
    assert np.mean(on - off) == pytest.approx(2, abs=0.5)


def test_signal_in_the_difference_of_near_equal_columns(rng):
    a, b, c = rng.random((3, 3000))
    y = b + np.sin(3 * c)
    assert late_error(np.column_stack([a, a + 1e-3 * b, c]), y, y) < 0.01


def test_slow_rotation(rng):
    X, angle = rng.normal(size=(5000, 5)), np.linspace(0, 2 * np.pi, 5000)
    y = X[:, 0] * np.cos(angle) + X[:, 1] * np.sin(angle)
    assert late_error(X, y, y, last=4000) < 0.02


@pytest.mark.parametrize(
    ("d", "rows", "limit"), [(100, 2000, 0.02), (300, 600, 0.15), (1000, 600, 0.2)]
)
def test_few_relevant_features_among_many(d, rows, limit):
    assert late_error(*friedman(rows, d), last=200) < limit


@pytest.mark.parametrize("seed", range(12))
def test_no_finite_input_gives_nan(seed):
    rng = np.random.default_rng(seed)
    extremes = [0, 5e-324, 1e-310, 1e-300, 1e-150, 1, 1e150, 1e300, np.finfo(float).max]

    def draw(*shape):
        """Return stretches at one scale each, with values of any other scale among them."""
        scale = np.repeat(rng.choice(extremes, (7, *shape[1:])), 100, axis=0)
        stray = rng.random(shape) < [0, 0.01, 0.5][seed % 3]
        values = np.where(stray, rng.choice(extremes, shape), scale * rng.random(shape))
        return values * rng.choice([-1, 1], shape)

    X, y = draw(700, 3), draw(700)
    w = np.abs(draw(700)) if seed % 2 else np.ones(700)
    model = Regressor(autoregressive=seed % 4 < 2, max_rows=[64, 1000][seed < 6], centers=24)
    for rows in np.split(np.arange(700), 14):
        assert np.isfinite(model.progressive(X[rows], y[rows], w[rows])).all()
        assert not np.isnan(model.predict_interval_many(X[::50])).any()
        for values in (model.gradient(X[rows[0]]), model.importances, model.metric):
            assert np.isfinite(values).all()
        model = copy.deepcopy(model)


@pytest.mark.parametrize("d", [1, 3])
def test_sorted_rows_do_not_bend_forecasts_elsewhere(rng, d):
    X, elsewhere = rng.random((5000, d)), rng.random((500, d))
    X, model = X[np.argsort(X[:, 0])], Regressor()
    model.learn_many(X, np.sin(12 * X[:, 0]) + 0.1 * rng.normal(size=5000))
    elsewhere[:, 0] *= 0.8
    assert np.mean((model.predict_many(elsewhere) - np.sin(12 * elsewhere[:, 0])) ** 2) < 1e-3
