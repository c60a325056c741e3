"""The command from its arguments to its outputs, with the library as the oracle."""

import csv
import json
import os
from datetime import datetime, time, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import chainreg
from chainreg.command import execute, models
from chainreg.command.score import Baselines, Sample, Score

RUN = ("run", "all.csv", "--target", "load")


def records(count=240):
    rng = np.random.default_rng(0)
    for i in range(count):
        city, temp = str(rng.choice(["Bonn", "Lyon", "Oslo"])), float(rng.normal(10, 5))
        yield {
            "when": datetime(2024, 1, 1) + timedelta(hours=i),
            "city": city,
            "temp": None if i % 11 == 3 else temp,
            "open": bool(rng.integers(2)),
            "late": None if i < 150 else "ab"[i % 2],
            "load": None if i % 17 == 5 else temp**2 / 10 + 8 * (city == "Oslo") + rng.normal(),
        }


ROWS = list(records())


def write(path, rows, names=None):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, names or list(rows[0]), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def features(row):
    return {name: value for name, value in row.items() if name != "load"}


def loop(model, rows):
    forecasts = []
    for row in rows:
        forecasts.append(model.predict_one(features(row)))
        if row["load"] is not None:
            model.learn_one(features(row), row["load"])
    return forecasts


def numbers(output):
    header, *lines = output.splitlines()
    assert header == "prediction"
    return list(map(float, lines))


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write("all.csv", ROWS)

    def command(*arguments, status=0):
        returned = execute(arguments)
        out, err = capfd.readouterr()
        assert returned == status, err
        return SimpleNamespace(out=out, err=err)

    return command


def test_forecasts_are_those_of_a_dict_loop(command):
    assert numbers(command(*RUN, "--predictions", "-").out) == loop(chainreg.Regressor(), ROWS)


def test_resuming_gives_the_forecasts_and_the_model_of_an_unbroken_run(command):
    whole = numbers(command(*RUN, "--model", "whole", "--predictions", "-").out)
    write("first.csv", ROWS[:100])
    write("second.csv", ROWS[100:], names=sorted(ROWS[0]))
    options = ("--model", "parts", "--predictions", "-")
    first = command("run", "first.csv", "--target", "load", *options)
    second = command("run", "second.csv", *options)
    assert numbers(first.out) + numbers(second.out) == whole
    assert Path("parts").read_bytes() == Path("whole").read_bytes()


def test_skip_goes_on_in_the_same_file(command):
    write("first.csv", ROWS[:100])
    command("run", "first.csv", "--target", "load", "--model", "m")
    rest = command(*RUN, "--model", "m", "--skip", "100", "--predictions", "-")
    assert numbers(rest.out) == loop(chainreg.Regressor(), ROWS)[100:]


def test_going_on_in_a_file_keeps_the_forecasts_written_before(command):
    write("first.csv", ROWS[:100])
    command("run", "first.csv", "--target", "load", "--model", "m", "--predictions", "p.csv")
    command(*RUN, "--model", "m", "--skip", "100", "--predictions", "p.csv")
    assert numbers(Path("p.csv").read_text()) == loop(chainreg.Regressor(), ROWS)


@pytest.mark.parametrize("trained_by", ["command", "library"])
def test_predict_reads_a_second_file_and_learns_nothing(command, trained_by):
    model = chainreg.Regressor()
    loop(model, ROWS)
    if trained_by == "command":
        command(*RUN, "--model", "m")
    else:
        model.save("m")
    before = Path("m").read_bytes()
    write("new.csv", [features(row) | {"remark": "unseen"} for row in ROWS[-20:]])
    output = command("predict", "new.csv", "--model", "m").out
    assert numbers(output) == [model.predict_one(features(row)) for row in ROWS[-20:]]
    assert Path("m").read_bytes() == before


