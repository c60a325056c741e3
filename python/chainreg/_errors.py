"""Exceptions that say where the input was bad, or how far a batch got."""

from typing import Any


def input_error(
    cause: str, row: int | None = None, column: str | int | None = None, *, wrong_type: bool = False
) -> Exception:
    """Return a ValueError or TypeError with the attributes `row`, `column` and `cause`."""
    place = [] if row is None else [f"row {row}"]
    if column is not None:
        place.append(f"column {column!r}")
    message = f"{', '.join(place)}: {cause}" if place else cause
    error = TypeError(message) if wrong_type else ValueError(message)
    vars(error).update(row=row, column=column, cause=cause)
    return error


def note_progress(interrupt: BaseException, rows_done: int, forecasts: Any) -> None:
    """Record on the exception that stopped a batch the rows that it finished."""
    finished = None if forecasts is None else forecasts[:rows_done]
    vars(interrupt).update(rows_done=rows_done, forecasts=finished)
    message = f"interrupted after {rows_done} rows"
    if isinstance(interrupt, KeyboardInterrupt) and not interrupt.args:
        interrupt.args = (message,)
    else:
        interrupt.add_note(message)
