"""What every figure shares: new axes, and the user's names shown as plain text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import NDArray

from chainreg._values import Array, Name
from chainreg.protocol import Learner

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which a name such as "$ per $" is never read as a formula."""

_LONGEST_NAME = 32
_WILD_WIDTHS = 3


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt  # Importing it sooner would tie `summary` to a display.

        ax = plt.figure(layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def caption(name: Name, noun: str = "feature") -> str:
    """Return a name as one short line; a position becomes, say, "feature 3"."""
    text = " ".join(name.split()) if isinstance(name, str) else f"{noun} {name}"
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"


def add_legend(ax: Axes, artists: Sequence[Artist], names: Sequence[str], **place: Any) -> None:
    # The names go in afterwards, since Matplotlib leaves out one that starts with an underscore.
    legend = ax.legend(artists, ["-"] * len(names), fontsize="small", edgecolor="none", **place)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **PLAIN)


def count_rows_along(ax: Axes) -> None:
    ax.set_xlabel("Rows")
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))


def is_in_bulk(values: Array) -> NDArray[np.bool_]:
    """Mark the values that are neither NaN nor so wild that they would squash the others."""
    low, high = np.nanquantile(values, [0.05, 0.95], method="nearest")
    margin = _WILD_WIDTHS * (high - low) if high > low else np.inf
    return np.asarray((low - margin <= values) & (values <= high + margin))


def as_dict(values: Any) -> dict[Name, float]:
    """Key one value a feature by name or, for a positional model, by position."""
    return values if isinstance(values, dict) else dict(enumerate(values))


def by_importance(model: Learner, names: list[Name]) -> list[Name]:
    """Sort features from the most important; a model without importances leaves their order."""
    shares = as_dict(getattr(model, "importances", {}) if model.n_rows else {})
    return sorted(names, key=lambda name: -shares.get(name, 0.0))


def shown_by(model: object, attribute: str) -> Any:
    """Return what a figure needs of a model, or say that this kind of model lacks it."""
    if not hasattr(type(model), attribute):
        raise TypeError(f"this figure needs a model with `{attribute}`, not {model!r:.60}")
    return getattr(model, attribute)
