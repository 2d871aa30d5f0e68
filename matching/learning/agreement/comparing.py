"""Pairs of rows to patterns of agreement, and the fields whose values get swapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pyarrow as pa

from matching.learning.agreement.candidates import draw_candidates
from matching.learning.agreement.evidence import NAMES, SHORTEST_EDITED, Evidence
from matching.learning.agreement.patterns import Patterns
from matching.learning.column_kinds import CATEGORY_BITS
from matching.learning.learned import FEWEST_MATCHES
from matching.learning.sample import Sample

# Two fields get swapped if pairs hold them crosswise this often for each that holds them straight.
CROSSED = 0.003


@dataclass(frozen=True)
class Compared:
    """Pairs of rows, each with its pattern. `swaps` pairs off fields, both ways round."""

    left: np.ndarray
    right: np.ndarray
    patterns: Patterns
    swaps: dict[int, int]

    def __getitem__(self, rows: np.ndarray) -> "Compared":
        return Compared(self.left[rows], self.right[rows], self.patterns[rows], self.swaps)


def compare_sample(evidence: Sequence[Evidence], sample: Sample) -> Compared:
    drawn = draw_candidates(evidence, sample)
    left, right = drawn.left, drawn.right
    equal = np.column_stack([field.equal(left, right) for field in evidence])
    swaps = _swaps(evidence, left, right, equal)
    partners = [evidence[swaps[f]] if f in swaps else None for f in range(len(evidence))]
    level = [f.levels(left, right, swap) for f, swap in zip(evidence, partners, strict=True)]
    patterns = Patterns(
        level=np.column_stack(level),
        equal=equal,
        rarity=np.column_stack([field.rarity[left] for field in evidence]) * equal,
        weight=drawn.weight,
        label=sample.labels(left, right) * ~drawn.background,
        background=drawn.background,
        level_counts=tuple(len(field.ladder) + 1 for field in evidence),
    )
    return Compared(left, right, patterns, swaps)


def _swaps(
    evidence: Sequence[Evidence], left: np.ndarray, right: np.ndarray, equal: np.ndarray
) -> dict[int, int]:
    found = []
    for (i, one), (j, other) in combinations(enumerate(evidence), 2):
        if not _can_swap(one, other):
            continue
        both = pa.concat_arrays([one.values, other.values]).dictionary_encode()
        a, b = both.indices.fill_null(-1).to_numpy().reshape(2, -1)
        rows = np.flatnonzero((a[left] == b[right]) & (a[left] >= 0))
        i_rows, j_rows = left[rows], right[rows]
        crossed = np.sum((b[i_rows] == a[j_rows]) & (a[i_rows] != b[i_rows]) & (b[i_rows] >= 0))
        if crossed >= max(FEWEST_MATCHES, CROSSED * np.count_nonzero(equal[:, i] & equal[:, j])):
            found.append((-crossed, i, j))
    swaps: dict[int, int] = {}
    for _, i, j in sorted(found):
        if i not in swaps and j not in swaps:
            swaps |= {i: j, j: i}
    return swaps


def _can_swap(one: Evidence, other: Evidence) -> bool:
    is_telling = min(one.bits, other.bits) >= CATEGORY_BITS
    is_alike = one.ladder == other.ladder or {one.kind, other.kind} == set(NAMES)
    return is_telling and is_alike and min(one.length, other.length) >= SHORTEST_EDITED
