"""The parts of the claims command that a wrong figure could hide."""

import numpy as np

from benchmarks.claims import aggregation, chaining, report
from benchmarks.claims.results import Curve, Result, within_bound


def test_the_histogram_is_a_running_mean_of_earlier_labels():
    x, y = np.random.default_rng(0).random((2, 200))
    cells = np.floor(7 * x)
    earlier = [y[:t][cells[:t] == cells[t]] for t in range(200)]
    expected = [labels.mean() if len(labels) else 0 for labels in earlier]
    loss = np.sum((y - expected) ** 2)
    np.testing.assert_allclose(
        chaining._histogram_losses(x, np.array([y, 2 * y]), 7), [loss, 4 * loss]
    )


def test_a_broken_bound_shows_in_the_table():
    finding = within_bound("It", [Curve("", [1, 2], [1, 3], bound=[2, 2])])
    assert "| at most 1.5 of it | **no** |" in report.table([Result("", [], [finding])])


def test_an_experiment_becomes_a_figure_and_a_section(tmp_path):
    experiment = aggregation.experts_draw_together
    result = experiment()
    path = tmp_path / report.figure_path(experiment)
    report.draw(result, path)
    assert all(finding.holds for finding in result.findings)
    assert path.read_bytes().startswith(b"\x89PNG")
    assert f"({report.figure_path(experiment)})" in report.page({experiment: result})
