"""The one scoring path: pipeline, explanations, learning and the workbench all come here."""

from collections.abc import Sequence
from functools import cache, reduce
from operator import and_

import numpy as np

from matching.scoring.batch import Batch
from matching.scoring.comparators import Measure
from matching.scoring.points import Comparer, or_zero
from matching.scoring.rules import Comparison, Rule

_DECIMALS = 6
# Weaker than the action of any threshold.
_NO_ACTION = 9
# Covers rounding, so that a bound never drops a pair that the score would keep.
_MARGIN = 1e-5
# A screen counts lost points in bytes: this many units are all that a pair can afford.
_SLACK_UNITS = 120
# With so few pairs left, scoring them one by one beats another matrix.
_SPARSE_SHARE = 0.02


class Scorer:
    """Scores pairs of rows of a batch by one rule. A score is NaN where the rule is off."""

    def __init__(self, rule: Rule, batch: Batch) -> None:
        self.rule = rule
        self.comparers = [Comparer(comparison, batch) for comparison in rule.comparisons]
        self._weighted = [one for one in self.comparers if not one.comparison.required]
        self._cheapest_first = sorted(self.comparers, key=_priority)
        reduced = (column for reduction in rule.reductions for column in reduction.columns)
        self._reducers = {column: Comparer(_equality(column), batch) for column in set(reduced)}
        self._thresholds = np.array([threshold.at for threshold in rule.thresholds])
        most = sum(comparer.most_points for comparer in self._weighted)
        self._slack = most + rule.most_lift - self._thresholds[0] + _MARGIN
        self.full_points = np.array([comparison.full_points for comparison in rule.comparisons])

    def points(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Pairs by comparisons; NaN where a blank has no points. A required one earns nothing."""
        found = []
        for one in self.comparers:
            earned = one.earned(i, j)
            for_blanks = one.with_blanks(earned, i, j)
            points = np.where(for_blanks == 0, earned, for_blanks)
            found.append(points * (not one.comparison.required))
        return np.column_stack(found)

    def reductions(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Pairs by `reduce` terms: the points that each takes away."""
        equal = {column: one.earned(i, j) > 0 for column, one in self._reducers.items()}
        taken = np.zeros((len(i), len(self.rule.reductions)))
        for number, reduction in enumerate(self.rule.reductions):
            applies = reduce(and_, (equal[column] for column in reduction.columns))
            taken[:, number] = applies * reduction.weight
        return taken

    def codes(self, rows: np.ndarray) -> np.ndarray:
        """Comparisons by rows: equal numbers for equal values."""
        return np.array([comparer.codes[0][rows] for comparer in self.comparers])

    def limited(self, points: np.ndarray) -> np.ndarray:
        """The sums of what `points` gave, pairs by limits: before any, then after each in turn."""
        rows = np.ascontiguousarray(or_zero(points).T)
        sums = [rows.sum(axis=0)]
        for limit in self.rule.limits:
            limit.apply(rows)
            sums.append(rows.sum(axis=0))
        return np.column_stack(sums)

    def scores(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return self._total({comparer: comparer.earned(i, j) for comparer in self.comparers}, i, j)

    def thresholds(self, scores: np.ndarray) -> np.ndarray:
        """The position of the highest threshold that each score reaches, or -1."""
        return (scores[:, None] >= self._thresholds).sum(axis=1) - 1

    def reaching(self, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions and scores of the pairs that reach a threshold; the rest go early."""
        kept, lost = np.arange(len(i)), np.zeros(len(i))
        earned: dict[Comparer, np.ndarray] = {}
        for comparer in self._cheapest_first:
            points = earned[comparer] = comparer.earned(i, j)
            if comparer.comparison.required:
                alive = points > 0
            else:
                # A comparison that is left out loses nothing: rescaling gives back at most that.
                shortfall = comparer.most_points - comparer.with_blanks(points, i, j)
                lost += or_zero(shortfall) if comparer.leaves_out_blanks else shortfall
                alive = lost <= self._slack
            (left,) = alive.nonzero()
            if not len(left):
                return left, np.zeros(0)
            if len(left) < len(alive):
                kept, lost, i, j = kept[left], lost[left], i[left], j[left]
                earned = {done: points[left] for done, points in earned.items()}
        scores = self._total(earned, i, j)
        reached = scores >= self._thresholds[0]
        return kept[reached], scores[reached]

    def screen(self, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Narrows a matrix of wanted pairs to those that may still reach a threshold."""
        if self._slack <= 0:
            return np.zeros_like(wanted)
        too_much = _SLACK_UNITS + 1

        def to_units(shortfall: np.ndarray) -> np.ndarray:
            return np.minimum(shortfall * (_SLACK_UNITS / self._slack), too_much).astype(np.uint8)

        lost = ~wanted * np.uint8(too_much)
        for comparer in self._cheapest_first:
            if np.count_nonzero(lost < too_much) <= _SPARSE_SHARE * lost.size:
                break
            lost += comparer.least_shortfall(rows, columns, to_units)
            np.minimum(lost, too_much, out=lost)
        return lost < too_much

    def _total(
        self, earned: dict[Comparer, np.ndarray], i: np.ndarray, j: np.ndarray
    ) -> np.ndarray:
        applies = ~np.isnan(reduce(np.fmax, earned.values()))
        rows, left_out = np.zeros((len(self.comparers), len(i))), np.zeros(len(i))
        for number, comparer in enumerate(self.comparers):
            if comparer.comparison.required:
                applies &= earned[comparer] > 0
                continue
            points = comparer.with_blanks(earned[comparer], i, j)
            if comparer.leaves_out_blanks:
                left_out += np.isnan(points) * comparer.most_points
                points = or_zero(points)
            rows[number] = points
        for limit in self.rule.limits:
            limit.apply(rows)
        total = rows.sum(axis=0)
        if left_out.any():
            possible = sum(comparer.most_points for comparer in self._weighted)
            rest = possible - left_out
            total *= np.divide(possible, rest, out=np.ones(len(i)), where=rest > _MARGIN)
        total -= self.reductions(i, j).sum(axis=1)
        return np.where(applies, np.round(total, _DECIMALS), np.nan)


def best_of_rules(
    rules: Sequence[Rule], batch: Batch, i: np.ndarray, j: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair's winning rule, threshold and score, among the rules `allowed` for the pair."""
    winner, threshold = np.full((2, len(i)), -1, np.int32)
    score, strength = np.full(len(i), np.nan), np.full(len(i), np.inf)
    for number in np.flatnonzero(allowed.any(axis=0)).tolist():
        scorer = Scorer(rules[number], batch)
        scores = scorer.scores(i, j)
        reached = scorer.thresholds(scores)
        own = np.array([*(one.strength for one in rules[number].thresholds), _NO_ACTION])[reached]
        better = (own < strength) | ((own == strength) & (scores > score))
        better &= allowed[:, number] & ~np.isnan(scores)
        winner[better], threshold[better] = number, reached[better]
        score[better], strength[better] = scores[better], own[better]
    return winner, threshold, score


@cache
def _equality(column: str) -> Comparison:
    return Comparison(column, column, Measure("exact"), 1)


def _priority(comparer: Comparer) -> tuple[bool, int, float]:
    comparison = comparer.comparison
    return not comparison.required, comparison.cost, comparison.otherwise - comparison.full_points
