"""The two papers' quantities and bounds."""

from chainreg.theory.aggregation import eg_bound, ewa_bound, multi_variable_eg_bound
from chainreg.theory.chaining import (
    TreeShape,
    chaining_bound,
    chaining_depth,
    doubling_bound,
    net_bound,
    regret_exponent,
    tree_bound,
    tree_shape,
)
from chainreg.theory.dudley import dudley_bound, dudley_integral
from chainreg.theory.packing import (
    balanced_radius,
    balanced_regret_bound,
    effective_rank,
    eigenvalue_count,
    ellipsoid_regret_bound,
    metric_lipschitz,
    metric_spectrum,
    packing_bound,
    packing_radius,
    packing_regret_bound,
    truncated_determinant,
)

__all__ = [
    "TreeShape",
    "balanced_radius",
    "balanced_regret_bound",
    "chaining_bound",
    "chaining_depth",
    "doubling_bound",
    "dudley_bound",
    "dudley_integral",
    "effective_rank",
    "eg_bound",
    "eigenvalue_count",
    "ellipsoid_regret_bound",
    "ewa_bound",
    "metric_lipschitz",
    "metric_spectrum",
    "multi_variable_eg_bound",
    "net_bound",
    "packing_bound",
    "packing_radius",
    "packing_regret_bound",
    "regret_exponent",
    "tree_bound",
    "tree_shape",
    "truncated_determinant",
]
