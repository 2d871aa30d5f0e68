"""A rule as the scorer sees it: comparisons that turn similarities into points, and thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from typing import Literal

import numpy as np

from matching.fields.frequencies import MAX_RARITY, Frequency
from matching.scoring.comparators import Measure, comparator_of

MERGE = "merge"
NOTIFY = "notify"
# Under every threshold, but close enough for profile clustering to consider.
NEAR = "near"
# Scored a merge, but kept apart by a guard, a decision or profile clustering.
CUT = "cut"

# A similarity, or "skip" to leave the comparison out and rescale the rest.
BlankHandling = float | Literal["skip"] | None


@dataclass(frozen=True, eq=False)
class Level:
    measure: Measure
    at: float
    points: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """Points come from the first level reached, or else in proportion to `measure`."""

    label: str
    column: str
    measure: Measure
    weight: float = 0
    floor: float = 0
    levels: tuple[Level, ...] = ()
    otherwise: float = 0
    required: bool = False
    swap: str | None = None
    one_blank: BlankHandling = None
    both_blank: BlankHandling = None
    term_frequency: float = 0

    @cached_property
    def measures(self) -> list[Measure]:
        return [level.measure for level in self.levels] or [self.measure]

    @cached_property
    def telling_levels(self) -> list[Level]:
        """Without any last ones that give the points of `else`."""
        return [*dropwhile(lambda one: one.points == self.otherwise, self.levels[::-1])][::-1]

    @cached_property
    def is_exact(self) -> bool:
        return all(measure.is_equality for measure in self.measures)

    @cached_property
    def is_built_in(self) -> bool:
        """Whether it calls no user's function, so that equal values have a similarity of 1."""
        return not any(measure.function for measure in self.measures)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return (self.column, self.swap) if self.swap else (self.column,)

    @cached_property
    def full_points(self) -> float:
        return max(level.points for level in self.levels) if self.levels else self.weight

    @cached_property
    def most_points(self) -> float:
        """The most that any pair can earn, term frequency aside."""
        return max(self.full_points, self.otherwise, 0)

    @cached_property
    def least_points(self) -> float:
        levels = (level.points for level in self.levels)
        return min(self.weight, self.otherwise, 0, *levels) - MAX_RARITY * self.term_frequency

    @cached_property
    def cost(self) -> int:
        dearest = max(comparator_of(measure.using).cost for measure in self.measures)
        return dearest + (3 if self.swap else 0)

    @cached_property
    def rarity(self) -> Frequency:
        return Frequency((self.column,))

    def term_weights(self, measure: Measure) -> Frequency:
        return Frequency(tuple(sorted(self.columns)), by_term=True, grams=measure.grams)

    def frequencies(self) -> Iterator[Frequency]:
        if self.term_frequency:
            yield self.rarity
        yield from (self.term_weights(one) for one in self.measures if one.using == "tfidf")


@dataclass(frozen=True)
class Reduction:
    label: str
    columns: tuple[str, ...]
    weight: float


@dataclass(frozen=True)
class Limit:
    """Bounds on the sum of some comparisons' points. `members` are their places in the rule.

    With `alone`, what they have over `most` may still make up for the others' losses.
    """

    name: str
    members: tuple[int, ...]
    least: float
    most: float
    alone: bool = False

    def apply(self, points: np.ndarray) -> None:
        """Shrinks the members' gains, or their losses, in proportion. Rows are comparisons."""
        own = points[list(self.members)]
        gains, losses = np.maximum(own, 0), np.minimum(own, 0)
        gained, lost, most = gains.sum(axis=0), losses.sum(axis=0), self.most
        if self.alone:
            most = most - np.minimum(points, 0).sum(axis=0) + lost
        if (over := np.maximum(gained + lost - most, 0)).any():
            own -= gains * (over / np.where(over > 0, gained, 1))
        if (under := np.maximum(self.least - gained - lost, 0)).any():
            own += losses * (under / np.where(under > 0, lost, 1))
        points[list(self.members)] = own


@dataclass(frozen=True)
class Threshold:
    name: str
    at: float
    action: str

    @property
    def strength(self) -> int:
        """Lower is stronger."""
        return {MERGE: 0, NOTIFY: 1, NEAR: 3}.get(self.action, 2)


@dataclass(frozen=True, eq=False)
class Rule:
    """`thresholds` ascend."""

    name: str
    comparisons: tuple[Comparison, ...]
    reductions: tuple[Reduction, ...]
    thresholds: tuple[Threshold, ...]
    limits: tuple[Limit, ...] = ()

    @cached_property
    def most_lift(self) -> float:
        """The most that the limits can add to a score."""
        least = [comparison.least_points for comparison in self.comparisons]
        return sum(max(one.least - sum(least[n] for n in one.members), 0) for one in self.limits)

    @property
    def skips_blanks(self) -> bool:
        return any("skip" in (one.one_blank, one.both_blank) for one in self.comparisons)

    @property
    def value_columns(self) -> list[str]:
        """Weightiest first: the order in which a sorted neighbourhood sorts."""
        by_weight = sorted(self.comparisons, key=lambda one: (not one.required, -one.full_points))
        compared = [column for comparison in by_weight for column in comparison.columns]
        reduced = [column for reduction in self.reductions for column in reduction.columns]
        return list(dict.fromkeys(compared + reduced))

    @property
    def frequencies(self) -> list[Frequency]:
        return list(dict.fromkeys(one for each in self.comparisons for one in each.frequencies()))

    @property
    def columns(self) -> list[str]:
        return self.value_columns + [frequency.column for frequency in self.frequencies]
