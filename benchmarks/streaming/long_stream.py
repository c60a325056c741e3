"""Speed, memory and the slowest calls far into a stationary stream."""

import gc
import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
import psutil

import chainreg
from benchmarks.streaming import peers, synthetic
from benchmarks.streaming.runs import Runs
from benchmarks.streaming.streams import Array
from benchmarks.streaming.targets import Target
from benchmarks.timing import print_table

STREAM = "friedman1"
STRETCHES = 4
SAMPLE_EVERY = 5000  # Rows between two readings of the memory.


@dataclass(frozen=True)
class Trace:
    """Each row's seconds, and the megabytes after every `SAMPLE_EVERY` rows."""

    seconds: Array
    model_megabytes: Array
    process_megabytes: Array


def _trace(rows: int) -> Trace:
    """Time `predict_one` plus `learn_one` for each row. The process's growth counts from row 0."""
    stream, process, clock = synthetic.draw(STREAM, rows), psutil.Process(), time.perf_counter
    seconds, memory, model = np.full(rows, np.nan), [], chainreg.Regressor()
    gc.disable()  # Python's pauses are not the model's.
    before = process.memory_info().rss
    for first in range(0, rows, SAMPLE_EVERY):
        part = slice(first, first + SAMPLE_EVERY)
        for t, x, y in zip(itertools.count(first), stream.X[part], stream.y[part].tolist()):
            start = clock()
            model.predict_one(x)
            model.learn_one(x, y)
            seconds[t] = clock() - start
        memory.append((model.nbytes, process.memory_info().rss - before))
    return Trace(seconds, *np.transpose(memory) / 1e6)


def _describe(trace: Trace, first: int, last: int) -> list[object]:
    seconds = trace.seconds[first:last]
    readings = slice(first // SAMPLE_EVERY, last // SAMPLE_EVERY)
    return [
        f"{first:,} to {last:,}",
        float(1 / seconds.mean()),
        float(1e6 * np.quantile(seconds, 0.999)),
        float(1e3 * seconds.max()),
        float(trace.model_megabytes[readings].max()),
        float(trace.process_megabytes[readings].max()),
    ]


def steady_state(rows: int, runs: Runs) -> list[Target]:
    """Judge the stream from a twentieth of its length on, when the buffer has filled."""
    # In a new process, whose heap holds no freed blocks that would hide the model's growth.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        trace = pool.submit(_trace, rows).result()
    short = synthetic.draw(STREAM)
    amf, arf = (runs.peer_speed(name, short) for name in (peers.AMF, peers.ARF))

    settled = rows // 20
    edges = [0, settled, *(rows * k // STRETCHES for k in range(1, STRETCHES + 1))]
    print_table(
        ["Rows", "Rows/s", "99.9th percentile, µs", "Slowest, ms", "Model, MB", "Process, MB"],
        (_describe(trace, first, last) for first, last in itertools.pairwise(edges)),
    )
    print(f"\nOn a short stream, AMF does {amf:,.0f} rows/s; ARF takes {1e6 / arf:,.0f} µs a row.")

    seconds = trace.seconds[settled:]
    memory = np.maximum(trace.model_megabytes, trace.process_megabytes)[settled // SAMPLE_EVERY :]
    early, late = np.array_split(memory, 2)
    slowest_early, slowest_late = (half.max() for half in np.array_split(seconds, 2))
    print(f"The later half's slowest row takes {slowest_late / slowest_early:.2f}x the earlier's.")
    tail = float(np.quantile(seconds, 0.999)) * arf
    return [
        Target("Long stream: rows a second over AMF's", 1 / seconds.mean() / amf, at_least=15),
        Target("Long stream: most memory, MB", memory.max(), at_most=32),
        Target(
            "Long stream: memory, later half over earlier", late.max() / early.max(), at_most=1.05
        ),
        Target("Long stream: 99.9th percentile over ARF's mean row", tail, at_most=1),
    ]
