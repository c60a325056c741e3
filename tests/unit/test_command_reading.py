"""Files as people save them give the values of the clean file, or a message with the cause."""

import gzip
import json
from datetime import datetime, timezone

import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainreg.command import cells
from chainreg.command.columns import Notation
from chainreg.command.layout import Layout, LayoutOptions
from chainreg.command.messages import CommandError
from chainreg.command.reading import Source, text

CLEAN = """\
when,city,temp,ok,load
2024-01-02 10:00:00,Köln,12.5,true,1034.25
2024-01-13 23:30:00,New York,-3.25,false,2200.5
2024-02-03 00:00:00,Köln,,true,17
"""
EXPECTED = [
    {"when": datetime(2024, 1, 2, 10), "city": "Köln", "temp": 12.5, "ok": True, "y": 1034.25},
    {
        "when": datetime(2024, 1, 13, 23, 30),
        "city": "New York",
        "temp": -3.25,
        "ok": False,
        "y": 2200.5,
    },
    {"when": datetime(2024, 2, 3), "city": "Köln", "temp": None, "ok": True, "y": 17},
]
LINES = CLEAN.splitlines()


def plain(cell):
    value = cell.as_py()
    if isinstance(value, dict):
        zone = timezone(value["offset"]) if value["offset"] else None
        return value["clock"].replace(tzinfo=zone)
    return None if value != value else value


@pytest.fixture
def read(tmp_path):
    def read(content, *, encoding="utf-8-sig", delimiter=None, saved=None, **options):
        path = tmp_path / "data"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        read.layout = Layout(saved or {}, {}, LayoutOptions("load", **options), learning=True)
        return [
            {name.lower(): plain(values[i]) for name, values in rows.features.items()} | {"y": y}
            for batch in Source(str(path), encoding, delimiter).batches(["load"])
            for rows in read.layout.convert(batch)
            for i, y in enumerate(rows.labels)
        ]

    return read


def column(read, *values, delimiter=",", **options):
    lines = [f"x{delimiter}load", *(f'"{value}"{delimiter}1' for value in values)]
    return [row["x"] for row in read("\n".join(lines), **options)]


def each_line(change):
    return "\n".join(map(change, LINES))


def with_dates(*dates):
    return "\n".join([LINES[0], *(d + line[19:] for d, line in zip(dates, LINES[1:], strict=True))])


def parquet(table):
    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(table, sink)
    return sink.getvalue().to_pybytes()


RECORDS = [{"load" if k == "y" else k: v for k, v in row.items()} for row in EXPECTED]
VARIANTS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1034.25", '"1,034.25"').replace("2200.5", "2\u00a0200.5"),
    "blank rows": "\n" + CLEAN.replace("\n2024-01", "\n  \n\n2024-01") + ",,,,\n",
    "rows of delimiters": CLEAN + ",,,,\n",
    "title": "Load by city, 2024\n\n" + CLEAN,
    "title that is the target": "load,,,,\n" + CLEAN,
    "export details": "Target,load\nSource,meter\n" + CLEAN,
    "underline": CLEAN.replace("load\n", "load\n---,---,---,---,---\n"),
    "capitals": CLEAN.replace(LINES[0], LINES[0].upper()).replace("true", "TRUE"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "spaced quotes": each_line(lambda line: ", ".join(f'"{cell}"' for cell in line.split(","))),
    "single quotes": each_line(lambda line: ",".join(f"'{cell}'" for cell in line.split(","))),
    "trailing delimiter": each_line(lambda line: line + ","),
    "trailing delimiter in rows": CLEAN.replace("5\n", "5,\n"),
    "row numbers": "\n".join(f"{i or ''},{line}" for i, line in enumerate(LINES)),
    "reversed": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "na": CLEAN.replace(",,", ",N/A,"),
    "minus sign": CLEAN.replace("-3.25", "\u22123.25"),
    "accounting": CLEAN.replace("-3.25", "(3.25)"),
    "spelling": CLEAN.replace("00:00:00,Köln", "00:00:00,KO\u0308LN."),
    "day first": with_dates("02/01/2024 10:00", "13/01/2024 23:30", "03/02/2024"),
    "month first": with_dates("1/2/24 10:00 AM", "1/13/24 11:30 PM", "2/3/24 12:00 AM"),
    "dots": with_dates("2.1.2024 10:00", "13.01.2024 23:30:00", "03.02.2024"),
    "month names": with_dates("2 Jan 2024 10:00", "13-Jan-24 23:30", '"February 3, 2024"'),
    "zones": with_dates("2024-01-02T10:00Z", "2024-01-13 23:30 CET", "2024-02-03T00:00+0000"),
    "logs": with_dates("02/Jan/2024:10:00:00", "Sat Jan 13 23:30:00 2024", "Sat 3rd Feb 2024"),
    "joined files": CLEAN.replace("\n2024-02", f"\n\ufeff{LINES[0]}\n2024-02"),
    "comments": CLEAN.replace("\n2024-02", "\n# meter changed, see log\n2024-02"),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": "\n".join(json.dumps(row, default=str) for row in RECORDS),
    "parquet": parquet(pa.Table.from_pylist(RECORDS)),
    "gzipped parquet": gzip.compress(parquet(pa.Table.from_pylist(RECORDS))),
}
NEED_LATER_LINES = ("day first", "month first", "export details")


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_gives_the_clean_values(read, name):
    assert read(VARIANTS[name]) == EXPECTED


