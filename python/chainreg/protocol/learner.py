"""The calls that every learner answers."""

import os
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainreg._core import Model
from chainreg._row import RowMethods
from chainreg._values import Array, Name
from chainreg.protocol.settings import as_count, as_features, require_one_order
from chainreg.protocol.stateful import Stateful
from chainreg.protocol.tables import TableLike, as_table, as_vector

LEARNERS: dict[str, type["Learner"]] = {}
"""The library's learners, by class name."""

_KINDS = ("number", "datetime", "category", "unknown")


class Columns(NamedTuple):
    """How the user's features map to slots, the numbers in the core learner's row."""

    names: list[Name] | None
    kinds: list[str]
    slots: NDArray[np.intp]  # each feature's first slot
    owners: NDArray[np.intp]  # each slot's feature

    def by_feature(self, values: Array) -> Array | dict[Name, float]:
        """Return one value a feature as a dict if the model is named, else as it is."""
        return values if self.names is None else dict(zip(self.names, values.tolist(), strict=True))


class Learner(RowMethods, Stateful, abstract=True):
    """An online regressor. A subclass brings a core model and the keywords that made it."""

    _core: Model

    def __init_subclass__(cls, *, abstract: bool = False) -> None:
        super().__init_subclass__(abstract=abstract)
        if "_library_class" in vars(cls):
            LEARNERS[cls.__name__] = cls

    def __init__(
        self, core: Model, settings: Mapping[str, Any], features: Sequence[Name] | None
    ) -> None:
        features = as_features(features)
        for name in ("metric", "x_range"):
            require_one_order(name, settings.get(name), features)
        if features is not None:
            core.declare(features)
        self._attach(core)
        Stateful.__init__(self, core, {**settings, "features": features})

    def predict_many(self, X: TableLike, *, n_jobs: int = 1, allow_absent: bool = False) -> Array:
        """Return `predict_one` for each row, on `n_jobs` threads (-1: one a core).

        A table that lacks a whole learned column is an error, unless `allow_absent`.
        """
        threads = as_threads(n_jobs)
        return self._core.predict_many(as_table(X), threads, allow_absent or is_rows(X))

    def learn_many(self, X: TableLike, y: ArrayLike, w: ArrayLike | None = None) -> None:
        """Call `learn_one` for each row, in order. One bad row leaves the model unchanged."""
        self.progressive(X, y, w)

    def progressive(self, X: TableLike, y: ArrayLike, w: ArrayLike | None = None) -> Array:
        """Learn the rows in order, and return each one's forecast from before it was learned."""
        weights = None if w is None else as_vector(w, "the weight w")
        return self._core.progressive(as_table(X), as_vector(y, "the label y"), weights)

    @property
    def n_rows(self) -> int:
        """The number of rows learned."""
        return self._core.n_rows()

    @property
    def nbytes(self) -> int:
        """The memory held, C++ included."""
        return self._core.nbytes()

    @property
    def features(self) -> list[Name] | None:
        """The names, in the order of every per-feature array; None for a positional model."""
        return self._core.columns()[0]

    def _columns(self) -> Columns:
        names, kinds, slots, owners = self._core.columns()
        return Columns(
            names, [_KINDS[k] for k in kinds], np.array(slots, np.intp), np.array(owners, np.intp)
        )

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self.nbytes


def as_threads(n_jobs: int) -> int:
    """Return the number of threads to use: `n_jobs`, at most one a core; -1 for that many."""
    cores = os.cpu_count() or 1 if n_jobs != 1 else 1
    return cores if n_jobs == -1 else min(as_count("n_jobs", n_jobs), cores)


def is_rows(X: TableLike) -> bool:
    """Whether `X` lists rows, each of which may lack keys, and is not a table with columns."""
    return isinstance(X, Sequence | Iterator | ValuesView) or (
        isinstance(X, np.ndarray) and X.dtype == object
    )
