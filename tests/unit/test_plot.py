import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

import chainreg
from chainreg import evaluate, plot
from tests.helpers import trained


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def stream():
    rng = np.random.default_rng(0)
    X = rng.random((600, 3))
    return X, X[:, 0] + 3 * np.sin(4 * X[:, 1]) + 0.1 * rng.standard_normal(len(X))


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_loss_is_each_blocks_mean_over_its_labeled_rows(ax):
    y = np.repeat([1.0, np.nan, 3.0], 10)
    y[0] = np.nan
    plot.loss({"zero": np.zeros(30), "two": np.full(30, 2)}, y, rows=np.arange(30) * 10, ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), [[90, 1], [190, np.nan], [290, 9]])
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), [1, np.nan, 1])
    assert legend_of(ax) == ["zero", "two"]


def test_regret_is_a_thinned_regret_curve(ax):
    y = np.random.default_rng(0).random(100_000)
    best = evaluate.best_constant(y)
    plot.regret(np.zeros(len(y)), y, best, bound=1e5, ax=ax)
    rows, drawn = ax.lines[0].get_xydata()[1:].T
    assert (len(rows), rows[-1]) == (500, len(y))
    expected = evaluate.regret_curve(np.zeros(len(y)), y, best)
    np.testing.assert_array_equal(drawn, expected[rows.astype(int) - 1])
    assert ax.lines[1].get_xydata().tolist() == [[len(y), 1e5]]


def test_fit_draws_the_models_forecast_and_interval(ax, stream):
    x, y = stream[0][:, 1], stream[1]
    model = trained(chainreg.Regressor(), x, y)
    plot.fit(model, x, y, coverage=0.8, ax=ax)
    grid, curve = ax.lines[0].get_xydata().T
    np.testing.assert_array_equal(curve, model.predict_many(grid))
    band, dots = ax.collections
    assert set(band.get_paths()[0].vertices[:, 1]) == set(
        np.ravel(model.predict_interval_many(grid, 0.8))
    )
    np.testing.assert_array_equal(dots.get_offsets(), np.column_stack([x, y]))


@pytest.mark.parametrize(
    "form", [dict, pd.DataFrame, pl.DataFrame, lambda c: pd.DataFrame(c).to_dict("records")]
)
def test_fit_slices_along_the_most_important_feature(ax, stream, form):
    X, y = stream
    shop = ["north" if value < 0.3 else "south" for value in X[:, 2]]
    table = form({"a": [None, *X[1:, 0].tolist()], "b": X[:, 1].tolist(), "shop": shop})
    plot.fit(trained(chainreg.Regressor(), table, y), table, y, ax=ax)
    assert ax.get_xlabel() == "b"
    b, moved = ax.collections[1].get_offsets().T
    assert np.std(moved - 3 * np.sin(4 * b)) < 0.13  # The noise, without the 0.29 that `a` adds.


def test_each_ellipse_lies_at_the_radius_in_the_metric(ax, stream):
    metric = np.array([[4.0, 0.5, 1.0], [0.5, 1.0, 0.0], [1.0, 0.0, 2.0]])
    model = trained(chainreg.EllipsoidPacking(metric), *stream)
    plot.centers(model, features=(2, 0), ellipses=len(model.centers), ax=ax)
    outlines = np.array([path.vertices for path in ax.collections[0].get_paths()])
    offsets = outlines - model.centers[:, None, [2, 0]]
    squares = np.einsum("kpi,ij,kpj->kp", offsets, model.metric[np.ix_([2, 0], [2, 0])], offsets)
    np.testing.assert_allclose(squares, model.radius**2)


def test_a_wild_value_does_not_squash_the_picture(stream):
    X, y = stream[0].copy(), stream[1]
    X[0, 1] = -9999
    model = trained(chainreg.LearnedMetricPacking(), X, y)
    for ax in (
        plot.fit(model, X, y, ax=Figure().add_subplot()),
        plot.centers(model, ax=Figure().add_subplot()),
    ):
        assert ax.get_xlabel() == "feature 1"  # the most important
        assert ax.get_xlim() == pytest.approx((0, 1), abs=0.15)


