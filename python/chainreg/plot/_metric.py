"""What a model has learned of the geometry: its centers, metric and importances."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from chainreg._values import Name
from chainreg.evaluate._inputs import checked
from chainreg.plot._axes import (
    PLAIN,
    as_dict,
    axes_or_new,
    by_importance,
    caption,
    is_in_bulk,
    shown_by,
)
from chainreg.protocol import Learner
from chainreg.protocol.settings import as_count

_OUTLINE_POINTS = 48
_SMALLEST_EIGENVALUE = 1e-16  # Relative to the largest; anything below is rounding.


def _trained(model: Learner) -> Learner:
    if not model.n_rows:
        raise ValueError("the model has learned no rows, so there is nothing to draw")
    return model


def centers(
    model: Learner,
    *,
    features: tuple[Name, Name] | None = None,
    ellipses: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw a packing's centers, and around the oldest `ellipses` the reach of the current radius.

    With more than two features, each ellipsoid is cut through its center along `features`, by
    default the two most important, or else the first two.
    """
    ellipses = as_count("ellipses", ellipses)
    points = np.asarray(shown_by(_trained(model), "centers"))
    names: list[Name] = model.features or list(range(points.shape[1]))
    pair = by_importance(model, names)[:2] if features is None else list(features)
    if len(pair) != 2 or pair[0] == pair[1] or not set(pair) <= set(names):
        raise ValueError(f"ellipses need two of the model's features, which are {names!r:.200}")
    plane = [names.index(name) for name in pair]
    points, metric = points[:, plane], shown_by(model, "metric")[np.ix_(plane, plane)]
    points = points[is_in_bulk(points[:, 0]) & is_in_bulk(points[:, 1])]

    # With M = LL', the ellipse v'Mv = r^2 is the circle of radius r mapped by the inverse of L'.
    angles = np.linspace(0, 2 * np.pi, _OUTLINE_POINTS, endpoint=False)
    circle = shown_by(model, "radius") * np.array([np.cos(angles), np.sin(angles)])
    if metric.diagonal().min() <= 0:
        raise ValueError(f"the metric ignores one of {pair!r}, which has been constant so far")
    outline = np.linalg.solve(np.linalg.cholesky(metric).T, circle).T

    ax = axes_or_new(ax)
    outlines = list(points[:ellipses, None] + outline)
    shapes = PolyCollection(outlines, facecolor=("C0", 0.15), edgecolor="C0", linewidth=0.7)
    # A learned metric can stretch them far past the data, so the view follows the centers.
    ax.add_collection(shapes, autolim=len(points) == 1)
    size = np.clip(2000 / len(points), 1, 16)
    ax.scatter(points[:, 0], points[:, 1], s=size, color="C1", linewidths=0, zorder=0)
    ax.margins(0.1)
    ax.set_xlabel(caption(pair[0]), **PLAIN)
    ax.set_ylabel(caption(pair[1]), **PLAIN)
    return ax


def spectrum(model: Learner, *, spreads: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """Draw the metric's eigenvalues, relative to the largest.

    A packing learner shows its own `spectrum`. Any other metric is in the features' units. Where
    these differ, give each feature's standard deviation as `spreads`, in the order of
    `model.features`, to see it free of units.
    """
    metric = np.asarray(shown_by(_trained(model), "metric"))
    if spreads is None and hasattr(model, "spectrum"):
        metric = np.diag(model.spectrum)
    if spreads is not None:
        scale = checked(spreads, "spreads")
        if len(scale) != len(metric):
            raise ValueError(f"spreads has {len(scale)} values for {len(metric)} features")
        metric = metric * np.outer(scale, scale)
    used = metric.diagonal() > 0  # Categories and constant features have no part in it.
    if not used.any():
        raise ValueError("the metric is zero: the model has found no direction yet")
    values = np.linalg.eigvalsh(metric[np.ix_(used, used)])[::-1]
    values = np.maximum(values / values[0], _SMALLEST_EIGENVALUE)

    ax = axes_or_new(ax)
    ax.semilogy(np.arange(1, len(values) + 1), values, "o-", markersize=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Direction", ylabel="Eigenvalue over the largest")
    ax.set_ylim(min(values[-1] / 2, 0.05), 2)
    return ax


def importances(model: Learner, *, top: int = 15, ax: Axes | None = None) -> Axes:
    """Draw the `top` importances as bars, and the sum of the rest as one more."""
    shares = as_dict(shown_by(_trained(model), "importances"))
    ranked = sorted(shares.items(), key=lambda pair: -pair[1])
    rest = ranked[as_count("top", top) :]
    bars = [(caption(name), share, "C0") for name, share in ranked[:top]]
    if rest:
        bars.append((f"{len(rest)} more", sum(share for _, share in rest), "0.7"))
    names, widths, colors = zip(*bars, strict=True)

    ax = axes_or_new(ax)
    ax.barh(range(len(bars)), widths, color=colors)
    ax.set_yticks(range(len(bars)), names, **PLAIN)
    ax.set_ylim(max(len(bars), 3) - 0.4, -0.6)
    ax.xaxis.set_major_formatter(PercentFormatter(1.0))
    ax.set_xlabel("Importance")
    return ax
