"""What each of two texts says that the other does not, as two colours of one product do."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from matching.fields.locales import Knowledge, Locales, knowledge
from matching.fields.text import fold_text
from matching.scoring.overlaps import expand_ranges

Similarity = Callable[[np.ndarray, np.ndarray], np.ndarray]

# The sections of the locales whose words exclude each other.
TRAITS = ("colours", "sizes", "wearers")
# A word of this length is still found with one typing error. A number must be found as it is.
_MIN_MISTYPED_LENGTH = 5
# Keeps the ends of a text from passing for a shorter word.
_MARGIN = " " * 4
_PAIRS_AT_ONCE = 50_000
_PIECE = re.compile(r"\d+|[^\d ]+")
_SHORT_NUMBER = 2
_ROMAN = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
_GROUPED = re.compile(r"\d+(?: \d+)+")
_YEAR = re.compile(r"(?:19|20)\d\d")


def subset(values: np.ndarray) -> Similarity:
    """Whether one text has all the other's words, be they mistyped, shortened or run together."""
    words = _Words([_pieces(value) for value in values])
    needed = np.array([_min_ratio(word) for word in words.vocabulary])
    texts, cutoff = pa.array(words.vocabulary, pa.string()), needed.min(initial=100)

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        sides = [(pair, words.codes[at]) for pair, at in (words.lacking(i, j), words.lacking(j, i))]
        rests = [_run_together(pair, texts.take(codes), len(i)) for pair, codes in sides]
        sizes = [pc.utf8_length(rest).to_numpy() for rest in rests]
        found = np.minimum(*sizes) == 2 * len(_MARGIN)
        for (pair, codes), rest, size, other in zip(
            sides, rests[::-1], sizes, sizes[::-1], strict=True
        ):
            is_open = ~found & (size <= other)
            pair, codes = pair[is_open[pair]], codes[is_open[pair]]
            sought, within = words.vocabulary[codes].tolist(), rest.to_numpy(False)[pair].tolist()
            ratios = process.cpdist(sought, within, scorer=fuzz.partial_ratio, score_cutoff=cutoff)
            is_open[pair[ratios.ravel() < needed[codes]]] = False
            found |= is_open
        return found

    return _of_any_shape(similarity)


def same_variant(values: np.ndarray, locales: Locales) -> Similarity:
    """False where each text has, in a like place, a trait or a number that the other lacks."""
    known = _folded_words(locales)
    traits = [list(_traits(value, known)) for value in values]
    words = _Words([[word for _, word in own] for own in traits], [*map(_whole_numbers, values)])
    places, named = pd.factorize(np.array([place for own in traits for place, _ in own], object))

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        sides = words.lacking(i, j), words.lacking(j, i)
        contested = np.intersect1d(*(pair * len(named) + places[at] for pair, at in sides))
        return np.bincount(contested // max(len(named), 1), minlength=len(i)) == 0

    return _of_any_shape(similarity)


def trait_pattern() -> str:
    """Matches a standard value that is nothing but a colour, a size or a wearer."""
    word = "|".join(word for kind in TRAITS for word in _folded_words(())[kind])
    return f"^(?:{word})(?: (?:{word}))*$"


class _Words:
    """The words of many texts, one after another, as `codes` into `vocabulary`.

    A text does not lack its further `spellings` either.
    """

    def __init__(self, texts: Sequence[list[str]], spellings: Sequence[list[str]] = ()) -> None:
        self.codes, self.vocabulary = pd.factorize(np.array([*chain(*texts, *spellings)], object))
        self._lengths = np.array([len(one) for one in (*texts, *spellings)], np.int64)
        self._starts = np.cumsum(self._lengths) - self._lengths
        owners = np.repeat(np.r_[: len(texts), : len(spellings)], self._lengths)
        self._held = pd.Index(owners * len(self.vocabulary) + self.codes).unique()

    def lacking(self, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words of each `i` that its `j` lacks: which pair, and where in `codes`."""
        pair, at = expand_ranges(self._starts[i], self._lengths[i])
        sought = j[pair].astype(np.int64) * len(self.vocabulary) + self.codes[at]
        absent = self._held.get_indexer(sought) < 0
        return pair[absent], at[absent]


@lru_cache(maxsize=16)
def _folded_words(locales: Locales) -> Knowledge:
    known = {
        kind: {fold_text(word): standard for word, standard in knowledge(locales)[kind].items()}
        for kind in (*TRAITS, "editions", "numerals")
    }
    return known | {"numerals": _ROMAN | known["numerals"]}


def _min_ratio(word: str) -> int:
    """The percentage of its characters that another text must have, to hold this word."""
    may_be_mistyped = len(word) >= _MIN_MISTYPED_LENGTH and not word.isdigit()
    return 100 * (len(word) - may_be_mistyped) // len(word)


def _pieces(text: str) -> list[str]:
    """Words, with numbers apart from their letters and without leading zeros."""
    return [piece.lstrip("0") or "0" for piece in _PIECE.findall(text)]


def _whole_numbers(text: str) -> list[str]:
    """Numbers that are written in groups, as 910-000692 is, run together."""
    return [found.replace(" ", "").lstrip("0") for found in _GROUPED.findall(text)]


def _traits(text: str, known: Knowledge) -> Iterator[tuple[str, str]]:
    """Each trait's place and value. A number's places are named after the words beside it."""
    words = text.split()
    for kind in TRAITS:
        yield from ((kind, known[kind][word]) for word in words if word in known[kind])
    # Shops often leave such a word out, so it counts only where all the others agree.
    editions = known["editions"].keys() & words
    yield "+".join(["", *sorted({*words} - editions)]), "+".join(["", *sorted(editions)])
    pieces = ["", *_pieces(" ".join(known["numerals"].get(word, word) for word in words)), ""]
    # So does a number at the end, as of a sequel or a later year's model.
    whole = "=" + " ".join(pieces[1:-1])
    yield whole, whole
    if pieces[-2].isdigit():
        yield "=" + " ".join(pieces[1:-2]), pieces[-2]
    for before, piece, after in zip(pieces, pieces[1:], pieces[2:], strict=False):
        if piece.isdigit():
            # "Silver 8" and "silver 226420" are no two models.
            if before or not after:
                yield f"{before} {'#' if len(piece) <= _SHORT_NUMBER else '###'}", piece
            if after:
                yield f"# {after}", piece
            if _YEAR.fullmatch(piece):
                yield "year", piece


def _run_together(pair: np.ndarray, words: pa.Array, pairs: int) -> pa.Array:
    offsets = np.searchsorted(pair, np.arange(pairs + 1)).astype(np.int32)
    joined = pc.binary_join(pa.ListArray.from_arrays(offsets, words), "")
    return pc.binary_join_element_wise(_MARGIN, joined, _MARGIN, "")


def _of_any_shape(of_pairs: Similarity) -> Similarity:
    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        i, j = np.broadcast_arrays(i, j)
        found, left, right = np.ones(i.size, bool), i.ravel(), j.ravel()
        for start in range(0, i.size, _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            found[some] = of_pairs(left[some], right[some])
        return found.reshape(i.shape)

    return similarity