@pytest.mark.parametrize("size", [1, 7, 60])
@pytest.mark.parametrize("name", [name for name in VARIANTS if name not in NEED_LATER_LINES])
def test_values_do_not_depend_on_where_reads_end(read, monkeypatch, name, size):
    monkeypatch.setattr(text, "BLOCK_BYTES", size)
    assert read(VARIANTS[name]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the input is empty"),
        (CLEAN.replace("load", "lode"), "no column is named 'load'; the columns are 'when', "),
        ("1,2\n3,4\n", "no header line"),
        ("a load\n1 2\n", "--delimiter"),
        (CLEAN.replace("temp", "city"), "more than one column is named 'city'"),
        ("x,Load,LOAD\n1,2,3\n", "could be any of the columns 'Load', 'LOAD'"),
        ("load\n1\n", "no column to forecast from"),
        (CLEAN.replace("-3.25", "-3.2S"), "line 3, column 'temp': '-3.2S' is not a number"),
        (CLEAN.replace("12.5", "#DIV/0!"), "line 2, column 'temp': '#DIV/0!' is not a number"),
        (CLEAN.replace("12.5", "inf"), "line 2, column 'temp': 'inf' is not a finite number"),
        (CLEAN.replace("12.5", "1e999"), "line 2, column 'temp': '1e999' is not a finite"),
        (CLEAN.replace(",17", ",high"), "line 4, column 'load': 'high' is not a number"),
        (CLEAN.replace("02-03", "02-30"), "line 4, column 'when': '2024-02-30 00:00:00' is not a"),
        (CLEAN.replace("12.5", "12,5"), "line 2: the header has 5 columns, but this row has 6"),
        (CLEAN + "2024-02-04,Bonn", "line 5: the header has 5 columns, but this row has 2"),
        (CLEAN.replace("New", '"New'), "line 3: a quote is opened and never closed"),
        (CLEAN + ",Total,9.25,,3251.75\n", "line 5 is a row of totals"),
        ("x,load,\n1,2,\n1,2,5\n", "line 3: column 3 has a value but no name"),
        ('x,load\n"a\nb",1\n\nc,?!\n', "line 5, column 'load'"),
        ("x;load\n1.234;1\n", "line 2, column 'x': '1.234' could be 1.234 or 1234: give --decimal"),
        ('x,load\n"1,234",1\n', "could be 1.234 or 1234"),
        ("x;load\n1,5;1\n2,5;1\n3.5;1\n", "line 4, column 'x': '3.5' is not a number with the"),
        ("x\tload\n950\t1\n1.050\t1\n", "line 3, column 'x': '1.050' could be 1.05 or 1050"),
        ("x,load\n24-01-15,1\n", "'24-01-15' could have the year first or last"),
        ("x,load\n1,1\n" + "#VALUE!,1\n" * 3, "line 3, column 'x': '#VALUE!' is not a number"),
        ('{"x": "2,5", "load": 1}\n{"x": "3,5", "load": 1}\n{"x": 1.234, "load": 1}', "line 3"),
        ("x,load\n$1,1\n€2,1\n", "line 3, column 'x': '€2' is not a number in '$'"),
        ("x,load\n01/02/2024,1\n", "line 2, column 'x': '01/02/2024' could have the day or"),
        ("x,load\n13/02/2024,1\n02/13/2024,1\n", "line 3, column 'x': '02/13/2024' is not a date"),
        (CLEAN.encode("cp1252"), "line 2 is not utf-8 text"),
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged gzip file"),
        (b"PK\x03\x04 and so on", "save it as CSV"),
        (VARIANTS["parquet"][:-20], "cannot read"),
        (parquet(pa.table({"x": [[1]], "load": [1]})), "column 'x' holds list"),
        ('{"x": 1, "load": 2}\n{"x": 1,\n', "line 2 is not one JSON object"),
        ('[{"x": 1, "load": 2}]', "as JSON Lines needs: it is an array"),
        ('// exported\n{"x": 1, "load": 2}', "line 1 is not one JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_or_ambiguous_input_names_its_cause(read, content, message):
    with pytest.raises(CommandError) as caught:
        read(content)
    assert message in str(caught.value)


def test_options_settle_what_is_ambiguous(read):
    assert column(read, "1.234", delimiter=";", notation=Notation(decimal=",")) == [1234]
    assert column(read, "1/2/2024", notation=Notation(date_order="dmy")) == [datetime(2024, 2, 1)]
    assert column(read, "24-01-15", notation=Notation(date_order="ymd")) == [datetime(2024, 1, 15)]
    assert column(read, "20240115", types={"x": "date"}) == [datetime(2024, 1, 15)]
    assert column(read, "Mild", "None", missing=("none",)) == ["Mild", None]
    assert column(read, "1", "2", "5more", types={"X": "category"}) == ["1", "2", "5more"]
    assert column(read, "Aa", "aa", "NA", types={"x": "text"}) == ["Aa", "aa", "NA"]
    assert column(read, "45293.5", types={"x": "date"}) == [datetime(2024, 1, 2, 12)]
    assert column(read, "1", "Unknown", "-999", missing=("unknown", "-999")) == [1, None, None]
    assert column(read, "1", "-999.0", missing=("-999",)) == [1, None]
    assert read(CLEAN.encode("utf-16"), encoding="utf-16") == EXPECTED
    assert read("x:load\n1:2\n", delimiter=":") == [{"x": 1, "y": 2}]


def test_other_cells_settle_what_is_ambiguous(read):
    assert column(read, "1.234") == [1.234]
    assert column(read, "1.234", "2.345,5", delimiter=";") == [1234, 2345.5]
    assert column(read, "1,234", "0,5", delimiter=";") == [1.234, 0.5]
    assert read("x;load\n1.234;0,5\n") == [{"x": 1234, "y": 0.5}]


def test_saved_notation_serves_only_where_a_file_does_not_tell(read):
    read("x;d;load\n0,5;13/01/2024;1\n")
    saved = json.loads(json.dumps(read.layout.to_json()))
    ambiguous = read("x;d;load\n1.234;01/02/2024;1\n", saved=saved)
    assert ambiguous == [{"x": 1234, "d": datetime(2024, 2, 1), "y": 1}]
    telling = read("x,d,load\n1.234,01/20/2024,1\n", saved=saved)
    assert telling == [{"x": 1.234, "d": datetime(2024, 1, 20), "y": 1}]


def test_numbers_with_units_and_times_are_numbers(read):
    assert column(read, "$1,200.50", "-$3.00") == [1200.5, -3]
    assert column(read, "12.3%", "7 %") == [0.123, 0.07]
    assert column(read, "12 kg", "1.5 kg") == [12, 1.5]
    assert column(read, "1,23,456.5", "1'000", "\uff11\uff12", "5-") == [123456.5, 1000, 12, -5]
    assert column(read, "06:30", "1:15 PM") == [6.5 * 3600, 13.25 * 3600]
    assert column(read, "100:00", "1 days 00:00:01.5") == [360_000, 86_401.5]
    assert column(read, "12kg", "1.5 kg") == [12, 1.5]


def test_a_target_may_be_boolean_but_not_text(read):
    assert [row["y"] for row in read("x,load\n1,TRUE\n2,false\n")] == [1, 0]
    with pytest.raises(CommandError, match="line 2, column 'load': 'low' is not a number"):
        read("x,load\n1,low\n2,high\n")


def test_known_spellings_are_still_merged_among_many_ids(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 500)
    ids = [f"id{i}" for i in range(1500)]
    values = column(read, "Köln", "New York", *ids, "KÖLN", "new  york", "ID7", "id1400", "")
    assert values[-5:] == ["Köln", "New York", "ID7", "id1400", None]
    assert len(read.layout.columns["x"].categories.spellings) == 1000


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["Aa", "aa", "AA"], "'aa' and 'Aa' are two categories"),
        (["x7Kp", "x7kp", "X7KP", "qRst", "qrSt"], "are two categories"),
        (["US", "NA", "DE"], "'NA' is read as a category"),
        (["None", "Mild", "None"], "'None' is read as a category"),
        (["K", "Na"], "'Na' is read as a category"),
        (["+", "-"], "'-' is read as a category"),
    ],
)
def test_categories_that_resemble_others_or_gaps_are_kept(read, capsys, values, message):
    assert column(read, *values) == values
    assert message in capsys.readouterr().err


