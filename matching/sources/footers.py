"""A spreadsheet or a report may end in totals or a note, which are no records."""

import re
from collections.abc import Iterable, Iterator, Sequence

from matching.errors import MatchlakeError

_WORDS = "total(?:e|e?s|t)?|totaal|totaux|sum(?:me|m?a)?|gesamt|razem|count|average|итого|合计|合計"
_LABEL = re.compile(
    rf"\W*(?:grand |sub-?|gesamt)?"
    rf"(?:(?:{_WORDS})(?:[\W\d]|records|rows|g[eé]n[eé]ral)*|total \w[\w :]*)",
    re.IGNORECASE,
)
# Such as "1,204 rows" or "Exported by the CRM": a figure and a word, or three words.
_NOTE = re.compile(r"(?=.*[^\W\dA-Z_]{3})(?:(?=.*\d)\S+\s.*|\S+\s+\S+\s.*)", re.DOTALL)
_MIN_COLUMNS_OVER_A_NOTE = 3


def is_footer(cells: Sequence[str]) -> bool:
    """A word for "total" and after it only figures, or a phrase alone in the first column."""
    label, *others = [cell.strip() for cell in cells if cell.strip()] or [""]
    if not others and len(cells) >= _MIN_COLUMNS_OVER_A_NOTE and _NOTE.fullmatch(cells[0].strip()):
        return True
    has_words_alone = (any(map(str.isalpha, c)) and not any(map(str.isdigit, c)) for c in others)
    return bool(_LABEL.fullmatch(label)) and not any(has_words_alone)


def without_footer(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    waiting: list[list[str]] = []
    for cells in rows:
        waiting.append(cells)
        if not is_footer(cells):
            yield from waiting
            waiting = []


def footer_error(path: str, row: int) -> MatchlakeError:
    return MatchlakeError(
        f"{path}:{row}: the last row looks like a row of totals or a note, not a record. Remove "
        "it, or add --read footer=skip. If it is a record, add --read footer=keep."
    )
