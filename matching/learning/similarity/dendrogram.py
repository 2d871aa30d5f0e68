"""Every join that average clustering makes, from which the clusters at any threshold follow."""

from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from matching.clusters.average_link import average_joins
from matching.clusters.graph import lowest_member
from matching.learning.similarity.grouping import FULL_SCORE
from matching.learning.similarity.likeness import Blend
from matching.learning.similarity.neighbours import Neighbours, closest

# Low enough to see strangers join.
LOWEST_JOIN = 0.15
# Strangers seldom score this, so the share of records that do shows how common duplicates are.
NEAR_COPY = 0.8
# The rarer near copies are, the likelier a merely similar record is a stranger: the least
# threshold at these shares of near copies.
COPY_SHARES, LEAST_THRESHOLDS = (0.1, 0.55), (0.85, 0.3)
# The joins' scores are smoothed over so many hundredths. They dip where they fall to this share of
# an earlier height, and further than by luck.
SMOOTHING, DIP = 3, 0.5


class Dendrogram:
    def __init__(self, blend: Blend, neighbours: Neighbours) -> None:
        self.blend, self.neighbours = blend, neighbours
        self.scores = blend.mean(neighbours.compared)
        close = self.scores >= LOWEST_JOIN
        pairs = neighbours.left[close], neighbours.right[close], self.scores[close]
        self._one, self._other, self._heights = average_joins(blend.scores, *pairs, LOWEST_JOIN)

    def pivots(self, at: float) -> np.ndarray:
        made = self._heights >= at
        return lowest_member(len(self.neighbours.sources), self._one[made], self._other[made])

    @cached_property
    def near_copies(self) -> float:
        """Of several sources, only the others count: one may well list a product in two colours."""
        neighbours = self.neighbours
        counted = neighbours.across if neighbours.sources.any() else slice(None)
        pairs = neighbours.left[counted], neighbours.right[counted], self.scores[counted]
        return float(np.mean(closest(*pairs, len(neighbours.sources))[1] >= NEAR_COPY))

    @property
    def least_threshold(self) -> float:
        return max(self._dip(), float(np.interp(self.near_copies, COPY_SHARES, LEAST_THRESHOLDS)))

    def _dip(self) -> float:
        """Where strangers make a hump of low joins, the score at which the fewest follow it."""
        counts = np.bincount((FULL_SCORE * self._heights).astype(int), None, FULL_SCORE + 1)
        first, last = int(FULL_SCORE * LOWEST_JOIN), int(FULL_SCORE * NEAR_COPY)
        density = gaussian_filter1d(counts[first:].astype(float), SMOOTHING)[: last - first]
        peak = np.maximum.accumulate(density)
        dips = np.flatnonzero(density < np.minimum(DIP * peak, peak - np.sqrt(peak)))
        return (first + dips[np.argmin(density[dips])]) / FULL_SCORE if len(dips) else 0
