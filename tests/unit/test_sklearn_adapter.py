import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks, get_tags

import chainreg
from chainreg.sklearn import Regressor

WAIVED = {"check_sample_weight_equivalence_on_dense_data": "the order of the rows matters"}


@pytest.fixture
def X():
    return np.random.default_rng(0).random((400, 3))


@pytest.fixture
def y(X):
    return np.sin(8 * X[:, 0] * X[:, 1])


@estimator_checks.parametrize_with_checks([Regressor()], expected_failed_checks=lambda _: WAIVED)
def test_passes_sklearns_checks(estimator, check):
    check(estimator)


def test_passes_sklearns_check_of_column_names():
    estimator_checks.check_dataframe_column_names_consistency("Regressor", Regressor())


def test_fit_and_any_split_into_partial_fits_give_the_plain_model(X, y):
    w = 1 + X[:, 2]
    plain, split = chainreg.Regressor(), Regressor()
    plain.learn_many(X, y, w)
    for rows in np.split(np.arange(len(y)), [1, 150]):
        split.partial_fit(X[rows], y[rows], w[rows])
    refitted = Regressor().fit(X[:50, :2], y[:50]).fit(X, y, w)
    assert split.learner_.to_bytes() == refitted.learner_.to_bytes() == plain.to_bytes()
    np.testing.assert_array_equal(split.set_params(n_jobs=2).predict(X), plain.predict_many(X))


@pytest.mark.parametrize("form", [np.column_stack, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("key", ["label", "-label", "group"])
def test_a_sorted_table_is_fitted_as_well_as_a_shuffled_one(form, key):
    rng = np.random.default_rng(0)
    X, w = rng.random((3000, 3)), rng.uniform(1, 2, 2000)
    y = np.sin(8 * X[:, 0] * X[:, 1]) + np.floor(3 * X[:, 2]) + 0.3 * rng.normal(size=3000)
    keys = {"label": y, "-label": -y, "group": np.floor(3 * X[:, 2])}

    def table(rows):
        columns = list(X[rows].T)
        return form(columns if form is np.column_stack else dict(zip("abc", columns, strict=True)))

    def error(rows, **settings):
        model = Regressor(**settings).fit(table(rows), y[rows], w)
        return 1 - model.score(table(np.s_[2000:]), y[2000:])

    rows = np.argsort(keys[key][:2000], kind="stable")
    assert error(rows) < 1.2 * error(np.arange(2000)) < error(rows, shuffle=False)


@pytest.mark.parametrize(
    ("learner", "method", "shuffle"),
    [
        (chainreg.Regressor(), "partial_fit", True),
        (chainreg.Regressor(), "fit", False),
        (chainreg.Regressor(autoregressive=True), "fit", True),
        (chainreg.Mixture([chainreg.Regressor(), chainreg.FixedShare()]), "fit", True),
    ],
)
def test_the_order_is_kept_where_it_is_meant(X, y, learner, method, shuffle):
    model, plain = Regressor(learner, shuffle=shuffle), clone(learner, safe=False)
    plain.learn_many(X, np.sort(y))
    assert getattr(model, method)(X, np.sort(y)).learner_.to_bytes() == plain.to_bytes()


def test_an_error_in_a_shuffled_table_names_the_row_as_given(X, y):
    frame, w = pd.DataFrame(X, columns=["a", "b", "c"]), np.ones(len(y))
    frame.loc[17, "b"], w[23] = np.inf, -1
    with pytest.raises(ValueError, match="row 17, column 'b'"):
        Regressor().fit(frame, np.sort(y))
    with pytest.raises(ValueError, match="row 23"):
        Regressor().fit(X, np.sort(y), w)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        Regressor().fit(X[1:], np.sort(y))


def test_a_search_reaches_a_setting_through_a_pipeline(X, y):
    pipeline = make_pipeline(StandardScaler(), Regressor())
    search = GridSearchCV(pipeline, {"regressor__learner__centers": [8, 128]}, cv=2).fit(X, y)
    assert search.best_estimator_[-1].learner_.settings["centers"] == 128
    assert search.best_estimator_.get_params()["regressor__learner__centers"] == 128
    assert search.best_score_ > 0.9


def test_a_search_compares_learners_and_leaves_them_untrained(X, y):
    learners = [chainreg.EllipsoidPacking(), chainreg.Regressor()]
    search = GridSearchCV(Regressor(), {"learner": learners}, cv=2, error_score="raise").fit(X, y)
    assert search.best_index_ == 1
    assert [learner.n_rows for learner in learners] == [0, 0]


def test_a_trained_learner_leaks_nothing_into_a_fit(X, y):
    learner = chainreg.Regressor(seed=3)
    learner.learn_many(X, y)
    fitted = clone(Regressor(learner)).fit(X[:10], y[:10]).learner_
    assert (fitted.n_rows, fitted.settings["seed"]) == (10, 3)


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_keeps_its_categories_gaps_and_column_order(make_frame, X):
    shop = np.where(X[:, 0] < 0.5, "north", "south")
    gappy = np.where(X[:, 1] < 0.1, np.nan, X[:, 1])
    frame = make_frame({"shop": shop.tolist(), "noise": X[:, 2], "gappy": gappy})
    y = 5.0 * (shop == "north") + X[:, 1]
    model = Regressor().fit(frame, y)
    assert model.score(frame, y) > 0.98
    importances = model.learner_.importances
    assert model.feature_importances_.tolist() == [importances[name] for name in frame.columns]


def test_arrays_and_frames_mix_with_sklearns_warning(X, y):
    frame = pd.DataFrame(X, columns=["c", "a", "b"])
    for fitted_on, other in [(frame, X), (X, frame)]:
        model = Regressor().fit(fitted_on, y)
        with pytest.warns(UserWarning, match="feature names"):
            np.testing.assert_array_equal(model.predict(other), model.predict(fitted_on))


def test_importances_select_features(X, y):
    assert SelectFromModel(Regressor()).fit(X, y).get_support().tolist() == [True, True, False]


def test_a_failed_fit_leaves_the_estimator_as_it_was(X, y):
    fresh, fitted = Regressor(), Regressor().fit(X, y)
    before = fitted.predict(X)
    for model in (fresh, fitted):
        with pytest.raises(ValueError, match="weight"):
            model.fit(X[:, :2], y, sample_weight=-np.ones(len(y)))
    np.testing.assert_array_equal(fitted.predict(X), before)
    with pytest.raises(NotFittedError):
        fresh.predict(X)


def test_the_missing_value_tag_follows_the_learner():
    strict, lenient = chainreg.EllipsoidPacking(), chainreg.Regressor()
    learners = [strict, lenient, chainreg.Mixture([lenient, strict]), chainreg.Mixture([lenient])]
    tags = [get_tags(Regressor(learner)).input_tags.allow_nan for learner in learners]
    assert tags == [False, True, False, True]


def test_bad_settings_are_named(X, y):
    with pytest.raises(TypeError, match="chainreg learner"):
        Regressor("forest").fit(X, y)
    with pytest.raises(TypeError, match="centres"):
        Regressor().set_params(learner__centres=8)


def test_one_number_weighs_every_row(X):
    y = np.arange(len(X)) % 7
    one, each = (Regressor().fit(X, y, weight).learner_ for weight in (2, np.full(len(X), 2)))
    assert one.to_bytes() == each.to_bytes()
