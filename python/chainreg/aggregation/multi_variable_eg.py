"""Exponentiated gradient for a convex loss of your own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from chainreg._core import aggregation as core
from chainreg._values import Array
from chainreg.protocol import Stateful
from chainreg.protocol.settings import as_count, as_real
from chainreg.protocol.tables import as_vector


class MultiVariableEG(Stateful):
    """Online minimization of convex losses over a product of simplices.

    Each round, read `weights` or `blocks`, and give `update` your loss's gradient at that point.
    It saves, loads and pickles as the learners do.

    Args:
        sizes: The number of weights in each simplex.
        gradient_bounds: G, for each simplex or for all: its gradient entries lie in [-G, G].
        horizon: T, for the fixed rates sqrt(2 ln N / T) / G. With None, a simplex that has had c
            nonzero gradients has the rate sqrt(ln N / (c + 1)) / G.
        rate_factor: Multiplies the rates.

    >>> eg = MultiVariableEG([2, 3], 1.0)
    >>> eg.update([1, -1, 0, 0, 0])
    >>> [block.round(2).tolist() for block in eg.blocks]
    [[0.24, 0.76], [0.33, 0.33, 0.33]]
    """

    _core: core.MultiVariableEG

    def __init__(
        self,
        sizes: Sequence[int],
        gradient_bounds: float | Sequence[float],
        *,
        horizon: int | None = None,
        rate_factor: float = 1.0,
    ) -> None:
        counts = [as_count("each of sizes", size) for size in np.atleast_1d(sizes).tolist()]
        if not counts:
            raise ValueError("sizes is empty: give the number of weights in each simplex")
        given = np.asarray(gradient_bounds).tolist()
        each = given if isinstance(given, list) else [given] * len(counts)
        bounds = [as_real("gradient_bounds", bound) for bound in each]
        horizon = None if horizon is None else as_count("horizon", horizon)
        rate_factor = as_real("rate_factor", rate_factor, above=0)
        settings = {"sizes": counts, "gradient_bounds": bounds}
        super().__init__(
            core.MultiVariableEG(counts, bounds, horizon or 0, rate_factor),
            {**settings, "horizon": horizon, "rate_factor": rate_factor},
        )

    @property
    def weights(self) -> Array:
        """The current point: all the simplices, end to end."""
        return self._core.weights()

    @property
    def blocks(self) -> list[Array]:
        """The current point of each simplex."""
        return np.split(self.weights, np.cumsum(self._settings["sizes"][:-1], dtype=np.intp))

    @property
    def nbytes(self) -> int:
        """The memory held."""
        return self._core.nbytes()

    def update(self, gradient: ArrayLike | Sequence[ArrayLike]) -> None:
        """Take in the gradient at the current point, laid out as `weights` or as `blocks`.

        Raises:
            ValueError: If an entry is outside its bound. Nothing changes then.
        """
        if isinstance(gradient, list | tuple) and gradient and np.ndim(gradient[0]) > 0:
            parts = [as_vector(part, "the gradient") for part in gradient]
            sizes, expected = [len(part) for part in parts], self._settings["sizes"]
            if sizes != list(expected):
                raise ValueError(f"the gradient's blocks have sizes {sizes}, not {expected}")
            gradient = np.concatenate(parts)
        self._core.update(as_vector(gradient, "the gradient"))

    def regret_bound(self) -> float:
        """Return a bound on the total loss so far less that of the best fixed point."""
        return self._core.regret_bound()