def test_gaps_and_typed_words_among_categories(read):
    assert column(read, "Oslo", "NA", "-", "null", "OSLO") == ["Oslo", None, None, None, "Oslo"]
    assert column(read, "No", "yes", "no", "YES") == ["No", "yes", "No", "yes"]


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M%z", "%a, %d %b %Y %H:%M:%S %z"])
def test_a_zoned_time_keeps_its_clock(read, form):
    written = [
        "2024-03-31T01:30:00+01:00",
        "2024-03-31T03:30:00+02:00",
        "2024-04-01T23:00:00-03:30",
    ]
    texts = [datetime.fromisoformat(moment).strftime(form) for moment in written]
    assert [moment.isoformat() for moment in column(read, *texts)] == written


def test_months_quarters_and_weeks_are_their_first_days(read):
    periods = ["Apr 2024", "04/2024", "2024-04", "2024 Apr", "2024 Q2", "Q2/2024", "2024-W14"]
    assert column(read, *periods) == [datetime(2024, 4, 1)] * len(periods)


@pytest.mark.parametrize("size", [1, 150, 1 << 20])
def test_json_values_do_not_depend_on_which_parser_reads_them(read, monkeypatch, size):
    monkeypatch.setattr(text, "BLOCK_BYTES", size)
    numbers = [1, 2, 2.5, 3, None, 4, "5.5", 0.1 + 0.2, 10**20, 6] * 2
    sites = ["a", "b", "c", 7, 7.0, 7.5, "é", None, "d", "e"] * 2
    rows = [{"x": x, "site": site, "load": 1} for x, site in zip(numbers, sites, strict=True)]
    rows[15]["late"] = True
    values = read("\n".join(map(json.dumps, rows)))
    assert [row["x"] for row in values] == [x and float(x) for x in numbers]
    assert [row["site"] for row in values[10:]] == [*"abc77", "7.5", "é", None, "d", "e"]
    assert [i for i, row in enumerate(values) if row.get("late")] == [15]


