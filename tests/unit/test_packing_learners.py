import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.claims.single_index import single_index
from chainreg import EllipsoidPacking, LearnedMetricPacking, reference, theory

X, Y, *_ = single_index(400, 3)
METRIC = np.array([[2, 0.5, 0], [0.5, 1, 0.1], [0, 0.1, 0.05]])
LEARNERS = pytest.mark.parametrize("make", [EllipsoidPacking, LearnedMetricPacking])
PRESETS = pytest.mark.parametrize("preset", ["paper", "practical"])


@pytest.mark.parametrize("make", [EllipsoidPacking, reference.EllipsoidPacking])
def test_golden_values(make):
    model = make(preset="paper")
    forecasts = model.progressive([0, 0.5, 0.9, 0.6, -0.1, 0.8], [1, 0, 1, 0.5, 0.2, 0.4])
    assert_allclose(forecasts, [0.5, 1, 0.5, 1, 0.5, 0.75], atol=1e-12)
    assert_array_equal(model.centers, [[0], [0.9]])
    assert_array_equal(model.counts, [3, 3])


def test_each_center_lies_beyond_its_birth_radius_from_all_older_ones():
    model = EllipsoidPacking(METRIC, preset="paper")
    for t, (x, y) in enumerate(zip(X, Y, strict=True), 1):
        offsets = model.centers - x
        model.learn_one(x, y)
        gap = np.sqrt(np.sum(offsets @ model.metric * offsets, axis=1)).min(initial=np.inf)
        assert model.radius == pytest.approx(theory.packing_radius(METRIC, t))
        assert model.effective_rank == theory.effective_rank(METRIC, t)
        assert (len(model.centers) > len(offsets)) == (gap > model.radius)
        assert model.counts.sum() == t


@PRESETS
def test_scaling_the_metric_or_rotating_everything_changes_nothing(preset):
    expected = EllipsoidPacking(METRIC, preset=preset).progressive(X, Y)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    assert_array_equal(EllipsoidPacking(7 * METRIC, preset=preset).progressive(X, Y), expected)
    rotated = EllipsoidPacking(turn.T @ METRIC @ turn, preset=preset)
    assert_array_equal(rotated.progressive(X @ turn, Y), expected)


def test_a_box_is_mapped_onto_the_ball_and_the_metric_keeps_its_units():
    halves = np.array([1, 10, 1000])
    boxed = EllipsoidPacking(
        METRIC / np.outer(halves, halves), x_range=(5 - halves, 5 + halves), preset="paper"
    )
    expected = EllipsoidPacking(METRIC, preset="paper").progressive(X / np.sqrt(3), Y)
    assert_array_equal(boxed.progressive(5 + X * halves, Y), expected)


@pytest.mark.parametrize(
    ("make", "units"), [(EllipsoidPacking, 1e-20), (LearnedMetricPacking, [1e-20, 1, 1e30])]
)
def test_the_practical_learners_take_any_units(make, units):
    forecasts = make().progressive((X + 100) * units, 5e4 - 300 * Y)
    assert_allclose(forecasts[1:], 5e4 - 300 * make().progressive(X, Y)[1:], rtol=1e-12)


@LEARNERS
def test_extreme_rows_and_labels_give_finite_forecasts(make):
    rng = np.random.default_rng(0)
    values = rng.choice([-1e100, -1, 0, 1e-300, 1e-60, 1, 1e100], (300, 4))
    for rows in (values, np.sort(values, axis=0), np.zeros((300, 4)), 1e-200 * values):
        model = make()
        assert np.isfinite(model.progressive(rows[:, 1:], rows[:, 0])).all()
        assert np.isfinite(model.metric).all()


def test_the_metric_changes_only_at_the_ends_of_phases():
    model, changes = LearnedMetricPacking(), []
    model.learn_one(X[0], Y[0])
    for t in range(2, 300):
        before = model.metric
        model.learn_one(X[t - 1], Y[t - 1])
        changes += [t] * (not np.array_equal(model.metric, before))
    assert changes == [2, 6, 14, 30, 62, 126, 254]


def test_without_replay_each_phase_is_a_fresh_fixed_metric_run():
    model = LearnedMetricPacking(preset="paper", gate_count=1, step_scale=0.2)
    model.learn_many(X[:2], Y[:2])
    for start in (2, 6, 14, 30, 62, 126):
        rows = slice(start, 2 * start + 2)
        expected = EllipsoidPacking(model.metric, preset="paper").progressive(X[rows], Y[rows])
        assert expected[0] == 0.5
        assert_array_equal(model.progressive(X[rows], Y[rows]), expected)
    assert model.spectrum[-1] < 0.5


