"""`Regressor`: raw rows in, nothing to tune."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chainreg._core import regressor as core
from chainreg._values import Array, Name
from chainreg.protocol import Learner
from chainreg.protocol.learner import as_threads, is_rows
from chainreg.protocol.settings import as_count, as_flag, as_real
from chainreg.protocol.tables import TableLike, as_table


class Regressor(Learner):
    """The default learner: kernels in a learned metric, with local and drifting corrections.

    It takes up to 2,000 features in any units, with missing values, categories and datetimes, and
    a weight `w` with each row. It has no regret theorem. See docs/regressor.md.

    Args:
        autoregressive: Also use the latest labels, to forecast the next row of a time series.
        max_rows: How many of the latest rows are kept, to design new fits from.
        centers: The most kernel centers. More are slower, and fit harder functions.
        seed: Seeds the draws of the centers.
        features: The names, in the order of positional rows.

    >>> X = np.random.default_rng(0).normal(size=(2000, 5))
    >>> model = Regressor()
    >>> model.learn_many(X, np.sin(X[:, 3]))
    >>> round(model.predict_one([0, 0, 0, 1, 0]), 2), int(model.importances.argmax())
    (0.84, 3)
    """

    def __init__(
        self,
        *,
        autoregressive: bool = False,
        max_rows: int = core.default_max_rows,
        centers: int = core.default_centers,
        seed: int = 0,
        features: Sequence[Name] | None = None,
    ) -> None:
        autoregressive = as_flag("autoregressive", autoregressive)
        least, most = core.max_rows_range
        max_rows = as_count("max_rows", max_rows, least=least, most=most)
        least, most = core.centers_range
        centers = as_count("centers", centers, least=least, most=most)
        seed = as_count("seed", seed, least=0, most=2**64 - 1)
        super().__init__(
            core.regressor(autoregressive, max_rows, centers, seed),
            {
                "autoregressive": autoregressive,
                "max_rows": max_rows,
                "centers": centers,
                "seed": seed,
            },
            features,
        )

    def predict_interval(self, x: Any, coverage: float = 0.9) -> tuple[Any, Any]:
        """Return bounds around the forecast that hold the label in the share `coverage` of rows.

        They are wider where the noise is larger, and infinite until two rows have been learned.
        A 2-D array or a frame gets `predict_interval_many`'s two arrays.
        """
        if len(getattr(x, "shape", ())) == 2:
            return self.predict_interval_many(x, coverage)
        return self._interval_one(x, _as_coverage(coverage))

    def predict_interval_many(
        self, X: TableLike, coverage: float = 0.9, *, n_jobs: int = 1, allow_absent: bool = False
    ) -> tuple[Array, Array]:
        """Return the lower and the upper bounds of each row. Keywords are as in `predict_many`."""
        coverage = _as_coverage(coverage)
        lower, upper = core.intervals(
            self._core, as_table(X), coverage, as_threads(n_jobs), allow_absent or is_rows(X)
        )
        return lower, upper

    def gradient(self, x: Any) -> Array | dict[Name, float]:
        """Return the slope of the smooth fit at `x`, in label units per unit of each feature.

        For a datetime it is the trend per second. It is 0 for a category or a missing value.
        """
        return self._gradient_one(x)

    @property
    def importances(self) -> Array | dict[Name, float]:
        """Each feature's root mean squared gradient times its spread, scaled to sum to 1."""
        sizes = np.sqrt(core.squared_importances(self._core))
        columns = self._columns()
        sizes = np.pad(sizes, (0, len(columns.kinds) - len(sizes)))  # another thread may add some
        if not sizes.any():
            sizes += 1
        return columns.by_feature(sizes / sizes.sum())

    @property
    def metric(self) -> Array:
        """The M of the finest kernels, in the features' units: they reach to about v' M v = 1.

        Rows and columns are 0 for categories, constants and features that no kernel sees.
        """
        slots, matrix = core.metric(self._core)
        columns = self._columns()
        owners = columns.owners[slots]
        own = (columns.slots[owners] == slots) & _is_measured(columns.kinds)[owners]
        metric = np.zeros((len(columns.kinds),) * 2)
        metric[np.ix_(owners[own], owners[own])] = matrix[np.ix_(own, own)]
        return metric


def _as_coverage(coverage: float) -> float:
    share = coverage if type(coverage) is float else as_real("coverage", coverage)
    if not 0 < share < 1:
        raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}")
    return share


def _is_measured(kinds: list[str]) -> np.ndarray[Any, np.dtype[np.bool_]]:
    """Whether each feature has a unit."""
    return np.array([kind != "category" for kind in kinds], bool)
