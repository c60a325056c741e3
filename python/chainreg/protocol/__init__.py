"""What every learner shares: input, batch calls, settings and saved state."""

from chainreg.protocol.learner import LEARNERS, Learner
from chainreg.protocol.stateful import Stateful, from_bytes, load

__all__ = ["LEARNERS", "Learner", "Stateful", "from_bytes", "load"]
