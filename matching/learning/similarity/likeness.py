"""The ways in which two records can be alike, each from 0 to 1, and their weighted mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from matching.learning.aspects import Aspect
from matching.learning.column_kinds import MANY
from matching.learning.column_values import ROWS_TO_JUDGE
from matching.learning.readers import Reading
from matching.learning.regression import Regression
from matching.learning.sample import Sample
from matching.scoring.batch import Batch
from matching.scoring.comparators import Measure
from matching.scoring.frequencies import count_frequency
from matching.scoring.points import Comparer
from matching.scoring.rules import Comparison

# Runs of three letters survive typing errors and abbreviations. One Chinese character is a word.
GRAMS, UNSPACED_GRAMS = (3,), (1, 2)
# In longer text whole words tell as much as runs do, at a fifth of the cost.
LONG_TEXT = 100
# Two shops' prices for one thing are close, and those for a thing and its accessory are not.
PERCENTS = (5, 30)
# Before anything is learned, the weights lie so many bits of odds apart between 0 and 1.
FIRST_SLOPE = 10
# A weight may stray by about two bits from there without evidence.
PRIOR_STRENGTH = 0.25
# A comparison with less than this share of the weight is not worth its line.
LEAST_WEIGHT = 0.025
# Nor is one in which even these closest of pairs are less alike than this on average. Its few
# chance agreements would otherwise pick their own pairs as matches, and so confirm its weight.
LEAST_LIKENESS = 0.02
# Codes and dates may have nothing to do with the subject, and nor may text in which strangers
# are this alike. They start with this share of a weight, and must earn the rest.
ALIKE_BY_CHANCE, UNPROVEN = 0.2, 0.03
# Records whose texts are this alike on average are not counted as strangers.
ALIKE_AS_A_WHOLE = 0.5
_MAYBE_UNRELATED = ("identifier", "integer", "date", "category")
_CODE = r"\b(?:[a-z]+\d|\d+[a-z])[a-z\d]{2}"


@dataclass(frozen=True, eq=False)
class Likeness:
    """One comparison, made by the pipeline's own scorer. `options` are as a policy writes them."""

    aspect: Aspect
    options: dict[str, Any]

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """NaN where a value is blank."""
        return self._comparer.earned(left, right)

    @property
    def is_text(self) -> bool:
        return self.options["using"] == "tfidf"

    @cached_property
    def _comparer(self) -> Comparer:
        aspect = self.aspect
        comparison = Comparison(aspect.label, aspect.column, Measure(**self.options), weight=1)
        records = pa.table({aspect.column: aspect.values})
        for frequency in comparison.frequencies():
            records = records.append_column(frequency.column, count_frequency(frequency, records))
        return Comparer(comparison, Batch(records))


