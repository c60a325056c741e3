"""The comparison with other regressors is only as good as its set-ups and its scoring."""

import numpy as np
import pytest

from benchmarks.streaming import peers, synthetic
from benchmarks.streaming.runs import Runs, read_recorded


@pytest.mark.parametrize("name", peers.installed())
def test_no_peer_sees_a_label_before_its_forecast(name):
    stream, forecast = synthetic.draw("sine2d", 130), peers.PEERS[name].forecast
    changed = np.where(np.arange(len(stream)) >= 110, 5.0, stream.y)
    before, after = forecast(stream.X, stream.y), forecast(stream.X, changed)
    np.testing.assert_array_equal(before[:111], after[:111])
    assert not np.array_equal(before, after)


def test_the_best_peer_is_a_streaming_one_scored_on_the_same_rows(tmp_path):
    path = tmp_path / "results.csv"
    path.write_text(
        "dataset,peer,rows,nmse,excess,rows_per_s\n"
        "syn_sine2d,river_amf,200,0.1,0.05,1\n"
        "syn_sine2d,vw_linear,200,0.2,0.04,1\n"
        "syn_sine2d,river_arf,150,0.1,0.03,1\n"
        "syn_sine2d,lightgbm_refit,200,0.1,0.02,1\n"
        "syn_sine2d,last_value,200,0.1,0.01,\n"
    )
    runs = Runs(read_recorded(path), slow_rows=200)
    assert runs.best_peer(synthetic.draw("sine2d", 200)) == ("vw_linear", 0.04)
