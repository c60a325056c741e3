"""`NetEWA`, `ChainingEWA` and the hierarchies that they take."""

import numpy as np
import pytest

import chainreg
from chainreg import ChainingEWA, Hierarchy, Net, NetEWA

RNG = np.random.default_rng(0)
X, Y = RNG.random(600), RNG.uniform(-1, 1, 600)
GRID = np.linspace(0, 1, 129)[:, None]
BASIS = [np.sin, lambda X: 1 - 2 * X, lambda X: np.sign(X - 0.4), lambda X: -1.0]


def test_one_level_is_ewa_on_the_net():
    hierarchy = chainreg.distance_hierarchy(16, 0)
    forecasts = ChainingEWA(hierarchy).progressive(X, Y)
    assert np.array_equal(forecasts, NetEWA(hierarchy.nets[0]).progressive(X, Y))


@pytest.mark.parametrize("rule", ["mean", "substitution"])
def test_one_function_is_echoed_within_the_range(rule):
    forecasts = NetEWA([lambda X: 4 * X - 2], rule=rule).progressive(X, Y)
    np.testing.assert_allclose(forecasts, np.clip(4 * X - 2, -1, 1), atol=1e-12)


def test_the_weights_find_the_function_behind_the_labels():
    model = NetEWA(BASIS)
    model.learn_many(X, 1 - 2 * X)
    np.testing.assert_allclose(model.weights, [0, 1, 0, 0], atol=1e-12)


def test_functions_get_read_only_batches_and_a_forecast_row_is_not_evaluated_again():
    seen = []

    def function(rows):
        seen.append((rows.shape, rows.flags.writeable))
        return rows

    model = NetEWA([function])
    model.progressive(X, Y)
    assert len(seen) <= 3
    seen.clear()
    model.predict_one(0.5)
    model.learn_one(0.5, 0.0)
    assert seen == [((1, 1), False)]


def _fail(rows):
    if (rows == 2).any():
        raise KeyError("mine")
    return rows


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (_fail, KeyError, "mine"),
        (lambda X: np.where(X == 2, np.nan, X), ValueError, r"x = \[2\], function 0 of net 1.*nan"),
        (lambda X: np.where(X == 2, 5, X), ValueError, "is 3 from its parent.*increments, 0.5"),
        (lambda X: X[X < 2], ValueError, "one value a row"),
        (lambda X: X.astype(str) if (X == 2).any() else X, TypeError, "real numbers"),
    ],
)
def test_a_function_that_fails_late_in_a_batch_changes_nothing(function, error, message):
    model = ChainingEWA(Hierarchy([[lambda X: X], [function, lambda X: X - 0.5]], [[0, 0]], 0.5))
    model.learn_many(X, Y)
    before, forecast = model.to_bytes(), model.predict_one(0.3)
    with pytest.raises(error, match=message):
        model.learn_many([*X, 2], [*Y, 0])
    with pytest.raises(error, match=message):
        model.predict_many([*X, 2], n_jobs=2)
    assert model.to_bytes() == before
    assert model.predict_one(0.3) == forecast


def test_loading_needs_the_same_nets():
    hierarchy = chainreg.distance_hierarchy(2, 2)
    model = ChainingEWA(hierarchy)
    model.learn_many(X, Y)
    data = model.to_bytes()
    assert chainreg.from_bytes(data, hierarchy=hierarchy).predict_one(0.2) == model.predict_one(0.2)
    with pytest.raises(TypeError, match="hierarchy"):
        chainreg.from_bytes(data)
    with pytest.raises(ValueError, match="does not fit"):
        chainreg.from_bytes(data, hierarchy=chainreg.distance_hierarchy(3, 2))


def test_a_ready_made_hierarchy_brings_its_domain():
    model = ChainingEWA(chainreg.lipschitz_hierarchy(x_range=(0, 2), y_range=(0, 1), depth=1))
    for x, y, message in [(2.5, 0, "x_range"), (1, -0.5, "y_range"), ([1, 1], 0, "feature")]:
        with pytest.raises(ValueError, match=message):
            model.learn_one(x, y)


def _lipschitz_functions(lipschitz):
    slopes = lipschitz * RNG.choice([-1, -1, 0, 0.3, 1, 1], (128, 60)) / 128
    slopes[:, :20] = np.repeat(slopes[::16, :20], 16, axis=0)
    starts = RNG.uniform(-1, 1, (1, 60))
    return np.clip(np.cumsum(np.vstack([starts, slopes]), axis=0), -1, 1)


