"""Random programs over the whole protocol, beside a twin that only ever learns row by row."""

import copy

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import chainreg
from tests.cases import all_cases


def machine_for(case):
    number = st.sampled_from([0.0, 1.0, 0.5]) | st.floats(0, 1)
    cell = number | st.just(np.nan) if case.missing else number
    row = st.lists(cell, min_size=case.width, max_size=case.width)

    class Protocol(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.model, self.twin = case.make(), case.make()

        @rule(x=row, y=number)
        def learn(self, x, y):
            self.model.learn_one(x, y)
            self.twin.learn_one(x, y)

        @rule(x=row)
        def predict(self, x):
            forecast = self.model.predict_one(x)
            assert np.isfinite(forecast)
            assert forecast == self.twin.predict_many([x])[0]

        @rule(rows=st.integers(0, 60), seed=st.integers(0, 3))
        def batch(self, rows, seed):
            X, y = case.stream(rows, seed)
            for x, label, forecast in zip(X, y, self.model.progressive(X, y), strict=True):
                assert self.twin.predict_one(x) == forecast
                self.twin.learn_one(x, label)

        @rule(at=st.integers(0, 9), in_label=st.booleans())
        def bad_row(self, at, in_label):
            X, y = case.stream(10)
            (y if in_label else X)[at] = -np.inf
            with pytest.raises(ValueError, match=f"row {at}"):
                self.model.learn_many(X, y)

        @rule()
        def save_and_load(self):
            self.model = chainreg.from_bytes(self.model.to_bytes(), **case.objects)

        @rule()
        def copy(self):
            original, self.model = self.model, copy.deepcopy(self.model)
            original.learn_many(*case.stream(2))

        @invariant()
        def agree(self):
            assert self.model.to_bytes() == self.twin.to_bytes()

    return Protocol


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_any_program_matches_plain_learning(case):
    run_state_machine_as_test(
        machine_for(case), settings=settings(max_examples=8, stateful_step_count=15)
    )
