"""Names that stand in for a real one: Unknown Male, Test Test, Baby Girl A.

Male and Test are real surnames, so a name is stock only if all its words are. Input is folded.
"""

import re
from functools import lru_cache

import pyarrow as pa

from matching.fields.grammar import plain
from matching.fields.locales import Locales, knowledge
from matching.fields.text import map_values

# The letter or number of one of several newborns.
_MARK = "[a-d1-9]"


def any_of(section: str, locales: Locales) -> str:
    """A pattern for the entries of a section, as standard values spell them."""
    entries = {" ".join(plain(entry, "").split()) for entry in knowledge(locales)[section]}
    return f"(?:{'|'.join(sorted(entries, key=lambda entry: (-len(entry), entry)))})"


@lru_cache(maxsize=16)
def stock_name(locales: Locales) -> str:
    """A pattern. It takes two stock words, as J Male is a person and Store 12 may be a shop."""
    word, newborn = any_of("stock_words", locales), any_of("newborns", locales)
    return (
        rf"^(?:{word}(?: {word})+(?: [a-z]| ?\d+)?|{any_of('no_names', locales)}"
        rf"|{newborn}(?: ?{_MARK})?(?: [^ ]+){{0,2}})$"
    )


@lru_cache(maxsize=16)
def stock_start(locales: Locales) -> str:
    """A pattern for the given names with which a stock name can begin."""
    sections = ("stock_words", "newborns", "no_names")
    entries = (entry for section in sections for entry in knowledge(locales)[section])
    starts = sorted({plain(entry, "").split()[0] for entry in entries})
    return rf"^(?:{'|'.join(starts)})(?:\d| |$)"


def newborn_marks(names: pa.Array, locales: Locales) -> pa.Array:
    """What tells newborn twins apart: "f a" for Baby Girl A. Null for other stock names."""
    is_newborn = re.compile(any_of("newborns", locales)).match
    genders = {
        plain(word, ""): sex for word, sex in knowledge(locales)["genders"].items() if word[1:]
    }

    def mark(name: str) -> str | None:
        words = re.findall(r"\d|[^\d ]+", name) if is_newborn(name) else []
        found = [
            sex for word, sex in genders.items() if re.search(rf"\b(?:baby)?{word}(?![a-z])", name)
        ]
        found += [word for word in words if re.fullmatch(_MARK, word)]
        return " ".join(found) if words and found else None

    return map_values(names, mark)
