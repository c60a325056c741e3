"""The other regressors, each set up as its documentation advises and run forecast-then-learn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from river import forest, linear_model, neighbors, preprocessing, tree

from benchmarks.streaming.streams import UNSCORED_ROWS, Array

Forecaster = Callable[[Array, Array], Array]

SEED = 1
MLP_BATCH = 32


@dataclass(frozen=True)
class Peer:
    """`slow` peers take about a millisecond a row, so their rows can be capped."""

    label: str
    module: str
    forecast: Forecaster
    slow: bool = False


class PastScale:
    """Standardizes each row by the rows before it, for peers that bring no online scaler."""

    def __init__(self, values: Array) -> None:
        offsets = np.concatenate([values[:1], values[:-1]]) - values[0]  # each a row late
        earlier = np.maximum(np.arange(len(values)), 1)
        mean, square = ((np.cumsum(v, axis=0).T / earlier).T for v in (offsets, offsets**2))
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        self._mean = mean + values[0]
        self._mean[0] = 0  # Nothing is known before the first row.
        self._spread = np.where(spread > 0, spread, 1)
        self.scaled = np.clip((values - self._mean) / self._spread, -10, 10)

    def restore(self, scaled: Array) -> Array:
        """Map one value a row back to the original units."""
        return np.asarray(self._mean + self._spread * scaled)


def river_peer(label: str, pipeline: Any, *, slow: bool = False) -> Peer:
    """Run a fresh clone of `pipeline` on each stream."""

    def forecast(X: Array, y: Array) -> Array:
        model, forecasts = pipeline.clone(), []
        names = [f"x{column}" for column in range(X.shape[1])]
        for values, target in zip(X.tolist(), y.tolist(), strict=True):
            row = dict(zip(names, values, strict=True))
            forecasts.append(model.predict_one(row))
            model.learn_one(row, target)
        return np.array(forecasts, dtype=np.float64)

    return Peer(f"River {label}", "river", forecast, slow)


def vowpal_wabbit(options: str, X: Array, y: Array) -> Array:
    """Vowpal Wabbit through its text format."""
    import vowpalwabbit

    model = vowpalwabbit.Workspace(f"{options} --quiet --random_seed {SEED}")
    labels, forecasts = PastScale(y), []
    labels.scaled[:2] = 0  # These have no spread yet, and would widen the range it predicts in.
    layout = "|x" + "".join(f" x{column}:%.6g" for column in range(X.shape[1]))
    for values, label in zip(PastScale(X).scaled.tolist(), labels.scaled.tolist(), strict=True):
        example = layout % tuple(values)
        forecasts.append(model.predict(example))
        model.learn(f"{label:.6g} {example}")
    model.finish()
    return labels.restore(np.array(forecasts))


def neural_network(X: Array, y: Array) -> Array:
    """scikit-learn's MLP, a small batch at a time."""
    from sklearn.neural_network import MLPRegressor

    model = MLPRegressor(random_state=SEED)
    rows, labels, forecasts = PastScale(X).scaled, PastScale(y), np.zeros(len(y))
    for end in range(MLP_BATCH, len(y), MLP_BATCH):
        model.partial_fit(rows[end - MLP_BATCH : end], labels.scaled[end - MLP_BATCH : end])
        forecasts[end : end + MLP_BATCH] = model.predict(rows[end : end + MLP_BATCH])
    return labels.restore(forecasts)


def refitted_boosting(X: Array, y: Array) -> Array:
    """LightGBM, trained again on all past rows each time that they have grown by a tenth."""
    import lightgbm

    options = {"objective": "regression", "num_threads": 1, "verbose": -1, "seed": SEED}
    forecasts, known = np.zeros(len(y)), UNSCORED_ROWS
    while known < len(y):
        booster = lightgbm.train(options, lightgbm.Dataset(X[:known], y[:known]))
        coming = slice(known, (11 * known + 9) // 10)
        forecasts[coming] = booster.predict(X[coming], num_threads=1)
        known = coming.stop
    return forecasts


AMF, ARF, LIGHTGBM = "river_amf", "river_arf", "lightgbm_refit"

_standard, _target = preprocessing.StandardScaler, preprocessing.TargetStandardScaler
PEERS = {
    AMF: river_peer("AMF", preprocessing.MinMaxScaler() | _target(forest.AMFRegressor(seed=SEED))),
    ARF: river_peer("ARF", _standard() | forest.ARFRegressor(seed=SEED), slow=True),
    "river_hat": river_peer(
        "Hoeffding tree", _standard() | tree.HoeffdingAdaptiveTreeRegressor(seed=SEED)
    ),
    "river_knn_exact": river_peer(
        "kNN",
        _standard() | neighbors.KNNRegressor(engine=neighbors.LazySearch(window_size=1000)),
        slow=True,
    ),
    "river_linear": river_peer("linear", _standard() | _target(linear_model.LinearRegression())),
    "vw_linear": Peer("VW linear", "vowpalwabbit", partial(vowpal_wabbit, "")),
    "vw_quadratic": Peer("VW quadratic", "vowpalwabbit", partial(vowpal_wabbit, "-q xx")),
    "vw_nn32": Peer("VW network", "vowpalwabbit", partial(vowpal_wabbit, "--nn 32")),
    "sklearn_mlp": Peer("scikit-learn MLP", "sklearn", neural_network),
    LIGHTGBM: Peer("LightGBM, refitted", "lightgbm", refitted_boosting),
}

# MOA, through CapyMOA, needs a Java runtime, and enters by its recorded results only.
LABELS = {name: peer.label for name, peer in PEERS.items()} | {"moa_fimtdd": "MOA FIMT-DD"}


def installed() -> list[str]:
    """The names of the peers that can run here."""
    return [name for name, peer in PEERS.items() if find_spec(peer.module)]


def is_streaming(name: str) -> bool:
    """Whether a name in a file of errors is a streaming peer, rather than a yardstick."""
    return name.startswith(("river_", "moa_", "vw_", "sklearn_"))