def test_a_frame_in_parquet_gives_what_the_library_gives_on_the_frame(command):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024-03-20", periods=200, freq="5h", tz="Europe/Berlin"),
            "code": pd.Categorical(rng.integers(3, size=200)),
            "word": rng.choice(["oslo", "Oslo", "NA", "null"], 200),
            "wait": pd.to_timedelta(rng.integers(10**6, size=200), "ms"),
            "start": [time(int(hour), 30) for hour in rng.integers(24, size=200)],
            "size": rng.random(200).astype(np.float32),
        },
        index=rng.permutation(200),
    )
    labels, model = rng.random(200), chainreg.Regressor()
    frame.assign(load=labels).to_parquet("frame")
    run = command("run", "frame", *RUN[2:], "--predictions", "-")
    assert numbers(run.out) == model.progressive(frame, labels).tolist()
    model.save("m")
    predicted = command("predict", "frame", "--model", "m")
    assert numbers(predicted.out) == model.predict_many(frame).tolist()


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_a_model_from_python_reads_a_file_as_it_had_the_frame(command, form):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024-03-20", periods=300, freq="5h", tz="Europe/Berlin"),
            "start": [time(int(hour), 30) for hour in rng.integers(24, size=300)],
            "wait": pd.to_timedelta(rng.integers(10**6, size=300), "s"),
            "region": rng.choice(["Europe", "europe", "NA", "?"], 300),
            "site": rng.choice(["north", "south", None], 300),
            "zip": rng.choice(["007", "7", "12"], 300),
        }
    )
    labels = frame["when"].dt.hour + 9 * (frame["region"] == "NA") + rng.random(300)
    model = chainreg.Regressor()
    model.learn_many(frame, labels)
    model.save("m")
    if form == "csv":
        frame.to_csv("new", index=False, na_rep="NA")
    else:
        Path("new").write_text(
            "\n".join(json.dumps(r, default=str) for r in frame.to_dict("records"))
        )
    predicted = command("predict", "new", "--model", "m")
    assert numbers(predicted.out) == model.predict_many(frame).tolist()


def test_predict_matches_a_positional_model_by_order(command):
    x = np.random.default_rng(1).random((50, 2))
    model = chainreg.Regressor()
    model.learn_many(x, x[:, 0])
    model.save("m")
    write("new.csv", [{"z": z, "a": a} for z, a in x.tolist()])
    output = command("predict", "new.csv", "--model", "m").out
    assert numbers(output) == model.predict_many(x).tolist()


def test_a_positional_model_keeps_its_categories(command):
    rows = [[1.0, "Oslo"], [2.0, "oslo"], [3.0, "NA"]]
    model = chainreg.Regressor()
    model.learn_many(rows * 20, [1, 5, 9] * 20)
    model.save("m")
    write("new.csv", [{"x": x, "site": site} for x, site in rows])
    output = command("predict", "new.csv", "--model", "m").out
    assert numbers(output) == model.predict_many(rows).tolist()


def test_a_mixture_saved_from_python_runs_and_shows_its_members(command):
    model = chainreg.Mixture([chainreg.Regressor(), chainreg.Regressor(seed=1)])
    model.save("m")
    assert numbers(command(*RUN, "--model", "m", "--predictions", "-").out) == loop(model, ROWS)
    facts = json.loads(command("inspect", "m", "--json").out)
    assert facts["weights"] == {f"{i} regressor": w for i, w in enumerate(model.weights)}


def test_summary_holds_the_errors_of_the_forecasts(command):
    summary = json.loads(command(*RUN, "--json", "--predictions", "p.csv").out)
    labels = np.array([row["load"] for row in ROWS], dtype=float)
    known = ~np.isnan(labels)
    forecasts, y = np.array(numbers(Path("p.csv").read_text()))[known], labels[known]
    means = [0, *(y[:i].mean() for i in range(1, len(y)))]
    assert (summary["rows"], summary["learned"], summary["unlabeled"]) == (240, 226, 14)
    assert summary["mse"] == pytest.approx(np.mean((forecasts - y) ** 2))
    assert summary["nmse"] == pytest.approx(summary["mse"] / y.var())
    assert summary["later_half"]["mse"] == pytest.approx(np.mean((forecasts - y)[113:] ** 2))
    baselines = summary["baselines"]
    assert baselines["running_mean"]["mse"] == pytest.approx(np.mean((means - y) ** 2))
    assert baselines["last_label"]["mse"] == pytest.approx(np.mean(np.diff(y, prepend=0) ** 2))
    assert next(iter(summary["importances"])) == "temp"
    assert summary["columns"]["when"] == "date"
    text = command(*RUN, "--model", "m").out
    for part in ("14 without a label", "category  'city', 'late'", "has learned 226 rows"):
        assert part in text


def test_score_is_the_same_for_any_split_and_stays_small():
    y = 1e9 + np.random.default_rng(0).normal(size=120_000)
    whole, parts = Score(Baselines()), Score(Baselines(), Sample())
    whole.add(y, y + 1)
    for piece in np.split(y, [1, 2, 700, 50_001]):
        parts.add(piece, piece + 1)
    assert parts.errors(later_half=True) == whole.errors(later_half=True)
    assert parts.errors()["model"]["nmse"] == pytest.approx(1 / y.var())
    rows, labels, _ = parts.sample.columns()
    assert np.array_equal(rows, np.arange(0, len(y), 4))
    assert np.array_equal(labels, y[::4])


