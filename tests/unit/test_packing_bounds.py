"""The theory of the packing learners, and their regret against it."""

import math

import numpy as np
import pytest

from benchmarks.claims.single_index import ball
from chainreg import EllipsoidPacking, LearnedMetricPacking, theory

SPECTRA = [[1.0], [1, 1], [1, 0.01], [1, 0.3, 1e-3, 1e-4]]
ROWS = 600


def test_golden_ranks_and_radii():
    assert theory.packing_radius([1, 0.01], 1) == 1
    assert [theory.effective_rank(np.eye(4), t) for t in (1, 2, 1e9)] == [4, 4, 4]
    assert [theory.effective_rank([1, 0.01], t) for t in (99, 101)] == [1, 2]
    assert theory.packing_radius([1, 0.01], 99) == pytest.approx(0.100504, abs=1e-6)
    assert theory.packing_radius([1, 0.01], 101) == pytest.approx(0.214730, abs=1e-6)
    assert theory.truncated_determinant(np.diag([1, 8, 2]), 2) == 0.25


@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize("t", [1, 7, 350, 1e5, 1e12])
def test_ranks_and_radii_meet_their_definitions(spectrum, t):
    ranks = [r for r in range(1, 5) if theory.eigenvalue_count(spectrum, r, t) <= r]
    assert theory.effective_rank(spectrum, t) == ranks[0]
    assert theory.balanced_radius(spectrum, t) <= theory.packing_radius(spectrum, t) * (1 + 1e-12)
    for power in (1, 2):
        e = theory.balanced_radius(spectrum, t, power)
        assert np.prod(np.maximum(1, np.sqrt(spectrum) / e)) == pytest.approx(t * e**power)


@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize("radius", [0.01, 0.3, 5])
def test_the_packing_bound_is_the_minimum(spectrum, radius):
    w = np.linspace(0, 1, 20_001)[1:-1, None]
    least = np.sqrt(4 * np.array(spectrum) / (w * radius**2) + 1 / (1 - w)).prod(axis=1).min()
    assert theory.packing_bound(spectrum, radius) == pytest.approx(least, rel=1e-5)
    assert theory.packing_bound(np.eye(3), radius) == pytest.approx((1 + 2 / radius) ** 3)


def test_the_packing_bound_admits_the_counterexample_to_the_papers_lemma():
    """The 20 points +-u_i are more than 0.9 apart, where the paper allows 12.6."""
    assert theory.packing_bound([1] + [0.89**2] * 9, 0.9) >= 20


def test_the_lipschitz_lemma():
    rng = np.random.default_rng(0)
    metric, (a, b) = np.array([[1, 0.2], [0.2, 0.1]]), ball(rng, 4000, 2).reshape(2, -1, 2)
    b = a + (b - a) / 20  # short chords come near the supremum
    waves = np.array([6.0, 0.5])
    gradients = waves * np.cos(np.vstack([a, np.zeros(2)]) * waves)
    rises = np.abs((np.sin(a * waves) - np.sin(b * waves)).sum(axis=1))
    runs = np.sqrt(np.sum((a - b) @ metric * (a - b), axis=1) / np.linalg.eigvalsh(metric)[-1])
    tight = theory.metric_lipschitz(metric, gradients)
    assert 0.9 * tight < (rises / runs).max() <= tight
    assert tight < theory.metric_lipschitz(metric, gradients, per_axis=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.effective_rank([[1, 1], [0, 1]], 5), "symmetric"),
        (lambda: theory.packing_radius([1, 0], 5), "positive definite"),
        (lambda: theory.balanced_radius([1], 0), "t must"),
        (lambda: theory.packing_bound([1], math.nan), "radius"),
        (lambda: theory.balanced_regret_bound([1], 10, 1, scale=0.5), "scale"),
        (lambda: EllipsoidPacking().regret_bound(-1), "lipschitz"),
        (lambda: LearnedMetricPacking().regret_bound(1), "replay"),
    ],
)
def test_what_has_no_answer_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def play(model, dim, order, labels):
    """Yield the rows so far and the regret against the best of 25 1-Lipschitz sines of x[0]."""
    rng = np.random.default_rng(dim)
    X = ball(rng, ROWS, dim)
    X = {"random": X, "sorted": X[np.argsort(X[:, 0])], "constant": X[[0] * ROWS]}[order]
    rivals = 0.5 + np.sin(2 * X[:, :1] + np.linspace(0, 2 * np.pi, 25)) / 2
    regrets = np.zeros(25)
    for t, (x, rival) in enumerate(zip(X, rivals, strict=True), 1):
        forecast = model.predict_one(x)
        y = {"random": rng.random(), "adversarial": float(forecast < 0.5), "exact": rival[0]}[
            labels
        ]
        model.learn_one(x, y)
        regrets += (y - forecast) ** 2 - (y - rival) ** 2
        if t in (1, 2, 3, 10, 99, 101, ROWS):
            yield t, regrets.max()


def sequences(test):
    test = pytest.mark.parametrize("order", ["random", "sorted", "constant"])(test)
    return pytest.mark.parametrize("labels", ["random", "adversarial", "exact"])(test)


@sequences
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_the_papers_learner_keeps_all_three_bounds(spectrum, order, labels):
    model = EllipsoidPacking(np.diag(spectrum), preset="paper")
    radii = [theory.packing_radius(spectrum, t) for t in range(1, ROWS + 1)]
    for t, regret in play(model, len(spectrum), order, labels):
        assert len(model.centers) <= theory.packing_bound(spectrum, min(radii[:t]))
        assert (
            regret <= model.regret_bound(1) <= theory.packing_regret_bound(spectrum, radii[:t], 1)
        )
        assert model.regret_bound(1) <= theory.ellipsoid_regret_bound(spectrum, t, 1)


@sequences
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_the_balanced_radius_keeps_its_bound(spectrum, order, labels):
    model = EllipsoidPacking(
        np.diag(spectrum), preset="paper", radius_rule="balanced", radius_scale=2
    )
    for t, regret in play(model, len(spectrum), order, labels):
        assert regret <= model.regret_bound(1) <= theory.balanced_regret_bound(spectrum, t, 1, 2)


@sequences
@pytest.mark.parametrize(
    "make",
    [
        EllipsoidPacking,
        lambda: EllipsoidPacking(np.diag([50, 1]), y_range=(0, 1)),
        lambda: LearnedMetricPacking(preset="paper"),
        lambda: LearnedMetricPacking(replay=False),
    ],
)
def test_every_other_setting_keeps_its_own_bound(make, order, labels):
    model = make()
    for _, regret in play(model, 2, order, labels):
        assert regret <= model.regret_bound(1)
