"""Loss and regret curves, the best comparators in hindsight, and labels that come late."""

from chainreg.evaluate._comparators import (
    BestConstant,
    BestExpert,
    BestLipschitz,
    BestMix,
    best_constant,
    best_expert,
    best_lipschitz,
    best_mix,
)
from chainreg.evaluate._curves import Comparator, loss_curve, regret_curve
from chainreg.evaluate._delay import progressive

__all__ = [
    "BestConstant",
    "BestExpert",
    "BestLipschitz",
    "BestMix",
    "Comparator",
    "best_constant",
    "best_expert",
    "best_lipschitz",
    "best_mix",
    "loss_curve",
    "progressive",
    "regret_curve",
]
