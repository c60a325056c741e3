"""EWA and EG: their bounds, and the fact on which chaining rests."""

import math

import numpy as np

from benchmarks.claims.results import Curve, Finding, Panel, Result, slope, within_bound
from chainreg import EG, EWA, MultiVariableEG, evaluate, theory

EXPERTS = 16


def _signs(rows: int) -> np.ndarray:
    return np.random.default_rng(0).choice([-1.0, 1.0], (rows, EXPERTS))


def _regret(forecasts: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    return float(np.sum((forecasts - y) ** 2) - evaluate.best_expert(X, y).loss)


def _against_the_leader(model: MultiVariableEG, rounds: int) -> float:
    """Return the regret for linear losses of +1 on each simplex's heavier half and -1 elsewhere."""
    sizes = model.settings["sizes"]
    loss, totals = 0.0, np.zeros(sum(sizes))
    for _ in range(rounds):
        ranks = [block.argsort().argsort() for block in model.blocks]
        gradient = np.concatenate([np.where(rank >= len(rank) / 2, 1.0, -1.0) for rank in ranks])
        loss += model.weights @ gradient
        totals += gradient
        model.update(gradient)
    return loss - sum(part.min() for part in np.split(totals, np.cumsum(sizes[:-1])))


def aggregation_regret() -> Result:
    """`EWA` and `EG` combine 16 experts that forecast random signs, of which the first is the
    label. Regret is against that expert, which is also the best mix.

    `MultiVariableEG` plays on simplices of 2, 4 and 16 weights against linear losses that charge
    the heavier half of each.
    """
    horizons = [10, 100, 1000, 10_000]

    def curve(label, make) -> Curve:
        regrets, bounds = [], []
        for horizon in horizons:
            model, X = make(horizon), _signs(horizon)
            if isinstance(model, MultiVariableEG):
                regrets.append(_against_the_leader(model, horizon))
            else:
                regrets.append(_regret(model.progressive(X, X[:, 0]), X, X[:, 0]))
            bounds.append(model.regret_bound())
        return Curve(label, horizons, regrets, bounds)

    learners = {
        "EWA": [
            curve("mean rule", lambda T: EWA(bound=1)),
            curve("substitution rule", lambda T: EWA(bound=1, rule="substitution")),
            curve("self-tuned", lambda T: EWA()),
        ],
        "EG": [
            curve("fixed rate", lambda T: EG(bound=1, horizon=T)),
            curve("adaptive rate", lambda T: EG(bound=1)),
            curve("self-tuned", lambda T: EG()),
        ],
        "MultiVariableEG": [
            curve("fixed rates", lambda T: MultiVariableEG([2, 4, 16], 1.0, horizon=T)),
            curve("adaptive rates", lambda T: MultiVariableEG([2, 4, 16], 1.0)),
        ],
    }
    return Result(
        "Aggregation: regret beside its bound",
        [Panel(name, "rows T", "regret", curves) for name, curves in learners.items()],
        [within_bound(f"`{name}`", curves) for name, curves in learners.items()],
    )


def experts_draw_together() -> Result:
    """Sixteen experts forecast random signs times a spread, and the label is the first one's sign,
    for 10,000 rows. Regret is against the best expert.

    EWA's rate is set by the labels' range, so its bound ignores the spread, and its regret falls
    only once there is nothing left to lose. EG's gradients shrink with the spread, so its rate
    grows, and its bound and regret shrink in proportion. That is why chaining gives its large
    scale to EWA and its small increments to EG.
    """
    rows, spreads = 10_000, np.geomspace(1e-5, 1, 11)
    signs = _signs(rows)
    y = signs[:, 0]
    ewa, eg = [], []
    for spread in spreads:
        X = spread * signs
        rate = math.sqrt(2 * math.log(EXPERTS) / rows) / (4 * spread)
        ewa.append(_regret(EWA(bound=1).progressive(X, y), X, y))
        eg.append(_regret(EG(rate=rate).progressive(X, y), X, y))
    eg_bounds = [theory.eg_bound(EXPERTS, 4 * spread, rows, horizon=rows) for spread in spreads]
    curves = [
        Curve("EWA", spreads, ewa, np.full(len(spreads), theory.ewa_bound(EXPERTS))),
        Curve("EG", spreads, eg, eg_bounds),
    ]
    near = int(np.argmin(np.abs(spreads - 1e-3)))
    return Result(
        "EG against EWA as the experts draw together",
        [Panel("Regret after 10,000 rows", "spread of the experts", "regret", curves)],
        [
            Finding(
                "EG beats EWA on close experts, and EWA beats EG on distant ones",
                f"EG {eg[near]:.2f} and EWA {ewa[near]:.1f} at a spread of 0.001; "
                f"{eg[-1]:.0f} and {ewa[-1]:.1f} at 1",
                eg[near] < ewa[near] and ewa[-1] < eg[-1],
            ),
            Finding(
                "EG's regret is within a bound that is proportional to the spread",
                f"it grows as spread^{slope(spreads, eg):.2f}",
                bool(np.less_equal(eg, eg_bounds).all()),
            ),
        ],
    )


EXPERIMENTS = [aggregation_regret, experts_draw_together]
