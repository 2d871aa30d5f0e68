"""The scorer's working for one pair: what each comparison saw and earned."""

from dataclasses import dataclass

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
    """Points that no one comparison earned: a `reduce`, or rescaling for blanks."""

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
    score = _number(scorer.scores(_FIRST, _SECOND))
    comparisons = tuple(_comparison(comparer, pair) for comparer in scorer.comparers)
    thresholds = tuple(one for one in rule.thresholds if one.action != NEAR)
    if score is None:
        failed = [one.field for one in comparisons if one.required and one.note != "agrees"]
        off = f"{', '.join(failed)} must agree" if failed else "no compared value in common"
        return RuleScore(rule.name, None, off, None, thresholds, comparisons, ())
    position = scorer.thresholds(np.array([score]))[0]
    highest = rule.thresholds[position] if position >= 0 else None
    reached = highest if highest in thresholds else None
    adjustments = _adjustments(scorer, score - sum(one.points or 0 for one in comparisons))
    return RuleScore(rule.name, score, None, reached, thresholds, comparisons, adjustments)


def readable(value: str | None) -> str | None:
    """A standard value, its members set apart if it has several."""
    return value and value.replace(VALUE_SEPARATOR, " | ")


def _comparison(comparer: Comparer, pair: Batch) -> ComparisonScore:
    comparison = comparer.comparison
    left, right = (readable(value) for value in pair.column(comparison.column)[:2].to_pylist())
    similarities, levels = comparer.similarities(_FIRST, _SECOND)
    similarity, level = _number(similarities), int(levels[0])
    earned = comparer.earned(_FIRST, _SECOND)
    points = _number(comparer.with_blanks(earned, _FIRST, _SECOND))
    if comparison.required:
        points, note = 0, "agrees" if earned[0] > 0 else "does not agree"
    elif np.isnan(earned[0]):
        note = "both blank" if left == right else "one is blank"
        note += ", left out" if points is None else ""
    else:
        note = _note(comparer, float(earned[0]), similarity or 0, level)
    using = _describe(comparison.measures[max(level, 0)])
    full = 0 if comparison.required else comparison.full_points
    return ComparisonScore(
        comparison.label, using, left, right, similarity, points, full, comparison.required, note
    )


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


def _describe(measure: Measure) -> str:
    options = comparator_of(measure.using).options
    within = measure.distance if "distance" in options else measure.tolerance
    return f"{measure.using} {within:g}" if within and options else measure.using


def _adjustments(scorer: Scorer, unexplained: float) -> tuple[Adjustment, ...]:
    taken = scorer.reductions(_FIRST, _SECOND)[0]
    found = [
        Adjustment(f"same {reduction.label}", -float(points))
        for reduction, points in zip(scorer.rule.reductions, taken, strict=True)
        if points
    ]
    if rescaled := round(unexplained + float(taken.sum()), 4):
        found.insert(0, Adjustment("rescaled for what is left out", rescaled))
    return tuple(found)


def _number(values: np.ndarray) -> float | None:
    return None if np.isnan(values[0]) else round(float(values[0]), 6)
