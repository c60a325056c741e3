import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import chainreg
from chainreg import EG, MultiVariableEG, theory


@pytest.mark.parametrize("horizon", [None, 500])
@pytest.mark.parametrize("kind", ["random", "sorted", "adversarial"])
def test_regret_on_linear_losses_stays_under_the_bound(horizon, kind):
    sizes, bounds = [2, 10, 1, 33], [1.0, 0.25, 1.0, 7.0]
    eg = MultiVariableEG(sizes, bounds, horizon=horizon)
    signs = np.random.default_rng(0).uniform(-1, 1, (500, sum(sizes)))
    if kind == "sorted":
        signs.sort(axis=0)
    loss, sums = 0.0, np.zeros(sum(sizes))
    for row in signs:
        if kind == "adversarial":  # The heavier half of each simplex is charged.
            ranks = [np.argsort(np.argsort(-u)) < len(u) / 2 for u in eg.blocks]
            row[:] = 2.0 * np.concatenate(ranks) - 1
        gradient = row * np.repeat(bounds, sizes)
        loss += eg.weights @ gradient
        sums += gradient
        eg.update(gradient)
        best = sum(part.min() for part in np.split(sums, np.cumsum(sizes)[:-1]))
        assert loss - best <= eg.regret_bound()
    expected = theory.multi_variable_eg_bound(sizes, bounds, 500, horizon)
    assert eg.regret_bound() == pytest.approx(expected)


@pytest.mark.parametrize("horizon", [None, 100])
def test_one_simplex_is_eg(horizon):
    rng = np.random.default_rng(0)
    X, y = rng.uniform(-1, 1, (100, 6)), rng.uniform(-1, 1, 100)
    eg = MultiVariableEG([6], 4, horizon=horizon)
    for row, label, forecast in zip(
        X, y, EG(bound=1, horizon=horizon).progressive(X, y), strict=True
    ):
        assert eg.weights @ row == pytest.approx(forecast, abs=1e-12)
        eg.update(2 * (forecast - label) * row)


def test_a_constant_added_to_a_gradient_and_a_zero_gradient_change_nothing():
    plain, shifted = MultiVariableEG([3], 2), MultiVariableEG([3], 2)
    plain.update([0.5, -1, 0])
    shifted.update([1.5, 0, 1])
    assert_allclose(shifted.weights, plain.weights, atol=1e-15)
    before = plain.to_bytes()
    plain.update([0, 0, 0])
    assert plain.to_bytes() == before


@pytest.mark.parametrize("gradient", [[1, 0, 1.1], [0, np.nan, 0], [1, 0], [[1, 0], [0, 1]]])
def test_a_bad_gradient_changes_nothing(gradient):
    eg = MultiVariableEG([2, 1], 1)
    before = eg.to_bytes()
    with pytest.raises(ValueError, match="gradient"):
        eg.update(gradient)
    assert eg.to_bytes() == before


@pytest.mark.parametrize(
    ("sizes", "bounds", "cause"),
    [
        ([], 1, "sizes"),
        ([0], 1, "sizes"),
        ([2.5], 1, "sizes"),
        ([10**12], 1, "sizes"),
        ([2], -1, "gradient_bounds"),
        ([2, 2], [1], "gradient_bounds"),
    ],
)
def test_a_bad_setting_is_named(sizes, bounds, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        MultiVariableEG(sizes, bounds)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda eg: chainreg.from_bytes(eg.to_bytes())])
def test_a_copy_continues_alike(clone):
    eg = MultiVariableEG([2, 3], [1, 2], rate_factor=0.5)
    eg.update([1, 0, 2, -1, 0])
    twin = clone(eg)
    for each in (eg, twin):
        each.update([0, 0.5, 1, 1, -2])
    assert_array_equal(twin.weights, eg.weights)


def test_a_gradient_may_come_in_blocks():
    flat, nested = MultiVariableEG([2, 3], 1), MultiVariableEG([2, 3], 1)
    flat.update([1, 0, 0.5, -1, 0])
    nested.update([[1, 0], np.array([0.5, -1, 0])])
    assert nested.to_bytes() == flat.to_bytes()
    with pytest.raises(ValueError, match=r"sizes \[3, 2\]"):
        nested.update([[1, 0, 0], [0, 0]])
