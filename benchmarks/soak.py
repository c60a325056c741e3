"""Run Regressor over a long drifting stream. Fail if its error, memory or speed decays."""

import argparse
import resource
import sys
import time
from collections.abc import Iterator

import numpy as np

import chainreg
from benchmarks.timing import print_table

CHUNK, STRETCHES, NOISE = 50_000, 10, 0.1


def chunks(rows: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a stream whose inputs wander and whose target turns slowly, jumps and loses values."""
    rng = np.random.default_rng(0)
    for start in range(0, rows, CHUNK):
        if start % (5 * CHUNK) == 0:
            a, b = np.linalg.qr(rng.normal(size=(10, 2)))[0].T
        t = np.arange(start, start + CHUNK)
        z, angle = rng.normal(size=(CHUNK, 10)), t / 100_000
        y = np.sin(2 * z @ a) + np.cos(angle) * (z @ b) + np.sin(angle) * z[:, 0] * z[:, 1]
        X = z + 5 * np.sin(t[:, None] / 300_000 + np.arange(10))
        X[rng.random(CHUNK) < 0.01, 9] = np.nan
        yield X, y + NOISE * rng.normal(size=CHUNK)


def stretches(rows: int) -> Iterator[tuple[int, float, float, float, float]]:
    model, stream = chainreg.Regressor(), chunks(rows)
    for _ in range(STRETCHES):
        errors, seconds, held = [], 0.0, 0
        for _, (X, y) in zip(range(rows // CHUNK // STRETCHES), stream, strict=False):
            start = time.perf_counter()
            errors.append(np.mean((model.progressive(X, y) - y) ** 2) / y.var())
            seconds += time.perf_counter() - start
            held = max(held, model.nbytes)
        model = chainreg.from_bytes(model.to_bytes())
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        yield (
            model.n_rows,
            float(np.mean(errors)),
            1e6 * seconds / len(errors) / CHUNK,
            held / 1e6,
            peak,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000, help="a multiple of 500,000")
    table = list(stretches(parser.parse_args().rows))
    print_table(["Rows", "nmse", "µs a row", "Model, MB", "Process peak, MB"], table)
    early, late = np.split(np.array(table)[:, 1:], 2)
    if not (late.mean(0) <= 1.5 * early.mean(0)).all():
        sys.exit("The second half is over 1.5 times the first in some column.")
