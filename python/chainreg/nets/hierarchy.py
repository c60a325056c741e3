"""Finite sets of functions, and hierarchies of them at halving scales."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Function = Callable[[Floats], ArrayLike]


def require_type(kind: type, **settings: object) -> None:
    """Raise a TypeError that names the first setting that is no `Real` or `Integral` number."""
    for name, value in settings.items():
        if not isinstance(value, kind):
            wanted = "an integer" if kind is Integral else "a number"
            raise TypeError(f"{name} must be {wanted}, got {value!r:.60}")


def _real_array(result: ArrayLike, source: str) -> Floats:
    values = np.asarray(result)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{source} must return real numbers, got {values.dtype}")
    return values.astype(np.float64, copy=False)


@dataclass(frozen=True)
class Net:
    """`size` functions, evaluated together.

    `function` maps rows of shape (n, d) to values of shape (n, size). A row's values must not
    depend on the other rows of the call. If the values are clipped, `clipped_to` says to what
    (low, high), and a learner refuses a wider `y_range`, whose labels they could not reach.
    """

    function: Function
    size: int
    clipped_to: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"a net's function must be callable, got {self.function!r}")
        require_type(Integral, size=self.size)
        if self.size < 1:
            raise ValueError(f"a net needs at least one function, got size={self.size}")

    def __len__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return f"Net(size={self.size})"

    def __call__(self, rows: Floats) -> Floats:
        values = _real_array(self.function(rows), "a net's function")
        if values.shape != (len(rows), self.size):
            raise ValueError(
                f"a net's function must return shape {(len(rows), self.size)} for rows of shape "
                f"{rows.shape}, got {values.shape}"
            )
        return values


@dataclass(frozen=True)
class _SideBySide:
    functions: tuple[Function, ...]

    def __call__(self, rows: Floats) -> Floats:
        values = np.empty((len(rows), len(self.functions)))
        for index, function in enumerate(self.functions):
            column = _real_array(function(rows), f"function {index}")
            if column.shape not in ((), (len(rows),), (len(rows), 1)):
                raise ValueError(
                    f"function {index} must return one value a row, got shape {column.shape} "
                    f"for rows of shape {rows.shape}"
                )
            values[:, index] = column.ravel()
        return values


def as_net(net: Net | Sequence[Function]) -> Net:
    """A `Net` as it is, or one made of functions that each map (n, d) rows to n values."""
    if isinstance(net, Net):
        return net
    if not isinstance(net, Sequence) or not all(callable(function) for function in net):
        raise TypeError(f"a net is a Net(function, size) or a list of functions, got {net!r}")
    return Net(_SideBySide(tuple(net)), len(net))


class Hierarchy:
    """Nets F_0, ..., F_K, of which F_k covers a class within `gamma / 2**k` in the sup norm.

    Args:
        nets: From the coarsest to the finest; each a `Net` or a list of functions.
        parents: For k = 1..K, the index in F_(k-1) of each member of F_k.
        gamma: The covering radius of F_0, in the labels' units.
        increments: For k = 1..K, a bound on |member - parent|. The default, `2 * gamma / 2**k`,
            holds for nets inside the class with nearest parents.
        n_features: The number of features that the functions take, if it is fixed.
        x_range: Where the functions are defined, if not everywhere.
        y_range: The range of the functions and labels.
    """

    def __init__(
        self,
        nets: Sequence[Net | Sequence[Function]],
        parents: Sequence[ArrayLike],
        gamma: float,
        *,
        increments: Sequence[float] | None = None,
        n_features: int | None = None,
        x_range: tuple[ArrayLike, ArrayLike] | None = None,
        y_range: tuple[float, float] = (-1.0, 1.0),
    ) -> None:
        self.nets = tuple(as_net(net) for net in nets)
        if not self.nets:
            raise ValueError("a hierarchy needs at least one net")
        require_type(Real, gamma=gamma)
        if not 0 <= gamma < math.inf:
            raise ValueError(f"gamma must be finite and not negative, got {gamma}")
        if increments is None:
            increments = [2 * gamma / 2**level for level in range(1, len(self.nets))]
        for name, given in (("parents", parents), ("increments", increments)):
            if len(given) != self.depth:
                raise ValueError(
                    f"{name} needs one entry for each net after the first: {self.depth}, "
                    f"got {len(given)}"
                )
        if not all(
            isinstance(bound, Real) and 0 <= float(bound) < math.inf for bound in increments
        ):
            raise ValueError(f"increments must be finite and not negative, got {increments}")
        if n_features is not None and not (isinstance(n_features, Integral) and n_features > 0):
            raise ValueError(f"n_features must be a positive integer, got {n_features!r}")
        self.parents = tuple(
            self._checked_parents(level, indices) for level, indices in enumerate(parents, start=1)
        )
        self.gamma = float(gamma)
        self.increments = tuple(float(bound) for bound in increments)
        self.n_features = n_features
        self.x_range = x_range
        self.y_range = y_range

    @property
    def depth(self) -> int:
        """K, the number of levels below the roots."""
        return len(self.nets) - 1

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of functions in each net."""
        return tuple(len(net) for net in self.nets)

    @property
    def radius(self) -> float:
        """The covering radius of the finest net."""
        return math.ldexp(self.gamma, -self.depth)

    def __call__(self, rows: Floats) -> Floats:
        """The values of all functions, net after net: shape (n, sum(sizes))."""
        values = [net(rows) for net in self.nets]
        return np.concatenate(values, axis=1) if self.depth else values[0]

    def __repr__(self) -> str:
        return f"Hierarchy(sizes={self.sizes}, gamma={self.gamma:g})"

    def _checked_parents(self, level: int, parents: ArrayLike) -> NDArray[np.int64]:
        indices = np.asarray(parents)
        above, size = len(self.nets[level - 1]), len(self.nets[level])
        if indices.shape != (size,) or indices.dtype.kind not in "iu":
            raise ValueError(
                f"the parents of level {level} must be {size} integers, "
                f"got {indices.dtype} of shape {indices.shape}"
            )
        if indices.min() < 0 or indices.max() >= above:
            raise ValueError(f"the parents of level {level} must lie in 0..{above - 1}")
        return indices.astype(np.int64)
