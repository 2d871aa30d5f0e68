"""Dates and numbers, whose spelling can have two meanings: 01/02/2024, and 1,234.

Each reader returns the standard text under both conventions, or None where a convention cannot
read the value. The first convention is month first, or the decimal point.
"""

import re
import warnings
from collections import Counter
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from matching.fields.text import null_where, replace

Readings = tuple[str | None, str | None]

# The days from 1927 to 2119 as spreadsheets number them, perhaps with a time of day.
SERIAL_DATE = r"^\s*[1-7][0-9]{4}([.,][0-9]+)?\s*$"

_TIME = r"(?:[ t]+(\d{1,2}:\d\d.*))?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/. 年] ?(\d\d?)[-/. 月] ?(\d\d?)[日.]?{_TIME}", re.ASCII)
_COMPACT = re.compile(rf"(\d{{4}})(\d\d)(\d\d){_TIME}", re.ASCII)
_YEAR_LAST = re.compile(rf"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{{4}}|\d\d){_TIME}", re.ASCII)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = re.compile("|".join(_MONTHS))
_MONTH = rf"(?P<month>{_MONTH_NAME.pattern})"
_DAY_THEN_NAME = re.compile(rf"(?P<day>\d\d?)[- ]{_MONTH}[- ](?P<year>\d{{4}})", re.ASCII)
_NAME_THEN_DAY = re.compile(rf"{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})", re.ASCII)
# Days that every year has.
_ISO_DAY = (
    r"[1-9]\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])"
    r"|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
)
_ISO_TIME = r"(?:[ t](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)?"
# Fixed, so that a value means the same in every year that it is read.
_FIRST_YEAR_OF_TWO_DIGITS = 1940
_FIRST_YEAR = 1000
_LONGEST = 64
# Fixed, so that a zone's name means the same in every year that it is read.
_WINTER_AND_SUMMER = (datetime(2024, 1, 15), datetime(2024, 7, 15))

# Between digits a space or an apostrophe only groups thousands: "12 34" is no number.
_DECORATION = re.compile(r"[$€£¥₹]|(?<!\d)\s|\s(?!\d)|[\s'](?=\d{3}(?!\d))")
_PLAIN_NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:G\d{2,3})*G\d{3})(?:M\d*)?|M\d+)(?:e[+-]?\d{1,2})?"
_POINT_NUMBER = re.compile(_PLAIN_NUMBER.replace("G", ",").replace("M", r"\."), re.ASCII)
_COMMA_NUMBER = re.compile(_PLAIN_NUMBER.replace("G", r"\.").replace("M", ","), re.ASCII)


def iso_dates(folded: pa.Array) -> pa.Array:
    """`read_date` for the commonest spelling, with no Python call for a value; else null."""
    return pc.utf8_slice_codeunits(_iso(folded), 0, len("2000-01-01"))


def iso_moments(folded: pa.Array) -> pa.Array:
    """`read_moment` for the commonest spelling; else null."""
    return replace(pc.replace_substring(pc.ascii_upper(_iso(folded)), " ", "T"), "T00:00:00$")


def _iso(folded: pa.Array) -> pa.Array:
    return null_where(
        folded, pc.invert(pc.match_substring_regex(folded, f"^{_ISO_DAY}{_ISO_TIME}$"))
    )


@lru_cache(maxsize=1 << 17)
def read_date(text: str) -> Readings:
    first, second = (moment.date().isoformat() if moment else None for moment in _moments(text))
    return first, second


@lru_cache(maxsize=1 << 16)
def read_number(text: str) -> Readings:
    bare = _DECORATION.sub("", text).replace("−", "-")
    if bare.startswith("(") and bare.endswith(")"):
        bare = f"-{bare[1:-1]}"
    elif bare.endswith("-"):  # As ledgers write it.
        bare = f"-{bare[:-1]}"
    if len(bare) > _LONGEST:
        return None, None
    by_point = _POINT_NUMBER.fullmatch(bare) and bare.replace(",", "")
    by_comma = _COMMA_NUMBER.fullmatch(bare) and bare.replace(".", "").replace(",", ".")
    return _plain_number(by_point), _plain_number(by_comma)