def test_addresses_versions_and_codes_are_categories(read):
    for values in (["10.0.0.1", "192.168.1.20"], ["1.2.3", "1.10.0"], ["3A", "1st", "B", "7"]):
        assert column(read, *values) == values


def test_a_column_that_starts_empty_gets_its_type_later(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4)
    assert column(read, "", "NA", "b") == [None, None, "b"]
    assert column(read, "", "NA", "2024-01-02") == [None, None, datetime(2024, 1, 2)]


def test_a_bad_first_cell_read_alone_does_not_make_a_category(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4)
    with pytest.raises(CommandError, match="line 2, column 'x': 'oops' is not a number"):
        column(read, "oops", "1.5", "2.5", "3.5")


def test_a_bad_cell_far_down_is_named(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    with pytest.raises(CommandError, match="line 3002, column 'x': 'oops'"):
        read("x,load\n" + "1.5,2\n" * 3000 + "oops,2\n")


def test_nested_json_becomes_columns(read):
    row = {"car": {"hp": 90}, "xy": [1, 2.5], "load": 3}
    assert read(json.dumps(row)) == [{"car.hp": 90, "xy.0": 1, "xy.1": 2.5, "y": 3}]


def test_an_endless_row_is_refused(read, monkeypatch):
    monkeypatch.setattr(text, "LONGEST_ROW", 100)
    with pytest.raises(CommandError, match="line 2: the row is longer than 100 characters"):
        read('x,load\n"' + "a,1\n" * 100)


@settings(derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["", ",.3f", "E"]))
def test_written_numbers_read_back_under_either_mark(value, form):
    written = format(value, form)
    exact = float(written.replace(",", ""))
    assert cells.parse_number(written, ".", "") == exact
    assert cells.parse_number(written.translate(str.maketrans(".,", ",.")), ",", "") == exact
