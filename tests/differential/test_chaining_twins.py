"""The chaining learners against their twins, forecast by forecast."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chainreg
from chainreg.reference import chaining as reference
from chainreg.reference.weights import MultiVariableEG, combine

ROUNDING = 1e-12
PRESETS = st.sampled_from(["practical", "paper"])
RULES = st.sampled_from([None, "mean", "substitution"])
Y_RANGES = st.sampled_from([(-1, 1), (0, 1), (-3.0, 40.0)])
SEEDS = st.integers(0, 2**32)
ORDERS = st.sampled_from(["random", "sorted", "constant", "ends"])
TREE_KEYWORDS = st.fixed_dictionaries(
    {
        "x_range": st.sampled_from([(0, 1), (-2.0, 1.0)]),
        "y_range": Y_RANGES,
        "horizon": st.none() | st.integers(1, 300),
        "preset": PRESETS,
        "cells": st.none() | st.integers(1, 4),
        "depth": st.none() | st.integers(0, 4),
        "cell_scale": st.sampled_from([None, 0.5]),
        "rate_factor": st.sampled_from([None, 0.5, 2.0]),
        "rule": RULES,
        "replay": st.sampled_from([None, True, False]),
        "max_rows": st.sampled_from([1, 11, 1000]),
    }
)


def stream(seed, order, width, x_range, y_range, rows=70):
    rng = np.random.default_rng(seed)
    unit = rng.random((rows, width))
    unit = {
        "random": unit,
        "sorted": np.sort(unit, axis=0),
        "constant": np.tile(unit[0], (rows, 1)),
        "ends": unit.round(),
    }[order]
    low, high = map(np.asarray, x_range)
    labels = np.clip(unit[:, 0] + rng.uniform(-0.5, 0.5, rows), 0, 1)
    return low + (high - low) * unit, y_range[0] + (y_range[1] - y_range[0]) * labels


def assert_same(name, arguments, keywords, X, y):
    core = getattr(chainreg, name)(*arguments, **keywords)
    twin = getattr(reference, name)(*arguments, **keywords)
    tolerance = ROUNDING * np.ptp(keywords.get("y_range", (-1, 1)))
    ours, theirs = core.progressive(X, y), twin.progressive(X, y)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
    ours, theirs = core.predict_many(X[:10]), twin.predict_many(X[:10])
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


@settings(max_examples=60)
@given(st.none() | st.floats(0.2, 8), TREE_KEYWORDS, st.integers(1, 3), SEEDS, ORDERS)
def test_dyadic_chaining(lipschitz, keywords, width, seed, order):
    X, y = stream(seed, order, width, keywords["x_range"], keywords["y_range"])
    assert_same("DyadicChaining", [lipschitz], keywords, X, y)


@settings(max_examples=50)
@given(st.sampled_from([0.6, 1.5, 2, 2.5]), st.booleans(), TREE_KEYWORDS, SEEDS, ORDERS)
def test_holder_chaining(smoothness, explicit, keywords, seed, order):
    X, y = stream(seed, order, 1, keywords["x_range"], keywords["y_range"])
    constant = np.ptp(keywords["y_range"]) * 3 if explicit else None
    if explicit:
        keywords = {**keywords, "derivative_bounds": [0.7, 2.0][: int(np.ceil(smoothness)) - 1]}
    assert_same("HolderChaining", [smoothness, constant], keywords, X, y)


@pytest.mark.parametrize("name", ["DyadicChaining", "HolderChaining"])
def test_a_rate_that_saturates_the_weights(name):
    """Few rows: at such a rate, the twin itself soon amplifies one ulp in the labels past 1e-3."""
    keywords = {"rate_factor": 40.0, "horizon": 100, "cells": 2, "depth": 3}
    assert_same(name, [1.5], keywords, *stream(0, "random", 1, (0, 1), (-1, 1), rows=20))


@pytest.mark.parametrize("width", [5, 21, 22, 64, 65, 300])
def test_keys_of_several_words(width):
    """Pairs of rows that differ in one feature alone must part ways at the right depth."""
    rng = np.random.default_rng(width)
    X = np.tile(rng.random(width), (150, 1))
    X[np.arange(150), rng.choice([0, width // 2, width - 2, width - 1], 150)] = rng.random(150)
    for cells, depth in [(1, 1), (2, 2), (3, 4)]:
        keywords = {"cells": cells, "depth": depth, "horizon": 150}
        assert_same("DyadicChaining", [2.0], keywords, X, rng.uniform(-1, 1, 150))


def test_a_range_for_each_feature():
    keywords = {"x_range": ([0, -5], [2, 5]), "horizon": 500}
    assert_same(
        "DyadicChaining",
        [1.0],
        keywords,
        *stream(0, "random", 2, keywords["x_range"], (-1, 1), 500),
    )


def test_the_tanh_is_an_explicit_eg_on_two_increments():
    cells, depth, experts = 2, 2, 4
    amplitudes = [1 / experts] + [1 / (2 * cells * 2**m) for m in range(1, depth + 1)]
    roots = -1 + (2 * np.arange(experts) + 1) / experts
    losses, descents, expected = np.zeros((cells, experts)), {}, []
    X, y = stream(3, "random", 1, (0, 1), (-0.9, 0.9))
    for x, label in zip(X[:, 0], y, strict=True):
        path = []
        for m, b in enumerate(amplitudes):
            fresh = MultiVariableEG([2] * experts, 4 * b)
            path.append((descents.setdefault((m, int(x * cells * 2**m)), fresh), np.array([b, -b])))
        p = np.clip(roots + sum(eg.weights.reshape(-1, 2) @ pair for eg, pair in path), -1, 1)
        expected.append(combine("mean", losses[int(x * cells)], p, 1))
        losses[int(x * cells)] += (label - p) ** 2
        for eg, pair in path:
            eg.update(np.outer(-2 * (label - p), pair).ravel())
    model = chainreg.DyadicChaining(1.0, cells=cells, depth=depth, preset="paper")
    np.testing.assert_allclose(model.progressive(X, y), expected, rtol=0, atol=ROUNDING)


def _hierarchy(kind, depth, y_range):
    if kind == "distance":
        return chainreg.distance_hierarchy(3, depth)
    if kind == "lipschitz":
        return chainreg.lipschitz_hierarchy(
            np.ptp(y_range), segments=1, depth=depth, y_range=y_range
        )
    functions = [np.sin, lambda X: 2 * X**2, lambda X: 0.1]
    return chainreg.convex_hierarchy(functions, depth=depth, y_range=y_range)


@settings(max_examples=30)
@given(
    st.sampled_from(["distance", "lipschitz", "convex"]),
    st.integers(0, 2),
    st.fixed_dictionaries(
        {
            "y_range": Y_RANGES,
            "horizon": st.none() | st.integers(1, 100),
            "preset": PRESETS,
            "rule": RULES,
            "rate_factor": st.sampled_from([None, 3.0]),
        }
    ),
    SEEDS,
    ORDERS,
)
def test_chaining_ewa(kind, depth, keywords, seed, order):
    X, y = stream(seed, order, 1, (0, 1), keywords["y_range"], rows=40)
    assert_same("ChainingEWA", [_hierarchy(kind, depth, keywords["y_range"])], keywords, X, y)


@settings(max_examples=25)
@given(st.integers(1, 20), Y_RANGES, PRESETS, SEEDS, ORDERS)
def test_net_ewa(size, y_range, preset, seed, order):
    slopes = np.random.default_rng(seed).normal(size=(2, size))
    net = chainreg.Net(lambda X: X[:, :1] * slopes[0] + X[:, 1:] * slopes[1], size)
    X, y = stream(seed, order, 2, (0, 1), y_range)
    assert_same("NetEWA", [net], {"y_range": y_range, "preset": preset}, X, y)
