"""Damaged state is an error, or a model that still runs: never a crash or a huge allocation.

CI runs this again under AddressSanitizer with a memory cap. FUZZ_ROUNDS lengthens it.
"""

import contextlib
import copy
import datetime as dt
import os
import pickle
import random

import numpy as np
import pytest

import chainreg
from chainreg.protocol import model_file
from tests.cases import all_cases

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
INTEGERS = [-1, 0, 1, 2, 3, 7, 64, 255, 1000, 2**16, 2**31 - 1, 2**32, 2**52, 2**63 - 1, -(2**63)]
REALS = [0.0, -1.0, 0.5, 5e-324, 1e18, 1e308, -1e308, np.inf, np.nan]
OTHERS = [None, "x", [], [[1.0]], {}, {"learner": "EWA"}, True, 2**70]
cases = pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)


def mutate(entry, rng):
    if not isinstance(entry, np.ndarray):
        if type(entry) is int and rng.random() < 0.4:
            return entry + rng.choice([-1, 1])
        typical = REALS if isinstance(entry, float) else INTEGERS
        return rng.choice(typical if rng.random() < 0.85 else OTHERS)
    how, array = rng.random(), entry.copy()
    if how < 0.25 or not array.size:
        return np.resize(array, rng.choice([0, 1, array.size // 2, array.size + 1, 2 * array.size]))
    with np.errstate(all="ignore"):
        if how < 0.3:
            return array.astype(rng.choice(["f4", "f8", "i4", "i8", "u1"]))
        value = np.array(rng.choice(REALS if array.dtype.kind == "f" else INTEGERS))
        where = slice(None) if how < 0.45 else rng.randrange(array.size)
        array[where] = rng.choice(array) if how > 0.85 else value.astype(array.dtype)
    return array


def use(model, X, y):
    """Make every call. A model with absurd numbers may refuse rows, but must not crash."""
    public = [name for name in dir(model) if not name.startswith("_")]
    calls = [lambda: model.predict_many(X), lambda: model.progressive(X, y), model.to_bytes]
    calls += [lambda name=name: getattr(model, name) for name in public]
    calls += [getattr(model, "regret_bound", lambda: None)]
    if hasattr(model, "gradient"):
        calls += [lambda: model.gradient(X[0]), lambda: model.predict_interval(X[0])]
    for call in calls:
        with contextlib.suppress(ValueError, TypeError, ArithmeticError), np.errstate(all="ignore"):
            call()


def fuzz_state(model, run, objects):
    """Return how many damaged files were refused; `run` gets the models that load."""
    header, state = model_file.unpack(model.to_bytes())
    header = {key: header[key] for key in ("learner", "settings", "metadata")}
    rng, refused = random.Random(repr(header)), 0
    for _ in range(ROUNDS):
        new_header, new_state = copy.deepcopy(header), dict(state)
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            entries = new_header["settings"] if rng.random() < 0.1 else new_state
            name = rng.choice(sorted(entries))
            entries[name] = mutate(entries[name], rng)
        try:
            loaded = chainreg.from_bytes(model_file.pack(new_header, new_state), **objects)
        except (ValueError, TypeError) as error:
            assert "model" in str(error)  # noqa: PT017
            refused += 1
        else:
            run(loaded)
    return refused


@cases
@pytest.mark.parametrize("rows", [5, 130])
def test_damaged_state(case, rows):
    X, y = case.stream(140, seed=1)
    assert fuzz_state(case.trained(rows), lambda model: use(model, X, y), case.objects) > 0


def test_damaged_schema():
    start = dt.datetime(2020, 1, 1)
    rows = [
        {"c": "abc"[t % 3], "t": start + dt.timedelta(hours=t), 7: t % 5 or None} for t in range(40)
    ]
    model = chainreg.Mixture([chainreg.Regressor()])
    model.learn_many(rows, range(40))
    assert fuzz_state(model, lambda loaded: use(loaded, rows, range(40)), {}) > 0


def test_damaged_multi_variable_eg():
    descent = chainreg.MultiVariableEG([2, 3], 1.0)
    descent.update(np.linspace(-1, 1, 5))

    def run(loaded):
        with contextlib.suppress(ValueError):
            loaded.update(np.ones(len(loaded.weights)))
            loaded.regret_bound()

    assert fuzz_state(descent, run, {}) > 0


@cases
def test_damaged_bytes_never_load_as_another_model(case):
    data, rng = case.trained(20).to_bytes(), random.Random(case.name)
    for _ in range(ROUNDS):
        at = rng.choice([rng.randrange(len(data)), len(data) - 1 - rng.randrange(200)])
        flipped = data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
        try:
            model = chainreg.from_bytes(rng.choice([flipped, flipped, data[:at]]), **case.objects)
        except ValueError as error:
            assert "damaged" in str(error) or at < 64  # noqa: PT017
        else:
            assert model.to_bytes() == data  # the bit was in a field that zip readers ignore


def test_a_pickle_is_not_a_model_file():
    with pytest.raises(ValueError, match="not a chainreg model"):
        chainreg.from_bytes(pickle.dumps([1, 2]))
