"""Names, missing values, categories and datetimes, in dicts and frames."""

import datetime as dt
import decimal
import os
import subprocess
import sys
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import chainreg
from chainreg import Regressor

START = dt.datetime(2024, 3, 25, 0, 0, 0, 123456)


def error(rows, y, truth=None, start=0.5):
    """The squared error over the later rows, relative to the variance of the labels."""
    forecasts, later = Regressor().progressive(rows, y), slice(int(start * len(y)), None)
    return np.mean((forecasts - (y if truth is None else truth))[later] ** 2) / np.var(y)


def mixed_rows(count=400):
    rng, rows = np.random.default_rng(0), []
    for t in range(count):
        when = START + dt.timedelta(minutes=47 * t)
        row = {
            "size": rng.normal(),
            "count": int(rng.integers(9)),
            "city": str(rng.choice(["Oslo", "Köln", "", "東京"])),
            "open": bool(rng.random() < 0.5),
            "when": when,
            "zoned": when.replace(tzinfo=dt.UTC).astimezone(ZoneInfo("Europe/Paris")),
            "day": when.date(),
            "price": decimal.Decimal(int(rng.integers(999))).scaleb(-2),
            "wait": dt.timedelta(seconds=int(rng.integers(99))),
            "late": "xy"[t % 2] if t > 100 else None,
            "never": None,
        }
        rows.append({name: None if rng.random() < 0.1 else cell for name, cell in row.items()})
    return rows, rng.normal(size=count)


