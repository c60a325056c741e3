"""A model's forecast along one feature, with its interval and the data."""

import numbers
import statistics
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from chainreg._values import Array, Name
from chainreg.evaluate._inputs import checked
from chainreg.plot import _rows
from chainreg.plot._axes import PLAIN, add_legend, axes_or_new, by_importance, caption, is_in_bulk
from chainreg.protocol import Learner
from chainreg.protocol.tables import TableLike

_GRID_POINTS = 400
_MOST_DOTS = 2000


def _present(cells: list[Any]) -> list[Any]:
    """Leave out None, and what is not equal to itself: NaN, NaT and pandas' NA."""
    return [c for c in cells if c is not None and isinstance(c == c, bool | np.bool_) and c == c]


def _is_numeric(cells: list[Any]) -> bool:
    return all(isinstance(c, numbers.Real) and not isinstance(c, bool) for c in cells)


def _typical(cells: list[Any]) -> Any:
    """Return the median of numbers, else the most frequent (latest if tied)."""
    present = _present(cells)[::-1]
    if not present:
        return None
    return statistics.median_low(present) if _is_numeric(present) else statistics.mode(present)


def fit(
    model: Learner,
    X: TableLike,
    y: ArrayLike | None = None,
    *,
    feature: Name | None = None,
    coverage: float = 0.9,
    ax: Axes | None = None,
) -> Axes:
    """Draw the forecast along one numeric feature of `X`, by default the most important.

    The other features are held at typical values, and each label is moved by the change that this
    makes to its own forecast (partial residuals). The band is drawn if the model has intervals.
    """
    total = _rows.count(X)
    if not total:
        raise ValueError("X has no rows, so there is no range to draw the fit over")
    thinned = slice(None, None, -(-total // _MOST_DOTS))
    labels = None if y is None else checked(y, "y", gaps=True)
    if labels is not None and len(labels) != total:
        raise ValueError(f"X has {total} rows, but y has {len(labels)}")
    sample = _rows.take(X, thinned)
    columns, named = _rows.as_columns(sample)
    numeric = [k for k, cells in columns.items() if (p := _present(cells)) and _is_numeric(p)]
    if not numeric or (feature is not None and feature not in numeric):
        raise ValueError(f"feature must be one of the numeric columns {numeric!r:.200}")
    feature = by_importance(model, numeric)[0] if feature is None else feature
    typical = {name: _typical(cells) for name, cells in columns.items()}

    def along(values: Array) -> list[Any]:
        rows = [typical | {feature: value} for value in values.tolist()]
        return rows if named else [list(row.values()) for row in rows]

    x = np.array([cell if _present([cell]) else np.nan for cell in columns[feature]], np.float64)
    shown = is_in_bulk(x)
    grid = np.linspace(x[shown].min(), x[shown].max(), _GRID_POINTS)
    curve = model.predict_many(along(grid))
    intervals = getattr(model, "predict_interval_many", None)
    band = None if intervals is None else intervals(along(grid), coverage)
    if labels is not None:
        labels = labels[thinned] + (model.predict_many(along(x)) - model.predict_many(sample))

    ax = axes_or_new(ax)
    drawn: dict[str, Artist] = {"forecast": ax.plot(grid, curve, "C0", linewidth=2, zorder=3)[0]}
    if band is not None:
        shade = ax.fill_between(grid, *band, color="C0", alpha=0.25, linewidth=0)
        drawn[f"{100 * coverage:g}% interval"] = shade
    if labels is not None:
        name = "labels" if len(columns) == 1 else "adjusted labels"
        drawn[name] = ax.scatter(x[shown], labels[shown], s=6, color="0.3", alpha=0.4, linewidths=0)
    add_legend(ax, list(drawn.values()), list(drawn))
    ax.set_xlabel(caption(feature), **PLAIN)
    ax.set_ylabel("Label")
    return ax
