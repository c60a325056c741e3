"""Each regret bound, at every row of random, sorted and adversarial sequences."""

import numpy as np
import pytest

from chainreg import EG, EWA, evaluate, theory

ROWS = 400
PINBALL = {"loss": "pinball", "quantile": 0.2}
SETTINGS = [
    (EWA, {"bound": 1}),
    (EWA, {"bound": 1, "rule": "substitution"}),
    (EWA, {"bound": 1, "rate": 0.05}),
    (EWA, {"bound": 1, "rate": 0.3}),
    (EWA, {"bound": 1, "loss": "absolute"}),
    (EWA, {"bound": 1, "horizon": ROWS, **PINBALL}),
    (EWA, {}),
    (EG, {"bound": 1}),
    (EG, {"bound": 1, "rate_factor": 3}),
    (EG, {"bound": 1, "horizon": ROWS // 4}),
    (EG, {"bound": 1, "rate": 0.02}),
    (EG, {"bound": 1, **PINBALL}),
    (EG, {}),
    (EG, {"loss": "absolute"}),
]


def play(model, kind, experts=5, sleeping=False):
    """Return the experts, labels, forecasts and the bound after each row."""
    rng = np.random.default_rng(0)
    X = rng.choice([-1.0, 1.0], (ROWS, experts))
    y = rng.uniform(-1, 1, ROWS)
    if kind == "sorted":
        X, y = np.tile(np.linspace(-1, 1, experts), (ROWS, 1)), np.sort(y)
    if kind == "one is right":
        y = X[:, 0].copy()
    if sleeping:
        X[:, 1:][rng.random((ROWS, experts - 1)) < 0.3] = np.nan
        X[: ROWS // 2, -1] = np.nan
    forecasts, bounds = np.empty(ROWS), np.empty(ROWS)
    for t in range(ROWS):
        forecasts[t] = model.predict_one(X[t])
        if kind == "adversarial":
            y[t] = -1.0 if forecasts[t] > 0 else 1.0
        model.learn_one(X[t], y[t])
        bounds[t] = model.regret_bound()
    return X, y, forecasts, bounds


@pytest.mark.parametrize("sleeping", [False, True])
@pytest.mark.parametrize("kind", ["random", "sorted", "adversarial", "one is right"])
@pytest.mark.parametrize(("cls", "settings"), SETTINGS, ids=str)
def test_regret_stays_under_the_bound(cls, settings, kind, sleeping):
    X, y, forecasts, bounds = play(cls(**settings), kind, sleeping=sleeping)
    loss = {name: settings[name] for name in ("loss", "quantile") if name in settings}
    comparators = list(X.T)
    if cls is EG and not sleeping:
        comparators.append(evaluate.best_mix(X, y, **loss))
    for comparator in comparators:
        assert (evaluate.regret_curve(forecasts, y, comparator, **loss) <= bounds + 1e-12).all()


def test_the_substitution_bound_is_nearly_tight():
    X, y, forecasts, bounds = play(EWA(bound=1, rule="substitution"), "one is right", experts=64)
    assert evaluate.regret_curve(forecasts, y, X[:, 0])[-1] > 0.8 * bounds[-1]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (EWA(bound=3), 8 * 9 * np.log(5)),
        (EWA(bound=3), theory.ewa_bound(5, 3)),
        (EWA(y_range=(-1, 2), rule="substitution"), theory.ewa_bound(5, 1.5, "substitution")),
        (EG(bound=2, horizon=ROWS), 16 * np.sqrt(2 * ROWS * np.log(5))),
        (EG(bound=2, horizon=50), theory.eg_bound(5, 16, ROWS, horizon=50)),
        (EG(bound=2, rate_factor=2), theory.eg_bound(5, 16, ROWS, rate_factor=2)),
        (EG(bound=2), 2 * 16 * np.sqrt(ROWS * np.log(5))),
    ],
)
def test_the_bound_is_the_formula(model, expected):
    assert play(model, "random")[3][-1] == pytest.approx(expected, rel=1e-12)


def test_a_rate_with_no_range_has_no_bound():
    with pytest.raises(ValueError, match="bound or y_range"):
        EWA(rate=0.1).regret_bound()


def test_a_million_rows_leave_finite_weights():
    rng = np.random.default_rng(0)
    model = EWA(bound=1, rule="substitution")
    forecasts = model.progressive(np.tile([-1, 0.1, 1], (10**6, 1)), rng.uniform(-1, 1, 10**6))
    assert np.abs(forecasts).max() <= 1
    assert model.weights.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda: theory.ewa_bound(0),
        lambda: theory.ewa_bound(2, rule="median"),
        lambda: theory.eg_bound(2, -1, 10),
        lambda: theory.eg_bound(2, 1, 10, horizon=0),
        lambda: theory.multi_variable_eg_bound([2, 3], [1], 10),
    ],
)
def test_theory_refuses_bad_arguments(call):
    with pytest.raises(ValueError, match="not"):
        call()
