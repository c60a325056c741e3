"""Online nonparametric regression: forecast a row, see its label, and learn."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chainreg import evaluate as evaluate
    from chainreg import plot as plot
    from chainreg import reference as reference
    from chainreg import river as river
    from chainreg import sklearn as sklearn
    from chainreg import theory as theory
    from chainreg._api import *  # noqa: F403

__version__ = "0.1.0"

_MODULES = ("evaluate", "plot", "reference", "river", "sklearn", "theory")

if not TYPE_CHECKING:
    # Names load on first use: the reference runs without the compiled modules, and the optional
    # packages are imported only by those who ask for them.
    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return importlib.import_module(f"chainreg.{name}")
        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("chainreg._api")
            globals().update({key: getattr(api, key) for key in ("__all__", *api.__all__)})
        if name not in globals():
            raise AttributeError(f"module 'chainreg' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
