"""Regression under linear constraints, posed as a quadratic or linear program for Clarabel."""

from __future__ import annotations

from typing import Any

import numpy as np

from chainreg._extras import needs_extra
from chainreg._values import Array

Sparse = Any  # SciPy is optional, so its types cannot be named here.
Constraint = tuple[Sparse, Array]


def sparse_module() -> Any:
    """Return `scipy.sparse`, in which the programs are written."""
    with needs_extra("evaluate"):
        from scipy import sparse
    return sparse


def minimize_quadratic(
    hessian: Sparse, linear: Array, *, equal: list[Constraint], at_most: list[Constraint]
) -> Array:
    """Minimize v'Hv / 2 + linear'v, with Av = b for `equal` and Av <= b for `at_most`."""
    sparse = sparse_module()
    with needs_extra("evaluate"):
        import clarabel
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    # The callers scale their programs, and the solver's own scaling would undo that.
    settings.equilibrate_enable = False
    matrices, limits = zip(*equal, *at_most, strict=True)
    cones = [clarabel.ZeroConeT(len(limit)) for _, limit in equal]
    cones += [clarabel.NonnegativeConeT(len(limit)) for _, limit in at_most]
    solution = clarabel.DefaultSolver(
        sparse.triu(hessian, format="csc"),
        linear,
        sparse.vstack([sparse.csc_matrix(matrix) for matrix in matrices], format="csc"),
        np.concatenate(limits),
        cones,
        settings,
    ).solve()
    if solution.status not in (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved):
        raise RuntimeError(f"the solver found no comparator: it stopped with {solution.status}")
    return np.array(solution.x)


def minimize_pinball(
    design: Sparse, y: Array, quantile: float, *, equal: list[Constraint], at_most: list[Constraint]
) -> Array:
    """Minimize the pinball loss of `design @ v` against y, under the same constraints.

    With e = y - design @ v, a row loses quantile * e + max(-e, 0); one slack a row is the maximum.
    """
    sparse = sparse_module()
    rows, size = design.shape

    def padded(constraints: list[Constraint]) -> list[Constraint]:
        return [
            (sparse.hstack([matrix, sparse.csc_matrix((len(limit), rows))]), limit)
            for matrix, limit in constraints
        ]

    slack = -sparse.identity(rows)
    solution = minimize_quadratic(
        sparse.csc_matrix((size + rows, size + rows)),
        np.concatenate([-quantile * (design.T @ np.ones(rows)), np.ones(rows)]),
        equal=padded(equal),
        at_most=[
            *padded(at_most),
            (sparse.hstack([design, slack]), y),
            (sparse.hstack([sparse.csc_matrix((rows, size)), slack]), np.zeros(rows)),
        ],
    )
    return solution[:size]
