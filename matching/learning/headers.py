"""What a column's name suggests. These are hints: the values must fit them."""

import re
from functools import cache
from itertools import accumulate

from matching.learning.column_values import folded, listed

# A listed word of this length counts within a longer one, and one of the next at the end of a
# longer one, as in "homephone". Others must stand alone, and "=last" is a whole header.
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
        is_within = not edges.intersection(range(start + 1, end))
        is_ending = end in edges and len(word) >= _MIN_ENDING and " " not in phrase
        is_long = len(word) >= _MIN_INNER and (is_within or start in edges)
        if start >= 0 and ({start, end} <= edges or is_long or (is_ending and is_within)):
            found.append((set(range(start, end)), hint))
    return frozenset(hint for span, hint in found if not any(span < other for other, _ in found))
