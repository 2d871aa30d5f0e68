"""Text in clusters of any size.

Records are clustered by average. A record's decoy is a member of the closest other cluster, and
the threshold lies midway between the decoys' high scores and the low ones within clusters. It is
approached from below: cut too high, the pieces of one cluster would be each other's decoys.
"""

from dataclasses import replace

import numpy as np

from matching.clusters.average_link import average_joins
from matching.clusters.graph import lowest_member
from matching.learning.similarity.features import ROUNDS, Blend
from matching.learning.similarity.neighbours import Neighbours, closest

# Strangers seldom score this, so the share of records that do shows how common duplicates are.
NEAR_COPY = 0.8
# The rarer near copies are, the likelier a merely similar record is a stranger: the lowest
# threshold at these shares of near copies.
COPY_SHARES, MIN_THRESHOLDS = (0.1, 0.55), (0.8, 0.35)
# Look-alikes alone give up to this share of the records a near copy with no rival.
MIN_COPIES = 0.01
# The quantiles that count as a decoy's high score, and as a low one within a cluster.
HIGH_DECOY, LOW_MATE = 0.75, 0.1
# Duplicates are reworded if this share of the close pairs with differing words are linked anyway.
MIN_BRIDGED, CLOSE = 0.3, 0.6


class Clustering:
    """The clusters at a threshold.

    `mates` pairs each record with another of its cluster, and `decoys` with a member of the closest
    other cluster.
    """

    def __init__(self, blend: Blend, neighbours: Neighbours, at: float = 0) -> None:
        self.blend, self.neighbours = blend, neighbours
        self.scores = scores = blend.total(neighbours.compared)
        left, right, rows = neighbours.left, neighbours.right, len(neighbours.sources)
        self.copies = np.mean(closest(left, right, scores, rows)[1] >= NEAR_COPY)
        # Next-door neighbours get the whole weight of a place, so their texts must be alike too.
        place = blend.weights @ (blend.uses("distance") & ~blend.is_penalty)
        at = max(at, place + (1 - place) * MIN_THRESHOLDS[-1])
        self.threshold = float(max(at, np.interp(self.copies, COPY_SHARES, MIN_THRESHOLDS)))
        close = scores >= self.threshold
        links = left[close], right[close], scores[close]
        self.pivots = lowest_member(rows, *average_joins(blend.scores, *links, self.threshold)[:2])
        mate, self._apart = next_members(self.pivots), self.pivots[left] != self.pivots[right]
        nearest = closest(left[self._apart], right[self._apart], scores[self._apart], rows)[0]
        own = np.flatnonzero(mate != np.arange(rows))
        beside = own[nearest[own] >= 0]
        self.mates, self.decoys = (own, mate[own]), (beside, mate[nearest[beside]])

    @classmethod
    def fitted(cls, start: Blend, neighbours: Neighbours) -> "Clustering":
        kept = ~(start.uses("subset") & _is_reworded(start, neighbours))
        start = start.with_vetoes().only(kept)
        found = cls(start, neighbours := replace(neighbours, compared=neighbours.compared[:, kept]))
        for turn in range(ROUNDS + 1):
            mates, decoys = start.compare(*found.mates), start.compare(*found.decoys)
            if not len(decoys):
                break
            blend = found.blend
            if turn == 1:  # Pairs that a veto parts would teach that nothing else matters.
                blend = start.refitted(mates, decoys[~start.fails_penalty(decoys)], found.threshold)
            high = np.quantile(blend.total(decoys), HIGH_DECOY)
            found = cls(blend, neighbours, (high + np.quantile(blend.total(mates), LOW_MATE)) / 2)
        return found

    def has_matches(self, across: bool) -> bool:
        """Whether near copies are too common to be mere look-alikes.

        Without `across`, the sources are known to share too little, and only copies in one count.
        """
        is_rival = self._apart & (self.blend.total(self.neighbours.compared.clip(0)) >= CLOSE)
        contested = self.pivots[self.neighbours.ends(is_rival)]
        own = self.mates[0][across | np.equal(*self.neighbours.sources[np.array(self.mates)])]
        plain = np.isin(self.pivots[own], contested, invert=True).sum() / len(self.pivots)
        return bool(self.copies > COPY_SHARES[0] or plain > MIN_COPIES)


def next_members(pivots: np.ndarray) -> np.ndarray:
    """For each row, the next of its cluster in a random round; itself if it is alone."""
    order = np.lexsort((np.random.default_rng(0).random(len(pivots)), pivots))
    sizes = np.bincount(pivots)
    first, size = (np.cumsum(sizes) - sizes)[pivots], sizes[pivots]
    return order[first + (np.argsort(order) - first + 1) % size]


def _is_reworded(blend: Blend, neighbours: Neighbours) -> bool:
    """Whether duplicates differ in whole words, so that the `subset` penalty must not be used.

    Texts that each have a word of their own are usually two things, as an oak and a teak shelf are.
    Where duplicates are reworded, other spellings mostly link such texts.
    """
    is_close = blend.total(neighbours.compared) >= CLOSE
    differs = neighbours.compared[:, blend.uses("subset")].ravel() < 0
    linked = lowest_member(len(neighbours.sources), *neighbours.ends(is_close & ~differs))
    is_bridged = np.equal(*linked[neighbours.ends(is_close & differs)])
    return bool(is_bridged.sum() > MIN_BRIDGED * len(is_bridged))
