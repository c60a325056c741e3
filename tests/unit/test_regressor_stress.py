"""Streams that break a plain kernel regression. Errors are shares of the truth's variance."""

import copy
from itertools import product

import numpy as np
import pytest

from chainreg import Regressor
from tests.helpers import friedman, late_error, trained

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


def error_where(good, X, y, clean, **settings):
    """Return the error on the good rows from row 1,000 on."""
    errors = (Regressor(**settings).progressive(X, y) - clean)[1000:][good[1000:]]
    return np.mean(errors**2) / clean[good].var()


@pytest.mark.parametrize("settings", [{}, {"autoregressive": True}, {"max_rows": 2048}], ids=str)
@pytest.mark.parametrize(
    ("kind", "share"),
    [*product(["code", "huge code"], [0.002, 0.02, 0.1]), ("glitch", 0.002), ("glitch", 0.02)],
)
def test_many_wild_labels_leave_the_others_forecasts_clean(rng, kind, share, settings):
    X, y, clean = friedman(6000)
    wild = rng.random(6000) < share
    glitches = rng.choice([-1, 1], 6000) * 10 ** rng.uniform(3, 7, 6000)
    y = np.where(wild, {"code": -9999, "huge code": 9.97e36, "glitch": glitches}[kind], y)
    assert error_where(~wild, X, y, clean, **settings) < CLEAN


def test_rare_wild_labels_do_not_move_the_mean_of_noise(rng):
    X, y = rng.random((5000, 3)), rng.normal(size=5000)
    y[200::400] = 1e6
    assert np.abs(Regressor().progressive(X, y)[1000:]).mean() < 0.2


@pytest.mark.parametrize("length", [5, 50, 1000])
def test_an_outage_is_followed_and_then_forgotten(length):
    X, y, clean = friedman(7000)
    X = np.column_stack([X, np.arange(7000)])  # time fits an outage, and cannot foretell one
    since = (np.arange(7000) - 1500) % 3000
    y[since < length] = -9999
    forecasts = Regressor().progressive(X, y)
    assert (forecasts[(since >= 3) & (since < length)] == -9999).all()
    assert error_where(since > length, X, y, clean) < CLEAN


def test_intervals_hold_after_an_outage():
    X, y, _ = friedman(4300)
    y[3000:4000] = -9999
    lower, upper = trained(Regressor(), X[:4001], y[:4001]).predict_interval_many(X[4001:])
    assert np.mean((lower <= y[4001:]) & (y[4001:] <= upper)) == pytest.approx(0.9, abs=0.06)
    assert np.median(upper - lower) < 1.5  # the noise alone needs 1


@pytest.mark.parametrize("scales", [[30], [30, 1000], [1e4, 300]])
def test_sites_that_recur_at_far_levels_are_all_kept(scales):
    X, y, clean = friedman(12_000)
    site = np.arange(12_000) // 24 % 20
    scale = np.r_[np.ones(20 - len(scales)), scales][site]
    X = np.column_stack([X, np.eye(20)[site]])
    assert late_error(X, scale * (y + 30), scale * (clean + 30), last=4800) < 0.01


@pytest.mark.parametrize("slope", [0, 100])
def test_a_rare_flagged_state_is_not_forgotten_between_its_runs(slope):
    X, y, clean = friedman(24_000)
    flag = np.arange(24_000) % 2000 >= 1950
    y, clean = (np.where(flag, 1000 + slope * X[:, 0], labels) for labels in (y, clean))
    assert late_error(np.column_stack([X, flag]), y, clean, last=8000) < 1e-3


@pytest.mark.parametrize(("cause", "limit"), [("flag", 1e-5), ("threshold", 0.2)])
def test_wild_labels_that_a_feature_foretells_are_learned(cause, limit):
    X, y, clean = friedman(6000, d=6)
    event = X[:, 5] < 0.03
    if cause == "flag":
        X[:, 5] = event
    assert late_error(X, y + 5000 * event, clean + 5000 * event, last=3000) < limit


@pytest.mark.parametrize("seed", range(4))
def test_timeouts_that_a_feature_only_makes_likely_are_learned(seed):
    rng = np.random.default_rng(seed)
    X, y, clean = friedman(10_000, d=6, seed=seed)
    X[:, 5] = rng.normal(size=10_000)
    chance = 1 / (1 + np.exp(7.5 - 3 * X[:, 5]))
    y = np.where(rng.random(10_000) < chance, 5000, y)
    assert late_error(X, y, clean + chance * (5000 - clean), last=4000) < 0.3


def test_an_idle_meters_bursts_count_in_its_mean(rng):
    y = np.where(rng.random(6000) < 0.05, 100, 0.01 * rng.normal(size=6000))
    assert Regressor().progressive(rng.random((6000, 3)), y)[3000:].mean() == pytest.approx(
        5, abs=1
    )


@pytest.mark.parametrize("factor", [100, 1e4, 1e9])
def test_a_change_of_the_labels_unit_is_followed(factor):
    X, y, clean = friedman(6000)
    unit = np.where(np.arange(6000) < 2000, 1, factor)
    assert late_error(X, unit * (y - 14), unit * (clean - 14)) < CLEAN


def test_a_model_resumes_exactly_among_wild_labels():
    X, y, _ = friedman(900)
    y[50::40] = y[300:330] = -9999
    y[600:] += 1e5
    model, forecasts = Regressor(max_rows=256, centers=16), []
    expected = copy.deepcopy(model).progressive(X, y)
    for rows in np.split(np.arange(900), 300):
        forecasts.extend(model.progressive(X[rows], y[rows]))
        model = copy.deepcopy(model)
    assert forecasts == expected.tolist()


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
    assert model.gradient([levels[1]]) == pytest.approx([1], abs=0.5)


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
