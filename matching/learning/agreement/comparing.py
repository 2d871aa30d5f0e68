"""Pairs of rows with the level that each field reaches, and the fields whose values get swapped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pyarrow as pa

from matching.learning.agreement.evidence import MIN_CUT_LENGTH, Evidence

# Two fields get swapped if pairs hold them crosswise this often for each that holds them straight,
# and at least so often in all.
CROSSED, MIN_CROSSED = 0.003, 2
# Names are turned if people of one home share the first so many times as often, and so many more.
TURNED, MIN_TURNED = 1.5, 20


@dataclass(frozen=True)
class Pairs:
    """`weight` is how many pairs of the table each stands for."""

    left: np.ndarray
    right: np.ndarray
    weight: np.ndarray
    level: np.ndarray  # fields by pairs
    rarity: np.ndarray  # fields by pairs: the bits by which an equal value is rarer than is usual

    def __getitem__(self, rows: np.ndarray) -> "Pairs":
        return Pairs(*(values[..., rows] for values in vars(self).values()))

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
    rarity = np.array([one.rarity[left] * _equal(one, left, right) for one in evidence])
    return Pairs(left, right, weight, level, rarity)


def with_name_order(
    evidence: Sequence[Evidence], left: np.ndarray, right: np.ndarray
) -> list[Evidence]:
    """Many write the family name first. It is the one that people of one home have in common."""
    by_kind = {one.kind: one for one in reversed(evidence)}
    homes = [by_kind[kind] for kind in ("whole_address", "phone", "street") if kind in by_kind]
    if not homes or not {"given_name", "surname"} <= set(by_kind):
        return list(evidence)
    given, family = by_kind["given_name"], by_kind["surname"]
    doors = [one for one in evidence if one.kind == "house_number"][:1]
    at_home = np.logical_or.reduce(
        [
            np.logical_and.reduce(
                [_equal(one, left, right) for one in (home, *doors * (home.kind == "street"))]
            )
            for home in homes
        ]
    )
    left, right = left[at_home], right[at_home]
    sharing = [np.count_nonzero(_equal(one, left, right)) for one in (given, family)]
    if sharing[0] < TURNED * sharing[1] + MIN_TURNED:
        return list(evidence)
    turned = {given: "surname", family: "given_name"}
    return [
        Evidence(one.reading, one.part, turned[one], one.sample) if one in turned else one
        for one in evidence
    ]


def find_swaps(evidence: Sequence[Evidence], left: np.ndarray, right: np.ndarray) -> Swaps:
    """By label, the field with which each changes places in some duplicates."""
    found = []
    for (i, one), (j, other) in combinations(enumerate(evidence), 2):
        if not _can_swap(one, other):
            continue
        both = pa.concat_arrays([one.values, other.values]).dictionary_encode()
        a, b = both.indices.fill_null(-1).to_numpy().reshape(2, -1)
        is_crossed = (a[left] == b[right]) & (b[left] == a[right]) & (a[left] != b[left])
        crossed = np.count_nonzero(is_crossed & (a[left] >= 0) & (b[left] >= 0))
        straight = np.count_nonzero(_equal(one, left, right) & _equal(other, left, right))
        if crossed >= max(MIN_CROSSED, CROSSED * straight):
            found.append((-crossed, i, j))
    swaps: Swaps = {}
    for _, i, j in sorted(found):
        one, other = evidence[i], evidence[j]
        if one.label not in swaps and other.label not in swaps:
            swaps |= {one.label: other, other.label: one}
    return swaps


def _equal(field: Evidence, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    own = field.codes[left]
    return (own == field.codes[right]) & (own >= 0)


def _can_swap(one: Evidence, other: Evidence) -> bool:
    if {one.kind, other.kind} == {"given_name", "surname"}:
        return True
    is_wordy = {one.kind, other.kind} <= {"street", "city", "word", "text"}
    return is_wordy and min(one.length, other.length) >= MIN_CUT_LENGTH
