import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from chainreg import CenterIndex, EllipsoidPacking


def test_a_tie_goes_to_the_oldest():
    index = CenterIndex(np.eye(2))
    index.add_many([[5, 5], [1, 0], [0, 1], [-1, 0], [1, 0]])
    assert index.nearest([0, 0]) == (1, 1.0)
    assert index.nearest([1, 0]) == (1, 0.0)
    assert len(index) == 5


def test_the_metric_is_used_as_given():
    index = CenterIndex([[4.0]])
    assert_array_equal(index.add_many([0, 10]), [0, 1])
    assert index.nearest(7) == (1, 6.0)


@pytest.mark.parametrize("make", [CenterIndex, EllipsoidPacking])
@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ([[1, 0.5], [0, 1]], "symmetric"),
        ([[1, 2], [2, 1]], "positive definite"),
        ([[1, 1], [1, 1]], "positive definite"),
        (np.outer([0.1, 0.7, 0.3], [0.1, 0.7, 0.3]), "positive definite"),
        ([[1, 0], [0, 0]], "positive definite"),
        ([[-1.0]], "positive definite"),
        ([[1, np.nan], [np.nan, 1]], "finite"),
        ([[1e200]], "limit"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
        ([1, 2], "square"),
        ([[1, 0], [1]], "rectangular"),
        (np.empty((0, 0)), "1 to 2048 features"),
    ],
)
def test_a_bad_metric_is_refused(make, metric, cause):
    with pytest.raises(ValueError, match=cause):
        make(metric)


@pytest.mark.parametrize(
    ("call", "value", "error", "message"),
    [
        ("add", [1, 2, 3], ValueError, r"shape \(3,\).* 2 features"),
        ("add", [], ValueError, r"shape \(0,\).* 2 features"),
        ("add", [1.0, np.nan], ValueError, "column 1: nan"),
        ("add", np.array([1e200, 0]), ValueError, "column 0.* limit"),
        ("add", ["1", "2"], TypeError, "real numbers"),
        ("add", [1j, 2], TypeError, "real numbers"),
        ("nearest", [np.inf, 0], ValueError, "column 0: inf"),
        ("nearest", [[0, 0]], ValueError, "shape"),
        ("add_many", [[0, 0], [0, 1e200]], ValueError, "row 1, column 1.* limit"),
        ("nearest_many", [0, 0], ValueError, r"\(n, 2\)"),
    ],
)
def test_bad_input_changes_nothing(call, value, error, message):
    index = CenterIndex(np.eye(2))
    index.add([3, 4])
    with pytest.raises(error, match=message):
        getattr(index, call)(value)
    assert_array_equal(index.centers, [[3, 4]])


def test_a_point_is_the_one_argument():
    index = CenterIndex(np.eye(2))
    assert index.add(x=[3.0, 4.0]) == 0
    assert index.nearest(x=np.zeros(2)) == (0, 5.0)
    for arguments, keywords in [((), {}), (([0, 0], 1), {}), ((), {"X": [0, 0]})]:
        with pytest.raises(TypeError, match="one argument"):
            index.add(*arguments, **keywords)


def test_an_empty_index_has_no_nearest():
    index = CenterIndex(np.eye(2))
    assert len(index.add_many([])) == len(index.nearest_many(np.empty((0, 2)))[0]) == 0
    with pytest.raises(ValueError, match="empty"):
        index.nearest([0, 0])


def test_any_real_layout_is_accepted():
    points = np.arange(24).reshape(6, 4)
    index = CenterIndex(np.eye(2, dtype=np.float32))
    index.add_many(np.asfortranarray(points[:, ::2], dtype=np.int16))
    assert index.nearest(points.astype(">f8")[3, ::2]) == (3, 0.0)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda index: pickle.loads(pickle.dumps(index))])
@pytest.mark.parametrize("count", [0, 3000])
def test_a_copy_goes_on_alike(clone, count):
    points = np.random.default_rng(0).normal(size=(count + 100, 2))
    index = CenterIndex([[2, 1], [1, 3]])
    index.add_many(points[:count])
    twin = clone(index)
    assert twin.add([0, 0]) == index.add([0, 0]) == count
    np.testing.assert_equal(twin.nearest_many(points), index.nearest_many(points))


def test_threads_share_one_index():
    index, parts = CenterIndex(np.eye(3)), np.random.default_rng(0).random((4, 600, 3))

    def work(points):
        ids = [index.add(x) for x in points[:300]] + index.add_many(points[300:]).tolist()
        assert_array_equal(index.nearest_many(points)[0], ids)
        return ids

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(np.sort(np.ravel(list(pool.map(work, parts)))), np.arange(2400))
