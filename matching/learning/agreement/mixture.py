"""Expectation-maximization over kinds of pair: matches, strangers, and look-alikes.

With two classes alone the match class swallows whatever agrees together: a household, or a city
and its postal code. So each such pattern gets a class of its own, in which some fields agree as
they please and the rest only by chance.

Left to itself in a table with no duplicates, the match class would still find something to hold,
such as namesakes, or fathers and sons. So a fair share of its pairs must pass each test, such as
agreeing in date of birth. The odds of the others are lowered until that is so.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logsumexp

from matching.learning.agreement.patterns import Patterns

STRANGERS, MATCH = 0, 1
# A fixed number of rounds bounds the time of a fit.
ROUNDS = 50
# Matches keep their starting rates this long, so that look-alikes settle in their own classes.
SETTLING_ROUNDS = 12
# Rates are smoothed by this many imaginary pairs, so that no level is ever impossible.
PRIOR_PAIRS = 2.0
# At first, matches agree in a field this often beyond chance; and this share of those exactly.
USUAL_AGREEMENT, EXACT_SHARE = 0.85, 0.8
# Even in very dirty data, this share of the matches that can take a test pass it.
PASSING = 0.3
# A field tells if matches agree in it this much more often than strangers, and more than by luck.
LEAST_LEAD = 0.05
# Odds beyond so many bits are as good as certain.
MOST_BITS = 200
# Rounding to whole bits is out by at most this factor.
ROUNDING = np.sqrt(2)
# The log of a chance that is nil, and the least size of a class: both keep logarithms finite.
_RULED_OUT, _LEAST_PAIRS = -1e3, 1e-3
# What may come off the log odds of the pairs that fail a test, from next to nothing to all.
_PENALTIES = np.geomspace(0.1, 100, 40)


@dataclass(frozen=True)
class PairClass:
    """A kind of pair, and how many are expected at first. Unnamed fields agree by chance."""

    pairs: float
    # Fields with rates of their own, each with how often it agrees at first.
    own: Mapping[int, float] = field(default_factory=dict)
    # Fields that agree as in another class, each with that class.
    borrowed: Mapping[int, int] = field(default_factory=dict)
    # Own fields in which close agreement is still chance, each with its number of close levels.
    only_loosely: Mapping[int, int] = field(default_factory=dict)
    # Such fields must differ outright in at least this share of the class's pairs.
    unlike: float = 0
    # At most this share of the pairs of that class which agree exactly in these fields.
    bound: tuple[float, int, tuple[int, ...]] | None = None
    # The pairs that fall into both of these classes by chance.
    overlap_of: tuple[int, int] | None = None
    is_match: bool = False

    def owner(self, field: int, position: int) -> int:
        """The class whose rates it has in a field."""
        return position if field in self.own else self.borrowed.get(field, STRANGERS)


@dataclass(frozen=True)
class Test:
    """The patterns that pass it in these fields, and those that fail; the rest are blank there."""

    fields: tuple[int, ...]
    passed: np.ndarray
    failed: np.ndarray


@dataclass(frozen=True)
class Mixture:
    log_odds: np.ndarray  # of a match, in bits, for each pattern
    matches: float
    pairs: np.ndarray  # in each class
    match_rates: list[np.ndarray]  # for each field, by level
    chance_rates: list[np.ndarray]
    objections: list[Test]  # the tests that had to hold the match class back

    @property
    def prior_odds(self) -> float:
        return np.log2(self.matches / self.pairs.sum())

    def tells(self, field: int) -> bool:
        """Whether matches agree in a field noticeably more than strangers do."""
        lead = np.cumsum(self.match_rates[field] - self.chance_rates[field]).max()
        return lead > LEAST_LEAD + 1 / np.sqrt(self.matches + 1)

    def bits(self, field: int) -> np.ndarray:
        """What each level says for a match against strangers; pooled where a worse says more."""
        pools: list[np.ndarray] = []
        for match, chance in zip(self.match_rates[field], self.chance_rates[field], strict=True):
            pool = np.array([match, chance, 1])
            while pools and pools[-1][0] / pools[-1][1] < pool[0] / pool[1]:
                pool += pools.pop()
            pools.append(pool)
        match, chance, levels = np.transpose(pools)
        return np.repeat(np.log2(match / chance), levels.astype(int))


def fit_mixture(
    patterns: Patterns, classes: Sequence[PairClass], floor: np.ndarray, tests: Sequence[Test]
) -> Mixture:
    """`classes` starts with the strangers and the matches.

    `floor` is the least chance granted to exact and to near agreement between strangers.
    """
    fields = range(len(patterns.level_counts))
    owners = np.array([[kind.owner(f, at) for at, kind in enumerate(classes)] for f in fields])
    is_match = np.array([kind.is_match for kind in classes])
    start = [_starting_rates(classes, f, patterns.chance(f))[owners[f]] for f in fields]
    fixed, indicators = _fixed_terms(patterns, owners, is_match), patterns.indicators()
    rates, pairs = start, np.array([kind.pairs for kind in classes])
    by_level = indicators.T.tocsr()
    for number in range(ROUNDS):
        logs = indicators @ np.log(np.hstack(rates), dtype=np.float32).T + fixed
        logs += np.log(pairs, dtype=np.float32)
        shares = _shares(logs)
        objections = []
        for test in tests:
            if penalty := _penalty(test, logs, shares, is_match, patterns):
                logs[np.ix_(~test.passed & (patterns.label <= 0), is_match)] -= penalty
                shares = _shares(logs)
                objections.append(test)
        shares *= patterns.weight[:, None].astype(np.float32)
        counts = np.split((by_level @ shares).T, np.cumsum(patterns.level_counts)[:-1], axis=1)
        rates = [_rates(counts[f], start[f], owners[f], floor) for f in fields]
        for f in fields if number < SETTLING_ROUNDS else ():
            rates[f][owners[f] == MATCH] = start[f][MATCH]
        pairs = shares.sum(axis=0, dtype=float) + _LEAST_PAIRS
        _constrain(classes, rates, pairs)
    return Mixture(
        log_odds=np.clip(_match_odds(logs, is_match) / np.log(2), -MOST_BITS, MOST_BITS),
        matches=pairs[is_match].sum(),
        pairs=pairs,
        match_rates=[np.average(r, 0, pairs * is_match) for r in rates],
        chance_rates=[np.average(r, 0, pairs * ~is_match) for r in rates],
        objections=objections,
    )


def _shares(logs: np.ndarray) -> np.ndarray:
    shares = np.exp(logs - logs.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def _match_odds(logs: np.ndarray, is_match: np.ndarray) -> np.ndarray:
    for_match, against = (logsumexp(logs[:, side], axis=1) for side in (is_match, ~is_match))
    return (for_match - against).astype(float)


def _penalty(
    test: Test, logs: np.ndarray, shares: np.ndarray, is_match: np.ndarray, patterns: Patterns
) -> float:
    """The least that must come off the log odds for the failures to keep to their share."""
    matches = patterns.weight * shares[:, is_match].sum(axis=1)
    failed = test.failed & (patterns.label <= 0)
    allowed = (matches @ test.passed + 1) * (1 - PASSING) / PASSING
    if matches @ failed <= allowed:
        return 0
    odds, weight = _match_odds(logs[failed], is_match), patterns.weight[failed]
    enough = bisect_left(_PENALTIES, True, key=lambda off: weight @ expit(odds - off) <= allowed)
    return _PENALTIES[min(enough, len(_PENALTIES) - 1)]


def expected_rates(chance: np.ndarray, agreement: float) -> np.ndarray:
    """Level rates of a field that agrees this often beyond chance, mostly exactly."""
    near = len(chance) - 2
    beyond = np.array([EXACT_SHARE, *[(1 - EXACT_SHARE) / max(near, 1)] * near, 0.0])
    return agreement * beyond / beyond.sum() + (1 - agreement) * chance


def _starting_rates(classes: Sequence[PairClass], field: int, chance: np.ndarray) -> np.ndarray:
    return np.array([expected_rates(chance, kind.own.get(field, 0)) for kind in classes])


def _fixed_terms(patterns: Patterns, owners: np.ndarray, is_match: np.ndarray) -> np.ndarray:
    """Patterns by classes: what the rarity of equal values and any labels say."""
    # Rarity is in whole bits, so it must be made to favour no class on average.
    equal = patterns.weight[:, None] * patterns.equal
    bias = ((equal * np.exp2(patterns.rarity, dtype=float)).sum(axis=0) + 1) / (
        equal.sum(axis=0) + 1
    )
    rarity = np.log(2) * patterns.rarity - patterns.equal * np.log(bias.clip(1, ROUNDING))
    terms = rarity @ (owners != STRANGERS)
    terms[np.ix_((patterns.label < 0) | patterns.background, is_match)] = _RULED_OUT
    terms[np.ix_(patterns.label > 0, ~is_match)] = _RULED_OUT
    return terms.astype(np.float32)


def _rates(
    counts: np.ndarray, start: np.ndarray, owners: np.ndarray, floor: np.ndarray
) -> np.ndarray:
    rates = PRIOR_PAIRS * start
    np.add.at(rates, owners, counts)
    least = rates[STRANGERS].sum() * floor[np.sign(np.arange(counts.shape[1]))]
    rates[STRANGERS] = np.maximum(rates[STRANGERS], least)
    return (rates / rates.sum(axis=1, keepdims=True))[owners]


def _constrain(classes: Sequence[PairClass], rates: list[np.ndarray], pairs: np.ndarray) -> None:
    for index, kind in enumerate(classes):
        for name, close in kind.only_loosely.items():
            own, chance = rates[name][index], rates[name][STRANGERS]
            own[:close] = chance[:close]
            own[-1] = max(own[-1], own[close:-1].sum() * kind.unlike / (1 - kind.unlike))
            own[close:] *= chance[close:].sum() / own[close:].sum()
        if kind.overlap_of:
            pairs[index] = pairs[list(kind.overlap_of)].prod() / pairs.sum()
        if kind.bound:
            share, other, agreeing = kind.bound
            most = share * pairs[other] * np.prod([rates[f][other, 0] for f in agreeing])
            pairs[index] = min(pairs[index], most)
