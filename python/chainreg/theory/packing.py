"""The quantities and bounds of Kuzborskij and Cesa-Bianchi (2017).

Inputs lie in the unit ball and labels in [0, 1]. Wherever a `metric` is asked for, give a
symmetric positive definite matrix or its eigenvalues; it is divided by its top eigenvalue, so
that 1 = lambda_1 >= ... >= lambda_d > 0.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainreg.theory._checks import require_at_least, require_positive

__all__ = [
    "balanced_radius",
    "balanced_regret_bound",
    "effective_rank",
    "eigenvalue_count",
    "ellipsoid_regret_bound",
    "metric_lipschitz",
    "metric_spectrum",
    "packing_bound",
    "packing_radius",
    "packing_regret_bound",
    "truncated_determinant",
]

Array = NDArray[np.float64]


def metric_spectrum(metric: ArrayLike) -> Array:
    """Return the eigenvalues in descending order, divided by the largest."""
    values = _eigenpairs(metric)[0]
    return np.sort(values)[::-1]


def eigenvalue_count(metric: ArrayLike, rank: int, t: float) -> int:
    """Return kappa(r, t), the number of eigenvalues of at least t^(-2 / (1 + r))."""
    require_at_least(1, rank=rank)
    require_at_least(1, t=t)
    return int(np.sum(metric_spectrum(metric) >= t ** (-2 / (1 + rank))))


def effective_rank(metric: ArrayLike, t: float) -> int:
    """Return rho_t, the least r with kappa(r, t) <= r.

    >>> effective_rank([1, 0.01], 99), effective_rank([1, 0.01], 101)
    (1, 2)
    """
    require_at_least(1, t=t)
    following = np.append(metric_spectrum(metric)[1:], -1)  # lambda_(r+1) for r = 1..d
    ranks = np.arange(1, len(following) + 1)
    return int(ranks[following < float(t) ** (-2 / (1 + ranks))][0])


def truncated_determinant(metric: ArrayLike, k: int) -> float:
    """Return det_k(M), the product of the k largest eigenvalues."""
    values = metric_spectrum(metric)
    if not 0 <= k <= len(values):
        raise ValueError(f"k must be between 0 and {len(values)}, not {k}")
    return float(np.prod(values[:k]))


def packing_radius(metric: ArrayLike, t: float) -> float:
    """Return the paper's radius t^(-1 / (1 + rho_t)), which jumps up whenever rho_t does."""
    return float(t ** (-1 / (1 + effective_rank(metric, t))))


def balanced_radius(metric: ArrayLike, t: float, power: float = 1) -> float:
    """Return the e that solves prod_i max(1, sqrt(lambda_i) / e) = t e^power.

    It falls steadily with t. Power 1 is the worst-case trade-off, and is at most
    `packing_radius`; power 2 is the trade-off of bias and variance for i.i.d. data.
    """
    require_at_least(1, t=t)
    require_positive(power=power)
    log_volumes = np.cumsum(np.log(metric_spectrum(metric))) / 2
    axes = np.arange(1, len(log_volumes) + 1)
    return math.exp(np.max((log_volumes - math.log(t)) / (axes + power)))


def packing_bound(metric: ArrayLike, radius: float) -> float:
    """Bound the number of points of the unit ball at pairwise M-distance above `radius`.

    The bound is the least, over 0 < w < 1, of prod_i sqrt(4 lambda_i / (w radius^2) + 1 / (1 - w)),
    which is (1 + 2 / radius)^d for M = I. It replaces the paper's packing lemma, which fails when
    many eigenvalues lie just under radius^2.
    """
    require_positive(radius=radius)
    ratios = 4 * metric_spectrum(metric) / radius**2
    # Each factor is log-convex in w and least at w / (1 - w) = sqrt(ratio), so bisect on the slope
    # between those odds. Any w gives a valid bound.
    low, high = np.sqrt(ratios[[-1, 0]])
    for _ in range(64):
        odds = math.sqrt(low * high)
        rising = np.sum((odds**2 - ratios) / (ratios + odds)) > 0
        low, high = (low, odds) if rising else (odds, high)
    return _exp(np.sum(np.log1p(odds) + np.log1p(ratios / odds)) / 2)


