"""The names of the top-level package."""

from chainreg._core import simd_level
from chainreg.aggregation import BOA, EG, EWA, FixedShare, MLPoly, MultiVariableEG
from chainreg.chaining import ChainingEWA, DyadicChaining, HolderChaining, NetEWA
from chainreg.mixture import Mixture
from chainreg.nets import Hierarchy, Net, convex_hierarchy, distance_hierarchy, lipschitz_hierarchy
from chainreg.packing import (
    CenterIndex,
    EllipsoidPacking,
    GradientOuterProduct,
    LearnedMetricPacking,
    gradient_outer_product,
)
from chainreg.protocol import Learner, from_bytes, load
from chainreg.regressor import Regressor

__all__ = [
    "BOA",
    "EG",
    "EWA",
    "CenterIndex",
    "ChainingEWA",
    "DyadicChaining",
    "EllipsoidPacking",
    "FixedShare",
    "GradientOuterProduct",
    "Hierarchy",
    "HolderChaining",
    "LearnedMetricPacking",
    "Learner",
    "MLPoly",
    "Mixture",
    "MultiVariableEG",
    "Net",
    "NetEWA",
    "Regressor",
    "convex_hierarchy",
    "distance_hierarchy",
    "from_bytes",
    "gradient_outer_product",
    "lipschitz_hierarchy",
    "load",
    "simd_level",
]
