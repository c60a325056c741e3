"""What the command prints about a run or a model, as text or as JSON."""

import json
from typing import Any

import click
import numpy as np

from chainreg.command import models
from chainreg.command.messages import listed, printable
from chainreg.command.score import Score
from chainreg.mixture import Mixture
from chainreg.protocol import Learner

TITLES = {"model": "model", "running_mean": "running mean", "last_label": "last label"}
_SHOWN_FEATURES = 10
_SHOWN_COLUMNS = 6
_BAR_WIDTH = 30


def summarize(
    model: Learner, target: str, score: Score, seconds: float, model_seconds: float
) -> dict[str, Any]:
    """Return the figures of one run."""
    whole, later = score.errors(), score.errors(later_half=True)
    errors = {name: whole[name] | {"later_half": later[name]} for name in whole}
    return {
        "learner": models.name_of(type(model)),
        "target": target,
        "rows": score.rows,
        "learned": score.labeled,
        "unlabeled": score.rows - score.labeled,
        **errors.pop("model"),
        "baselines": errors,
        "seconds": seconds,
        "model_seconds": model_seconds,
        "rows_per_second": score.rows / seconds,
        "model_rows": model.n_rows,
        **_shares(model),
    }


def inspect(model: Learner) -> dict[str, Any]:
    """Return what a model file holds."""
    saved = model.metadata.get(models.METADATA_KEY, {})
    kinds = {name: column["kind"] or "empty" for name, column in saved.get("columns", {}).items()}
    return {
        "learner": models.name_of(type(model)),
        "settings": models.plain(model.settings),
        "target": saved.get("target"),
        "rows": model.n_rows,
        "nbytes": model.nbytes,
        "columns": dict.fromkeys(map(str, model.features or [])) | kinds,
        **_shares(model),
    }


def _shares(model: Learner) -> dict[str, dict[str, float]]:
    """Return the importances or the experts' weights, if the learner has any, largest first."""
    for key in ("importances", "weights") if model.n_rows else ():
        if (values := getattr(model, key, None)) is not None:
            if isinstance(model, Mixture):
                names = (models.name_of(type(member)) for member in model.settings["learners"])
                values = {f"{i} {name}": values[i] for i, name in enumerate(names)}
            elif not isinstance(values, dict):
                values = dict(zip(model.features or range(len(values)), values, strict=True))
            shares = {str(name): float(v) for name, v in values.items() if np.isfinite(v)}
            return {key: dict(sorted(shares.items(), key=lambda item: -item[1]))}
    return {}


def as_json(figures: dict[str, Any]) -> str:
    """Format figures as one object on one line."""
    return json.dumps(figures, allow_nan=False)


def describe_run(summary: dict[str, Any]) -> str:
    """Format what `summarize` gave."""
    counts = f"{summary['rows']:,} rows"
    if summary["unlabeled"]:
        counts += f" ({summary['unlabeled']:,} without a label: forecast, not learned)"
    lines = [
        f"{summary['learner']} forecast {printable(summary['target'])} on {counts} in "
        f"{summary['seconds']:.2f} s, {summary['rows_per_second']:,.0f} rows a second."
    ]
    if summary["learned"]:
        lines += ["", f"{'':14}{'mse':>12}{'nmse':>12}{'nmse, later half':>19}"]
        for name, error in {"model": summary, **summary["baselines"]}.items():
            mse, nmse, later = map(
                figure, (error["mse"], error["nmse"], error["later_half"]["nmse"])
            )
            lines.append(f"{TITLES[name]:14}{mse:>12}{nmse:>12}{later:>19}")
    lines += ["", "Columns read as:"]
    for kind in sorted(set(summary["columns"].values())):
        names = [name for name, its_kind in summary["columns"].items() if its_kind == kind]
        lines.append(f"  {kind:10}{listed(names, _SHOWN_COLUMNS)}")
    lines += describe_shares(summary)
    if summary["saved"]:
        path = printable(summary["saved"])
        lines += ["", f"Saved {path}, which has learned {summary['model_rows']:,} rows."]
    return "\n".join(lines)


def describe_model(facts: dict[str, Any]) -> str:
    """Format what `inspect` gave."""
    given = {key: value for key, value in facts["settings"].items() if value is not None}
    settings = " ".join(f"{key}={json.dumps(value)}" for key, value in given.items())
    columns = (f"{name} ({kind})" if kind else name for name, kind in facts["columns"].items())
    fields = {
        "learner": facts["learner"],
        "settings": settings or "the defaults",
        "target": facts["target"] or "not recorded",
        "rows": f"{facts['rows']:,}",
        "memory": f"{facts['nbytes']:,} bytes",
        "columns": ", ".join(columns) or "by position",
    }
    lines = [f"{key:10}{printable(value)}" for key, value in fields.items()]
    return "\n".join(lines + describe_shares(facts))


def describe_shares(figures: dict[str, Any]) -> list[str]:
    """Draw the largest importances or weights as bars."""
    for key, title in (("importances", "Features that matter"), ("weights", "Experts' weights")):
        if shares := figures.get(key):
            top = [(printable(name), share) for name, share in shares.items()][:_SHOWN_FEATURES]
            width = max(len(name) for name, _ in top)
            bars = [
                f"  {name:{width}} {share:6.1%} {'#' * round(share * _BAR_WIDTH)}".rstrip()
                for name, share in top
            ]
            rest = [f"  and {len(shares) - len(top)} more"] if len(shares) > len(top) else []
            return ["", f"{title}:", *bars, *rest]
    return []


def figure(value: float | None) -> str:
    """Format an error, or a dash where it is undefined."""
    return "-" if value is None else f"{value:.4g}"


def show(text: str, *, on_stderr: bool = False) -> None:
    """Print a result."""
    click.echo(text, err=on_stderr)
