"""Finds the locales' words in headers and in short values."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.locales import Locales, knowledge
from matching.fields.text import fold, fold_text, matches, remove, words

# Headers run these together with other words, as in DONOTEMAIL and isdeceased.
_JOINED = ("negations", "channels", "mailings", "flag_words")
_NEW_WORD = re.compile(r"(?<=[a-zà-ÿ])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|\d+")


@lru_cache(maxsize=256)
def pattern(locales: Locales, *sections: str) -> str:
    """Any entry of these sections. Its spaces are optional, and * stands for any letters."""
    entries = {fold_text(entry) for section in sections for entry in knowledge(locales)[section]}
    parts = (re.findall(r"(?:[^\W_]|\*)+", entry.replace("'", "")) for entry in sorted(entries))
    return f"(?:{'|'.join(' ?'.join(one).replace('*', '[^ ]*') for one in parts if one)})"


def plain_words(texts: pa.Array) -> pa.Array:
    return words(fold(texts))


def may_hold(texts: pa.Array, locales: Locales, *sections: str) -> np.ndarray:
    """A quick test that spares most texts the making of `plain_words`."""
    loose = pattern(locales, *sections).replace(" ?", "[^a-z]*")
    return matches(remove(fold(texts), "'"), loose)


def start_with(plain: pa.Array, locales: Locales, *sections: str) -> np.ndarray:
    """Small words may come first, as in "customer deceased"."""
    small = pattern(locales, "flag_words", "channels", "mailings")
    return matches(plain, f"^(?:{small} )*{pattern(locales, *sections)}(?: |$)")


class Header:
    """A column's name as plain words, without its digits."""

    def __init__(self, name: str, locales: Locales = ()) -> None:
        self._locales = locales
        self._plain = plain_words(pa.array([_NEW_WORD.sub(" ", name)]))
        self.words: list[str] = self._plain[0].as_py().split()

    def has(self, *sections: str, after: str = "") -> bool:
        """`after` is a pattern for what must come just before the entry."""
        joined, wanted = pattern(self._locales, *_JOINED), pattern(self._locales, *sections)
        return self._matches(f"(?:^| ){joined}*{after}{wanted}{joined}*(?: |$)")

    def denies(self, *sections: str, at_once: bool = False) -> bool:
        """Whether a negation comes before such an entry."""
        between = " ?" if at_once else f"{pattern(self._locales, *_JOINED)}*(?: (?:.* )?)?"
        return self.has(*sections, after=pattern(self._locales, "negations") + between)

    def has_only(self, *sections: str) -> bool:
        """Apart from small words."""
        return self._matches(f"^(?:{pattern(self._locales, 'flag_words', *sections)} ?)+$")

    def _matches(self, regex: str) -> bool:
        # Arrow's patterns never backtrack, as Python's would on these.
        return bool(pc.match_substring_regex(self._plain, regex)[0].as_py())
