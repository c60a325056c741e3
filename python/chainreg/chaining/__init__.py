"""The chaining forecasters of Gaillard and Gerchinovitz (COLT 2015)."""

from chainreg.chaining.net_learners import ChainingEWA, NetEWA
from chainreg.chaining.tree import DyadicChaining, HolderChaining

__all__ = ["ChainingEWA", "DyadicChaining", "HolderChaining", "NetEWA"]
