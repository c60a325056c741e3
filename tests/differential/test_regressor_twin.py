"""Regressor against its twin: each stage's saved state, then whole forecast sequences.

The core's features are float32 and the twin's float64, so they agree to about 1e-5, until a draw or
a neighbor falls within rounding of a boundary and the two go separate, equally good ways. That
happens about once in a few thousand rows, so these streams are short and fixed.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import chainreg
from chainreg import reference
from chainreg.reference.regressor_scales import standardize

FLOAT32 = 1e-3  # of the labels' spread: rounding of 1e-7, times the condition of the fit


def stream(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4)) * [1, 10, 0.1, 1] + [0, 100, 0, 0]
    return (
        X,
        np.sin(2 * X[:, 0]) + X[:, 3] * X[:, 2] * 5 + 0.1 * rng.normal(size=rows),
        np.ones(rows),
    )


def untidy(rows):
    X, y, _ = stream(rows, 1)
    rng = np.random.default_rng(2)
    X[rng.random(rows) < 0.2, 1] = np.nan
    X[20, 2], y[33] = 1e9, 1e5
    X[5::20, 3] = -9999
    flag = (rng.random(rows) < 0.5) & (np.arange(rows) > 92)
    X = np.column_stack([X, X[:, 0] + 0.05 * rng.normal(size=rows), np.ones(rows), flag])
    return X, y + flag, rng.uniform(0.5, 2, rows)


def changing(rows):
    X, y, w = stream(rows, 3)
    return X, np.where(np.arange(rows) < 320, y, 3 - y), w


def moving_on(rows):
    x = np.sort(np.random.default_rng(6).random((rows, 1)), axis=0)
    return x, np.sin(12 * x[:, 0]) + stream(rows)[1] / 20, np.ones(rows)


def constant_at_first(rows):
    X, y, w = stream(rows, 4)
    return X, np.where(np.arange(rows) < 70, 2.0, y), w


def wild(rows, where, foretold=False):
    X, y, w = stream(rows, 7)
    X[where, 1] += 50 * foretold
    y[where] = 500 + y[where] if foretold else -9999
    return X, y, w


@pytest.fixture(scope="module")
def stages():
    """The core's state and the twin's generation, between two solves."""
    X, y, w = untidy(150)
    model, twin = chainreg.Regressor(), reference.Regressor()
    model.learn_many(X, y, w)
    for row in zip(X, y, w, strict=True):
        twin.learn_one(*row)
    prefix = "learner/generation0/"
    state = {k.removeprefix(prefix): v for k, v in model._core.state().items()}
    return state, twin.generations[0], X, model


def test_label_scale(stages):
    state, generation, *_ = stages
    labels = generation.fit.labels
    for name in ("mean", "unit", "lowest", "highest"):
        assert 4 * state[f"fit/labels/{name}"] == pytest.approx(getattr(labels, name), rel=1e-10)
    assert labels.highest < 10


def test_scaler(stages):
    state, generation, *_ = stages
    inputs = generation.fit.inputs
    assert_array_equal(state["fit/scaler/ids"], [2 * i.slot + i.is_indicator for i in inputs])
    assert {i.key for i in inputs} >= {(1, True), (6, False)}
    assert_allclose(4 * state["fit/scaler/centers"], [i.center for i in inputs], rtol=1e-9)
    assert_allclose(4 / state["fit/scaler/gains"], [i.scale for i in inputs], rtol=1e-9)
    assert_allclose(state["fit/scaler/shifts"], [i.shift for i in inputs], atol=1e-6)


def test_metrics_and_packings(stages):
    state, generation, *_ = stages
    d = len(generation.fit.inputs)
    rotation = state["fit/basis/rotation"].reshape(d, -1)[:, :d]
    for k, level in enumerate(generation.fit.basis.levels):
        mapped = rotation * state[f"fit/basis/level{k}/stretches"][:d]
        metric = level.map @ level.map.T
        assert_allclose(mapped @ mapped.T, metric, atol=FLOAT32 * metric.max())
        centers = state[f"fit/basis/level{k}/centers"].reshape(d, -1)[:, : len(level.cells)].T
        assert_allclose(
            centers @ np.linalg.inv(mapped), level.cells @ np.linalg.inv(level.map), atol=1e-4
        )
        assert state[f"fit/basis/level{k}/used"] == len(level.centers)


def test_axes(stages):
    state, generation, *_ = stages
    knots = generation.fit.basis.knots
    assert_array_equal(state["fit/basis/axes/inputs"], list(knots))
    saved = state["fit/basis/axes/knots"]
    assert_allclose(saved[saved < 1e38], np.concatenate(list(knots.values())), atol=1e-5)


def test_evidence_and_ridge(stages):
    state, generation, *_ = stages
    fit = generation.fit
    assert fit.basis.contrasts.shape[1] == 1
    assert_allclose(state["fit/strengths"], list(fit.strengths.values()), rtol=FLOAT32)
    assert_allclose(state["fit/demand"], [fit.freedom[k] for k in range(3)], rtol=FLOAT32)
    # A contrast's sign is arbitrary.
    assert_allclose(np.abs(state["fit/weights"]), np.abs(fit.weights), atol=10 * FLOAT32)


def test_trackers_stacks_and_mixer(stages):
    state, generation, *_ = stages
    corrector = generation.corrector
    tracked = np.vstack([corrector.trackers.levels, corrector.trackers.slopes.T])
    assert_allclose(state["corrector/trackers/weights"], tracked.ravel(), atol=FLOAT32)
    for i, stack in enumerate(corrector.stacks):
        assert_allclose(state[f"corrector/stack{i}/weights"], stack.weights, atol=FLOAT32)
    assert_allclose(state["corrector/mixer/weights"], corrector.mixer.weights, atol=FLOAT32)


def test_gradient_is_the_slope_of_the_twins_smooth_fit(stages):
    _, generation, X, model = stages
    fit = generation.fit
    for x in X[~np.isnan(X).any(axis=1)][:3] + 0.01:
        steps = 1e-6 * np.eye(len(x))
        up, down = (fit.evaluate(standardize(fit.inputs, x + s)) for s in (steps, -steps))
        assert_allclose(model.gradient(x), fit.labels.unit * (up - down) / 2e-6, atol=10 * FLOAT32)


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (stream(220), {}),
        (stream(120, 5), {"autoregressive": True, "seed": 7}),
        (untidy(150), {"centers": 40}),
        (changing(480), {"max_rows": 64, "centers": 16}),
        (constant_at_first(150), {"centers": 16}),
        (moving_on(130), {"centers": 16}),
        (wild(200, np.s_[20::17]), {"centers": 16}),
        (wild(150, np.s_[30::19], foretold=True), {"centers": 16}),
        (wild(160, np.r_[60:75, 110:114]), {"centers": 16}),
        (wild(200, np.s_[80:], foretold=True), {"centers": 16, "max_rows": 64}),
    ],
    ids=[
        "default",
        "autoregressive",
        "untidy",
        "challenger-and-restart",
        "constant",
        "sorted",
        "codes",
        "foretold",
        "outages",
        "jump",
    ],
)
def test_forecasts_and_intervals(data, settings):
    model, twin = chainreg.Regressor(**settings), reference.Regressor(**settings)
    ours, theirs = [], []
    for x, y, w in zip(*data, strict=True):
        for learner, record in ((model, ours), (twin, theirs)):
            record.append([learner.predict_one(x), *learner.predict_interval(x, 0.8)])
            learner.learn_one(x, y, w)
    assert_allclose(ours, theirs, atol=FLOAT32, rtol=FLOAT32)
