"""JSON Lines. Arrow parses blocks of known keys and types, and the json module all others."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from chainreg.command.messages import CommandError
from chainreg.command.reading.batch import Batch
from chainreg.command.reading.text import LONGEST_ROW, Lines

_MOST_KEYS = 10_000
_MOST_CELLS = 1 << 20
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def read_json_lines(lines: Lines) -> Iterator[Batch]:
    """Yield one row an object. Nested values become columns such as `engine.power`."""
    schema = None
    while lines.text or lines.read_more():
        if schema and (batch := _parse_regular(lines, schema)) is not None:
            yield batch
            continue
        for batch in _parse_any(lines):
            schema = pa.schema((key, cells.type) for key, cells in batch.columns.items())
            yield batch


def _parse_regular(lines: Lines, schema: pa.Schema) -> Batch | None:
    """Consume the block if each of its lines is one flat object that fits the schema."""
    text = lines.text
    count = text.count("\n")
    if text[0] != "{" or text.count("\n{") != count - 1 or count * len(schema) > _MOST_CELLS:
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(text.encode()),
            pyarrow.json.ReadOptions(use_threads=False, block_size=8 * LONGEST_ROW),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    if table.num_rows != count:
        return None
    positions = np.arange(lines.number, lines.number + count)
    lines.consume_all(count)
    columns = {key: table[key].combine_chunks() for key in schema.names}
    return Batch(columns, positions, has_header=False)


def _parse_any(lines: Lines) -> Iterator[Batch]:
    """Consume the block; a bad line raises after the rows before it are yielded."""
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
            if line.lstrip().startswith("["):
                detail = "it is an array; jq -c '.[]' writes its objects one a line"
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
    row = json.loads(line)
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
    columns = {key: _column([row.get(key) for row in rows]) for key in keys}
    return Batch(columns, np.array(positions), has_header=False)


def _column(cells: list[Any]) -> pa.Array:
    """Return the cells with their one type, or else as text for `columns` to judge."""
    types = set(map(type, cells)) - {type(None)}
    if not types:
        return pa.nulls(len(cells))
    if len(types) == 1 or types == {int, float}:
        with contextlib.suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(cells, _TYPES[float if float in types else types.pop()])
    has_commas = any(isinstance(cell, str) and "," in cell for cell in cells)
    return pa.array([_as_text(cell, has_commas) for cell in cells], pa.string())


def _as_text(cell: Any, among_commas: bool) -> str | None:
    if isinstance(cell, float):  # among decimal commas, 1.234 must not pass for a thousand
        return f"{cell:.16e}" if among_commas and cell % 1 else str(pa.scalar(cell).cast("string"))
    return cell if cell is None or isinstance(cell, str) else json.dumps(cell)
