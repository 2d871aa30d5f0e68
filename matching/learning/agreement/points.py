"""From the mixture's odds back to round points that a person can read: one point is one bit."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from matching.learning.agreement.mixture import Mixture
from matching.learning.agreement.patterns import BLANK, Patterns
from matching.learning.regression import Regression, chance_of

# More terms, or terms of more fields, would make the rule hard to read.
MOST_REDUCTIONS, REDUCED_FIELDS = 6, (2, 3)
# A reduction must lower the loss by this much, and by this share of the pairs' uncertainty.
LEAST_GAIN, LEAST_SHARE = 5.0, 0.02
# Where the pairs say nothing, as when matches and strangers lie far apart, points keep their prior.
PRIOR_STRENGTH = 1.0
# Labels may move a level by about a point, and all scores together by about three, for little.
LEVEL_STRENGTH, SHIFT_STRENGTH = 1.0, 0.1
# Pairs with odds beyond this many bits have no say in where the line falls.
SETTLED_BITS = 20
# Points are multiples of these. Whole ones would round away much of what labels teach.
GRAIN, TAUGHT_GRAIN = 1.0, 0.5
# Taught points are stretched by at most this share, to put even odds on a whole threshold.
MOST_STRETCH = 0.1


@dataclass(frozen=True)
class Points:
    levels: list[np.ndarray]  # for each field, never rising
    term_frequency: np.ndarray
    reductions: dict[tuple[int, ...], float]
    even_odds: float  # the score at which a pair is as likely a match as not

    def without(self, fields: list[int]) -> "Points":
        kept = ~np.isin(np.arange(len(self.levels)), fields)
        return Points(
            [points * keep for points, keep in zip(self.levels, kept, strict=True)],
            self.term_frequency * kept,
            {group: w for group, w in self.reductions.items() if kept[list(group)].all()},
            self.even_odds,
        )

    def against_only(self, fields: list[int]) -> "Points":
        """The same odds, with no points for agreeing in these fields, which are never blank."""
        tops = [points[0] * (field in fields) for field, points in enumerate(self.levels)]
        levels = [points - top for points, top in zip(self.levels, tops, strict=True)]
        return replace(self, levels=levels, even_odds=self.even_odds - sum(tops))

    def scores(self, patterns: Patterns) -> np.ndarray:
        scores = patterns.total(self.levels) + patterns.rarity @ self.term_frequency
        for fields, weight in self.reductions.items():
            scores -= weight * patterns.equal[:, fields].all(axis=1)
        return scores


def fit_points(patterns: Patterns, mixture: Mixture, graded: list[int]) -> Points:
    """Logistic regression to the mixture's verdicts, and from there to the labels alone.

    In a `graded` field a closer level always earns more, so that the closest of rivals wins.
    """
    prior = [mixture.bits(field) for field in range(len(patterns.level_counts))]
    naive = patterns.total(prior) + patterns.rarity.sum(axis=1) + mixture.prior_odds
    odds = mixture.log_odds
    unsettled = (np.minimum(naive, odds) < SETTLED_BITS) & (np.maximum(naive, odds) > -SETTLED_BITS)
    rows = unsettled & ~patterns.background
    shown, (start, bounds) = patterns[rows], _start(prior, mixture.prior_odds, graded)
    target = chance_of(odds[rows])
    fit = Regression(_features(shown), target, shown.weight, start, bounds, PRIOR_STRENGTH)
    groups: list[tuple[int, ...]] = []
    while len(groups) < MOST_REDUCTIONS and (group := _best_reduction(shown, fit, groups)):
        groups.append(group)
        fit.add(_reduced(shown, group))
    if not patterns.label.any():
        return _rounded(patterns, fit.coefficients, groups, GRAIN)
    taught = _to_labels(patterns[patterns.label != 0], fit, groups)
    return _rounded(patterns, _stretched(taught.coefficients), groups, TAUGHT_GRAIN)


def _to_labels(labelled: Patterns, fit: Regression, groups: list[tuple[int, ...]]) -> Regression:
    """Asks only how likely a label is given its pair, so the pairs may be chosen in any way."""
    features = np.column_stack([_features(labelled), *(_reduced(labelled, g) for g in groups)])
    strength = np.array([SHIFT_STRENGTH, *[LEVEL_STRENGTH] * (features.shape[1] - 1)])
    target = labelled.label > 0
    return Regression(features, target, labelled.weight, fit.coefficients, fit.bounds, strength)


def _stretched(coefficients: np.ndarray) -> np.ndarray:
    """With a whole constant, and every pair on the side of the line where it was."""
    constant, whole = coefficients[0], np.round(coefficients[0])
    if abs(whole - constant) >= MOST_STRETCH * abs(constant):
        return coefficients
    return np.array([whole, *coefficients[1:] * whole / constant])


def _reduced(patterns: Patterns, group: tuple[int, ...]) -> np.ndarray:
    return np.where(patterns.equal[:, group].all(axis=1), -1.0, 0.0)


def _features(patterns: Patterns) -> np.ndarray:
    """A constant; each field's rarity; then, for each level, whether it or a better is reached."""
    steps = [
        (level != BLANK)[:, None] & (level[:, None] <= np.arange(count))
        for level, count in zip(patterns.level.T, patterns.level_counts, strict=True)
    ]
    return np.column_stack([np.ones(len(patterns.weight)), patterns.rarity, *steps])


