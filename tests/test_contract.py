"""The rules that every learner keeps."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import chainreg
from chainreg.protocol import LEARNERS
from tests.cases import all_cases

CASES = all_cases()


@pytest.fixture(params=CASES, ids=lambda case: case.name)
def case(request):
    return request.param


def names_of(case):
    return [f"x{j:03}" for j in range(case.width)]


def loop(model, rows, y):
    forecasts = []
    for row, label in zip(rows, y, strict=True):
        forecasts.append(model.predict_one(row))
        model.learn_one(row, label)
    return np.array(forecasts)


def test_every_learner_is_enrolled():
    assert {type(case.make()) for case in CASES} == set(LEARNERS.values())


def test_forecasts_are_finite_before_any_data(case):
    X, _ = case.stream(3)
    model = case.make()
    forecasts = [model.predict_one(row) for row in X]
    assert all(type(forecast) is float and np.isfinite(forecast) for forecast in forecasts)
    assert_array_equal(model.predict_many(X), forecasts)
    assert model.to_bytes() == case.make().to_bytes()


def test_predicting_changes_nothing(case):
    (X, y), (other, _) = case.stream(), case.stream(seed=1)
    plain, probed = case.make(), case.make()
    plain.learn_many(X, y)
    for t in range(len(y)):
        probed.predict_one(X[t])
        if t % 3:
            probed.predict_one(other[t])
        if t % 50 == 0:
            probed.predict_many(other)
        probed.learn_one(X[t], y[t])
    assert probed.to_bytes() == plain.to_bytes()


def test_any_split_gives_the_same_bits(case):
    X, y = case.stream(700)
    whole, by_row, by_part = case.make(), case.make(), case.make()
    expected = whole.progressive(X, y)
    assert_array_equal(loop(by_row, X, y), expected)
    parts = np.split(np.arange(700), [0, 1, 2, 9, 9, 266, 300, 699])
    assert_array_equal(np.concatenate([by_part.progressive(X[i], y[i]) for i in parts]), expected)
    assert whole.to_bytes() == by_row.to_bytes() == by_part.to_bytes()
    assert whole.n_rows == by_row.n_rows == 700


def test_a_reload_at_any_row_continues_exactly(case):
    X, y = case.stream(400)
    whole, model = case.make(), case.make()
    expected = whole.progressive(X, y)
    for part in np.split(np.arange(400), [0, 1, 2, 3, 6, 7, 8, 13, 14, 31, 64, 100, 255, 333]):
        assert_array_equal(model.progressive(X[part], y[part]), expected[part])
        model = chainreg.from_bytes(model.to_bytes(), **case.objects)
    assert model.to_bytes() == whole.to_bytes()
    assert repr(model) == repr(whole)


def test_a_new_process_continues_exactly(tmp_path):
    cases = [case for case in CASES if not case.objects]
    for i, case in enumerate(cases):
        case.trained().save(tmp_path / f"{i}.model")
        np.savez(tmp_path / f"{i}.npz", *case.stream(seed=1))
    script = (
        "import chainreg, numpy as np\n"
        f"for i in range({len(cases)}):\n"
        "    model = chainreg.load(f'{i}.model')\n"
        "    np.save(f'{i}.npy', model.progressive(*np.load(f'{i}.npz').values()))\n"
        "    model.save(f'{i}.model')\n"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for i, case in enumerate(cases):
        model = case.trained()
        assert_array_equal(np.load(tmp_path / f"{i}.npy"), model.progressive(*case.stream(seed=1)))
        assert (tmp_path / f"{i}.model").read_bytes() == model.to_bytes(), case.name


def test_copies_are_equal_and_independent(case):
    model = case.trained()
    before = model.to_bytes()
    copies = [copy.copy(model), copy.deepcopy(model)]
    if not case.objects:
        copies.append(pickle.loads(pickle.dumps(model)))
    for twin in copies:
        assert twin.to_bytes() == before
        twin.learn_many(*case.stream(20, seed=1))
        assert twin.to_bytes() != before
    assert model.to_bytes() == before
    assert type(model)(**model.settings).to_bytes() == case.make().to_bytes()


@pytest.mark.parametrize("row", [0, 14, 150])
def test_a_forecast_depends_on_earlier_rows_only(case, row):
    X, y = case.stream()
    changed_X, changed_y = X.copy(), y.copy()
    changed_X[row + 1 :], changed_y[row:] = 1 - X[row + 1 :], 1 - y[row:]
    first, second = case.make().progressive(X, y), case.make().progressive(changed_X, changed_y)
    assert_array_equal(first[: row + 1], second[: row + 1])
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("rows", [0, 40])
def test_a_bad_row_is_named_and_changes_nothing(case, rows):
    model, (X, y) = case.trained(rows), case.stream(seed=1)
    before, last = model.to_bytes(), case.width - 1
    faults = [(np.inf, ValueError, "inf"), (1j, TypeError, "not a real number")]
    faults += [] if case.missing else [(np.nan, ValueError, "NaN"), ("7", TypeError, "text")]
    for cell, error, cause in faults:
        bad = X.astype(float if isinstance(cell, float) else object)
        bad[290, last] = cell
        for call in (model.progressive, lambda X, _: model.predict_many(X, n_jobs=2)):
            with pytest.raises(error, match=f"row 290, column {last}: .*{cause}"):
                call(bad, y)
        with pytest.raises(error, match=f"column {last}: .*{cause}"):
            model.learn_one(bad[290], 0.5)
    for label, error in [(np.nan, ValueError), (None, ValueError), ("0.5", TypeError)]:
        with pytest.raises(error, match=r"row 299: the label"):
            model.learn_many(X, [*y[:-1], label])
        with pytest.raises(error, match="the label"):
            model.learn_one(X[0], label)
    with pytest.raises(ValueError, match="300 rows, but y has 299"):
        model.learn_many(X, y[1:])
    assert model.to_bytes() == before


def test_a_row_of_the_wrong_width_is_refused(case):
    model = case.trained(5)
    wide = np.full((2, case.width + 1), 0.5)
    message = f"{case.width + 1} features, but this model takes {case.width}"
    for call in (lambda: model.predict_one(wide[0]), lambda: model.learn_many(wide, [0, 0])):
        with pytest.raises(ValueError, match=message):
            call()
    assert model.n_rows == 5


def test_any_dtype_and_memory_layout_is_accepted(case):
    X, y = (a.astype(np.float16).astype(float) for a in case.stream(40))
    expected = case.make().progressive(X, y)
    read_only = X.copy()
    read_only.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)
    forms = [X.astype(t) for t in (np.float16, np.float32, ">f8", np.longdouble, object)]
    forms += [np.asfortranarray(X), np.repeat(X, 2, 1)[:, ::2], X[::-1, ::-1].copy()[::-1, ::-1]]
    forms += [read_only, unaligned, X.tolist(), [tuple(row) for row in X], list(X)]
    if case.width == 1:
        forms += [X[:, 0], X[:, 0].tolist()]
    for form in forms:
        assert_array_equal(case.make().progressive(form, y.tolist()), expected)
        assert_array_equal(loop(case.make(), form, y.astype(np.float32)), expected)
    bits, labels = X > 0.5, y > 0.5
    expected = case.make().progressive(bits.astype(float), labels.astype(float))
    for dtype in (bool, np.uint8, np.int64):
        assert_array_equal(loop(case.make(), bits.astype(dtype), labels.astype(dtype)), expected)
        assert_array_equal(case.make().progressive(bits.astype(dtype), labels), expected)


def test_named_rows_and_frames_match_arrays(case):
    names, (X, y) = names_of(case), case.stream(60)
    expected = case.make().progressive(X, y)
    columns = dict(reversed(list(zip(names, X.T, strict=True))))
    rng = np.random.default_rng(0)
    rows = [{names[j]: row[j] for j in rng.permutation(case.width)} for row in X]
    by_row = case.make(features=names)
    assert_array_equal(loop(by_row, rows, y), expected)
    for table in (rows, columns, pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns)):
        model = case.make(features=names)
        assert_array_equal(model.progressive(table, y), expected)
        assert model.to_bytes() == by_row.to_bytes()
    assert_array_equal(by_row.predict_many(X), by_row.predict_many(rows))
    with pytest.raises(ValueError, match="column 'x000': absent"):
        by_row.predict_many(pd.DataFrame(columns).drop(columns="x000"))


def test_a_positional_model_refuses_names(case):
    with pytest.raises(ValueError, match=r"features=\["):
        case.trained(3).learn_one(dict.fromkeys(names_of(case), 0.5), 0.5)


def test_nbytes_covers_the_state(case):
    model = case.trained(1000)
    saved = sum(getattr(entry, "nbytes", 0) for entry in model._core.state().values())
    assert model.nbytes >= max(saved, case.make().nbytes)
    assert sys.getsizeof(model) > model.nbytes


def test_repr_shows_the_settings(case):
    model = case.make(features=names_of(case))
    assert repr(model).startswith(f"{type(model).__name__}(")
    assert "features=('x000'" in repr(model)
