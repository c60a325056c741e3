"""The chaining learners through their Python calls."""

import numpy as np
import pytest

import chainreg
from benchmarks.claims.streams import noisy_sine

ROWS = 20_000
X, _, Y = noisy_sine(ROWS)
LEARNERS = pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: chainreg.DyadicChaining(horizon=ROWS), id="dyadic"),
        pytest.param(chainreg.DyadicChaining, id="dyadic-no-horizon"),
        pytest.param(lambda: chainreg.HolderChaining(2, horizon=ROWS), id="holder"),
        pytest.param(lambda: chainreg.NetEWA(chainreg.distance_hierarchy().nets[-1]), id="net"),
        pytest.param(lambda: chainreg.ChainingEWA(chainreg.distance_hierarchy()), id="hierarchy"),
    ],
)


@LEARNERS
def test_progressive(benchmark, make):
    assert np.isfinite(benchmark(lambda: make().progressive(X, Y))).all()


@LEARNERS
def test_predict_many(benchmark, make):
    model = make()
    model.learn_many(X, Y)
    assert np.isfinite(benchmark(model.predict_many, X)).all()


@LEARNERS
def test_one_row(benchmark, make):
    model = make()
    model.learn_many(X, Y)
    rows = iter(np.random.default_rng(0).random, None)

    def step():
        x = next(rows)
        model.predict_one(x)
        model.learn_one(x, 0.5)

    benchmark(step)
    assert model.n_rows > ROWS
