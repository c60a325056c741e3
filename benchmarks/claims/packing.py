"""The claims of Kuzborskij and Cesa-Bianchi (2017)."""

import time
from collections.abc import Callable

import numpy as np

from benchmarks.claims.results import Curve, Finding, Panel, Result, slope, within_bound
from benchmarks.claims.single_index import LIPSCHITZ, SingleIndex, single_index
from chainreg import EllipsoidPacking, LearnedMetricPacking, gradient_outer_product, theory


def _regret_curve(label: str, model, data: SingleIndex, bounded: bool = True) -> Curve:
    ends = np.geomspace(100, len(data.y), 10).round().astype(int)
    forecasts, bounds = [], []
    for X, y in zip(np.split(data.X, ends[:-1]), np.split(data.y, ends[:-1]), strict=True):
        forecasts.append(model.progressive(X, y))
        bounds.append(model.regret_bound(LIPSCHITZ) if bounded else None)
    regrets = data.regret(np.concatenate(forecasts))[ends - 1]
    return Curve(label, ends, regrets, bounds if bounded else None)


def packing_regret() -> Result:
    """Regret against f(x) = 0.5 + 0.3 sin(4 w.x), with x uniform in the unit ball of R^3 and
    uniform noise within 0.2. Dashed lines are each model's `regret_bound(1.2)`. The true metric is
    w w' + 1e-9 I. The practical `LearnedMetricPacking` replays old rows, which voids its bound.
    """
    data = single_index(60_000, 3)
    metrics = {"M = I": np.eye(3), "true metric": data.true_metric()}
    paper, practical = (
        [
            _regret_curve(name, EllipsoidPacking(metric, preset=preset), data)
            for name, metric in metrics.items()
        ]
        for preset in ("paper", "practical")
    )
    learned = [
        _regret_curve("paper", LearnedMetricPacking(preset="paper"), data),
        _regret_curve("practical, no replay", LearnedMetricPacking(replay=False), data),
        _regret_curve("practical", LearnedMetricPacking(), data, bounded=False),
    ]
    theorem = [
        Curve(
            "", curve.x, curve.y, [theory.ellipsoid_regret_bound(M, T, LIPSCHITZ) for T in curve.x]
        )
        for curve, M in zip(paper, metrics.values(), strict=True)
    ]
    full, thin = (slope(curve.x[3:], curve.y[3:]) for curve in paper)
    return Result(
        "The packing learners: regret and its bound",
        [
            Panel("EllipsoidPacking, paper", "rows T", "regret", paper),
            Panel("EllipsoidPacking, practical", "rows T", "regret", practical),
            Panel("LearnedMetricPacking", "rows T", "regret", learned),
        ],
        [
            within_bound("`EllipsoidPacking`", paper + practical),
            within_bound("`EllipsoidPacking`, held to the repaired Theorem 1,", theorem),
            within_bound("`LearnedMetricPacking` without replay", learned[:2]),
            Finding(
                "The regret's exponent is within 0.1 of 3/4 at rank 3, and of 1/2 at rank 1",
                f"{full:.2f} with M = I, {thin:.2f} with the true metric",
                abs(full - 3 / 4) < 0.1 and abs(thin - 1 / 2) < 0.1,
            ),
        ],
    )


