"""Similarities from 0 to 1 between standard values.

A comparator takes the distinct values of a batch and returns a function of two index arrays.
These are flat, for a list of pairs, or a column and a row, for a whole matrix.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, DamerauLevenshtein, JaroWinkler, Levenshtein

from matching.errors import MatchlakeError
from matching.fields.coordinates import metres_between, points
from matching.fields.locales import Locales
from matching.fields.phonetics import CODES, alternate_metaphone
from matching.fields.standardizers import NATIONAL_TYPES
from matching.fields.text import fold_text, strip_accents, terms
from matching.scoring.codes import shared_codes
from matching.scoring.differences import same_variant, subset
from matching.scoring.mailboxes import own_mailbox
from matching.scoring.name_words import nickname_pairs
from matching.scoring.overlaps import incidence, overlap
from matching.scoring.whole_addresses import whole_addresses
from matching.scoring.whole_names import whole_names
from matching.user_functions import UserFunction

Similarity = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Setting up sparse matrices takes as long as comparing so many pairs of sets.
_FEW_PAIRS = 2000
_NO_ENTRIES: frozenset[int] = frozenset()


@dataclass(frozen=True, eq=False)
class Measure:
    """A comparator's name and its options."""

    using: str
    distance: int = 0
    grams: int | None = None
    tolerance: float = 0
    unit: str | None = None
    swap_day_month: bool = False
    five_nine: float = 0.8
    nine_nine: float = 0.5
    dictionary: frozenset[str] | None = None
    collation: str = "none"
    thesaurus: tuple[tuple[str, ...], ...] | None = None
    function: UserFunction | None = None
    field_type: str = "text"
    locales: Locales = ()
    term_weights: Mapping[str, int] = field(default_factory=dict)

    @property
    def is_equality(self) -> bool:
        return self.using == "exact" and self.field_type not in NATIONAL_TYPES


@dataclass(frozen=True)
class Comparator:
    """`cost` ranks comparators so that cheap ones rule pairs out first."""

    build: Callable[[np.ndarray, Measure], Similarity]
    cost: int
    options: tuple[str, ...] = ()
    types: tuple[str, ...] = ()


def _rapidfuzz(values: np.ndarray, i: np.ndarray, j: np.ndarray, **options: Any) -> np.ndarray:
    if i.ndim == 2:
        return process.cdist(values[i[:, 0]].tolist(), values[j[0]].tolist(), **options)
    return process.cpdist(values[i].tolist(), values[j].tolist(), **options)


def _ratio(scorer: Callable, scale: float = 1) -> Callable[[np.ndarray, Measure], Similarity]:
    def build(values: np.ndarray, _: Measure) -> Similarity:
        return lambda i, j: _rapidfuzz(values, i, j, scorer=scorer, dtype=np.float64) / scale

    return build


def _within(values: np.ndarray, scorer: Callable, edits: int) -> Similarity:
    return lambda i, j: _rapidfuzz(values, i, j, scorer=scorer, score_cutoff=edits) <= edits


def _codes(values: Sequence[Any] | np.ndarray) -> np.ndarray:
    return pd.factorize(np.array(values, object))[0].astype(np.int32)


def _exact(_values: np.ndarray, _: Measure) -> Similarity:
    return lambda i, j: i == j


def _edits(values: np.ndarray, measure: Measure) -> Similarity:
    return _within(values, OSA.distance, measure.distance)


def _phonetic(values: np.ndarray, measure: Measure) -> Similarity:
    codes = _codes([CODES[measure.using](value) for value in values])
    return lambda i, j: codes[i] == codes[j]


