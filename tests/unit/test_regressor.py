"""What Regressor promises: accuracy, invariances, weights, intervals, explanations and bounds."""

import copy
import datetime as dt
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from chainreg import Regressor
from tests import helpers
from tests.helpers import friedman, late_error


def trained(X, y, **settings):
    return helpers.trained(Regressor(**settings), X, y)


def generations(model):
    return model._core.state()["learner/generations"]


class TestAccuracy:
    def test_a_smooth_function_is_learned_to_below_the_noise(self):
        assert late_error(*friedman(4000, d=10)) < 0.002

    def test_more_centers_fit_a_hard_function_better(self):
        X = np.random.default_rng(0).random((4000, 3))
        y = np.sin(8 * X).prod(axis=1)
        assert late_error(X, y, y, centers=320) < 0.5 * late_error(X, y, y, centers=16)

    def test_autoregressive_keeps_up_with_a_random_walk(self):
        rng = np.random.default_rng(0)
        X, y = rng.normal(size=(3000, 3)), rng.normal(size=3000).cumsum()
        assert np.mean((Regressor(autoregressive=True).progressive(X, y) - y)[100:] ** 2) < 1.1

    def test_missing_values_that_carry_the_signal(self):
        X, y, clean = friedman(3000)
        X[X[:, 3] > 0.8, 3] = np.nan
        assert late_error(X, y, clean) < 0.01


class TestInvariance:
    @pytest.mark.parametrize("scale", [2.0**-900, 2.0**-50, -1.0, 2.0**900])
    def test_scaling_labels_scales_forecasts(self, scale):
        X, y, _ = friedman(600)
        assert_allclose(
            Regressor().progressive(X, scale * y) / scale, Regressor().progressive(X, y), atol=1e-3
        )

    def test_shifting_labels_shifts_forecasts(self):
        X, y, _ = friedman(600)
        shifted = Regressor().progressive(X, y + 1e6) - 1e6
        assert_allclose(shifted[1:], Regressor().progressive(X, y)[1:], atol=1e-3)

    def test_units_of_features_and_weights_change_nothing(self):
        X, y, _ = friedman(600)
        scales = 2.0 ** np.array([-900, -50, 0, 70, 900])
        scaled = Regressor().progressive(X * scales, y, np.full(600, 2.0**-400))
        assert_array_equal(scaled, Regressor().progressive(X, y))

    @pytest.mark.parametrize("per_second", [1, 1e9])
    def test_timestamps_work_as_features(self, per_second):
        t = np.random.default_rng(0).uniform(0, 3600, 2000)
        y = np.sin(t / 300)
        assert late_error((1.7e9 + t) * per_second, y, y) < 1e-4

    def test_constant_columns_change_nothing_and_take_no_room(self):
        X, y, _ = friedman(2000)
        narrow, wide = Regressor(), Regressor()
        padded = np.column_stack([X, np.full((2000, 1000), 7.0)])
        assert_array_equal(wide.progressive(padded, y), narrow.progressive(X, y))
        assert wide.nbytes < narrow.nbytes + 250 * 1000


class TestWeights:
    def test_zero_changes_nothing(self):
        X, y, _ = friedman(400)
        w, model = np.arange(400) % 3 > 0, Regressor()
        model.learn_many(X, y, w)
        assert model.to_bytes() == trained(X[w], y[w]).to_bytes()

    @pytest.mark.parametrize("w", [-1, np.nan, np.inf])
    def test_a_bad_weight_is_refused(self, w):
        with pytest.raises(ValueError, match="weight"):
            Regressor().learn_one([1.0], 2.0, w)

    def test_forecasts_approach_the_weighted_mean(self):
        rng = np.random.default_rng(0)
        X, y = rng.random((4000, 2)), rng.integers(0, 2, 4000)
        assert Regressor().progressive(X, y, 1 + 3 * y)[-1000:].mean() == pytest.approx(
            0.8, abs=0.03
        )

    def test_light_rows_hardly_count(self):
        X, y, clean = friedman(4000)
        junk = np.random.default_rng(1).random(4000) < 0.3
        assert late_error(X, np.where(junk, 30 - y, y), clean, w=np.where(junk, 1e-9, 1)) < 0.003


