"""The constants that the chaining learners take from a preset."""

from typing import NamedTuple

from chainreg.protocol.settings import as_choice, as_flag, as_real

MAX_BYTES = 2**31
"""The default limit on a learner's tables."""


class Constants(NamedTuple):
    cell_scale: float
    rate_factor: float
    rule: str
    replay: bool


_PRESETS = {
    "practical": Constants(cell_scale=0.25, rate_factor=1.0, rule="substitution", replay=True),
    "paper": Constants(cell_scale=1.0, rate_factor=1.0, rule="mean", replay=False),
}


def resolve(
    preset: str,
    *,
    cell_scale: float | None = None,
    rate_factor: float | None = None,
    rule: str | None = None,
    replay: bool | None = None,
) -> Constants:
    """Return the preset's constants, each replaced by the keyword that is not None."""
    base = _PRESETS[as_choice("preset", preset, _PRESETS)]
    return Constants(
        base.cell_scale if cell_scale is None else as_real("cell_scale", cell_scale, above=0),
        base.rate_factor if rate_factor is None else as_real("rate_factor", rate_factor, above=0),
        base.rule if rule is None else as_choice("rule", rule, ("mean", "substitution")),
        base.replay if replay is None else as_flag("replay", replay),
    )
