"""The chaining forecasters: their bounds, their gain in the worst case, and their cost."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

import chainreg
from benchmarks.claims.results import Curve, Finding, Panel, Result, slope, within_bound
from benchmarks.claims.streams import Array, hard_sequences, noisy_sine
from chainreg import ChainingEWA, DyadicChaining, HolderChaining, NetEWA, evaluate

HORIZONS = np.array([1000, 3000, 10_000, 30_000, 100_000])
SEEDS = range(3)
BINS = np.arange(1, 101)

Stream = Callable[[int, int], tuple[Array, Array, Array]]


def _loss(forecasts: Array, y: Array) -> float:
    return float(np.sum((forecasts - y) ** 2))


def _regret_curve(
    label: str, make: Callable, stream: Stream = noisy_sine, radius: Callable | None = None
) -> Curve:
    """The worst regret of a few runs at each horizon, against the function behind the labels."""
    regrets, bounds = [], []
    for horizon in HORIZONS.tolist():
        runs = []
        for seed in SEEDS:
            x, truth, y = stream(horizon, seed)
            model = make(horizon=horizon)
            runs.append(_loss(model.progressive(x, y), y) - _loss(truth, y))
        regrets.append(max(runs))
        bounds.append(model.regret_bound(radius(horizon)) if radius else model.regret_bound())
    return Curve(f"{label}: slope {slope(HORIZONS, regrets):.2f}", HORIZONS, regrets, bounds)


def _sine_of_two(rows: int, seed: int) -> tuple[Array, Array, Array]:
    x, truth, y = noisy_sine(rows, seed)
    return np.column_stack([x, np.random.default_rng([seed, 1]).random(rows)]), truth, y


def _noisy_distance(rows: int, seed: int) -> tuple[Array, Array, Array]:
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    truth = np.abs(x - 0.3)
    return x, truth, truth + rng.uniform(-0.3, 0.3, rows)


def chaining_regret() -> Result:
    """Regret against the function behind the labels: the worst of three runs at each horizon.

    The trees learn f(x) = sin(2 pi x) / 2 under uniform noise within 1/2, with f's own constants.
    The nets learn |x - 0.3| under noise within 0.3: `NetEWA` on sqrt(T) functions, and
    `ChainingEWA` on 4 roots and 5 levels. Both bounds include the nets' radius, which costs in
    proportion to T. On a class of one parameter a plain net is the better learner. All bounds are
    for the worst sequence, and these are easy ones.
    """
    lipschitz = partial(DyadicChaining, np.pi)
    dyadic = [
        _regret_curve("paper", partial(lipschitz, preset="paper")),
        _regret_curve("practical", lipschitz),
        _regret_curve("no horizon, no replay", lambda horizon: lipschitz(replay=False)),
        _regret_curve("practical, 2 features", lipschitz, _sine_of_two),
    ]
    holder = []
    for beta in (0.75, 2, 3):
        # A Hölder constant of order alpha lies between the span and the Lipschitz constant.
        alpha = beta - np.ceil(beta) + 1
        constant = 2 ** (1 - alpha) * (2 * np.pi) ** beta / 2
        derivatives = (2 * np.pi) ** np.arange(1, np.ceil(beta)) / 2
        make = partial(HolderChaining, beta, constant, derivative_bounds=derivatives)
        holder.append(_regret_curve(f"smoothness {beta}", make))

    def net(horizon: int) -> chainreg.Hierarchy:
        return chainreg.distance_hierarchy(round(horizon**0.5), 0)

    plain = _regret_curve(
        "NetEWA",
        lambda horizon: NetEWA(net(horizon).nets[0]),
        _noisy_distance,
        lambda T: net(T).radius,
    )
    chained = _regret_curve(
        "ChainingEWA", partial(ChainingEWA, chainreg.distance_hierarchy(4, 5)), _noisy_distance
    )
    rate, smooth_rate = slope(HORIZONS, dyadic[0].y), slope(HORIZONS, holder[1].y)
    rough, smooth = dyadic[1].y[-1], holder[1].y[-1]
    panels = {"DyadicChaining": dyadic, "HolderChaining": holder, "Nets": [plain, chained]}
    return Result(
        "Chaining: regret beside its bound",
        [Panel(title, "rows T", "regret", curves) for title, curves in panels.items()],
        [
            within_bound("`DyadicChaining`", dyadic),
            within_bound("`HolderChaining`", holder),
            within_bound("`NetEWA`", [plain]),
            within_bound("`ChainingEWA`", [chained]),
            Finding(
                "Lipschitz regret grows as T^(1/3) log T, a slope of 0.44 on this range",
                f"slope {rate:.2f}",
                rate <= slope(HORIZONS, HORIZONS ** (1 / 3) * np.log(HORIZONS)),
            ),
            Finding(
                "Smoothness 2 lowers the regret on a smooth function",
                f"{smooth:.0f} against {rough:.0f} at T = 100,000; slope {smooth_rate:.2f}",
                smooth < rough,
            ),
        ],
    )


def _histogram_losses(x: Array, labels: Array, bins: int) -> Array:
    """For each row of `labels`, the loss of each bin's running mean, which starts at 0."""
    cell = (x * bins).astype(np.int16)
    losses = np.zeros(len(labels))
    for index in np.unique(cell):
        y = labels[:, cell == index]
        means = np.cumsum(y, axis=1)[:, :-1] / np.arange(1, y.shape[1])
        losses += y[:, 0] ** 2 + np.sum((y[:, 1:] - means) ** 2, axis=1)
    return losses