def read_integer(text: str) -> Readings:
    first, second = (
        None if not number or "." in number else number for number in read_number(text)
    )
    return first, second


@lru_cache(maxsize=1 << 16)
def read_moment(text: str) -> Readings:
    """A time as text that sorts in time order; a plain number, such as a version, stays one."""
    if text.isascii() and text.isdigit():
        return (read_date(text)[0] or text,) * 2 if len(text) == 8 else (text, text)
    first, second = _moments(text)
    return _in_utc(first), _in_utc(second)


def read_sortable(text: str) -> Readings:
    """A number or a time where the text is one, else the text."""
    for readings in (read_number(text), read_moment(text)):
        if any(readings):
            return readings
    return text, text


def _plain_number(text: str | None) -> str | None:
    if not text:
        return None
    plain = f"{Decimal(text):f}"
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return "0" if plain == "-0" else plain


def _in_utc(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    if moment.tzinfo and moment.year < datetime.max.year:
        moment = moment.astimezone(timezone.utc)
    return moment.replace(tzinfo=None).isoformat().removesuffix("T00:00:00")


def _moments(text: str) -> tuple[datetime | None, datetime | None]:
    if len(text) > _LONGEST:
        return None, None
    if found := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return (_moment(*found.groups()),) * 2
    if found := _YEAR_LAST.fullmatch(text):
        one, other, year, time = found.groups()
        return _moment(year, one, other, time), _moment(year, other, one, time)
    if found := _DAY_THEN_NAME.fullmatch(text) or _NAME_THEN_DAY.fullmatch(text):
        month = str(_MONTHS.index(found["month"]) + 1)
        return (_moment(found["year"], month, found["day"], None),) * 2
    return (_spelled_moment(text) if _MONTH_NAME.search(text) else None,) * 2


def _moment(year: str, month: str, day: str, time: str | None) -> datetime | None:
    try:
        date = datetime(
            _full_year(int(year)) if len(year) == 2 else int(year), int(month), int(day)
        )
        if date.year < _FIRST_YEAR:
            return None
        return _at_time(date, time) if time else date
    except (ValueError, ArithmeticError):
        return None


def _at_time(date: datetime, time: str) -> datetime:
    try:
        return datetime.fromisoformat(f"{date.date()}T{time.upper()}")
    except ValueError:
        return _parse(time, date)


def _spelled_moment(text: str) -> datetime | None:
    """A date with its month in words. Two defaults show up a missing day or year."""
    try:
        one, other = (_parse(text, datetime(year, 1, day)) for year, day in ((2000, 1), (2004, 2)))
    except (ValueError, ArithmeticError):
        return None
    return one if one == other and one.year >= _FIRST_YEAR else None


def _full_year(year: int) -> int:
    return _FIRST_YEAR_OF_TWO_DIGITS + (year - _FIRST_YEAR_OF_TWO_DIGITS) % 100


class _FixedCentury(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year >= 100 or century_specified else _full_year(year)


_SPELLING = _FixedCentury()


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """Left to itself, the parser knows the name of this machine's zone and of no other."""
    return _zone_seconds().get(zone) if zone and seconds is None else seconds


@cache
def _zone_seconds() -> dict[str | None, int]:
    """East of UTC. A name with several meanings has that of most zones, but IST is India's."""
    zones = map(ZoneInfo, sorted(available_timezones()))
    times = (day.replace(tzinfo=zone) for zone in zones for day in _WINTER_AND_SUMMER)
    meanings = Counter((one.tzname(), one.utcoffset() or timedelta()) for one in times)
    found = {name: offset for (name, offset), _ in reversed(meanings.most_common())}
    found["IST"] = timedelta(hours=5.5)
    return {name: int(offset.total_seconds()) for name, offset in found.items()}


def _parse(text: str, default: datetime) -> datetime:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A warning would carry the value into a log.
        moment = parser.parse(text.upper(), _SPELLING, default=default, tzinfos=_offset)
    moment.utcoffset()  # Raises for an offset of a day or more, which the parser lets through.
    return moment
