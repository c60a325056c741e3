"""The command on large files: what reading adds to learning, peak memory, and start-up.

    python -m benchmarks.peers.command [--megabytes 1000] [--only csv|formats|startup]

Every figure comes from a `chainreg` process of its own, on generated files in a temporary folder.
"adds" is elapsed time outside the learner, over the learner's. "CPU adds" counts all other
processor time instead: start-up, and the thread that parses ahead.
"""

import argparse
import functools
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from benchmarks.streaming.synthetic import friedman
from benchmarks.timing import side_by_side, verdict

COMMAND = [sys.executable, "-m", "chainreg"]
BLOCK_ROWS = 5_000
FORMAT_BLOCKS = 20
TARGET_SHARE = 0.25


class Usage(NamedTuple):
    """What a finished process printed and cost."""

    output: bytes
    cpu_seconds: float
    peak_megabytes: float


def measure(*arguments: str | Path, stdin: Path | None = None) -> Usage:
    """Run the command to its end, with `stdin` through a pipe."""
    # A process inherits its parent's peak memory, so a small one in between does the measuring.
    meter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    line = [sys.executable, "-c", meter, *COMMAND, *map(str, arguments)]
    data = stdin.read_bytes() if stdin else b""
    output = subprocess.run(line, input=data, stdout=subprocess.PIPE, check=True).stdout
    result, _, figures = output.rstrip().rpartition(b"\n")
    cpu, peak = map(float, figures.split())
    return Usage(result, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3))


def blocks(*, mixed: bool) -> Iterator[pa.Table]:
    """Yield Friedman's function of 10 features; `mixed` adds a date, a category and gaps."""
    rng = np.random.default_rng(0)
    for first in range(0, sys.maxsize, BLOCK_ROWS):
        x = rng.random((10, BLOCK_ROWS))
        y = friedman(*x)
        columns = {f"x{j}": pa.array(values) for j, values in enumerate(x)}
        if mixed:
            columns["x7"] = pa.array(x[7], mask=rng.random(BLOCK_ROWS) < 0.05)
            columns["x8"] = pa.array(
                np.char.add("site ", rng.integers(20, size=len(y)).astype(str))
            )
            columns["x9"] = pa.array((first + np.arange(len(y))).astype("datetime64[s]"))
        yield pa.table(columns | {"y": y + rng.normal(size=BLOCK_ROWS)})


def write_csv(path: Path, megabytes: float) -> None:
    """Write numeric rows, with every digit, up to a size."""
    with path.open("wb") as file:
        for block in blocks(mixed=False):
            options = pyarrow.csv.WriteOptions(include_header=file.tell() == 0)
            pyarrow.csv.write_csv(block, file, options)
            if file.tell() >= megabytes * 1e6:
                return


def report(title: str, path: Path, *options: str, piped: bool = False) -> tuple[float, float]:
    """Print one run; return the share that the command adds, and its peak memory."""
    data, stdin = ("-", path) if piped else (str(path), None)
    usage = measure("run", data, "--target", "y", "--json", *options, stdin=stdin)
    summary = json.loads(usage.output)
    rows, learning = summary["rows"], summary["model_seconds"]
    rest = summary["seconds"] - learning
    print(
        f"{title:32}{rows:>11,}{1e6 * learning / rows:>10.2f}{1e6 * rest / rows:>10.2f}"
        f"{rest / learning:>9.1%}{usage.cpu_seconds / learning - 1:>10.1%}"
        f"{usage.peak_megabytes:>9.0f}",
        flush=True,
    )
    return rest / learning, usage.peak_megabytes


def print_heading() -> None:
    """Name the columns of `report`."""
    times = f"{'model, us':>10}{'rest, us':>10}{'adds':>9}{'CPU adds':>10}"
    print(f"\n{'':32}{'rows':>11}{times}{'MB':>9}")


def large_csv(folder: Path, megabytes: float) -> None:
    """Compare a file with one a tenth of its size."""
    print_heading()
    results = []
    for size in (megabytes / 10, megabytes):
        write_csv(folder / "large.csv", size)
        results.append(report(f"CSV, {size:g} MB", folder / "large.csv"))
    (_, small_peak), (share, peak) = results
    outcome = verdict(share, at_most=TARGET_SHARE)
    print(f"Reading adds {share:.1%} (target: at most {TARGET_SHARE:.0%}): {outcome}")
    print(f"Ten times the rows take {peak / small_peak:.2f} times the memory")


def formats(folder: Path) -> None:
    """Run the same mixed rows in each form."""
    source = blocks(mixed=True)
    table = pa.concat_tables(next(source) for _ in range(FORMAT_BLOCKS))
    plain, european = folder / "mixed.csv", folder / "european.csv"
    pyarrow.csv.write_csv(table, plain)
    with plain.open("rb") as file, gzip.open(folder / "mixed.csv.gz", "wb", 1) as packed:
        shutil.copyfileobj(file, packed)
    european.write_bytes(plain.read_bytes().translate(bytes.maketrans(b",.", b";,")))
    day_first = table.set_column(9, "x9", pc.strftime(table["x9"], "%d.%m.%Y %H:%M:%S"))
    pyarrow.csv.write_csv(day_first, folder / "dates.csv")
    pyarrow.parquet.write_table(table, folder / "mixed.parquet")
    lines = (json.dumps(row, default=str) + "\n" for row in table.to_pylist())
    (folder / "mixed.jsonl").write_text("".join(lines))
    print_heading()
    report("CSV", plain)
    report("CSV, with --predictions", plain, "--predictions", os.devnull)
    report("CSV from a pipe", plain, piped=True)
    report("CSV, gzipped", folder / "mixed.csv.gz")
    report("Semicolons, decimal commas", european)
    report("Dates as 31.01.2024", folder / "dates.csv")
    report("Parquet", folder / "mixed.parquet")
    report("JSON Lines", folder / "mixed.jsonl")


def startup(folder: Path) -> None:
    """Time whole processes that have almost nothing to do."""
    data, model = folder / "small.csv", folder / "small.model"
    pyarrow.csv.write_csv(next(blocks(mixed=True))[:100], data)
    measure("run", data, "--target", "y", "--model", model)
    cases: dict[str, list[str | Path]] = {
        "--help": ["--help"],
        "inspect": ["inspect", model],
        "run, 100 rows": ["run", data, "--target", "y"],
        "predict, 100 rows": ["predict", data, "--model", model],
    }
    print(f"\n{'seconds, best of 3':32}")
    lines = {"Python importing NumPy": [sys.executable, "-c", "import numpy"]}
    lines |= {title: [*COMMAND, *map(str, arguments)] for title, arguments in cases.items()}
    run = functools.partial(subprocess.run, check=True, capture_output=True)
    calls = {title: functools.partial(run, line) for title, line in lines.items()}
    for title, seconds in side_by_side(calls).items():
        print(f"{title:32}{seconds:>11.2f}")


def main() -> None:
    """Run the parts that were asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000, help="size of the large CSV")
    parser.add_argument("--only", choices=["csv", "formats", "startup"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.only in (None, "startup"):
            startup(Path(name))
        if arguments.only in (None, "formats"):
            formats(Path(name))
        if arguments.only in (None, "csv"):
            large_csv(Path(name), arguments.megabytes)


if __name__ == "__main__":
    main()
