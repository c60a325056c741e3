"""Rows a second on the real streams, beside River's forests."""

from functools import partial
from statistics import median

import chainreg
from benchmarks.streaming import peers
from benchmarks.streaming.runs import Runs, progressive
from benchmarks.streaming.streams import Array, Stream
from benchmarks.streaming.targets import Target
from benchmarks.timing import loop, print_table, side_by_side


def _row_by_row(X: Array, y: Array) -> None:
    loop(chainreg.Regressor(), X, y.tolist())


def rates(streams: list[Stream], runs: Runs) -> list[Target]:
    """Time us and the forests in turn on each stream."""
    lines = []
    for stream in streams:
        calls = {"loop": _row_by_row, "batch": progressive}
        seconds = side_by_side({k: partial(f, stream.X, stream.y) for k, f in calls.items()}, 2)
        ours = runs.ours(stream).rows_per_second
        amf, arf = (runs.peer_speed(name, stream) for name in (peers.AMF, peers.ARF))
        lines.append([ours, amf, arf, ours / amf, ours / arf, seconds["loop"] / seconds["batch"]])
    medians = [median(column) for column in zip(*lines, strict=True)]
    names = [*(stream.name for stream in streams), "Median"]
    print_table(
        ["Stream", "Rows/s", "AMF rows/s", "ARF rows/s", "Over AMF", "Over ARF", "Loop time"],
        ([name, *line] for name, line in zip(names, [*lines, medians], strict=True)),
    )
    over_amf, over_arf, loop = medians[3:]
    return [
        Target("Rows a second over AMF's, median", over_amf, at_least=10),
        Target("Rows a second over ARF's, median", over_arf, at_least=100),
        Target("Time of a row loop over `progressive`'s, median", loop, at_most=1.25),
    ]