@pytest.mark.parametrize("keywords", [{}, {"relative_spectrum": True}])
def test_shut_gates_leave_the_metric_euclidean(keywords):
    model = LearnedMetricPacking(preset="paper", **keywords)
    model.learn_many(X, Y)
    assert model.gate_fraction == 0
    assert_array_equal(model.metric, np.eye(3))
    assert_allclose(model.importances, 1 / 3)


def test_past_max_rows_only_the_latest_rows_matter():
    long, short = LearnedMetricPacking(max_rows=62), LearnedMetricPacking()
    long.learn_many(X[:254], Y[:254])
    short.learn_many(X[192:254], Y[192:254])
    assert_array_equal(long.metric, short.metric)
    assert_array_equal(long.predict_many(X), short.predict_many(X))


def test_importances_are_named_and_free_of_units():
    rng = np.random.default_rng(0)
    model = LearnedMetricPacking()
    for a, b, c in rng.normal(size=(2100, 3)):
        model.learn_one({"large": 1e6 * a, "small": 1e-6 * b, "noise": c}, 2 * a + b)
    assert model.importances == pytest.approx(
        {"large": 2 / 3, "small": 1 / 3, "noise": 0}, abs=0.06
    )
    assert sum(model.importances.values()) == pytest.approx(1)


def test_learning_the_metric_cuts_the_regret_tenfold():
    data, model = single_index(100_000, 10), LearnedMetricPacking()
    learned = data.regret(model.progressive(data.X, data.y))[-1]
    euclidean = data.regret(EllipsoidPacking().progressive(data.X, data.y))[-1]
    assert learned < euclidean / 10
    assert data.degrees_off(model.metric) < 3


@LEARNERS
@pytest.mark.parametrize(
    ("keywords", "x", "y", "message"),
    [
        ({"preset": "paper"}, [0.8, 0.8, 0], 0.5, "unit ball"),
        ({"preset": "paper"}, [0, 0, 0], 1.5, r"y_range \(0, 1\)"),
        ({"x_range": (-1, [1, 1, 2])}, [0, 0, 3], 0, r"column 2.*x_range \(-1, 2\)"),
        ({}, [0, 1e101, 0], 0, "column 1.* limit"),
        ({}, [0, 0, 0], -1e101, "limit"),
        ({}, [0, np.nan, 0], 0, "column 1"),
        ({}, [0, 0], 0, "3"),
    ],
)
def test_a_bad_row_changes_nothing(make, keywords, x, y, message):
    model = make(**keywords)
    model.learn_many(X[:29], Y[:29])
    before = model.to_bytes()
    with pytest.raises(ValueError, match=message):
        model.learn_one(x, y)
    assert model.to_bytes() == before


@pytest.mark.parametrize(
    "keywords",
    [
        {"preset": "theory"},
        {"x_range": (1, 0)},
        {"x_range": (0, 1e200)},
        {"y_range": (0, 1e-200)},
        {"radius_rule": "wide"},
        {"radius_scale": 0},
        {"radius_scale": ()},
        {"radius_scale": [1, [2]]},
        {"radius_power": -1},
        {"prior": "yes"},
        {"spectrum_power": (1, np.nan)},
        {"floor_exponent": -1},
        {"trial_rows": 1},
        {"max_rows": 0},
        {"gate_radius": 0},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(keywords):
    with pytest.raises((ValueError, TypeError), match=next(iter(keywords))):
        LearnedMetricPacking(**keywords)


def test_a_metric_fixes_the_features_and_needs_their_order():
    with pytest.raises(ValueError, match="metric has 3 features, but x_range has 2"):
        EllipsoidPacking(METRIC, x_range=([0, 0], [1, 1]))
    with pytest.raises(ValueError, match="features"):
        EllipsoidPacking(METRIC).learn_one({"a": 0, "b": 0, "c": 0}, 1)
    model = EllipsoidPacking(METRIC, features=["c", "a", "b"])
    model.learn_one({"a": 1, "b": 2, "c": 3}, 1)
    assert_array_equal(model.centers, [[3, 1, 2]])


@LEARNERS
def test_an_untrained_model_shows_nothing(make):
    model = make()
    assert model.centers.shape == model.metric.shape == (0, 0)
    assert model.effective_rank == 0
