"""Which of an input's columns is the target, which are features, and what the model keeps of it."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from chainreg._row import time_tags
from chainreg.command import bulk
from chainreg.command.columns import Column, Missing, Notation, is_readable
from chainreg.command.messages import CellError, CommandError, listed, say
from chainreg.command.reading.batch import Batch, folded
from chainreg.protocol.tables import Table, blank_table, fill_column

_TOTAL = r"(?i)^((grand|sub) ?)?(totals?|totale|sum|summe|gesamt)\b"


@dataclass(frozen=True)
class LayoutOptions:
    """What the user said about the columns."""

    target: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    types: dict[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    notation: Notation = field(default_factory=Notation)


@dataclass(frozen=True)
class Rows:
    """A batch with its types."""

    features: dict[str, pa.Array]
    """As `Column.convert` gives them."""
    labels: NDArray[np.float64]
    """NaN where the target is empty or not asked for."""
    kept: dict[str, pa.Array]
    """Cells to copy beside the forecasts."""
    batch: Batch

    def table(self) -> Table:
        """Return the features as the raw cells that the core takes."""
        values, tags = blank_table(len(self.labels), len(self.features))
        for j, cells in enumerate(self.features.values()):
            if cells.type == bulk.DATE:
                clock, offset = (part.view(pa.int64()) for part in cells.flatten())
                values[:, j] = pc.subtract(clock, offset).to_numpy(zero_copy_only=False) / 1e6
                tags[:, j] = time_tags(offset.fill_null(0).to_numpy() // 1_000_000)
            elif cells.type == pa.string():  # each distinct text is hashed once
                encoded = cells.dictionary_encode(null_encoding="encode")
                count, rows = len(encoded.dictionary), encoded.indices.to_numpy()
                numbers, hashes = np.empty(count), np.empty(count, np.uint64)
                fill_column(encoded.dictionary.to_pylist(), numbers, hashes)
                values[:, j], tags[:, j] = numbers[rows], hashes[rows]
            else:
                values[:, j] = cells.to_numpy(zero_copy_only=False)
        return Table(values, tags if tags.any() else None, list(self.features))


def find_column(name: str, names: Iterable[str]) -> str | None:
    """Return the one of `names` that is `name`, or else that differs only in case or padding."""
    names = list(names)
    if name in names:
        return name
    matches = [other for other in names if folded(other) == folded(name)]
    if len(matches) > 1:
        raise CommandError(f"{name!r} could be any of the columns {listed(matches)}")
    return matches[0] if matches else None


class Layout:
    """Turns batches into rows for one model, by the names and types that it has learned."""

    def __init__(
        self,
        saved: dict[str, Any],
        features: dict[str, Column] | list[Column],
        options: LayoutOptions,
        *,
        learning: bool,
    ) -> None:
        """Take what `to_json` gave, or {}, and what the model itself tells of its features.

        Those of a model without names are a list, which goes with the input's columns in order.
        """
        self._by_position = iter(features if isinstance(features, list) else ())
        features = features if isinstance(features, dict) else {}
        self._options = options
        self._learning = learning
        self._saved_delimiter = self._delimiter = saved.get("delimiter")
        self.columns = {n: Column.from_json(n, c) for n, c in saved.get("columns", {}).items()}
        self._learned = [name for name, column in self.columns.items() if column.kind]
        self._learned += [name for name in features if name not in self.columns]
        self.columns |= {n: column for n, column in features.items() if n not in self.columns}
        self._is_resumed = bool(self.columns)
        self.takes_new_columns = learning or not self.columns
        self.target: str | None = saved.get("target") or options.target
        if options.target and folded(options.target) != folded(self.target or ""):
            raise CommandError(f"the model forecasts {self.target!r}, not {options.target!r}")
        self._label = Column(self.target or "")
        if "label" in saved:
            self._label = Column.from_json(self._label.name, saved["label"])
        self._label.advice = "; fix it, or give --missing TEXT"
        self._label.notation = Notation(options.notation.decimal)
        self._ignored = sorted({*saved.get("ignore", []), *options.ignore})
        self._markers = sorted({*saved.get("missing", []), *options.missing})
        self._missing = Missing(self._markers)
        self._header: tuple[str, ...] | None = None
        self._sources: dict[str, str] = {}  # the input's name for each of our columns
        self._target_source: str | None = None
        self._ever_named: dict[str, None] = {}
        self._label_sum = 0.0
        self._lock = threading.Lock()  # a model is saved while the next batch is converted
        for column in self.columns.values():
            self._configure(column)

    def to_json(self) -> dict[str, Any]:
        """Return what the model keeps."""
        with self._lock:
            return {
                "target": self.target,
                "label": self._label.to_json(),
                "columns": {name: self.columns[name].to_json() for name in sorted(self.columns)},
                "delimiter": self._delimiter,
                "ignore": self._ignored,
                "missing": self._markers,
            }

    def header_names(self) -> list[str]:
        """List names of which the header line must have one."""
        return [self.target] if self._learning and self.target else list(self.columns)

    def convert(self, batch: Batch) -> Iterator[Rows]:
        """Yield the batch, typed; a bad cell raises after the rows before it are yielded."""
        try:
            with self._lock:
                if tuple(batch.columns) != self._header:
                    self._match(batch)
                rows = self._convert(batch)
        except CellError as error:
            if error.row:
                yield from self.convert(batch[: error.row])
            raise
        yield rows

    def check_names(self) -> None:
        """Refuse an input that has never named a column that the model or an option needs."""
        names = list(self._ever_named)
        options = self._options
        needed = [*options.keep, *options.types]
        needed += [name for name in options.ignore if find_column(name, self.columns) is None]
        needed += [self.target] if self._learning and self.target else []
        if absent := [name for name in needed if find_column(name, names) is None]:
            raise CommandError(
                f"no column is named {listed(absent)}; the columns are {listed(names)}"
            )

    def check_features(self) -> None:
        """Refuse an input that has never named a learned column."""
        ignored = set(map(folded, self._ignored))
        named = set(map(folded, self._ever_named)) | ignored
        if absent := [name for name in self._learned if folded(name) not in named]:
            raise CommandError(
                f"the input lacks {listed(absent)}, which the model has learned; "
                "--ignore COLUMN goes on without a column"
            )

    def _match(self, batch: Batch) -> None:
        """Pair the input's columns with ours."""
        self._header = tuple(batch.columns)
        self._ever_named |= dict.fromkeys(self._header)
        self._delimiter = batch.delimiter
        if batch.delimiter != self._saved_delimiter:  # another program wrote this file
            for column in (self._label, *self.columns.values()):
                column.earlier.decimal = None
        self._target_source = find_column(self.target, self._header) if self.target else None
        dropped = {self._target_source, *(find_column(n, self._header) for n in self._ignored)}
        free = dict.fromkeys(name for name in self._header if name not in dropped)
        self._sources = {name: name for name in self.columns if name in free}
        free = {name: None for name in free if name not in self._sources}
        for name in self.columns:
            if free and name not in self._sources and (source := find_column(name, free)):
                self._sources[name] = source
                del free[source]
        if batch.has_header:
            self.check_names()
            self.check_features()
        if free and self.takes_new_columns:
            if self._is_resumed and batch.has_header:
                say(f"new to the model: {listed(list(free))}")
            self._sources |= {name: name for name in free}
            for name in free:
                column = replace(next(self._by_position, Column(name)), name=name)
                self.columns[name] = self._configure(column)
        if not self.columns:
            raise CommandError("the input has no column to forecast from")
        kept = (find_column(name, self._header) for name in self._options.keep)
        for name in filter(None, (*self._sources.values(), self._target_source, *kept)):
            if not is_readable(arrow_type := batch.columns[name].type):
                raise CommandError(f"column {name!r} holds {arrow_type}; --ignore leaves it out")

    def _configure(self, column: Column) -> Column:
        column.notation = Notation(**vars(self._options.notation))
        column.advice = "; fix it, or give --missing TEXT"
        if (name := find_column(column.name, self._options.types)) is not None:
            kind = self._options.types[name]
            if column.kind not in (None, kind):
                raise CommandError(f"the model has learned {column.name!r} as a {column.kind}")
            column.kind, column.suspect = kind, None
        elif column.kind is None:
            column.advice += f" or --type {column.name}=category"
        return column

    def _convert(self, batch: Batch) -> Rows:
        absent = pa.nulls(len(batch))
        pairs = [
            (column, batch.columns[self._sources[name]] if name in self._sources else absent)
            for name, column in self.columns.items()
        ]
        if self._learning:
            pairs.append((self._label, batch.columns.get(self._target_source or "", absent)))
        for column, cells in pairs:
            column.observe(cells, batch, self._missing)
        if self._learning and self._label.kind not in (None, "number", "boolean"):
            self._label.kind, self._label.suspect = "number", None  # converting names the cell
            self._label.observe(pairs[-1][1], batch, self._missing)
        shared = _shared_notation([column.notation for column, _ in pairs])
        arrays = [column.convert(cells, batch, self._missing, shared) for column, cells in pairs]
        labels = np.full(len(batch), np.nan)
        if self._learning:
            labels = arrays.pop().to_numpy(zero_copy_only=False)
            self._refuse_totals(arrays, labels, batch)
        kept = {
            name: batch.columns.get(find_column(name, batch.columns) or "", absent)
            for name in self._options.keep
        }
        return Rows(dict(zip(self.columns, arrays, strict=True)), labels, kept, batch)

    def _refuse_totals(
        self, arrays: list[pa.Array], labels: NDArray[np.float64], batch: Batch
    ) -> None:
        """Stop at a row that is called a total and whose target is the sum of those above."""
        with np.errstate(over="ignore", invalid="ignore"):
            sums = self._label_sum + np.nancumsum(labels)
            suspects = np.flatnonzero(np.abs(sums - 2 * labels) < 1e-3 * np.abs(labels))
        for cells in arrays if len(suspects) else ():
            if cells.type == pa.string():
                is_total = pc.match_substring_regex(cells.take(suspects), _TOTAL)
                if is_total.true_count:
                    row = int(suspects[pc.index(is_total, True).as_py()])
                    raise CellError(row, f"{batch.place(row)} is a row of totals; remove it")
        self._label_sum = float(sums[-1])


def _shared_notation(notations: list[Notation]) -> Notation:
    """Return the choices on which all columns that have shown one agree."""

    def agreed(choices: set[str | None]) -> str | None:
        choices.discard(None)
        return choices.pop() if len(choices) == 1 else None

    return Notation(
        agreed({n.decimal for n in notations}), agreed({n.date_order for n in notations})
    )
