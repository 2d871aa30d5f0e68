"""The few passes that hold nearly all the matches, within a budget of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from matching.learning.blocking import BlockingKey, Window, is_plain, pair_count
from matching.learning.sample import Sample

# More would make the policy hard to read, and the passes to try grow with the power of the parts.
MAX_PASSES = 12
MAX_PARTS = 3
# Enough to tell a pass that adds one match in some thousands.
MATCHES_TO_COVER = 20_000
# The cost of a pass is estimated from so many rows.
ROWS_TO_COUNT = 15_000
# The budget is so many pairs a record, but never under what takes a few seconds.
PAIRS_A_RECORD, SMALL_JOB = 8, 1_500_000
# Sending a record to its window costs about as much as scoring this many pairs.
RECORD_COST = 2
# The worth of finding a match in a second pass too, since later typing errors will fall elsewhere.
SECOND_CHANCE = 1e-3
# A pass must add this share of the matches for each record of the table, within these bounds.
SHARE_A_RECORD, MIN_SHARE = 4e-9, (1e-4, 4e-3)
# The limits tried for a pass on rare words or runs. A limit must exceed the size of a cluster.
LIMITS = (10, 30, 100, 300, 1000)


@dataclass(frozen=True)
class ChosenPass:
    parts: Window
    pairs: float
    share: float  # of the likely matches, alone


def choose_passes(
    blocking_keys: Sequence[BlockingKey],
    sample: Sample,
    left: np.ndarray,
    right: np.ndarray,
    mass: np.ndarray,
    min_share: float = 0,
    spares: Sequence[BlockingKey] = (),
) -> list[ChosenPass]:
    """Adds passes one at a time, each the one that finds the most new matches for its cost.

    `mass` is how many matches each pair stands for. Each of the `spares` gets a pass too if the
    budget has room, for kinds of duplicate that the table does not have yet.
    """
    budget: float = max(SMALL_JOB, PAIRS_A_RECORD * sample.records)
    costs = _affordable(blocking_keys, sample, budget / 2)
    left, right, wanted = _to_cover(left, right, mass)
    shared = {key: key.shared(left, right) for key in blocking_keys}
    windows = list(costs)
    holds = np.array([np.logical_and.reduce([shared[key] for key in one]) for one in windows])
    pairs = np.array(list(costs.values()))
    shipped = np.array([_keys_a_record(one) for one in windows]) * sample.records
    work = pairs + np.maximum(RECORD_COST * shipped, SMALL_JOB / MAX_PASSES)
    worthwhile = max(min_share, np.clip(sample.records * SHARE_A_RECORD, *MIN_SHARE))
    shares = holds @ wanted
    chosen: list[ChosenPass] = []
    while len(chosen) < MAX_PASSES:
        gains = holds @ wanted * (pairs <= budget)
        best = int(np.argmax(gains * (gains >= worthwhile) / work))
        if chosen and gains[best] < worthwhile:
            break
        chosen.append(ChosenPass(windows[best], pairs[best], shares[best]))
        wanted[holds[best]] *= SECOND_CHANCE
        budget -= pairs[best]
        holds[best] = False
    taken = {one.parts for one in chosen}
    for at in (windows.index((key,)) for key in spares if (key,) in costs):
        if windows[at] not in taken and pairs[at] <= budget:
            chosen.append(ChosenPass(windows[at], pairs[at], shares[at]))
            budget -= pairs[at]
    # A wider limit on the same keys makes the narrower one needless.
    widest = {_shapes(one.parts): one for one in sorted(chosen, key=lambda one: one.pairs)}
    return [one for one in chosen if widest[_shapes(one.parts)] is one]


def _shapes(window: Window) -> tuple:
    return tuple(key.shape for key in window)


def _to_cover(
    left: np.ndarray, right: np.ndarray, mass: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sample of the pairs in proportion to their mass, each with its share of the draws."""
    if not mass.sum():
        return left[:0], right[:0], np.zeros(0, np.float32)
    draws = np.random.default_rng(0).choice(len(mass), MATCHES_TO_COVER, p=mass / mass.sum())
    drawn, times = np.unique(draws, return_counts=True)
    return left[drawn], right[drawn], (times / MATCHES_TO_COVER).astype(np.float32)


def _keys_a_record(window: Window) -> float:
    return max(1, *(len(key.rows) / len(key.aspect.codes) for key in window))


def _affordable(
    blocking_keys: Sequence[BlockingKey], sample: Sample, most: float
) -> dict[Window, float]:
    """Passes with their pairs in the whole table, or else the cheapest one.

    A part is added only to passes that are too costly without it.
    """
    rows = min(sample.uniform, ROWS_TO_COUNT)
    costs: dict[Window, float] = {}
    for size in range(1, MAX_PARTS + 1):
        costly = sample.records if size < MAX_PARTS else most / 2
        for window in combinations(blocking_keys, size):
            if len({key.aspect for key in window}) < size or not is_plain(window):
                continue
            wider = combinations(window, size - 1)
            if size == 1 or all(costs.get(one, 0) > costly for one in wider):
                costs[window] = pair_count(window, rows) * (sample.records / rows) ** 2
    most = max(most, min(costs.values()))
    return {window: cost for window, cost in costs.items() if cost <= most}
