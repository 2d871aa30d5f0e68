"""How alike two words of names are: one spelling of the other, a nickname, an initial, a slip."""

import re
from array import array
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
_REMEMBERED_WORDS = 1 << 18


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
    """Of words given as columns, which mean what the fields of `NameWord` do."""

    def __init__(
        self, texts: list[str], joined: list[str], lacks_vowels: np.ndarray, locales: Locales
    ) -> None:
        self._texts, self._lacks_vowels = np.array(texts, object), lacks_vowels
        self._lexicon = _lexicon(locales)
        own, whole = self._lexicon.keys(texts), self._lexicon.keys(joined)
        self.lengths, self.first_letters, self._letters = own.length, own.first, own.letters
        self._sound, self._stem, self._bare = own.listed_sound, own.stem, own.bare
        self._whole, self._joined_sound = whole.text, whole.sound
        self._consonants, self._romanized = whole.consonants, own.romanized
        self._given_name, self.is_known = own.given_name, own.given_name >= 0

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
        known = self.is_known[a] * 1 + self.is_known[b]
        transcribed = unvowelled | (
            same(self._romanized) & (shorter >= _MIN_ROMANIZED) & (known < 2)
        )
        as_other = np.select(
            [same(self._whole), spelled_alike, is_near | transcribed], [1, SPELLING, SLIP], 0.0
        )
        is_replaced = (shorter == longer) & ~self.are_anagrams(a, b)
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
                self._lexicon.are_nicknames(self._given_name[a], self._given_name[b]),
                is_near & may_be_another & ~transcribed,
            ],
            [as_other, NICKNAME, DOUBTFUL],
            as_other,
        )
        initial = INITIAL * ((shorter == 1) & same(self.first_letters))
        return np.maximum(as_given, initial), np.maximum(as_other, initial)

    def are_anagrams(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Two swapped letters are a slip, where one changed letter may make another name."""
        return np.asarray(self._letters[a] == self._letters[b])


class _Keys(NamedTuple):
    """What is compared of words. Texts are given as hashes. `given_name` is -1 if not listed."""

    length: np.ndarray
    first: np.ndarray
    letters: np.ndarray
    given_name: np.ndarray
    text: np.ndarray
    sound: np.ndarray
    listed_sound: np.ndarray
    stem: np.ndarray
    bare: np.ndarray
    consonants: np.ndarray
    romanized: np.ndarray


class _Lexicon:
    """Every batch has much the same words, so their keys are kept, packed for NumPy to read."""

    def __init__(self, locales: Locales) -> None:
        known, listed = nicknames(locales), knowledge(locales)["spellings"].items()
        self._spellings = {
            _sound(fold_text(one)): _sound(fold_text(usual)) for one, usual in listed
        }
        self._numbers = numbers = {name: number for number, name in enumerate(known)}
        self._nicknames = np.sort(
            [numbers[one] * len(numbers) + numbers[other] for one in known for other in known[one]]
        )
        self._packed = lru_cache(maxsize=_REMEMBERED_WORDS)(self._pack)

    def keys(self, texts: list[str]) -> _Keys:
        rows = np.frombuffer(b"".join(map(self._packed, texts)), np.int64)
        return _Keys(*rows.reshape(-1, len(_Keys._fields)).T)

    def are_nicknames(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        found = np.minimum(a, b) >= 0
        pairs = a[found] * len(self._numbers) + b[found]
        found[found] = (
            self._nicknames.take(self._nicknames.searchsorted(pairs), mode="clip") == pairs
        )
        return np.asarray(found)

    def _pack(self, text: str) -> bytes:
        sound = _sound(text)
        forms = (
            text,
            sound,
            self._spellings.get(sound, sound),
            _GENDER_ENDING.sub("", sound),
            _UMLAUT.sub("", text),
            _VOWELS.sub("", sound),
            sound[:-1].translate(_CLOSE_VOWELS) + sound[-1:].replace("q", "k"),
        )
        letters = sum([ord(letter) ** 2 for letter in text])
        numbers = len(text), ord(text[0]), letters, self._numbers.get(text, -1)
        return array("q", (*numbers, *map(hash, forms))).tobytes()


_lexicon = lru_cache(maxsize=16)(_Lexicon)


def _sound(text: str) -> str:
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text
