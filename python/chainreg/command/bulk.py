"""The commonest forms of `cells`, a whole column at once. None means: go cell by cell."""

import contextlib

import pyarrow as pa
import pyarrow.compute as pc

_CLOCK = pa.timestamp("us")
DATE = pa.struct([("clock", _CLOCK), ("offset", pa.duration("us"))])
"""The local time, on which the hour and the weekday depend, and how far that is ahead of UTC."""

_ISO_ZONE = r"(Z|[-+]\d\d(:?\d\d)?)$"
_TRIAL_CELLS = 8  # a cast that fails is slow, so a few cells are tried first


def cast(texts: pa.Array, arrow_type: pa.DataType) -> pa.Array | None:
    """Convert by Arrow's own strict rules."""
    with contextlib.suppress(pa.ArrowInvalid):
        return texts.cast(arrow_type)
    return None


def contains(cells: pa.Array, mark: str) -> bool:
    """Tell whether any cell has a character."""
    # The bytes of a slice include its neighbors', so they can only rule the character out.
    data = bytes(cells.buffers()[2] or b"")
    return mark.encode() in data and bool(pc.match_substring(cells, mark).true_count)


def has_marks(cells: pa.Array) -> bool:
    """Tell whether any cell has a point or a comma."""
    return contains(cells, ".") or contains(cells, ",")


def plain_numbers(texts: pa.Array, mark: str, unit: str) -> pa.Array | None:
    """Convert numbers that have only digits, signs, an exponent and the decimal mark."""
    if unit or (mark == "," and contains(texts, ".")):
        return None
    return cast(pc.replace_substring(texts, ",", ".") if mark == "," else texts, pa.float64())


def as_seconds(cells: pa.Array) -> pa.Array:
    """Convert Arrow's times of day or durations."""
    finest = pa.time64("us") if pa.types.is_time(cells.type) else pa.duration("us")
    return pc.divide(cells.cast(finest, safe=False).view(pa.int64()).cast("f8", safe=False), 1e6)


def as_dates(moments: pa.Array, clock: pa.Array | None = None) -> pa.Array:
    """Convert Arrow's dates or timestamps to `DATE`; the `clock` is by default their zone's."""
    moments = moments.cast(pa.timestamp("us", getattr(moments.type, "tz", None)), safe=False)
    clock = pc.local_timestamp(moments) if clock is None else clock
    offset = pc.subtract(clock, moments.cast(_CLOCK))
    return pa.StructArray.from_arrays([clock, offset], fields=list(DATE), mask=clock.is_null())


def iso_dates(texts: pa.Array) -> pa.Array | None:
    """Convert ISO 8601 dates that all have a zone, or all have none."""
    for zone in (None, "UTC"):
        is_likely = cast(texts[:_TRIAL_CELLS], pa.timestamp("us", zone)) is not None
        if is_likely and (moments := cast(texts, pa.timestamp("us", zone))) is not None:
            if zone and pc.ends_with(texts, "Z").false_count:
                return as_dates(
                    moments, pc.replace_substring_regex(texts, _ISO_ZONE, "").cast(_CLOCK)
                )
            return as_dates(moments.cast(_CLOCK))
    return None


def may_need_order(cells: pa.Array) -> bool:
    """Tell whether any date starts like 01/02/2024."""
    return bool(pc.match_substring_regex(cells, r"^\s*\pN\pN?[-/]").true_count)


def numeric_dates(texts: pa.Array, order: str | None) -> pa.Array | None:
    """Convert dates such as 31.01.2024 or 1/31/2024 9:30, by rewriting them as ISO 8601."""
    dates = iso_dates(texts)
    day_first, month_first = r"\3-\2-\1", r"\3-\1-\2"
    rewritings = {r"\.": day_first}
    if order in ("dmy", "mdy"):
        rewritings["[-/]"] = day_first if order == "dmy" else month_first
    for mark, iso in rewritings.items():
        pattern = rf"^(\d\d?){mark}(\d\d?){mark}(\d{{4}})"
        if dates is None and pc.match_substring_regex(texts.drop_null()[:1], pattern).true_count:
            turned = pc.replace_substring_regex(texts, pattern, iso, max_replacements=1)
            dates = iso_dates(turned)
            if dates is None and not contains(turned, "."):
                dates = iso_dates(pc.replace_substring_regex(turned, r"\b(\d)\b", r"0\1"))
    return dates
