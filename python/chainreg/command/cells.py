"""How people write one number, date or time of day. `columns` decides which a column holds."""

import re
import unicodedata
from datetime import datetime, timedelta

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"}
    | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "."}
)
"""In lower case."""

BOOLEANS = {"true": 1.0, "false": 0.0}

AMBIGUOUS_NUMBER = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
"""1.234 and 1,234 are each either about one or about a thousand."""

_CURRENCY = "[$€£¥₹₩₽]"
_UNIT = "[km]g|[kcm]m|[mn]s|min|[kMG]Wh?|[kKMGT]i?B|[kMG]?Hz|h?Pa|lbs?|ft|mph|km/h|m/s|m[lL]"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?P<exponent>[eE][-+]?\d+)?(?P<trailing>-)?"
    rf"(?P<after> ?(?:{_CURRENCY}|%|°[CF]?|{_UNIT})| [^\W\d][\w/]{{0,5}})?(?(open)\))",
)
_GROUPED = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:(?:{re.escape(other)}\d\d)*{re.escape(other)}\d{{3}}"
        rf"|(?:[{other}' ]\d{{3}})+))(?:{re.escape(mark)}(\d*))?"
    )
    for mark, other in (".,", ",.")
}
_LOOKALIKES = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)
_INFINITIES = {"inf", "infinity", "\N{INFINITY}"}
_FORMULA_ERROR = re.compile(r"#(?:[A-Z/0]+[!?]|##+)")  # #DIV/0!, or a cell too narrow

_MONTHS = "january february march april may june july august september october november december"
_CLOCK = (
    r"(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]m)?"
)
# A name such as CST does not tell the offset, so only the clock is read.
_ZONE = (
    r" ?(?:z|utc|gmt|[a-z]{1,3}t|msk)??"
    r"(?: ?(?P<east>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?"
)
_TIME = re.compile(rf"(?:(?P<days>\d{{1,5}}) days?,? )?{_CLOCK}", re.IGNORECASE)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_MONTH = rf"(?P<name>{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in _MONTHS.split())}|sept)\.?"
_DATES = [
    re.compile(rf"{_WEEKDAY}{day}(?:(?:[t_]|(?<=\d{{4}}):|,? +){_CLOCK}{_ZONE})?", re.IGNORECASE)
    for day in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<next>\d\d?)(?P=mark){_YEAR}",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        rf"(?P<day>\d\d?)(?:\.|st|nd|rd|th)?[-/ ](?P<name>[^\W\d]{{3,9}})\.?[-/ ]{_YEAR}",
        rf"{_MONTH} +(?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
        rf"{_MONTH}[- ](?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[- ]{_MONTH}",
        r"(?P<year>(?:19|20)\d\d)[- ]?(?:q(?P<quarter>[1-4])|w(?P<week>[0-5]\d))",
        r"q(?P<quarter>[1-4])[-/ ](?P<year>(?:19|20)\d\d)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>0[1-9]|1[0-2])",
        r"(?P<month>0[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
    )
]
_DATES.append(  # as C and the date command write it
    re.compile(
        rf"{_WEEKDAY}{_MONTH} +(?P<day>\d\d?) {_CLOCK}{_ZONE} (?P<year>\d{{4}})", re.IGNORECASE
    )
)
_SERIAL = re.compile(r"[2-5]\d{4}([.,]\d+)?")
_SERIAL_ORIGIN = datetime(1899, 12, 30)
_COMPACT_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)")


def _plain(text: str) -> str:
    """Replace full-width digits, no-break spaces and typographic signs; 10² is not 102."""
    if text.isascii() or any(c.isdigit() and not c.isdecimal() for c in text):
        return text
    return unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)


def shape(text: str) -> str:
    """Tell what a cell looks like: "number", "boolean", "date", "time" or "category"."""
    text = _plain(text)
    if text.lower() in BOOLEANS:
        return "boolean"
    if _match_date(text):
        return "date"
    if _TIME.fullmatch(text):
        return "time"
    is_number = decimal_marks(text) or _is_infinite(text)
    return "number" if is_number or _FORMULA_ERROR.fullmatch(text) else "category"


def _is_infinite(text: str) -> bool:
    return text.lstrip("+-").lower() in _INFINITIES


def decimal_marks(text: str) -> list[str]:
    """List the decimal marks under which a cell is a number."""
    match = _NUMBER.fullmatch(_plain(text))
    return [mark for mark in ".," if match and _GROUPED[mark].fullmatch(match["digits"])]


def unit_of(text: str) -> str:
    """Return the currency, percent sign or unit that a number carries, if any."""
    match = _NUMBER.fullmatch(_plain(text))
    return _unit(match) if match else ""


def _unit(match: re.Match[str]) -> str:
    return (match["before"] or "") + (match["after"] or "").strip()


