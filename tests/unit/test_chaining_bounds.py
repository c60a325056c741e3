"""The guarantees of the chaining learners, on easy and hostile sequences."""

import numpy as np
import pytest

import chainreg
from chainreg import ChainingEWA, DyadicChaining, HolderChaining, NetEWA, evaluate, theory

ROWS = 2000
SEQUENCES = pytest.mark.parametrize("order", ["random", "sorted", "constant"])
LABELS = pytest.mark.parametrize("labels", ["random", "adversarial", "clean"])


def play(model, order, labels, target, width=1):
    """Return the rows, the labels and the model's loss. "clean" labels are `target` itself."""
    rng = np.random.default_rng(1)
    X = rng.integers(0, 101, (ROWS, width)) / 100
    X = {"random": X, "sorted": np.sort(X, axis=0), "constant": np.full_like(X, 0.37)}[order]
    y = target(X[:, 0]) if labels == "clean" else rng.choice([-1.0, 1.0], ROWS)
    loss = 0.0
    for t, x in enumerate(X):
        forecast = model.predict_one(x)
        if labels == "adversarial":
            y[t] = -1.0 if forecast > 0 else 1.0
        model.learn_one(x, y[t])
        loss += (y[t] - forecast) ** 2
    return X, y, loss


def assert_within(bound, loss, best, y, labels):
    assert loss - best <= bound
    if labels == "clean":
        assert y @ y - best > bound, "the bound is too loose here to catch a forecast of 0"


def least_loss(candidates, y):
    return ((candidates - y[:, None]) ** 2).sum(axis=0).min()


@SEQUENCES
@LABELS
@pytest.mark.parametrize(
    "keywords",
    [
        {"preset": "paper", "horizon": ROWS},
        {"horizon": ROWS, "rate_factor": 2.0},
        {"horizon": ROWS // 10},
        {"replay": False},
    ],
)
def test_dyadic_chaining_against_the_best_lipschitz_fit(order, labels, keywords):
    model = DyadicChaining(1.0, **keywords)
    X, y, loss = play(model, order, labels, lambda x: 1 - np.abs(x - 0.4))
    best = evaluate.best_lipschitz(X[:, 0], y, 1.0, y_range=(-1, 1))
    assert_within(model.regret_bound(), loss, best.loss, y, labels)


@SEQUENCES
@LABELS
@pytest.mark.parametrize("smoothness", [0.75, 1.5, 2, 3])
def test_holder_chaining_against_sines(order, labels, smoothness):
    """sin(x + phase) has derivatives within 1, each Hölder with constant 1 on [0, 1]."""
    model = HolderChaining(smoothness, 1.0, horizon=ROWS)
    X, y, loss = play(model, order, labels, lambda x: np.sin(x + 0.8))
    waves = np.sin(X + np.linspace(0, 2 * np.pi, 40, endpoint=False))
    candidates = np.hstack([y[:, None] if labels == "clean" else 0 * X, waves, waves / 8])
    assert_within(model.regret_bound(), loss, least_loss(candidates, y), y, labels)


@SEQUENCES
@LABELS
@pytest.mark.parametrize("width", [2, 3])
def test_dyadic_chaining_on_several_features(order, labels, width):
    model = DyadicChaining(0.25, horizon=ROWS)
    X, y, loss = play(model, order, labels, lambda x: 1 - x / 4, width)
    candidates = np.hstack([level - X / 4 for level in np.linspace(-0.75, 1, 15)])
    assert_within(model.regret_bound(), loss, least_loss(candidates, y), y, labels)


@SEQUENCES
@LABELS
@pytest.mark.parametrize(
    "make",
    [
        lambda nets: ChainingEWA(nets, horizon=ROWS, preset="paper"),
        lambda nets: ChainingEWA(nets),
        lambda nets: NetEWA(nets.nets[-1]),
    ],
)
def test_nets_against_a_fine_grid_of_distances(order, labels, make):
    hierarchy = chainreg.distance_hierarchy(2, 6)
    model = make(hierarchy)
    X, y, loss = play(model, order, labels, lambda x: np.abs(x - 0.95))
    plain = isinstance(model, NetEWA)
    bound = model.regret_bound(hierarchy.radius) if plain else model.regret_bound()
    assert_within(bound, loss, least_loss(np.abs(X - np.linspace(0, 1, 501)), y), y, labels)


@LABELS
def test_chaining_ewa_against_the_best_mix_and_lipschitz_fit(labels):
    net = chainreg.Net(lambda X: np.hstack([X, 1 - X, -np.ones_like(X)]), 3)
    model = ChainingEWA(chainreg.convex_hierarchy(net, depth=4))
    X, y, loss = play(model, "random", labels, lambda x: 0.1 * x - 0.9)
    assert_within(model.regret_bound(), loss, evaluate.best_mix(net(X), y).loss, y, labels)
    model = ChainingEWA(chainreg.lipschitz_hierarchy(0.25, segments=1, depth=2))
    X, y, loss = play(model, "random", labels, lambda x: 1 - x / 4)
    best = evaluate.best_lipschitz(X[:, 0], y, 0.25)
    assert_within(model.regret_bound(), loss, best.loss, y, labels)


def test_regret_on_a_noisy_sine_grows_slowly():
    horizons, regrets = [1000, 10_000, 100_000], []
    for horizon in horizons:
        rng = np.random.default_rng(horizon)
        x = rng.random(horizon)
        truth = 0.5 * np.sin(2 * np.pi * x)
        y = truth + rng.uniform(-0.5, 0.5, horizon)
        forecasts = DyadicChaining(np.pi, horizon=horizon, preset="paper").progressive(x, y)
        regrets.append(np.sum((y - forecasts) ** 2 - (y - truth) ** 2))
    assert np.polyfit(np.log(horizons), np.log(regrets), 1)[0] < 0.45


@pytest.mark.parametrize(
    ("horizon", "sizes", "bound"),
    [(1000, (10, 4, 20), 345.8), (10_000, (22, 5, 44), 906.5), (100_000, (47, 6, 94), 2252.9)],
)
def test_known_shapes_and_bounds(horizon, sizes, bound):
    shape = theory.tree_shape(horizon)
    assert (shape.cells, shape.depth, shape.experts) == sizes
    assert theory.tree_bound(shape, horizon) == pytest.approx(bound, abs=0.05)
    model = DyadicChaining(1, horizon=horizon, preset="paper")
    model.learn_many(np.zeros(horizon), np.zeros(horizon))
    assert model.regret_bound() == theory.tree_bound(shape, horizon)


def test_the_bound_without_a_horizon_sums_the_epochs():
    model = DyadicChaining(1, preset="paper")
    for rows in range(1, 70):
        model.learn_one(0.5, 0.0)
        total = theory.doubling_bound(lambda T, t: theory.tree_bound(theory.tree_shape(T), t), rows)
        assert model.regret_bound() == pytest.approx(total)
    assert theory.doubling_bound(lambda T, t: t, 1000) == 1000
