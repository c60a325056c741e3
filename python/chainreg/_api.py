"""The names of the top-level package."""

from chainreg._core import simd_level as simd_level
from chainreg.aggregation import *  # noqa: F403
from chainreg.chaining import *  # noqa: F403
from chainreg.mixture import Mixture as Mixture
from chainreg.packing import *  # noqa: F403
from chainreg.protocol import Learner as Learner
from chainreg.protocol import from_bytes as from_bytes
from chainreg.protocol import load as load
from chainreg.regressor import *  # noqa: F403