def worst_case() -> Result:
    """The worst regret against the best 1-Lipschitz fit in hindsight, over random labels of +-1 and
    square waves of 1 to 256 periods: every number up to 100, and four more.

    A histogram forecasts the running mean of each of its bins. Few bins lose on a wave, and many on
    the noise. At each T it gets the number of bins whose worst regret is least: any up to 100, by
    which the noise alone costs more. With fewer waves, some number of bins dodges them all.
    """
    presets = ("paper", "practical")
    histograms, regrets, bounds = [], {p: [] for p in presets}, {p: [] for p in presets}
    for horizon in HORIZONS.tolist():
        x, labels = hard_sequences(horizon)
        fits = [evaluate.best_lipschitz(x, y, 1.0, y_range=(-1, 1)).loss for y in labels]
        by_column = np.asfortranarray(labels)
        histograms.append([max(_histogram_losses(x, by_column, bins) - fits) for bins in BINS])
        for preset in presets:
            runs = []
            for y, best in zip(labels, fits, strict=True):
                model = DyadicChaining(1.0, horizon=horizon, preset=preset)
                runs.append(_loss(model.progressive(x, y), y) - best)
            regrets[preset].append(max(runs))
            bounds[preset].append(model.regret_bound())

    best = np.min(histograms, axis=1)
    chains = [
        Curve(
            f"chaining, {p}: slope {slope(HORIZONS, regrets[p]):.2f}",
            HORIZONS,
            regrets[p],
            bounds[p],
        )
        for p in presets
    ]
    by_rows = [*chains, Curve(f"best histogram: slope {slope(HORIZONS, best):.2f}", HORIZONS, best)]
    by_bins = [
        *(Curve(f"chaining, {p}", BINS, np.full(len(BINS), regrets[p][-1])) for p in presets),
        Curve("histogram", BINS, histograms[-1]),
    ]
    return Result(
        "Chaining against the best histogram",
        [
            Panel("Worst of the sequences", "rows T", "regret", by_rows),
            Panel("At T = 100,000", "bins of the histogram", "worst regret", by_bins),
        ],
        [
            within_bound("On the hard sequences, `DyadicChaining`", chains),
            Finding(
                "Chaining beats the best histogram in the worst case",
                f"{regrets['paper'][-1]:.0f} (paper) and {regrets['practical'][-1]:.0f} "
                f"(practical) against {best[-1]:.0f} at T = 100,000",
                all(np.less(regrets[p], best).all() for p in presets),
            ),
        ],
    )


def chaining_cost() -> Result:
    """Processor time and memory of `DyadicChaining.progressive` on a noisy sine, with L = 1.

    The dashed lines grow as T^(4/3) log T and as T, from the first point. The depth rises in whole
    steps, so memory follows its line to within a factor of 2. Without a horizon, memory includes
    the rows kept for replay.
    """
    horizons = 10 ** np.arange(3, 7)
    orders = horizons ** (4 / 3) * np.log(horizons)
    settings = {
        "paper": lambda T: DyadicChaining(1, horizon=T, preset="paper"),
        "practical": lambda T: DyadicChaining(1, horizon=T),
        "practical, no horizon": lambda T: DyadicChaining(1),
    }
    times, sizes = [], []
    for label, make in settings.items():
        seconds, megabytes = [], []
        for horizon in horizons.tolist():
            x, _, y = noisy_sine(horizon)
            runs = []
            for _ in range(5 if horizon < 10**6 else 1):
                model, start = make(horizon), time.process_time()
                model.progressive(x, y)
                runs.append(time.process_time() - start)
            seconds.append(min(runs))
            megabytes.append(model.nbytes / 1e6)
        times.append(Curve(label, horizons, seconds, seconds[0] * orders / orders[0]))
        sizes.append(Curve(label, horizons, megabytes, megabytes[0] * horizons / horizons[0]))
    time_slope = max(slope(horizons, curve.y) for curve in times)
    size_slope = max(slope(horizons, curve.y) for curve in sizes)
    allowed = slope(horizons, orders)
    return Result(
        "Chaining: time and memory",
        [Panel("Time", "rows T", "seconds", times), Panel("Memory", "rows T", "MB", sizes)],
        [
            Finding(
                f"Time grows no faster than T^(4/3) log T, a slope of {allowed:.2f}",
                f"slope at most {time_slope:.2f}",
                time_slope <= allowed,
            ),
            Finding(
                "Memory grows as T, to within a factor of 2",
                f"slope at most {size_slope:.2f}",
                all(np.less_equal(curve.y, 2 * curve.bound).all() for curve in sizes),
            ),
        ],
    )


EXPERIMENTS = [chaining_regret, worst_case, chaining_cost]
