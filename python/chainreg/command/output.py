"""Forecasts as CSV, written as they are made."""

import contextlib
import csv
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from chainreg.command import bulk
from chainreg.command.messages import CommandError

_OTHER_FORMATS = (".gz", ".parquet", ".json", ".jsonl", ".xlsx")
_FORMULA = r"^\s*[=+\-@\t\r]"
_NUMBER = r"^\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*$"


def check_paths(inputs: dict[str, str | None], outputs: dict[str, str | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace another file.

    Both map a role to a path, or to `-` for a standard stream.
    """
    taken = {_identity(path, 0): role for role, path in inputs.items() if path}
    if "-" not in outputs.values():
        taken.setdefault(_identity("-", 1), "standard output")
    for role, path in outputs.items():
        if path is None:
            continue
        identity = _identity(path, 1)
        if identity is not None and taken.setdefault(identity, role) != role:
            raise CommandError(f"{role} and {taken[identity]} are the same file: {path}")
        if path == "-":
            continue
        file = Path(path).resolve()
        if file.is_dir():
            raise CommandError(f"cannot write {path}: it is a folder")
        if not file.parent.is_dir():
            raise CommandError(f"cannot write {path}: there is no folder {Path(path).parent}")
        # A model is replaced, not rewritten, so its folder must be writable too.
        places = [file] if file.exists() else []
        places += [file.parent] if role == "--model" or not places else []
        if identity is not None and not all(os.access(place, os.W_OK) for place in places):
            raise CommandError(f"cannot write {path}: permission denied")


def _identity(path: str, descriptor: int) -> object:
    """Return what every name of one regular file shares, or None for a pipe or a device."""
    try:
        status = os.stat(descriptor if path == "-" else path)
    except OSError:
        return None if path == "-" else Path(path).resolve()
    return (status.st_dev, status.st_ino) if not _is_stream(status) else None


def _is_stream(status: os.stat_result) -> bool:
    return not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))


class ForecastWriter:
    """One line a row. The file is opened at the first row, so an early error leaves it alone."""

    def __init__(self, path: str, kept_names: Iterable[str], skipped: int = 0) -> None:
        """Go on in the file if it holds the forecasts of just the `skipped` rows."""
        if Path(path).suffix.lower() in _OTHER_FORMATS:
            raise CommandError(f"forecasts are written as CSV, which {path} would not suggest")
        self._path = path
        names = [*dict.fromkeys(kept_names), "prediction"]
        self._header = ",".join(_as_cells(pa.array(names)).to_pylist())
        self._appends = skipped > 0 and self._rows_written() == skipped
        self._file: IO[bytes] | None = None

    def write(self, forecasts: NDArray[np.float64], kept: Iterable[pa.Array]) -> None:
        """Write and flush some rows, with the shortest digits that read back exactly."""
        lines = pa.array(forecasts).cast(pa.string())
        if cells := [_as_cells(column) for column in kept]:
            lines = pc.binary_join_element_wise(*cells, lines, ",")
        self._put(lines.to_pylist())

    def finish(self) -> None:
        """Write the header if no row has, and close."""
        self._put([])
        self.close()

    def close(self) -> None:
        """Release the file; every write was flushed or has raised already."""
        if self._file:
            with contextlib.suppress(OSError):
                self._file.close()

    def _rows_written(self) -> int:
        if self._path == "-" or not Path(self._path).is_file():
            return 0
        with (
            open(self._path, encoding="utf-8", errors="replace", newline="") as file,
            contextlib.suppress(csv.Error),
        ):
            if file.readline() == self._header + "\n":
                return sum(1 for _ in csv.reader(file))
        return 0

    def _put(self, lines: list[str]) -> None:
        try:
            if self._file is None:
                is_named = self._path != "-"
                mode = "ab" if self._appends else "wb"
                self._file = open(self._path if is_named else 1, mode, 0, closefd=is_named)  # noqa: SIM115
                lines = lines if self._appends else [self._header, *lines]
            data = memoryview("\n".join([*lines, ""]).encode())
            while data:
                data = data[self._file.write(data) :]
        except BrokenPipeError:
            raise
        except OSError as error:
            name = "standard output" if self._path == "-" else self._path
            raise CommandError(f"cannot write {name}: {error.strerror}") from None


def _as_cells(column: pa.Array) -> pa.Array:
    """Quote cells for CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if pa.types.is_duration(column.type):
        column = bulk.as_seconds(column)
    cells = column.cast(pa.string()).fill_null("")
    is_formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER)
    )
    cells = pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, '[",;\t\r\n]'), in_quotes, cells)
