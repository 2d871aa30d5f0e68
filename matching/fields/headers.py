"""What a column's name says, by the words of the locales."""

import re
from functools import lru_cache
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.locales import Locales, knowledge
from matching.fields.phrases import pattern, plain_words
from matching.fields.text import fold_text, matches

# Headers run these together with other words, as in DONOTEMAIL and isdeceased.
_JOINED = ("negations", "channels", "mailings", "flag_words")
_NEW_WORD = re.compile(
    r"(?<=[a-zà-ÿ])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=\D)|(?<=\D)(?=\d)"
)
# A listed word of this length counts within a longer one, and one of the next at the end of a
# longer one, as in "homephone". Others must stand alone, and "=last" is a whole header.
_MIN_INNER, _MIN_ENDING = 6, 4


def header_words(header: str) -> list[str]:
    """Its plain words and numbers: "AddressLine2" has address, line and 2."""
    return str(plain_words(pa.array([_NEW_WORD.sub(" ", header)]))[0].as_py()).split()


@lru_cache(maxsize=4096)
def header_hints(header: str) -> frozenset[str]:
    """What the column may hold, as keys of the locales' `headers`. Its values must still fit.

    Where one listed word lies within another, only the longer counts.
    """
    words = header_words(header)
    squeezed, edges = "".join(words), {0, *accumulate(map(len, words))}
    found = []
    for listed, hint in knowledge()["headers"].items():
        phrase = fold_text(listed)
        word = squeezed if phrase == f"={squeezed}" else phrase.replace(" ", "")
        start = squeezed.rfind(word)
        end = start + len(word)
        is_within = not edges.intersection(range(start + 1, end))
        is_ending = end in edges and len(word) >= _MIN_ENDING and " " not in phrase
        is_long = len(word) >= _MIN_INNER and (is_within or start in edges)
        if start >= 0 and ({start, end} <= edges or is_long or (is_ending and is_within)):
            found.append((set(range(start, end)), hint))
    return frozenset(hint for span, hint in found if not any(span < other for other, _ in found))


class Header:
    """Searches a column's name for the entries of the locales' sections. Digits are ignored."""

    def __init__(self, name: str, locales: Locales = ()) -> None:
        self._locales = locales
        self.words = [word for word in header_words(name) if not word.isdigit()]

    def has(self, *sections: str, after: str = "") -> bool:
        """`after` is a pattern for what must come just before the entry."""
        joined, wanted = pattern(self._locales, *_JOINED), pattern(self._locales, *sections)
        return self._matches(f"(?:^| ){joined}*{after}{wanted}{joined}*(?: |$)", wanted)

    def denies(self, *sections: str, at_once: bool = False) -> bool:
        """Whether a negation comes before such an entry."""
        between = " ?" if at_once else f"{pattern(self._locales, *_JOINED)}*(?: (?:.* )?)?"
        return self.has(*sections, after=pattern(self._locales, "negations") + between)

    def has_only(self, *sections: str) -> bool:
        """Whether it has nothing but such entries, and small words such as "is" and "flag"."""
        entry = pattern(self._locales, "flag_words", *sections)
        return self._matches(f"^(?:{entry} ?)+$", f"^{entry}")

    def _matches(self, regex: str, needed: str) -> bool:
        """Arrow's patterns never backtrack, as Python's would on these. But it compiles them at
        every call, so it gets only the few headers that hold what is `needed`.
        """
        text = pa.array([" ".join(self.words)])
        return bool(matches(text, needed)[0] and pc.match_substring_regex(text, regex).true_count)
