import itertools
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize

from chainreg import MLPoly, Regressor, evaluate

LOSSES = [{}, {"loss": "absolute"}, {"loss": "pinball", "quantile": 0.8}]


def experts(rows=200):
    rng = np.random.default_rng(0)
    y = rng.normal(size=rows)
    return y[:, None] + rng.normal(size=(rows, 3)) * [1, 0.7, 2] + [0.5, -0.5, 0], y


def total(forecasts, y, **loss):
    return evaluate.loss_curve(forecasts, y, **loss)[-1]


def test_loss_curves():
    forecasts, y = [1, 2, 5], [3, 2, 4]
    assert evaluate.loss_curve(forecasts, y).tolist() == [4, 4, 5]
    assert evaluate.loss_curve(forecasts, y, loss="absolute").tolist() == [2, 2, 3]
    assert_allclose(
        evaluate.loss_curve(forecasts, y, loss="pinball", quantile=0.9), [1.8, 1.8, 1.9]
    )


def test_regret_against_values_a_function_and_a_fit():
    forecasts, y = [1, 2, 5], [3, 2, 4]
    assert evaluate.regret_curve(forecasts, y, [3, np.nan, 2]).tolist() == [4, 4, 1]
    assert evaluate.regret_curve(forecasts, y, np.sqrt, X=[9, 1, 16]).tolist() == [4, 3, 4]
    assert evaluate.regret_curve(forecasts, y, evaluate.best_constant(y)).tolist() == [4, 3, 3]


def test_regret_against_a_constant_and_a_masked_column():
    forecasts, y = [1, 2, 5], [3, 2, 4]
    assert evaluate.regret_curve(forecasts, y, 3).tolist() == [4, 3, 3]
    assert evaluate.regret_curve(forecasts, y, lambda x: 3, X=y).tolist() == [4, 3, 3]
    asleep = np.ma.array([3, 99, 2], mask=[0, 1, 0])
    assert evaluate.regret_curve(forecasts, y, asleep).tolist() == [4, 4, 1]


@pytest.mark.parametrize("loss", LOSSES)
def test_regret_against_a_fit_is_in_its_loss_unless_another_is_given(loss):
    X, y = experts()
    fit = evaluate.best_constant(y, **loss)
    regret = evaluate.regret_curve(X[:, 0], y, fit)[-1]
    assert regret == pytest.approx(total(X[:, 0], y, **loss) - fit.loss)
    regret = evaluate.regret_curve(X[:, 0], y, fit, loss="square")[-1]
    assert regret == pytest.approx(total(X[:, 0], y) - total(fit.forecasts, y))


@pytest.mark.parametrize(
    "table",
    [pd.DataFrame, pl.DataFrame, dict, lambda columns: pl.DataFrame(columns).to_dicts()],
)
def test_the_fits_take_tables_and_keep_their_names(table):
    X, y = experts()
    named = table(dict(zip("cab", X.T, strict=True)))
    assert evaluate.best_expert(named, y).name == "cab"[evaluate.best_expert(X, y).index]
    weights = dict(zip("cab", evaluate.best_mix(X, y).weights, strict=True))
    assert evaluate.best_mix(named, y).weights == pytest.approx(weights)


@pytest.mark.parametrize("loss", LOSSES)
def test_no_constant_expert_or_mix_beats_the_best(loss):
    X, y = experts()
    constant = evaluate.best_constant(y, **loss)
    assert constant.loss <= min(total(np.full(len(y), value), y, **loss) for value in y) + 1e-12
    expert = evaluate.best_expert(X, y, **loss)
    assert expert.loss == pytest.approx(min(total(column, y, **loss) for column in X.T))
    assert_array_equal(expert.forecasts, X[:, expert.index])
    mix = evaluate.best_mix(X, y, **loss)
    assert mix.weights.min() >= 0
    assert mix.weights.sum() == pytest.approx(1)
    assert mix.loss == pytest.approx(total(X @ mix.weights, y, **loss))
    for i, j in itertools.permutations(range(3), 2):  # By convexity, a local check is enough.
        moved = mix.weights.copy()
        moved[[i, j]] += np.array([-1, 1]) * min(1e-4, moved[i])
        assert mix.loss <= total(X @ moved, y, **loss) + 1e-7


@pytest.mark.parametrize("loss", LOSSES)
def test_the_best_mix_ignores_units_duplicates_and_a_wild_expert(loss):
    X, y = experts()
    expected = evaluate.best_mix(X, y, **loss)
    for scale, shift in [(1e-100, 0), (1e100, 0), (1, 6e4)]:
        mix = evaluate.best_mix(X * scale + shift, y * scale + shift, **loss)
        assert_allclose(mix.weights, expected.weights, atol=1e-6)
    wild = 1e12 * np.random.default_rng(1).normal(size=len(y))
    assert evaluate.best_mix(np.c_[X, X, wild], y, **loss).loss <= expected.loss * (1 + 1e-8)
    assert evaluate.best_mix(np.c_[X, y], y, **loss).loss == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("lipschitz", [1e-6, 0.5, 5, 1e9])