def test_a_learned_packings_spectrum_is_free_of_units(ax, stream):
    model = trained(chainreg.LearnedMetricPacking(), stream[0] * [1e6, 1, 1e-6], stream[1])
    np.testing.assert_allclose(plot.spectrum(model, ax=ax).lines[0].get_ydata(), model.spectrum)


def test_spectrum_with_spreads_is_free_of_units(ax, stream):
    X, y = stream
    for table in (X, X * [1024, 1, 1 / 64]):
        plot.spectrum(trained(chainreg.Regressor(), table, y), spreads=table.std(axis=0), ax=ax)
    values, rescaled = (line.get_ydata() for line in ax.lines)
    assert 1 == values[0] > values[1] > values[2]
    np.testing.assert_allclose(values, rescaled, rtol=1e-6)


def test_importances_are_ranked_and_the_rest_are_summed(ax, stream):
    model = trained(chainreg.Regressor(), *stream)
    plot.importances(model, top=1, ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["feature 1", "2 more"]
    share = model.importances[1]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([share, 1 - share])


def test_weights_end_at_those_of_a_plain_run_and_leave_the_model_alone(ax, stream):
    y = stream[1]
    experts = y[:, None] + np.random.default_rng(1).normal(0, np.arange(1, 13), (len(y), 12))
    model = chainreg.MLPoly()
    plot.weights(model, experts, y, ax=ax)
    assert model.n_rows == 0
    assert legend_of(ax)[0] == "3 others"
    rows, heights = ax.collections[0].get_paths()[0].vertices.T
    assert heights[rows == len(y)].max() == trained(model, experts, y).weights[0]


def test_weights_name_late_experts_and_a_mixtures_members(ax, stream):
    rows = [{"early": 1.0}] * 10 + [{"early": 1.0, "late": 2.0}] * 10
    assert legend_of(plot.weights(chainreg.BOA(), rows, [2.0] * 20, ax=ax)) == ["late", "early"]
    mixture = chainreg.Mixture([chainreg.EllipsoidPacking(), chainreg.Regressor()])
    plot.weights(mixture, stream[0][:20], stream[1][:20], ax=ax)
    assert legend_of(ax) == ["1: Regressor", "0: EllipsoidPacking"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [0, 1, 2, 1_000_000])
def test_a_summary_of_any_length_is_small(rows):
    y = np.arange(rows) % 7.0
    figure = plot.summary(np.zeros(rows), y, chainreg.Regressor())
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    over_time, scatter = figure.axes
    assert len(over_time.lines[0].get_xdata()) <= min(rows, 50)
    assert len(scatter.collections[0].get_offsets()) == min(rows - rows // 2, 2000)


def test_names_stay_text(stream):
    X, y = stream
    names = [r"$\oops$", "_hidden", "<b>&"]
    table = dict(zip(names, X.T, strict=True))
    model = trained(chainreg.Regressor(), table, y)
    figure = plot.summary(dict.fromkeys(names, y), y, model)
    plot.fit(model, table, feature=names[0], ax=figure.axes[1])
    figure.savefig(io.BytesIO(), format="svg")  # Read as a formula, the first name would raise.
    assert legend_of(figure.axes[0]) == names
    assert {label.get_text() for label in figure.axes[2].get_yticklabels()} == set(names)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda model, X, y, ax: plot.loss(y[1:], y, ax=ax), "599 rows"),
        (lambda model, X, y, ax: plot.loss({}, y, ax=ax), "nothing to draw"),
        (lambda model, X, y, ax: plot.fit(model, X, feature="z", ax=ax), "numeric columns"),
        (lambda model, X, y, ax: plot.fit(model, X, y[1:], ax=ax), "y has 599"),
        (lambda model, X, y, ax: plot.centers(model, features=(0, 0), ax=ax), "two of"),
        (lambda model, X, y, ax: plot.importances(model, ax=ax), "with `importances`"),
        (lambda model, X, y, ax: plot.weights(model, X, y, ax=ax), "with `weights`"),
        (lambda model, X, y, ax: plot.spectrum(type(model)(), ax=ax), "no rows"),
    ],
)
def test_bad_input_is_named_before_anything_is_drawn(ax, stream, draw, message):
    model = trained(chainreg.EllipsoidPacking(), *stream)
    with pytest.raises((TypeError, ValueError), match=message):
        draw(model, *stream, ax)
    assert not ax.has_data()
