"""The learners that the contract suite runs. Each module here has a list `CASES`."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Case:
    """A learner that takes `width` features in [0, 1] and labels in [0, 1]."""

    name: str
    make: Callable  # keywords, such as features=..., to a new learner
    width: int = 3
    missing: bool = False  # whether it takes NaN in x
    objects: dict = field(default_factory=dict)  # what a load must be given again

    def stream(self, rows=300, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.random((rows, self.width))
        return X, 0.5 + 0.3 * np.sin(4 * X[:, 0]) + rng.uniform(-0.2, 0.2, rows)

    def trained(self, rows=300, **keywords):
        model = self.make(**keywords)
        model.learn_many(*self.stream(rows))
        return model


def all_cases():
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [case for name in names for case in importlib.import_module(f"{__name__}.{name}").CASES]
