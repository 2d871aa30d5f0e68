"""Cells that hold more than one value: two addresses, two phones, a name and a birth name."""

import re
from functools import lru_cache

from matching.fields.locales import Locales, knowledge

# Quick tests for the few cells that need a closer look.
MAYBE_EMAILS, MAYBE_PHONES = r";|@[^@]*@", r"[;|\n]|\d(?:\D*\d){13}"

_ADDRESS = re.compile(r"""[^\s<>,;:|/()\[\]"@]+@[^\s<>,;:|/()\[\]"@]+""")
_BETWEEN_PHONES = re.compile(
    r"[,/&]|\s(?=\+)|(?<=\d{8})\s(?=\d{8})|\b(?!ext|poste|dw|durchwahl)[a-z]{2,}", re.IGNORECASE
)
# With fewer digits on either side, a slash or a comma is within one number.
_MIN_PHONE_DIGITS = 8


def emails_in(cell: str) -> list[str]:
    return _ADDRESS.findall(cell) or cell.split(";")


def phones_in(cell: str) -> list[str]:
    found = []
    for piece in re.split(r"[;|\n]", cell):
        start = 0
        for gap in _BETWEEN_PHONES.finditer(piece):
            sides = piece[start : gap.start()], piece[gap.end() :]
            if min(len(re.findall(r"\d", side)) for side in sides) >= _MIN_PHONE_DIGITS:
                found.append(sides[0])
                start = gap.end()
        found.append(piece[start:])
    return found


@lru_cache(maxsize=16)
def with_birth_name(locales: Locales) -> str:
    """A pattern with the text before a birth name, that name, and the text after it.

    A word that is a name too, such as Born, announces one only within brackets.
    """
    known = knowledge(locales)

    def any_of(words: set[str]) -> str:
        # Arrow and Python differ on the case of accented letters.
        return "|".join(re.sub(r"[^a-z ]", "[^ ]{1,2}", word) for word in sorted(words))

    words = set(known["birth_names"])
    start = rf"\s*[(\[]\s*(?:{any_of(words)})|,?\s+(?:{any_of(words - set(known['also_names']))})"
    return rf"(?i)^([^(\[]*[^\s,(\[])(?:{start})(?:[.:]\s*|\s+)([^\d,()\[\]]+)[)\]]?(,.*|\s.*)?$"