def covered(model, X, y, coverage):
    inside = []
    for start in range(0, len(y), 10):
        rows = slice(start, start + 10)
        lower, upper = model.predict_interval_many(X[rows], coverage)
        inside.extend((lower <= y[rows]) & (y[rows] <= upper))
        model.learn_many(X[rows], y[rows])
    return np.array(inside)


class TestIntervals:
    @pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
    def test_coverage_under_heavy_tails(self, coverage):
        X, _, clean = friedman(6000)
        y = clean + np.random.default_rng(1).standard_t(3, 6000)
        assert covered(Regressor(), X, y, coverage)[100:].mean() == pytest.approx(
            coverage, abs=0.02
        )

    def test_they_widen_where_the_noise_is_larger(self):
        rng = np.random.default_rng(0)
        x = rng.random(5000)
        model = trained(x, 3 * x + np.where(x > 0.5, 1, 0.1) * rng.normal(size=5000))
        lower, upper = model.predict_interval_many(np.linspace(0, 1, 100))
        assert (upper - lower)[60:].mean() > 3 * (upper - lower)[:40].mean()

    def test_they_recover_after_a_change(self):
        X, _, clean = friedman(5000)
        y = clean + np.repeat([0.1, 3], [3000, 2000]) * np.random.default_rng(1).normal(size=5000)
        assert covered(Regressor(), X, y, 0.9)[3100:].mean() == pytest.approx(0.9, abs=0.03)

    def test_rows_and_batches_agree_and_surround_the_forecast(self):
        X, y, _ = friedman(600)
        model = trained(X, y)
        lower, upper = model.predict_interval_many(X, 0.8, n_jobs=2)
        assert_array_equal(model.predict_interval(X, 0.8), (lower, upper))
        assert model.predict_interval(X[5], 0.8) == (lower[5], upper[5])
        assert_allclose((lower + upper) / 2, model.predict_many(X))

    @pytest.mark.parametrize("every", [1, 7, 300])
    def test_asking_along_the_way_changes_nothing(self, every):
        X, y, _ = friedman(3300)
        asked, quiet = Regressor(), Regressor()
        for i, (x, label) in enumerate(zip(X, y, strict=True)):
            if i % every == 0:
                asked.predict_interval(x)
            if i % 401 == 60:
                fresh = copy.deepcopy(quiet)
                for coverage in (0.01, 0.5, 0.9, 0.9999):
                    assert asked.predict_interval(x, coverage) == fresh.predict_interval(
                        x, coverage
                    )
            asked.learn_one(x, label)
            quiet.learn_one(x, label)

    def test_they_are_infinite_before_any_error_is_known(self):
        assert Regressor().predict_interval([1.0]) == (-np.inf, np.inf)

    @pytest.mark.parametrize("coverage", [0, 1, 90, np.nan])
    def test_a_bad_coverage_is_refused(self, coverage):
        with pytest.raises(ValueError, match="coverage"):
            Regressor().predict_interval([1.0], coverage)


