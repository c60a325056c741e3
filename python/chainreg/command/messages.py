"""What the command says on standard error."""

import contextlib
import signal
import sys

_LONGEST_QUOTE = 40


class CommandError(Exception):
    """A failure that the user can fix; its text is the whole message."""

    status = 1


class CellError(CommandError):
    """A failure at one row of a batch. The rows before `row` are good."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


class Stopped(CommandError):
    """The end that a signal asked for, with the status that shells give it."""

    def __init__(self, number: int | None, message: str) -> None:
        super().__init__(message)
        self.status = 128 + (number or signal.SIGINT)


def quoted(text: str) -> str:
    """Show a user's text in a message: short, on one line, with control characters escaped."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def listed(names: list[str], most: int = 12) -> str:
    """Show the first few of a list of names."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def printable(text: str) -> str:
    """Escape what a terminal would act on instead of showing."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(message: str) -> None:
    """Write one line to standard error, which may have gone away with its terminal."""
    with contextlib.suppress(OSError):
        print(f"chainreg: {printable(message)}", file=sys.stderr, flush=True)
