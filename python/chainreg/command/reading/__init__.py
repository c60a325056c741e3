"""Files and pipes as batches of named columns. The format comes from the content."""

import csv
import gzip
import io
import os
import re
import shutil
import stat
import tempfile
import threading
import zlib
from collections.abc import Iterator

import pyarrow as pa

from chainreg.command.messages import CommandError
from chainreg.command.reading.batch import Batch
from chainreg.command.reading.delimited import read_delimited
from chainreg.command.reading.json_lines import read_json_lines
from chainreg.command.reading.text import Lines, file_chunks, pipe_chunks

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1\x15"
_UNREAD_FORMATS = {
    b"PK\x03\x04": "a zip archive or a workbook; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\xfd7zXZ": "compressed with xz; pipe it through xzcat",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; pipe it through zstdcat",
    b"BZh91AY": "compressed with bzip2; pipe it through bzcat",
}
_JSON_START = re.compile(r'\s*((#|//|```).*\n\s*)*((\[\s*)?\{\s*["}]|[\[{]\n)')


class Source:
    """One input: a path, or `-` for standard input."""

    def __init__(self, path: str, encoding: str = "utf-8-sig", delimiter: str | None = None):
        self.name = "standard input" if path == "-" else path
        self._encoding = encoding
        self._delimiter = delimiter
        try:
            self._file = open(0 if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115
        except OSError as error:
            raise CommandError(f"cannot read {self.name}: {error.strerror}") from None
        status = os.fstat(self._file.fileno())
        self.is_pipe = not stat.S_ISREG(status.st_mode)
        """A pipe cannot be read again, and may be live."""
        self._size = status.st_size
        self._abandoned = threading.Event()

    def abandon(self) -> None:
        """Make another thread that waits in `batches` for a live pipe give up."""
        self._abandoned.set()

    def fraction_read(self) -> float | None:
        """Return how far the reader has come, or None for a pipe."""
        try:
            return None if self.is_pipe or not self._size else self._file.tell() / self._size
        except ValueError:  # the reader has reached the end, and closed the file
            return 1.0

    def batches(self, wanted: list[str]) -> Iterator[Batch]:
        """Yield every row. The header of a delimited file is the line with a `wanted` name."""
        try:
            yield from self._read(wanted)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise CommandError(f"{self.name} is a damaged gzip file: {error}") from None
        except (OSError, UnicodeError, csv.Error, pa.ArrowException) as error:
            raise CommandError(f"cannot read {self.name}: {error}") from None
        finally:
            if not self.is_pipe:  # closing a pipe would wait for the thread that reads it
                self._file.close()

    def _read(self, wanted: list[str]) -> Iterator[Batch]:
        stream: io.BufferedReader | gzip.GzipFile = self._file
        if stream.peek(len(_GZIP)).startswith(_GZIP):
            stream = gzip.GzipFile(fileobj=stream)
        start = stream.peek(8)
        for magic, what in _UNREAD_FORMATS.items():
            if start.startswith(magic):
                raise CommandError(f"{self.name} is {what}")
        if start.startswith(_PARQUET):
            yield from self._read_parquet(stream)
            return
        chunks = pipe_chunks(stream, self._abandoned) if self.is_pipe else file_chunks(stream)
        lines = Lines(chunks, self._encoding)
        while not lines.text.strip() and lines.read_more():
            pass
        if _JSON_START.match(lines.text):
            yield from read_json_lines(lines)
        else:
            yield from read_delimited(lines, wanted, self._delimiter)

    def _read_parquet(self, stream: io.BufferedIOBase) -> Iterator[Batch]:
        from chainreg.command.reading.parquet import read_parquet

        if stream is self._file and not self.is_pipe:
            yield from read_parquet(self._file)
            return
        with tempfile.TemporaryFile() as copy:  # the table of contents is at the file's end
            shutil.copyfileobj(stream, copy)
            yield from read_parquet(copy)