def _start(
    prior: list[np.ndarray], prior_odds: float, graded: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    start, bounds = [prior_odds, *[1.0] * len(prior)], [(-np.inf, np.inf), *[(0, 1)] * len(prior)]
    for field, bits in enumerate(prior):
        start += [*-np.diff(bits), min(bits[-1], 0)]
        bounds += [*[(field in graded, np.inf)] * (len(bits) - 1), (-np.inf, 0)]
    return np.array(start), np.array(bounds)


def _best_reduction(
    patterns: Patterns, fit: Regression, taken: list[tuple[int, ...]]
) -> tuple[int, ...] | None:
    """The fields whose joint agreement is most overrated, if that misjudges enough pairs."""
    first, second = fit.slopes()
    inverse = np.linalg.inv(fit.curvature(second))
    best, best_gain = None, max(LEAST_GAIN, LEAST_SHARE * second.sum())
    fields = range(len(patterns.level_counts))
    for group in (one for size in REDUCED_FIELDS for one in combinations(fields, size)):
        rows = np.flatnonzero(patterns.equal[:, group].all(axis=1))
        excess = first[rows].sum()
        if group in taken or excess <= 0:
            continue
        shared = second[rows] @ fit.features[rows]
        own = second[rows].sum() + PRIOR_STRENGTH - shared @ inverse @ shared
        if excess / own >= 1 and excess**2 / own / 2 > best_gain:
            best, best_gain = group, excess**2 / own / 2
    return best


def _rounded(
    patterns: Patterns, coefficients: np.ndarray, groups: list[tuple[int, ...]], grain: float
) -> Points:
    fields = len(patterns.level_counts)
    edges = np.cumsum([1, fields, *patterns.level_counts])
    constant, rarity, *steps, reductions = np.split(coefficients, edges)
    weights = _to_multiples(reductions, grain).tolist()
    return Points(
        levels=[_to_multiples(np.cumsum(step[::-1])[::-1], grain) for step in steps],
        # Finer, as it is multiplied by several bits of rarity.
        term_frequency=_to_multiples(rarity, grain / 2),
        reductions={group: one for group, one in zip(groups, weights, strict=True) if one},
        even_odds=-constant[0],
    )


def _to_multiples(values: np.ndarray, grain: float) -> np.ndarray:
    return np.round(values / grain) * grain + 0.0  # Adding turns -0 into 0.
