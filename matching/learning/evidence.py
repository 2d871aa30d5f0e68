"""A field as evidence: the levels at which two values can agree, by the pipeline's scorer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import value_column
from matching.learning.columns import spans_lifetimes
from matching.learning.patterns import BLANK
from matching.learning.readers import Reading
from matching.learning.sample import Sample
from matching.learning.vocabulary import given_names, header_hint
from matching.scoring.batch import Batch
from matching.scoring.comparators import Measure
from matching.scoring.frequencies import MOST_RARITY, bits, count_frequency
from matching.scoring.points import Comparer
from matching.scoring.rules import Comparison, Level
from matching.windows.keys import KeyPart

GRAMS = 3
LARGE_SCALE = 10
FEW_HOLDERS = 4
NAMES = ("given_name", "surname")

# Levels as a policy writes them.
_CODE = ("exact", "edits 1", "edits 2")
_WORD = ("exact", "edits 1", "jaro_winkler 0.9", "jaro_winkler 0.8")
_TEXT = ("exact", "levenshtein 0.85", *(f"tfidf {at}" for at in (0.85, 0.7, 0.55, 0.4, 0.25)))
_LADDERS = {
    "given_name": (*_WORD[:2], "synonym", _WORD[2], "initial", _WORD[3]),
    "surname": _WORD,
    "word": _WORD,
    "street": _WORD,
    "category": _CODE[:1],
    "text": _TEXT,
    "company": _TEXT,
    "email": (*_CODE, "jaro_winkler 0.9"),
}


class Evidence:
    """A field or a part of one. `kind` says how it is compared, and what it tells of a person."""

    def __init__(self, reading: Reading, part: str | None, kind: str, sample: Sample) -> None:
        self.reading, self.part, self.kind = reading, part, kind
        self.column = value_column(reading.spec.name, part)
        self.values = reading.values[self.column]
        self.codes = self.values.dictionary_encode().indices.fill_null(-1).to_numpy()
        self.length = pc.mean(pc.utf8_length(self.values)).as_py()
        self._sample = sample

    @property
    def label(self) -> str:
        return self.reading.spec.name + (f".{self.part}" if self.part else "")

    @cached_property
    def ladder(self) -> tuple[str, ...]:
        ladder = _LADDERS.get(self.kind, _CODE)
        if self.length < 3:
            return ladder[:1]
        return ladder[:2] if ladder is _CODE and self.length < 5 else ladder

    @cached_property
    def bits(self) -> float:
        """How surprising it is that two records agree."""
        return np.log2(self._uniform_counts.sum() * self._sample.scale / self._usual_count)

    @property
    def filled(self) -> float:
        return float(np.mean(self.codes >= 0))

    @property
    def recurring(self) -> float:
        """The share of the records whose value another holds too; less than that in a sample."""
        counts = np.bincount(self.codes[self.codes >= 0])
        uniform = self.codes[: self._sample.uniform]
        return float(np.mean(counts[uniform[uniform >= 0]] > 1))

    @property
    def needs_counting(self) -> bool:
        """Counting a large table's values is dear, and no use if its sample shows no common one."""
        return self._sample.scale < LARGE_SCALE or self._uniform_counts.max(initial=0) > FEW_HOLDERS

    @cached_property
    def rarity(self) -> np.ndarray:
        """For each row, the bits that `term_frequency: 1` adds; estimated on a sample."""
        seen = np.bincount(self.codes[self.codes >= 0])
        counts = np.maximum(seen, (self._uniform_counts - 1) * self._sample.scale)
        rarity = np.clip(bits(self._usual_count) - bits(counts), -MOST_RARITY, MOST_RARITY)
        return rarity.astype(np.int8)[self.codes] * np.int8(self.needs_counting)

    @cached_property
    def _uniform_counts(self) -> np.ndarray:
        return np.bincount(self.codes[: self._sample.uniform] + 1, None, self.codes.max() + 2)[1:]

    @cached_property
    def _usual_count(self) -> float:
        counts = self._uniform_counts
        return 1 + self._sample.scale * (counts @ (counts - 1)) / max(counts.sum(), 1)

    def equal(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (self.codes[left] == self.codes[right]) & (self.codes[left] >= 0)

    def levels(self, left: np.ndarray, right: np.ndarray, swap: "Evidence | None") -> np.ndarray:
        """Each pair's first level reached: its place in the ladder, one more for none, or BLANK."""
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

    def _ranked_levels(self) -> tuple[Level, ...]:
        levels, measures = [], dict[str, Measure]()
        for place, level in enumerate(self.ladder):
            using, _, bound = level.partition(" ")
            if using == "edits":
                measure, at = Measure(using, distance=int(bound)), 1.0
            else:
                measure = measures.setdefault(using, Measure(using, grams=GRAMS))
                at = float(bound or 1)
            levels.append(Level(measure, at, len(self.ladder) - place))
        return tuple(levels)

    def key_parts(self) -> list[KeyPart]:
        """Ways to make a window key of it: whole, then cut so as to survive a typing error."""
        whole = KeyPart(self.column)
        if self.kind == "category" or self.length < 4.5:
            return [whole]
        if self.kind in ("text", "company"):
            cuts = [replace(whole, take=6), replace(whole, take=-8)]
            return [whole, replace(whole, each_token=True), *cuts]
        wordy = self.kind in ("given_name", "surname", "word", "street")
        size = 3 if wordy else int(min(7, self.length // 2 + 2))
        return [whole, replace(whole, take=size), replace(whole, take=-size)]


def gather_evidence(readings: Sequence[Reading], sample: Sample) -> list[Evidence]:
    people = any(
        reading.column.kind in ("given_name", "full_name")
        and reading.filled() > len(sample.table) / 2
        for reading in readings
    )
    return [
        Evidence(reading, part, kind, sample)
        for reading in readings
        for part, kind in _aspects(reading, people)
        if reading.filled(part) > 0.03 * reading.filled()
    ]


def _aspects(reading: Reading, people: bool) -> Iterator[tuple[str | None, str]]:
    """The parts of a field that are compared, each with its kind."""
    kind = reading.column.kind
    if kind == "full_name" and reading.filled("given") > 0.5 * reading.filled():
        yield from _name_parts(reading)
    elif kind == "full_name":
        yield None, "word"
    elif kind == "street" and min(map(reading.filled, ("number", "name"))) > 0.6 * reading.filled():
        yield from (("number", "identifier"), ("name", "street"), ("unit", "identifier"))
    elif kind == "company":
        yield "name", kind
    elif kind == "date" and not _may_be_births(reading):
        yield None, "identifier"
    elif kind == "text" and people and _is_short(reading):
        yield None, "word"  # Much cheaper than TF-IDF, and beside a person's name as good.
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
    if hits[given] < 0.1 * reading.filled():
        return iter(dict.fromkeys(("given", "family", "middle"), "word").items())
    kinds = {given: "given_name", "family" if given == "given" else "given": "surname"}
    return ((part, kinds.get(part, "word")) for part in hits)


def _may_be_births(reading: Reading) -> bool:
    dates = reading.values[value_column(reading.spec.name)].drop_null().to_pandas()
    return header_hint(reading.column.name) == "birth" or spans_lifetimes(dates)


def _is_short(reading: Reading) -> bool:
    lengths = pc.utf8_length(reading.values[value_column(reading.spec.name)])
    return (pc.mean(lengths).as_py() or 0) < 20
