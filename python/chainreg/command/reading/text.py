"""A byte stream as blocks of whole lines: large from a file, prompt from a live pipe."""

import codecs
import io
import queue
import threading
import time
from collections.abc import Iterator

from chainreg.command.messages import CommandError

BLOCK_BYTES = 1 << 20
LONGEST_ROW = 1 << 24
"""In characters. It bounds the memory that a stray quote or a binary file can take."""

_FIRST_ROWS_SECONDS = 0.1
_POLL_SECONDS = 0.1
_QUEUED_READS = 32

Chunks = Iterator[tuple[bytes, bool]]
"""Bytes, and whether they are the last."""


def file_chunks(stream: io.BufferedIOBase) -> Chunks:
    """Read a stream that never has to wait for its writer."""
    while len(chunk := stream.read(BLOCK_BYTES)) == BLOCK_BYTES:
        yield chunk, False
    yield chunk, True


def pipe_chunks(stream: io.BufferedIOBase, abandoned: threading.Event) -> Chunks:
    """Yield whatever has arrived, up to about a block at a time.

    Only the first chunk waits for more, briefly: column types come from it.
    """
    arrivals: queue.Queue[bytes | Exception] = queue.Queue(_QUEUED_READS)

    def pump() -> None:
        try:
            while chunk := stream.read1(BLOCK_BYTES // 16):
                arrivals.put(chunk)
            arrivals.put(b"")
        except Exception as error:  # raised again below, in the reading thread
            arrivals.put(error)

    threading.Thread(target=pump, daemon=True).start()
    deadline = time.monotonic() + _FIRST_ROWS_SECONDS
    gathered = bytearray()
    while True:
        if abandoned.is_set():
            raise CommandError("the pipe was abandoned")
        try:
            wait = max(deadline - time.monotonic(), 0) if gathered else _POLL_SECONDS
            item = arrivals.get(timeout=wait)
        except queue.Empty:
            if gathered:
                yield bytes(gathered), False
                gathered.clear()
            continue
        if isinstance(item, Exception) or not item:
            yield bytes(gathered), not item
            if item:
                raise item
            return
        gathered += item
        if len(gathered) >= BLOCK_BYTES:
            yield bytes(gathered), False
            gathered.clear()


class Lines:
    """Decoded text in which every line ends in one newline."""

    def __init__(self, chunks: Chunks, encoding: str) -> None:
        self._blocks = _whole_lines(chunks, encoding)
        self._encoding = encoding
        self.text = ""
        """The lines that were read and not yet consumed."""
        self.number = 1
        """The number of the first of them."""

    def read_more(self) -> bool:
        """Add at least one line to `text`; return False at the end of the input."""
        try:
            if len(self.text) > LONGEST_ROW:
                raise OverflowError
            block = next(self._blocks, "")
        except OverflowError:
            limit = f"{LONGEST_ROW:,} characters"
            raise CommandError(f"line {self.number}: the row is longer than {limit}") from None
        except UnicodeDecodeError as error:
            line = self.number + self.text.count("\n") + error.object.count(b"\n", 0, error.start)
            raise CommandError(
                f"line {line} is not {self._encoding.removesuffix('-sig')} text; "
                "name its encoding, as in --encoding cp1252 or --encoding utf-16"
            ) from None
        self.text += block
        return bool(block)

    def peek(self) -> list[str]:
        """Return the unconsumed lines, without their ends."""
        return self.text.split("\n")[:-1]

    def consume(self, count: int) -> None:
        """Drop the first `count` lines."""
        self.text = self.text.split("\n", count)[-1]
        self.number += count

    def consume_all(self, count: int) -> None:
        """Drop every line, given that there are `count`."""
        self.text = ""
        self.number += count


def _whole_lines(chunks: Chunks, encoding: str) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    unfinished = ""
    for chunk, is_last in chunks:
        text = unfinished + decoder.decode(chunk, final=is_last)
        if is_last and text and not text.endswith("\n"):
            text += "\n"
        end = text.rfind("\n") + 1
        unfinished = text[end:]
        if end:
            yield text[:end]
        if len(unfinished) > LONGEST_ROW:
            raise OverflowError
