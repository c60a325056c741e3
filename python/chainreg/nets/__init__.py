"""Nets of functions and their hierarchies. Pure NumPy, so that the reference can take them too."""

from chainreg.nets.hierarchy import Hierarchy, Net
from chainreg.nets.ready_made import convex_hierarchy, distance_hierarchy, lipschitz_hierarchy

__all__ = ["Hierarchy", "Net", "convex_hierarchy", "distance_hierarchy", "lipschitz_hierarchy"]
