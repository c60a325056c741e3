"""Checks of the kinds of setting that several learners have."""

import math
import numbers
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from chainreg._values import Name, as_names

RangeLike: TypeAlias = tuple[float, float]
BoxLike: TypeAlias = tuple[ArrayLike, ArrayLike]


def settings_in(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings among a constructor's first `locals()`."""
    return {k: v for k, v in arguments.items() if k not in ("self", "features", "__class__")}


def as_real(name: str, value: Any, *, above: float = -math.inf, most: float = math.inf) -> float:
    """Return a finite number in (above, most]."""
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r:.60}")
    number: Any = value if isinstance(value, int) else float(value)
    if not (abs(number) <= sys.float_info.max and above < float(value) <= most):
        limits = f" above {above:g}" * (above > -math.inf) + f" up to {most:g}" * (most < math.inf)
        raise ValueError(f"{name} must be a finite number{limits}, not {value!r:.60}")
    return float(value)


def as_count(name: str, value: Any, *, least: int = 1, most: int = 2**53 - 1) -> int:
    """Return an integer in [least, most]."""
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r:.60}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least:,} to {most:,}, not {value!r:.60}")
    return int(value)


def as_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def as_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r:.60}")
    return value


def as_features(value: Any) -> list[Name] | None:
    if value is None:
        return None
    if isinstance(value, str | bytes | set | frozenset) or not isinstance(value, Iterable):
        raise TypeError(f"features must be a list of names, not {value!r:.60}")
    return as_names(value)


def require_one_order(name: str, value: Any, features: list[Name] | None) -> None:
    """Refuse a per-feature setting whose pandas labels are in another order than it is read in."""
    parts = value if isinstance(value, list | tuple) else [value]
    orders = [list(axis) for part in parts for axis in getattr(part, "axes", ())]
    for labels in orders:
        expected = features or orders[0]
        if labels != expected and set(labels) == set(expected):
            raise ValueError(
                f"{name} is labeled in the order {labels!r:.60}, but is read in the order "
                f"{expected!r:.60}; reorder it"
            )


def as_box(name: str, value: Any) -> list[tuple[float, float]]:
    """Return (low, high), each a scalar or one value a feature, as one range a feature."""
    try:
        low, high = value
        sides = np.column_stack(np.broadcast_arrays(np.ravel(low), np.ravel(high))).tolist()
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a pair (low, high), not {value!r:.60}") from None
    return [(as_real(name, low), as_real(name, high)) for low, high in sides]


def as_range(name: str, value: Any) -> tuple[float, float]:
    sides = as_box(name, value)
    if len(sides) != 1:
        raise ValueError(f"{name} must be a pair of numbers (low, high), not {value!r:.60}")
    return sides[0]
