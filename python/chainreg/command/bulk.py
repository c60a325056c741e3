"""The commonest forms of `cells`, a whole column at once. None means: go cell by cell."""

import contextlib

import pyarrow as pa
import pyarrow.compute as pc

TIMESTAMP = pa.timestamp("us")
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


def iso_dates(texts: pa.Array) -> pa.Array | None:
    """Convert ISO 8601 dates that all have a zone, or all have none."""
    for arrow_type in (TIMESTAMP, pa.timestamp("us", "UTC")):
        is_likely = cast(texts[:_TRIAL_CELLS], arrow_type) is not None
        if is_likely and (dates := cast(texts, arrow_type)) is not None:
            return dates.cast(TIMESTAMP)
    return None


def may_need_order(cells: pa.Array) -> bool:
    """Tell whether any date starts like 01/02/2024."""
    return bool(pc.match_substring_regex(cells, r"^\s*\pN\pN?[-/]").true_count)


def numeric_dates(texts: pa.Array, order: str | None) -> pa.Array | None:
    """Convert dates such as 31.01.2024 or 1/31/2024 9:30, by rewriting them as ISO 8601."""
    dates = iso_dates(texts)
    day_first, month_first = r"\3-\2-\1", r"\3-\1-\2"
    rewritings = {r"\.": day_first}
    if order:
        rewritings["[-/]"] = day_first if order == "dmy" else month_first
    for mark, iso in rewritings.items():
        pattern = rf"^(\d\d?){mark}(\d\d?){mark}(\d{{4}})"
        if dates is None and pc.match_substring_regex(texts.drop_null()[:1], pattern).true_count:
            turned = pc.replace_substring_regex(texts, pattern, iso, max_replacements=1)
            dates = iso_dates(turned)
            if dates is None and not contains(turned, "."):
                dates = iso_dates(pc.replace_substring_regex(turned, r"\b(\d)\b", r"0\1"))
    return dates


def may_respell(texts: pa.Array, keys: list[str]) -> pa.Array:
    """Mark every cell whose folded form could be one of `keys`, and few others."""
    stems = pa.array([key.rstrip(".") for key in keys], pa.string())
    is_known = pc.is_in(pc.ascii_rtrim(pc.ascii_lower(texts), "."), stems)
    return pc.or_(is_known, pc.match_substring_regex(texts, "[^ -~]|  ").fill_null(False))
