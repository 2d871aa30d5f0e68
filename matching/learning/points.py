"""From the mixture's odds back to whole points that a person can read: one point is one bit."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit

from matching.learning.patterns import BLANK, Patterns

MOST_REDUCTIONS = 6
# Where the pairs say nothing, as when matches and strangers lie far apart, points keep their prior.
PRIOR_STRENGTH = 1.0
# Pairs with odds beyond this many bits have no say in where the line falls.
SETTLED_BITS = 25
NEWTON_STEPS = 12
LN2 = np.log(2)


@dataclass(frozen=True)
class Points:
    levels: list[np.ndarray]  # for each field, never rising
    term_frequency: np.ndarray
    reductions: dict[tuple[int, ...], int]
    even_odds: float  # the score at which a pair is as likely a match as not

    def without(self, fields: list[int]) -> "Points":
        kept = ~np.isin(np.arange(len(self.levels)), fields)
        return Points(
            [points * keep for points, keep in zip(self.levels, kept, strict=True)],
            self.term_frequency * kept,
            {group: w for group, w in self.reductions.items() if kept[list(group)].all()},
            self.even_odds,
        )

    def scores(self, patterns: Patterns) -> np.ndarray:
        scores = patterns.total(self.levels) + patterns.rarity @ self.term_frequency
        for fields, weight in self.reductions.items():
            scores -= weight * patterns.equal[:, fields].all(axis=1)
        return scores


def fit_points(
    patterns: Patterns,
    log_odds: np.ndarray,
    prior: list[np.ndarray],
    prior_odds: float,
    graded: list[int],
) -> Points:
    """Logistic regression to the mixture's verdicts, starting from each level's `prior` bits.

    In a `graded` field a closer level always earns more, so that the closest of rivals wins.
    """
    naive = patterns.total(prior) + patterns.rarity.sum(axis=1) + prior_odds
    settled = (np.minimum(naive, log_odds) > SETTLED_BITS) | (
        np.maximum(naive, log_odds) < -SETTLED_BITS
    )
    patterns, target = patterns[~settled], expit(LN2 * log_odds[~settled])
    fit = _Regression(
        _features(patterns), target, patterns.weight, *_start(prior, prior_odds, graded)
    )
    fit.solve()
    groups: list[tuple[int, ...]] = []
    while len(groups) < MOST_REDUCTIONS and (group := _best_reduction(patterns, fit, groups)):
        groups.append(group)
        fit.add(np.where(patterns.equal[:, group].all(axis=1), -1.0, 0.0))
    return _rounded(patterns, fit, groups)


class _Regression:
    """Bounded coefficients, in bits, pulled gently towards where they start."""

    def __init__(
        self,
        features: np.ndarray,
        target: np.ndarray,
        weight: np.ndarray,
        start: np.ndarray,
        bounds: np.ndarray,
    ) -> None:
        self.features, self.target, self.weight = features, target, weight
        self.start, self.bounds = start, bounds
        self.coefficients = np.clip(start, *bounds.T)

    def add(self, feature: np.ndarray) -> None:
        self.features = np.column_stack([self.features, feature])
        self.start, self.coefficients = np.append(self.start, 0), np.append(self.coefficients, 0)
        self.bounds = np.vstack([self.bounds, [0, np.inf]])
        self.solve()

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The loss's first and second derivative by each row's score."""
        fitted = expit(LN2 * self.features @ self.coefficients)
        return (
            LN2 * self.weight * (fitted - self.target),
            LN2**2 * self.weight * fitted * (1 - fitted),
        )

    def curvature(self, second: np.ndarray) -> np.ndarray:
        return (self.features.T * second) @ self.features + PRIOR_STRENGTH * np.eye(len(self.start))

    def loss(self, coefficients: np.ndarray) -> float:
        logit = LN2 * self.features @ coefficients
        misfit = self.weight @ (np.logaddexp(0, logit) - self.target * logit)
        return misfit + PRIOR_STRENGTH / 2 * np.sum((coefficients - self.start) ** 2)

    def solve(self) -> None:
        for _ in range(NEWTON_STEPS):
            first, second = self.slopes()
            gradient = self.features.T @ first + PRIOR_STRENGTH * (self.coefficients - self.start)
            root = np.linalg.cholesky(self.curvature(second))
            room = tuple((self.bounds - self.coefficients[:, None]).T)
            step = lsq_linear(root.T, -np.linalg.solve(root, gradient), room, method="bvls").x
            before = self.loss(self.coefficients)
            while np.abs(step).max() > 0.02 and self.loss(self.coefficients + step) > before:
                step /= 2
            self.coefficients = self.coefficients + step
            if np.abs(step).max() <= 0.02:
                return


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
    patterns: Patterns, fit: _Regression, taken: list[tuple[int, ...]]
) -> tuple[int, ...] | None:
    """The fields whose joint agreement is most overrated, if that misjudges enough pairs."""
    first, second = fit.slopes()
    inverse = np.linalg.inv(fit.curvature(second))
    best, best_gain = None, max(5.0, 0.02 * second.sum())
    fields = range(len(patterns.level_counts))
    for group in (*combinations(fields, 2), *combinations(fields, 3)):
        rows = np.flatnonzero(patterns.equal[:, group].all(axis=1))
        excess = first[rows].sum()
        if group in taken or excess <= 0:
            continue
        shared = second[rows] @ fit.features[rows]
        own = second[rows].sum() + PRIOR_STRENGTH - shared @ inverse @ shared
        if excess / own >= 1 and excess**2 / own / 2 > best_gain:
            best, best_gain = group, excess**2 / own / 2
    return best


def _rounded(patterns: Patterns, fit: _Regression, groups: list[tuple[int, ...]]) -> Points:
    fields = len(patterns.level_counts)
    edges = np.cumsum([1, fields, *patterns.level_counts])
    constant, rarity, *steps, reductions = np.split(fit.coefficients, edges)
    return Points(
        levels=[np.round(np.cumsum(step[::-1])[::-1]) for step in steps],
        term_frequency=np.round(rarity * 2) / 2,
        reductions={
            group: round(weight)
            for group, weight in zip(groups, reductions, strict=True)
            if round(weight)
        },
        even_odds=-constant[0],
    )
