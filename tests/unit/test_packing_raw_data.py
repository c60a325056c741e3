"""The practical presets on raw data: wild values, flags, and stuck or periodic streams."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from chainreg import EllipsoidPacking, LearnedMetricPacking, gradient_outer_product

RNG = np.random.default_rng(0)
X = RNG.normal(size=(3000, 3))
TRUTH = np.sin(X[:, 0] + X[:, 1])
Y = TRUTH + 0.1 * RNG.normal(size=len(X))
WILD_ROWS = pytest.mark.parametrize(
    "rows", [[0], [1], [500], RNG.random(len(X)) < 0.1], ids=["first", "second", "later", "a tenth"]
)
WILD_VALUES = pytest.mark.parametrize("value", [-9999, 1e100])


def replaced(array, where, value):
    array = array.copy()
    array[where] = value
    return array


def error_on_clean_rows(make, rows, labels):
    model = make()
    model.learn_many(rows[:2500], labels[:2500])
    return np.mean((model.predict_many(X[2500:]) - TRUTH[2500:]) ** 2)


@pytest.mark.parametrize("make", [EllipsoidPacking, LearnedMetricPacking])
@WILD_ROWS
@WILD_VALUES
def test_wild_features_leave_the_other_forecasts_good(make, rows, value):
    wild = replaced(X, (rows, 0), value)
    assert error_on_clean_rows(make, wild, Y) < 2 * error_on_clean_rows(make, X, Y)


@WILD_ROWS
@WILD_VALUES
def test_wild_features_leave_the_direction(rows, value):
    matrix = gradient_outer_product(replaced(X, (rows, 0), value), Y).matrix
    assert_allclose(np.abs(np.linalg.eigh(matrix)[1][:, -1]), [0.707, 0.707, 0], atol=0.05)


@pytest.mark.parametrize("row", [0, 500])
@WILD_VALUES
def test_a_wild_label_leaves_the_metric(row, value):
    model = LearnedMetricPacking()
    model.learn_many(X, replaced(Y, row, value))
    assert_allclose(model.importances, [0.48, 0.48, 0.04], atol=0.05)


def test_the_spread_recovers_from_a_stuck_start():
    stuck = replaced(replaced(X, slice(50), 0), 50, 1e6)
    make = EllipsoidPacking
    assert error_on_clean_rows(make, stuck, Y) < 2 * error_on_clean_rows(make, X, Y)


@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize(("share", "jitter"), [(0.5, 0), (0.1, 0), (0.03, 0), (0.4, 0.02)])
def test_a_flag_is_neither_wild_nor_out_of_the_kernels_reach(dim, share, jitter):
    flag = np.random.default_rng(1).random(len(X)) < share
    truth, model = np.sin(X[:, 0]) + 2 * flag, LearnedMetricPacking()
    forecasts = model.progressive(np.c_[X[:, :dim], flag + jitter * X[::-1, 0]], truth + Y - TRUTH)
    assert np.mean((forecasts - truth)[1500:][flag[1500:]] ** 2) < 0.2  # 4 if it is ignored
    assert model.importances[-1] > 0.05  # 0 if it is ignored


@pytest.mark.parametrize("period", [2, 8, 24, 64, 3000])
def test_the_spread_of_a_periodic_or_sorted_stream(period):
    x, model = np.arange(3000.0) % period, EllipsoidPacking()
    model.learn_many(x, Y)
    assert 1 / 2 < model.radius / (x.std() / np.sqrt(len(x))) < 2  # a sample, and it lags a trend
