"""Parsing many values at the cost of a few.

Each distinct word is looked up once, which gives its kinds: a title, a number, a street type. A
value's shape is the kinds of its words, and "12 Elm Road" has the shape of "7 Oak Lane". A grammar
arranges each distinct shape once, into a template for each part, and Arrow fills the templates in.
"""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.locales import Knowledge, Locales, knowledge
from matching.fields.scripts import romanize
from matching.fields.text import fold_text

VALUE = "value"
# A value of more words is no name or address, and keeps them all as they stand.
MAX_WORDS = 40

_SLOT = re.compile(r"\{(\d+):(\w*)\}|([^{]+)")
# So few texts are put together sooner one by one than as arrays.
_FEW_TEXTS = 16
_LITERAL = -1
_SHORT_ENTRY = 5

# For each part, a text in which {2:units} stands for the third word's standard form as a unit.
Templates = Mapping[str, str]


@cache
def _shared(kinds: frozenset[str]) -> frozenset[str]:
    """One copy of each set of kinds, however many words have it."""
    return kinds


class Word:
    """A word or phrase, with its standard form as each of the kinds that it can be."""

    __slots__ = ("forms", "kinds", "text")

    def __init__(self, text: str, forms: Mapping[str, str]) -> None:
        self.text, self.forms, self.kinds = text, forms, _shared(frozenset(forms))


@dataclass(frozen=True)
class Slot:
    """All that a grammar sees of a word: its place and its kinds."""

    position: int
    kinds: frozenset[str]

    def is_(self, *kinds: str) -> bool:
        return not self.kinds.isdisjoint(kinds)

    def show(self, *kinds: str) -> str:
        """The template of its form as the first of `kinds` that it is; else of its text."""
        return f"{{{self.position}:{next((kind for kind in kinds if kind in self.kinds), '')}}}"


COMMA = Slot(-1, frozenset({",", "sign"}))
_END = Slot(-1, frozenset({"end"}))


def at(slots: Sequence[Slot], index: int) -> Slot:
    """Beyond either end stands a slot of the kind "end"."""
    return slots[index] if 0 <= index < len(slots) else _END


def any_is(slots: Iterable[Slot], *kinds: str) -> bool:
    return any(slot.is_(*kinds) for slot in slots)


def between_commas(slots: Sequence[Slot]) -> list[list[Slot]]:
    segments: list[list[Slot]] = [[]]
    for slot in slots:
        if slot.is_(","):
            segments.append([])
        else:
            segments[-1].append(slot)
    return [segment for segment in segments if segment]


def spaced(*templates: str) -> str:
    return " ".join(filter(None, templates))


def show(slots: Iterable[Slot], *kinds: str) -> str:
    """The template of these words, without the signs among them."""
    return spaced(*(slot.show(*kinds) for slot in slots if not slot.is_("sign")))


