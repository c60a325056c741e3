"""`DyadicChaining` and `HolderChaining`: known values, structure, limits and bad input."""

import math

import numpy as np
import pytest

import chainreg
from chainreg import DyadicChaining, HolderChaining
from chainreg.reference import chaining as reference

GOLDEN_X, GOLDEN_Y = [0.1, 0.2, 0.4, 0.15, 1], [1, 0.5, -1, 0.8, 0]
GOLDEN_TREE = {"cells": 2, "depth": 1, "preset": "paper"}


def sine(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    return x, 0.5 * np.sin(2 * np.pi * x) + rng.uniform(-0.5, 0.5, rows)


@pytest.mark.parametrize("package", [chainreg, reference])
def test_golden_values(package):
    np.testing.assert_allclose(
        package.DyadicChaining(1, **GOLDEN_TREE).progressive(GOLDEN_X, GOLDEN_Y),
        [0, 0.17300035, 0.16697030, 0.07655562, 0],
        atol=1e-8,
    )
    np.testing.assert_allclose(
        package.HolderChaining(2, 1, **GOLDEN_TREE).progressive(GOLDEN_X, GOLDEN_Y),
        [0, 0.10170858, 0.12215348, 0.05349155, 0],
        atol=1e-8,
    )


def test_smoothness_one_is_dyadic_chaining():
    x, y = sine(500)
    assert np.array_equal(HolderChaining(1).progressive(x, y), DyadicChaining().progressive(x, y))


@pytest.mark.parametrize("smoothness", [0.7, 1, 2.5])
def test_negating_the_labels_negates_the_forecasts(smoothness):
    x, y = sine(500)
    up, down = (HolderChaining(smoothness).progressive(x, labels) for labels in (y, -y))
    np.testing.assert_allclose(up, -down, atol=1e-12)


def test_cells_do_not_interact_and_each_opens_at_the_middle():
    x, y = sine(600)
    together = DyadicChaining(cells=3, depth=2).progressive(x, y)
    for cell in range(3):
        rows = np.floor(3 * x) == cell
        alone = DyadicChaining(cells=3, depth=2).progressive(x[rows], y[rows])
        assert alone[0] == 0
        assert np.array_equal(together[rows], alone)


def test_units_change_nothing():
    x, y = sine(500)
    unit = HolderChaining(2, 20, derivative_bounds=[3], horizon=500)
    raw = HolderChaining(
        2,
        20 * 100 / 8**2,
        derivative_bounds=[3 * 100 / 8],
        x_range=(2, 10),
        y_range=(900, 1100),
        horizon=500,
    )
    forecasts = raw.progressive(2 + 8 * x, 1000 + 100 * y)
    np.testing.assert_allclose(forecasts, 1000 + 100 * unit.progressive(x, y), rtol=1e-12)
    assert raw.regret_bound() == pytest.approx(100**2 * unit.regret_bound())
    assert raw.constant == pytest.approx(20 * 100 / 8**2)
    assert DyadicChaining(x_range=(0, 4), y_range=(0, 10)).lipschitz == pytest.approx(
        math.pi * 10 / 4
    )


def test_nodes_are_allocated_on_the_first_label():
    model = DyadicChaining(1, horizon=10**7, preset="paper")
    empty = model.nbytes
    assert empty < 2000
    model.learn_many(np.full(1000, 0.3), np.zeros(1000))
    model.predict_many(np.linspace(0, 1, 1000))
    assert model.n_nodes == model.shape.depth + 1
    assert model.nbytes < model.shape.max_bytes / 1000


@pytest.mark.parametrize("width", [1, 2, 40])
def test_the_stated_size_covers_the_memory_held(width):
    rng = np.random.default_rng(0)
    model = DyadicChaining(horizon=20_000)
    model.learn_many(rng.random((20_000, width)), rng.uniform(-1, 1, 20_000))
    assert 0.5 * model.shape.max_bytes < model.nbytes < 1.05 * model.shape.max_bytes


def test_without_replay_each_epoch_is_a_fresh_learner():
    x, y = sine(255)
    forecasts = DyadicChaining(preset="paper").progressive(x, y)
    for horizon in 2 ** np.arange(8):
        rows = slice(horizon - 1, 2 * horizon - 1)
        alone = DyadicChaining(preset="paper", horizon=horizon).progressive(x[rows], y[rows])
        assert np.array_equal(forecasts[rows], alone)


@pytest.mark.parametrize("max_rows", [40, 1000])
def test_replay_teaches_the_latest_rows_to_the_next_tree(max_rows):
    x, y = sine(255)
    forecasts = DyadicChaining(max_rows=max_rows).progressive(x, y)
    first = max(0, 127 - max_rows)
    alone = DyadicChaining(horizon=255).progressive(x[first:], y[first:])
    assert np.array_equal(forecasts[127:], alone[-128:])


@pytest.mark.parametrize("replay", [False, True])
def test_without_a_horizon_it_goes_on_learning_in_bounded_memory(replay):
    x, y = sine(60_000)
    model = DyadicChaining(max_bytes=50_000, replay=replay)
    model.learn_many(x[:30_000], y[:30_000])
    shape = model.shape
    model = chainreg.from_bytes(model.to_bytes())
    forecasts = model.progressive(x[30_000:], y[30_000:])
    assert model.shape == shape
    assert model.nbytes < 60_000
    assert np.mean((forecasts - 0.5 * np.sin(2 * np.pi * x[30_000:])) ** 2) < 1e-3


def test_a_full_tree_stops_growing_and_says_that_its_bound_is_void():
    rng = np.random.default_rng(0)
    X, y = rng.random((5000, 12)), rng.uniform(0.4, 0.6, 5000)
    model = DyadicChaining(horizon=100, max_bytes=30_000)
    model.learn_many(X[:100], y[:100])
    assert model.regret_bound() > 0
    model.learn_many(X[100:], y[100:])
    assert model.nbytes < 60_000
    with pytest.raises(ValueError, match="max_bytes voids"):
        chainreg.from_bytes(model.to_bytes()).regret_bound()


def test_replay_voids_the_bound():
    with pytest.raises(ValueError, match="replay voids"):
        DyadicChaining().regret_bound()
    assert DyadicChaining(horizon=10).regret_bound() == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: DyadicChaining(horizon=10**12), r"GB.*max_bytes allows 2.15 GB.*horizon"),
        (lambda: DyadicChaining(1e-12), r"experts a cell.*GB.*raise lipschitz"),
        (lambda: DyadicChaining(cells=1000, depth=30), r"GB.*lower cells or depth"),
        (lambda: HolderChaining(4, 1, horizon=10**6, preset="paper"), "GB.*lower smoothness"),
        (lambda: DyadicChaining(1e300), "finer than floating-point"),
        (lambda: DyadicChaining(1e300, x_range=(0, 1e300)), "positive and finite"),
        (lambda: DyadicChaining(0), "lipschitz"),
        (lambda: DyadicChaining(math.nan), "lipschitz"),
        (lambda: DyadicChaining(x_range=(1, 1)), "x_range"),
        (lambda: DyadicChaining(y_range=(2, 1)), "y_range"),
        (lambda: DyadicChaining(horizon=0), "horizon"),
        (lambda: DyadicChaining(cells=0), "cells"),
        (lambda: DyadicChaining(depth=-1), "depth"),
        (lambda: DyadicChaining(preset="theory"), "preset"),
        (lambda: DyadicChaining(rule="median"), "rule"),
        (lambda: DyadicChaining(max_rows=0), "max_rows"),
        (lambda: DyadicChaining(max_bytes=2**50), "max_bytes"),
        (lambda: HolderChaining(0.5), "smoothness"),
        (lambda: HolderChaining(2, derivative_bounds=[1, 1]), "derivative_bounds"),
        (lambda: HolderChaining(2, x_range=([0, 0], [1, 1])), "one feature"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_width_whose_tree_would_not_fit_is_refused_at_the_first_row():
    model = DyadicChaining(horizon=10**6, max_bytes=10**7)
    before = model.to_bytes()
    with pytest.raises(ValueError, match=r"3 features.*MB"):
        model.learn_one([0.1, 0.2, 0.3], 0.0)
    assert model.to_bytes() == before
    model.learn_one(0.1, 0.0)


def test_values_outside_the_ranges_are_errors_that_name_them():
    model = DyadicChaining(x_range=(0, 5))
    with pytest.raises(ValueError, match=r"row 1.*5.5 is outside x_range \(0, 5\)"):
        model.learn_many([5, 5.5], [0, 0])
    with pytest.raises(ValueError, match=r"outside y_range \(-1, 1\)"):
        model.learn_one(0, 1.5)
    assert model.n_rows == 0
