"""The learners of Kuzborskij and Cesa-Bianchi (2017), and their parts."""

from chainreg.packing.center_index import CenterIndex
from chainreg.packing.gradients import GradientOuterProduct, gradient_outer_product
from chainreg.packing.learners import EllipsoidPacking, LearnedMetricPacking

__all__ = [
    "CenterIndex",
    "EllipsoidPacking",
    "GradientOuterProduct",
    "LearnedMetricPacking",
    "gradient_outer_product",
]
