"""`chainreg run` and `chainreg predict`."""

import contextlib
import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chainreg.command import models, report
from chainreg.command.categories import MARKERS, Categories
from chainreg.command.columns import Column
from chainreg.command.feed import Feed
from chainreg.command.layout import Layout, LayoutOptions
from chainreg.command.messages import CommandError, Stopped, say
from chainreg.command.output import ForecastWriter, check_paths
from chainreg.command.reading import Source
from chainreg.command.score import Baselines, Sample, Score
from chainreg.command.signals import StopSignals
from chainreg.protocol import Learner


@dataclass(frozen=True)
class Job:
    """What the command line asks for."""

    data: str
    columns: LayoutOptions
    encoding: str
    delimiter: str | None
    model: str | None
    predictions: str | None
    learner: str | None = None
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    plot: str | None = None
    as_json: bool = False
    skip: int = 0
    save_every: float = 300.0


def predict(job: Job) -> None:
    """Write a forecast for each row, and learn nothing."""
    assert job.model is not None
    check_paths({"DATA": job.data, "--model": job.model}, {"--predictions": job.predictions})
    model = models.load(job.model)
    layout, _ = _resume(model, job.columns, learning=False)
    source = Source(job.data, job.encoding, job.delimiter)
    writer = ForecastWriter(job.predictions or "-", job.columns.keep)
    with StopSignals() as stop, contextlib.closing(writer):
        try:
            Feed(model, layout, Score(Baselines()), writer).drain(source, stop)
        except KeyboardInterrupt:
            raise Stopped(stop.received, "stopped") from None


def run(job: Job) -> None:
    """Forecast and learn each row, save the model, and report."""
    outputs = {"--model": job.model, "--predictions": job.predictions, "--plot": job.plot}
    check_paths({"DATA": job.data}, outputs)
    model = models.open_model(job.model, job.learner, job.settings)
    layout, baselines = _resume(model, job.columns, learning=True)
    if layout.target is None:
        raise CommandError("name the column to forecast with --target COLUMN")
    draw = _prepare_plot(job.plot) if job.plot else None
    score = Score(baselines, Sample() if draw else None)
    writer = None
    if job.predictions:
        writer = ForecastWriter(job.predictions, job.columns.keep, job.skip)
    source = Source(job.data, job.encoding, job.delimiter)
    feed = Feed(model, layout, score, writer)
    saver = _Saver(job, model, layout, score)
    began = time.perf_counter()
    with StopSignals() as stop, contextlib.ExitStack() as cleanup:
        if writer:
            cleanup.callback(writer.close)
        try:
            feed.drain(source, stop, job.skip, saver.save_if_due if source.is_pipe else None)
        except KeyboardInterrupt:
            pass
        except (CommandError, BrokenPipeError) as error:
            # A file can be mended and run again; what a pipe has brought would be lost.
            if source.is_pipe and saver.save():
                saved = f"{job.model} holds what was learned up to {feed.last_place}"
                if isinstance(error, CommandError):
                    raise CommandError(f"{error} ({saved})") from None
                say(f"the output was closed; {saved}")
            elif job.model and isinstance(error, BrokenPipeError):
                say(f"the output was closed; {job.model} was not written")
            raise
        seconds = time.perf_counter() - began
        if not score.rows and not stop.received:
            raise CommandError(f"{source.name} has no rows" + (" left" if job.skip else ""))
        is_saved = saver.save()
    if score.rows:
        summary = report.summarize(model, layout.target, score, seconds, feed.model_seconds)
        summary["columns"] = {
            name: column.kind or "empty" for name, column in layout.columns.items()
        }
        summary["saved"] = job.model if is_saved else None
        text = report.as_json(summary) if job.as_json else report.describe_run(summary)
        report.show(text, on_stderr=job.predictions == "-")
    if job.model and score.rows and not is_saved:
        say(f"no row has a label, so {job.model} is not written")
    if draw and score.sample and score.labeled:
        draw(model, score.sample)
    elif draw:
        say(f"no row has a label, so {job.plot} is not drawn")
    if stop.received:
        message = f"stopped after {feed.last_place}" if feed.last_place else "stopped"
        if is_saved:
            message += f"; saved {job.model}"
            message += "" if source.is_pipe else f"; go on with --skip {job.skip + score.rows}"
        raise Stopped(stop.received, message)


