"""A bounded, weighted sample of the pairs within clusters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from matching.learning.precision_range import PrecisionRange
from matching.scoring.overlaps import expand_ranges

# So many members stand for a cluster, and clusters are drawn until they have so many pairs.
MAX_MEMBERS, MAX_PAIRS = 40, 50_000


@dataclass(frozen=True)
class MergedPairs:
    """Rows of a sample. `weight` is how many of the table's merged pairs each stands for."""

    left: np.ndarray
    right: np.ndarray
    weight: np.ndarray

    @classmethod
    def within(cls, pivots: np.ndarray, weights: Callable[..., np.ndarray]) -> "MergedPairs":
        """`weights` says of left and right rows how many pairs of the table they stand for.

        Rows are in random order, so a cluster's first members are a fair sample of it.
        """
        _, cluster, sizes = np.unique(pivots, return_inverse=True, return_counts=True)
        shown = np.minimum(sizes, MAX_MEMBERS)
        pairs, shown_pairs = sizes * (sizes - 1) / 2, shown * (shown - 1) / 2
        # A large cluster has a large share of the pairs, so it must not be left to chance.
        rate = np.minimum(1, np.maximum(MAX_PAIRS / max(shown_pairs.sum(), 1), sizes / MAX_MEMBERS))
        shown *= np.random.default_rng(0).random(len(sizes)) < rate
        rows, starts = np.argsort(cluster, kind="stable"), np.cumsum(sizes) - sizes
        owner, place = expand_ranges(starts, shown)
        first, second = expand_ranges(place + 1, (starts + shown)[owner] - place - 1)
        left, right, owner = rows[place[first]], rows[second], owner[first]
        weight = pairs[owner] / shown_pairs[owner] / rate[owner] * weights(left, right)
        return cls(left, right, weight)

    def __bool__(self) -> bool:
        return bool(self.weight.any())

    def precision_range(self, min_wrong: float, max_wrong: float, basis: str) -> PrecisionRange:
        """The range for these shares of wrong merges, widened by the sampling error."""
        count = self.weight.sum() ** 2 / (self.weight @ self.weight)
        most = max_wrong + 2 * np.sqrt(max_wrong / count) + 3 / count
        least = min_wrong - 2 * np.sqrt(min_wrong / count)
        return PrecisionRange(max(1 - float(most), 0), min(1 - float(least), 1), basis)