FRAMES = {
    "rows": list,
    "pandas": pd.DataFrame,
    "pandas nullable": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "pandas category": lambda rows: pd.DataFrame(rows).astype({"city": "category"}),
    "pandas arrow": lambda rows: pa.Table.from_pylist(rows).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda rows: pl.from_arrow(pa.Table.from_pylist(rows)),
    "polars category": lambda rows: FRAMES["polars"](rows).cast({"city": pl.Categorical}),
    "arrow": pa.Table.from_pylist,
    "arrow batch": pa.RecordBatch.from_pylist,
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_frame_is_its_rows(form):
    (rows, y), by_row, expected = mixed_rows(), Regressor(), []
    for row, label in zip(rows, y, strict=True):
        present = {name: cell for name, cell in reversed(row.items()) if cell is not None}
        expected.append(by_row.predict_one(present))
        by_row.learn_one(present, label)
    model, frame = Regressor(), FRAMES[form](rows)
    assert_array_equal(model.progressive(frame, y), expected)
    assert model.to_bytes() == by_row.to_bytes()
    assert_array_equal(model.predict_many(frame), [by_row.predict_one(row) for row in rows])


def test_pandas_rows_are_named():
    rows, y = mixed_rows(60)
    model, frame = Regressor(), pd.DataFrame(rows)
    model.learn_many(frame, pd.Series(y))
    assert_array_equal(
        [model.predict_one(r) for _, r in frame.iterrows()], model.predict_many(rows)
    )


def test_a_reload_keeps_the_schema():
    rows, y = mixed_rows()
    model, expected = Regressor(), Regressor().progressive(rows, y)
    for part in (slice(0, 1), slice(1, 90), slice(90, 400)):
        assert_array_equal(model.progressive(rows[part], y[part]), expected[part])
        model = chainreg.from_bytes(model.to_bytes())


def test_the_hash_seed_changes_nothing():
    script = (
        "import chainreg, zlib; m = chainreg.Regressor()\n"
        "for t in range(99): m.learn_one({k: k + str(t % len(k)) for k in {'ab', 'c', 'def'}}, t)\n"
        "print(zlib.crc32(m.to_bytes()))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "123"
    }
    assert len(outputs) == 1


def test_a_missing_value_is_not_a_zero():
    rng = np.random.default_rng(0)
    x = rng.choice([0.0, 1.0, np.nan], 600)
    model = Regressor()
    model.learn_many({"x": x}, np.nan_to_num(x, nan=5))
    gaps = [{}, {"x": None}, {"x": np.nan}, {"x": pd.NA}, {"other": 1}]
    assert [model.predict_one(row) for row in gaps] == pytest.approx([5] * 5, abs=0.05)
    assert model.predict_one({"x": 0}) == pytest.approx(0, abs=0.05)


def test_masked_values_are_missing():
    X = np.ma.masked_greater(np.random.default_rng(0).random((50, 2)), 0.8)
    expected = Regressor().progressive(X.filled(np.nan), np.arange(50))
    assert_array_equal(Regressor().progressive(X, np.arange(50)), expected)


@pytest.mark.parametrize("arrival", [50, 3000])
def test_a_late_feature_gets_used(arrival):
    a, b = np.random.default_rng(0).normal(size=(2, arrival + 1000))
    b[:arrival] = np.nan
    y = a + 2 * np.nan_to_num(b)
    assert error({"a": a, "b": b}, y, start=1 - 500 / len(y)) < 0.02


@pytest.mark.parametrize(("levels", "limit"), [(3, 0.002), (12, 0.004), (100, 0.01)])
def test_categories_are_learned(levels, limit):
    rng = np.random.default_rng(0)
    x, level = rng.normal(size=6000), rng.integers(levels, size=6000)
    truth = np.sin(2 * x) + rng.normal(size=levels)[level]
    y = truth + 0.1 * rng.normal(size=6000)
    assert error({"x": x, "c": level.astype(str)}, y, truth) < limit


def test_one_wild_label_does_not_spoil_the_categories():
    rng = np.random.default_rng(0)
    level = rng.integers(50, size=3000)
    truth = rng.normal(size=50)[level]
    y = np.where(np.arange(3000) == 50, 1e9, truth + 0.1 * rng.normal(size=3000))
    forecasts = Regressor().progressive({"c": level.astype(str)}, y)
    assert np.mean((forecasts - truth)[1500:] ** 2) < 0.01


@pytest.mark.parametrize(("scale", "shift"), [(2.0**-900, 0), (2.0**1020, 0), (1, 1e6)])
def test_categories_follow_the_scale_and_origin_of_the_labels(scale, shift):
    rng = np.random.default_rng(0)
    level = rng.integers(30, size=600)
    y, table = rng.normal(size=30)[level] + rng.normal(size=600) / 5, {"c": level.astype(str)}
    moved = (Regressor().progressive(table, y * scale + shift) - shift) / scale
    assert moved[1:] == pytest.approx(Regressor().progressive(table, y)[1:], abs=1e-3)


def test_a_category_never_leaks_its_label():
    y = np.random.default_rng(0).normal(size=3000)
    assert error({"id": np.arange(3000).astype(str)}, y) > 0.95
    assert error({"id": (np.arange(3000) % 1500).astype(str)}, y) > 0.95


def test_many_ids_take_bounded_memory_and_spoil_nothing():
    rng = np.random.default_rng(0)
    x, ids = rng.normal(size=150_000), rng.integers(130_000, size=150_000).astype(str)
    y = np.sin(2 * x) + 0.1 * rng.normal(size=len(x))
    plain, with_ids = Regressor(), Regressor()
    base = np.mean((plain.progressive({"x": x}, y) - y)[1000:] ** 2)
    assert np.mean((with_ids.progressive({"x": x, "id": ids}, y) - y)[1000:] ** 2) < 1.03 * base
    assert len(with_ids._core.state()["schema/categories0/tags"]) <= 32768
    assert with_ids.nbytes < plain.nbytes + 10e6


def test_a_number_in_a_category_column_is_its_text():
    codes, y = np.arange(200) % 5 * 100_000, np.arange(200) % 5 % 2
    model = Regressor()
    expected = model.progressive(pd.DataFrame({"c": pd.Categorical(codes)}), y)
    assert_array_equal(Regressor().progressive({"c": codes.astype(str)}, y), expected)
    assert model.predict_one({"c": 100_000}) == model.predict_one({"c": "100000"}) > 0.9


def test_the_hour_and_the_weekday_are_local():
    rng, zone = np.random.default_rng(0), ZoneInfo("America/New_York")
    times = [dt.datetime.fromtimestamp(int(s), zone) for s in rng.integers(1.6e9, 1.7e9, 3000)]
    y = np.array([(8 <= t.hour < 18) + 2.0 * (t.weekday() >= 5) for t in times])
    assert error({"t": times}, y) < 0.02


def test_time_itself_is_a_feature():
    days = np.random.default_rng(0).integers(0, 2000, 1500)
    assert error({"t": days.astype("datetime64[D]")}, np.sin(days / 200)) < 0.01


@pytest.mark.parametrize(
    ("row", "kind", "message"),
    [
        ({"x": "oops", "new": 1}, TypeError, "column 'x': the value is text.*was a number"),
        ({"x": START}, TypeError, "column 'x': the value is a datetime"),
        ({"t": 3.0}, TypeError, "column 't': the value is a number.*was a datetime"),
        ({"new": np.inf, "c": "b"}, ValueError, "column 'new': the value is inf"),
        ({"x": 10**400}, ValueError, "column 'x': the value is too large"),
        ({"x": [1]}, TypeError, r"column 'x': \[1\] is not"),
        ({1.5: 1}, TypeError, "name must be a str or"),
        ({f"f{j}": 1.0 for j in range(5000)}, ValueError, "more than this learner's limit"),
        ({f"f{j}": "a" for j in range(500)}, ValueError, "expand to more than 4096"),
    ],
)
def test_a_bad_named_row_changes_nothing(row, kind, message):
    model, good = Regressor(), {"x": 1.0, "c": "a", "t": START}
    model.learn_one(good, 1)
    before = model.to_bytes()
    with pytest.raises(kind, match=message):
        model.learn_one(row, 2)
    with pytest.raises(kind, match=message):
        model.learn_many([good | {"c": "new", "z": 1}, row], [1, 2])
    assert model.to_bytes() == before


def test_a_weight_of_zero_leaves_the_schema_alone():
    rows, y = mixed_rows(150)
    w = np.arange(150) % 3 > 0
    noisy = [
        row if keep else {"only here": "a", "city": "Rome"}
        for row, keep in zip(rows, w, strict=True)
    ]
    weighted, plain = Regressor(), Regressor()
    forecasts = weighted.progressive(noisy, y, w)
    assert_array_equal(forecasts[w], plain.progressive([rows[t] for t in np.flatnonzero(w)], y[w]))
    assert weighted.to_bytes() == plain.to_bytes()


def test_names_and_positions_mix_only_with_features():
    model = Regressor()
    model.learn_one({"b": 1, "a": 2, 3: 0}, 1)
    assert model.features == [3, "a", "b"]
    with pytest.raises(ValueError, match=r"positional.*features=\["):
        model.predict_one([1, 2, 3])
    with pytest.raises(ValueError, match="column 'c': not one of this model's features"):
        Regressor(features=["b", "a"]).learn_one({"c": 1}, 1)
    with pytest.raises(ValueError, match="given per feature"):
        chainreg.EllipsoidPacking(np.diag([1, 2])).learn_one({"a": 0, "b": 0}, 1)
    with pytest.raises(ValueError, match="used twice"):
        Regressor(features=["a", "a"])


def test_a_learner_of_complete_rows_needs_every_name():
    model = chainreg.EllipsoidPacking()
    model.learn_one({"a": 0, "b": 0}, 1)
    for row, message in [({"a": 0}, "'b': absent"), ({"a": 0, "b": 0, "c": 0}, "'c': not one of")]:
        with pytest.raises(ValueError, match=message):
            model.predict_one(row)


def test_a_table_may_lack_a_column_only_if_allowed():
    model = Regressor()
    model.learn_many({"a": range(30), "b": range(30)}, range(30))
    with pytest.raises(ValueError, match="column 'b': absent"):
        model.predict_many({"a": [1]})
    assert model.predict_many({"a": [1]}, allow_absent=True) == model.predict_one({"a": 1})


def test_a_row_of_weight_zero_settles_no_kind():
    model, rows = Regressor(), [{"a": "x"}, {"a": 1.0}, {"a": "y"}]
    with pytest.raises(TypeError, match="row 2, column 'a'"):
        model.learn_many(rows, [1, 2, 3], [0, 1, 1])
    assert model.to_bytes() == Regressor().to_bytes()
    model.learn_many(rows[1:], [2, 3], [0, 1])
    assert model.n_rows == 1


@pytest.mark.parametrize("make", [Regressor, chainreg.MLPoly])
def test_keys_may_change_from_call_to_call(make):
    """A model remembers the keys of the last dict, which must never show."""
    rng, model, twin = np.random.default_rng(0), make(), make()
    for t in range(300):
        if t % 3 == 0:
            keys = rng.permutation(3 + t // 20)[: rng.integers(2, 4)].tolist()
        row = {f"x{key}" if key else 0: rng.random() for key in keys}
        assert model.predict_one(row) == twin.predict_many([row])[0]
        if t % 2:
            model.learn_one(row, t % 5)
            twin.learn_many([row], [t % 5])
    assert model.to_bytes() == twin.to_bytes()


def test_new_experts_in_one_row_do_not_touch_the_forecast_of_another():
    rng, model = np.random.default_rng(0), chainreg.MLPoly()
    model.learn_many({"m": rng.random(50), "n": rng.random(50)}, rng.random(50))
    rows = [{key: rng.random() for key in rng.choice([*"abcdefghijklmn"], 6)} for _ in range(200)]
    assert_array_equal(model.predict_many(rows), [model.predict_one(row) for row in rows])


def test_categories_heed_the_weights():
    rng = np.random.default_rng(0)
    level, trusted = rng.integers(50, size=4000), rng.random(4000) < 0.5
    truth, table = rng.normal(size=50)[level], {"c": level.astype(str)}
    y = np.where(trusted, truth, rng.normal(size=50)[level])
    forecasts = Regressor().progressive(table, y, np.where(trusted, 1, 1e-6))
    assert np.mean((forecasts - truth)[2000:] ** 2) < 0.02


def test_a_labeled_setting_must_be_in_the_order_of_the_features():
    frame = pd.DataFrame({"a": [0, 1, 3], "b": [50, 10, 30]})
    box = frame.min(), frame.max()
    assert chainreg.EllipsoidPacking(x_range=box, features=["a", "b"]).features == ["a", "b"]
    with pytest.raises(ValueError, match=r"labeled in the order \['a', 'b'\]"):
        chainreg.EllipsoidPacking(x_range=box, features=["b", "a"])
    with pytest.raises(ValueError, match="metric is labeled"):
        chainreg.EllipsoidPacking(frame.cov(), features=["b", "a"])
    with pytest.raises(ValueError, match="x_range is labeled"):
        chainreg.DyadicChaining(x_range=(frame.min() - 99, frame.max()[::-1]))
