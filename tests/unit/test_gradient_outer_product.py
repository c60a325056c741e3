import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.claims.single_index import single_index
from chainreg import gradient_outer_product

X, Y, *_ = single_index(1500, 3)
SETTINGS = pytest.mark.parametrize("keywords", [{}, {"preset": "paper", "gate_count": 3}])


def test_a_literal_triple_loop_agrees():
    points, labels, *_ = single_index(200, 1)
    n, d = points.shape
    h = n ** (-1 / (2 * (d + 1)))
    tau = h**0.25 / 2

    def probe(x):
        gaps = [math.dist(x, point) for point in points]
        weights = [max(0, 1 - (gap / h) ** 2) for gap in gaps]
        fit = np.average(labels, weights=weights) if any(weights) else labels.mean()
        return fit, sum(gap <= h / 2 for gap in gaps) >= 2 * d * math.log(2 * n)

    expected = np.zeros((d, d))
    for x in points:
        pairs = [(probe(x + tau * axis), probe(x - tau * axis)) for axis in np.eye(d)]
        g = [(a - b) / (2 * tau) * (a_open and b_open) for (a, a_open), (b, b_open) in pairs]
        expected += np.outer(g, g) / n
    estimate = gradient_outer_product(points, labels, preset="paper", step_scale=0.5)
    assert 0 < estimate.gate_fraction < 1
    assert_allclose(estimate.matrix, expected, rtol=1e-12)


@SETTINGS
def test_symmetries(keywords):
    def estimate(X, y):
        return gradient_outer_product(X, y, **keywords).matrix

    matrix, order = estimate(X, Y), [2, 0, 1]
    assert (matrix == matrix.T).all()
    assert np.linalg.eigvalsh(matrix)[0] > 0
    assert not estimate(X, np.full(len(X), 0.1)).any()
    assert_allclose(estimate(X, 1000 - 3 * Y), 9 * matrix, atol=1e-10)
    assert_allclose(estimate(X[:, order], Y), matrix[np.ix_(order, order)], atol=1e-12)


def test_the_practical_estimate_is_in_the_units_of_the_features():
    units = np.array([1e-6, 1, 1e9])
    scaled = gradient_outer_product((X + 7) * units, Y).matrix
    assert_allclose(
        scaled * np.outer(units, units), gradient_outer_product(X, Y).matrix, atol=1e-10
    )


def test_a_constant_feature_has_no_gradient():
    matrix = gradient_outer_product(np.column_stack([X, np.full(len(X), 0.1)]), Y).matrix
    assert not matrix[3].any()
    assert matrix[:3, :3].all()


def test_shut_gates_give_zero():
    estimate = gradient_outer_product(*single_index(1000, 5)[:2], preset="paper")
    assert estimate.gate_fraction == 0
    assert not estimate.matrix.any()


@pytest.mark.parametrize("dim", [2, 5, 10])
@pytest.mark.parametrize(("rows", "degrees"), [(1000, 10), (10_000, 3)])
def test_the_direction_is_recovered(dim, rows, degrees):
    data = single_index(rows, dim)
    assert data.degrees_off(gradient_outer_product(data.X, data.y).matrix) < degrees


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((X, Y[1:]), {}, r"\(1500, 3\) and \(1499,\)"),
        ((X[:0], Y[:0]), {}, "at least 1"),
        (([[0, 1], [np.nan, 1]], [0, 1]), {}, "X, row 1, column 0"),
        (([[0], [1]], [0, np.inf]), {}, "y, row 1"),
        ((np.zeros((1, 3000)), [0]), {}, "limit is 2048"),
        ((X, Y), {"preset": "theory"}, "preset"),
        ((X, Y), {"bandwidth_scale": 0}, "bandwidth_scale"),
        ((X, Y), {"gate_count": -1}, "gate_count"),
        ((X, Y), {"gradient_rows": "some"}, "gradient_rows"),
    ],
)
def test_bad_input_is_refused(arguments, keywords, message):
    with pytest.raises(ValueError, match=message):
        gradient_outer_product(*arguments, **keywords)
