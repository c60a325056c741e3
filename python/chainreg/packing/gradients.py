"""The gradient outer product: the directions in which a function varies."""

from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from chainreg._core import packing as core
from chainreg._values import Array
from chainreg.packing import presets
from chainreg.protocol.settings import as_flag


@dataclass(frozen=True, eq=False)
class GradientOuterProduct:
    """An estimate of E[grad f grad f'], and the quantities that it was made with."""

    matrix: Array
    """Symmetric and positive semidefinite, in the units of X and y."""
    gate_fraction: float
    """The share of the finite differences whose gate opened; the others count as 0."""
    bandwidth: float
    step: float
    gate_count: float


def gradient_outer_product(
    X: ArrayLike,
    y: ArrayLike,
    *,
    preset: str = "practical",
    bandwidth_scale: float | None = None,
    step_scale: float | None = None,
    gate_radius: float | None = None,
    gate_count: float | Literal["paper"] | None = None,
    gradient_rows: int | Literal["all"] | None = None,
    standardize: bool | None = None,
) -> GradientOuterProduct:
    """Estimate E[grad f grad f'] by gated central differences of a kernel regression.

    The kernel is 1 - u^2. Its smoothing shrinks the estimate, so rely on the eigenvectors and on
    the ratios of the eigenvalues. The time is O(gradient_rows * n * d). A keyword left at None has
    its preset's value, given below as "paper" / "practical".

    bandwidth_scale: The bandwidth h over n^(-1 / (2 (d + 1))); 1 / 1.5.
    step_scale: The step of the differences over h^(1/4); 1 / 0.25.
    gate_radius, gate_count: A difference counts if both of its ends have `gate_count` rows within
        `gate_radius` times h; 0.5 and "paper", which is 2 d ln(2 n) / 1 and 5.
    gradient_rows: At how many evenly spaced rows gradients are taken; "all" / 200.
    standardize: Whether to work on features scaled to a variance of 1 / d (wild values
        aside), and map the matrix back; False / True. Without it, X should lie in the unit ball.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(2000, 3))
    >>> matrix = gradient_outer_product(X, np.tanh(X[:, 1])).matrix
    >>> int(matrix.diagonal().argmax())
    1
    """
    constants = presets.resolve(presets.GRADIENT, locals())
    options = presets.gradient_options(constants)
    scaled = as_flag("standardize", constants["standardize"])
    return GradientOuterProduct(*core.gradient_outer_product(X, y, options, scaled))
