"""CSV and TSV, as text. Arrow parses regular blocks, and the csv module all others."""

import csv
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from chainreg.command.messages import CommandError, quoted, say
from chainreg.command.reading.batch import Batch
from chainreg.command.reading.header import Header, find_header
from chainreg.command.reading.text import LONGEST_ROW, Lines


def read_delimited(lines: Lines, wanted: list[str], delimiter: str | None) -> Iterator[Batch]:
    """Yield the rows below the header, without the blank ones."""
    csv.field_size_limit(2 * LONGEST_ROW)
    parser = _Parser(find_header(lines, wanted, delimiter))
    while True:
        if lines.text:
            if (batch := parser.parse_regular(lines)) is not None:
                yield batch
            else:
                yield from parser.parse_any(lines)
        if not lines.read_more():
            break
    if lines.text:
        raise CommandError(f"line {lines.number}: a quote is opened and never closed")


class _Parser:
    def __init__(self, header: Header) -> None:
        self._header = header
        self._width = len(header.names)
        self._least_width = max(i for i, name in enumerate(header.names) if name) + 1
        self._unnamed = {i for i, name in enumerate(header.names) if not name}
        keys = [str(i) for i in range(self._width)]
        self._arrow_options = {
            "read_options": pyarrow.csv.ReadOptions(
                column_names=keys, use_threads=False, block_size=8 * LONGEST_ROW
            ),
            "parse_options": pyarrow.csv.ParseOptions(
                delimiter=header.delimiter, quote_char=header.quote
            ),
            "convert_options": pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        }

    def parse_regular(self, lines: Lines) -> Batch | None:
        """Consume the block if each of its lines is one full row."""
        text = lines.text
        if self._header.quote in text and not self._has_plain_quotes(text):
            return None
        data = text.encode()
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(data), **self._arrow_options)
        except pa.ArrowInvalid:
            return None
        count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        if table.num_rows != count:
            return None
        columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        if _has_blank_row(columns) or self._may_repeat_header(columns):
            return None
        positions = np.arange(lines.number, lines.number + count)
        lines.consume_all(count)
        return self._batch(columns, positions)

    def parse_any(self, lines: Lines) -> Iterator[Batch]:
        """Consume every finished row; a bad one raises after those before it are yielded."""
        block = lines.peek()
        exhausted = False

        def feed() -> Iterator[str]:
            nonlocal exhausted
            for line in block:
                yield line + "\n"
            exhausted = True

        reader = csv.reader(feed(), **self._dialect())
        rows, positions, done, problem = [], [], 0, None
        try:
            for row in reader:
                if self._is_data(row):
                    rows.append(row if len(row) == self._width else self._fitted(row))
                    positions.append(lines.number + done)
                done = reader.line_num
        except csv.Error as error:
            if not exhausted:  # otherwise the quoted cell goes on in the next block
                problem = f"a quote is out of place ({error})"
        except CommandError as error:
            problem = str(error)
        lines.consume(done)
        if rows:
            columns = [
                pa.array([cell or None for cell in cells], pa.string())
                for cells in zip(*rows, strict=True)
            ]
            yield self._batch(columns, np.array(positions))
        if problem:
            raise CommandError(f"line {lines.number}: {problem}")

    def _may_repeat_header(self, columns: list[pa.Array]) -> bool:
        last = self._least_width - 1
        return bool(
            pc.equal(pc.utf8_trim_whitespace(columns[last]), self._header.names[last]).true_count
        )

    def _is_data(self, row: list[str]) -> bool:
        """Rule out blank rows, comments, and the headers of files that were joined."""
        if not any(map(str.strip, row)):
            return False
        if len(row) < self._least_width:
            return not row[0].startswith(("# ", "##", "```"))
        last, names = self._least_width - 1, self._header.names
        if row[last].strip() != names[last]:
            return True
        return [cell.strip(f"\ufeff {self._header.quote}") for cell in row] != names

    def _dialect(self) -> dict[str, Any]:
        marks = {"delimiter": self._header.delimiter, "quotechar": self._header.quote}
        return {**marks, "skipinitialspace": True, "strict": True}

    def _has_plain_quotes(self, text: str) -> bool:
        """Rule out what Arrow would misread: a space before a quote, or a quote left open."""
        if f" {self._header.quote}" in text and f"{self._header.delimiter} " in text:
            return False
        try:
            list(csv.reader([text[text.rfind("\n", 0, -1) + 1 :]], **self._dialect()))
        except csv.Error:
            return False
        return True

    def _fitted(self, row: list[str]) -> list[str]:
        """Add or drop the empty cells that trailing delimiters make."""
        if len(row) < self._least_width or any(map(str.strip, row[self._width :])):
            raise CommandError(
                f"the header has {self._least_width} columns, but this row has {len(row)}: "
                + quoted(self._header.delimiter.join(row))
            )
        return (row + [""] * self._width)[: self._width]

    def _batch(self, columns: list[pa.Array], positions: np.ndarray) -> Batch:
        for index in sorted(self._unnamed):
            filled = pc.index(_is_blank(columns[index]), False).as_py()
            if filled >= 0 and index >= self._least_width:
                raise CommandError(
                    f"line {positions[filled]}: column {index + 1} has a value but no name"
                )
            if filled >= 0:
                say(f"column {index + 1} has no name and is ignored")
                self._unnamed.remove(index)
        named = {name: c for name, c in zip(self._header.names, columns, strict=True) if name}
        return Batch(named, positions, delimiter=self._header.delimiter)


def _is_blank(cells: pa.Array) -> pa.Array:
    return pc.utf8_is_space(cells).fill_null(True)


def _has_blank_row(columns: list[pa.Array]) -> bool:
    blank = None
    for cells in columns:
        blank = _is_blank(cells) if blank is None else pc.and_(blank, _is_blank(cells))
        if not blank.true_count:
            return False
    return True
