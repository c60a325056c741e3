"""`DyadicChaining` beside River's forest and its own twin, at each SIMD level, and as T grows.

python -m benchmarks.peers.chaining [peers] [levels] [growth] [growth-paper]
"""

import argparse
import math
import os
import subprocess
import sys

import numpy as np

import chainreg
from benchmarks.claims.streams import noisy_sine
from benchmarks.timing import print_table, run_parts, side_by_side, verdict
from chainreg import DyadicChaining, _core
from chainreg.reference import chaining as reference

HORIZON = 100_000
LEVELS = ("baseline", "avx2", "avx512")
SETTINGS = {
    "default": {},
    "L = 1": {"lipschitz": 1},
    "paper": {"preset": "paper"},
    "paper, L = 1": {"lipschitz": 1, "preset": "paper"},
}
TWIN_ROWS = 3000


def _best_time(keywords: dict, rows: int, repeats: int) -> float:
    x, _, y = noisy_sine(rows)
    calls = {"": lambda: DyadicChaining(**keywords).progressive(x, y)}
    return side_by_side(calls, repeats)[""]


def peers() -> None:
    """The twin, whose time a row is constant, gets only the stream's first rows."""
    from river import forest

    x, truth, y = noisy_sine(HORIZON)
    named = [({"x": a}, b) for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    forecasts = {}

    def amf() -> None:
        model, forecasts["River AMFRegressor"] = forest.AMFRegressor(seed=0), []
        for row, label in named:
            forecasts["River AMFRegressor"].append(model.predict_one(row) or 0.0)
            model.learn_one(row, label)

    def run(name: str, package, keywords: dict, rows: slice):
        def call() -> None:
            model = package.DyadicChaining(horizon=HORIZON, **keywords)
            forecasts[name] = model.progressive(x[rows], y[rows])

        return call

    times = side_by_side({"River AMFRegressor": amf}, repeats=1)
    for name, keywords in SETTINGS.items():
        twin = f"NumPy twin, {name}"
        times |= side_by_side({twin: run(twin, reference, keywords, slice(TWIN_ROWS))}, repeats=1)
        times |= side_by_side({name: run(name, chainreg, keywords, slice(None))}, repeats=5)
    rates = {name: len(forecasts[name]) / taken for name, taken in times.items()}

    def line(name: str) -> list[object]:
        regret = np.sum((forecasts[name] - y) ** 2 - (truth - y) ** 2)
        ratios: list[object] = ["", "", ""]
        if name in SETTINGS:
            over_amf = rates[name] / rates["River AMFRegressor"]
            over_twin = rates[name] / rates[f"NumPy twin, {name}"]
            ratios = [over_amf, verdict(over_amf, at_least=100), over_twin]
        return [name, regret, rates[name], *ratios]

    print_table(
        ["Learner", "Regret", "Rows a second", "Over AMF", "Target: 100", "Over the twin"],
        map(line, ["River AMFRegressor", *SETTINGS]),
    )


def time_settings() -> None:
    """Print the seconds a row of each setting. `levels` runs this once for each level."""
    for keywords in SETTINGS.values():
        print(_best_time({**keywords, "horizon": HORIZON}, HORIZON, 3) / HORIZON)


def levels() -> None:
    command = [sys.executable, "-c", f"from {__spec__.name} import *; time_settings()"]
    times = {}
    for level in LEVELS[: LEVELS.index(_core.best_simd_level) + 1]:
        output = subprocess.check_output(command, env=os.environ | {"CHAINREG_SIMD": level})
        times[level] = np.array(output.split(), dtype=float)
    print_table(
        ["Settings", "Level", "ns a row", "Over baseline"],
        (
            [name, level, 1e9 * taken[k], times["baseline"][k] / taken[k]]
            for k, name in enumerate(SETTINGS)
            for level, taken in times.items()
        ),
    )


def growth(*cases: tuple[str, dict, bool]) -> None:
    """Time over T^(4/3) log T must not rise. A case: name, keywords, whether T is known."""

    def rows(name: str, keywords: dict, known: bool):
        before = None
        for T in 10 ** np.arange(4, 8):
            horizon = int(T) if known else None
            taken = _best_time({**keywords, "horizon": horizon}, T, 3 if T < 10**6 else 1)
            scaled = taken / (T ** (4 / 3) * math.log(T))
            ratio = [scaled / before, verdict(scaled / before, at_most=1)] if before else ["", ""]
            yield [name, int(T), taken, 1e9 * taken / T, *ratio]
            before = scaled

    print_table(
        ["Settings", "T", "Seconds", "ns a row", "Growth over that of T^(4/3) log T", "Target: 1"],
        (row for case in cases for row in rows(*case)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="the parts to run; all by default")
    arguments = parser.parse_args()
    parts = {
        "peers": peers,
        "levels": levels,
        "growth": lambda: growth(("default", {}, True), ("default, no horizon", {}, False)),
        "growth-paper": lambda: growth(("paper", SETTINGS["paper"], True)),
    }
    run_parts(parts, arguments.parts)


if __name__ == "__main__":
    main()
