"""Loss, regret and expert weights against the number of rows."""

import copy
import itertools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike, NDArray

from chainreg._values import Array
from chainreg.evaluate import regret_curve
from chainreg.evaluate._inputs import Loss, checked
from chainreg.plot import _rows
from chainreg.plot._axes import (
    add_legend,
    as_dict,
    axes_or_new,
    caption,
    count_rows_along,
    shown_by,
)
from chainreg.protocol import Learner
from chainreg.protocol.settings import as_count
from chainreg.protocol.tables import TableLike

Forecasts: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
"""One forecast a row, or several such sequences by name."""

_CURVE_POINTS = 500  # A stream of any length is drawn with at most this many.
_FEWEST_ROWS_AVERAGED = 10
_MOST_BANDS = 10  # Matplotlib's cycle has ten colors.


def _edges(rows: int, blocks: int) -> NDArray[np.intp]:
    """Return the bounds of at most `blocks` runs of rows, of near-equal length and none empty."""
    return np.unique(np.linspace(0, rows, blocks + 1).round().astype(np.intp))


def by_name(forecasts: Forecasts) -> dict[str, ArrayLike]:
    if not isinstance(forecasts, Mapping):
        return {"forecasts": forecasts}
    if not forecasts:
        raise ValueError("forecasts is an empty dict, so there is nothing to draw")
    return {str(name): values for name, values in forecasts.items()}


def row_numbers(rows: ArrayLike | None, count: int) -> Array:
    return np.arange(1.0, count + 1) if rows is None else checked(rows, "rows", rows=count)


def _draw_curves(ax: Axes | None, at: Array, curves: Mapping[str, Array]) -> Axes:
    ax = axes_or_new(ax)
    marker = "o" if len(at) < 10 else ""
    for name, curve in curves.items():
        ax.plot(at, curve, marker=marker, label=caption(name))
    count_rows_along(ax)
    return ax


def _name_curves(ax: Axes, count: int) -> None:
    lines = ax.lines[-count:]
    add_legend(ax, lines, [str(line.get_label()) for line in lines])


def loss(
    forecasts: Forecasts,
    y: ArrayLike,
    *,
    blocks: int = 50,
    rows: ArrayLike | None = None,
    loss: str = "square",
    quantile: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean loss in each of `blocks` runs of rows. NaN labels and forecasts are skipped.

    `rows` gives each row's number, if these are a sample of a longer stream. `loss` and `quantile`
    are as in `chainreg.evaluate`.
    """
    labels, measure = checked(y, "y", gaps=True), Loss(loss, quantile)
    blocks = min(as_count("blocks", blocks), max(len(labels) // _FEWEST_ROWS_AVERAGED, 1))
    edges, curves = _edges(len(labels), blocks), {}
    for name, values in by_name(forecasts).items():
        losses = measure(checked(values, name, rows=len(labels), gaps=True), labels)
        known = ~np.isnan(losses)
        total, count = (np.add.reduceat(v, edges[:-1]) for v in (np.where(known, losses, 0), known))
        curves[name] = total / np.where(count > 0, count, np.nan)
    ax = _draw_curves(ax, row_numbers(rows, len(labels))[edges[1:] - 1], curves)
    means = np.concatenate(list(curves.values()))
    means = means[np.isfinite(means)]
    decades = np.ptp(np.log10(means)) if means.size and means.min() > 0 else 0
    if decades > 1:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
        ax.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    else:
        ax.set_ylim(bottom=0)
    ax.set_ylabel(f"Mean {loss} loss")
    if isinstance(forecasts, Mapping):
        _name_curves(ax, len(curves))
    return ax


def regret(
    forecasts: Forecasts,
    y: ArrayLike,
    comparator: Any,
    *,
    bound: float | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw `chainreg.evaluate.regret_curve`, which also takes the `options`.

    `bound`, such as a learner's `regret_bound()`, is marked at the last row, where it holds.
    """
    labels = checked(y, "y")
    edges = _edges(len(labels), _CURVE_POINTS)
    curves = {
        name: np.r_[0.0, regret_curve(values, labels, comparator, **options)][edges]
        for name, values in by_name(forecasts).items()
    }
    ax = _draw_curves(ax, edges.astype(np.float64), curves)
    if bound is not None:
        ax.plot(len(labels), bound, "kv", label="bound")
    if bound is not None or isinstance(forecasts, Mapping):
        _name_curves(ax, len(curves) + (bound is not None))
    ax.axhline(0, color="0.7", linewidth=0.8, zorder=0)
    ax.set_ylabel("Regret")
    return ax


def weights(model: Learner, X: TableLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Run a copy of an aggregator or `Mixture` over the rows, and stack its weights over time.

    Past ten experts, those of least mean weight share one band.
    """
    labels = checked(y, "y")
    if _rows.count(X) != len(labels) or not len(labels):
        raise ValueError(f"X and y need the same rows, but have {_rows.count(X)} and {len(labels)}")
    shown_by(model, "weights")
    model, edges, history = copy.deepcopy(model), _edges(len(labels), _CURVE_POINTS), []
    for start, stop in itertools.pairwise(edges.tolist()):
        model.learn_many(_rows.take(X, slice(start, stop)), labels[start:stop])
        history.append(as_dict(shown_by(model, "weights")))

    names = [caption(name, "expert") for name in history[-1]]
    if "learners" in model.settings:
        names = [f"{k}: {type(m).__name__}" for k, m in enumerate(model.settings["learners"])]
    bands = np.array([[then.get(name, 0.0) for then in history] for name in history[-1]])
    if len(names) > _MOST_BANDS:
        kept = np.sort(np.argsort(-bands.mean(axis=1), kind="stable")[: _MOST_BANDS - 1])
        names = [*(names[k] for k in kept), f"{len(names) - len(kept)} others"]
        bands = np.vstack([bands[kept], np.delete(bands, kept, axis=0).sum(axis=0)])

    ax = axes_or_new(ax)
    areas = ax.stackplot(edges[1:], bands, alpha=0.85)
    add_legend(ax, areas[::-1], names[::-1], loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set(xlim=(0, len(labels)), ylim=(0, 1), ylabel="Weight")
    count_rows_along(ax)
    return ax
