"""The chaining forecasters of Gaillard and Gerchinovitz (COLT 2015)."""

from chainreg.chaining.net_learners import ChainingEWA, NetEWA
from chainreg.chaining.tree import DyadicChaining, HolderChaining
from chainreg.nets import Hierarchy, Net, convex_hierarchy, distance_hierarchy, lipschitz_hierarchy

__all__ = [
    "ChainingEWA",
    "DyadicChaining",
    "Hierarchy",
    "HolderChaining",
    "Net",
    "NetEWA",
    "convex_hierarchy",
    "distance_hierarchy",
    "lipschitz_hierarchy",
]