@dataclass(frozen=True)
class Blend:
    """A weighted mean. A blank is left out of it, except in the aspect that weighs most."""

    likenesses: Sequence[Likeness]
    weights: np.ndarray

    @classmethod
    def first_guess(cls, readings: Sequence[Reading], sample: Sample) -> "Blend":
        """Texts weigh as much as their values are varied, and filled."""
        by_field = [list(_likenesses(reading, sample)) for reading in readings]
        likenesses = [one for own in by_field for one in own]
        texts = [one for one in likenesses if one.is_text]
        weights = [
            _promise(one, texts) / sum(other.is_text == one.is_text for other in own)
            for own in by_field
            for one in own
        ]
        return cls(likenesses, np.array(weights) / sum(weights))

    @property
    def lead(self) -> Aspect:
        """The text that weighs most, among the records as a whole."""
        totals: dict[Aspect, float] = {}
        for one, weight in zip(self.likenesses, self.weights, strict=True):
            totals[one.aspect] = totals.get(one.aspect, 0) + weight * one.aspect.filled
        return max(totals, key=totals.__getitem__)

    def compare(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Pairs by likenesses."""
        return np.column_stack([one(left, right) for one in self.likenesses])

    def mean(self, compared: np.ndarray) -> np.ndarray:
        lead = self.lead
        counted = ~np.isnan(compared) | [one.aspect is lead for one in self.likenesses]
        return np.nan_to_num(compared) @ self.weights / (counted @ self.weights)

    def scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        used = self.without_idle()
        return used.mean(used.compare(left, right))

    def without_idle(self) -> "Blend":
        return self.only(self.weights > 0)

    def only(self, kept: np.ndarray) -> "Blend":
        weights = self.weights[kept]
        return Blend(list(compress(self.likenesses, kept)), weights / weights.sum())

    def refitted(
        self, start: "Blend", compared: np.ndarray, is_match: np.ndarray, weight: np.ndarray
    ) -> "Blend":
        """The weights that best tell these matches from these strangers."""
        filled = np.where(np.isnan(compared), self.mean(compared)[:, None], compared)
        count = len(self.weights)
        fit = Regression(
            np.column_stack([np.ones(len(filled)), filled]),
            is_match,
            weight,
            np.array([-FIRST_SLOPE / 2, *FIRST_SLOPE * start.weights]),
            np.array([(-np.inf, np.inf), *[(0, np.inf)] * count]),
            np.array([PRIOR_STRENGTH / FIRST_SLOPE, *[PRIOR_STRENGTH] * count]),
        )
        weights = fit.coefficients[1:] * (filled.mean(axis=0) >= LEAST_LIKENESS)
        weights = weights * (weights > LEAST_WEIGHT * weights.sum())
        return Blend(self.likenesses, _percents(weights)) if weights.any() else self


def _percents(weights: np.ndarray) -> np.ndarray:
    """Whole hundredths that sum to 1."""
    return np.diff(np.round(np.cumsum(weights) / weights.sum(), 2), prepend=0).round(2)


def _promise(likeness: Likeness, texts: Sequence[Likeness]) -> float:
    aspect = likeness.aspect
    if likeness.options["using"] in ("codes", "number"):
        return 0
    by_chance = _among_strangers(likeness, texts)
    is_wordy = aspect.reading.column.kind not in _MAYBE_UNRELATED
    share = max(UNPROVEN, is_wordy * (1 - by_chance / ALIKE_BY_CHANCE))
    return share * (aspect.bits + 1) * aspect.filled / (2 if aspect.length > LONG_TEXT else 1)


def _among_strangers(likeness: Likeness, texts: Sequence[Likeness]) -> float:
    """Where clusters are large, many random pairs are duplicates. Counting those would mark down
    the very columns that duplicates agree in.
    """
    rows = np.flatnonzero(likeness.aspect.codes >= 0)[:ROWS_TO_JUDGE]
    pairs = rows, np.roll(rows, 1)
    own = likeness(*pairs)
    whole = np.nanmean([own, *(one(*pairs) for one in texts if one is not likeness)], axis=0)
    strangers = own[whole < ALIKE_AS_A_WHOLE]
    return float((strangers if len(strangers) else own).mean())


def _likenesses(reading: Reading, sample: Sample) -> Iterator[Likeness]:
    kind = reading.column.kind
    aspect = Aspect(reading, "name" if kind == "company" else None, sample)
    if kind == "decimal":
        for percent in PERCENTS:
            yield Likeness(aspect, {"using": "number", "tolerance": percent, "unit": "percent"})
    elif kind in ("integer", "date"):
        yield Likeness(aspect, {"using": "exact"})
    else:
        spaced = (None,) if aspect.length > LONG_TEXT else GRAMS
        for grams in UNSPACED_GRAMS if aspect.is_unspaced else spaced:
            yield Likeness(aspect, {"using": "tfidf", "grams": grams})
        if kind == "text" and aspect.share_with(_CODE) > MANY / 2:
            yield Likeness(aspect, {"using": "codes"})
