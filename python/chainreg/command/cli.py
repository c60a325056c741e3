"""The command line. What a subcommand needs is imported when it runs, to start quickly."""

import codecs
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import chainreg
from chainreg.command import models, report

if TYPE_CHECKING:
    from chainreg.command.run import Job

_KINDS = ("number", "boolean", "date", "time", "category", "text")
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_wrap = textwrap.TextWrapper(
    76, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
).fill


def _settings(_context: object, _option: object, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
        settings[key.strip().replace("-", "_")] = models.parse_value(value)
    return settings


def _types(_context: object, _option: object, pairs: tuple[str, ...]) -> dict[str, str]:
    types = {}
    for pair in pairs:
        name, _, kind = pair.rpartition("=")
        if not name or kind not in _KINDS:
            raise click.BadParameter(f"{pair!r} is not COLUMN={'|'.join(_KINDS)}")
        types[name] = kind
    return types


def _encoding(_context: object, _option: object, name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise click.BadParameter(f"no text encoding is named {name!r}") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _delimiter(_context: object, _option: object, text: str | None) -> str | None:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text or "", text)
    if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in "\"'\r\n\0"):
        raise click.BadParameter("give tab, space, or one ASCII character other than a quote")
    return mark


def _file(_context: object, _option: object, path: str | None) -> str | None:
    if path in ("", "-"):
        raise click.BadParameter("give the name of a file")
    return path


def _input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add what `run` and `predict` share."""

    def repeatable(*names: str, **keywords: Any) -> Any:
        return click.option(*names, multiple=True, **keywords)

    options = [
        click.argument("data"),
        repeatable("--keep", metavar="COLUMN", help="Copy a column beside the forecasts."),
        repeatable("--ignore", metavar="COLUMN", help="Do not use a column as a feature."),
        repeatable(
            "--type",
            "types",
            metavar="COLUMN=TYPE",
            callback=_types,
            help=f"Declare a column's type: {', '.join(_KINDS)}.",
        ),
        repeatable("--missing", metavar="TEXT", help="Read this, too, as a missing value."),
        click.option(
            "--decimal",
            type=click.Choice(list(_MARKS)),
            metavar="[point|comma]",
            help="The decimal mark, where the first rows do not tell.",
        ),
        click.option(
            "--date-order",
            type=click.Choice(["dmy", "mdy", "ymd"]),
            help="The order in 01/02/2024, where the first rows do not tell.",
        ),
        click.option(
            "--delimiter",
            metavar="CHARACTER",
            callback=_delimiter,
            help="The delimiter, if not a comma, semicolon, tab or bar.",
        ),
        click.option(
            "--encoding",
            metavar="NAME",
            default="utf-8",
            callback=_encoding,
            help="The encoding, if not UTF-8.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _job(options: dict[str, Any]) -> "Job":
    from chainreg.command.columns import Notation
    from chainreg.command.layout import LayoutOptions
    from chainreg.command.run import Job

    if options["keep"] and not options["predictions"]:
        raise click.UsageError("--keep needs --predictions FILE")
    columns = LayoutOptions(
        target=options.pop("target", None),
        notation=Notation(_MARKS.get(options.pop("decimal")), options.pop("date_order")),
        **{key: options.pop(key) for key in ("ignore", "keep", "types", "missing")},
    )
    return Job(columns=columns, **options)


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, invoke_without_command=True)
@click.version_option(chainreg.__version__, prog_name="chainreg")
@click.pass_context
def cli(context: click.Context) -> None:
    """Online nonparametric regression: forecast each row of a stream, then learn from it."""
    if context.invoked_subcommand is None:
        report.show(context.get_help())


@cli.command()
@click.option("--rows", type=click.IntRange(100, 2_000_000), default=16_000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def demo(rows: int, seed: int) -> None:
    """Learn a generated stream, and show what was found."""
    from chainreg.command.demo import demo

    demo(rows, seed)


@cli.command(epilog="\b\nLearners:\n" + _wrap(", ".join(models.learners())))
@click.option("--target", metavar="COLUMN", help="The column to forecast; a model remembers it.")
@click.option("--learner", metavar="NAME", help="One of those below.  [default: regressor]")
@click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_settings,
    help="A keyword of the learner, as in --set x_range=0,10.",
)
@click.option(
    "--model", metavar="FILE", callback=_file, help="Resume from it if it exists, and save to it."
)
@click.option("--predictions", metavar="FILE", help="Write each forecast; - is standard output.")
@click.option("--plot", metavar="FILE", callback=_file, help="Draw the run: .png, .svg or .pdf.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
@click.option(
    "--skip", metavar="ROWS", type=click.IntRange(0), default=0, help="Pass over the first rows."
)
@click.option(
    "--save-every",
    metavar="SECONDS",
    type=click.FloatRange(0),
    default=300,
    show_default=True,
    help="How often to save the model while reading a pipe.",
)
@_input_options
def run(**options: Any) -> None:
    """Forecast each row of DATA, then learn it.

    DATA is CSV, TSV, JSON Lines or Parquet, gzipped or not; - is standard input.
    Every column but the target is a feature. For example:

    \b
      chainreg run history.csv --target load --model load.model
      chainreg predict tomorrow.csv --model load.model
    """
    from chainreg.command.run import run

    run(_job(options))


@cli.command()
@click.option("--model", metavar="FILE", required=True, callback=_file, help="A saved model.")
@click.option(
    "--predictions", metavar="FILE", default="-", help="Write here, not to standard output."
)
@_input_options
def predict(**options: Any) -> None:
    """Forecast each row of DATA with a saved model, and learn nothing."""
    from chainreg.command.run import predict

    predict(_job(options))


@cli.command()
@click.argument("file")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def inspect(file: str, as_json: bool) -> None:
    """Show a saved model's learner, settings and columns."""
    facts = report.inspect(models.load(file))
    report.show(report.as_json(facts) if as_json else report.describe_model(facts))
