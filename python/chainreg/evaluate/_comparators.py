"""The best constant, expert, convex mix and Lipschitz function, chosen with all labels known."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from chainreg._values import Array, Name
from chainreg.evaluate._curves import Comparator
from chainreg.evaluate._inputs import Loss, checked, checked_experts
from chainreg.evaluate._solver import minimize_pinball, minimize_quadratic, sparse_module
from chainreg.protocol.settings import RangeLike, as_real
from chainreg.protocol.tables import TableLike


@dataclass(frozen=True, eq=False)
class BestConstant(Comparator):
    """The constant `value`."""

    value: float


@dataclass(frozen=True, eq=False)
class BestExpert(Comparator):
    """The expert in column `index`. `name` is that column's, or None if they have none."""

    index: int
    name: Name | None


@dataclass(frozen=True, eq=False)
class BestMix(Comparator):
    """The mix with these `weights`, which sum to 1: an array, or a dict for named experts."""

    weights: Array | dict[Name, float]


@dataclass(frozen=True, eq=False)
class BestLipschitz(Comparator):
    """The function that joins `values` at `knots` by lines and is constant beyond them."""

    knots: Array = field(repr=False)
    values: Array = field(repr=False)

    def __call__(self, x: ArrayLike) -> Array:
        """Evaluate the function at each x."""
        return np.asarray(np.interp(checked(np.atleast_1d(x), "x"), self.knots, self.values))


def best_constant(
    y: ArrayLike, *, loss: str = "square", quantile: float | None = None
) -> BestConstant:
    """Return the constant of least loss: the mean, a median or a quantile of the labels."""
    labels, measure = _labels(y), Loss(loss, quantile)
    if loss == "square":
        value = float(labels.mean())
    else:
        value = float(np.quantile(labels, measure.level, method="inverted_cdf"))
    forecasts = np.full(len(labels), value)
    return BestConstant(forecasts, measure.total(forecasts, labels), measure, value)


def best_expert(
    X: TableLike, y: ArrayLike, *, loss: str = "square", quantile: float | None = None
) -> BestExpert:
    """Return the column of `X` with the least loss; a tie goes to the first."""
    labels, measure = _labels(y), Loss(loss, quantile)
    experts, names = checked_experts(X, len(labels))
    errors = _relative_errors(experts, labels)
    with np.errstate(over="ignore"):
        index = int(measure(errors, np.zeros(1)).sum(axis=0).argmin())
    forecasts = experts[:, index].copy()
    return BestExpert(
        forecasts, measure.total(forecasts, labels), measure, index, names[index] if names else None
    )


def best_mix(
    X: TableLike, y: ArrayLike, *, loss: str = "square", quantile: float | None = None
) -> BestMix:
    """Return the fixed convex combination of the columns of `X` with the least loss."""
    labels, measure = _labels(y), Loss(loss, quantile)
    experts, names = checked_experts(X, len(labels))
    sparse = sparse_module()
    rows, count = experts.shape

    # Weights sum to 1, so a mix's error is the mix of the errors. Each column is brought to one
    # size, or a wild expert would hide the differences between the good ones from the solver.
    errors = _relative_errors(experts, labels)
    sizes = np.maximum(np.abs(errors).max(axis=0), 1.0)
    errors /= sizes
    equal = [(1 / sizes[None, :], np.ones(1))]
    at_most = [(-sparse.identity(count), np.zeros(count))]
    if loss == "square":
        gram = errors.T @ errors
        solution = minimize_quadratic(gram, np.zeros(count), equal=equal, at_most=at_most)
    else:
        solution = minimize_pinball(
            sparse.csc_matrix(errors), np.zeros(rows), measure.level, equal=equal, at_most=at_most
        )
    weights = np.maximum(solution, 0) / sizes
    weights /= weights.sum()
    forecasts = experts @ weights
    by_name = dict(zip(names, weights.tolist(), strict=True)) if names else weights
    return BestMix(forecasts, measure.total(forecasts, labels), measure, by_name)


def best_lipschitz(
    x: ArrayLike,
    y: ArrayLike,
    lipschitz: float,
    *,
    y_range: RangeLike | None = None,
    loss: str = "square",
    quantile: float | None = None,
) -> BestLipschitz:
    """Return the function of one feature with slopes within `lipschitz` and the least loss.

    With `y_range`, its values stay in that range.
    """
    labels, measure = _labels(y), Loss(loss, quantile)
    knots, knot_of_row = np.unique(checked(x, "x", rows=len(labels)), return_inverse=True)
    if as_real("lipschitz", lipschitz) < 0:
        raise ValueError(f"lipschitz must be at least 0, not {lipschitz}")
    low, high = (-np.inf, np.inf) if y_range is None else y_range
    if not low < high:
        raise ValueError(f"y_range must be (low, high) with low < high, not {y_range}")

    # Clipping to the labels' span never hurts, so the problem lives in that span, mapped onto
    # [-1, 1], and a step of more than 2 is no constraint.
    smallest, largest = np.clip([labels.min(), labels.max()], low, high)
    center, radius = smallest / 2 + largest / 2, largest / 2 - smallest / 2
    values = np.full(len(knots), center)
    if radius > 0:
        steps = np.minimum(lipschitz * np.diff(knots) / radius, 2.0)
        # The solver needs room between a pair of constraints, so knots with none share a value.
        apart = steps > 1e-10 / len(knots)
        group = np.concatenate([[0], np.cumsum(apart)])
        fit = _fit_chain((labels - center) / radius, group[knot_of_row], steps[apart], measure)
        values += radius * fit[group]
    values = np.clip(values, smallest, largest)
    forecasts = values[knot_of_row]
    return BestLipschitz(forecasts, measure.total(forecasts, labels), measure, knots, values)


def _fit_chain(y: Array, knot_of_row: np.ndarray, steps: Array, measure: Loss) -> Array:
    """Fit values in [-1, 1] at the knots, with neighbors at most `steps` apart."""
    sparse = sparse_module()
    size = len(steps) + 1
    design = sparse.csc_matrix((np.ones(len(y)), (np.arange(len(y)), knot_of_row)))
    identity = sparse.identity(size, format="csr")
    # Scaled so, the constraints take a fifth of the iterations on dense knots.
    unit = size**-0.5
    difference = (identity[1:] - identity[:-1]) / unit
    at_most = [(difference, steps / unit), (-difference, steps / unit)]
    if np.abs(y).max() > 1 + 1e-9:  # Only labels outside y_range pull the fit out of it.
        at_most += [(identity, np.ones(size)), (-identity, np.ones(size))]
    if measure.name == "square":
        values = minimize_quadratic(design.T @ design, -(design.T @ y), equal=[], at_most=at_most)
    else:
        values = minimize_pinball(design, y, measure.level, equal=[], at_most=at_most)
    # The solver meets the constraints to its tolerance; the result meets them to rounding.
    return np.cumsum(np.concatenate([values[:1], np.clip(np.diff(values), -steps, steps)]))


def _labels(y: ArrayLike) -> Array:
    labels = checked(y, "y")
    if len(labels) == 0:
        raise ValueError("y is empty: a comparator needs at least one row")
    return labels


def _relative_errors(experts: Array, labels: Array) -> Array:
    """Return forecast - label, in units of the least of the experts' largest errors."""
    errors = experts - labels[:, None]
    largest = np.abs(errors).max(axis=0)
    return errors / largest[largest > 0].min() if largest.any() else errors
