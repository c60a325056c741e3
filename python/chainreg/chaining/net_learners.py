"""Exponential weights over nets of the user's own functions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chainreg import _core
from chainreg._values import Array, Name
from chainreg.chaining import presets
from chainreg.nets.hierarchy import Function, Hierarchy, Net, as_net
from chainreg.protocol import Learner
from chainreg.protocol.settings import BoxLike, RangeLike, as_box, as_count, as_range, as_real
from chainreg.theory.chaining import chaining_bound


def _require_within(name: str, asked: BoxLike | None, built: BoxLike | None) -> None:
    """Refuse a range that reaches past the one that the functions were built for."""
    if asked is None or built is None:
        return
    inner, outer = np.array(as_box(name, asked)), np.array(as_box(name, built))
    comparable = len(inner) == len(outer) or 1 in (len(inner), len(outer))
    if not comparable or (inner[:, 0] < outer[:, 0]).any() or (inner[:, 1] > outer[:, 1]).any():
        raise ValueError(
            f"{name}={asked} reaches past {built}, which the nets were built for: "
            f"build them with that {name}, or narrow it"
        )


class _NetChaining(Learner, abstract=True):
    """A single net is a hierarchy with no level below its roots."""

    def __init__(
        self, hierarchy: Hierarchy, settings: Mapping[str, Any], features: Sequence[Name] | None
    ) -> None:
        x_range = hierarchy.x_range if settings["x_range"] is None else settings["x_range"]
        y_range = hierarchy.y_range if settings["y_range"] is None else settings["y_range"]
        low, high = as_range("y_range", y_range)
        _require_within("x_range", x_range, hierarchy.x_range)
        for net in hierarchy.nets:
            _require_within("y_range", (low, high), net.clipped_to)
        horizon = settings.get("horizon")
        self._hierarchy, self._bound = hierarchy, high / 2 - low / 2
        self._constants = presets.resolve(
            settings["preset"], rate_factor=settings.get("rate_factor"), rule=settings["rule"]
        )
        core = _core.chaining.net_chaining(
            evaluate=hierarchy,
            sizes=hierarchy.sizes,
            parents=[parent for level in hierarchy.parents for parent in level.tolist()],
            increments=hierarchy.increments,
            width=hierarchy.n_features or 0,
            x_range=None if x_range is None else as_box("x_range", x_range),
            y_range=(low, high),
            horizon=0 if horizon is None else as_count("horizon", horizon),
            rate_factor=self._constants.rate_factor,
            rule=self._constants.rule,
            max_bytes=as_real("max_bytes", settings["max_bytes"], above=0),
        )
        super().__init__(core, settings, features)

    @property
    def weights(self) -> Array:
        """The current weight on each function of the first net."""
        return _core.chaining.root_weights(self._core)

    def _regret_bound(self, radius: float) -> float:
        return chaining_bound(
            self._hierarchy.sizes,
            self._hierarchy.increments,
            radius,
            self.n_rows,
            bound=self._bound,
            rule=self._constants.rule,
            horizon=self._settings.get("horizon"),
            rate_factor=self._constants.rate_factor,
        )


class NetEWA(_NetChaining):
    """The exponentially weighted average of a finite set of functions.

    The functions are not saved: load the model with `chainreg.load(path, net=net)`.

    Args:
        net: A `Net`, or a list of functions that each map rows of shape (n, d) to n values. The
            values are clipped to `y_range`.
        x_range: (low, high), scalars or one value a feature, if rows outside are to be refused.
        y_range: (low, high) of the labels.
        preset: "practical" or "paper": the default of `rule`.
        rule: "substitution" (practical) or "mean" (paper).
        max_bytes: The limit on the tables.
        features: The names of the columns, in the order in which the functions get them.
    """

    def __init__(
        self,
        net: Net | Sequence[Function],
        *,
        x_range: BoxLike | None = None,
        y_range: RangeLike = (-1, 1),
        preset: str = "practical",
        rule: str | None = None,
        max_bytes: int = presets.MAX_BYTES,
        features: Sequence[Name] | None = None,
    ) -> None:
        net = as_net(net)
        settings = {
            "net": net,
            "x_range": x_range,
            "y_range": y_range,
            "preset": preset,
            "rule": rule,
            "max_bytes": max_bytes,
        }
        super().__init__(Hierarchy([net], [], 0.0), settings, features)

    def regret_bound(self, radius: float = 0.0) -> float:
        """Return the most regret so far against a function within `radius` of one of the net."""
        return self._regret_bound(radius)


class ChainingEWA(_NetChaining):
    """Competes with a whole class of functions, given nets of it at halving scales.

    Each root learns a mix of the increments at every scale, and the roots are then averaged. The
    functions are not saved: load the model with `chainreg.load(path, hierarchy=hierarchy)`.

    Args:
        hierarchy: Your own `Hierarchy`, or a ready-made one such as `convex_hierarchy(functions)`.
        x_range: (low, high), scalars or one value a feature. By default, the hierarchy's.
        y_range: (low, high) of the labels. By default, the hierarchy's.
        horizon: The number of rows to fix the learning rates for. Without one, they adapt.
        preset: "practical" or "paper": the default of `rule`.
        rate_factor: A factor on the learning rates of the increments (1).
        rule: "substitution" (practical) or "mean" (paper).
        max_bytes: The limit on the tables, which hold 32 bytes for each root and increment.
        features: The names of the columns, in the order in which the functions get them.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        *,
        x_range: BoxLike | None = None,
        y_range: RangeLike | None = None,
        horizon: int | None = None,
        preset: str = "practical",
        rate_factor: float | None = None,
        rule: str | None = None,
        max_bytes: int = presets.MAX_BYTES,
        features: Sequence[Name] | None = None,
    ) -> None:
        if not isinstance(hierarchy, Hierarchy):
            raise TypeError(f"hierarchy must be a Hierarchy, not {hierarchy!r:.60}")
        settings = {
            "hierarchy": hierarchy,
            "x_range": x_range,
            "y_range": y_range,
            "horizon": horizon,
            "preset": preset,
            "rate_factor": rate_factor,
            "rule": rule,
            "max_bytes": max_bytes,
        }
        super().__init__(hierarchy, settings, features)

    def regret_bound(self) -> float:
        """Return the most regret that the rows so far can have against the hierarchy's class."""
        return self._regret_bound(self._hierarchy.radius)
