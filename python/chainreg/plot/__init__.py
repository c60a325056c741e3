"""Matplotlib figures. All but `summary` draw on `ax`, or on new axes, and return the axes."""

from chainreg._extras import needs_extra

with needs_extra("plot"):
    from chainreg.plot._fit import fit
    from chainreg.plot._metric import centers, importances, spectrum
    from chainreg.plot._over_time import loss, regret, weights
    from chainreg.plot._summary import summary

__all__ = ["centers", "fit", "importances", "loss", "regret", "spectrum", "summary", "weights"]
