"""The scorer's working for one pair: what each comparison saw and earned."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import isnan

import numpy as np

from matching.columns import VALUE_SEPARATOR
from matching.scoring.batch import Batch
from matching.scoring.comparators import Measure, comparator_of
from matching.scoring.points import Comparer
from matching.scoring.rules import NEAR, Rule, Threshold
from matching.scoring.scores import Scorer

_FIRST, _SECOND = np.array([0]), np.array([1])


@dataclass(frozen=True)
class ComparisonScore:
    """Values are standard ones. `similarity` is None for a blank; `points` if it is left out."""

    field: str
    using: str
    left: str | None
    right: str | None
    similarity: float | None
    points: float | None
    full_points: float
    required: bool
    note: str


@dataclass(frozen=True)
class Adjustment:
    """Points that no one comparison earned: a limit, a `reduce`, or rescaling for blanks."""

    reason: str
    points: float


@dataclass(frozen=True)
class RuleScore:
    """`score` is None where the rule is off, and `off` says why."""

    rule: str
    score: float | None
    off: str | None
    reached: Threshold | None
    thresholds: tuple[Threshold, ...]
    comparisons: tuple[ComparisonScore, ...]
    adjustments: tuple[Adjustment, ...]


def show_working(rule: Rule, pair: Batch) -> RuleScore:
    """Scores the first two rows of a batch."""
    scorer = Scorer(rule, pair)
    return show_workings(scorer, pair, _FIRST, _SECOND, scorer.scores(_FIRST, _SECOND))[0]


def show_workings(
    scorer: Scorer, batch: Batch, i: np.ndarray, j: np.ndarray, scores: np.ndarray
) -> list[RuleScore]:
    """For a list of pairs that have been scored."""
    comparisons = zip(*(_comparisons(one, batch, i, j) for one in scorer.comparers), strict=True)
    taken = scorer.reductions(i, j)
    if scorer.rule.limits:
        taken = np.hstack([-np.diff(scorer.limited(scorer.points(i, j))).round(6), taken])
    positions = scorer.thresholds(scores).tolist()
    pairs = zip(_numbers(scores), positions, comparisons, taken.tolist(), strict=True)
    return [_rule_score(scorer.rule, *pair) for pair in pairs]


def readable(value: str | None) -> str | None:
    """A standard value, its members set apart if it has several."""
    return value and value.replace(VALUE_SEPARATOR, " | ")


def _rule_score(
    rule: Rule,
    score: float | None,
    position: int,
    comparisons: tuple[ComparisonScore, ...],
    taken: list[float],
) -> RuleScore:
    thresholds = tuple(one for one in rule.thresholds if one.action != NEAR)
    if score is None:
        failed = [one.field for one in comparisons if one.required and one.note != "agrees"]
        off = f"{', '.join(failed)} must agree" if failed else "no compared value in common"
        return RuleScore(rule.name, None, off, None, thresholds, comparisons, ())
    highest = rule.thresholds[position] if position >= 0 else None
    reached = highest if highest in thresholds else None
    adjustments = _adjustments(rule, taken, score - sum(one.points or 0 for one in comparisons))
    return RuleScore(rule.name, score, None, reached, thresholds, comparisons, adjustments)


def _comparisons(
    comparer: Comparer, batch: Batch, i: np.ndarray, j: np.ndarray
) -> Iterator[ComparisonScore]:
    comparison = comparer.comparison
    values = batch.numbers(comparison.column)
    similarities, levels = comparer.similarities(i, j)
    all_earned = comparer.earned(i, j)
    full = 0 if comparison.required else comparison.full_points
    for left, right, similarity, level, earned, points in zip(
        map(readable, values[i]),
        map(readable, values[j]),
        _numbers(similarities),
        levels.tolist(),
        all_earned.tolist(),
        _numbers(comparer.with_blanks(all_earned, i, j)),
        strict=True,
    ):
        if comparison.required:
            points, note = 0, "agrees" if earned > 0 else "does not agree"
        elif isnan(earned):
            note = "both blank" if left == right else "one is blank"
            note += ", left out" if points is None else ""
        else:
            note = _note(comparer, earned, similarity or 0, level)
        using = _describe(comparison.measures[max(level, 0)])
        label, required = comparison.label, comparison.required
        yield ComparisonScore(label, using, left, right, similarity, points, full, required, note)


def _note(comparer: Comparer, earned: float, similarity: float, level: int) -> str:
    comparison = comparer.comparison
    if not comparison.levels:
        under = 0 < similarity < comparison.floor and not earned
        plain = 0 if under else similarity * comparison.weight
        notes = [f"under the floor of {comparison.floor:g}"] if under else []
    elif level < 0:
        plain, notes = comparison.otherwise, ["no level reached"]
    else:
        reached = comparison.levels[level]
        plain, notes = reached.points, [f"level {reached.at:g}"] if reached.at < 1 else []
    if comparison.term_frequency and (rarity := round(earned - plain, 2)):
        notes.append(f"{rarity:+g} as a {'rare' if rarity > 0 else 'common'} value")
    return ", ".join(notes)


@lru_cache(maxsize=1024)
def _describe(measure: Measure) -> str:
    options = comparator_of(measure.using).options
    within = measure.distance if "distance" in options else measure.tolerance
    return f"{measure.using} {within:g}" if within and options else measure.using


def _adjustments(rule: Rule, taken: list[float], unexplained: float) -> tuple[Adjustment, ...]:
    reasons = [f"limit on {limit.name}" for limit in rule.limits]
    reasons += [f"same {reduction.label}" for reduction in rule.reductions]
    found = [Adjustment(why, -points) for why, points in zip(reasons, taken, strict=True) if points]
    if rescaled := round(unexplained + sum(taken), 4):
        found.insert(0, Adjustment("rescaled for what is left out", rescaled))
    return tuple(found)


def _numbers(values: np.ndarray) -> list[float | None]:
    return [None if isnan(value) else round(float(value), 6) for value in values.tolist()]
