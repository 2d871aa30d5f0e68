"""The pairs to learn from: those that agree in something rare, and random ones for the rest."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd

from matching.learning.agreement.evidence import Evidence
from matching.learning.blocking import Window, distinct, is_plain, pair_count, pairs_of
from matching.learning.passes import MAX_PARTS, ROWS_TO_COUNT
from matching.learning.sample import Sample

# So many pairs a record are listed, within these bounds; so many of them are then compared.
LISTED_A_RECORD, LISTED = 50, (200_000, 2_500_000)
COMPARED = 200_000
# Enough to show how often strangers agree, down to once in some ten thousand pairs.
RANDOM_PAIRS = 60_000
# A field that alone makes this share of what a pass may is still tried with others.
CHEAP_ALONE = 0.1


def draw_candidates(evidence: Sequence[Evidence], sample: Sample) -> tuple[np.ndarray, ...]:
    """Left and right rows, how many pairs of the table each stands for, and which are random."""
    rows = len(sample.table)
    listed = distinct(_rare_agreements(evidence, rows))
    random, random_weight = _random_pairs(sample, listed)
    left, right = np.divmod(listed, rows)
    weight = sample.pair_weights(left, right)
    rate = _thinning(evidence, left, right, weight > 0)
    kept = np.random.default_rng(0).random(len(listed)) < rate
    pairs = np.concatenate([listed[kept], random])
    weights = np.concatenate([weight[kept] / rate[kept], np.full(len(random), random_weight)])
    return *np.divmod(pairs, rows), weights, np.arange(len(pairs)) >= kept.sum()


def _thinning(
    evidence: Sequence[Evidence], left: np.ndarray, right: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """Each pair's sampling rate. Pairs that share the same keys form a stratum, which is capped."""
    if wanted.sum() <= COMPARED:
        return wanted * 1.0
    left, right = left[wanted], right[wanted]
    signature = np.zeros(len(left), np.int64)
    for field in evidence:
        ends = [key.shared(left, right) for key in field.blocking_keys if not key.several]
        signature = signature * (len(ends) + 1) + sum(ends)
    group = pd.factorize(signature)[0]
    counts = np.bincount(group)
    sizes = np.sort(counts)
    kept = np.cumsum(sizes) + sizes * np.arange(len(sizes))[::-1]
    under = np.searchsorted(kept, COMPARED)
    each = (COMPARED - sizes[:under].sum()) / (len(sizes) - under)
    rates = np.zeros(len(wanted))
    rates[wanted] = np.minimum(each / counts, 1)[group]
    return rates


def _rare_agreements(evidence: Sequence[Evidence], rows: int) -> np.ndarray:
    """Pairs that agree in any way that is rare, from the rarest up to a budget."""
    budget = np.clip(LISTED_A_RECORD * rows, *LISTED)
    found, waiting, room = np.zeros(0, np.int64), [], budget
    for window in _wide_passes(evidence, rows, budget / 2):
        waiting.append(pairs_of(window, rows))
        room -= len(waiting[-1])
        if room < -budget / 2:
            found, waiting = distinct(np.concatenate([found, *waiting])), []
            if (room := budget - len(found)) < 0:
                break
    return np.concatenate([found, *waiting])


def _random_pairs(sample: Sample, listed: np.ndarray) -> tuple[np.ndarray, float]:
    """Pairs outside those listed, and the number of the table's pairs that each stands for."""
    one, other = np.random.default_rng(0).integers(0, sample.uniform, (2, RANDOM_PAIRS))
    drawn = (np.minimum(one, other) * len(sample.table) + np.maximum(one, other))[one != other]
    drawn = distinct(drawn)
    is_listed = np.append(listed, -1)[np.searchsorted(listed, drawn)] == drawn
    return drawn[~is_listed], sample.pairs / len(drawn)


def _wide_passes(evidence: Sequence[Evidence], rows: int, most: float) -> list[Window]:
    """The blocking rules that make at most so many pairs, the cheapest first.

    Fields are combined only where they make too many pairs alone.
    """
    counted = min(rows, ROWS_TO_COUNT)
    costs: dict[Window, float] = {}
    covered: list[set[Evidence]] = []
    for size in range(1, MAX_PARTS + 1):
        for fields in combinations(evidence, size):
            if any(smaller <= set(fields) for smaller in covered):
                continue
            found = {w: pair_count(w, counted) * (rows / counted) ** 2 for w in _variants(fields)}
            costs |= {window: cost for window, cost in found.items() if cost <= most}
            whole = found.get(tuple(field.blocking_keys[0] for field in fields), 0)
            if whole <= most * (CHEAP_ALONE if size == 1 else 1):
                covered.append(set(fields))
    return sorted(costs, key=costs.__getitem__)


def _variants(fields: Sequence[Evidence]) -> Iterator[Window]:
    """Combinations of blocking keys: all of them for one or two fields, else whole values."""
    choices = [field.blocking_keys[: None if len(fields) < MAX_PARTS else 1] for field in fields]
    return filter(is_plain, product(*choices))
