"""Pairs of rows with the level that each field reaches, and the fields whose values get swapped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pyarrow as pa

from matching.learning.agreement.evidence import BLANK, MIN_FUZZY_LENGTH, Evidence

# Two fields get swapped if pairs hold them crosswise this often for each that holds them straight,
# and at least so often in all.
CROSSED, MIN_CROSSED = 0.003, 2
# The same for one value in the wrong field, which happens by chance more often.
STRAYED, MIN_STRAYED = 0.02, 20


@dataclass(frozen=True)
class Pairs:
    """Compared pairs of rows. `weight` is how many pairs of the table each stands for."""

    left: np.ndarray
    right: np.ndarray
    weight: np.ndarray
    level: np.ndarray  # fields by pairs
    rarity: np.ndarray  # fields by pairs: the bits by which an equal value is rarer than is usual

    def __getitem__(self, rows: np.ndarray) -> "Pairs":
        return Pairs(*(values[..., rows] for values in vars(self).values()))

    def tally(self, number: int, field: Evidence, weight: np.ndarray) -> np.ndarray:
        """The weight at each of a field's levels."""
        return np.bincount(self.level[number] - BLANK, weight, len(field.levels) + 1)[1:]

    def of_fields(self, fields: Sequence[int]) -> "Pairs":
        return replace(self, level=self.level[fields], rarity=self.rarity[fields])


Swaps = dict[str, Evidence]


def compare_pairs(
    evidence: Sequence[Evidence],
    swaps: Swaps,
    left: np.ndarray,
    right: np.ndarray,
    weight: np.ndarray,
) -> Pairs:
    level = np.array([one.compare(left, right, swaps.get(one.label)) for one in evidence])
    rarity = np.array([one.rarity[left] * one.equal(left, right) for one in evidence])
    return Pairs(left, right, weight, level, rarity)


def find_swaps(evidence: Sequence[Evidence], left: np.ndarray, right: np.ndarray) -> Swaps:
    """Finds fields whose values change places in duplicates. Maps each one's label to the other."""
    found = []
    for (i, one), (j, other) in combinations(enumerate(evidence), 2):
        if not _can_swap(one, other):
            continue
        both = pa.concat_arrays([one.values, other.values]).dictionary_encode()
        a, b = both.indices.fill_null(-1).to_numpy().reshape(2, -1)
        is_crossed = (a[left] == b[right]) & (b[left] == a[right]) & (a[left] != b[left])
        crossed = np.count_nonzero(is_crossed & (a[left] >= 0) & (b[left] >= 0))
        straight = np.count_nonzero(one.equal(left, right) & other.equal(left, right))
        if crossed >= max(MIN_CROSSED, CROSSED * straight):
            found.append((-int(crossed), i, j))
        elif _strayed(a, b, left, right) >= max(MIN_STRAYED, STRAYED * straight):
            found.append((0, i, j))
    swaps: Swaps = {}
    for _, i, j in sorted(found):
        one, other = evidence[i], evidence[j]
        if one.label not in swaps and other.label not in swaps:
            swaps |= {one.label: other, other.label: one}
    return swaps


def _strayed(a: np.ndarray, b: np.ndarray, left: np.ndarray, right: np.ndarray) -> int:
    """The pairs in which one record has only one of two values, and has it in the wrong field."""
    lone = np.where(np.minimum(a, b) < 0, np.maximum(a, b), -1)
    counts = (
        np.count_nonzero((lone[own] >= 0) & (lone[own] == np.where(a[own] < 0, a[other], b[other])))
        for own, other in ((left, right), (right, left))
    )
    return int(sum(counts))


def _can_swap(one: Evidence, other: Evidence) -> bool:
    if {one.kind, other.kind} == {"given_name", "surname"}:
        return True
    is_wordy = {one.kind, other.kind} <= {"street", "city", "word", "text"}
    return is_wordy and min(one.length, other.length) >= MIN_FUZZY_LENGTH
