"""Streams and measures that several test files share."""

import numpy as np

from chainreg import Regressor


def friedman(rows, d=5, noise=0.3, seed=0):
    """Return rows, labels and the noiseless labels, whose variance is about 24."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, d))
    a, b, c, e, f = X[:, :5].T
    clean = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * e + 5 * f
    return X, clean + noise * rng.normal(size=rows), clean


def late_error(X, y, clean, last=1000, w=None, **settings):
    """Return the squared error of the last forecasts, over the variance of the truth."""
    forecasts = Regressor(**settings).progressive(X, y, w)
    assert np.isfinite(forecasts).all()
    return np.mean((forecasts - clean)[-last:] ** 2) / clean[-last:].var()


def trained(model, X, y):
    model.learn_many(X, y)
    return model
