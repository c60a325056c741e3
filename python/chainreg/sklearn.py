"""Any chainreg learner as a scikit-learn regressor."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

import chainreg
from chainreg._errors import input_error
from chainreg._extras import needs_extra
from chainreg._values import Array
from chainreg.aggregation import Aggregator
from chainreg.protocol import Learner
from chainreg.protocol.tables import as_vector

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils import shuffle as shuffled
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )

__all__ = ["Regressor"]

_NESTED = "learner__"


def _members(learner: Any) -> list[Any]:
    if isinstance(learner, chainreg.Mixture):
        return [member for part in learner.settings["learners"] for member in _members(part)]
    return [learner]


def _takes_missing(learner: object) -> bool:
    return all(isinstance(m, chainreg.Regressor | Aggregator | None) for m in _members(learner))


def _follows_time(learner: Learner) -> bool:
    return any(
        isinstance(m, Aggregator) or m.settings.get("autoregressive") for m in _members(learner)
    )


def _is_ordered(labels: Array) -> bool:
    """Whether neighbors' ranks, or their distances from the middle, correlate beyond chance."""
    _, ranks = np.unique(labels, return_inverse=True)
    centered = [v - v.mean() for v in (ranks, np.abs(ranks - ranks.mean()))]
    return any(abs(v[1:] @ v[:-1]) * len(v) ** 0.5 > 4 * v @ v for v in centered)


def _learn_shuffled(learner: Learner, X: Any, y: Array, w: ArrayLike | None) -> None:
    given = (X, y) if w is None else (X, y, as_vector(w, "w"))
    check_consistent_length(*given)
    order, *table = shuffled(np.arange(len(y)), *given, random_state=0)
    try:
        learner.learn_many(*table)
    except (TypeError, ValueError) as error:
        found = vars(error)
        if found.get("row") is None:
            raise
        row, wrong_type = int(order[found["row"]]), isinstance(error, TypeError)
        raise input_error(found["cause"], row, found["column"], wrong_type=wrong_type) from None


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A chainreg learner for scikit-learn's pipelines and searches.

    Args:
        learner: Gives the class and the settings, `chainreg.Regressor()` by default. It is left
            as it is: `fit` trains a new twin. A search reaches a setting as `learner__NAME`.
        n_jobs: The threads of `predict`; -1 is one a core.
        shuffle: Whether `fit` shuffles a table whose labels show an order, which a learner would
            take for drift. Aggregators and autoregressive learners always get the order given.

    Attributes:
        learner_: The trained chainreg model.
    """

    learner_: Learner

    def __init__(
        self, learner: Learner | None = None, *, n_jobs: int | None = None, shuffle: bool = True
    ) -> None:
        self.learner = learner
        self.n_jobs = n_jobs
        self.shuffle = shuffle

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then learn the rows. A failure leaves the estimator as it was."""
        return self._restart(X, y, sample_weight, shuffle=self.shuffle)

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn more rows, in the order given. Any split of the rows gives the same model."""
        if not hasattr(self, "learner_"):
            return self._restart(X, y, sample_weight, shuffle=False)
        self.learner_.learn_many(*self._table(X, y, sample_weight, reset=False))
        return self

    def predict(self, X: Any) -> Array:
        """Return each row's forecast."""
        check_is_fitted(self)
        threads = 1 if self.n_jobs is None else self.n_jobs
        return self.learner_.predict_many(self._rows(X, reset=False), n_jobs=threads)

    @property
    def feature_importances_(self) -> Array:
        """The learner's `importances`, if it has them, in the order of the columns."""
        check_is_fitted(self)
        shares = self.learner_.importances  # type: ignore[attr-defined]
        if isinstance(shares, dict):
            shares = [shares[name] for name in getattr(self, "feature_names_in_", shares)]
        return np.asarray(shares, np.float64)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, with the learner's settings if `deep`."""
        params: dict[str, Any] = super().get_params(deep)
        if deep and isinstance(self.learner, Learner):
            params |= {_NESTED + name: value for name, value in self.learner.settings.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. `learner__NAME` replaces the learner by a twin with that setting."""
        nested = [name for name in params if name.startswith(_NESTED)]
        changes = {name.removeprefix(_NESTED): params.pop(name) for name in nested}
        if changes:
            learner = Regressor(params.get("learner", self.learner))._template()
            params["learner"] = type(learner)(**learner.settings | changes)
        super().set_params(**params)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = _takes_missing(self.learner)
        return tags

    def _template(self) -> Learner:
        if self.learner is None:
            return chainreg.Regressor()
        if not isinstance(self.learner, Learner):
            raise TypeError(f"learner must be a chainreg learner, not {self.learner!r:.60}")
        return self.learner

    def _restart(self, X: Any, y: Any, sample_weight: ArrayLike | None, *, shuffle: bool) -> Self:
        staged = copy.copy(self)
        learner = staged.learner_ = self._template()._untrained()
        table = staged._table(X, y, sample_weight, reset=True)
        if shuffle and not _follows_time(learner) and _is_ordered(table[1]):
            _learn_shuffled(learner, *table)
        else:
            learner.learn_many(*table)
        if sample_weight is not None and not np.any(np.asarray(sample_weight)):
            raise ValueError("sample_weight is zero for every row, so there is nothing to fit")
        self.__dict__ = staged.__dict__
        return self

    def _table(
        self, X: Any, y: Any, sample_weight: ArrayLike | None, *, reset: bool
    ) -> tuple[Any, Array, Any]:
        if y is None:
            raise ValueError("Regressor requires y to be passed, but the target y is None")
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, input_name="y")
        if np.isscalar(sample_weight):
            sample_weight = np.full(len(labels), sample_weight)
        return self._rows(X, reset=reset), labels, sample_weight

    def _rows(self, X: Any, *, reset: bool) -> Any:
        """Check X by scikit-learn's rules, and return it in the form that was fitted."""
        finite = "allow-nan" if _takes_missing(self.learner_) else True
        is_frame = hasattr(X, "columns")
        X = validate_data(self, X, reset=reset, skip_check_array=is_frame, ensure_all_finite=finite)
        names = getattr(self, "feature_names_in_", None)
        if names is None:
            return check_array(X, ensure_all_finite=finite, input_name="X") if is_frame else X
        # A frame goes whole, so that its names, categories and datetimes reach the learner.
        return X if is_frame else dict(zip(names, X.T, strict=True))