def plain(text: str, signs: str) -> str:
    """Folded, with no apostrophes, and with a space for any punctuation but `signs`."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return "".join(
        letter if letter in signs or unicodedata.category(letter)[0] in "LMN" else " "
        for letter in fold_text(text)
        if letter not in "'`"
    )


class Grammar(ABC):
    """Reads the values of one field type. The `sections` of the locales are its kinds of words."""

    sections: tuple[str, ...]

    def __init__(self, locales: Locales) -> None:
        self.locales = locales
        self.listed: dict[str, dict[str, str]] = defaultdict(dict)
        for section, entries in self.vocabulary().items():
            for entry, standard in entries.items():
                self.listed[" ".join(self.split(entry))][section] = fold_text(standard)
                # For fields that are transliterated. A short entry could become an everyday word.
                if not entry.isascii() and len(latin := romanize(entry)) > _SHORT_ENTRY:
                    self.listed[" ".join(self.split(latin))][section] = fold_text(
                        romanize(standard)
                    )
        self.listed = dict(self.listed)
        self.listed_words = pa.array(list(self.listed), pa.string())
        phrases = [entry.split(" ") for entry in self.listed if " " in entry]
        self.first_of_phrases = {phrase[0] for phrase in phrases}
        self.second_of_phrases = {phrase[1] for phrase in phrases}
        self.longest_phrase = max(map(len, phrases), default=0)
        self.cached_words = lru_cache(maxsize=1 << 17)(self.words)
        self.cached_templates = lru_cache(maxsize=1 << 14)(self._templates)

    def vocabulary(self) -> Knowledge:
        return {section: knowledge(self.locales)[section] for section in self.sections}

    @abstractmethod
    def split(self, text: str) -> list[str]:
        """The folded words and signs of a text."""

    @abstractmethod
    def words(self, written: str) -> Sequence[Word]:
        """The words in what is written between two spaces."""

    @abstractmethod
    def arrange(self, slots: list[Slot]) -> Templates:
        """The templates of `VALUE` and of the parts, for one shape."""

    def _templates(self, shape: tuple[frozenset[str], ...]) -> Templates:
        slots = [Slot(position, kinds) for position, kinds in enumerate(shape)]
        return self.arrange(slots) if 0 < len(slots) <= MAX_WORDS else {VALUE: show(slots)}


G = TypeVar("G", bound=Grammar)


def grammar_for(kind: type[G], locales: Locales) -> G:
    """Built on first use and then kept, with all that it has read."""
    return cast(G, _built(kind, locales))


@lru_cache(maxsize=32)
def _built(kind: Callable[[Locales], Grammar], locales: Locales) -> Grammar:
    return kind(locales)


class Parse:
    """Texts, none of them null, as a grammar reads them."""

    def __init__(self, grammar: Grammar, texts: pa.Array) -> None:
        self._words, numbers, offsets = _number_words(grammar, texts)
        self._numbers, self._offsets = _join_phrases(grammar, self._words, numbers, offsets)
        codes: dict[frozenset[str], int] = {}
        self._kinds_of_word = np.array(
            [codes.setdefault(word.kinds, len(codes)) for word in self._words], np.int16
        )
        self._kinds = list(codes)
        shapes, self._shape_of_row = _distinct_shapes(
            self._kinds, self._kinds_of_word[self._numbers], self._offsets
        )
        self._templates = [grammar.cached_templates(shape) for shape in shapes]
        self._forms: dict[str, pa.Array] = {}

    def part(self, name: str) -> pa.Array:
        """A part or the `VALUE` of each text; empty where it has none."""
        by_shape = [_pieces(templates.get(name, "")) for templates in self._templates]
        if len(self._shape_of_row) <= _FEW_TEXTS:
            rows = enumerate(self._shape_of_row.tolist())
            return pa.array(
                [self._filled(row, by_shape[shape]) for row, shape in rows], pa.string()
            )
        pieces = [piece for one in by_shape for piece in one]
        if not pieces:
            return pa.repeat("", len(self._shape_of_row))
        # One table holds the literals, and then all the words in each form that is asked for.
        table = [pa.array([label for _, label in pieces], pa.string())]
        starts = {}
        for form in {label for position, label in pieces if position != _LITERAL}:
            starts[form] = sum(map(len, table))
            table.append(self._in_form(form))
        positions = np.array([position for position, _ in pieces])
        firsts = np.array(
            [n if place == _LITERAL else starts[label] for n, (place, label) in enumerate(pieces)]
        )
        chosen, offsets = _expand(np.array(list(map(len, by_shape))), self._shape_of_row)
        position = positions[chosen]
        word = self._numbers[np.repeat(self._offsets[:-1], np.diff(offsets)) + position]
        filled = pa.concat_arrays(table).take(firsts[chosen] + word * (position != _LITERAL))
        return pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), filled), "")

    def _filled(self, row: int, pieces: list[tuple[int, str]]) -> str:
        numbers = self._numbers[self._offsets[row] : self._offsets[row + 1]]
        words = [self._words[number] for number in numbers.tolist()]
        return "".join(
            label if place == _LITERAL else words[place].forms.get(label, words[place].text)
            for place, label in pieces
        )

    def _in_form(self, form: str) -> pa.Array:
        if form not in self._forms:
            has_it = np.array([form in kinds for kinds in self._kinds], bool)[self._kinds_of_word]
            own = [self._words[number].forms[form] for number in np.flatnonzero(has_it).tolist()]
            self._forms[form] = pc.replace_with_mask(
                self._plain_words, has_it, pa.array(own, pa.string())
            )
        return self._forms[form]

    @cached_property
    def _plain_words(self) -> pa.Array:
        return pa.array([word.text for word in self._words], pa.string())


@lru_cache(maxsize=1 << 14)
def _pieces(template: str) -> list[tuple[int, str]]:
    return [
        (_LITERAL, literal) if literal else (int(position), form)
        for position, form, literal in _SLOT.findall(template)
    ]


def _expand(sizes: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of groups that lie end to end, the members of those chosen, and where each choice starts."""
    counts = sizes[chosen]
    offsets = np.concatenate([[0], np.cumsum(counts)])
    shifts = (np.cumsum(sizes) - sizes)[chosen] - offsets[:-1]
    return np.repeat(shifts, counts) + np.arange(offsets[-1]), offsets


