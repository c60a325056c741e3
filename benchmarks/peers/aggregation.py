"""The aggregators' error beside opera's, and their speed beside River's `EWARegressor`.

python -m benchmarks.peers.aggregation speed
python -m benchmarks.peers.aggregation error STREAMS OPERA_CSV

STREAMS is a folder of experts_*.npz files, each with X and y. OPERA_CSV has the columns dataset,
peer and nmse.
"""

import argparse
import csv
from functools import partial
from pathlib import Path

import numpy as np

import chainreg
from benchmarks.timing import print_table, side_by_side, verdict
from chainreg import BOA, EG, EWA, FixedShare, MLPoly, evaluate

AGGREGATORS = [MLPoly, BOA, FixedShare, EG, EWA]
OPERA = {"MLPoly": "opera_mlpol", "BOA": "opera_boa"}


def compare_error(streams, results):
    with results.open(newline="") as file:
        peers = {(row["dataset"], row["peer"]): float(row["nmse"]) for row in csv.DictReader(file)}
    paths = sorted(streams.glob("experts_*.npz"))
    if not paths:
        raise SystemExit(f"{streams} has no experts_*.npz files")
    errors, targets = [], []
    for path in paths:
        with np.load(path) as data:
            X, y = data["X"], data["y"]
        losses = {
            cls.__name__: evaluate.loss_curve(cls().progressive(X, y), y)[-1] for cls in AGGREGATORS
        }
        losses["best expert"] = evaluate.best_expert(X, y).loss
        losses["best mix"] = evaluate.best_mix(X, y).loss
        nmse = {name: float(loss / (len(y) * y.var())) for name, loss in losses.items()}
        errors.append([path.stem, *nmse.values()])
        for name, peer in OPERA.items():
            theirs = peers[path.stem, peer]
            ratio = nmse[name] / theirs
            targets.append([path.stem, name, theirs, f"{ratio:.3f}", verdict(ratio, at_most=1.03)])
    print_table(["nmse", *nmse], errors)
    print_table(["stream", "aggregator", "opera's nmse", "ours / opera's", "at most 1.03"], targets)


def run_river(levels, labels):
    from river import base, ensemble

    class Constant(base.Regressor):
        def __init__(self, value):
            self.value = value

        def learn_one(self, x, y):
            pass

        def predict_one(self, x):
            return self.value

    run_rows(ensemble.EWARegressor([Constant(level) for level in levels]), {}, labels)


def run_rows(model, row, labels):
    for label in labels:
        model.predict_one(row)
        model.learn_one(row, label)


def compare_speed(rows=20_000):
    levels = np.linspace(0, 1, 8)
    X, y = np.tile(levels, (rows, 1)), np.random.default_rng(0).random(rows)
    labels = y.tolist()
    calls = {"river": partial(run_river, levels.tolist(), labels)}
    for cls in AGGREGATORS:
        calls[f"{cls.__name__} batch"] = lambda cls=cls: cls().progressive(X, y)
        calls[f"{cls.__name__} rows"] = lambda cls=cls: run_rows(cls(), levels, labels)
    ns = {name: 1e9 * time / rows for name, time in side_by_side(calls, repeats=7).items()}
    river = ns["river"]
    print(f"\n8 experts, {rows:,} rows, {chainreg.simd_level}. River: {river:,.0f} ns a row.")
    table = []
    for cls in AGGREGATORS:
        batch, loop = ns[f"{cls.__name__} batch"], ns[f"{cls.__name__} rows"]
        met = verdict(river / batch, at_least=100)
        table.append([cls.__name__, batch, river / batch, met, loop, river / loop])
    header = ["progressive, ns a row", "times River", "at least 100", "row loop, ns", "times River"]
    print_table(["aggregator", *header], table)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("speed")
    error = parts.add_parser("error")
    error.add_argument("streams", type=Path)
    error.add_argument("opera_csv", type=Path)
    arguments = parser.parse_args()
    if arguments.part == "speed":
        compare_speed()
    else:
        compare_error(arguments.streams, arguments.opera_csv)


if __name__ == "__main__":
    main()