def gradient_estimate() -> Result:
    """The same function for d = 2; means over 5 seeds. The error is the spectral norm of
    (estimate - G) over that of G. To save time, the paper's estimator takes gradients at 2,000 of
    the rows. Its bandwidth shrinks as n^(-1/6) and its step as n^(-1/24), so at these n the
    estimate is still near 0, and this run does not show its consistency. The direction, which is
    what a metric needs, converges sooner.
    """
    sizes = np.geomspace(1e3, 3e5, 6).round().astype(int)
    settings = {"paper": {"preset": "paper", "gradient_rows": 2000}, "practical": {}}

    def measure(keywords: dict, rows: int, seed: int) -> list[float]:
        data = single_index(rows, 2, seed)
        size = np.mean((LIPSCHITZ * np.cos(4 * data.X @ data.direction)) ** 2)
        estimate = gradient_outer_product(data.X, data.y, **keywords)
        gap = estimate.matrix - size * np.outer(data.direction, data.direction)
        blind_guess = 45.0
        angle = data.degrees_off(estimate.matrix) if estimate.matrix.any() else blind_guess
        return [np.linalg.norm(gap, 2) / size, angle, estimate.gate_fraction]

    means = {
        name: np.mean([[measure(keywords, n, seed) for n in sizes] for seed in range(5)], axis=0).T
        for name, keywords in settings.items()
    }

    def panel(column: int, title: str, y_label: str, y_scale: str) -> Panel:
        curves = [Curve(name, sizes, values[column]) for name, values in means.items()]
        return Panel(title, "rows n", y_label, curves, y_scale=y_scale)

    def ends(errors: np.ndarray) -> str:
        return f"{errors[0]:.3f} at n = 1,000, {errors[-1]:.3f} at 300,000"

    (paper, paper_angles, _), (practical, angles, _) = means.values()
    angle = angles[-1]
    return Result(
        "The estimated gradient outer product, d = 2",
        [
            panel(0, "Error", "relative error", "linear"),
            panel(1, "Top eigenvector", "degrees from w", "log"),
            panel(2, "Gates", "share that opened", "linear"),
        ],
        [
            Finding(
                "The practical estimate's error falls with each step in n, and by half in all",
                ends(practical),
                np.all(np.diff(practical) < 0) and practical[-1] < practical[0] / 2,
            ),
            Finding(
                "The paper's estimate is far from converged at these n; only its direction nears w",
                f"error {ends(paper)}; {paper_angles[-1]:.0f} degrees off at 300,000",
                paper.min() > 0.9 and paper_angles[-1] < paper_angles[0] / 3,
            ),
            Finding(
                "The practical estimate finds w", f"{angle:.1f} degrees off at 300,000", angle < 3
            ),
        ],
    )


def regret_by_dimension() -> Result:
    """The same function; regret after 50,000 rows, means over 3 seeds, all with the practical
    preset. With M = I the regret climbs toward that of the running mean. With the true or the
    learned metric it hardly depends on d.
    """
    dims = [2, 3, 5, 10, 20]
    learners: dict[str, Callable] = {
        "M = I": lambda _: EllipsoidPacking(),
        "learned metric": lambda _: LearnedMetricPacking(),
        "true metric": lambda data: EllipsoidPacking(data.true_metric()),
    }

    def regret(make: Callable, dim: int, seed: int) -> float:
        data = single_index(50_000, dim, seed)
        return data.regret(make(data).progressive(data.X, data.y))[-1]

    curves = [
        Curve(name, dims, [np.mean([regret(make, d, seed) for seed in range(3)]) for d in dims])
        for name, make in learners.items()
    ]
    plain, learned, true = (curve.y[dims.index(10)] for curve in curves)
    return Result(
        "Learning the metric undoes the curse of dimension",
        [Panel("Regret at T = 50,000", "features d", "regret", curves, x_scale="linear")],
        [
            Finding(
                "At d = 10 the learned metric has under a tenth of the regret of M = I",
                f"{learned:.0f} against {plain:,.0f}; the true metric has {true:.0f}",
                learned < plain / 10,
            )
        ],
    )


def packing_cost() -> Result:
    """The same function for d = 3, with the practical preset; CPU time and `nbytes`. A packing of
    effective rank r has about T^(r / (r + 1)) centers. `LearnedMetricPacking` also keeps rows, up
    to `max_rows`, and each T here ends one of its phases.
    """
    sizes = 2 ** np.arange(11, 22, 2) - 2
    data = single_index(sizes[-1], 3)
    learners = {
        "M = I": EllipsoidPacking(),
        "true metric": EllipsoidPacking(data.true_metric()),
        "learned metric": LearnedMetricPacking(),
    }
    times, memory = [], []
    for name, model in learners.items():
        start, taken, held = time.thread_time(), [], []
        for X, y in zip(np.split(data.X, sizes[:-1]), np.split(data.y, sizes[:-1]), strict=True):
            model.learn_many(X, y)
            taken.append(time.thread_time() - start)
            held.append(model.nbytes)
        times.append(Curve(name, sizes, taken))
        memory.append(Curve(name, sizes, held))
    time_growth, memory_growth = ([slope(c.x, c.y) for c in curves] for curves in (times, memory))

    def listed(exponents: list[float]) -> str:
        return ", ".join(f"T^{e:.2f} ({name})" for e, name in zip(exponents, learners, strict=True))

    return Result(
        "The packing learners: time and memory",
        [Panel("Time", "rows T", "seconds", times), Panel("Memory", "rows T", "bytes", memory)],
        [
            Finding(
                "Packing takes time nearly linear in T",
                listed(time_growth),
                max(time_growth) < 1.25,
            ),
            Finding(
                "Packing takes memory sublinear in T", listed(memory_growth), max(memory_growth) < 1
            ),
        ],
    )


EXPERIMENTS = [packing_regret, gradient_estimate, regret_by_dimension, packing_cost]
