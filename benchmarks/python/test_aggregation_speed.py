import numpy as np
import pytest

from chainreg import BOA, EG, EWA, FixedShare, MLPoly, evaluate

RNG = np.random.default_rng(0)
Y = RNG.normal(size=20_000)
X = Y[:, None] + RNG.normal(size=(len(Y), 8))


@pytest.mark.parametrize("cls", [EWA, EG, FixedShare, BOA, MLPoly])
def test_progressive(benchmark, cls):
    assert len(benchmark(lambda: cls().progressive(X, Y))) == len(Y)


@pytest.mark.parametrize(
    "row", [X[0], X[0].tolist(), dict(zip("abcdefgh", X[0].tolist(), strict=True))], ids=type
)
def test_learn_one(benchmark, row):
    model = MLPoly()
    benchmark(model.learn_one, row, 0.5)
    assert model.n_rows > 0


def test_best_mix(benchmark):
    assert benchmark(evaluate.best_mix, X, Y).loss < evaluate.best_expert(X, Y).loss


def test_best_lipschitz(benchmark):
    assert benchmark(evaluate.best_lipschitz, X[:, 0], Y, 1).loss < evaluate.best_constant(Y).loss
