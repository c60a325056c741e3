"""Settings and saved state, for the learners and for any other object that has them."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from chainreg.protocol import model_file

_CLASSES: dict[str, type["Stateful"]] = {}
_OBJECT = {"object": True}  # stands in the file for a setting that holds code


class Core(Protocol):
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any], /) -> None: ...


def _plain(value: Any) -> Any:
    """Return a setting as it would be after a load: immutable, and free of NumPy types."""
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if type(value) in (list, tuple, range):
        return tuple(item if type(item) is float else _plain(item) for item in value)
    return value


def _is_data(value: Any) -> bool:
    if type(value) is tuple:
        return all(type(item) is float or _is_data(item) for item in value)
    return value is None or isinstance(value, int | float | str)


def _encode(value: Any, path: str, objects: dict[str, Any]) -> Any:
    """Return a setting as JSON. What JSON cannot hold goes into `objects`, under its path."""
    if _is_data(value):
        return value
    if isinstance(value, Stateful):
        prefix = f"{path}." if path else ""
        settings = {k: _encode(v, prefix + k, objects) for k, v in value._settings.items()}
        return {"learner": value._library_class.__name__, "settings": settings}
    if type(value) is tuple and all(isinstance(item, Stateful) for item in value):
        return [_encode(item, f"{path}.{i}", objects) for i, item in enumerate(value)]
    objects[path] = value
    return _OBJECT


class _NotGivenError(TypeError):
    """A load lacks an object that the file could not hold."""


def _decode(value: Any, path: str, objects: dict[str, Any], cls: Any = None) -> Any:
    """Undo `_encode`, taking from `objects` what it uses."""
    if value == _OBJECT:
        if path not in objects:
            raise _NotGivenError(
                f"this model uses your own functions, which are not saved; "
                f"pass them again as the keyword {path!r}"
            )
        return objects.pop(path)
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_decode(item, f"{path}.{i}", objects) for i, item in enumerate(value)]
    if not isinstance(value, dict):
        return _plain(value)
    import chainreg._api  # noqa: F401  (registers the classes)

    base = _CLASSES.get(value["learner"])
    if base is None:
        raise ValueError(f"this chainreg has no {value['learner']!r:.40}; it may be too old")
    prefix = f"{path}." if path else ""
    settings = {k: _decode(v, prefix + k, objects) for k, v in value["settings"].items()}
    model = base.__new__(cls or base)
    base.__init__(model, **settings)
    return model


def _show(value: Any) -> str:
    text = repr(value)
    return f"{text[:60]}..." if _is_data(value) and len(text) > 80 else text


class Stateful:
    """An object that its constructor's keywords and its core's named state restore exactly."""

    _library_class: type["Stateful"]

    def __init_subclass__(cls, *, abstract: bool = False) -> None:
        if cls.__module__.startswith("chainreg.") and not abstract:
            cls._library_class = _CLASSES[cls.__name__] = cls

    def __init__(self, core: Core, settings: Mapping[str, Any]) -> None:
        self._core = core
        self._settings = {name: _plain(value) for name, value in settings.items()}
        self.metadata: dict[str, Any] = {}
        """Any JSON data of your own, saved with the model."""

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's keywords: `type(model)(**model.settings)` is an untrained twin."""
        return dict(self._settings)

    def to_bytes(self) -> bytes:
        """Return the whole state. Equal states give equal bytes."""
        return self._pack({})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole state to `path`, atomically."""
        model_file.write_atomically(path, self.to_bytes())

    def _pack(self, objects: dict[str, Any]) -> bytes:
        header = {**_encode(self, "", objects), "metadata": self.metadata}
        return model_file.pack(header, self._core.state())

    def _untrained(self) -> Self:
        twin = self._library_class.__new__(type(self))
        self._library_class.__init__(twin, **self._settings)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        objects: dict[str, Any] = {}
        data = self._pack(objects)
        # A subclass's or the user's own attributes; the library's come from the settings.
        own = vars(self).keys() - vars(self._untrained()).keys()
        return _unpack, (data, objects, type(self)), {k: vars(self)[k] for k in sorted(own)} or None

    def __repr__(self) -> str:
        parameters = inspect.signature(self._library_class).parameters
        shown = [
            f"{name}={_show(value)}"
            for name, value in self._settings.items()
            if value is not None or parameters[name].default is not None
        ]
        return f"{type(self).__name__}({', '.join(shown)})"


def _unpack(data: bytes, objects: Mapping[str, Any], cls: type[Stateful] | None = None) -> Any:
    header, state = model_file.unpack(data)
    unused = dict(objects)
    try:
        model = _decode(header, "", unused, cls)
        model._core.restore(state)
        model.metadata = dict(header["metadata"])
    except _NotGivenError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        if objects and cls is None:
            raise ValueError(
                f"the model file is damaged, or does not fit the functions given: {e}"
            ) from e
        raise model_file.damaged(e) from e
    if unused:
        raise TypeError(f"this model takes no keyword {next(iter(unused))!r} on loading")
    return model


def from_bytes(data: bytes, **objects: Any) -> Any:
    """Return the model that `to_bytes` saved; `objects` are as for `load`."""
    return _unpack(data if type(data) is bytes else bytes(memoryview(data)), objects)


def load(path: str | os.PathLike[str], **objects: Any) -> Any:
    """Return the model saved at `path`. No code from the file runs.

    A model over your own functions needs them again, under the constructor's keywords.
    """
    return from_bytes(Path(path).read_bytes(), **objects)