@pytest.mark.parametrize("design", ["uniform", "grid", "clustered", "skewed"])
def test_the_lipschitz_fit_is_that_of_bounded_least_squares(design, lipschitz):
    rng = np.random.default_rng(0)
    x = {
        "uniform": rng.random(80),
        "grid": rng.integers(0, 10, 80) / 10,
        "clustered": rng.integers(0, 3, 80) + 1e-9 * rng.random(80),
        "skewed": rng.lognormal(0, 4, 80),
    }[design]
    y = np.sin(8 * x) + 0.3 * rng.normal(size=80)
    fit = evaluate.best_lipschitz(x, y, lipschitz)
    # The unknowns are the first value and the step to each later knot.
    limits = np.r_[np.inf, lipschitz * np.diff(fit.knots)]
    steps = (x[:, None] >= fit.knots).astype(float)
    other = optimize.lsq_linear(
        steps, y, (-limits, limits), method="bvls", tol=1e-14, max_iter=9999
    )
    assert fit.loss == pytest.approx(2 * other.cost, abs=1e-6)
    assert (np.abs(np.diff(fit.values)) <= limits[1:] + 1e-14).all()
    assert_array_equal(fit(x), fit.forecasts)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_lipschitz_fit_at_its_extremes(loss):
    X, y = experts()
    flat = evaluate.best_constant(y, **loss).loss
    assert evaluate.best_lipschitz(X[:, 0], y, 0, **loss).loss == pytest.approx(flat)
    assert evaluate.best_lipschitz(np.ones(len(y)), y, 3, **loss).loss == pytest.approx(flat)
    free = evaluate.best_lipschitz(X[:, 0], y, 1e9, y_range=(0, 1), **loss)
    assert free.loss == pytest.approx(total(y.clip(0, 1), y, **loss))
    assert evaluate.best_lipschitz([0], [7], 1, **loss)(3) == 7


@pytest.mark.parametrize("delay", [0, 1, 7, 10**9])
def test_a_delayed_forecast_sees_only_the_labels_that_have_come(delay):
    X, y = experts(rows=30)
    model = MLPoly()
    forecasts = evaluate.progressive(model, X, y, delay=delay)
    for t in range(len(y)):
        known = max(t - delay, 0)
        earlier = MLPoly()
        earlier.learn_many(X[:known], y[:known])
        assert forecasts[t] == earlier.predict_one(X[t])
    whole = MLPoly()
    whole.learn_many(X, y)
    assert model.to_bytes() == whole.to_bytes()


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.record_batch,
        dict,
        lambda columns: pd.DataFrame(columns).to_records(index=False),
        lambda columns: iter(pl.DataFrame(columns).to_dicts()),
    ],
)
def test_a_delay_takes_tables(table):
    X, y = experts(rows=30)
    named = evaluate.progressive(MLPoly(), table(dict(zip("abc", X.T, strict=True))), y, delay=2)
    assert_array_equal(named, evaluate.progressive(MLPoly(), X, y, delay=2))


def test_a_delay_takes_categories_datetimes_and_late_features():
    X, y = experts(rows=120)
    rows = [
        {"x": x, "shop": "abc"[t % 3], "at": datetime(2024, 1, 1) + timedelta(hours=t)}
        | ({"late": late} if t > 40 else {})
        for t, (x, late, _) in enumerate(X)
    ]
    model, by_row = Regressor(), Regressor()
    for t, forecast in enumerate(evaluate.progressive(model, rows, y, delay=3)):
        assert forecast == by_row.predict_one(rows[t])
        if t >= 3:
            by_row.learn_one(rows[t - 3], y[t - 3])
    by_row.learn_many(rows[-3:], y[-3:])
    assert model.to_bytes() == by_row.to_bytes()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: evaluate.loss_curve([1, 2], [1]), "2 rows"),
        (lambda: evaluate.loss_curve([1, np.nan], [1, 2]), "row 1"),
        (lambda: evaluate.loss_curve([1], [1], loss="pinball"), "quantile"),
        (lambda: evaluate.regret_curve([1], [1], np.sin), "X="),
        (lambda: evaluate.best_constant([]), "empty"),
        (lambda: evaluate.best_constant(["1", "2"]), "row 0.*number"),
        (lambda: evaluate.best_constant(np.ma.array([1, 99], mask=[0, 1])), "row 1.*nan"),
        (lambda: evaluate.best_expert({"a": [1], "b": ["2"]}, [1]), "column 'b'.*number"),
        (lambda: evaluate.best_expert([{"a": 1, "b": 2}, {"a": 1}], [1, 2]), "row 1, column 'b'"),
        (lambda: evaluate.best_lipschitz([1], [1], "1"), "lipschitz"),
        (lambda: evaluate.best_mix([[1, np.nan]], [1]), "row 0, column 1"),
        (lambda: evaluate.best_lipschitz([[1, 2]], [1], 1), "one dimension"),
        (lambda: evaluate.best_lipschitz([1], [1], -1), "lipschitz"),
        (lambda: evaluate.progressive(MLPoly(), [[1]], [1], delay=-1), "delay"),
        (lambda: evaluate.progressive(MLPoly(), [[1]], [1, 2], delay=1), "1 rows"),
        (lambda: evaluate.progressive(MLPoly, [[1]], [1]), "learner"),
        (lambda: evaluate.progressive(MLPoly(), [[1], [np.inf]], [1, 2], delay=1), "row 1"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()


def test_a_bad_row_under_a_delay_changes_nothing():
    (X, y), model = experts(rows=30), MLPoly()
    X[29, 1] = np.inf
    with pytest.raises(ValueError, match="row 29, column 1"):
        evaluate.progressive(model, X, y, delay=3)
    assert model.to_bytes() == MLPoly().to_bytes()
