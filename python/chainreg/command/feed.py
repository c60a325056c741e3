"""The loop that `run` and `predict` share: from a source, through a model, to the outputs."""

import contextlib
import itertools
import re
import sys
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from chainreg._values import Array
from chainreg.command.layout import Layout, Rows
from chainreg.command.messages import CellError, CommandError
from chainreg.command.output import ForecastWriter
from chainreg.command.reading import Source
from chainreg.command.score import Score
from chainreg.command.signals import StopSignals
from chainreg.protocol import Learner
from chainreg.protocol.tables import Table
from chainreg.regressor import Regressor

_SLICE_SECONDS = 0.1  # about how long a signal waits
_FIRST_SLICE_ROWS = 64

Block = tuple[Rows, Table]


class Feed:
    """Forecasts each row, then learns it if it has a label."""

    def __init__(
        self, model: Learner, layout: Layout, score: Score, writer: ForecastWriter | None
    ) -> None:
        self._model = model
        self._layout = layout
        self._score = score
        self._writer = writer
        self._is_positional = model.n_rows > 0 and model.features is None
        self._takes_weights = isinstance(model, Regressor)
        self._slice_rows = _FIRST_SLICE_ROWS
        self.last_place: str | None = None
        """Where in the input the last finished row stands."""
        self.model_seconds = 0.0

    def drain(
        self,
        source: Source,
        stop: StopSignals,
        skip: int = 0,
        rest: Callable[[], None] | None = None,
    ) -> None:
        """Take all rows but the first `skip`, calling `rest` between batches.

        A signal raises KeyboardInterrupt, with the model and the outputs at the same row.
        """
        stream = _one_ahead(self._read(source, skip), source.abandon)
        with contextlib.closing(stream), _progress(source) as show:
            while True:
                with stop.waiting():
                    block = next(stream, None)
                if block is None:
                    break
                self._take(*block, stop, show)
                if rest:
                    rest()
        if self._score.rows:
            self._layout.check_names()
            self._layout.check_features()
        if self._writer:
            self._writer.finish()

    def _read(self, source: Source, skip: int) -> Iterator[Block]:
        for batch in source.batches(self._layout.header_names()):
            if skip < len(batch):
                for rows in self._layout.convert(batch[skip:] if skip else batch):
                    table = rows.table()
                    yield rows, table._replace(names=None) if self._is_positional else table
            skip = max(skip - len(batch), 0)

    def _take(
        self, rows: Rows, table: Table, stop: StopSignals, show: Callable[[Score], None]
    ) -> None:
        """Go through a batch in slices that are short enough to stop between."""
        start, end = 0, len(rows.labels)
        while start < end:
            if stop.received:
                raise KeyboardInterrupt
            began = time.perf_counter()
            size = min(self._slice_rows, end - start)
            self._step(rows, table, slice(start, start + size), stop)
            rate = size / max(time.perf_counter() - began, 1e-6)
            self._slice_rows = int(min(4 * self._slice_rows, rate * _SLICE_SECONDS, 1 << 20)) + 1
            start += size
            show(self._score)

    def _step(self, rows: Rows, table: Table, part: slice, stop: StopSignals) -> None:
        """Finish some rows, or those before the first that the model refuses."""
        began = time.perf_counter()
        done: list[Array] = []
        try:
            self._forecast(rows, table, part, done)
        finally:
            self.model_seconds += time.perf_counter() - began
            if done:
                forecasts = np.concatenate(done)
                part = slice(part.start, part.start + len(forecasts))
                self._score.add(rows.labels[part], forecasts)
                self.last_place = rows.batch.place(part.stop - 1)
                if self._writer:
                    with stop.waiting(signals=2):
                        self._writer.write(forecasts, (c[part] for c in rows.kept.values()))

    def _forecast(self, rows: Rows, table: Table, part: slice, done: list[Array]) -> None:
        """Append forecasts to `done`: one call a run of rows with labels, or without."""
        changes = np.flatnonzero(np.diff(np.isnan(rows.labels[part]))) + part.start + 1
        edges = [part.start, *([] if self._takes_weights else changes.tolist()), part.stop]
        for first, last in itertools.pairwise(edges):
            try:
                done.append(self._call(table, rows.labels, slice(first, last)))
            except (ValueError, TypeError) as error:
                if (offset := getattr(error, "row", None)) is None:
                    raise CommandError(str(error)) from None
                if offset:
                    self._forecast(rows, table, slice(first, first + offset), done)
                raise self._located(error, rows, first + offset) from None

    def _call(self, table: Table, labels: Array, part: slice) -> Array:
        values, tags, names = table
        table = Table(values[part], None if tags is None else tags[part], names)
        is_labeled = ~np.isnan(labels[part])
        if not is_labeled.any():
            return self._model._core.predict_many(table, 1, False)
        weights = None if is_labeled.all() else 1.0 * is_labeled  # weight 0: only forecast
        return self._model._core.progressive(table, np.nan_to_num(labels[part]), weights)

    def _located(self, error: Any, rows: Rows, row: int) -> CellError:
        column = self._layout.target if error.column is None else error.column
        if isinstance(column, int):
            column = list(rows.features)[column]
        advice = ""
        if key := re.search("[xy]_range", error.cause):
            advice = f"; give --set {key[0]}=LOW,HIGH"
        elif isinstance(error, TypeError) and column in rows.features:
            advice = f"; --ignore {column} leaves it out"
        return CellError(row, f"{rows.batch.place(row, column)}: {error.cause}{advice}")


def _one_ahead(
    blocks: Iterator[Block], abandon: Callable[[], None]
) -> Generator[Block, None, None]:
    """Read the next block while the caller learns this one; both mostly release the GIL."""
    block = next(blocks, None)  # on this thread, where a signal can end the wait for a first byte
    with ThreadPoolExecutor(1) as reader:
        try:
            while block is not None:
                coming = reader.submit(next, blocks, None)
                yield block
                block = coming.result()
        finally:
            abandon()


@contextlib.contextmanager
def _progress(source: Source) -> Iterator[Callable[[Score], None]]:
    """Give a function that shows the rows so far, on a terminal only."""
    if not sys.stderr.isatty() or (source.is_pipe and sys.stdout.isatty()):
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(unit=" rows", unit_scale=True, leave=False, delay=0.5) as bar:

        def show(score: Score) -> None:
            notes = [f"{read:.0%} read"] if (read := source.fraction_read()) else []
            if (nmse := score.errors(later_half=True)["model"]["nmse"]) is not None:
                notes.append(f"recent nmse {nmse:.3g}")
            bar.set_postfix_str(", ".join(notes), refresh=False)
            bar.update(score.rows - bar.n)

        yield show
