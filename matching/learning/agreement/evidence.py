"""A field as evidence: the levels at which two values can agree, by the pipeline's scorer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import value_column
from matching.learning.agreement.patterns import BLANK
from matching.learning.aspects import Aspect
from matching.learning.column_kinds import MANY, MOST
from matching.learning.column_values import given_names
from matching.learning.readers import Reading, may_be_births
from matching.learning.sample import Sample
from matching.learning.windows import Cut
from matching.scoring.batch import Batch
from matching.scoring.comparators import Measure
from matching.scoring.frequencies import MOST_RARITY, bits, count_frequency
from matching.scoring.points import Comparer
from matching.scoring.rules import Comparison, Level

NAMES = ("given_name", "surname")
WHOLE_NAMES = ("full_name", "name")
TEXTS = ("text", "company")
# Counting values is dear in a table so many times its sample, and no use if none has more holders.
LARGE_SCALE, FEW_HOLDERS = 10, 4
# A part that fewer of a field's values have is not worth a comparison.
LEAST_PART = 0.03
# "Jr" is rare and tells much. Rarer than this, it is a typing error that looks like one.
LEAST_GENERATION = 0.002
# Values of fewer characters are equal or not; and under the second, two edits make any other value.
SHORTEST_EDITED, SHORTEST_CUT = 3, 5
# The characters that a key takes from either end: of a word, and at most of a code or a text.
WORD_END, LONGEST_END = 3, 7
# A word that more records hold is no reason to look at a pair.
COMMON_WORD = 100
# Text up to this length is compared as a word, beside a person's name; up to the next, by runs.
SHORT_TEXT, LONG_TEXT = 20, 100
# Runs of three letters survive typing errors. Two Chinese characters already make a word.
GRAMS, UNSPACED_GRAMS = 3, 2
# Parts of whole names are taken for given names if this share of them are known ones.
KNOWN_NAMES = 0.1

# Levels as a policy writes them. They only sort the pairs: what each is worth is learned.
_CODE = ("exact", "edits 1", "edits 2")
_WORD = ("exact", "edits 1", "jaro_winkler 0.9", "jaro_winkler 0.8")
_TEXT = ("exact", "levenshtein 0.85", *(f"tfidf {at}" for at in (0.85, 0.7, 0.55, 0.4, 0.25)))
_LADDERS = {
    "given_name": (*_WORD[:2], "synonym", _WORD[2], "initial", _WORD[3]),
    "surname": _WORD,
    "word": _WORD,
    "street": _WORD,
    "whole_name": (
        "exact",
        *(f"whole_name {at}" for at in (0.95, 0.82, 0.7, 0.6)),
        "levenshtein 0.8",
    ),
    "whole_address": ("exact", "whole_address 0.85", "whole_address 0.6", "levenshtein 0.7"),
    "category": _CODE[:1],
    "generation": _CODE[:1],
    "text": _TEXT,
    "company": _TEXT,
    "email": (*_CODE, "jaro_winkler 0.9"),
    "integer": ("exact", "number 1", "number 2", "number 5"),
    "decimal": ("exact", "number 5", "number 30"),
}


class Evidence(Aspect):
    """`kind` says how it is compared, and what it tells of a subject. A `date` is one of birth."""

    def __init__(self, reading: Reading, part: str | None, kind: str, sample: Sample) -> None:
        super().__init__(reading, part, sample)
        self.kind = kind

    @cached_property
    def ladder(self) -> tuple[str, ...]:
        ladder = _LADDERS.get(self.kind, _CODE)
        if self.kind in ("integer", "decimal"):
            return ladder
        if self.length < SHORTEST_EDITED and not self.is_unspaced:
            return ladder[:1]
        if self.kind in NAMES and self.share_with(" ") > MANY:
            # One record may lack the second of two names.
            return (*ladder[:2], "containment 1", *ladder[2:], "containment 0.5")
        return ladder[:2] if ladder is _CODE and self.length < SHORTEST_CUT else ladder

    @property
    def options(self) -> dict:
        """What the levels need, as a policy writes it."""
        if self.kind in TEXTS and self.length <= LONG_TEXT:
            return {"grams": UNSPACED_GRAMS if self.is_unspaced else GRAMS}
        return {"unit": "percent"} if self.kind == "decimal" else {}

    @property
    def needs_counting(self) -> bool:
        is_small = self.sample.scale < LARGE_SCALE
        has_common = self.uniform_counts.max(initial=0) > FEW_HOLDERS
        return (is_small or has_common) and not self.reading.is_list and self.kind != "generation"

    @cached_property
    def rarity(self) -> np.ndarray:
        """For each row, the bits that `term_frequency: 1` adds; estimated on a sample."""
        seen = np.bincount(self.codes[self.codes >= 0])
        counts = np.maximum(seen, (self.uniform_counts - 1) * self.sample.scale)
        rarity = np.clip(bits(self.usual_count) - bits(counts), -MOST_RARITY, MOST_RARITY)
        return rarity.astype(np.int8)[self.codes] * np.int8(self.needs_counting)

    @cached_property
    def cuts(self) -> list[Cut]:
        """Ways to make a window key of it: whole, then cut so as to survive a typing error."""
        whole = Cut.of(self)
        if self.kind in ("category", "decimal") or round(self.length) < SHORTEST_CUT:
            return [whole]
        if self.kind in TEXTS:
            rare = Cut.of(self, words=not self.is_unspaced, runs=self.is_unspaced).rare(COMMON_WORD)
            return [whole, Cut.of(self, LONGEST_END), Cut.of(self, -LONGEST_END), rare]
        is_word = self.kind in (*NAMES, "word", "street")
        size = WORD_END if is_word else int(min(LONGEST_END, self.length // 2 + 1))
        return [whole, Cut.of(self, size), Cut.of(self, -size)]

    def equal(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.cuts[0].shared(left, right) if self.reading.is_list else self._same(left, right)

    def levels(self, left: np.ndarray, right: np.ndarray, swap: "Evidence | None") -> np.ndarray:
        """Each pair's first level reached: its place in the ladder, one more for none, or BLANK."""
        if self.kind == "generation":
            # Whether "Jr" against nothing tells is for the data to say.
            return (self.codes[left] != self.codes[right]).astype(np.int8)
        steps = len(self.ladder)
        ranked = Comparison(self.label, self.column, Measure("exact"), levels=self._ranked_levels())
        comparison = replace(ranked, swap=swap.column if swap else None)
        records = pa.table({field.column: field.values for field in (self, swap) if field})
        for frequency in set(comparison.frequencies()):
            records = records.append_column(frequency.column, count_frequency(frequency, records))
        # Pairs of the same values are compared once.
        codes = pd.factorize(self.codes * np.int64(len(records)) + (swap.codes if swap else 0))[0]
        group = pd.factorize(codes[left] * len(records) + codes[right])[0]
        one_of = np.empty(group.max() + 1, np.int64)
        one_of[group] = np.arange(len(group))
        ranks = Comparer(comparison, Batch(records)).earned(left[one_of], right[one_of])
        return np.where(np.isnan(ranks), BLANK, steps - ranks).astype(np.int8)[group]

    def _same(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        own = self.codes[left]
        return (own == self.codes[right]) & (own >= 0)

    def _ranked_levels(self) -> tuple[Level, ...]:
        levels, measures = [], dict[str, Measure]()
        for place, level in enumerate(self.ladder):
            using, _, bound = level.partition(" ")
            measure, at = (
                measures.setdefault(
                    using, Measure(using, field_type=self.reading.spec.type, **self.options)
                ),
                1.0,
            )
            if using == "edits":
                measure = replace(measure, distance=int(bound))
            elif using == "number":
                measure = replace(measure, tolerance=float(bound))
            else:
                at = float(bound or 1)
            levels.append(Level(measure, at, len(self.ladder) - place))
        return tuple(levels)


def gather_evidence(readings: Sequence[Reading], sample: Sample) -> list[Evidence]:
    people = any(reading.column.kind in ("given_name", *WHOLE_NAMES) for reading in readings)
    return [
        Evidence(reading, part, kind, sample)
        for reading in readings
        for part, kind in _parts(reading, people)
        if reading.filled(part)
        > reading.filled() * (LEAST_GENERATION if kind == "generation" else LEAST_PART)
    ]


def _parts(reading: Reading, people: bool) -> Iterator[tuple[str | None, str]]:
    """The parts of a field that are compared, each with its kind."""

    def mostly_has(*parts: str) -> bool:
        return min(map(reading.filled, parts)) > MOST * reading.filled()

    kind = reading.column.kind
    if "generation" in reading.spec.parts:
        yield "generation", "generation"
    if kind in WHOLE_NAMES:
        yield from _name_parts(reading) if mostly_has("given") else [(None, "whole_name")]
    elif kind in NAMES:
        yield "name" if reading.filled("generation") else None, kind
    elif kind == "street" and mostly_has("number", "name"):
        yield from (("number", "identifier"), ("name", "street"), ("unit", "identifier"))
    elif kind == "address" and mostly_has("number", "street"):
        yield from (("number", "identifier"), ("street", "street"), ("unit", "identifier"))
        yield from (("postal_code", "postal_code"), ("city", "word"))
    elif kind == "address":
        yield None, "whole_address"
    elif kind == "company":
        yield from (("name", kind), ("numbers", "category"))
    elif kind == "country":
        yield None, "category"
    elif kind == "date":
        dates = reading.values[value_column(reading.spec.name)]
        yield None, kind if may_be_births(reading.column, dates) else "identifier"
    elif kind == "text" and people and _is_short(reading):
        yield None, "word"
    else:
        yield None, kind


def _name_parts(reading: Reading) -> Iterator[tuple[str, str]]:
    """Many languages put the family name first. If no names are known, both ends are just words."""
    known = pa.array(given_names())
    hits = {
        part: pc.is_in(reading.values[value_column(reading.spec.name, part)], known).true_count
        for part in ("given", "middle", "family")
    }
    given = max(hits, key=hits.__getitem__)
    if hits[given] < KNOWN_NAMES * reading.filled():
        return iter(dict.fromkeys(("given", "family", "middle"), "word").items())
    kinds = {given: "given_name", "family" if given == "given" else "given": "surname"}
    return ((part, kinds.get(part, "word")) for part in hits)


def _is_short(reading: Reading) -> bool:
    lengths = pc.utf8_length(reading.values[value_column(reading.spec.name)])
    return (pc.mean(lengths).as_py() or 0) < SHORT_TEXT