def _number_words(grammar: Grammar, texts: pa.Array) -> tuple[list[Word], np.ndarray, np.ndarray]:
    """The words, all the texts as numbers of words, and where each text starts."""
    lists = pc.split_pattern(texts, " ")
    written = lists.flatten().dictionary_encode()
    found = list(map(grammar.cached_words, written.dictionary.to_numpy(zero_copy_only=False)))
    sizes = np.fromiter(map(len, found), np.int64, len(found))
    numbers, offsets = _expand(sizes, written.indices.to_numpy())
    return [word for words in found for word in words], numbers, offsets[lists.offsets.to_numpy()]


def _join_phrases(
    grammar: Grammar, words: list[Word], numbers: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Makes one word of each listed phrase, and adds it to `words`."""
    may_start = np.array([word.text in grammar.first_of_phrases for word in words], bool)
    starts = np.flatnonzero(may_start[numbers[:-1]])
    next_words, which = np.unique(numbers[starts + 1], return_inverse=True)
    may_follow = [words[number].text in grammar.second_of_phrases for number in next_words.tolist()]
    starts = starts[np.array(may_follow, bool)[which]]
    if not len(starts):
        return numbers, offsets
    ends = np.minimum(
        offsets[np.searchsorted(offsets, starts, "right")], starts + grammar.longest_phrase
    )
    kept = np.ones(len(numbers), bool)
    added: dict[str, int] = {}
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        texts = [words[number].text for number in numbers[start:end].tolist()]
        while len(texts) > 1 and " ".join(texts) not in grammar.listed:
            texts.pop()
        if len(texts) > 1 and kept[start]:
            if (phrase := " ".join(texts)) not in added:
                added[phrase] = len(words)
                words.append(Word(" ".join(plain(phrase, "").split()), grammar.listed[phrase]))
            numbers[start] = added[phrase]
            kept[start + 1 : start + len(texts)] = False
    return numbers[kept], np.concatenate([[0], np.cumsum(kept)])[offsets]


def _distinct_shapes(
    kinds: list[frozenset[str]], codes: np.ndarray, offsets: np.ndarray
) -> tuple[list[tuple[frozenset[str], ...]], np.ndarray]:
    """The shapes, and which one each text has. `codes` has each word's place in `kinds`."""
    buffers = [(offsets * codes.itemsize).astype(np.int32), codes]
    encoded = pa.Array.from_buffers(
        pa.binary(), len(offsets) - 1, [None, *map(pa.py_buffer, buffers)]
    ).dictionary_encode()
    shapes = [
        tuple(kinds[code] for code in memoryview(shape).cast("h"))
        for shape in encoded.dictionary.to_pylist()
    ]
    return shapes, encoded.indices.to_numpy()
