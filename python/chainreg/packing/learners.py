"""The learners that pack the input space with ellipsoids."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from chainreg._core import packing as core
from chainreg._values import Array, Name
from chainreg.packing import presets
from chainreg.protocol import Learner
from chainreg.protocol.settings import BoxLike, RangeLike, as_count, as_flag, as_real, settings_in


class PackingLearner(Learner, abstract=True):
    """What both packing learners show. Until the number of features is known, it is empty or 0."""

    @property
    def metric(self) -> Array:
        """The current M, in the units of the features, divided by its top eigenvalue."""
        return core.metric(self._core)

    @property
    def spectrum(self) -> Array:
        """The metric's eigenvalues on the learner's own domain, descending from 1."""
        return core.spectrum(self._core)

    @property
    def effective_rank(self) -> int:
        """The paper's rho_t for `spectrum`, at the number of rows in the current packing."""
        return core.effective_rank(self._core)

    @property
    def radius(self) -> float:
        """The last round's radius in `metric`: a row farther from every center becomes one."""
        return core.radius(self._core)

    @property
    def centers(self) -> Array:
        """The rows that are centers, oldest first."""
        return core.centers(self._core)

    @property
    def counts(self) -> Array:
        """How many labels each center has averaged, its prior included."""
        return core.counts(self._core)

    def regret_bound(self, lipschitz: float) -> float:
        """Bound the regret so far against every function with this Lipschitz constant.

        The norm is that of `metric` for `EllipsoidPacking`, and the Euclidean one for
        `LearnedMetricPacking`, whose bound `replay` voids. With labels in a range of length B (the
        declared one, or else that of the labels seen), the bound is B^2 times the sum over centers
        of 1 + ln(count), plus 2 B L times the sum of the rows' distances to their centers.
        """
        return core.regret_bound(self._core, as_real("lipschitz", lipschitz))


class EllipsoidPacking(PackingLearner):
    """Forecasts the mean label of the nearest center, in a fixed metric.

    A row farther than the round's radius from every center becomes one (Algorithm 1 of Kuzborskij
    and Cesa-Bianchi, 2017). A keyword left at None has its preset's value, given below as
    "paper" / "practical".

    metric: A symmetric positive definite matrix, in the units of the features. None is Euclidean
        (on the cube, if `x_range` declares a box), which is the learner of Hazan and Megiddo.
    x_range, y_range: (low, high); values outside are refused. "paper" assumes the unit ball and
        (0, 1), and "practical" needs neither.
    radius_rule: "paper", t^(-1 / (1 + effective rank)) / "balanced", which only falls.
    radius_scale, radius_power: A factor on the radius, and the balanced rule's power; 1.
    follow_spread: Whether the radius is in units of the rows' spread; False / True.
    prior: Whether a new center counts its row's forecast as a label; False / True.

    >>> model = EllipsoidPacking(preset="paper")
    >>> model.progressive([0, 0.5, 0.9, 0.6, -0.1, 0.8], [1, 0, 1, 0.5, 0.2, 0.4]).tolist()
    [0.5, 1.0, 0.5, 1.0, 0.5, 0.75]
    """

    def __init__(
        self,
        metric: ArrayLike | None = None,
        *,
        x_range: BoxLike | None = None,
        y_range: RangeLike | None = None,
        preset: str = "practical",
        radius_rule: Literal["paper", "balanced"] | None = None,
        radius_scale: float | None = None,
        radius_power: float | None = None,
        follow_spread: bool | None = None,
        prior: bool | None = None,
        features: Sequence[Name] | None = None,
    ) -> None:
        given = settings_in(locals())
        options = presets.packing_options(presets.resolve(presets.PACKING, given))
        model = core.ellipsoid_packing(metric, presets.domain(given), options)
        if metric is not None and not hasattr(metric, "axes"):  # a frame's labels get checked
            given["metric"] = np.asarray(metric, dtype=float)
        super().__init__(model, given, features)


class LearnedMetricPacking(PackingLearner):
    """`EllipsoidPacking` in a metric that it learns (Algorithm 2 of the same paper).

    After rows 2, 6, 14, 30, ... it estimates the gradient outer product, makes a metric of it and
    starts a new packing; those rows take longer. It has the keywords of `EllipsoidPacking` and of
    `gradient_outer_product`, and the following, again as "paper" / "practical".

    relative_spectrum, spectrum_power, floor_exponent: On n rows, each eigenvalue mu of the estimate
        (over the largest, if relative) becomes mu^power + n^-exponent; False, 1 and 0.5 /
        True, (1, 0.5, 2) and 1.5.
    bandwidth_scale, step_scale: 1 and 1 / 1.4 and 0.35.
    radius_scale, radius_power: 1 and 1 / (1, 1/3, 3) and 1.5.
    trial_rows: Where `spectrum_power` or `radius_scale` lists candidates, each phase takes those
        that best forecast this many of the latest rows, or an eighth of all if that is more; 1,024.
    replay: Whether a new packing first learns the old rows; False / True.
    max_rows: How many of the latest rows are kept to learn from; 65,536 / 262,144.

    >>> X = np.random.default_rng(0).normal(size=(3000, 5))
    >>> model = LearnedMetricPacking()
    >>> model.learn_many(X, np.tanh(X[:, 3]))
    >>> int(model.importances.argmax()), model.effective_rank
    (3, 1)
    """

    def __init__(
        self,
        *,
        x_range: BoxLike | None = None,
        y_range: RangeLike | None = None,
        preset: str = "practical",
        radius_rule: Literal["paper", "balanced"] | None = None,
        radius_scale: float | Sequence[float] | None = None,
        radius_power: float | None = None,
        follow_spread: bool | None = None,
        prior: bool | None = None,
        bandwidth_scale: float | None = None,
        step_scale: float | None = None,
        gate_radius: float | None = None,
        gate_count: float | Literal["paper"] | None = None,
        gradient_rows: int | Literal["all"] | None = None,
        standardize: bool | None = None,
        relative_spectrum: bool | None = None,
        spectrum_power: float | Sequence[float] | None = None,
        floor_exponent: float | None = None,
        trial_rows: int | None = None,
        replay: bool | None = None,
        max_rows: int | None = None,
        features: Sequence[Name] | None = None,
    ) -> None:
        given = settings_in(locals())
        constants = presets.resolve(presets.PHASES, given)
        model = core.learned_metric_packing(
            presets.domain(given),
            presets.packing_options({**constants, "radius_scale": 1}),
            presets.metric_options(constants),
            as_flag("replay", constants["replay"]),
            as_count("max_rows", constants["max_rows"], least=2),
        )
        super().__init__(model, given, features)

    @property
    def importances(self) -> Array | dict[Name, float]:
        """Each feature's root mean square gradient times its spread, summing to 1.

        They are equal until a gradient has been seen. A named model gives a dict.
        """
        shares = core.importances(self._core)
        return self._columns().by_feature(shares) if len(shares) else shares

    @property
    def gate_fraction(self) -> float:
        """The share of gates that opened for the current metric; at 0 it is Euclidean."""
        return core.gate_fraction(self._core)
