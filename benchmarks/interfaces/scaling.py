"""How time and memory grow with the rows and the features, and with awkward orders of rows."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import chainreg
from benchmarks.interfaces.inputs import LEARNERS, SHAPES, stream
from benchmarks.timing import print_table, seconds
from chainreg import evaluate


def _best(call: Callable[[], object]) -> float:
    """Return the best of as many runs as fit in about a tenth of a second."""
    first = seconds(call)
    return min([first, *(seconds(call) for _ in range(min(9, int(0.1 / first))))])


def _cost(name: str, rows: int, width: int, shape: str = "uniform") -> tuple[float, float]:
    """Return microseconds a row and the final megabytes."""
    (X, y), held = stream(rows, width, shape), []

    def run() -> None:
        model = LEARNERS[name][0]()
        model.progressive(X, y)
        held.append(model.nbytes / 1e6)

    return 1e6 * _best(run) / rows, held[0]


def rows() -> None:
    """Microseconds a row (and megabytes held) for progressive, by the number of rows"""
    counts = (100, 20_000, 200_000, 2_000_000)
    print_table(
        ["Learner", *(f"{count:,}" for count in counts)],
        (
            [name, *("{:.3g} ({:.3g})".format(*_cost(name, count, width)) for count in counts)]
            for name, (_, width, _) in LEARNERS.items()
        ),
    )


def inputs() -> None:
    """Microseconds a row on 20,000 rows, by the number of features, then by their arrangement"""
    widths = (1, 3, 10, 30, 100, 300)

    def line(name: str) -> Iterator[object]:
        _, usual, most = LEARNERS[name]
        yield name
        for width in widths:
            try:
                yield _cost(name, 20_000, width)[0] if width <= most else ""
            except ValueError:
                yield "refused"
        yield from (_cost(name, 20_000, usual, shape)[0] for shape in SHAPES[1:])

    print_table(["Learner", *map(str, widths), *SHAPES[1:]], (list(line(n)) for n in LEARNERS))


def machine() -> None:
    """What NumPy's BLAS reaches here, as a yardstick for the kernels"""
    (left, right), vector = np.ones((2, 1500, 1500)), np.ones(1_600_000)
    product = min(seconds(lambda: left @ right) for _ in range(5))
    print_table(
        ["float64 multiply-adds a nanosecond", "GB a second from a block of 12.8 MB"],
        [[1500**3 / product / 1e9, vector.nbytes / _best(lambda: vector @ vector) / 1e9]],
    )


def _functions(count: int) -> dict[str, Callable[[], object]]:
    (X, y), model, index = stream(count, 10), chainreg.Regressor(), chainreg.CenterIndex(np.eye(10))
    model.learn_many(X[:20_000], y[:20_000])
    index.add_many(X[:2_000])
    evaluate.best_mix(X[:10], y[:10])  # imports the solver
    descent: Any = chainreg.MultiVariableEG([5, 5], 1.0)
    few = X[:20_000]
    calls: dict[str, Callable[[], object]] = {
        "Regressor.predict_interval": lambda: model.predict_interval(X),
        "CenterIndex.add_many": lambda: chainreg.CenterIndex(np.eye(10)).add_many(X),
        "CenterIndex.nearest_many, up to 2,000 centers": lambda: index.nearest_many(X),
        "gradient_outer_product": lambda: chainreg.gradient_outer_product(X, y),
        "evaluate.regret_curve": lambda: evaluate.regret_curve(X[:, 0], y, X[:, 1]),
        "evaluate.best_constant": lambda: evaluate.best_constant(y),
        "evaluate.best_expert": lambda: evaluate.best_expert(X, y),
        "evaluate.best_mix": lambda: evaluate.best_mix(X, y),
    }
    if count <= 20_000:
        calls |= {
            "evaluate.best_lipschitz": lambda: evaluate.best_lipschitz(X[:, 0], y, 1),
            "evaluate.progressive, BOA, delay 10": lambda: evaluate.progressive(
                chainreg.BOA(), X, y, delay=10
            ),
            "Regressor.gradient, by row": lambda: [model.gradient(x) for x in few],
            "Regressor.predict_interval, by row": lambda: [model.predict_interval(x) for x in few],
            "CenterIndex.nearest, by row": lambda: [index.nearest(x) for x in few],
            "MultiVariableEG.update, by row": lambda: [descent.update(x) for x in few],
        }
    return calls


def functions() -> None:
    """Microseconds a row for the other public functions, on 10 features"""
    counts = (100, 20_000, 2_000_000)
    columns = [{k: 1e6 * _best(call) / n for k, call in _functions(n).items()} for n in counts]
    print_table(
        ["Function", *(f"{count:,} rows" for count in counts)],
        ([name, *(column.get(name, "") for column in columns)] for name in columns[0]),
    )