def parse_number(text: str, mark: str, unit: str) -> float:
    """Read a number; a ValueError completes a sentence about the cell."""
    match = _NUMBER.fullmatch(_plain(text))
    if not match:
        raise ValueError(f"is not a {'finite ' * _is_infinite(text)}number")
    digits = _GROUPED[mark].fullmatch(match["digits"])
    if not digits:
        raise ValueError(f"is not a number with the decimal mark {mark!r} of its column")
    if _unit(match) != unit and (_unit(match) or unit == "%"):
        raise ValueError(
            f"is not a number in {unit!r}" if unit else "is not a plain number like the others"
        )
    signs = [sign for sign in match.group("open", "sign", "inner", "trailing") if sign]
    if len(signs) > 1:
        raise ValueError("is not a number")
    whole = re.sub(r"\D", "", digits[1])
    exponent = int((match["exponent"] or "e0")[1:]) - 2 * (unit == "%")
    value = float(f"{whole}.{digits[2] or 0}e{exponent}")
    return -value if signs and signs != ["+"] else value


def parse_boolean(text: str) -> float:
    """Read true or false as 1 or 0, which is how a learner takes a boolean."""
    if text in ("0", "1"):
        return float(text)
    if (value := BOOLEANS.get(_plain(text).lower())) is None:
        raise ValueError("is neither true nor false")
    return value


def parse_time(text: str) -> float:
    """Read a time of day, or a duration, as seconds."""
    match = _TIME.fullmatch(_plain(text))
    if not match:
        raise ValueError("is not a time")
    return (timedelta(int(match["days"] or 0)) + _since_midnight(match.groupdict())).total_seconds()


def _since_midnight(parts: dict[str, str]) -> timedelta:
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    seconds = 3600 * hour + 60 * int(parts["minute"] or 0) + int(parts["second"] or 0)
    return timedelta(0, seconds, int((parts["fraction"] or "").ljust(6, "0")[:6]))


def _match_date(text: str) -> dict[str, str] | None:
    for pattern in _DATES:
        if match := pattern.fullmatch(text):
            return match.groupdict()
    return None


def date_order(text: str) -> str | None:
    """Return "dmy" or "mdy" if the cell can be read in only that order."""
    parts = _match_date(_plain(text))
    if not parts or "first" not in parts or _may_start_with_year(parts):
        return None
    return "dmy" if int(parts["first"]) > 12 else "mdy" if int(parts["next"]) > 12 else None


def _may_start_with_year(parts: dict[str, str]) -> bool:
    """24-01-15 is as likely 2024 as 2015."""
    return parts["mark"] == "-" and len(parts["first"]) == len(parts["year"]) == 2


def is_numeric_date(text: str) -> bool:
    """Tell whether a number could be 20240131, or a spreadsheet's days from 1954 to 2064."""
    return bool(_SERIAL.fullmatch(text) or _COMPACT_DATE.fullmatch(text))


def parse_date(text: str, order: str | None) -> tuple[datetime, timedelta]:
    """Read a date with an optional time; return the local time and its offset from UTC."""
    if _SERIAL.fullmatch(text):
        since = timedelta(seconds=round(86400 * float(text.replace(",", "."))))
        return _SERIAL_ORIGIN + since, timedelta()
    compact = _COMPACT_DATE.fullmatch(text)
    parts = _match_date("-".join(compact.groups()) if compact else _plain(text))
    if not parts:
        raise ValueError("is not a date")
    if "first" in parts:
        parts |= _ordered(parts, order)
    if "name" in parts:
        start = parts["name"].lower()
        months = [i for i, name in enumerate(_MONTHS.split(), 1) if name.startswith(start)]
        if not months:
            raise ValueError("is not a date with an English month")
        parts["month"] = str(months[0])
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX has it
    offset = timedelta(hours=int(parts["hours"] or 0), minutes=int(parts["minutes"] or 0))
    try:
        clock = _since_midnight(parts)
        if clock > timedelta(days=1):
            raise ValueError
        return _first_day(year, parts) + clock, -offset if parts["east"] == "-" else offset
    except (ValueError, OverflowError):
        detail = f" in the order {order} of its column" if "first" in parts else ""
        raise ValueError(f"is not a date{detail}") from None


def _first_day(year: int, parts: dict[str, str]) -> datetime:
    if parts.get("week"):
        return datetime.fromisocalendar(year, int(parts["week"]), 1)
    month = 3 * int(parts["quarter"]) - 2 if parts.get("quarter") else int(parts["month"])
    return datetime(year, month, int(parts.get("day", 1)))


def _ordered(parts: dict[str, str], order: str | None) -> dict[str, str]:
    """Tell which number of a date such as 01/02/24 is which."""
    first, second, last = parts["first"], parts["next"], parts["year"]
    if order == "ymd" and len(last) == 2:
        return {"year": first.zfill(2), "month": second, "day": last}
    if order is None and _may_start_with_year(parts):
        raise ValueError("could have the year first or last: give --date-order dmy, mdy or ymd")
    if order in (None, "ymd") and int(first) != int(second):
        raise ValueError("could have the day or the month first: give --date-order dmy or mdy")
    return {"day": first, "month": second} if order == "dmy" else {"day": second, "month": first}
