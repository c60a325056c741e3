"""Learners by name, their settings, and their files."""

import ast
import inspect
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

import chainreg._api  # registers the learners
from chainreg.command.messages import CommandError, listed
from chainreg.protocol import LEARNERS, Learner

METADATA_KEY = "command"
_NEED_PYTHON_OBJECTS = {"Mixture", "NetEWA", "ChainingEWA"}


def name_of(learner: type[Learner]) -> str:
    """Return a class's name on the command line: `MLPoly` is ml-poly."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "-", learner.__name__).lower()


def learners() -> dict[str, type[Learner]]:
    """Return the learners that settings alone can build, by name."""
    usable = (cls for name, cls in LEARNERS.items() if name not in _NEED_PYTHON_OBJECTS)
    return dict(sorted((name_of(cls), cls) for cls in usable))


def parse_value(text: str) -> Any:
    """Read a setting as JSON or a Python literal, and otherwise as a string."""
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    return text


def load(path: str) -> Learner:
    """Load a model file."""
    try:
        model = chainreg.load(path)
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError) as error:
        raise CommandError(f"cannot load {path}: {error}") from None
    if not isinstance(model, Learner):
        raise CommandError(f"{path} holds a {type(model).__name__}, which is not a learner")
    return model


def save(model: Learner, path: str) -> None:
    """Replace the model file, or leave it as it was."""
    try:
        model.save(path)
    except OSError as error:
        raise CommandError(
            f"cannot save {path}, which is unchanged: {error.strerror or error}"
        ) from None


def open_model(path: str | None, name: str | None, settings: dict[str, Any]) -> Learner:
    """Resume from `path` if it exists, where `name` and `settings` must agree; else start anew."""
    if path is None or not Path(path).exists():
        return _build(_find(name or "regressor"), settings)
    model = load(path)
    learner = type(model)
    if name and _find(name) is not learner:
        raise CommandError(f"{path} holds the learner {name_of(learner)}, not {name}")
    asked = _build(learner, model.settings | settings).settings if settings else {}
    for key in settings:
        if plain(asked.get(key)) != plain(saved := model.settings.get(key)):
            raise CommandError(
                f"{path} was learned with {key}={plain(saved)!r}, which cannot change; "
                "drop that --set, or name a new model file"
            )
    return model


def plain(value: Any) -> Any:
    """Return a setting as JSON can hold it."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, float) and not np.isfinite(value):
        return repr(value)
    return value if isinstance(value, str | int | float | None) else repr(value)


def _find(name: str) -> type[Learner]:
    for known, learner in learners().items():
        if re.sub("[-_]", "", name.lower()) == known.replace("-", ""):
            return learner
    raise CommandError(f"no learner is named {name!r}; choose from {', '.join(learners())}")


def _build(learner: type[Learner], settings: dict[str, Any]) -> Learner:
    name, parameters = name_of(learner), inspect.signature(learner).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    if not takes_any and (unknown := [key for key in settings if key not in parameters]):
        raise CommandError(f"{name} has no setting {listed(unknown)}, only {', '.join(parameters)}")
    for key, parameter in parameters.items():
        is_required = parameter.default is parameter.empty
        if is_required and parameter.kind is not parameter.VAR_KEYWORD and key not in settings:
            raise CommandError(f"{name} needs --set {key}=VALUE")
    try:
        return learner(**settings)
    except (ValueError, TypeError, OverflowError) as error:
        raise CommandError(f"bad setting for {name}: {error}") from None
