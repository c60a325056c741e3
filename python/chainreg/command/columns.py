"""Column types: what each column holds, fixed from its first values, and its conversion.

The first rows only choose between readings of a cell. So however an input is cut into batches,
down to a pipe's single lines, it gives the same values or an error. The one exception is a marker
such as None, which is a gap in any batch before the column's first other value.
"""

import functools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from chainreg.command import bulk
from chainreg.command import cells as grammar
from chainreg.command.categories import KNOWN_SPELLINGS, Categories
from chainreg.command.messages import CellError, quoted, say
from chainreg.command.reading.batch import Batch

_SAMPLE_CELLS = 1000
_VOTING_CELLS = 25
_WATCHED_VALUES = 32
_SAVED_FIELDS = ("kind", "unit", "suspect")
_HUNDREDS = r"^\D*[1-9]\d\d\D*$"
_DATE_NAME = re.compile("date|datum|time|when|day", re.IGNORECASE)
_ARROW_TYPES = dict.fromkeys(("number", "boolean", "time"), pa.float64()) | {"date": bulk.DATE}


@dataclass
class Notation:
    """The choices that a cell such as 1,234 or 01/02/2024 leaves open."""

    decimal: str | None = None
    date_order: str | None = None

    def otherwise(self, other: "Notation") -> "Notation":
        """Fill what is still open from `other`."""
        return Notation(self.decimal or other.decimal, self.date_order or other.date_order)


class Missing:
    """What stands for a missing value: the usual markers, and the user's own."""

    def __init__(self, markers: list[str]) -> None:
        own = pc.ascii_lower(pa.array([marker.strip() for marker in markers], pa.string()))
        self.own = own.to_pylist()
        self.texts = pa.concat_arrays([pa.array(sorted(grammar.MISSING)), own])
        numbers = (bulk.cast(own[i : i + 1], pa.float64()) for i in range(len(own)))
        self.numbers = pa.array([n[0].as_py() for n in numbers if n is not None], pa.float64())