def metric_lipschitz(metric: ArrayLike, gradients: ArrayLike, *, per_axis: bool = False) -> float:
    """Return an L with |f(x) - f(x')| <= L ||x - x'||_M on a convex domain.

    `gradients` holds one gradient of f a row, and suprema are taken over these rows. The result
    is sup sqrt(g' M^-1 g) or, with `per_axis`, the paper's larger constant
    sqrt(sum_i sup (g . u_i)^2 / lambda_i).
    """
    values, vectors = _eigenpairs(metric)
    rows = np.atleast_2d(np.asarray(gradients, dtype=float))
    if rows.ndim != 2 or rows.shape[1] != len(values) or not np.isfinite(rows).all():
        raise ValueError(f"gradients must be finite and of shape (n, {len(values)})")
    terms = (rows @ vectors) ** 2 / values
    return math.sqrt(terms.max(axis=0).sum() if per_axis else terms.sum(axis=1).max())


def packing_regret_bound(metric: ArrayLike, radii: ArrayLike, lipschitz: float) -> float:
    """Return (1 + ln T) P(min_t r_t) + 2 L sum_t r_t, the bound for any radii r_1..r_T."""
    sequence = np.asarray(radii, dtype=float)
    if sequence.ndim != 1 or len(sequence) == 0:
        raise ValueError("radii must hold one radius for each round")
    require_at_least(0, lipschitz=lipschitz)
    centers = packing_bound(metric, float(sequence.min()))
    return (1 + math.log(len(sequence))) * centers + 2 * lipschitz * float(sequence.sum())


def ellipsoid_regret_bound(metric: ArrayLike, horizon: int, lipschitz: float) -> float:
    """Return the paper's Theorem 1, with repaired constants, for the radii `packing_radius`.

    The bound is (10^(d/2) (1 + ln T) sqrt(det_k(M)) + 4 L) T^(rho / (1 + rho)), with rho = rho_T
    and k = kappa(rho, T).
    """
    require_at_least(1, horizon=horizon)
    require_at_least(0, lipschitz=lipschitz)
    values = metric_spectrum(metric)
    rank = effective_rank(values, horizon)
    log_volume = np.log(values[: eigenvalue_count(values, rank, horizon)]).sum() / 2
    centers = _exp(len(values) / 2 * math.log(10) + log_volume)
    rate = float(horizon ** (rank / (1 + rank)))
    return (centers * (1 + math.log(horizon)) + 4 * lipschitz) * rate


def balanced_regret_bound(
    metric: ArrayLike, horizon: int, lipschitz: float, scale: float = 1
) -> float:
    """Return (10^(d/2) (1 + ln T) + 4 c L) T e_T, for `scale` = c >= 1 times `balanced_radius`."""
    require_at_least(1, horizon=horizon)
    require_at_least(0, lipschitz=lipschitz)
    require_at_least(1, scale=scale)
    values = metric_spectrum(metric)
    centers = _exp(len(values) / 2 * math.log(10))
    rate = horizon * balanced_radius(values, horizon)
    return (centers * (1 + math.log(horizon)) + 4 * scale * lipschitz) * rate


def _eigenpairs(metric: ArrayLike) -> tuple[Array, Array]:
    """Eigenvalues over the largest, and eigenvectors as columns; a vector is a diagonal matrix."""
    matrix = np.asarray(metric, dtype=float)
    if matrix.size == 0 or matrix.shape not in ((matrix.size,), matrix.shape[:1] * 2):
        raise ValueError(f"metric must be a square matrix or a vector, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError("metric must be finite")
    if matrix.ndim < 2:
        values, vectors = np.atleast_1d(matrix), np.eye(matrix.size)
    elif np.abs(matrix - matrix.T).max() > 1e-8 * np.abs(matrix).max():
        raise ValueError("metric must be symmetric")
    else:
        values, vectors = np.linalg.eigh(matrix)
    if values.min() <= 0:
        raise ValueError(f"metric must be positive definite, but has eigenvalue {values.min():g}")
    return values / values.max(), vectors


def _exp(exponent: float) -> float:
    """A bound too large for a float is infinite."""
    with np.errstate(over="ignore"):
        return float(np.exp(exponent))
