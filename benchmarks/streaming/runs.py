"""Runs of our learner and the peers, each made once, and the peers' recorded results."""

import csv
import math
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import chainreg
from benchmarks.streaming import peers
from benchmarks.streaming.streams import UNSCORED_ROWS, Array, Stream

_WARM_UP_ROWS = UNSCORED_ROWS + 10


@dataclass(frozen=True)
class Run:
    """The error and the speed on the first `rows` rows of a stream."""

    rows: int
    error: float
    rows_per_second: float


def measure(forecast: peers.Forecaster, stream: Stream) -> Run:
    """Time one pass in CPU seconds, after a few rows that keep imports out of it."""
    forecast(stream.X[:_WARM_UP_ROWS], stream.y[:_WARM_UP_ROWS])
    start = time.process_time()
    forecasts = forecast(stream.X, stream.y)
    seconds = time.process_time() - start
    return Run(len(stream), stream.error(forecasts), len(stream) / seconds)


def progressive(X: Array, y: Array, **settings: Any) -> Array:
    return chainreg.Regressor(**settings).progressive(X, y)


def geometric_mean(ratios: Iterable[float]) -> float:
    """NaN if there is nothing to average."""
    return statistics.geometric_mean(list(ratios) or [math.nan])


def read_recorded(path: Path) -> dict[str, dict[str, Run]]:
    """Return each stream's runs by peer. `excess` is the error against the noiseless label."""
    recorded: dict[str, dict[str, Run]] = defaultdict(dict)
    with path.open(encoding="utf-8", newline="") as file:
        for line in csv.DictReader(file):
            if peers.is_streaming(line["peer"]) or line["peer"] == peers.LIGHTGBM:
                error, speed = float(line["excess"] or line["nmse"]), float(line["rows_per_s"])
                recorded[line["dataset"]][line["peer"]] = Run(int(line["rows"]), error, speed)
    return dict(recorded)


class Runs:
    """Measures on demand and remembers, so that the parts of one report share their runs."""

    def __init__(self, recorded: dict[str, dict[str, Run]], slow_rows: int) -> None:
        self.recorded = recorded
        self.slow_rows = slow_rows
        self._measured: dict[tuple[Any, ...], Run] = {}

    def _once(self, who: object, forecast: peers.Forecaster, stream: Stream) -> Run:
        key = (who, stream.name, len(stream))
        if key not in self._measured:
            self._measured[key] = measure(forecast, stream)
        return self._measured[key]

    def ours(self, stream: Stream, **settings: Any) -> Run:
        return self._once(tuple(settings.items()), partial(progressive, **settings), stream)

    def peer_speed(self, name: str, stream: Stream) -> float:
        """Rows a second; for a slow peer, on the first `slow_rows` rows only."""
        peer = peers.PEERS[name]
        timed = stream.head(self.slow_rows) if peer.slow else stream
        return self._once(name, peer.forecast, timed).rows_per_second

    def peer_errors(self, stream: Stream) -> dict[str, float]:
        """The errors recorded for these rows or, failing that, the installed peers' on all rows."""
        recorded = self.recorded.get(stream.name, {})
        errors = {name: run.error for name, run in recorded.items() if run.rows == len(stream)}
        return errors or {
            name: self._once(name, peers.PEERS[name].forecast, stream).error
            for name in peers.installed()
        }

    def best_peer(self, stream: Stream) -> tuple[str, float]:
        """The name and the error of the best streaming peer on this stream."""
        errors = self.peer_errors(stream)
        name = min(filter(peers.is_streaming, errors), key=errors.__getitem__)
        return name, errors[name]

    def over_best(self, stream: Stream, error: float) -> float:
        return error / self.best_peer(stream)[1]
