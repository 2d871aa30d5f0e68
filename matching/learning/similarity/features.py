"""The comparisons of the model for texts, and the weighted score that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from matching.fields.frequencies import count_frequency
from matching.learning.aspects import Aspect
from matching.learning.regression import fit_logistic
from matching.scoring.batch import Batch
from matching.scoring.comparators import Measure
from matching.scoring.points import Comparer
from matching.scoring.rules import Comparison

# A penalty that no likeness can make up for.
VETO = 1.0
# Weights and groups are fitted to each other in turn. More rounds let a mistake feed on itself.
ROUNDS = 3
# Before anything is learned, scores of 0 and 1 lie so many bits of odds apart.
FIRST_SLOPE = 10
# A weight may stray by about two bits from there without evidence. The examples are the model's
# own guesses, so more than these add no certainty.
PRIOR_STRENGTH, MAX_EXAMPLES = 0.25, 1000
# A comparison is dropped under this share of the weight, or this mean likeness of close pairs:
# its few chance agreements would pick their own pairs as matches, and so confirm its weight.
MIN_WEIGHT, MIN_SIMILARITY = 0.025, 0.02


@dataclass(frozen=True, eq=False)
class Feature:
    """One comparison, made by the pipeline's own scorer. `options` are as a policy writes them.

    One with a `min_penalty` earns nothing, and takes at least that much from a pair that fails it.
    """

    aspect: Aspect
    options: dict[str, Any]
    min_penalty: float | None = None
    blank_fails: bool = False

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """From 0 to 1, or NaN for a blank. A penalty is -1 or 0."""
        found, fails = self._comparer.earned(left, right), -1.0 * self.blank_fails
        return found if self.min_penalty is None else np.nan_to_num(found - 1, nan=fails)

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
    """A weighted mean of features, less penalties. `blanks` is what each gives a blank."""

    features: Sequence[Feature]
    weights: np.ndarray
    blanks: np.ndarray

    @property
    def is_penalty(self) -> np.ndarray:
        return np.array([one.min_penalty is not None for one in self.features])

    def uses(self, using: str) -> np.ndarray:
        return np.array([one.options["using"] == using for one in self.features])

    def compare(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Pairs by likenesses."""
        return np.column_stack([one(left, right) for one in self.features])

    def total(self, compared: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(compared), self.blanks, compared) @ self.weights

    def fails_penalty(self, compared: np.ndarray) -> np.ndarray:
        """Which pairs fail a penalty, whatever its weight."""
        return np.count_nonzero(compared[:, self.is_penalty], axis=1) > 0

    def scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        used = self.only(self.weights > 0)
        return used.total(used.compare(left, right))

    def only(self, kept: np.ndarray) -> "Blend":
        return Blend(list(compress(self.features, kept)), self.weights[kept], self.blanks[kept])

    def with_vetoes(self) -> "Blend":
        """A copy in which every penalty is enough to keep a pair apart."""
        pairs = zip(self.features, self.is_penalty, strict=True)
        strict = [replace(one, min_penalty=VETO) if hard else one for one, hard in pairs]
        return replace(self, features=strict).weighted(self.weights)

    def weighted(self, weights: np.ndarray) -> "Blend":
        """A copy with these weights, in hundredths. Those that are not penalties sum to 1."""
        is_penalty = self.is_penalty
        weights = weights / weights[~is_penalty].sum()
        gains = np.diff(np.cumsum(weights * ~is_penalty).round(2), prepend=0)
        penalties = np.clip(weights, [one.min_penalty or 0 for one in self.features], VETO)
        return replace(self, weights=np.where(is_penalty, penalties, gains).round(2))

    def refitted(self, matches: np.ndarray, strangers: np.ndarray, threshold: float) -> "Blend":
        """The weights near these that best tell the compared matches from the strangers."""
        if not len(matches) or not len(strangers):
            return self
        # Midway between a match and a stranger, a blank is evidence of neither. Over the
        # threshold, it would lift a pair whose values fall short.
        usual = [np.ma.masked_invalid(one).mean(axis=0).filled(0) for one in (matches, strangers)]
        blanks = np.mean(usual, axis=0).clip(0, threshold).round(2) * (self.blanks > 0)
        compared, count = np.concatenate([matches, strangers]), len(self.weights)
        filled = np.where(np.isnan(compared), blanks, compared)
        fitted = fit_logistic(
            np.column_stack([np.ones(len(filled)), filled]),
            np.arange(len(filled)) < len(matches),
            np.full(len(filled), min(1, MAX_EXAMPLES / len(filled))),
            np.array([-FIRST_SLOPE / 2, *FIRST_SLOPE * self.weights]),
            np.array([(-np.inf, np.inf), *[(0, np.inf)] * count]),
            np.array([PRIOR_STRENGTH / FIRST_SLOPE, *[PRIOR_STRENGTH] * count]),
        )
        weights = fitted[1:] * (self.is_penalty | (filled.mean(axis=0) >= MIN_SIMILARITY))
        weights = weights * (weights > MIN_WEIGHT * weights[~self.is_penalty].sum())
        is_usable = weights[self.uses("tfidf")].any()
        return replace(self, blanks=blanks).weighted(weights) if is_usable else self
