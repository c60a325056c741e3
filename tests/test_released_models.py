"""Models saved by earlier releases load whole and continue as they did then.

tests/model_files/<format>/ is never rewritten once released. For a new format, run
`python -m tests.test_released_models`.
"""

import datetime as dt
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import chainreg
from chainreg.protocol import LEARNERS, model_file
from tests.cases import all_cases

FOLDER = Path(__file__).parent / "model_files"
CASES = {case.name: case for case in all_cases()}
SAVED_ROWS, FURTHER_ROWS = 65, 4


def rows_of(name):
    """Return rows and labels from formulas, which no library's release can change."""
    t = np.arange(SAVED_ROWS + FURTHER_ROWS)
    X = (t[:, None] * np.sqrt([2, 3, 5, 7, 11, 13])) % 1
    y = 0.2 + 0.5 * X[:, 0] ** 2 + 0.1 * X[:, 5]
    if name in CASES:
        return X[:, : CASES[name].width], y
    start = dt.datetime(2020, 1, 1)
    return [
        {
            "x": x,
            "kind": "abc"[int(3 * c)],
            "when": start + dt.timedelta(hours=7 * i),
            1: i % 4 or None,
        }
        for i, (x, c) in enumerate(X[:, [0, 5]])
    ], y


def load(path):
    return chainreg.load(path, **(CASES[path.stem].objects if path.stem in CASES else {}))


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.chainreg")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_released_model_loads_and_continues(path):
    model, (X, y) = load(path), rows_of(path.stem)
    assert model.n_rows == SAVED_ROWS
    expected = json.loads((path.parent / "forecasts.json").read_text())[path.stem]
    # Regressor's kernel features are float32, which SIMD levels round differently.
    tolerance = 1e-4 if "Regressor" in repr(model) else 1e-9
    assert_allclose(model.progressive(X[SAVED_ROWS:], y[SAVED_ROWS:]), expected, rtol=tolerance)


def test_the_current_format_has_a_model_of_each_learner_and_keeps_all_of_it():
    paths = list((FOLDER / str(model_file.FORMAT)).glob("*.chainreg"))
    assert {type(load(path)) for path in paths} == set(LEARNERS.values())
    for path in paths:
        np.testing.assert_equal(
            model_file.unpack(load(path).to_bytes()), model_file.unpack(path.read_bytes())
        )


if __name__ == "__main__":
    folder, forecasts = FOLDER / str(model_file.FORMAT), {}
    folder.mkdir(parents=True)
    models = {name: case.make() for name, case in CASES.items()} | {"named": chainreg.Regressor()}
    for name, model in models.items():
        X, y = rows_of(name)
        model.learn_many(X[:SAVED_ROWS], y[:SAVED_ROWS])
        model.save(folder / f"{name}.chainreg")
        forecasts[name] = model.progressive(X[SAVED_ROWS:], y[SAVED_ROWS:]).tolist()
    (folder / "forecasts.json").write_text(json.dumps(forecasts, indent=1) + "\n")
