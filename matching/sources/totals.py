"""A spreadsheet's last row may sum up the others, and is then no record."""

import re
from collections.abc import Sequence

_WORDS = "total(?:e|e?s|t)?|totaal|totaux|sum(?:me|m?a)?|gesamt|razem|итого|合计|合計"
_LABEL = re.compile(
    rf"\W*(?:grand |sub-?|gesamt)?(?:{_WORDS})(?:[\W\d]|records|rows|count|g[eé]n[eé]ral)*",
    re.IGNORECASE,
)


def is_totals_row(cells: Sequence[str]) -> bool:
    """A word for "total", and after it only figures."""
    label, *others = [cell.strip() for cell in cells if cell.strip()] or [""]
    has_words_alone = (any(map(str.isalpha, c)) and not any(map(str.isdigit, c)) for c in others)
    return bool(_LABEL.fullmatch(label)) and not any(has_words_alone)


def totals_warning(path: str, row: int) -> str:
    return (
        f"{path}: its last row, number {row}, looks like a row of totals, but is read as a "
        "record. If it is none, remove it."
    )
