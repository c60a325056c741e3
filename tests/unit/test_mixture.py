import numpy as np
import pytest
from numpy.testing import assert_array_equal

import chainreg
from chainreg import BOA, DyadicChaining, EllipsoidPacking, Mixture, Regressor

RNG = np.random.default_rng(0)
X = RNG.random((600, 2))
Y = np.clip(np.sin(4 * X[:, 0]) + 0.1 * RNG.normal(size=600), -1, 1)


def members():
    return [Regressor(), EllipsoidPacking(), DyadicChaining()]


def test_it_is_the_aggregator_over_the_members_forecasts():
    alone, aggregator, given = members(), BOA(), members()
    advice = np.column_stack([member.progressive(X, Y) for member in alone])
    mixture = Mixture(given, BOA())
    assert_array_equal(mixture.progressive(X, Y), aggregator.progressive(advice, Y))
    assert_array_equal(mixture.weights, aggregator.weights)
    assert [m.to_bytes() for m in mixture.learners] == [m.to_bytes() for m in alone]
    assert [member.n_rows for member in given] == [0, 0, 0]


def test_a_row_that_one_member_refuses_reaches_none():
    mixture, bad = Mixture(members()), X.copy()
    mixture.learn_many(X, Y)
    before, bad[599, 1] = mixture.to_bytes(), 1.5
    with pytest.raises(ValueError, match=r"row 599, column 1: 1.5 is outside x_range"):
        mixture.learn_many(bad, Y)
    assert mixture.to_bytes() == before


def test_trained_members_keep_what_they_know():
    trained, columns = Regressor(), {"b": X[:, 0], "a": X[:, 1]}
    trained.learn_many(columns, Y)
    mixture = chainreg.from_bytes(Mixture([trained, EllipsoidPacking()]).to_bytes())
    assert_array_equal(mixture.learners[0].predict_many(columns), trained.predict_many(columns))
    mixture.learn_many(columns, Y)
    trained.learn_many(columns, Y)
    assert_array_equal(mixture.learners[0].predict_many(columns), trained.predict_many(columns))


def test_members_that_take_categories_get_them():
    mixture = Mixture([Regressor(), Regressor(seed=1)])
    mixture.learn_many([{"c": "ab"[t % 2]} for t in range(200)], np.arange(200) % 2)
    assert mixture.predict_one({"c": "b"}) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "1 to"),
        (([object()],), "chainreg learners"),
        (([Regressor()], Regressor()), "aggregator must be"),
        (([Regressor(features=["a", "b"]), Regressor(features=["b", "a"])],), "same features"),
        (([EllipsoidPacking(np.eye(2)), EllipsoidPacking(np.eye(3))],), "different numbers"),
    ],
)
def test_bad_members_are_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Mixture(*arguments)


def test_a_member_must_take_the_features_of_the_others():
    named, blank = Regressor(), Regressor()
    named.learn_many({"b": X[:9, 0], "a": X[:9, 1]}, Y[:9])
    blank.learn_one({}, 1)
    for learners, message in [
        ([named, EllipsoidPacking(np.eye(3))], "has 2 features"),
        ([Regressor(features=["a", "b"]), EllipsoidPacking(np.eye(3))], "has 2 features"),
        ([blank, EllipsoidPacking()], "has 0 features"),
        ([named, EllipsoidPacking(np.diag([1, 2]))], "setting per feature"),
    ]:
        with pytest.raises(ValueError, match=message):
            Mixture(learners)
    ordered = EllipsoidPacking(np.diag([1, 2]), features=["a", "b"])
    assert Mixture([named, ordered]).features == ["a", "b"]
    with pytest.raises(TypeError, match="first value was a number"):
        Mixture([named], features=["a", "b"]).learn_one({"a": "text"}, 1)
    with pytest.raises(ValueError, match="name each learner"):
        Mixture([named], BOA(features=["p", "q"]))
