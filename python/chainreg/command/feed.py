"""The loop that `run` and `predict` share: from a source, through a model, to the outputs."""

import contextlib
import itertools
import sys
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from chainreg.command.layout import Layout, Rows
from chainreg.command.messages import CellError, CommandError
from chainreg.command.output import ForecastWriter
from chainreg.command.reading import Source
from chainreg.command.score import Floats, Score
from chainreg.command.signals import StopSignals
from chainreg.protocol import Learner

_SLICE_SECONDS = 0.1  # about how long a signal waits
_FIRST_SLICE_ROWS = 64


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
        self._takes_weights = type(model).__name__ == "Regressor"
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
        stream = self._read(source, skip)
        if not source.is_pipe:
            stream = _one_ahead(stream)
        with contextlib.closing(stream), _progress(source) as show:
            while True:
                with stop.waiting():
                    rows = next(stream, None)
                if rows is None:
                    break
                self._take(rows, stop, show)
                if rest:
                    rest()
        if self._score.rows:
            self._layout.check_names()
            self._layout.check_features()
        if self._writer:
            self._writer.finish()

    def _read(self, source: Source, skip: int) -> Generator[Rows, None, None]:
        for batch in source.batches(self._layout.header_names()):
            if skip < len(batch):
                yield from self._layout.convert(batch[skip:] if skip else batch)
            skip = max(skip - len(batch), 0)

    def _take(self, rows: Rows, stop: StopSignals, show: Callable[[Score], None]) -> None:
        """Go through a batch in slices that are short enough to stop between."""
        start, end = 0, len(rows.labels)
        while start < end:
            if stop.received:
                raise KeyboardInterrupt
            began = time.perf_counter()
            size = min(self._slice_rows, end - start)
            self._step(rows, slice(start, start + size), stop)
            rate = size / max(time.perf_counter() - began, 1e-6)
            self._slice_rows = int(min(4 * self._slice_rows, rate * _SLICE_SECONDS, 1 << 20)) + 1
            start += size
            show(self._score)

    def _step(self, rows: Rows, part: slice, stop: StopSignals) -> None:
        """Finish some rows, or those before the first that the model refuses."""
        began = time.perf_counter()
        done: list[Floats] = []
        try:
            self._forecast(rows, part, done)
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

    def _forecast(self, rows: Rows, part: slice, done: list[Floats]) -> None:
        """Append forecasts to `done`: one call a run of rows with labels, or without."""
        changes = np.flatnonzero(np.diff(np.isnan(rows.labels[part]))) + part.start + 1
        edges = [part.start, *([] if self._takes_weights else changes.tolist()), part.stop]
        for first, last in itertools.pairwise(edges):
            try:
                done.append(self._call(rows, slice(first, last)))
            except (ValueError, TypeError) as error:
                if (offset := getattr(error, "row", None)) is None:
                    raise CommandError(str(error)) from None
                if offset:
                    self._forecast(rows, slice(first, first + offset), done)
                raise self._located(error, rows, first + offset) from None

    def _call(self, rows: Rows, part: slice) -> Floats:
        features: Any = {name: cells[part] for name, cells in rows.features.items()}
        if self._is_positional:
            columns = features.values()
            features = np.column_stack(
                [c if c.dtype == float else c.astype(object) for c in columns]
            )
        labels = rows.labels[part]
        is_labeled = ~np.isnan(labels)
        if is_labeled.all():
            return self._model.progressive(features, labels)
        if not is_labeled.any():
            return self._model.predict_many(features)
        # A row of weight 0 is only forecast.
        return self._model.progressive(features, np.nan_to_num(labels), 1.0 * is_labeled)

    def _located(self, error: Any, rows: Rows, row: int) -> CellError:
        column = self._layout.target if error.column is None else error.column
        if isinstance(column, int):
            column = list(rows.features)[column]
        return CellError(row, f"{rows.batch.place(row, column)}: {error.cause}")


def _one_ahead(stream: Iterator[Rows]) -> Generator[Rows, None, None]:
    """Read the next batch while the caller learns this one; both mostly release the GIL.

    Not for pipes: closing waits for the batch in hand, which a pipe may never finish.
    """
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, stream, None)
        while (rows := coming.result()) is not None:
            coming = reader.submit(next, stream, None)
            yield rows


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
