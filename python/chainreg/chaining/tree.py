"""Chaining on a dyadic tree, for Lipschitz and Hölder functions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chainreg import _core
from chainreg._values import Name
from chainreg.chaining import presets
from chainreg.protocol import Learner
from chainreg.protocol.settings import (
    BoxLike,
    RangeLike,
    as_box,
    as_count,
    as_range,
    as_real,
    settings_in,
)
from chainreg.theory.chaining import TreeShape, tree_bound

_DEFAULT_FREQUENCY = 2 * math.pi
"""The default class holds one period of a sine that spans the y range."""


def _as_smoothness(smoothness: float) -> float:
    return as_real("smoothness", smoothness, above=0.5, most=8)


def _derivative_bounds(smoothness: float, constant: float) -> list[float]:
    """Those of sin(w x) with w^smoothness = constant, and at least 1, all on the unit scale."""
    return [max(1.0, constant) ** (k / smoothness) for k in range(1, math.ceil(smoothness))]


def _length(name: str, sides: Sequence[tuple[float, float]]) -> float:
    """The longest side."""
    if not sides or not all(0 < high - low < math.inf for low, high in sides):
        raise ValueError(f"{name} must be finite with low < high, not {sides!r:.60}")
    return max(high - low for low, high in sides)


def plan_tree(
    horizon: int, constant: float, smoothness: float, features: int, cell_scale: float
) -> TreeShape:
    """Return the shape for a class on the unit cube with values in [-1, 1]."""
    smoothness, constant = _as_smoothness(smoothness), as_real("constant", constant, above=0)
    fields = _core.chaining.tree_shape(
        smoothness,
        constant,
        _derivative_bounds(smoothness, constant),
        as_real("cell_scale", cell_scale, above=0),
        as_count("features", features),
        as_count("horizon", horizon),
    )
    return TreeShape(*fields)


class _TreeChaining(Learner, abstract=True):
    """Takes the class from the user's units to the unit scale, and reports on the tree."""

    def __init__(
        self,
        settings: Mapping[str, Any],
        features: Sequence[Name] | None,
        *,
        constant_name: str,
        width: int,
    ) -> None:
        def optional(name: str, least: int, most: int = 2**52) -> int | None:
            given = settings[name]
            return None if given is None else as_count(name, given, least=least, most=most)

        x_range = as_box("x_range", settings["x_range"])
        y_range = as_range("y_range", settings["y_range"])
        if width == 1 and len(x_range) > 1:
            raise ValueError(f"{type(self).__name__} takes one feature; x_range has {len(x_range)}")
        length, self._bound = _length("x_range", x_range), _length("y_range", [y_range]) / 2

        def to_unit(value: float, order: float) -> float:
            with np.errstate(over="ignore"):  # the core refuses what overflows
                return float(value * np.float64(length) ** order / self._bound)

        smoothness = _as_smoothness(settings.get("smoothness", 1))
        if settings[constant_name] is None:
            constant = _DEFAULT_FREQUENCY**smoothness
        else:
            constant = to_unit(as_real(constant_name, settings[constant_name], above=0), smoothness)
        if settings.get("derivative_bounds") is None:
            derivative_bounds = _derivative_bounds(smoothness, constant)
        else:
            derivative_bounds = [
                to_unit(as_real("derivative_bounds", bound, above=0), order)
                for order, bound in enumerate(np.ravel(settings["derivative_bounds"]).tolist(), 1)
            ]
        self._constants = presets.resolve(
            settings["preset"], **{name: settings[name] for name in presets.Constants._fields}
        )
        core = _core.chaining.tree_chaining(
            smoothness=smoothness,
            constant=constant,
            derivative_bounds=derivative_bounds,
            width=width,
            x_range=x_range,
            y_range=y_range,
            horizon=optional("horizon", 1),
            cells=optional("cells", 1),
            depth=optional("depth", 0, 52),
            max_rows=as_count("max_rows", settings["max_rows"]),
            max_bytes=as_real("max_bytes", settings["max_bytes"], above=0),
            **self._constants._asdict(),
        )
        with np.errstate(all="ignore"):
            self._constant = float(constant * self._bound / np.float64(length) ** smoothness)
        super().__init__(core, settings, features)

    @property
    def shape(self) -> TreeShape:
        """The present tree's cells, depth and experts a cell. It may change with the first row."""
        return TreeShape(*_core.chaining.tree_status(self._core)[0][-1])

    @property
    def n_nodes(self) -> int:
        """The nodes of the present tree that a row has reached."""
        return _core.chaining.tree_status(self._core)[2]

    def regret_bound(self) -> float:
        """Return the most regret that the rows so far can have against a function of the class.

        Raises:
            ValueError: If a setting voids the guarantee.
        """
        shapes, rows, _, replays, overflowed = _core.chaining.tree_status(self._core)
        if replays:
            raise ValueError("replay voids the regret bound: give a horizon, or replay=False")
        if overflowed:
            raise ValueError("max_bytes voids the regret bound: the tree has run out of nodes")
        epochs = [2**epoch for epoch in range(len(shapes) - 1)]
        return sum(
            tree_bound(
                TreeShape(*shape),
                rounds,
                bound=self._bound,
                rule=self._constants.rule,
                rate_factor=self._constants.rate_factor,
            )
            for shape, rounds in zip(shapes, [*epochs, rows - sum(epochs)], strict=True)
        )