def _double_metaphone(values: np.ndarray, measure: Measure) -> Similarity:
    count = len(values)
    folded = values if measure.collation == "none" else [fold_text(value) for value in values]
    encoders = (CODES["double_metaphone"], alternate_metaphone)
    sounds = np.array([encode(value) for encode in encoders for value in folded], object)
    codes = _codes(sounds)
    near = _within(sounds, Levenshtein.distance, measure.distance)
    # Edits count between sounds; values that stand for themselves have to be equal.
    spoken = np.array([sound.isascii() and sound.isupper() for sound in sounds], bool)
    listed = _listed(values, measure)

    def alike(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        same = codes[i] == codes[j]
        return same | (near(i, j) & spoken[i] & spoken[j]) if measure.distance else same

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        found = alike(i, j) | alike(i + count, j) | alike(i, j + count)
        return ((found | alike(i + count, j + count)) & listed[i] & listed[j]) | (i == j)

    return similarity


def _listed(values: np.ndarray, measure: Measure) -> np.ndarray:
    if measure.dictionary is None:
        return np.ones(len(values), bool)
    collations: dict[str, Callable[[str], str]] = {
        "none": lambda word: re.sub(r"\W", "", fold_text(word)),
        "case": strip_accents,
        "accents": str.casefold,
        "case_and_accents": str,
    }
    collate = collations[measure.collation]
    words = {collate(word) for word in measure.dictionary}
    return np.array([collate(value) in words for value in values], bool)


def _synonym(values: np.ndarray, measure: Measure) -> Similarity:
    entries = _entries_by_word(measure.thesaurus)
    held = [entries.get(value, _NO_ENTRIES) for value in values]
    matrix = cache(lambda: incidence(held)[0])

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        if i.ndim == 1 and len(i) <= _FEW_PAIRS:
            pairs = zip(i.tolist(), j.tolist(), strict=True)
            return np.array([a == b or not held[a].isdisjoint(held[b]) for a, b in pairs], bool)
        return (overlap(matrix(), matrix(), i, j) > 0) | (i == j)

    return similarity


@lru_cache(maxsize=16)
def _entries_by_word(thesaurus: tuple[tuple[str, ...], ...] | None) -> dict[str, frozenset[int]]:
    entries: dict[str, list[int]] = {}
    for number, entry in enumerate(nickname_pairs() if thesaurus is None else thesaurus):
        for word in entry:
            entries.setdefault(word, []).append(number)
    return {word: frozenset(numbers) for word, numbers in entries.items()}


def _initial(values: np.ndarray, _: Measure) -> Similarity:
    first = np.array([ord(value[0]) for value in values], np.int32)
    alone = np.array([len(value) == 1 for value in values], bool)
    return lambda i, j: (i == j) | ((first[i] == first[j]) & (alone[i] | alone[j]))


def _term_measure(
    combine: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray], grams: int | None = None
) -> Callable[[np.ndarray, Measure], Similarity]:
    def build(values: np.ndarray, measure: Measure) -> Similarity:
        held, vocabulary = incidence([terms(value, measure.grams or grams) for value in values])
        weighted = held.copy()
        if measure.using == "tfidf":
            weights = np.array([measure.term_weights[term] for term in vocabulary], np.int32)
            weighted.data = weights[weighted.indices] ** 2
        sizes = np.maximum(np.asarray(weighted.sum(axis=1), np.float64).ravel(), 1)
        return lambda i, j: np.where(
            i == j, 1.0, combine(overlap(held, weighted, i, j), sizes[i], sizes[j])
        )

    return build


def _zip(values: np.ndarray, measure: Measure) -> Similarity:
    bare = [re.sub(r"\W", "", value) for value in values]
    # A spreadsheet drops the zero of 05055.
    bare = [f"0{code}" if len(code) in (4, 8) and code.isdigit() else code for code in bare]
    lengths = np.array([len(code) if code.isdigit() else 0 for code in bare], np.int16)
    whole, first_five = _codes(bare), _codes([code[:5] for code in bare])
    is_zip = (lengths == 5) | (lengths == 9)

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        close = (first_five[i] == first_five[j]) & is_zip[i] & is_zip[j]
        partial = np.where(lengths[i] == lengths[j], measure.nine_nine, measure.five_nine)
        return np.where(whole[i] == whole[j], 1.0, close * partial)

    return similarity


def _number(values: np.ndarray, measure: Measure) -> Similarity:
    if not measure.tolerance:
        return _exact(values, measure)  # Floats would blur long numbers.
    numbers = np.array([float(value) for value in values])

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        larger = np.maximum(np.abs(numbers[i]), np.abs(numbers[j]))
        bound = larger * measure.tolerance / 100 if measure.unit == "percent" else measure.tolerance
        return np.abs(numbers[i] - numbers[j]) <= bound + 4 * np.spacing(larger)

    return similarity


def _distance(values: np.ndarray, measure: Measure) -> Similarity:
    places = points(pa.array(values, pa.string()))
    metres = measure.tolerance * (1000 if measure.unit == "km" else 1)
    return lambda i, j: metres_between(places[i], places[j]) <= metres


def _date(values: np.ndarray, measure: Measure) -> Similarity:
    days = np.array(values.tolist(), "datetime64[D]")
    months = days.astype("datetime64[M]")
    day = (days - months).astype(np.int32)
    if measure.unit in ("months", "years"):
        later = months + int(measure.tolerance) * (12 if measure.unit == "years" else 1)
        limit = np.minimum(later.astype("datetime64[D]") + day, (later + 1).astype(days.dtype) - 1)
    else:
        limit = days + int(measure.tolerance)
    start, end = days.astype(np.int32), limit.astype(np.int32)
    year, month = np.divmod(months.astype(np.int32), 12)
    straight, swapped = (year * 32 + month) * 32 + day, (year * 32 + day) * 32 + month

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        close = (start[j] <= end[i]) & (start[i] <= end[j])
        return close | (straight[i] == swapped[j]) if measure.swap_day_month else close

    return similarity


