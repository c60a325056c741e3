"""The presets' constants, and their translation into the core's options."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chainreg._core import packing as core
from chainreg.protocol.settings import as_box, as_choice, as_count, as_flag, as_range, as_real

Constants = Mapping[str, Any]

# Each constant's value under the presets "paper" and "practical".
PACKING: Constants = {
    "radius_rule": ("paper", "balanced"),
    "radius_scale": (1.0, 1.0),
    "radius_power": (1.0, 1.0),
    "follow_spread": (False, True),
    "prior": (False, True),
}
GRADIENT: Constants = {
    "bandwidth_scale": (1.0, 1.5),
    "step_scale": (1.0, 0.25),
    "gate_radius": (0.5, 1.0),
    "gate_count": ("paper", 5),
    "gradient_rows": ("all", 200),
    "standardize": (False, True),
}
PHASES: Constants = {
    **PACKING,
    **GRADIENT,
    "radius_scale": (1.0, (1.0, 1 / 3, 3.0)),
    "radius_power": (1.0, 1.5),
    "bandwidth_scale": (1.0, 1.4),
    "step_scale": (1.0, 0.35),
    "relative_spectrum": (False, True),
    "spectrum_power": (1.0, (1.0, 0.5, 2.0)),
    "floor_exponent": (0.5, 1.5),
    "trial_rows": (1024, 1024),
    "replay": (False, True),
    "max_rows": (2**16, 2**18),  # the paper's estimator takes time quadratic in the rows
}


def resolve(table: Constants, given: Constants) -> dict[str, Any]:
    """Return each constant of `table`: the value given or, for None, the preset's."""
    presets = ("paper", "practical")
    column = presets.index(as_choice("preset", given["preset"], presets))
    return {name: table[name][column] if given[name] is None else given[name] for name in table}


def domain(given: Constants) -> core.Domain:
    paper = given["preset"] == "paper"
    y_range = (0, 1) if paper and given["y_range"] is None else given["y_range"]
    return core.Domain(
        x_range=None if given["x_range"] is None else as_box("x_range", given["x_range"]),
        y_range=None if y_range is None else as_range("y_range", y_range),
        unit_ball=paper,
    )


def packing_options(constants: Constants) -> core.PackingOptions:
    rule = as_choice("radius_rule", constants["radius_rule"], ("paper", "balanced"))
    return core.PackingOptions(
        balanced=rule == "balanced",
        radius_scale=as_real("radius_scale", constants["radius_scale"]),
        radius_power=as_real("radius_power", constants["radius_power"]),
        follow_spread=as_flag("follow_spread", constants["follow_spread"]),
        prior=as_flag("prior", constants["prior"]),
    )


def gradient_options(constants: Constants) -> core.GradientOptions:
    count, rows = constants["gate_count"], constants["gradient_rows"]
    return core.GradientOptions(
        bandwidth_scale=as_real("bandwidth_scale", constants["bandwidth_scale"]),
        step_scale=as_real("step_scale", constants["step_scale"]),
        gate_radius=as_real("gate_radius", constants["gate_radius"]),
        gate_count=None if _is_word("gate_count", count, "paper") else as_real("gate_count", count),
        gradient_rows=(
            None if _is_word("gradient_rows", rows, "all") else as_count("gradient_rows", rows)
        ),
    )


def metric_options(constants: Constants) -> core.MetricOptions:
    return core.MetricOptions(
        gradient=gradient_options(constants),
        standardize=as_flag("standardize", constants["standardize"]),
        relative_spectrum=as_flag("relative_spectrum", constants["relative_spectrum"]),
        floor_exponent=as_real("floor_exponent", constants["floor_exponent"]),
        spectrum_powers=_candidates("spectrum_power", constants["spectrum_power"]),
        radius_scales=_candidates("radius_scale", constants["radius_scale"]),
        trial_rows=as_count("trial_rows", constants["trial_rows"], least=2),
    )


def _is_word(name: str, value: Any, word: str) -> bool:
    return isinstance(value, str) and as_choice(name, value, (word,)) == word


def _candidates(name: str, value: Any) -> list[float]:
    several = isinstance(value, list | tuple) or np.ndim(value) == 1
    return [as_real(name, item) for item in (value if several else [value])]
