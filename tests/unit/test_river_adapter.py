import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from river import checks, datasets, evaluate, feature_extraction, metrics, preprocessing

import chainreg
from chainreg.river import Regressor


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).random((300, 3)), columns=["a", "b", "c"])


@pytest.fixture
def y(frame):
    return np.sin(5 * frame.a) + frame.b


def test_passes_all_of_rivers_checks():
    random.seed(0)  # Some checks shuffle with the global generator.
    assert not Regressor()._unit_test_skips()
    checks.check_estimator(Regressor())


@pytest.mark.parametrize("delay", [1, 7])
def test_delayed_validation_scores_what_a_plain_loop_does(frame, y, delay):
    rows, plain, errors = frame.to_dict("records"), chainreg.Regressor(), []
    for t, row in enumerate(rows):
        if t >= delay:
            plain.learn_one(rows[t - delay], y[t - delay])
        errors.append(abs(plain.predict_one(row) - y[t]))
    stream = zip(rows, y, strict=True)
    score = evaluate.progressive_val_score(stream, Regressor(), metrics.MAE(), delay=delay)
    assert score.get() == pytest.approx(np.mean(errors), rel=1e-12)


def test_validation_passes_weights_on(frame, y):
    weights = np.arange(len(y)) % 3.0
    stream = zip(frame.to_dict("records"), y, ({"w": w} for w in weights), strict=True)
    model, plain = Regressor(), chainreg.Regressor()
    evaluate.progressive_val_score(stream, model, metrics.MAE())
    plain.learn_many(frame, y, weights)
    assert model.learner.to_bytes() == plain.to_bytes()


def test_a_pipeline_learns_and_clones_afresh():
    pipeline = preprocessing.StandardScaler() | Regressor()
    first = evaluate.progressive_val_score(datasets.TrumpApproval(), pipeline, metrics.MAE())
    again = evaluate.progressive_val_score(
        datasets.TrumpApproval(), pipeline.clone(), metrics.MAE()
    )
    assert first.get() == again.get() < 0.8  # The running mean's is 1.6.


def test_a_pipeline_takes_batches(frame, y):
    pipeline = preprocessing.StandardScaler() | Regressor()
    pipeline.learn_many(frame, y)
    assert np.mean((pipeline.predict_many(frame) - y) ** 2) < 0.05 * y.var()


def test_tuple_keys_are_features(frame, y):
    pipeline = feature_extraction.RBFSampler(n_components=2, seed=0) | Regressor()
    rows = frame.to_dict("records")
    assert all(isinstance(key, tuple) for key in pipeline.transform_one(rows[0]))
    for row, label in zip(rows, y, strict=True):
        pipeline.learn_one(row, label)
    assert len(pipeline[-1].learner.features) == 6
    assert np.corrcoef([pipeline.predict_one(row) for row in rows], y)[0, 1] > 0.9


def test_batches_come_back_in_the_frames_own_kind(frame, y):
    model = Regressor()
    model.learn_many(frame, y)
    backwards = model.predict_many(frame[::-1])
    assert backwards.index.equals(frame.index[::-1])
    assert model.predict_many(pl.from_pandas(frame)).equals(pl.Series(backwards.to_numpy()[::-1]))


def test_a_lacking_column_is_missing(frame, y):
    model = Regressor()
    model.learn_many(frame, y)
    expected = model.learner.predict_many(frame.assign(b=np.nan))
    np.testing.assert_array_equal(model.predict_many(frame[["a", "c"]]), expected)


def test_any_learner_is_trained_in_place_and_cloned_untrained(frame, y):
    learner = chainreg.EllipsoidPacking(x_range=(0, 1))
    model = Regressor(learner)
    model.learn_many(frame, y)
    assert learner.n_rows == len(y)
    assert model.clone().learner.n_rows == 0
    assert model.clone().learner.settings == learner.settings
    for twin in (model.clone(include_attributes=True), pickle.loads(pickle.dumps(model))):
        assert twin.learner is not learner
        assert twin.learner.to_bytes() == learner.to_bytes()


def test_river_counts_the_cores_memory(frame, y):
    model = Regressor()
    model.learn_many(frame, y)
    assert model._raw_memory_usage >= model.learner.nbytes > frame.to_numpy().nbytes


def test_bad_input_is_refused_and_changes_nothing():
    with pytest.raises(TypeError, match="chainreg learner"):
        Regressor(chainreg.Regressor)
    model = Regressor()
    with pytest.raises(TypeError, match="label"):
        model.learn_one({"a": 1.0}, "high")
    assert model.learner.to_bytes() == chainreg.Regressor().to_bytes()


def test_foreign_column_names_are_the_keys_of_rows(frame, y):
    frame.columns = pd.MultiIndex.from_product([["x"], range(3)])
    batched, looped = Regressor(), Regressor()
    batched.learn_many(frame, y)
    rows = frame.to_dict("records")
    for row, label in zip(rows, y, strict=True):
        looped.learn_one(row, label)
    assert batched.predict_many(frame).tolist() == [looped.predict_one(row) for row in rows]
