"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into one that gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this part of chainreg needs {error.name}; in the chainreg checkout, "
            f'run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
