"""The center index, the estimator and the packing learners through their Python calls."""

import itertools

import pytest

import chainreg
from benchmarks.claims.single_index import single_index

DATA = single_index(20_000, 8)
LEARNERS = pytest.mark.parametrize(
    "make", [chainreg.EllipsoidPacking, chainreg.LearnedMetricPacking]
)


@LEARNERS
def test_stream(benchmark, make):
    forecasts = benchmark(lambda: make().progressive(DATA.X, DATA.y))
    assert DATA.regret(forecasts)[-1] < DATA.regret(DATA.y.mean())[-1]


@LEARNERS
def test_trained_forecast(benchmark, make):
    model, rows = make(), itertools.cycle(DATA.X)
    model.learn_many(DATA.X, DATA.y)
    assert 0 < benchmark(lambda: model.predict_one(next(rows))) < 1


def test_index_row_by_row(benchmark):
    def grow():
        index = chainreg.CenterIndex(DATA.true_metric())
        for x in DATA.X:
            index.add(x)
            index.nearest(x / 2)
        return index

    assert len(benchmark(grow)) == len(DATA.X)


def test_index_batch(benchmark):
    index = chainreg.CenterIndex(DATA.true_metric())
    index.add_many(DATA.X)
    assert benchmark(index.nearest_many, DATA.X / 2)[1].max() < 0.1


def test_gradient_outer_product(benchmark):
    assert DATA.degrees_off(benchmark(chainreg.gradient_outer_product, DATA.X, DATA.y).matrix) < 3
