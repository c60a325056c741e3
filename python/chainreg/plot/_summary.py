"""One figure for a whole run."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from chainreg._values import Array
from chainreg.evaluate._inputs import checked
from chainreg.plot._axes import axes_or_new
from chainreg.plot._metric import importances
from chainreg.plot._over_time import Forecasts, by_name, loss
from chainreg.protocol import Learner

_LATEST_ROWS = 2000
_PANEL_INCHES = (4.6, 3.8)


def _against_labels(forecasts: Array, y: Array, ax: Axes) -> None:
    """Scatter the latest labeled rows, from the later half only: early forecasts are guesses."""
    labeled = np.flatnonzero(~np.isnan(y))
    latest = labeled[len(labeled) // 2 :][-_LATEST_ROWS:]
    axes_or_new(ax).scatter(y[latest], forecasts[latest], s=8, alpha=0.4, linewidths=0)
    if len(latest):
        ax.axline((y[latest[0]],) * 2, slope=1, color="0.3", linewidth=0.8)
    ax.set(xlabel="Label", ylabel="Forecast", title="Latest forecasts")


def summary(
    forecasts: Forecasts,
    y: ArrayLike,
    model: Learner | None = None,
    *,
    rows: ArrayLike | None = None,
) -> Figure:
    """Return a figure of the loss, the latest forecasts and, if it has them, the importances.

    The arguments are those of `loss`; of several forecasts, the first are the model's. The figure
    is not pyplot's and needs no display: call its `savefig`.
    """
    explains = model is not None and model.n_rows > 0 and hasattr(type(model), "importances")
    width, height = _PANEL_INCHES
    figure = Figure(figsize=(width * (2 + explains), height), layout="constrained")
    panels = figure.subplots(1, 2 + explains)
    loss(forecasts, y, rows=rows, ax=panels[0]).set_title("Loss over time")
    own = checked(next(iter(by_name(forecasts).values())), "forecasts", gaps=True)
    _against_labels(own, checked(y, "y", gaps=True), panels[1])
    if model is not None and explains:
        importances(model, ax=panels[2]).set_title("Features that matter")
    return figure
