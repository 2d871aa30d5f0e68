"""One comparison on a batch: from two rows to a similarity, and from that to points."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import groupby
from math import isnan

import numpy as np

from matching.fields.frequencies import read_term_weights
from matching.scoring.batch import Batch
from matching.scoring.comparators import Measure, Similarity
from matching.scoring.rules import BlankHandling, Comparison

# Bounds are inclusive, whatever floating point made of them.
EPSILON = 1e-9
_BLANK = 2


class Comparer:
    """Index arrays are flat, for a list of pairs, or a column and a row, for a matrix."""

    def __init__(self, comparison: Comparison, batch: Batch) -> None:
        self.comparison = comparison
        self._batch = batch
        self._vocabulary = batch.vocabulary(*comparison.columns)
        self.codes = self._vocabulary.codes
        self._blank_points = _points_for_blanks(comparison)
        self.leaves_out_blanks = isnan(sum(self._blank_points))

    @cached_property
    def most_points(self) -> float:
        """The most that a pair of this batch can earn."""
        if not self.comparison.term_frequency:
            return self.comparison.most_points
        return self.comparison.most_points + float(self._rarity_points.max(initial=0))

    def earned(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Points, or NaN where there was nothing to compare."""
        own = self.codes[0]
        left, right = own[i], own[j]
        is_equal = left == right
        if self._needs_only_equality or (left.ndim == 1 and self.comparison.is_built_in):
            outcome = np.where(np.minimum(left, right) < 0, _BLANK, is_equal)
            points = _points_by_equality(self.comparison)[outcome]
            if not self._needs_only_equality and len(unequal := (outcome == 0).nonzero()[0]):
                points[unequal] = self._value_points(left[unequal], right[unequal])
        else:
            points = self._on_values(self._value_points, left, right)
        if self.comparison.term_frequency:
            points += is_equal * self._rarity_points[i]
        if self.comparison.swap:
            crossed = self._crossed(self._value_points, i, j)
            # With a blank on the straight, a crossing can speak for the pair but not against it.
            is_better = crossed > or_zero(points)
            instead = np.where(points > 0, points, np.nan)
            points = np.where(
                is_better, np.where(self._leaves_crossing(i, j), instead, crossed), points
            )
        return points

    def with_blanks(self, earned: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Points once blanks are given theirs; NaN where the comparison is left out."""
        one, both = self._blank_points
        if one == both == 0:
            return or_zero(earned)
        blank = self.codes[0] < 0
        return np.where(np.isnan(earned), np.where(blank[i] & blank[j], both, one), earned)

    def similarities(self, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For explanations: the similarity that earned the points, and its level or -1."""
        own, comparison = self.codes[0], self.comparison
        left, right = own[i], own[j]
        if comparison.swap:
            is_crossed = self.earned(i, j) == self._crossed(self._value_points, i, j)

        def by(measure: Measure) -> np.ndarray:
            straight = self._on_values(self._similarity(measure), left, right)
            if not comparison.swap:
                return straight
            return np.where(is_crossed, self._crossed(self._similarity(measure), i, j), straight)

        measure = comparison.measures[0]
        found = latest = by(measure)
        level = np.full(len(i), -1)
        waiting = np.full(len(i), True) if comparison.swap else ~np.isnan(found)
        for number, each in enumerate(comparison.levels):
            if not np.count_nonzero(waiting):
                break
            if each.measure is not measure:
                measure, latest = each.measure, by(each.measure)
            reached = waiting & (latest >= each.at - EPSILON)
            found = np.where(reached, latest, found)
            level[reached], waiting[reached] = number, False
        return found, level

    def least_shortfall(
        self, rows: np.ndarray, columns: np.ndarray, to_units: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """For a matrix of pairs, a lower bound on the points lost, in the caller's small units."""
        comparison = self.comparison
        i, j = rows[:, None], columns[None, :]
        if comparison.swap:
            return to_units(self._shortfall(self.earned(i, j)))
        left, right = self.codes[0][rows], self.codes[0][columns]
        if self._needs_only_equality:
            unequal = _points_by_equality(comparison)[0]
            loss = to_units(self._shortfall(np.array([unequal, np.nan])))
            differs = left[:, None] != np.where(right < 0, -2, right)[None, :]
            return differs * np.minimum(loss[(left < 0) * 1][:, None], loss[(right < 0) * 1])
        (left, left_at), (right, right_at) = (
            np.unique(codes, return_inverse=True) for codes in (left, right)
        )
        left, right = left[:, None], right[None, :]
        table = to_units(self._shortfall(self._on_values(self._value_points, left, right)))
        if comparison.term_frequency:
            table[(left == right) & (left >= 0)] = 0
        return table.take(right_at, axis=1).take(left_at, axis=0)

    @cached_property
    def _needs_only_equality(self) -> bool:
        return self.comparison.is_exact and not self._vocabulary.is_multivalued

    def _shortfall(self, earned: np.ndarray) -> np.ndarray:
        if self.comparison.required:
            return np.where(earned > 0, 0, np.inf)
        for_blank = max(self.most_points if np.isnan(one) else one for one in self._blank_points)
        return self.most_points - np.where(np.isnan(earned), for_blank, earned)

    def _leaves_crossing(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Where only one crossing is filled, both fields' comparisons see it, and one counts it.

        That is the comparison with a blank; if both have one, that of the first column.
        """
        own, other = (np.minimum(codes[i], codes[j]) < 0 for codes in self.codes)
        column, swap = self.comparison.columns
        return np.asarray(other & (~own | (swap < column)) & (not self.comparison.required))

    def _crossed(self, of_values: Similarity, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """The weaker of the two crossings, or the only one that has both values."""
        own, other = self.codes
        there = self._on_values(of_values, own[i], other[j])
        return np.fmin(there, self._on_values(of_values, other[i], own[j]))

    @staticmethod
    def _on_values(of_values: Similarity, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if left.ndim == 2:
            if left.max() < 0 or right.max() < 0:
                return np.full((len(left), right.shape[1]), np.nan)
            stand_ins = (np.where(codes < 0, codes.max(), codes) for codes in (left, right))
            found = np.asarray(of_values(*stand_ins), np.float64)
            found[left[:, 0] < 0] = np.nan
            found[:, right[0] < 0] = np.nan
            return found
        found = np.full(len(left), np.nan)
        (present,) = (np.minimum(left, right) >= 0).nonzero()
        if len(present):
            found[present] = of_values(left[present], right[present])
        return found

    def _value_points(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if left.ndim == 2 or not self.comparison.levels:
            return _points_of(
                self.comparison, lambda measure: self._similarity(measure)(left, right)
            )
        # Each measure sees only the pairs that reached no level before it.
        points = np.full(len(left), float(self.comparison.otherwise))
        waiting = np.arange(len(left))
        for measure, levels in groupby(self.comparison.telling_levels, lambda one: one.measure):
            if len(waiting):
                similarity = self._similarity(measure)(left[waiting], right[waiting])
                for level in levels:
                    reached = similarity >= level.at - EPSILON
                    points[waiting[reached]] = level.points
                    waiting, similarity = waiting[~reached], similarity[~reached]
        return points

    def _similarity(self, measure: Measure) -> Similarity:
        def build() -> Similarity:
            if measure.using != "tfidf":
                return _equal_is_one(measure, self._vocabulary.similarity(measure))
            weights = self._batch.column(self.comparison.term_weights(measure).column)
            weighted = replace(measure, term_weights=read_term_weights(weights))
            return self._vocabulary.similarity(weighted)

        return self._batch.once((self.comparison.columns, measure), build)

    @cached_property
    def _rarity_points(self) -> np.ndarray:
        column = self._batch.column(self.comparison.rarity.column)
        rarity = (column.fill_null(0) if column.null_count else column).to_numpy()
        return rarity * float(self.comparison.term_frequency)


def or_zero(points: np.ndarray) -> np.ndarray:
    """Replaces NaN by 0. For a few pairs it is five times as fast as `np.nan_to_num`."""
    return np.where(np.isnan(points), 0.0, points)


def _points_of(
    comparison: Comparison, similarity_by: Callable[[Measure], np.ndarray]
) -> np.ndarray:
    found = {measure: similarity_by(measure) for measure in set(comparison.measures)}
    if comparison.levels:
        points = np.array(float(comparison.otherwise))
        for level in reversed(comparison.levels):
            points = np.where(found[level.measure] >= level.at - EPSILON, level.points, points)
        return points
    similarity = found[comparison.measure]
    if comparison.required:
        return (similarity >= 1 - EPSILON).astype(np.float64)
    return similarity * (similarity >= comparison.floor - EPSILON) * float(comparison.weight)


@lru_cache(maxsize=1024)
def _points_by_equality(comparison: Comparison) -> np.ndarray:
    """The points of unequal values, of equal ones, and at `_BLANK` none."""
    return np.append(_points_of(comparison, lambda _: np.array([0.0, 1.0])), np.nan)


@lru_cache(maxsize=1024)
def _points_for_blanks(comparison: Comparison) -> tuple[float, float]:
    """For one blank and for two; NaN where the comparison is then left out."""

    def points(handling: BlankHandling) -> float:
        if handling is None:
            return 0
        if isinstance(handling, str):
            return np.nan
        if not comparison.levels:
            return handling * comparison.weight
        return float(_points_of(comparison, lambda _: np.array([handling]))[0])

    return points(comparison.one_blank), points(comparison.both_blank)


def _equal_is_one(measure: Measure, similarity: Similarity) -> Similarity:
    """Spares a built-in comparator the pairs of equal values, which are most of a sparse window."""
    if measure.function or measure.using == "exact":
        return similarity

    def sparing(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        if i.ndim == 2:
            return similarity(i, j)
        found = np.ones(len(i))
        (unequal,) = (i != j).nonzero()
        if len(unequal):
            found[unequal] = similarity(i[unequal], j[unequal])
        return found

    return sparing
