"""Error against speed, for each peer and for each number of centers."""

from dataclasses import dataclass
from statistics import median

import chainreg
from benchmarks.streaming import peers
from benchmarks.streaming.runs import Run, Runs, geometric_mean
from benchmarks.streaming.streams import Stream
from benchmarks.timing import print_table

CENTERS = (16, 32, 64, 128, 256, 512)


@dataclass(frozen=True)
class Point:
    """The geometric mean of the error over the best streaming peer's, and the median speed."""

    label: str
    error: float
    rows_per_second: float
    timed_here: bool = True


def _summarize(streams: list[Stream], results: list[Run], runs: Runs) -> tuple[float, float]:
    pairs = zip(streams, results, strict=True)
    error = geometric_mean(runs.over_best(stream, run.error) for stream, run in pairs)
    return error, median(run.rows_per_second for run in results)


def _print(heading: str, points: list[Point]) -> None:
    print_table(
        [heading, "Error over the best peer's", "Rows/s"],
        ([p.label, p.error, p.rows_per_second] for p in points),
    )


def our_default(streams: list[Stream], runs: Runs) -> Point:
    centers = chainreg.Regressor().settings["centers"]
    return Point(str(centers), *_summarize(streams, [runs.ours(s) for s in streams], runs))


def by_centers(streams: list[Stream], runs: Runs) -> list[Point]:
    """Print and return a point for each number of centers, the default among them."""
    default = our_default(streams, runs)
    points = [
        Point(str(n), *_summarize(streams, [runs.ours(s, centers=n) for s in streams], runs))
        for n in CENTERS
        if str(n) != default.label
    ]
    points = sorted([default, *points], key=lambda point: int(point.label))
    _print("`centers`", points)
    return points


def by_peer(streams: list[Stream], runs: Runs) -> list[Point]:
    """Print and return a point for each peer whose error is known on all the streams."""
    errors = [runs.peer_errors(stream) for stream in streams]
    points = []
    for name in sorted(set.intersection(*map(set, errors))):
        timed = name in peers.installed()
        if not timed and name not in peers.LABELS:
            continue  # Another set-up of a peer that is drawn already.
        speeds = [
            runs.peer_speed(name, s) if timed else runs.recorded[s.name][name].rows_per_second
            for s in streams
        ]
        ratios = (runs.over_best(s, known[name]) for s, known in zip(streams, errors, strict=True))
        label = peers.LABELS[name] + ("" if timed else " (speed as recorded)")
        points.append(Point(label, geometric_mean(ratios), median(speeds), timed_here=timed))
    _print("Peer", sorted(points, key=lambda point: point.error))
    return points