class _Saver:
    """Saves a model with the column types and baselines that resuming needs."""

    def __init__(self, job: Job, model: Learner, layout: Layout, score: Score) -> None:
        self._job, self._model, self._layout, self._score = job, model, layout, score
        self._last_save = time.monotonic()

    def save(self) -> bool:
        """Save if there is a file to save to and a row was learned; tell whether it did."""
        if self._job.model is None or self._score.labeled == 0:
            return False
        baselines = {key: repr(value) for key, value in vars(self._score.baselines).items()}
        self._model.metadata[models.METADATA_KEY] = {**self._layout.to_json(), **baselines}
        models.save(self._model, self._job.model)
        self._last_save = time.monotonic()
        return True

    def save_if_due(self) -> None:
        if time.monotonic() - self._last_save >= self._job.save_every:
            self.save()


def _resume(model: Learner, options: LayoutOptions, *, learning: bool) -> tuple[Layout, Baselines]:
    features = list(model.features or [])
    if not all(isinstance(name, str) for name in features):
        raise CommandError("the model's features are named by integers, which no header can give")
    is_positional = model.n_rows > 0 and model.features is None
    saved = {} if is_positional else model.metadata.get(models.METADATA_KEY, {})
    try:
        known = saved.get("columns", {})
        kinds = model._columns().kinds
        keys = range(len(kinds)) if is_positional else features
        columns = {
            str(key): _learned_elsewhere(model, key, kind, len(kinds))
            for key, kind in zip(keys, kinds, strict=False)
            if key not in known
        }
        learned = list(columns.values()) if is_positional else columns
        layout = Layout(saved, learned, options, learning=learning)
        baselines = Baselines(
            int(saved.get("count", 0)), float(saved.get("total", 0)), float(saved.get("last", 0))
        )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise CommandError(f"the column types saved with the model are damaged: {error}") from None
    if model.settings.get("features") is not None:
        layout.takes_new_columns = False
    return layout, baselines


def _learned_elsewhere(model: Learner, key: int | str, kind: str, width: int) -> Column:
    """Return a column that reads a file's cells as the model had them in Python."""
    if kind != "category":  # what it holds as a number may be a boolean or a time in the file
        return Column(str(key), "date" if kind == "datetime" else None)
    # A marker such as NA is a category if the model tells it from a text that it never saw.
    rows: list[Any] = [{key: text} for text in ["\0", *MARKERS]]
    if isinstance(key, int):
        rows = [list(map(row.get, range(width))) for row in rows]
    unseen, *forecasts = model.predict_many(rows)
    words = [text for text, value in zip(MARKERS, forecasts, strict=True) if value != unseen]
    return Column(str(key), kind, categories=Categories(words, spellings=None))


def _prepare_plot(path: str) -> Callable[[Learner, Sample], None]:
    """Check that the figure can be drawn, before the run that it is to show."""
    try:
        from chainreg import plot
    except ImportError as error:
        raise CommandError(str(error)) from None
    from matplotlib.backend_bases import FigureCanvasBase

    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FigureCanvasBase.get_supported_filetypes():
        raise CommandError(f"--plot needs a name that ends in .png, .svg or .pdf, not {path}")

    def draw(model: Learner, sample: Sample) -> None:
        rows, labels, forecasts = sample.columns()
        named = {report.TITLES[name]: values for name, values in forecasts.items()}
        try:
            plot.summary(named, labels, model, rows=rows).savefig(path)
        except OSError as error:
            raise CommandError(f"cannot write {path}: {error.strerror}") from None

    return draw
