"""Which cells of a category column are one category, and which markers are categories at all."""

import re
import unicodedata
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from chainreg.command.cells import MISSING
from chainreg.command.messages import quoted, say
from chainreg.command.reading.batch import folded

KNOWN_SPELLINGS = 1000
MARKERS = sorted({case(marker) for marker in MISSING for case in (str, str.upper, str.title)})
"""The usual spellings of what stands for a missing value."""

_ORDINARY_WORDS = ["None", "none", "NONE", "Na", "Nan", "Nat"]
_CODE = re.compile("[A-Z]{2,4}")
_WORD = re.compile(r"(?:^| )[^\W\d_]{3,}\b|^no$", re.IGNORECASE)


@dataclass
class Categories:
    """What a model keeps of a column's spellings."""

    words: list[str] | None = None
    """The markers that are categories here; None before the column's first value."""
    spellings: dict[str, str] | None = field(default_factory=dict)
    """Each category's first spelling, by `_key`; None where cells are taken as they are."""

    def __post_init__(self) -> None:
        self._first_by_fold = {folded(text): text for text in (self.spellings or {}).values()}
        self._told: set[str] = set()

    def choose_words(self, first: str) -> None:
        """Go by the column's first value: NA is a region beside EU, and - a sign beside +."""
        self.words = [*_ORDINARY_WORDS]
        if _CODE.fullmatch(first):
            self.words.append("NA")
        if first == "+":
            self.words.append("-")

    def respell(self, text: str, column: str) -> str:
        """Return the first spelling of this cell's category, and tell of a doubtful case once."""
        assert self.spellings is not None
        text, key = unicodedata.normalize("NFC", text), _key(text)
        if key not in self.spellings and len(self.spellings) < KNOWN_SPELLINGS:
            self.spellings[key] = text
            twin = self._first_by_fold.setdefault(folded(text), text)
            if twin != text:
                self._tell("apart", column, f"{quoted(text)} and {quoted(twin)} are two categories")
            if text in (self.words or ()):
                advice = f"--missing {text} makes it a gap"
                self._tell(text, column, f"{quoted(text)} is read as a category; {advice}")
        first = self.spellings.get(key, text)
        if first != text:
            advice = f"--type {column}=text keeps such spellings apart"
            self._tell("merged", column, f"{quoted(text)} is read as {quoted(first)}; {advice}")
        return first

    def may_respell(self, texts: pa.Array) -> pa.Array:
        """Mark every cell that could be one of the known categories, and few others."""
        stems = pa.array([key.lower().rstrip(".") for key in self.spellings or ()], pa.string())
        is_known = pc.is_in(pc.ascii_rtrim(pc.ascii_lower(texts), "."), stems)
        return pc.or_(is_known, pc.match_substring_regex(texts, "[^ -~]|  ").fill_null(False))

    def _tell(self, topic: str, column: str, message: str) -> None:
        if topic not in self._told:
            self._told.add(topic)
            say(f"column {column!r}: {message}")


def _key(text: str) -> str:
    """Return what all spellings of a category share.

    People type a word in lower case, in capitals or capitalized. Case in anything else, such as
    the genotype Aa or the id x7Kp, has a meaning.
    """
    text = " ".join(unicodedata.normalize("NFC", text).split())
    is_typed = text in (text.lower(), text.upper(), text.title(), text.capitalize())
    return folded(text).removesuffix(".") if is_typed and _WORD.search(text) else text
