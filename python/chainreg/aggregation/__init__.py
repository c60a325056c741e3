"""Combine the forecasts of experts, and minimize a convex loss over simplices."""

from chainreg.aggregation.aggregators import BOA, EG, EWA, FixedShare, MLPoly
from chainreg.aggregation.aggregators import Aggregator as Aggregator
from chainreg.aggregation.multi_variable_eg import MultiVariableEG

__all__ = ["BOA", "EG", "EWA", "FixedShare", "MLPoly", "MultiVariableEG"]