class TestExplanations:
    def test_they_are_in_the_users_units(self):
        rng = np.random.default_rng(0)
        scales = np.array([1000, 0.001, 1, 1])
        Z = rng.normal(size=(3000, 4))
        model = trained(Z * scales, 50 * np.tanh(0.6 * Z[:, 0] + 0.2 * Z[:, 1]))
        assert_allclose(model.gradient(np.zeros(4)) * scales, [30, 10, 0, 0], atol=2)
        assert_allclose(model.importances, [0.75, 0.25, 0, 0], atol=0.04)
        leading = np.linalg.eigh(model.metric * np.outer(scales, scales))[1][:, -1]
        assert abs(leading @ [3, 1, 0, 0]) / np.sqrt(10) > 0.99

    def test_a_category_and_a_near_duplicate_get_their_share_only(self):
        rng = np.random.default_rng(0)
        a, b, kind = rng.normal(size=4000), rng.normal(size=4000), rng.integers(0, 2, 4000)
        table = {"a": a, "b": b, "rounded": b.round(3), "kind": ["uv"[k] for k in kind]}
        shares = trained(table, 3 * a + 2 * kind + 0.1 * rng.normal(size=4000)).importances
        assert shares == pytest.approx({"a": 0.75, "b": 0, "rounded": 0, "kind": 0.25}, abs=0.08)

    def test_named_models_answer_by_name(self):
        start = dt.datetime(2020, 1, 1)
        rows = [
            {"x": i % 7, "kind": "ab"[i % 2], "t": start + dt.timedelta(hours=i)}
            for i in range(200)
        ]
        model = trained(rows, [2.0 * row["x"] for row in rows])
        slopes = model.gradient({**rows[3], "new": 1.0})
        assert slopes == pytest.approx({"x": 2, "kind": 0, "t": 0}, abs=0.3)
        assert model.metric.shape == (3, 3)
        assert not model.metric[model.features.index("kind")].any()

    def test_before_any_data(self):
        assert Regressor().importances.shape == (0,)
        assert Regressor().metric.shape == (0, 0)
        assert_array_equal(Regressor().gradient([1, 2]), [0, 0])
        assert Regressor().gradient({"a": 1}) == {}
        assert Regressor(features=["a", "b"]).gradient([1, 2]) == {"a": 0, "b": 0}
        assert Regressor(features=["a", "b"]).importances == {"a": 0.5, "b": 0.5}


class TestBounds:
    def test_small_models_are_small(self):
        assert len(pickle.dumps(Regressor())) < 4000
        assert trained(*friedman(100, d=10)[:2]).nbytes < 250_000

    def test_memory_stops_growing_and_learning_goes_on(self):
        X, y, clean = friedman(40_000, noise=2)
        model = Regressor(max_rows=1024, centers=32)
        early, size = model.progressive(X[:20_000], y[:20_000]), model.nbytes
        late = model.progressive(X[20_000:], y[20_000:])
        assert model.nbytes < 1.1 * size
        assert np.mean((late - clean[20_000:]) ** 2) < 0.7 * np.mean(
            (early - clean[:20_000])[1024:2048] ** 2
        )

    def test_a_full_window_follows_inputs_to_a_new_region(self):
        rng = np.random.default_rng(0)
        X = rng.random((12_000, 2)) + np.clip(np.arange(12_000) / 1000 - 4, 0, 5)[:, None]
        y = np.sin(4 * X[:, 0]) * np.cos(3 * X[:, 1])
        assert late_error(X, y + 0.2 * rng.normal(size=12_000), y, max_rows=1024) < 0.05

    def test_restarts_never_run_out_and_old_learners_are_retired(self):
        X, y, clean = friedman(15_000)
        signs, model = (-1) ** (np.arange(15_000) // 1000), Regressor(centers=32)
        forecasts = model.progressive(X, signs * y)
        assert np.mean((forecasts - signs * clean)[-500:] ** 2) < 0.02 * clean.var()
        assert generations(model) == 1

    def test_resuming_with_two_generations(self):
        X, y, _ = friedman(900)
        y[600:] *= -1
        model = trained(X[:640], y[:640])
        assert generations(model) == 2
        copy = pickle.loads(pickle.dumps(model))
        assert_array_equal(copy.progressive(X[640:], y[640:]), model.progressive(X[640:], y[640:]))

    def test_too_many_features_are_refused(self):
        Regressor().learn_one(np.zeros(2000), 0)
        with pytest.raises(ValueError, match=r"2,?000"):
            Regressor().learn_one(np.zeros(2001), 0)

    @pytest.mark.parametrize(
        ("name", "value"),
        [("max_rows", 63), ("centers", 2049), ("seed", -1), ("autoregressive", 1)],
    )
    def test_a_bad_setting_is_named(self, name, value):
        with pytest.raises((TypeError, ValueError), match=name):
            Regressor(**{name: value})
