"""Exact nearest-center search."""

from typing import Any

from chainreg._core import packing as core


class CenterIndex(core.CenterIndex):
    """The exact nearest center in the norm sqrt(v' M v), with inserts between queries.

    `metric` is the symmetric positive definite M. A query gives what a float64 brute force over
    (c - x)' M (c - x) gives, and a tie goes to the oldest center. Calls from several threads are
    serialized, and the batch calls release the GIL.

    >>> index = CenterIndex([[1, 0], [0, 0.01]])
    >>> index.add([0.0, 5.0]), index.add([1.0, 0.0])
    (0, 1)
    >>> index.nearest([0.0, 0.0])
    (0, 0.5)
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.metric,), (self.centers, vars(self))

    def __setstate__(self, state: tuple[Any, dict[str, Any]]) -> None:
        centers, attributes = state
        self.add_many(centers)
        vars(self).update(attributes)

    def __repr__(self) -> str:
        return f"<CenterIndex of {len(self):,} centers in {len(self.metric)} dimensions>"