@dataclass
class Column:
    """One column's type. `kind` is None until the column has had a value."""

    name: str
    kind: str | None = None
    unit: str | None = None
    categories: Categories = field(default_factory=Categories)
    suspect: str | None = None
    """While a category has few values: its first text, which may yet prove a bad number."""
    suspect_place: str = "an earlier input"
    notation: Notation = field(default_factory=Notation)
    """What the present input has shown."""
    earlier: Notation = field(default_factory=Notation)
    """What the inputs before it showed."""
    advice: str = ""
    _is_plain: bool = True

    def to_json(self) -> dict[str, Any]:
        """Return what a model keeps of this column."""
        kept = {key: getattr(self, key) for key in _SAVED_FIELDS}
        kept["categories"] = asdict(self.categories)
        return kept | vars(self.notation.otherwise(self.earlier))

    @classmethod
    def from_json(cls, name: str, saved: dict[str, Any]) -> "Column":
        """Undo `to_json`."""
        earlier = Notation(saved["decimal"], saved["date_order"])
        kept = {key: saved[key] for key in _SAVED_FIELDS}
        return cls(name, categories=Categories(**saved["categories"]), earlier=earlier, **kept)

    def observe(self, cells: pa.Array, batch: Batch, missing: Missing) -> None:
        """Settle whatever is still open, as far as these cells tell."""
        if cells.null_count == len(cells):
            return
        if self.kind is None:
            self.kind = _declared_kind(cells.type)
        if not _is_text(cells.type):
            return
        if self.kind is None:
            self._infer_kind(_tidy(cells, missing), batch)
        if self.kind == "number":
            self._observe_numbers(cells, missing)
        elif (
            self.kind == "date" and self.notation.date_order is None and bulk.may_need_order(cells)
        ):
            orders = map(grammar.date_order, _tidy(cells, missing).drop_null().unique().to_pylist())
            self.notation.date_order = next(filter(None, orders), None)

    def convert(self, cells: pa.Array, batch: Batch, missing: Missing, rest: Notation) -> pa.Array:
        """Return float64, `bulk.DATE` or strings. `rest` is the notation of the other columns."""
        if self.kind is None or cells.null_count == len(cells):
            return pa.nulls(len(cells), _ARROW_TYPES.get(self.kind or "number", pa.string()))
        notation = self.notation.otherwise(rest).otherwise(self.earlier)
        if self.kind == "number":
            return self._numbers(cells, batch, missing, notation.decimal)
        if self.kind == "date" and _declared_kind(cells.type) == "date":
            return bulk.as_dates(cells)
        if self.kind == "time" and _declared_kind(cells.type) == "time":
            return bulk.as_seconds(cells)
        if self.kind == "category":
            return self._categories(cells, batch, missing)
        if self.kind == "text":
            texts = pc.utf8_trim_whitespace(cells.cast(pa.string()))
            return pc.if_else(pc.equal(texts, ""), None, texts)
        if self.kind == "date":
            return self._dates(cells.cast(pa.string()), batch, missing, notation.date_order)
        parse = grammar.parse_boolean if self.kind == "boolean" else grammar.parse_time
        return self._each(_tidy(cells, missing), batch, parse)

    def _infer_kind(self, texts: pa.Array, batch: Batch) -> None:
        """Choose a category only where text outweighs all else, by cells and by values."""
        sample = texts.drop_null()[:_SAMPLE_CELLS]
        if len(sample) == 0:
            return
        if (
            bulk.cast(sample[:1], pa.float64()) is not None
            and bulk.cast(sample, pa.float64()) is not None
        ):
            self.kind = "number"
            if _DATE_NAME.search(self.name) and all(
                map(grammar.is_numeric_date, sample.to_pylist())
            ):
                say(
                    f"column {self.name!r} is read as numbers; if they are dates, "
                    f"give --type {self.name}=date"
                )
            return
        counts = Counter(sample.to_pylist())
        shapes = {text: grammar.shape(text) for text in counts}
        words = [text for text in counts if shapes[text] == "category"]
        if 2 * sum(map(counts.__getitem__, words)) > len(sample) and 2 * len(words) >= len(counts):
            self.kind = "category"
            self.suspect = quoted(words[0])
            self.suspect_place = batch.place(pc.index(texts, words[0]).as_py())
        else:
            self.kind = Counter(s for s in shapes.values() if s != "category").most_common()[0][0]

    def _observe_numbers(self, cells: pa.Array, missing: Missing) -> None:
        if self.unit is None:
            first = _tidy(cells, missing).drop_null()[:_VOTING_CELLS].to_pylist()
            self.unit = _commonest(list(map(grammar.unit_of, first)))
        if self.notation.decimal is None and bulk.has_marks(cells):
            marked = _tidy(cells, missing).filter(pc.match_substring_regex(cells, "[.,]"))
            for sample in (marked[:_SAMPLE_CELLS], marked):
                unsure = pc.match_substring_regex(sample, grammar.AMBIGUOUS_NUMBER)
                telling = sample.filter(pc.invert(unsure))[:_VOTING_CELLS].to_pylist()
                votes = [m[0] for m in map(grammar.decimal_marks, telling) if len(m) == 1]
                if votes:
                    self.notation.decimal = _commonest(votes)
                    break

    def _numbers(
        self, cells: pa.Array, batch: Batch, missing: Missing, mark: str | None
    ) -> pa.Array:
        if (declared := _declared_kind(cells.type)) in ("number", "time"):
            values = (
                bulk.as_seconds(cells)
                if declared == "time"
                else cells.cast(pa.float64(), safe=False)
            )
        else:
            values = self._numbers_from_text(cells.cast(pa.string()), batch, missing, mark)
        if len(missing.numbers):
            values = pc.if_else(pc.is_in(values, missing.numbers), None, values)
        infinite = pc.is_inf(values)
        if infinite.true_count:
            row = pc.index(infinite, True).as_py()
            problem = f"{quoted(str(cells[row]))} is not a finite number"
            raise CellError(row, f"{batch.place(row, self.name)}: {problem}")
        return values

    def _numbers_from_text(
        self, cells: pa.Array, batch: Batch, missing: Missing, mark: str | None
    ) -> pa.Array:
        if self.notation.decimal is None and bulk.has_marks(cells):
            # Every mark so far is ambiguous. A point is taken as decimal, except among semicolons
            # and beside whole hundreds, as in 950 and 1.050.
            if not bulk.contains(cells, ",") and (batch.delimiter is None or not mark):
                has_hundreds = pc.match_substring_regex(cells, _HUNDREDS).true_count
                is_doubtful = batch.delimiter == ";" or (batch.delimiter and has_hundreds)
                mark = None if is_doubtful else "."
            self.notation.decimal = mark
            if mark is None:
                return self._each(_tidy(cells, missing), batch, self._unambiguous_number)
        mark, unit = mark or ".", self.unit or ""
        if self._is_plain and (values := bulk.plain_numbers(cells, mark, unit)) is not None:
            return values
        self._is_plain = False  # a cast that fails is slow, so tidy first from now on
        texts = _tidy(cells, missing)
        if (values := bulk.plain_numbers(texts, mark, unit)) is not None:
            return values
        return self._each(texts, batch, lambda text: grammar.parse_number(text, mark, unit))

    def _unambiguous_number(self, text: str) -> float:
        marks = grammar.decimal_marks(text) or ["."]
        values = {grammar.parse_number(text, mark, self.unit or "") for mark in marks}
        if len(values) > 1:
            low, high = sorted(values, key=abs)
            raise ValueError(f"could be {low:g} or {high:g}: give --decimal point or comma")
        return values.pop()

    def _dates(
        self, cells: pa.Array, batch: Batch, missing: Missing, order: str | None
    ) -> pa.Array:
        if (dates := bulk.iso_dates(cells)) is not None:
            return dates
        texts = _tidy(cells, missing)
        if (dates := bulk.numeric_dates(texts, order)) is not None:
            return dates
        return self._each(texts, batch, lambda text: grammar.parse_date(text, order))

    def _categories(self, cells: pa.Array, batch: Batch, missing: Missing) -> pa.Array:
        known = self.categories
        if batch.is_typed and not known.spellings:
            known.spellings = None
            if not missing.own and not pa.types.is_floating(cells.type):
                return cells.cast(pa.string())
        if known.words is None and len(first := _tidy(cells, missing).drop_null()):
            known.choose_words(first[0].as_py())
        texts = _tidy(
            cells, missing, [w for w in known.words or () if w.lower() not in missing.own]
        )
        if known.spellings is None:
            return texts
        count = len(known.spellings)
        respell = functools.partial(known.respell, column=self.name)
        if count == KNOWN_SPELLINGS:  # a column of ids: most cells are in no need of a look
            doubtful = known.may_respell(texts)
            respelled = self._each(texts.filter(doubtful), batch, respell)
            return pc.replace_with_mask(texts, doubtful, respelled)
        values = self._each(texts, batch, respell)
        if self.suspect and len(known.spellings) > count:
            words = known.words or ()
            shapes = Counter(grammar.shape(t) for t in known.spellings.values() if t not in words)
            if shapes.pop("category", 0) < shapes.total():
                kind = shapes.most_common()[0][0]
                known.spellings = dict(list(known.spellings.items())[:count])
                cell = f"{self.suspect_place}, column {self.name!r}: {self.suspect}"
                raise CellError(0, f"{cell} is not a {kind} like later cells{self.advice}")
            if len(known.spellings) >= _WATCHED_VALUES:
                self.suspect = None
        return values

    def _each(self, texts: pa.Array, batch: Batch, parse: Callable[[str], object]) -> pa.Array:
        """Parse each distinct cell once, in order of appearance."""
        encoded = texts.dictionary_encode()
        values = []
        for text in encoded.dictionary.to_pylist():
            try:
                values.append(parse(text))
            except ValueError as error:
                row = pc.index(texts, text).as_py()
                advice = "" if "--" in str(error) else self.advice
                message = f"{batch.place(row, self.name)}: {quoted(text)} {error}{advice}"
                raise CellError(row, message) from None
        kind = _ARROW_TYPES.get(self.kind or "", pa.string())
        return pa.array(values, kind).take(encoded.indices)


