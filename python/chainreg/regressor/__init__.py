"""The default learner."""

from chainreg.regressor.learner import Regressor

__all__ = ["Regressor"]
