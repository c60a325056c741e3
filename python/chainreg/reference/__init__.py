"""Pure-NumPy twins of the learners, written from the formulas. They need no compiled module."""

from chainreg.reference.aggregation import BOA, EG, EWA, FixedShare, MLPoly
from chainreg.reference.chaining import ChainingEWA, DyadicChaining, HolderChaining, NetEWA
from chainreg.reference.gradients import gradient_outer_product
from chainreg.reference.mixture import Mixture
from chainreg.reference.packing import EllipsoidPacking, LearnedMetricPacking
from chainreg.reference.regressor import Regressor
from chainreg.reference.search import CenterIndex
from chainreg.reference.weights import MultiVariableEG

__all__ = [
    "BOA",
    "EG",
    "EWA",
    "CenterIndex",
    "ChainingEWA",
    "DyadicChaining",
    "EllipsoidPacking",
    "FixedShare",
    "HolderChaining",
    "LearnedMetricPacking",
    "MLPoly",
    "Mixture",
    "MultiVariableEG",
    "NetEWA",
    "Regressor",
    "gradient_outer_product",
]
