"""Every learner through every way in."""

import contextlib
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import chainreg
from benchmarks.interfaces.inputs import LEARNERS, stream
from benchmarks.timing import loop, print_table, seconds, side_by_side, verdict


def _ways(make: Callable[[], Any], X: Any, y: Any) -> dict[str, Callable[[], object]]:
    names, lists, labels = [f"x{j}" for j in range(X.shape[1])], X.tolist(), y.tolist()
    dicts = [dict(zip(names, row, strict=True)) for row in lists]
    columns = {name: X[:, j].copy() for j, name in enumerate(names)}
    frames = pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns)
    return {
        "batch": lambda: make().progressive(X, y),
        "array rows": lambda: loop(make(), X, labels),
        "list rows": lambda: loop(make(), lists, labels),
        "dict rows": lambda: loop(make(), dicts, labels),
        "pandas": lambda: make().progressive(frames[0], y),
        "Polars": lambda: make().progressive(frames[1], y),
        "Arrow": lambda: make().progressive(frames[2], y),
        "River": lambda: loop(chainreg.river.Regressor(make()), dicts, labels),
        "scikit-learn fit": lambda: chainreg.sklearn.Regressor(make()).fit(X, y),
    }


def learning() -> None:
    """Microseconds a row to forecast and learn, by way in (construction included)"""
    for rows in (100, 20_000):
        timings = {
            name: side_by_side(_ways(make, *stream(rows, width)), 9 if rows == 100 else 3)
            for name, (make, width, _) in LEARNERS.items()
        }
        print_table(
            [f"{rows:,} rows", *timings["Regressor"]],
            ([name, *(1e6 * t / rows for t in times.values())] for name, times in timings.items()),
        )


def _in_pairs(call: Callable[[], object]) -> None:
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: call(), range(2)))


def _trained_row(name: str, path: Path) -> list[object]:
    make, width, _ = LEARNERS[name]
    (X, y), model = stream(20_000, width), make()
    repeats = max(1, int(0.05 / seconds(lambda: model.learn_many(X, y))))
    grid = np.tile(X, (max(2, int(0.1 / seconds(lambda: model.predict_many(X)))), 1))
    many, labels = np.tile(X, (repeats, 1)), np.tile(y, repeats)
    objects = {k: v for k, v in model.settings.items() if k in ("net", "hierarchy")}
    t = side_by_side(
        {
            "predict": lambda: model.predict_many(grid),
            "two jobs": lambda: model.predict_many(grid, n_jobs=2),
            "one model": lambda: make().learn_many(many, labels),
            "two models": lambda: _in_pairs(lambda: make().learn_many(many, labels)),
            "save": lambda: model.save(path),
            "load": lambda: chainreg.load(path, **objects),
        }
    )
    speedups = t["predict"] / t["two jobs"], 2 * t["one model"] / t["two models"]
    sizes = model.nbytes / 1e3, path.stat().st_size / 1e3
    return [
        name,
        1e6 * t["predict"] / len(grid),
        *speedups,
        1e3 * t["save"],
        1e3 * t["load"],
        *sizes,
    ]


def trained() -> None:
    """A model that has learned 20,000 rows (the target for both speed-ups is 1.7)"""
    header = ["Learner", "predict_many, µs a row", "n_jobs=2, speed-up", "Two models, speed-up"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            [*header, "save, ms", "load, ms", "Memory, kB", "File, kB"],
            (_trained_row(name, Path(folder, "model")) for name in LEARNERS),
        )


def small_models() -> None:
    """One model a key"""
    model = chainreg.Regressor()
    empty = len(pickle.dumps(model)) / 1e3
    model.learn_many(*stream(100, 10))
    rows = [
        ("An empty Regressor, pickled", empty, 4),
        ("After 100 rows of 10", model.nbytes / 1e3, 250),
    ]
    print_table(["", "kB", "Target", ""], ([*row, verdict(row[1], at_most=row[2])] for row in rows))


@contextlib.contextmanager
def _csv(rows: int) -> Iterator[Path]:
    X, y = stream(rows, 10)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        pl.DataFrame(X).with_columns(y=y).write_csv(path, float_precision=6)
        yield path


def _command_row(rows: int) -> list[object]:
    X, y = stream(rows, 10)
    with _csv(rows) as path:

        def run(*arguments: object) -> None:
            command = [sys.executable, "-m", "chainreg", *map(str, arguments)]
            subprocess.run(
                command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )

        model = path.with_suffix(".model")
        run("run", path, "--target", "y", "--model", model)
        calls = {
            "own": lambda: chainreg.Regressor().progressive(X, y),
            "run": lambda: run("run", path, "--target", "y"),
            "predict": lambda: run("predict", path, "--model", model),
            "inspect": lambda: run("inspect", model),
        }
        return [rows, *side_by_side(calls, 3 if rows < 10**6 else 1).values()]


def command() -> None:
    """Seconds for the command on a CSV file of 10 features, start-up included"""
    header = [
        "Rows",
        "Regressor.progressive",
        "chainreg run",
        "chainreg predict",
        "chainreg inspect",
    ]
    print_table(header, map(_command_row, (100, 20_000, 2_000_000)))
