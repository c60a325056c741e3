"""The `chainreg` command."""

import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from chainreg.command.cli import cli
from chainreg.command.messages import CommandError, say

_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _WithoutPandas:
    """Hides pandas, which Arrow imports only to ask whether a value is one of its objects.

    Here none ever is, and that import would be most of the start-up time.
    """

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the command does not use pandas", name=name)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status. An error is one line on standard error."""
    try:
        with cli.make_context("chainreg", list(arguments)) as context:
            cli.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        say(error.format_message())
        return error.exit_code
    except CommandError as error:
        say(str(error))
        return error.status
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        say(f"{error.filename or 'cannot write the result'}: {error.strerror}")
        return 1
    except MemoryError:
        say("out of memory")
        return 1
    except KeyboardInterrupt:
        say("stopped")
        return _INTERRUPTED
    return 0


def main() -> NoReturn:
    """Run this process as the command."""
    sys.meta_path.insert(0, _WithoutPandas())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = execute(sys.argv[1:])
    if status:  # output that could not be written would be tried again, noisily, at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(status)
