import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import chainreg
from chainreg import BOA, EG, EWA, FixedShare, MLPoly, evaluate, reference

GOLDEN = {
    "MLPoly": [1.71724138, 2.14296840, 2],
    "BOA": [1.30005969, 2.57555706, 2.46039623],
    "EG": [1.76740787, 2.01020730, 2.04919225],
    "EWA": [1.41568906, 2.29558895, 2.04769970],
    "FixedShare": [1.88370393, 1.76194480, 2.47716388],
}
LOSSES = [{}, {"loss": "absolute"}, {"loss": "pinball", "quantile": 0.8}]
every_class = pytest.mark.parametrize("cls", [EWA, EG, FixedShare, BOA, MLPoly])
every_loss = pytest.mark.parametrize("loss", LOSSES, ids=["square", "absolute", "pinball"])


def stream(rows=300, experts=4, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=rows)
    return y[:, None] + rng.normal(size=(rows, experts)) * rng.uniform(0.3, 2, experts), y


@pytest.mark.parametrize("package", [chainreg, reference])
@pytest.mark.parametrize("name", GOLDEN)
def test_golden_values(package, name):
    X, y = [(1, 2, 4), (2, 1, 3), (0, 3, 1), (2, 2, 5)], [2, 1, 2, 3]
    assert_allclose(getattr(package, name)().progressive(X, y), [7 / 3, *GOLDEN[name]], atol=1e-8)


@every_class
@every_loss
def test_raw_units_settle_on_the_best_expert_or_mix(cls, loss):
    forecasts = cls(**loss).progressive([[950, 1150]] * 5000, [1000] * 5000)
    assert forecasts.min() >= 950
    assert forecasts.max() <= 1150
    if cls is EWA:
        assert forecasts[-1] == pytest.approx(1150 if "quantile" in loss else 950, abs=0.01)
    else:
        assert forecasts[-500:].mean() == pytest.approx(1000, abs=3 if loss else 0.5)


@every_class
@every_loss
@pytest.mark.parametrize("power", [-996, -300, 16, 300, 996, 1020])
def test_scaling_by_a_power_of_two_scales_the_forecasts(cls, loss, power):
    X, y = stream()
    X[:100, 3] = np.nan
    plain, scaled = cls(**loss), cls(**loss)
    forecasts = scaled.progressive(np.ldexp(X, power), np.ldexp(y, power))
    assert_allclose(np.ldexp(forecasts, -power), plain.progressive(X, y), atol=1e-12)
    assert_allclose(scaled.weights, plain.weights, atol=1e-12)


@pytest.mark.parametrize("scale", [2.0**-996, 2.0**996])
@pytest.mark.parametrize("make", [EG, EWA, lambda bound: EWA(bound=bound, rule="substitution")])
def test_a_bound_works_at_any_scale(make, scale):
    X, y = stream()
    forecasts = make(bound=5 * scale).progressive(X * scale, y * scale)
    assert_allclose(forecasts / scale, make(bound=5).progressive(X, y), atol=1e-12)


@every_class
@every_loss
def test_wild_magnitudes_leave_forecasts_in_the_span_and_a_state_that_loads(cls, loss):
    rng = np.random.default_rng(1)
    for ordered in (False, True):
        powers = rng.uniform(-323, 308.2, (200, 6))
        if ordered:
            powers = np.sort(powers, axis=None).reshape(200, 6)
        values = 10.0**powers * rng.choice([-1, 0, 1], (200, 6))
        model = cls(**loss)
        for block in np.split(values, 20):
            X, y = block[:, 1:], block[:, 0]
            copy = pickle.loads(pickle.dumps(model))
            forecasts = model.progressive(X, y)
            assert_array_equal(copy.progressive(X, y), forecasts)
            assert ((X.min(axis=1) <= forecasts) & (forecasts <= X.max(axis=1))).all()
            assert model.weights.min() >= 0
            assert model.weights.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("rate", [1e-300, 1.0, 1e300])
@pytest.mark.parametrize("scale", [1e-300, 1.0, 1e300])
@pytest.mark.parametrize("cls", [EWA, EG, FixedShare])
def test_any_rate_leaves_weights_that_sum_to_one(cls, scale, rate):
    X, y = stream()
    X[::3, 0] = np.nan
    model = cls(rate=rate)
    assert np.isfinite(model.progressive(X * scale, y * scale)).all()
    assert pickle.loads(pickle.dumps(model)).weights.sum() == pytest.approx(1)


@every_class
def test_a_late_expert_is_one_that_slept_until_it_came(cls):
    X, y = stream(experts=11)
    X[:50, 2:] = X[:120, 9:] = np.nan
    rows = [{f"e{k:02}": p for k, p in enumerate(row) if not np.isnan(p)} for row in X]
    expected = cls().progressive(X, y)
    assert_allclose(cls().progressive(rows, y), expected, atol=1e-12)
    model = cls()
    for row, label, forecast in zip(rows, y, expected, strict=True):
        assert model.predict_one(row) == pytest.approx(forecast, abs=1e-12)
        model.learn_one(row, label)
    assert sum(model.weights.values()) == pytest.approx(1)


