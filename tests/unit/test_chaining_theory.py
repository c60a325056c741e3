"""The formulas of the chaining paper, apart from any learner."""

import math

import numpy as np
import pytest

from chainreg import theory


@pytest.mark.parametrize("q", [0, 1, 2, 3])
def test_the_amplitudes_are_the_steps_between_taylor_polynomials(q):
    """In a child's coordinate, sin's polynomial at the child minus that at its parent."""
    shape = theory.tree_shape(10**12, smoothness=q + 1)
    r = 1 / (4 * shape.cells)
    centers = np.linspace(0, 2 * np.pi, 2001)
    total = 0.0
    for k in range(q + 1):
        moved = sum(
            np.sin(centers + i * np.pi / 2) * r ** (i - k) / math.factorial(i - k)
            for i in range(k, q + 1)
        )
        step = (np.sin(centers + r + k * np.pi / 2) - moved) * r**k / math.factorial(k)
        # The difference integrates the q-th derivative's change, which gains 1 / (q - k + 1).
        total += np.abs(step).max() * (q - k + 1)
    assert total == pytest.approx(shape.amplitudes[1], rel=1e-3)


@pytest.mark.parametrize("p", [0.5, 1, 1.9])
def test_the_dudley_integral_of_a_power(p):
    rise = 1 - p / 2
    assert theory.dudley_integral(lambda e: e**-p, 0.3) == pytest.approx(0.3**rise / rise)
    between = (0.3**rise - 0.01**rise) / rise
    assert theory.dudley_integral(lambda e: e**-p, 0.3, 0.01) == pytest.approx(between)


def test_the_dudley_integral_at_its_edges():
    assert theory.dudley_integral(lambda e: e**-2, 1) == math.inf
    assert theory.dudley_integral(lambda e: 0, 1) == 0
    assert theory.dudley_integral(lambda e: -math.log(e), 1) == pytest.approx(
        math.pi**0.5 / 2, rel=1e-5
    )
    with pytest.raises(ValueError, match="entropy"):
        theory.dudley_integral(lambda e: -1, 1)


@pytest.mark.parametrize("p", [0.5, 1, 3])
def test_the_dudley_bound_has_the_optimal_rate(p):
    low, high = (theory.dudley_bound(lambda e: e**-p, horizon) for horizon in (10**14, 10**16))
    expected = theory.regret_exponent(p)
    assert math.log(high / low) / math.log(100) == pytest.approx(expected, abs=0.02)


def test_the_dudley_bound_covers_that_of_the_nets():
    horizon, gamma = 5000, 0.1
    radii = gamma / 2 ** np.arange(theory.chaining_depth(gamma, horizon) + 1)
    sizes = [math.ceil(1 / (2 * radius)) for radius in radii]
    nets = theory.chaining_bound(sizes, 2 * radii[1:], radii[-1], horizon, horizon=horizon)
    dudley = theory.dudley_bound(lambda e: math.log(math.ceil(1 / (2 * e))), horizon, gamma)
    assert nets <= dudley <= 1.3 * nets


def test_an_entropy_that_overflows_has_an_infinite_integral():
    assert theory.dudley_integral(lambda eps: eps**-20, 0.1) == np.inf
    assert np.isfinite(theory.dudley_bound(lambda eps: 2 ** (1 / eps), 10**6))
