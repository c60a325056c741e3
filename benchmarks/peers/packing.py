"""`CenterIndex` beside nanoflann and faiss, and the packing learners beside River's kNN.

python -m benchmarks.peers.packing [search] [learners] [rows] [accuracy] [--streams FOLDER]
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.claims.single_index import Array, single_index
from benchmarks.streaming.synthetic import friedman
from benchmarks.timing import print_table, run_parts, seconds, side_by_side, verdict
from chainreg import CenterIndex, EllipsoidPacking, LearnedMetricPacking

ROWS = 20_000
SPEED_TARGETS = {EllipsoidPacking: 100, LearnedMetricPacking: 50}
ERROR_TARGETS = {"kin8nm": 0.32, "california": 0.43}


def _points(count: int, dim: int, surface: bool) -> Array:
    """As in bench_search.cpp: the unit cube, or a smooth two-dimensional surface."""
    rng = np.random.default_rng(0)
    if not surface:
        return rng.random((count, dim))
    return np.sin(rng.random((count, 2)) @ rng.normal(0, 2, (2, dim)) + rng.normal(0, 2, dim))


def _python_pairs(centers: int, dim: int, surface: bool) -> dict[str, float]:
    """Return the seconds of one query and one insert from Python, ours and faiss's."""
    import faiss

    faiss.omp_set_num_threads(1)
    pairs = 200
    points = _points(centers + pairs, dim, surface)
    singles = points.astype(np.float32)

    def ours() -> float:
        index, rows = CenterIndex(np.eye(dim)), list(points[centers:])
        index.add_many(points[:centers])
        return seconds(lambda: [(index.nearest(x), index.add(x)) for x in rows]) / pairs

    def flat(blas_threshold: int) -> float:
        faiss.cvar.distance_compute_blas_threshold = blas_threshold
        index, rows = faiss.IndexFlatL2(dim), list(singles[centers:, None])
        index.add(singles[: centers - 1])
        index.add(singles[centers - 1 : centers])  # grows its storage before the clock starts
        return seconds(lambda: [(index.search(x, 1), index.add(x)) for x in rows]) / pairs

    default = faiss.cvar.distance_compute_blas_threshold
    return {"ours": min(ours(), ours()), "faiss": min(flat(1), flat(default))}


def search(binary: Path) -> None:
    command = [binary, "--benchmark_filter=insert_query", "--benchmark_min_time=0.1"]
    output = subprocess.run([*command, "--benchmark_format=json"], capture_output=True, check=True)
    cases: dict[tuple[int, ...], dict] = {}
    for run in json.loads(output.stdout)["benchmarks"]:
        family, *arguments = run["name"].split("/")
        case = tuple(int(argument.split(":")[1]) for argument in arguments[:3])
        cases.setdefault(case, {})[family.removeprefix("insert_query_")] = run

    def row(centers: int, dim: int, surface: int, runs: dict) -> list:
        ours, nanoflann = (1 / runs[name]["items_per_second"] for name in ("ours", "nanoflann"))
        python = _python_pairs(centers, dim, bool(surface))
        ratio = min(nanoflann, python["faiss"]) / ours
        times = [1e6 * taken for taken in (ours, nanoflann, python["ours"], python["faiss"])]
        same = "yes" if runs["ours"]["checksum"] == runs["nanoflann"]["checksum"] else "no"
        shape = "surface" if surface else "cube"
        return [centers, f"{dim}, {shape}", *times, ratio, verdict(ratio, at_least=2), same]

    times = ["Ours, C++ (us)", "nanoflann, C++", "Ours, Python", "faiss, Python"]
    print_table(
        ["Centers", "d", *times, "Faster peer over ours", "Target: 2", "nanoflann agrees"],
        (row(*case, runs) for case, runs in cases.items()),
    )


def _load(path: Path) -> tuple[Array, Array]:
    with np.load(path) as stream:
        return stream["X"].astype(float), stream["y"].astype(float)


def _nmse(forecasts: Array, y: Array) -> float:
    return float(np.mean((forecasts - y) ** 2) / y.var())


def _streams_of_8(folder: Path | None) -> Iterator[tuple[str, Array, Array]]:
    if folder is not None:
        X, y = _load(folder / "california.npz")
        yield "california", X[:ROWS], y[:ROWS]
    yield "one direction, ball", *single_index(ROWS, 8)[:2]
    rng = np.random.default_rng(0)
    X, noise = rng.random((ROWS, 8)), rng.normal(size=ROWS)
    yield "Friedman, cube", X, friedman(*X.T) + noise
    X = rng.normal(size=(ROWS, 8))
    yield "all 8 matter, Gaussian", X, np.sin(X).sum(axis=1) + 0.3 * noise


