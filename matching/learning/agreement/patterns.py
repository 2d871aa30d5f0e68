"""Pairs reduced to how they agree, with weights that make them stand for all pairs of the table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

BLANK = -1
# The time of a fit grows with these.
MOST_PATTERNS = 30_000
# So many halvings find a rate more exactly than any count can show.
_BISECTIONS = 40
# An odd multiplier with well-mixed bits, for hashing.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Every level counts so many pairs more, so that none is impossible.
_UNSEEN = 0.5


@dataclass(frozen=True)
class Patterns:
    """A row for each pair, or for each group of pairs that agree alike."""

    level: np.ndarray  # rows by fields: 0 is exact, the field's last level is "else", or BLANK
    equal: np.ndarray  # rows by fields: exact without a swap
    rarity: np.ndarray  # rows by fields: bits by which an equal value is rarer than is usual
    weight: np.ndarray
    label: np.ndarray  # 1 is a known match, -1 known to be none, 0 unknown
    background: np.ndarray  # drawn at random to stand for the pairs in no window; never a match
    level_counts: tuple[int, ...]

    def __getitem__(self, rows: np.ndarray) -> "Patterns":
        return Patterns(
            self.level[rows],
            self.equal[rows],
            self.rarity[rows],
            self.weight[rows],
            self.label[rows],
            self.background[rows],
            self.level_counts,
        )

    def chance(self, field: int) -> np.ndarray:
        """How often any two filled values reach each level."""
        counts = np.bincount(self.level[:, field] + 1, self.weight, self.level_counts[field] + 1)
        return (counts[1:] + _UNSEEN) / (counts[1:] + _UNSEEN).sum()

    def agrees(self, field: int) -> np.ndarray:
        return (self.level[:, field] != BLANK) & ~self.differs(field)

    def differs(self, field: int) -> np.ndarray:
        return self.level[:, field] == self.level_counts[field] - 1

    def indicators(self) -> csr_matrix:
        """Rows by the levels of all fields: 1 where the level is the one reached."""
        rows, fields = np.nonzero(self.level != BLANK)
        first = np.cumsum([0, *self.level_counts])
        columns = first[fields] + self.level[rows, fields]
        return csr_matrix(
            (np.ones(len(rows), np.float32), (rows, columns)), (len(self.weight), first[-1])
        )

    def total(self, points: list[np.ndarray]) -> np.ndarray:
        """Each row's sum of the points given for each field's levels."""
        total = np.zeros(len(self.weight))
        for field, by_level in enumerate(points):
            total += np.append(by_level, 0)[self.level[:, field]]
        return total

    def condensed(self) -> "Patterns":
        """Alike rows as one. If still too many, the light ones are thinned and weigh more."""
        traits = [self.level, self.equal, self.rarity, self.label, self.background]
        described = np.zeros(len(self.weight), np.uint64)
        for trait in np.column_stack(traits).astype(np.uint8).T:
            described = described * _MIXER + trait
        group = pd.factorize(described)[0]
        first = np.empty(group.max() + 1, np.int64)
        first[group] = np.arange(len(group))
        distinct = replace(self[first], weight=np.bincount(group, self.weight))
        if len(first) <= MOST_PATTERNS:
            return distinct
        keep = keep_rates(np.sqrt(distinct.weight), np.ones(len(first)), MOST_PATTERNS)
        if np.count_nonzero(distinct.label) < MOST_PATTERNS:
            keep[distinct.label != 0] = 1
        kept = np.random.default_rng(0).random(len(keep)) < keep
        return replace(distinct, weight=distinct.weight / keep)[kept]


def keep_rates(worth: np.ndarray, counts: np.ndarray, most: float) -> np.ndarray:
    """Chances in proportion to `worth`, at most 1, that keep about `most` of so many things."""
    low, high = np.log([1 / worth.max() / counts.sum(), 1 / worth.min()])
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_over = counts @ np.minimum(worth * np.exp(middle), 1) > most
        low, high = (low, middle) if is_over else (middle, high)
    return np.minimum(worth * np.exp(high), 1)
