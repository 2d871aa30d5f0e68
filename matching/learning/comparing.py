"""Pairs of rows to patterns of agreement, and the fields whose values get swapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pyarrow as pa
from scipy.special import expit

from matching.learning.classes import anchors
from matching.learning.evidence import NAMES, Evidence
from matching.learning.patterns import Patterns
from matching.learning.sample import Sample
from matching.learning.windows import Part, candidate_pairs, key_parts, random_pairs


@dataclass(frozen=True)
class Pairs:
    left: np.ndarray
    right: np.ndarray
    patterns: Patterns
    swaps: dict[int, int]

    def __getitem__(self, rows: np.ndarray) -> "Pairs":
        return Pairs(self.left[rows], self.right[rows], self.patterns[rows], self.swaps)

    @property
    def candidate(self) -> np.ndarray:
        return ~self.patterns.background

    def expected_matches(self, odds: np.ndarray) -> np.ndarray:
        """How many of the table's matches each pair stands for, given its odds in bits."""
        return self.candidate * self.patterns.weight * expit(np.log(2) * odds)


@dataclass(frozen=True)
class Compared:
    """A sample's pairs under some evidence. `patterns` are theirs, condensed."""

    sample: Sample
    evidence: list[Evidence]
    parts: list[list[Part]]
    pairs: Pairs
    patterns: Patterns
    named_by: list[int]


def compare_sample(evidence: list[Evidence], sample: Sample, entity: str | None) -> Compared:
    parts = key_parts(evidence)
    pairs = _pairs(evidence, parts, sample)
    patterns = pairs.patterns.condensed()
    return Compared(sample, evidence, parts, pairs, patterns, anchors(evidence, patterns, entity))


def _pairs(evidence: Sequence[Evidence], parts: list[list[Part]], sample: Sample) -> Pairs:
    """Candidates from many windows, pairs with a label, and random pairs to stand for the rest."""
    rows = len(sample.table)
    candidates = candidate_pairs(parts, sample)
    background, background_weight = random_pairs(sample, candidates)
    decided = np.sort(sample.decided[:, :2], axis=1) @ [rows, 1]
    candidates = np.union1d(candidates, decided)
    left, right = np.divmod(np.concatenate([candidates, background]), rows)
    in_background = np.arange(len(left)) >= len(candidates)
    label = sample.labels(left, right) * ~in_background
    weight = np.where(in_background, background_weight, sample.pair_weights(left, right))
    weight = np.maximum(weight, np.isin(left * rows + right, decided))
    left, right, weight, label, in_background = (
        values[weight > 0] for values in (left, right, weight, label, in_background)
    )
    swaps = _swaps(evidence, left, right)
    partners = [evidence[swaps[f]] if f in swaps else None for f in range(len(evidence))]
    level = [f.levels(left, right, swap) for f, swap in zip(evidence, partners, strict=True)]
    equal = np.column_stack([field.equal(left, right) for field in evidence])
    rarity = np.column_stack([field.rarity[left] for field in evidence]) * equal
    counts = tuple(len(field.ladder) + 1 for field in evidence)
    patterns = Patterns(np.column_stack(level), equal, rarity, weight, label, in_background, counts)
    return Pairs(left, right, patterns, swaps)


def _swaps(evidence: Sequence[Evidence], left: np.ndarray, right: np.ndarray) -> dict[int, int]:
    """Fields that hold each other's values in a fair share of pairs; both ways round."""
    found = []
    for (i, one), (j, other) in combinations(enumerate(evidence), 2):
        if min(one.bits, other.bits) < 4 or min(one.length, other.length) < 3:
            continue
        if one.ladder != other.ladder and {one.kind, other.kind} != set(NAMES):
            continue
        both = pa.concat_arrays([one.values, other.values]).dictionary_encode()
        a, b = both.indices.fill_null(-1).to_numpy().reshape(2, -1)
        if not np.intersect1d(a[a >= 0], b).size:
            continue
        rows = np.flatnonzero((a[left] == b[right]) & (a[left] >= 0))
        i_rows, j_rows = left[rows], right[rows]
        crossed = np.sum((b[i_rows] == a[j_rows]) & (a[i_rows] != b[i_rows]) & (b[i_rows] >= 0))
        straight = np.count_nonzero(one.equal(left, right) & other.equal(left, right))
        if crossed >= max(5, 0.003 * straight):
            found.append((-crossed, i, j))
    swaps: dict[int, int] = {}
    for _, i, j in sorted(found):
        if i not in swaps and j not in swaps:
            swaps |= {i: j, j: i}
    return swaps