def learners(folder: Path | None) -> None:
    from river import neighbors, preprocessing

    def knn(X: Array, y: Array, *, scaled: bool) -> tuple[float, float]:
        model = neighbors.KNNRegressor(engine=neighbors.LazySearch(window_size=1000))
        if scaled:
            model = preprocessing.StandardScaler() | model
        pairs = list(zip((dict(enumerate(x)) for x in X.tolist()), y.tolist(), strict=True))
        forecasts = []

        def run() -> None:
            for x, label in pairs:
                forecasts.append(model.predict_one(x))
                model.learn_one(x, label)

        return seconds(run), _nmse(np.array(forecasts), y)

    def rows(name: str, X: Array, y: Array) -> Iterator[list]:
        (bare, bare_error), (scaled, scaled_error) = (knn(X, y, scaled=s) for s in (False, True))
        calls = {make: lambda make=make: make().progressive(X, y) for make in SPEED_TARGETS}
        peer, times = min(bare, scaled), side_by_side(calls, repeats=5)
        yield [name, "River kNN", ROWS / bare, "", "", bare_error, ""]
        yield ["", "River kNN after `StandardScaler`", ROWS / scaled, "", "", scaled_error, ""]
        for make, target in SPEED_TARGETS.items():
            ours, ratio = make(), peer / times[make]
            error, met = _nmse(ours.progressive(X, y), y), verdict(ratio, at_least=target)
            speed = [ROWS / times[make], ratio, f"{target}: {met}"]
            yield ["", make.__name__, *speed, error, len(ours.centers)]

    print_table(
        ["Stream", "Learner", "Rows a second", "Over kNN", "Target", "nmse", "Centers"],
        (row for stream in _streams_of_8(folder) for row in rows(*stream)),
    )


class _Empty:
    def predict_one(self, x): ...
    def learn_one(self, x, y): ...


def per_row() -> None:
    """What a loop of calls adds to the batch's time, over the same loop of empty methods.

    The packing is kept coarse, so that the core's own time and its noise are small.
    """
    X, y, *_ = single_index(ROWS, 8)

    def row(form: str, rows: list) -> Iterator[list]:
        pairs = list(zip(rows, y.tolist(), strict=True))
        by_row, by_batch = EllipsoidPacking(radius_scale=4), EllipsoidPacking(radius_scale=4)

        def learn(model) -> None:
            for x, label in pairs:
                model.learn_one(x, label)

        def predict(model) -> None:
            for x in rows:
                model.predict_one(x)

        batches = {
            learn: lambda: by_batch.learn_many(X, y),
            predict: lambda: by_batch.predict_many(X),
        }
        for loop, batch in batches.items():
            calls = {"call": partial(loop, by_row), "core": batch, "empty": partial(loop, _Empty())}
            call, core, empty = (1e9 * taken / ROWS for taken in side_by_side(calls, 9).values())
            ratio = (call - core) / empty
            yield [
                f"{loop.__name__}_one",
                form,
                call,
                core,
                empty,
                ratio,
                verdict(ratio, at_most=3),
            ]

    lists = X.tolist()
    forms = {
        "array": list(X),
        "list": lists,
        "dict": [dict(zip("abcdefgh", x, strict=True)) for x in lists],
    }
    print_table(
        ["Call", "Row", "ns a call", "Core", "Empty method", "Added over empty", "Target: 3"],
        (line for form, rows in forms.items() for line in row(form, rows)),
    )


def accuracy(folder: Path | None) -> None:
    def real(path: Path) -> list:
        X, y = _load(path)
        errors = [_nmse(make().progressive(X, y), y) for make in SPEED_TARGETS]
        target = ERROR_TARGETS.get(path.stem)
        return [
            path.stem,
            *errors,
            f"{target}: {verdict(errors[1], at_most=target)}" if target else "",
        ]

    if folder is not None:
        paths = sorted(set(folder.glob("*.npz")) - set(folder.glob("experts_*")))
        print_table(["Stream", "nmse, M = I", "nmse, learned", "Target"], map(real, paths))

    def one_direction(seed: int) -> list:
        data, model = single_index(100_000, 10, seed), LearnedMetricPacking()
        fixed, learned = (
            data.regret(m.progressive(data.X, data.y))[-1] for m in (EllipsoidPacking(), model)
        )
        angle = data.degrees_off(model.metric)
        ratio = [learned / fixed, verdict(learned / fixed, at_most=0.1)]
        return [seed, fixed, learned, *ratio, angle, verdict(angle, at_most=3)]

    print_table(
        ["Seed", "Regret, M = I", "Learned", "Ratio", "Target: 0.1", "Degrees off", "Target: 3"],
        map(one_direction, range(5)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="all by default")
    parser.add_argument("--streams", type=Path, help="a folder of .npz files with X and y")
    parser.add_argument(
        "--binary",
        type=Path,
        default="scripts/microbenchmarks",
        help="the C++ benchmarks, for the part `search`",
    )
    arguments = parser.parse_args()
    parts = {
        "search": partial(search, arguments.binary),
        "learners": partial(learners, arguments.streams),
        "rows": per_row,
        "accuracy": partial(accuracy, arguments.streams),
    }
    run_parts(parts, arguments.parts)


if __name__ == "__main__":
    main()
