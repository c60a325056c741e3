"""The contract's rules about threads. CI runs these again under ThreadSanitizer."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import chainreg
from tests.cases import all_cases

pytestmark = pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)


def test_predict_many_is_predict_one_on_any_number_of_threads(case):
    model, (X, _) = case.trained(), case.stream(1100, seed=1)
    expected = [model.predict_one(row) for row in X]
    for n_jobs in (1, 2, -1):
        assert_array_equal(model.predict_many(X, n_jobs=n_jobs), expected)


def test_threads_are_serialized(case):
    """Each thread learns the same batch, so every serial order gives one state."""
    X, y = case.stream(300)
    shared, serial = case.make(), case.make()

    def work(_):
        shared.learn_many(X, y)
        assert np.isfinite([shared.predict_one(row) for row in X[:20]]).all()
        assert chainreg.from_bytes(shared.to_bytes(), **case.objects).n_rows % 300 == 0
        assert np.isfinite(shared.predict_many(X, n_jobs=2)).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    serial.learn_many(np.tile(X, (4, 1)), np.tile(y, 4))
    assert shared.to_bytes() == serial.to_bytes()


def test_threads_may_mix_rows_and_batches(case):
    """All learn one and the same row, so again every serial order gives one state."""
    X, y = (np.repeat(part, 200, axis=0) for part in case.stream(1))
    shared, serial = case.trained(50), case.trained(50)

    def work(by_row):
        for _ in range(3):
            if by_row:
                for x, label in zip(X, y, strict=True):
                    shared.learn_one(x, label)
            else:
                shared.learn_many(X, y)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [False, True, False, True]))
    serial.learn_many(np.tile(X, (12, 1)), np.tile(y, 12))
    assert shared.to_bytes() == serial.to_bytes()
