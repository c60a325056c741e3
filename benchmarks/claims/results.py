"""What an experiment hands back. It only measures; `report` draws and tabulates.

An experiment is a function without arguments, listed in its module's `EXPERIMENTS`. Its docstring
is the figure's caption: the data, the settings and what to see.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Curve:
    """One line. A `bound` is drawn dashed, in the same color."""

    label: str
    x: ArrayLike
    y: ArrayLike
    bound: ArrayLike | None = None


@dataclass(frozen=True)
class Panel:
    """One pair of axes. The scales are Matplotlib's: "log", "linear" or "symlog"."""

    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    x_scale: str = "log"
    y_scale: str = "log"


@dataclass(frozen=True)
class Finding:
    """One row of the table. `holds` is computed from the measurement."""

    claim: str
    measured: str
    holds: bool


@dataclass(frozen=True)
class Result:
    """One figure, of up to three panels a row, and its rows of the table."""

    title: str
    panels: Sequence[Panel]
    findings: Sequence[Finding]


Experiment = Callable[[], Result]


def slope(x: ArrayLike, y: ArrayLike) -> float:
    """The least-squares exponent e in y ~ x^e."""
    return float(np.polyfit(np.log(x), np.log(y), 1)[0])


def within_bound(learner: str, curves: Sequence[Curve]) -> Finding:
    """The finding that no curve passes its bound."""
    ratio = max(np.max(np.divide(curve.y, curve.bound)) for curve in curves)
    return Finding(f"{learner} stays within its bound", f"at most {ratio:.2g} of it", ratio <= 1)
