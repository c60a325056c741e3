"""The header of a delimited file, and how its cells are separated."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from chainreg.command.messages import CommandError, listed, say
from chainreg.command.reading.batch import folded
from chainreg.command.reading.text import Lines

_DELIMITERS = ",;\t|"
_SEARCHED_LINES = 100
_SNIFFED_CHARACTERS = 2000  # the sniffer's patterns are quadratic in the length of a line
_NUMERAL = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """Column names, blank where a column has none, and the dialect of the rows below."""

    names: list[str]
    delimiter: str
    quote: str


def find_header(lines: Lines, wanted: list[str], delimiter: str | None) -> Header:
    """Consume the lines up to the header: the one that names a `wanted` column.

    A title or export details may name it too, so the last such line before any number counts.
    """
    keys = {folded(name) for name in wanted}
    delimiters = delimiter or _DELIMITERS
    while True:
        head = lines.peek()[:_SEARCHED_LINES]
        found = _search(head, keys, delimiters)
        # A live pipe is asked for no more than the header and one row.
        settled = found is not None and any(map(str.strip, head[found[0] + 1 :]))
        if settled or len(head) == _SEARCHED_LINES or _is_table(head) or not lines.read_more():
            break
    if found is None:
        raise CommandError(_why_no_header(head, wanted, delimiters))
    index, header = found
    if any(map(str.strip, head[:index])):
        say(f"the header is line {index + 1}; what stands above it is skipped")
    counts = Counter(filter(None, header.names))
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise CommandError(f"line {index + 1}: more than one column is named {listed(repeated)}")
    lines.consume(index + 1)
    below = "".join(head[index + 1 : index + 2])
    if "-" in below and not below.strip(f"-{header.delimiter}{header.quote} "):
        say(f"line {index + 2} only underlines the header, and is skipped")
        lines.consume(1)
    return header


def _search(head: list[str], keys: set[str], delimiters: str) -> tuple[int, Header] | None:
    found: tuple[int, Header] | None = None
    for index, line in enumerate(head):
        if not line.strip():
            continue
        if found and _has_number(_split(line, found[1].delimiter, found[1].quote)):
            break
        if keys and not any(key in folded(line.replace('""', '"')) for key in keys):
            continue
        for header in _readings(line, delimiters):
            if not keys:
                return index, header
            if keys & set(map(folded, header.names)):
                if not found or _named(header) > _named(found[1]):
                    found = index, header
                break
    return found


def _readings(line: str, delimiters: str) -> Iterator[Header]:
    """Yield the ways to split a line, the sniffer's favorite first, and last as one column."""
    remaining = [mark for mark in delimiters if mark in line]
    quote = '"'
    while remaining:
        try:
            dialect = csv.Sniffer().sniff(line[:_SNIFFED_CHARACTERS], "".join(remaining))
        except csv.Error:
            delimiter = remaining[0]
        else:
            delimiter = dialect.delimiter if dialect.delimiter in remaining else remaining[0]
            quote = "'" if dialect.quotechar == "'" and line.startswith("'") else '"'
        remaining.remove(delimiter)
        yield Header(_split(line, delimiter, quote), delimiter, quote)
    # One column has no delimiter, so a comma in its rows can only be part of a cell.
    yield Header(_split(line, "\t", quote), "\t", quote)


def _split(line: str, delimiter: str, quote: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, quotechar=quote, skipinitialspace=True))
    return [unicodedata.normalize("NFC", cell).strip() for cell in cells]


def _named(header: Header) -> int:
    return sum(map(bool, header.names))


def _has_number(cells: Iterable[str]) -> bool:
    return any(map(_NUMERAL.fullmatch, cells))


def _is_table(head: list[str]) -> bool:
    """Tell whether ten rows of numbers have come, after which no header is to be expected."""
    return sum(_has_number(re.split(f"[{_DELIMITERS}] *", line)) for line in head) >= 10


def _why_no_header(head: list[str], wanted: list[str], delimiters: str) -> str:
    rows = [next(_readings(line, delimiters)).names for line in head[:20] if line.strip()]
    if not rows:
        return "the input is empty"
    names = max(rows, key=len)
    problem = f"no column is named {listed(wanted)}"
    if all(_NUMERAL.fullmatch(name) for name in names if name):
        return f"{problem}: the input has no header line"
    if len(names) == 1:
        return f"{problem}: found only {listed(names)}; is --delimiter needed?"
    return f"{problem}; the columns are {listed(names)}"