class DyadicChaining(_TreeChaining):
    """Competes with every Lipschitz function on a box, on any sequence of rows.

    Regret grows as T^(1/3) log T for one feature, sqrt(T) log T for two and T^(1 - 1/d) for more.

    Args:
        lipschitz: L in |f(x) - f(x')| <= L max_i |x_i - x'_i|, in your units. By default, pi times
            the y range over the longest x range.
        x_range: (low, high), scalars or one value a feature.
        y_range: (low, high) of the labels.
        horizon: The number of rows to tune for; more may come. Without one, the tree is rebuilt
            each time the rows double, unless both `cells` and `depth` are given.
        preset: "practical" or "paper": the defaults of the four constants below.
        cells: The cells along each feature, in place of the tuned number.
        depth: The halvings below a cell, in place of the tuned number.
        cell_scale: A factor on the tuned number of cells (1/4; paper: 1).
        rate_factor: A factor on the nodes' learning rates (1).
        rule: How a cell combines its experts ("substitution"; paper: "mean").
        replay: Whether a rebuilt tree first learns the earlier rows (True; paper: False).
        max_rows: The most rows kept for replay: the latest.
        max_bytes: The limit on the tree. A horizon that needs more is refused. Without a horizon,
            the last tree that fits stays for good.
        features: The names of the columns, in order.
    """

    def __init__(
        self,
        lipschitz: float | None = None,
        *,
        x_range: BoxLike = (0, 1),
        y_range: RangeLike = (-1, 1),
        horizon: int | None = None,
        preset: str = "practical",
        cells: int | None = None,
        depth: int | None = None,
        cell_scale: float | None = None,
        rate_factor: float | None = None,
        rule: str | None = None,
        replay: bool | None = None,
        max_rows: int = 1_000_000,
        max_bytes: int = presets.MAX_BYTES,
        features: Sequence[Name] | None = None,
    ) -> None:
        super().__init__(settings_in(locals()), features, constant_name="lipschitz", width=0)

    @property
    def lipschitz(self) -> float:
        """The constant of the class, in your units."""
        return self._constant


class HolderChaining(_TreeChaining):
    """Competes with every Hölder function of one feature, on any sequence of rows.

    With q = ceil(smoothness) - 1, the class holds the functions whose q-th derivative moves by at
    most constant * |x - x'|^(smoothness - q). Regret grows as T^(1/(2 smoothness + 1)) log T.

    Args:
        smoothness: Above 1/2, and at most 8. Past 3, few horizons have tables that fit.
        constant: In your units. By default, (2 pi)^smoothness on unit ranges.
        derivative_bounds: Bounds on the first q derivatives, in your units. By default,
            max(1, constant)^(k / smoothness) for the k-th on unit ranges, as for a sine.

    The other keywords are those of `DyadicChaining`.
    """

    def __init__(
        self,
        smoothness: float,
        constant: float | None = None,
        *,
        derivative_bounds: Sequence[float] | None = None,
        x_range: BoxLike = (0, 1),
        y_range: RangeLike = (-1, 1),
        horizon: int | None = None,
        preset: str = "practical",
        cells: int | None = None,
        depth: int | None = None,
        cell_scale: float | None = None,
        rate_factor: float | None = None,
        rule: str | None = None,
        replay: bool | None = None,
        max_rows: int = 1_000_000,
        max_bytes: int = presets.MAX_BYTES,
        features: Sequence[Name] | None = None,
    ) -> None:
        super().__init__(settings_in(locals()), features, constant_name="constant", width=1)

    @property
    def constant(self) -> float:
        """The constant of the class, in your units."""
        return self._constant
