"""A pair's ids in one cell that a spreadsheet leaves alone, as it does not leave 007 or 3-1."""

import math
import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

EXACT_IDS = "exact_ids"

_START = "ids:"
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_OR_TIME = re.compile(rf"\d+([-/.: ]\d+)+|(\d+[-/. ]?)?{_MONTH}[-/. ]?\d*", re.IGNORECASE)
# A spreadsheet shows a longer number with an exponent, and may save only what it shows.
_DIGITS_SHOWN = 11


def pack(parts: Sequence[str]) -> str:
    """Of the left source and id, and the right source and id. A source may be empty."""
    return _START + "/".join(quote(part, safe="") for part in parts)


def unpack(cell: str) -> list[str] | None:
    parts = cell.strip().removeprefix(_START).split("/")
    is_whole = cell.strip().startswith(_START) and len(parts) == 4
    return list(map(unquote, parts)) if is_whole else None


def may_become(exact: str, shown: str) -> bool:
    """Whether exporting `exact`, and opening and saving it in a spreadsheet, can give `shown`."""
    exact, shown = (one.strip().lstrip("'").strip().casefold() for one in (exact, shown))
    if exact == shown:
        return True
    if not exact.isascii():  # It may have been saved in another encoding.
        return not shown.isascii() or "?" in shown
    if _NUMBER.fullmatch(exact) and _NUMBER.fullmatch(shown):
        is_rounded = "e" in shown or len(exact) > _DIGITS_SHOWN
        numbers = (float(one.replace(",", ".")) for one in (exact, shown))
        return math.isclose(*numbers, rel_tol=0.01 * is_rounded)
    return bool(_DATE_OR_TIME.fullmatch(exact))
