"""JSON Lines, as text: numbers keep their digits, so that one module types every format."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from chainreg.command.messages import CommandError
from chainreg.command.reading.batch import Batch
from chainreg.command.reading.text import Lines

_MOST_KEYS = 10_000
_MOST_CELLS = 1 << 20
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json_lines(lines: Lines) -> Iterator[Batch]:
    """Yield one row an object. Nested values become columns such as `engine.power`."""
    while lines.text or lines.read_more():
        block, first = lines.peek(), lines.number
        lines.consume_all(len(block))
        rows: list[dict[str, Any]] = []
        positions: list[int] = []
        keys: dict[str, Any] = {}
        problem = None
        for number, line in enumerate(block, first):
            if not line.strip():
                continue
            try:
                row = _parse(line)
            except (ValueError, RecursionError) as error:
                detail = getattr(error, "msg", error)
                problem = f"line {number} is not one JSON object, as JSON Lines needs: {detail}"
                break
            keys.update(row)
            if len(keys) > _MOST_KEYS:
                raise CommandError(f"line {number}: the rows have more than {_MOST_KEYS:,} keys")
            rows.append(row)
            positions.append(number)
            if len(rows) * len(keys) > _MOST_CELLS:  # sparse rows make a table far above a block
                yield _batch(rows, keys, positions)
                rows, positions, keys = [], [], {}
        if rows:
            yield _batch(rows, keys, positions)
        if problem:
            raise CommandError(problem)


def _parse(line: str) -> dict[str, Any]:
    row = _DECODER.decode(line)
    if not isinstance(row, dict):
        raise ValueError("it is an array or a single value")
    if "[" in line or line.count("{") > 1:
        return dict(_flattened("", row))
    return row


def _flattened(prefix: str, value: dict[str, Any] | list[Any]) -> Iterator[tuple[str, Any]]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from _flattened(f"{prefix}{key}.", item)
        else:
            yield f"{prefix}{key}", item


def _batch(rows: list[dict[str, Any]], keys: dict[str, Any], positions: list[int]) -> Batch:
    columns = {}
    for key in keys:
        cells = [row.get(key) for row in rows]
        try:
            columns[key] = pa.array(cells, pa.string())
        except pa.ArrowTypeError:
            texts = [json.dumps(cell) if isinstance(cell, bool) else cell for cell in cells]
            columns[key] = pa.array(texts, pa.string())
    return Batch(columns, np.array(positions), has_header=False)
