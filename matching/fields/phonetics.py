"""Phonetic codes, word by word. A word that a code cannot spell stands for itself."""

from collections.abc import Callable
from functools import lru_cache

import jellyfish
from doublemetaphone import doublemetaphone


def _by_word(encode: Callable[[str], str]) -> Callable[[str], str]:
    @lru_cache(maxsize=1 << 16)
    def code(text: str) -> str:
        return " ".join(
            (word.isascii() and word.isalpha() and encode(word)) or word for word in text.split(" ")
        )

    return code


CODES: dict[str, Callable[[str], str]] = {
    "soundex": _by_word(jellyfish.soundex),
    "metaphone": _by_word(jellyfish.metaphone),
    "double_metaphone": _by_word(lambda word: doublemetaphone(word)[0]),
    "nysiis": _by_word(jellyfish.nysiis),
}

alternate_metaphone = _by_word(lambda word: doublemetaphone(word)[1] or doublemetaphone(word)[0])
