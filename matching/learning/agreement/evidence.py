"""A field as evidence: its kind, and the levels at which two values agree by the real scorer."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import value_column
from matching.fields.frequencies import MAX_RARITY, bits, count_frequency
from matching.learning.agreement.priors import PRIORS, RARE
from matching.learning.aspects import Aspect
from matching.learning.blocking import BlockingKey
from matching.learning.column_kinds import CATEGORY_BITS
from matching.learning.readings import Reading
from matching.learning.sample import Sample
from matching.policy.comparisons import ELSE, read_level
from matching.policy.plan import type_of_part
from matching.scoring.batch import Batch
from matching.scoring.comparators import Measure
from matching.scoring.points import Comparer
from matching.scoring.rules import Comparison, Level

BLANK = -1
# Counting values is costly, so it is done only where their rarities spread over so many bits.
MIN_SPREAD = 1
# A part that fewer of a field's values have is not worth a comparison. With over the second
# share, the part can stand for the field.
RARE_PART, USUAL_PART = 0.02, 0.6
# Two edits make any other value of one that is shorter than this.
MIN_FUZZY_LENGTH = 5
# The characters that a key takes from either end: of a word, and at most of a code or a text.
WORD_END, MAX_END = 3, 7
# A word that more records hold is no reason to look at a pair.
COMMON_WORD = 100
# Text up to this length is compared as a word.
SHORT_TEXT = 20

_BY_MEANING = {
    "tax_id": "personal_id",
    "age": "birth_year",
    "unit": "house_number",
    "country": "region",
}
_PARTS = {
    "name": {"given": "given_name", "middle": "middle_name", "family": "surname"},
    "street": {"number": "house_number", "name": "street", "unit": "house_number"},
    "address": {"number": "house_number", "street": "street", "unit": "house_number"}
    | {"postal_code": "postal_code", "city": "city"},
}


class Evidence(Aspect):
    """A field or part that the model compares. `kind` is the key of its prior in `PRIORS`."""

    def __init__(self, reading: Reading, part: str | None, kind: str, sample: Sample) -> None:
        super().__init__(reading, part, sample)
        self.kind, self.prior = kind, PRIORS[kind]

    def as_kind(self, kind: str, **changes: Any) -> "Evidence":
        """A copy with another prior. It keeps the levels by which pairs were compared."""
        other = copy(self)
        shares = {level: PRIORS[kind].levels.get(level, (1e-3, 0)) for level in self.levels[:-1]}
        other.kind, other.prior = kind, replace(PRIORS[kind], levels=shares, **changes)
        other.levels = self.levels
        return other

    @cached_property
    def levels(self) -> list[str]:
        """The comparison levels of its prior that suit its values, and then `else`."""
        own_type = None if self.part else self.reading.spec.type
        is_short = self.length < MIN_FUZZY_LENGTH and self.prior is PRIORS["identifier"]
        allowed = {
            "date": own_type == "date",
            "number": own_type in ("integer", "decimal"),
            "whole_address": own_type in ("street", "address"),
            "edits": not is_short,
        }
        return [*(one for one in self.prior.levels if allowed.get(one.split()[0], True)), ELSE]

    @property
    def first_doubtful(self) -> int:
        """The position of the first level that speaks for another subject."""
        return self.levels.index(
            self.prior.doubtful if self.prior.doubtful in self.levels else ELSE
        )

    @property
    def usual_shares(self) -> np.ndarray:
        """The share of duplicates at each level, by its prior."""
        agree, differs = (
            [self.prior.levels[one][0] for one in self.levels[:-1]],
            self.prior.differs[0],
        )
        return np.append(np.multiply(agree, (1 - differs) / sum(agree)), differs)

    @property
    def options(self) -> dict:
        """What the levels need, as a policy writes it."""
        using = {level.split()[0] for level in self.levels}
        found = {
            "swap_day_month": "date" in using or None,
            "grams": (2 if self.is_unspaced else 3) if "tfidf" in using else None,
            "unit": "percent" if self.kind == "decimal" else None,
        }
        return {key: value for key, value in found.items() if value}

    @cached_property
    def rarity(self) -> np.ndarray:
        """For each row, the bits that `term_frequency: 1` adds; all 0 if that is not worth it."""
        seen = np.bincount(self.codes[self.codes >= 0])
        counts = np.maximum(seen, (self.uniform_counts - 1) * self.sample.scale)
        by_value = np.clip(bits(self.usual_count) - bits(counts), -MAX_RARITY, MAX_RARITY)
        # Those of a rare country or category have other things in common too, such as names.
        is_counted = self.kind not in RARE and self.bits > CATEGORY_BITS
        shared = np.repeat(by_value, self.uniform_counts * (self.uniform_counts > 1))
        is_counted &= len(shared) > 0 and shared.std() >= MIN_SPREAD and not self.reading.is_list
        return (by_value * is_counted).astype(np.int8)[self.codes]

    @cached_property
    def blocking_keys(self) -> list[BlockingKey]:
        """The whole value, and then pieces of it that survive a typing error."""
        whole = BlockingKey.of(self)
        if len(self.levels) <= 2 or round(self.length) < MIN_FUZZY_LENGTH:
            return [whole]
        if self.kind in ("text", "company", "whole_name"):
            rare = BlockingKey.of(self, words=not self.is_unspaced, runs=self.is_unspaced).rare(
                COMMON_WORD
            )
            return [whole, BlockingKey.of(self, MAX_END), BlockingKey.of(self, -MAX_END), rare]
        is_word = any(level.startswith("jaro_winkler") for level in self.levels)
        size = WORD_END if is_word else int(min(MAX_END, round(self.length) // 2))
        return [whole, BlockingKey.of(self, size), BlockingKey.of(self, -size)]

    def equal(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        own = self.codes[left]
        return (own == self.codes[right]) & (own >= 0)

    def compare(self, left: np.ndarray, right: np.ndarray, swap: "Evidence | None") -> np.ndarray:
        """For each pair, the position in `levels` of the first level that it reaches; or BLANK."""
        if self.kind == "generation":
            return (self.codes[left] != self.codes[right]).astype(np.int8)
        ranked = Comparison(self.label, self.column, Measure("exact"), levels=self._ranked_levels())
        comparison = replace(ranked, swap=swap.column if swap else None)
        records = pa.table({field.column: field.values for field in (self, swap) if field})
        for frequency in set(comparison.frequencies()):
            records = records.append_column(frequency.column, count_frequency(frequency, records))
        # Pairs of the same values are compared once.
        codes = pd.factorize(self.codes * np.int64(len(records)) + (swap.codes if swap else 0))[0]
        group = pd.factorize(codes[left] * len(records) + codes[right])[0]
        one_of = np.empty(group.max(initial=-1) + 1, np.int64)
        one_of[group] = np.arange(len(group))
        ranks = Comparer(comparison, Batch(records)).earned(left[one_of], right[one_of])
        return np.where(np.isnan(ranks), BLANK, len(self.levels) - 1 - ranks).astype(np.int8)[group]

    def _ranked_levels(self) -> tuple[Level, ...]:
        own_type = type_of_part(self.reading.spec.type, self.part)
        measures: dict[tuple, Measure] = {}
        levels = []
        for place, text in enumerate(self.levels[:-1], 1):
            key = read_level(text, "exact")
            assert key
            bound: dict[str, Any] = {key.option[0]: int(key.option[1])} if key.option else {}
            measure = Measure(key.using, field_type=own_type, **self.options, **bound)
            measure = measures.setdefault((key.using, key.option), measure)
            levels.append(Level(measure, key.at, len(self.levels) - place))
        return tuple(levels)


def gather_evidence(readings: Sequence[Reading], sample: Sample) -> list[Evidence]:
    return [
        Evidence(reading, part, kind, sample)
        for reading in readings
        for part, kind in _parts(reading)
        if reading.filled(part) > RARE_PART * reading.filled() * (kind != "generation")
    ]


def _parts(reading: Reading) -> Iterator[tuple[str | None, str]]:
    """The parts of a field that are compared, each with its kind."""

    def mostly_has(*parts: str) -> bool:
        return min(map(reading.filled, parts)) > USUAL_PART * reading.filled()

    own_type, meaning = reading.spec.type, reading.column.meaning
    meaning = _BY_MEANING.get(meaning or "", meaning)
    # Names without spaces are read as one word. Some of the others may be organisations.
    has_given_names = (
        "given" in reading.spec.parts and reading.filled("given") > reading.filled() / 4
    )
    has_parts = {
        "name": has_given_names,
        "street": own_type == "street" and mostly_has("number", "name"),
        "address": own_type == "address" and mostly_has("number", "street"),
    }
    if meaning and has_parts.get(meaning):
        yield from _PARTS[meaning].items()
    elif meaning in ("name", "address"):
        yield None, f"whole_{meaning}"
    elif meaning in PRIORS:
        is_marked = "generation" in reading.spec.parts and reading.filled("generation")
        yield "name" if is_marked else None, meaning
    else:
        yield None, _unknown_kind(reading)
    if meaning and "generation" in reading.spec.parts:
        yield "generation", "generation"
    if meaning in ("name", "given_name") and "gender" in reading.spec.parts:
        yield "gender", "gender"
    if meaning == "name" and has_given_names and "organisation" in reading.spec.parts:
        yield "organisation", "company"


def _unknown_kind(reading: Reading) -> str:
    kind = reading.column.kind
    if kind in PRIORS and not PRIORS[kind].is_known and kind != "text":
        return kind
    if reading.spec.type in ("date", "phone", "email", "postal_code", "identifier"):
        return "identifier"
    lengths = pc.utf8_length(reading.values[value_column(reading.spec.name)])
    return "word" if (pc.mean(lengths).as_py() or 0) < SHORT_TEXT else "text"
