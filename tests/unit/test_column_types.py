"""A column gives the cells of its values, whatever holds it."""

import datetime as dt
import decimal
import enum
import uuid
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from chainreg import Regressor
from chainreg.protocol.tables import as_table

PARIS = ZoneInfo("Europe/Paris")
TIMES = [dt.datetime(2024, 10, 27, 0, 30, 1, 5), None, dt.datetime(1969, 7, 20, 20, 17, 0, 9)]
TWICE = [dt.datetime(2024, 10, 27, 2, 30, fold=fold, tzinfo=PARIS) for fold in (0, 1)]
WAITS = [dt.timedelta(days=-2, microseconds=7), None, dt.timedelta(seconds=3)]

# Each is an Arrow column, and the plain values that it stands for.
COLUMNS = {
    "boolean": (pa.array([True, False]), [1, 0]),
    "boolean gaps": (pa.array([True, None, False]), [1, None, 0]),
    "int8": (pa.array([-1, None, 2], pa.int8()), [-1, None, 2]),
    "uint64": (pa.array([2**63, None], pa.uint64()), [2.0**63, None]),
    "decimal": (pa.array([decimal.Decimal("0.1"), None]), [0.1, None]),
    "text": (pa.array(["a", None, ""]), ["a", None, ""]),
    "category": (pa.array(["a", None, "b", "a"]).dictionary_encode(), ["a", None, "b", "a"]),
    "category slice": (pa.array([*"abcd", None, "b"]).dictionary_encode()[3:], ["d", None, "b"]),
    "category gaps": (pa.array([*"abcd", None]).dictionary_encode()[4:], [None]),
    "date": (pa.array([dt.date(1960, 1, 2), None]), [dt.datetime(1960, 1, 2), None]),
    "datetime": (pa.array(TIMES), TIMES),
    "nanoseconds": (
        pa.array([-1500, 1500], pa.timestamp("ns")),
        [np.datetime64(-2, "us"), np.datetime64(1, "us")],
    ),
    "zoned": (pa.array([*TWICE, None], pa.timestamp("ms", "Europe/Paris")), [*TWICE, None]),
    "duration": (pa.array(WAITS), [-172799.999993, None, 3]),
    "time of day": (pa.array([dt.time(1, 0, 2), None]), [3602, None]),
    "null": (pa.nulls(2), [None, None]),
}
HOLDERS = {
    "pandas": lambda column: pd.DataFrame({"a": column.to_pandas()}),
    "pandas on Arrow": lambda column: pa.table({"a": column}).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas series": lambda column: column.to_pandas(),
    "pandas index": lambda column: {"a": pd.Index(column.to_pandas())},
    "pandas array": lambda column: {"a": column.to_pandas().array},
    "pandas values": lambda column: [{"a": cell} for cell in column.to_pandas()],
    "polars": lambda column: pl.DataFrame({"a": column}),
    "polars series": lambda column: {"a": pl.Series(column)},
    "arrow": lambda column: pa.table({"a": pa.chunked_array([column[:1], column[1:]])}),
    "arrow array": lambda column: {"a": column},
    "arrow scalars": lambda column: [{"a": cell} for cell in column],
}


def cells(X):
    values, tags, _ = as_table(X)
    return values.ravel(), np.where(np.isnan(values), 0, 0 if tags is None else tags).ravel()


def assert_same_cells(X, plain):
    for found, expected in zip(cells(X), cells({"a": plain}), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_is_its_values(kind, holder):
    column, plain = COLUMNS[kind]
    assert_same_cells(HOLDERS[holder](column), plain)


def test_a_datetime_is_its_timestamp():
    assert_array_equal(cells(TWICE)[0], [time.timestamp() for time in TWICE])


@pytest.mark.parametrize(
    ("column", "plain"),
    [
        (pd.cut([1, 9], [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
        (list(pd.cut([1, 9], [0, 5, 10])), ["(0, 5]", "(5, 10]"]),
        (pd.Series([7, None, -0.0], dtype="category"), ["7", None, "0"]),
        (pd.Categorical([(1, 2), None]), ["(1, 2)", None]),
        (pd.period_range("2024-02", periods=1, freq="M"), [dt.date(2024, 2, 1)]),
        (pl.Series(["b", None], dtype=pl.Enum(["a", "b"])), ["b", None]),
        (pl.Series([2**100, None], dtype=pl.Int128), [2.0**100, None]),
        (np.array(TIMES, "datetime64[us]"), TIMES),
        (np.array(WAITS, "timedelta64[us]"), WAITS),
        (list(np.array(WAITS, "timedelta64[us]")), WAITS),
        ([uuid.UUID(int=1)], [str(uuid.UUID(int=1))]),
        (list(enum.Enum("Color", "red green")), ["red", "green"]),
        ([np.array("a"), np.array(2), np.True_], ["a", 2, 1]),
    ],
)
def test_rarer_types(column, plain):
    assert_same_cells({"a": column}, plain)


def test_integer_names_are_not_positions():
    table = as_table(pd.DataFrame({2: ["x"], 0: [1.5], 1: [7]}))
    assert table.names == [2, 0, 1]
    assert table.values.tolist() == [[0, 1.5, 7]]


def test_a_long_column_of_text_keeps_its_rows():
    text = np.arange(70_000).astype(str).tolist()
    assert_same_cells(pl.DataFrame({"a": text}), text)
    with pytest.raises(TypeError, match="row 70000, column 'a'"):
        as_table(pd.DataFrame({"a": [*text, 1j]}))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "column 'a': the name is used twice"),
        (pa.table([[1], [2]], names=["a", "a"]), "column 'a': the name is used twice"),
        (pl.LazyFrame({"a": [1]}), "not a LazyFrame; collect it"),
        ({"a": {0: 1.5}}, "column 'a': a dict of columns needs a sequence"),
        ([{"a": "\udc80"}], "row 0, column 'a': .* not valid Unicode"),
        ([np.ones((2, 2))], "row 0: x must be one row"),
        ([{j: 1} for j in range(20_000)], "20,000 sparse rows with 20,000 names"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_table_that_cannot_be_read_says_why(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Regressor().learn_many(X, [1])


def test_rows_and_labels_may_be_generated():
    def reused():
        row = {}
        for t in range(30):
            row["a"] = t
            yield row

    expected = Regressor().progressive({"a": range(30)}, range(30))
    assert_array_equal(Regressor().progressive(reused(), iter(range(30))), expected)


def test_a_record_is_a_named_row():
    model, records = Regressor(), pd.DataFrame({"b": [1, 2], "a": ["x", "y"]}).to_records()
    model.learn_many(records, [1, 2])
    assert_array_equal([model.predict_one(row) for row in records], model.predict_many(records))


@pytest.mark.parametrize("label", [1j, [2, 3], "2"])
def test_a_bad_label_is_named(label):
    with pytest.raises(TypeError, match="row 1: the label y must be a number"):
        Regressor().learn_many([1, 2], [1, label])
