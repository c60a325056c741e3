"""Measured figures beside what they should reach."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks.timing import print_table, verdict


@dataclass(frozen=True)
class Target:
    """`measured` is NaN where the streams or the peers for it are lacking."""

    what: str
    measured: float
    at_least: float | None = None
    at_most: float | None = None

    def cells(self) -> list[object]:
        goal = f"≤ {self.at_most:g}" if self.at_least is None else f"≥ {self.at_least:g}"
        if math.isnan(self.measured):
            return [self.what, "", goal, "not measured"]
        outcome = verdict(self.measured, at_least=self.at_least, at_most=self.at_most)
        return [self.what, self.measured, goal, outcome]


def print_targets(targets: Iterable[Target]) -> None:
    print_table(["Figure", "Measured", "Target", "Result"], (t.cells() for t in targets))
