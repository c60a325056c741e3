"""The two papers' quantities and bounds."""

from chainreg.theory.aggregation import eg_bound, ewa_bound, multi_variable_eg_bound
from chainreg.theory.chaining import TreeShape, chaining_bound, chaining_depth, doubling_bound, dudley_bound, dudley_integral, net_bound, regret_exponent, tree_bound, tree_shape
from chainreg.theory.packing import balanced_radius, balanced_regret_bound, effective_rank, eigenvalue_count, ellipsoid_regret_bound, metric_lipschitz, metric_spectrum, packing_bound, packing_radius, packing_regret_bound, truncated_determinant

__all__ = ['eg_bound', 'ewa_bound', 'multi_variable_eg_bound', 'TreeShape', 'chaining_bound', 'chaining_depth', 'doubling_bound', 'dudley_bound', 'dudley_integral', 'net_bound', 'regret_exponent', 'tree_bound', 'tree_shape', 'balanced_radius', 'balanced_regret_bound', 'effective_rank', 'eigenvalue_count', 'ellipsoid_regret_bound', 'metric_lipschitz', 'metric_spectrum', 'packing_bound', 'packing_radius', 'packing_regret_bound', 'truncated_determinant']
