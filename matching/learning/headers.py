"""What a column's name suggests. These are hints: the values must fit them."""

import re
from functools import cache
from itertools import accumulate

from matching.learning.column_values import folded, listed

# A listed word of this length counts anywhere in a header, and one of the next at the end of a
# word, as in "homephone". A shorter one must stand alone, and "=last" is a whole header.
_MIN_INNER, _MIN_ENDING = 6, 4


def header_words(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", header)
    return re.findall(r"[^\W\d_]+|\d+", folded(spaced))


@cache
def header_hints(header: str) -> frozenset[str]:
    """The keys of the locales' `headers` that a header holds. A word within another is no hint."""
    words = header_words(header)
    squeezed, edges = "".join(words), {0, *accumulate(map(len, words))}
    found = []
    for phrase, hint in listed("headers").items():
        word = squeezed if phrase == f"={squeezed}" else phrase.replace(" ", "")
        start = squeezed.rfind(word)
        end = start + len(word)
        is_word = end in edges and (start in edges or len(word) >= _MIN_ENDING)
        if start >= 0 and (is_word or len(word) >= _MIN_INNER):
            found.append((set(range(start, end)), hint))
    return frozenset(hint for span, hint in found if not any(span < other for other, _ in found))