def _of_field(
    build: Callable[[np.ndarray, str, Locales], Similarity],
) -> Callable[[np.ndarray, Measure], Similarity]:
    return lambda values, measure: build(values, measure.field_type, measure.locales)


def _users_own(values: np.ndarray, measure: Measure) -> Similarity:
    function = measure.function
    assert function
    rank = np.argsort(np.argsort(values))

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        # The lower value always goes first, so that row order cannot change a score.
        ordered = rank[i] <= rank[j]
        lower, higher = np.where(ordered, i, j).ravel(), np.where(ordered, j, i).ravel()
        result = function(pd.Series(values[lower]), pd.Series(values[higher]))
        found = np.asarray(pd.to_numeric(np.ravel(result), errors="coerce"), np.float64)
        if found.shape != lower.shape or not ((found >= 0) & (found <= 1)).all():
            raise MatchlakeError(
                f'The function "{function.name}" must return one number from 0 to 1 for each pair.'
            )
        return found.reshape(ordered.shape)

    return similarity


COMPARATORS: dict[str, Comparator] = {
    "exact": Comparator(_exact, 0),
    "edits": Comparator(_edits, 3, ("distance",)),
    "levenshtein": Comparator(_ratio(Levenshtein.normalized_similarity), 4),
    "damerau": Comparator(_ratio(DamerauLevenshtein.normalized_similarity), 7),
    "jaro_winkler": Comparator(_ratio(JaroWinkler.similarity), 3),
    "token_sort": Comparator(_ratio(fuzz.token_sort_ratio, 100), 6),
    "token_set": Comparator(_ratio(fuzz.token_set_ratio, 100), 8),
    "ngram": Comparator(_term_measure(lambda both, a, b: 2 * both / (a + b), 2), 7, ("grams",)),
    "tfidf": Comparator(_term_measure(lambda both, a, b: both / np.sqrt(a * b)), 8, ("grams",)),
    "containment": Comparator(
        _term_measure(lambda both, a, b: both / np.minimum(a, b)), 6, ("grams",)
    ),
    "codes": Comparator(lambda values, _: shared_codes(values), 6),
    "subset": Comparator(lambda values, _: subset(values), 9),
    "same_variant": Comparator(lambda values, measure: same_variant(values, measure.locales), 9),
    "soundex": Comparator(_phonetic, 2),
    "metaphone": Comparator(_phonetic, 2),
    "nysiis": Comparator(_phonetic, 2),
    "double_metaphone": Comparator(_double_metaphone, 3, ("distance", "dictionary", "collation")),
    "synonym": Comparator(_synonym, 4, ("thesaurus", "filter")),
    "whole_name": Comparator(_of_field(whole_names), 9),
    "whole_address": Comparator(_of_field(whole_addresses), 9, types=("street", "address")),
    "own_mailbox": Comparator(lambda values, _: own_mailbox(values), 5),
    "initial": Comparator(_initial, 1),
    "zip": Comparator(_zip, 2, ("five_nine", "nine_nine")),
    "number": Comparator(_number, 1, ("tolerance", "unit"), ("integer", "decimal")),
    "date": Comparator(_date, 1, ("tolerance", "unit", "swap_day_month"), ("date",)),
    "distance": Comparator(_distance, 1, ("tolerance", "unit"), ("coordinates",)),
}


def build_similarity(values: np.ndarray, measure: Measure) -> Similarity:
    """Numbers such as "de 123" are compared without their countries, unless those differ."""
    build = comparator_of(measure.using).build
    if measure.field_type not in NATIONAL_TYPES:
        return build(values, measure)
    pieces = [value.rpartition(" ") for value in values]
    country = _codes([piece[0] or None for piece in pieces])
    number, numbers = pd.factorize(np.array([piece[2] for piece in pieces], object))
    of_numbers = build(numbers, measure)
    return lambda i, j: (
        of_numbers(number[i], number[j])
        * ((country[i] == country[j]) | (np.minimum(country[i], country[j]) < 0))
    )


def comparator_of(using: str) -> Comparator:
    """A built-in comparator, or the one that calls a user's `module:function`."""
    return COMPARATORS.get(using) or Comparator(_users_own, 9)
