"""Error beside the peers', and the coverage of the intervals."""

import math

import numpy as np

import chainreg
from benchmarks.streaming import peers, synthetic
from benchmarks.streaming.runs import Runs, geometric_mean
from benchmarks.streaming.streams import UNSCORED_ROWS, Stream
from benchmarks.streaming.targets import Target
from benchmarks.timing import print_table

COVERAGES = (0.5, 0.9, 0.99)
FEWEST_ROWS_FOR_COVERAGE = 5000


def _compare(streams: list[Stream], runs: Runs) -> tuple[list[float], list[float]]:
    """Print a line a stream; return our error over the best peer's and over LightGBM's."""
    lines, over_best, over_boosting = [], [], []
    for stream in streams:
        error, (peer, best) = runs.ours(stream).error, runs.best_peer(stream)
        over_best.append(error / best)
        over_boosting.append(error / runs.peer_errors(stream).get(peers.LIGHTGBM, math.nan))
        ratios = over_best[-1], over_boosting[-1]
        lines.append([stream.name, *stream.X.shape, error, peer, best, *ratios])
    header = ["Stream", "Rows", "Features", "Error", "Best peer", "Its error"]
    print_table([*header, "Over best peer", "Over LightGBM"], lines)
    return over_best, over_boosting


def _against_last_label(streams: list[Stream], runs: Runs) -> list[float]:
    lines, ratios = [], []
    for stream in streams:
        error = runs.ours(stream, autoregressive=True).error
        repeated = stream.error(np.roll(stream.y, 1))
        ratios.append(error / repeated)
        lines.append([stream.name, error, repeated, ratios[-1]])
    print_table(["Stream", "Error, `autoregressive=True`", "Last label's error", "Ratio"], lines)
    return ratios


def errors(streams: list[Stream], runs: Runs) -> list[Target]:
    """Compare errors on the real streams and the synthetic ones."""
    real, boosting = _compare(streams, runs)
    generated, _ = _compare([synthetic.draw(name) for name in synthetic.RECIPES], runs)
    ordered = _against_last_label([stream for stream in streams if stream.time_ordered], runs)
    return [
        Target("Error over the best peer's, real streams", geometric_mean(real), at_most=0.444),
        Target("Error over LightGBM's, real streams", geometric_mean(boosting), at_most=0.556),
        Target("Error over the best peer's, synthetic", geometric_mean(generated), at_most=0.196),
        Target("Error over the best peer's, worst stream", max(real + generated), at_most=1.25),
        Target(
            "Autoregressive error over the last label's, worst stream",
            max(ordered, default=math.nan),
            at_most=1.1,
        ),
    ]


def _percent_covered(stream: Stream) -> list[float]:
    """How often the label fell in the interval given before it was learned, at each level."""
    model, hits = chainreg.Regressor(), []
    for x, y in zip(stream.X, stream.y.tolist(), strict=True):
        intervals = (model.predict_interval(x, coverage) for coverage in COVERAGES)
        hits.append([low <= y <= high for low, high in intervals])
        model.learn_one(x, y)
    return list((100 * np.mean(hits[UNSCORED_ROWS:], axis=0)).tolist())


def coverage(streams: list[Stream]) -> list[Target]:
    """Measure the coverage on each stream that is long enough to tell."""
    covered = {s.name: _percent_covered(s) for s in streams if len(s) >= FEWEST_ROWS_FOR_COVERAGE}
    print_table(
        ["Stream", *(f"Covered at {level:.0%}" for level in COVERAGES)],
        ([name, *(f"{share:.1f}%" for share in shares)] for name, shares in covered.items()),
    )
    return [
        Target(
            f"Coverage at {level:.0%}: points off the level, worst stream",
            max((abs(shares[k] - 100 * level) for shares in covered.values()), default=math.nan),
            at_most=2,
        )
        for k, level in enumerate(COVERAGES)
    ]