@pytest.mark.parametrize("name", models.learners())
def test_every_learner_runs_by_name_and_can_be_inspected(command, name):
    rng = np.random.default_rng(0)
    rows = [{"a": a, "load": a * a} for a in rng.random(60).tolist()]
    rows[30]["load"] = None
    write("all.csv", rows)
    settings = {"smoothness": 1.5} if name == "holder-chaining" else {}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    output = command(*RUN, "--learner", name, *options, "--model", "m", "--predictions", "-").out
    assert numbers(output) == loop(models.learners()[name](**settings), rows)
    facts = json.loads(command("inspect", "m", "--json").out)
    assert (facts["learner"], facts["rows"], facts["target"]) == (name, 59, "load")
    assert "a (number)" in command("inspect", "m").out


def test_settings_are_literals():
    texts = ["3", "0,10", "[[1, 0.5]]", "true", "None", "paper"]
    assert list(map(models.parse_value, texts)) == [3, (0, 10), [[1, 0.5]], True, None, "paper"]


def test_a_learners_refusal_names_the_line_and_column(command):
    write("all.csv", [{"a": 0.5, "load": 0.1}, {"a": 0.5, "load": None}, {"a": 7, "load": 0.1}])
    result = command(*RUN, "--learner", "dyadic-chaining", "--predictions", "-", status=1)
    assert "line 4, column 'a': " in result.err
    assert "--set x_range=LOW,HIGH" in result.err
    assert len(numbers(result.out)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run all.csv", "--target COLUMN"),
        ("run absent.csv --target load", "absent.csv: No such file"),
        ("run all.csv --target load --learner forest", "choose from"),
        ("run all.csv --target load --learner holder-chaining", "needs --set smoothness="),
        ("run all.csv --target load --learner ewa", "--ignore when leaves it out"),
        ("run all.csv --target load --set depth=3", "regressor has no setting 'depth'"),
        ("run all.csv --target load --set max_rows=many", "max_rows"),
        ("run all.csv --target load --ignore town", "no column is named 'town'"),
        ("run all.csv --target load --predictions ./all.csv", "are the same file"),
        ("run all.csv --target load --predictions link.csv", "are the same file"),
        ("run all.csv --target load --model all.csv", "are the same file"),
        ("run all.csv --target load --model new --predictions new", "are the same file"),
        ("run all.csv --target load --model absent/m", "there is no folder absent"),
        ("run all.csv --target load --predictions p.parquet", "forecasts are written as CSV"),
        ("run all.csv --target load --plot figure.doc", "--plot needs"),
        ("run all.csv --target lode --predictions narrow.csv", "no column is named 'lode'"),
        ("run all.csv --target load --model narrow.csv", "narrow.csv"),
        ("run all.csv --model m --target temp", "the model forecasts 'load', not 'temp'"),
        ("run all.csv --model m --set seed=1", "learned with seed=0"),
        ("run all.csv --model m --learner ewa", "holds the learner regressor"),
        ("run all.csv --model m --type temp=category", "has learned 'temp' as a number"),
        ("run bad.csv --model m", "line 242, column 'temp': 'warm' is not a number"),
        ("run narrow.csv --model m", "the input lacks 'when'"),
        ("predict narrow.csv --model m", "the input lacks 'when'"),
        ("predict all.csv --model m --predictions m", "are the same file"),
        ("predict all.csv --model absent", "cannot read absent"),
        ("inspect all.csv", "all.csv"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(command, arguments, message):
    command(*RUN, "--model", "m")
    write("narrow.csv", ROWS, names=["city", "temp", "open", "late", "load"])
    write("bad.csv", [*ROWS, ROWS[0] | {"temp": "warm"}])
    os.link("all.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = command(*arguments.split(), status=1)
    assert message in result.err
    assert result.err.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_usage_error_is_one_line(command):
    assert command(*RUN, "--set", "seed", status=2).err.count("\n") == 1


def test_kept_text_is_never_a_formula(command):
    ids = ["=1+1", "@cmd", "-2+3", "-2.5", 'a,"b"', "+x"]
    write("all.csv", [{"=id": text, "x": 1, "load": 2} for text in ids])
    output = command(*RUN, "--ignore", "=id", "--keep", "=id", "--predictions", "-").out
    copied = [row[0] for row in csv.reader(output.splitlines())]
    assert copied == ["'=id", "'=1+1", "'@cmd", "'-2+3", "-2.5", 'a,"b"', "'+x"]


def test_plot_is_drawn(command):
    command(*RUN, "--plot", "run.png")
    assert Path("run.png").read_bytes().startswith(b"\x89PNG")


def test_demo_beats_its_baselines_and_finds_the_true_features(command):
    table, bars = command("demo", "--rows", "2000").out.split("Features that matter:")
    rows, model, *baselines = table.split()[-4:]
    assert rows == "2,000"
    assert float(model) < 0.3 * min(map(float, baselines))
    found = {line.split()[0] for line in bars.splitlines()[1:5]}
    assert found == {"time", "temperature", "rain", "district"}
