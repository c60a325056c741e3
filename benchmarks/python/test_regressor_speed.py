import pytest

import chainreg
from benchmarks.interfaces.inputs import stream
from benchmarks.timing import loop

X, Y = stream(10_000, 10)


@pytest.fixture(scope="module")
def trained():
    model = chainreg.Regressor()
    model.learn_many(X, Y)
    return model


def test_progressive(benchmark):
    benchmark(lambda: chainreg.Regressor().progressive(X, Y))


@pytest.mark.parametrize("named", [False, True], ids=["arrays", "dicts"])
def test_row_loop(benchmark, named):
    rows = [dict(zip("abcdefghij", x, strict=True)) for x in X.tolist()] if named else X
    benchmark(lambda: loop(chainreg.Regressor(), rows, Y.tolist()))


@pytest.mark.parametrize("method", ["predict_one", "predict_interval", "gradient"])
def test_one_row(benchmark, trained, method):
    benchmark(getattr(trained, method), X[0])


def test_predict_many(benchmark, trained):
    benchmark(trained.predict_many, X)


def test_save_and_load(benchmark, trained):
    benchmark(lambda: chainreg.from_bytes(trained.to_bytes()))
