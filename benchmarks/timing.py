"""Timing side by side, and reporting against targets."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any


def loop(model: Any, rows: Any, labels: list[float]) -> None:
    for x, y in zip(rows, labels, strict=True):
        model.predict_one(x)
        model.learn_one(x, y)


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def side_by_side(calls: Mapping[str, Callable[[], object]], repeats: int = 3) -> dict[str, float]:
    """Return each call's best time. They take turns, so that noise falls on all alike."""
    rounds = [{name: seconds(call) for name, call in calls.items()} for _ in range(repeats)]
    return {name: min(times[name] for times in rounds) for name in calls}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, a row at a time, with three significant digits."""

    def show(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:,.0f}" if 100 <= abs(cell) < 1e12 else f"{cell:.3g}"
        return f"{cell:,}" if type(cell) is int else str(cell)

    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(show, row))} |", flush=True)


def run_parts(parts: Mapping[str, Callable[[], object]], chosen: Sequence[str]) -> None:
    """Run the parts of a benchmark that the command line names, or else all."""
    if unknown := set(chosen) - set(parts):
        raise SystemExit(f"There is no part {unknown.pop()}; choose from {', '.join(parts)}.")
    for name in chosen or parts:
        parts[name]()


def verdict(measured: float, *, at_least: float | None = None, at_most: float | None = None) -> str:
    met = (at_least is None or measured >= at_least) and (at_most is None or measured <= at_most)
    return "met" if met else "missed"