def _mixes():
    values = np.column_stack([np.broadcast_to(f(GRID), GRID.shape) for f in BASIS])
    return values @ RNG.dirichlet(np.ones(4), 60).T


@pytest.mark.parametrize(
    ("hierarchy", "members"),
    [
        (chainreg.distance_hierarchy(3, 3), np.abs(GRID - np.linspace(0, 1, 60))),
        (chainreg.convex_hierarchy(BASIS, steps=1), _mixes()),
        (chainreg.lipschitz_hierarchy(), _lipschitz_functions(1)),
        (chainreg.lipschitz_hierarchy(2.7, segments=1, depth=3), _lipschitz_functions(2.7)),
    ],
)
def test_ready_made_nets_cover_their_class_with_bounded_increments(hierarchy, members):
    values = [net(GRID) for net in hierarchy.nets]
    for level, net in enumerate(values):
        gaps = [np.abs(net - member[:, None]).max(axis=0).min() for member in members.T]
        assert max(gaps) <= hierarchy.gamma / 2**level + 1e-12
    for level, parents in enumerate(hierarchy.parents):
        largest = np.abs(values[level + 1] - values[level][:, parents]).max()
        assert hierarchy.increments[level] / 3 < largest <= hierarchy.increments[level] + 1e-12


def test_a_mix_of_one_function_is_that_function():
    model = ChainingEWA(chainreg.convex_hierarchy([np.sin]))
    np.testing.assert_allclose(model.progressive(X, Y), np.sin(X), atol=1e-12)
    assert model.regret_bound() == 0


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: NetEWA(np.sin), TypeError, r"Net\(function, size\)"),
        (lambda: NetEWA([]), ValueError, "at least one"),
        (lambda: NetEWA(Net(np.sin, 2)).predict_one(0), ValueError, r"shape \(1, 2\)"),
        (lambda: ChainingEWA([np.sin]), TypeError, "Hierarchy"),
        (lambda: Hierarchy([BASIS, BASIS], [], 1), ValueError, "parents"),
        (lambda: Hierarchy([BASIS, BASIS], [[0, 1, 2, 4]], 1), ValueError, r"0\.\.3"),
        (lambda: Hierarchy([BASIS, BASIS], [[0.5] * 4], 1), ValueError, "integers"),
        (lambda: Hierarchy([BASIS], [], -1), ValueError, "gamma"),
        (lambda: chainreg.lipschitz_hierarchy(depth=5), ValueError, "numbers.*lower depth"),
        (lambda: chainreg.lipschitz_hierarchy(1e-300), ValueError, "raise lipschitz"),
        (lambda: chainreg.convex_hierarchy(BASIS * 10), ValueError, "numbers.*lower depth"),
        (lambda: chainreg.convex_hierarchy([np.sin], depth=30), ValueError, "lower depth"),
        (lambda: chainreg.distance_hierarchy(2.5), TypeError, "roots must be an integer"),
        (lambda: chainreg.lipschitz_hierarchy(y_range=3), ValueError, "y_range"),
        (lambda: chainreg.distance_hierarchy(depth=30), ValueError, "numbers.*lower depth"),
        (
            lambda: ChainingEWA(chainreg.distance_hierarchy(20_000, 1)),
            ValueError,
            "20000 roots.*25.6 GB.*smaller nets",
        ),
    ],
)
def test_bad_nets_are_refused(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize(
    "build",
    [
        lambda **y_range: chainreg.convex_hierarchy([lambda X: 40 * X, lambda X: 60], **y_range),
        lambda **y_range: chainreg.lipschitz_hierarchy(10, depth=1, **y_range),
    ],
)
def test_nets_that_cannot_reach_the_labels_are_refused(build):
    with pytest.raises(ValueError, match=r"y_range=.*reaches past \(-1.0, 1.0\)"):
        ChainingEWA(build(), y_range=(0, 70))
    with pytest.raises(ValueError, match=r"y_range=.*reaches past"):
        NetEWA(build().nets[-1], y_range=(0, 70))
    model = ChainingEWA(build(y_range=(0, 70)), y_range=(10, 70))
    assert model.progressive([0.5] * 500, [50] * 500)[-1] == pytest.approx(50, abs=1)


def test_rows_outside_a_hierarchy_s_domain():
    hierarchy = chainreg.lipschitz_hierarchy(depth=1)
    with pytest.raises(ValueError, match=r"x_range=.*reaches past"):
        ChainingEWA(hierarchy, x_range=(0, 24))
    net = hierarchy.nets[-1]
    assert np.array_equal(net(np.array([[-0.3], [7.0]])), net(np.array([[0.0], [1.0]])))
