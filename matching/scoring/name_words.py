"""How alike two words of names are: one spelling of the other, a nickname, an initial, a slip."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from nicknames import NickNamer
from rapidfuzz import process
from rapidfuzz.distance import OSA

from matching.fields.locales import Locales, knowledge
from matching.fields.text import fold_text

SPELLING, NICKNAME, SLIP, INITIAL = 0.98, 0.94, 0.92, 0.88
# Close, but as likely a relative's name as a slip: Daniel and Daniela, Rajesh and Ramesh.
DOUBTFUL = 0.75

# What one sound comes to in different languages and romanizations, in the order of use.
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"y|\Bj|^j(?=u)", "i"),
        (r"(?<=[fpmt])io(?=[dtnm])", "e"),  # The Russian ё of Fyodor and Fedor.
        ("x", "ks"),
        ("w", "v"),
        ("ph", "f"),
        ("z", "s"),
        ("ou", "u"),
        ("sch", "sh"),
        (r"(?<=t)h|k(?=h)|t(?=ch)|(?<=a)h$|i(?=e.)", ""),
        (r"c(?![hei])", "k"),
        (r"(.)\1+", r"\1"),
    )
]
_UMLAUT = re.compile("(?<=[aou])e")
# Romanizations of one name differ in these vowels, though not at its end: Tariq and Tarek.
_CLOSE_VOWELS = str.maketrans("eoq", "iuk")
_GENDER_ENDING = re.compile("[aeo]$")
_VOWELS = re.compile("[aeiouvhj]")
# The least length at which a word can differ by one edit, or by two, and still be the same word.
_ONE_EDIT, _TWO_EDITS = 4, 9
# In a shorter name, another vowel is as likely another name: Lina and Lena.
_MIN_ROMANIZED = 5


class NameWord(NamedTuple):
    """`joined` has the particles before it: kolk and vanderkolk. Some scripts omit vowels."""

    text: str
    joined: str
    lacks_vowels: bool = False


@cache
def nickname_pairs() -> tuple[tuple[str, str], ...]:
    """English names, each with each of its nicknames."""
    lookup = NickNamer().nickname_lookup
    return tuple((name, nickname) for name, short in lookup.items() for nickname in short)


@lru_cache(maxsize=16)
def nicknames(locales: Locales) -> dict[str, set[str]]:
    """For each given name that is known, the names that can stand for it."""
    groups: dict[str, list[str]] = {}
    for name, standard in knowledge(locales)["nicknames"].items():
        groups.setdefault(standard, []).append(fold_text(name))
    listed = [pair for group in groups.values() for pair in combinations(group, 2)]
    known: dict[str, set[str]] = {}
    for one, other in (*nickname_pairs(), *listed):
        known.setdefault(one, set()).add(other)
        known.setdefault(other, set()).add(one)
    return known


class WordComparer:
    def __init__(self, words: Sequence[NameWord], locales: Locales) -> None:
        texts = [word.text for word in words]
        self._texts = np.array(texts, object)
        self.lengths = np.array([len(text) for text in texts], np.int32)
        self.first_letters = np.array([ord(text[0]) for text in texts], np.int32)
        self._lacks_vowels = np.array([word.lacks_vowels for word in words], bool)
        keys = np.array([_keys(word) for word in words], object).reshape(-1, 7)
        spellings = _listed_spellings(locales)
        keys[:, 1] = [spellings.get(sound, sound) for sound in keys[:, 1]]
        codes = pd.factorize(keys.ravel())[0].reshape(keys.shape).T
        self._whole, self._sound, self._joined_sound, self._stem, self._bare = codes[:5]
        self._consonants, self._romanized = codes[5:]
        known = nicknames(locales)
        self._is_known = np.array([text in known for text in texts], bool)
        number = {text: index for index, text in enumerate(texts)}
        self._text = np.array([number[text] for text in texts], np.int64)
        self._nicknames = np.array(
            [
                index * len(texts) + number[other]
                for text, index in number.items()
                for other in known.get(text, ())
                if other in number
            ],
            np.int64,
        )

    def similarities(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each pair of words, as given names and as any other words."""
        count = len(self._texts)
        places, pairs = pd.factorize((a.astype(np.int64) * count + b).ravel())
        as_given, as_other = self._of_distinct_pairs(*np.divmod(pairs, count))
        return as_given[places].reshape(a.shape), as_other[places].reshape(a.shape)

    def _of_distinct_pairs(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def same(codes: np.ndarray) -> np.ndarray:
            return np.asarray(codes[a] == codes[b])

        shorter = np.minimum(self.lengths[a], self.lengths[b])
        longer = np.maximum(self.lengths[a], self.lengths[b])
        spelled_alike = (shorter > 1) & (
            same(self._sound)
            | (self._sound[a] == self._joined_sound[b])
            | (self._joined_sound[a] == self._sound[b])
        )
        unvowelled = (self._lacks_vowels[a] != self._lacks_vowels[b]) & same(self._consonants)
        edits = process.cpdist(
            self._texts[a].tolist(), self._texts[b].tolist(), scorer=OSA.distance, score_cutoff=2
        )
        is_near = ((edits == 1) & (longer >= _ONE_EDIT)) | ((edits == 2) & (shorter >= _TWO_EDITS))
        is_near |= same(self._bare) & (shorter >= _ONE_EDIT)
        known = self._is_known[a] * 1 + self._is_known[b]
        transcribed = unvowelled | (
            same(self._romanized) & (shorter >= _MIN_ROMANIZED) & (known < 2)
        )
        as_other = np.select(
            [same(self._whole), spelled_alike, is_near | transcribed], [1, SPELLING, SLIP], 0.0
        )
        is_replaced = (shorter == longer) & ~self.are_anagrams(a, b, is_near)
        may_be_another = (
            (known == 2)
            | same(self._stem)
            | (is_replaced & (~same(self.first_letters) | (known == 0)))
            | (same(self._bare) & (known > 0))  # The ae of Michael is no umlaut.
            | ((longer == _ONE_EDIT) & (known == 0))
        )
        as_given = np.select(
            [
                as_other > SLIP,
                np.isin(self._text[a] * len(self._texts) + self._text[b], self._nicknames),
                is_near & may_be_another & ~transcribed,
            ],
            [as_other, NICKNAME, DOUBTFUL],
            as_other,
        )
        initial = INITIAL * ((shorter == 1) & same(self.first_letters))
        return np.maximum(as_given, initial), np.maximum(as_other, initial)

    def are_anagrams(self, a: np.ndarray, b: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Two swapped letters are a slip, where one changed letter may make another name."""
        words = np.unique(np.concatenate([a[among], b[among]]))
        sums = np.zeros(len(self._texts), np.int64)
        sums[words] = [sum(ord(letter) ** 2 for letter in text) for text in self._texts[words]]
        return np.asarray(sums[a] == sums[b])


@lru_cache(maxsize=1 << 17)
def _keys(word: NameWord) -> tuple[str, ...]:
    sound = _sound(word.text)
    joined_sound = sound if word.joined == word.text else _sound(word.joined)
    stem, bare = _GENDER_ENDING.sub("", sound), _UMLAUT.sub("", word.text)
    romanized = sound[:-1].translate(_CLOSE_VOWELS) + sound[-1:].replace("q", "k")
    return word.joined, sound, joined_sound, stem, bare, _VOWELS.sub("", joined_sound), romanized


@lru_cache(maxsize=16)
def _listed_spellings(locales: Locales) -> dict[str, str]:
    listed = knowledge(locales)["spellings"].items()
    return {_sound(fold_text(name)): _sound(fold_text(usual)) for name, usual in listed}


def _sound(text: str) -> str:
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text