def is_readable(arrow_type: pa.DataType) -> bool:
    """Tell whether a column of this type has a reading."""
    return pa.types.is_null(arrow_type) or _is_text(arrow_type) or bool(_declared_kind(arrow_type))


def _declared_kind(arrow_type: pa.DataType) -> str | None:
    is_a = pa.types
    numeric = (is_a.is_integer, is_a.is_floating, is_a.is_decimal)
    if any(test(arrow_type) for test in numeric):
        return "number"
    if is_a.is_timestamp(arrow_type) or is_a.is_date(arrow_type):
        return "date"
    if is_a.is_time(arrow_type) or is_a.is_duration(arrow_type):
        return "time"
    if is_a.is_boolean(arrow_type):
        return "boolean"
    return "category" if is_a.is_dictionary(arrow_type) else None


def _is_text(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_string(arrow_type))


def _commonest(votes: list[str]) -> str | None:
    return Counter(votes).most_common()[0][0] if votes else None


def _tidy(cells: pa.Array, missing: Missing, words: Sequence[str] = ()) -> pa.Array:
    """Trim the cells, and make null those that stand for a missing value, `words` apart."""
    texts = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    is_missing = pc.is_in(pc.ascii_lower(texts), missing.texts)
    if words and is_missing.true_count:
        is_missing = pc.and_not(is_missing, pc.is_in(texts, pa.array(words)))
    return pc.if_else(is_missing, None, texts) if is_missing.true_count else texts
