"""The few passes that hold nearly all the matches, within a budget of pairs."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from matching.learning.comparing import Pairs
from matching.learning.sample import Sample
from matching.learning.windows import Part, Pass, pair_count

MOST_PASSES = 12
MATCHES_TO_COVER = 20_000
# Sending a record to its window costs about as much as scoring this many pairs.
RECORD_COST = 2
# What it is worth to hold a match twice: tomorrow's typing errors will fall elsewhere.
SECOND_CHANCE = 1e-3
SMALL_JOB = 1_500_000


@dataclass(frozen=True)
class ChosenPass:
    parts: Pass
    pairs: float
    share: float | None  # of the likely matches, alone


def choose_passes(
    parts: list[list[Part]], sample: Sample, pairs: Pairs, mass: np.ndarray
) -> list[ChosenPass]:
    """Greedily, by new matches for the work. `mass` is how many matches each pair stands for."""
    drawn = np.random.default_rng(0).choice(len(mass), MATCHES_TO_COVER, p=mass / mass.sum())
    left, right = pairs.left[drawn], pairs.right[drawn]
    flat = [part for field in parts for part in field]
    shared = {part: part.shared(left, right, len(sample.table)) for part in flat}
    budget: float = max(SMALL_JOB, 8 * sample.records)
    costs = _affordable(flat, sample, budget / 2)
    holds = {window: np.logical_and.reduce([shared[part] for part in window]) for window in costs}
    overhead = max(RECORD_COST * sample.records, SMALL_JOB / 10)
    # On a large table a pass must earn its shuffle.
    worthwhile = MATCHES_TO_COVER * np.clip(sample.records * 2e-9, 1e-4, 2e-3)
    wanted = np.ones(MATCHES_TO_COVER)
    chosen: list[ChosenPass] = []
    while len(chosen) < MOST_PASSES:
        gains = {w: wanted @ holds[w] for w in costs if costs[w] <= budget}
        worth = {w: gain / (costs[w] + overhead) for w, gain in gains.items() if gain >= worthwhile}
        if not worth:
            break
        best = max(worth, key=worth.__getitem__)
        chosen.append(ChosenPass(best, costs[best], holds[best].mean()))
        wanted[holds[best]] *= SECOND_CHANCE
        budget -= costs.pop(best)
    return chosen


def cautious_passes(parts: list[list[Part]], sample: Sample) -> list[ChosenPass]:
    """With no matches to go by: the simplest cheap passes that have no field in common."""
    costs = _affordable([field[0] for field in parts], sample, max(SMALL_JOB / 10, sample.records))
    chosen: list[ChosenPass] = []
    for window in sorted(costs, key=lambda window: (len(window), costs[window])):
        if not any(set(window) & set(other.parts) for other in chosen):
            chosen.append(ChosenPass(window, costs[window], None))
    strictest = tuple(field[0] for field in parts)
    return chosen[: MOST_PASSES // 2] or [
        ChosenPass(strictest, pair_count(strictest, sample), None)
    ]


def _affordable(parts: list[Part], sample: Sample, most: float) -> dict[Pass, float]:
    """Passes of one to three parts. A part is added only to passes that are dear without it."""
    costs: dict[Pass, float] = {}
    for size in (1, 2, 3):
        for window in combinations(parts, size):
            if len({part.field for part in window}) < size or sum(p.several for p in window) > 1:
                continue
            dear = sample.records if size == 2 else most / 2
            if size == 1 or all(costs.get(w, 0) > dear for w in combinations(window, size - 1)):
                costs[window] = pair_count(window, sample)
    return {window: cost for window, cost in costs.items() if cost <= most}
