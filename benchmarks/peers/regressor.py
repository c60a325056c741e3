"""`Regressor` beside other streaming regressors: error, coverage and speed, as Markdown tables.

python -m benchmarks.peers.regressor STREAMS [--recorded FILE] [--figures FOLDER] [--part NAME]...
"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.streaming import accuracy, figures, long_stream, peers, speed, tradeoff
from benchmarks.streaming.runs import Runs, read_recorded
from benchmarks.streaming.streams import ROWS, UNSCORED_ROWS, Stream, read_folder
from benchmarks.streaming.targets import Target, print_targets

PARTS = {
    "accuracy": "Error",
    "coverage": "Coverage of the intervals",
    "speed": "Speed",
    "long": "A long stream",
    "centers": "The `centers` setting",
    "peers": "The peers",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("streams", type=Path, help="a folder with index.csv and NAME.npz for each stream")
    add("--recorded", type=Path, help="the peers' errors as CSV; without it, they are measured")
    add("--figures", type=Path, help="a folder for the pictures of the parts centers and peers")
    add("--part", action="append", choices=PARTS, help="run only this part; may be repeated")
    add("--slow-rows", type=int, default=4000, help="how many rows ARF and kNN are timed on")
    add("--long-rows", type=int, default=2_000_000, help="the length of the long stream")
    options = parser.parse_args()
    if options.slow_rows < 2 * UNSCORED_ROWS or options.long_rows < 100_000:
        parser.error(f"--slow-rows is at least {2 * UNSCORED_ROWS}, --long-rows at least 100000")
    return options


def run_part(
    part: str, streams: list[Stream], runs: Runs, options: argparse.Namespace
) -> list[Target]:
    """Print one part's tables, and return its targets."""
    match part:
        case "accuracy":
            return accuracy.errors(streams, runs)
        case "coverage":
            return accuracy.coverage(streams)
        case "speed":
            return speed.rates(streams, runs)
        case "long":
            return long_stream.steady_state(options.long_rows, runs)
    ours = tradeoff.our_default(streams, runs)
    if part == "centers":
        points = tradeoff.by_centers(streams, runs)
        if options.figures:
            figures.centers_curve(points, ours, options.figures / "centers.png")
    else:
        points = tradeoff.by_peer(streams, runs)
        if options.figures:
            path = options.figures / "error_against_speed.png"
            figures.error_against_speed(ours, points, len(streams), path)
    return []


def main() -> None:
    options = parse_arguments()
    streams = read_folder(options.streams)
    runs = Runs(read_recorded(options.recorded) if options.recorded else {}, options.slow_rows)
    if options.figures:
        options.figures.mkdir(parents=True, exist_ok=True)
    if lacking := sorted(peers.PEERS.keys() - peers.installed()):
        print(f"Not installed, so not run: {', '.join(lacking)}.")
    if options.slow_rows < ROWS:
        print(f"ARF and kNN are timed on the first {options.slow_rows:,} rows of each stream.")

    targets = []
    with threadpool_limits(1):
        for part in options.part or PARTS:
            print(f"\n### {PARTS[part]}", flush=True)
            targets += run_part(part, streams, runs, options)
    if targets:
        print("\n### Targets")
        print_targets(targets)


if __name__ == "__main__":
    main()
