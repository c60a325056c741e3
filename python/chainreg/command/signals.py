"""Ctrl-C and its relatives, delivered only where the model and its outputs agree."""

import contextlib
import signal
from collections.abc import Iterator
from types import FrameType
from typing import Any, Self

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


class StopSignals:
    """Inside this context a signal only sets `received`, except during `waiting()`."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._count = 0
        self._limit: int | None = None
        self._earlier: dict[int, Any] = {}

    def __enter__(self) -> Self:
        for number in _SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                self._earlier[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)

    @contextlib.contextmanager
    def waiting(self, *, signals: int = 1) -> Iterator[None]:
        """Mark work that may block: the given count of signals raises KeyboardInterrupt in it."""
        self._limit = signals
        try:
            if self._count >= signals:
                raise KeyboardInterrupt
            yield
        finally:
            self._limit = None

    def _handle(self, number: int, _: FrameType | None) -> None:
        self.received = number
        self._count += 1
        if self._limit is not None and self._count >= self._limit:
            self._limit = None
            raise KeyboardInterrupt