@every_class
def test_forecasting_with_an_unknown_expert_changes_nothing(cls):
    model = cls()
    model.learn_many([{"a": 1.0, "b": 3.0}] * 5, [2.5] * 5)
    before = model.to_bytes()
    assert model.predict_one({"new": 7.0}) == 7
    assert 1 <= model.predict_one({"a": 1.0, "b": 3.0} | dict.fromkeys(range(20), 2.0)) <= 3
    assert model.to_bytes() == before


@every_class
def test_an_expert_that_never_wakes_has_no_effect(cls):
    X, y = stream()
    model = cls()
    forecasts = model.progressive(np.column_stack([X, np.full(len(y), np.nan)]), y)
    assert_array_equal(forecasts, cls().progressive(X, y))
    assert model.weights[-1] == 0


@every_class
def test_a_good_newcomer_is_taken_up_and_a_bad_one_is_not(cls):
    X, y = stream(rows=2000)

    def errors_with(newcomer):
        late = np.where(np.arange(2000) < 1000, np.nan, newcomer)
        return (cls().progressive(np.column_stack([X, late]), y) - y) ** 2

    alone = errors_with(np.nan)[1500:].mean()
    assert errors_with(y + 0.01)[1500:].mean() < alone / 2
    assert errors_with(y + 100)[1500:].mean() < 2 * alone


@every_class
def test_with_all_asleep_the_forecast_is_the_mean_label(cls):
    model, asleep = cls(), [np.nan, np.nan]
    assert_allclose(
        model.progressive([asleep, [5, 6], asleep, asleep], [1, 2, 6, 0]), [0, 5.5, 1.5, 3]
    )


@every_class
def test_one_expert_is_echoed(cls):
    X, y = stream(experts=1)
    assert_array_equal(cls().progressive(X, y), X[:, 0])


@every_class
def test_weights_make_the_forecast(cls):
    X, y = stream()
    model = cls()
    model.learn_many(X, y)
    assert model.predict_one(X[0]) == pytest.approx(model.weights @ X[0], abs=1e-12)
    assert cls(features=["a", "b"]).weights == {"a": 0.5, "b": 0.5}


def test_boa_is_not_captured_by_an_expert_that_equals_the_first_forecast_up_to_rounding():
    X = np.tile([0.1, 0.2, 0.3], (60, 1))
    assert BOA().progressive(X, np.full(60, 0.29))[-1] == pytest.approx(0.29, abs=0.01)


@pytest.mark.parametrize("cls", [EG, FixedShare, BOA, MLPoly])
def test_the_pinball_loss_finds_its_quantile(cls):
    y = np.random.default_rng(0).normal(size=20_000)
    forecasts = cls(loss="pinball", quantile=0.9).progressive(np.tile([-3, 3], (len(y), 1)), y)
    assert (y < forecasts)[5000:].mean() == pytest.approx(0.9, abs=0.01)


def test_fixed_share_follows_a_change_of_expert():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    y = np.concatenate([X[:1000, 0], X[1000:, 1]]) + 0.1 * rng.normal(size=2000)
    assert (
        evaluate.loss_curve(FixedShare().progressive(X, y), y)[-1]
        < evaluate.best_mix(X, y).loss / 10
    )


def test_a_range_clips_forecasts_and_refuses_labels():
    model = EWA(y_range=(0, 10))
    assert model.predict_one([-50, 30]) == model.predict_one([np.nan, np.nan]) == 5
    with pytest.raises(ValueError, match="y_range"):
        model.learn_one([1, 2], 11)
    with pytest.raises(ValueError, match="bound"):
        EG(bound=1).learn_one([1, 2], -1.5)


@pytest.mark.parametrize(
    ("cls", "settings", "cause"),
    [
        (MLPoly, {"loss": "huber"}, "loss"),
        (MLPoly, {"loss": None}, "loss"),
        (BOA, {"loss": "pinball"}, "quantile"),
        (BOA, {"loss": "pinball", "quantile": 1}, "quantile"),
        (BOA, {"quantile": 0.5}, "pinball"),
        (BOA, {"gradient_trick": "no"}, "gradient_trick"),
        (EWA, {"bound": 0}, "bound"),
        (EWA, {"bound": 1, "y_range": (0, 1)}, "not both"),
        (EWA, {"y_range": (1, 0)}, "y_range"),
        (EWA, {"rule": "substitution"}, "needs a bound"),
        (EWA, {"rule": "substitution", "bound": 1, "loss": "absolute"}, "square"),
        (EWA, {"rate": np.nan}, "rate"),
        (EG, {"horizon": 100}, "horizon"),
        (EG, {"bound": 1, "horizon": 0}, "horizon"),
        (EG, {"rate_factor": 2}, "rate_factor"),
        (FixedShare, {"share": 1.5}, "share"),
    ],
)
def test_a_bad_setting_is_named(cls, settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        cls(**settings)
