"""Text in clusters of any size.

Records are clustered by average. A record's decoy is a member of the closest other cluster, and
the threshold lies midway between the decoys' high scores and the low ones within clusters. It is
approached from below: cut too high, the pieces of one cluster would be each other's decoys.
"""

from dataclasses import replace

import numpy as np

from matching.clusters.average_link import average_joins
from matching.clusters.graph import lowest_member
from matching.learning.similarity.likeness import ROUNDS, VETO, Blend
from matching.learning.similarity.neighbours import Neighbours, closest

# Strangers seldom score this, so the share of records that do shows how common duplicates are.
NEAR_COPY = 0.8
# The rarer near copies are, the likelier a merely similar record is a stranger: the lowest
# threshold at these shares of near copies.
COPY_SHARES, MIN_THRESHOLDS = (0.1, 0.55), (0.8, 0.3)
# Look-alikes alone give up to this share of the records a near copy with no rival.
MIN_COPIES = 0.01
# The quantiles that count as a decoy's high score, and as a low one within a cluster.
HIGH_DECOY, LOW_MATE = 0.75, 0.1
# Duplicates are reworded if this share of the close pairs with differing words are linked anyway.
MIN_BRIDGED = 0.3
CLOSE = 0.6


class Clustering:
    """The clusters at a threshold, with a pair for each record's mate and one for its decoy."""

    def __init__(self, blend: Blend, neighbours: Neighbours, at: float = 0) -> None:
        self.blend, self.neighbours = blend, neighbours
        self.scores = scores = blend.total(neighbours.compared)
        left, right, rows = neighbours.left, neighbours.right, len(neighbours.sources)
        self.copies = copies = np.mean(closest(left, right, scores, rows)[1] >= NEAR_COPY)
        # Next-door neighbours get the whole weight of a place, so their texts must reach this too.
        lowest = np.interp(copies, COPY_SHARES, MIN_THRESHOLDS)
        lowest += (1 - lowest) * (blend.weights @ (blend.uses("distance") & ~blend.is_penalty))
        self.threshold = max(at, float(lowest))
        close = scores >= self.threshold
        joins = average_joins(
            blend.scores, left[close], right[close], scores[close], self.threshold
        )
        self.pivots = lowest_member(rows, *joins[:2])
        self.mates = mates(self.pivots)
        apart = self.pivots[left] != self.pivots[right]
        nearest = closest(left[apart], right[apart], scores[apart], rows)[0]
        own = np.unique(self.mates[:, nearest[self.mates[0]] >= 0][0])
        self.decoys = np.array([own, any_member(self.pivots, nearest[own])])

    @classmethod
    def fitted(cls, start: Blend, neighbours: Neighbours) -> "Clustering":
        start, neighbours = _strict_unless_reworded(start, neighbours)
        found = cls(start, neighbours)
        for _ in range(ROUNDS - 1):
            # Pairs that a penalty parts would teach that nothing else matters.
            decoys = start.compare(*found.decoys)
            decoys = decoys[start.total(decoys) > 0]
            found = cls(
                start.refitted(start.compare(*found.mates), decoys, found.threshold), neighbours
            )
        for _ in range(ROUNDS - 1 if found.decoys.size else 0):
            high = np.quantile(found.blend.scores(*found.decoys), HIGH_DECOY)
            low = np.quantile(found.blend.scores(*found.mates), LOW_MATE)
            found = cls(found.blend, neighbours, (high + low) / 2)
        return found

    @property
    def links(self) -> np.ndarray:
        """The neighbours, best first, but for those that reach the threshold and stay apart."""
        is_inside = self.pivots[self.neighbours.left] == self.pivots[self.neighbours.right]
        order = np.argsort(-self.scores, kind="stable")
        return order[(is_inside | (self.scores < self.threshold))[order]]

    def has_matches(self) -> bool:
        """Few near copies are likelier look-alikes, the more so if only a penalty parts others."""
        left, right = self.neighbours.left, self.neighbours.right
        is_near = self.blend.total(self.neighbours.compared.clip(0)) >= CLOSE
        is_rival = is_near & (self.pivots[left] != self.pivots[right])
        contested = self.pivots[np.r_[left[is_rival], right[is_rival]]]
        plain = np.isin(self.pivots[self.mates[0]], contested, invert=True).sum() / len(self.pivots)
        return bool(self.copies > COPY_SHARES[0] or plain > MIN_COPIES)


def mates(pivots: np.ndarray) -> np.ndarray:
    """Each record of a cluster with another of its members, in two rows."""
    order = np.lexsort((np.random.default_rng(0).random(len(pivots)), pivots))
    sizes = np.bincount(pivots)
    first, size = (np.cumsum(sizes) - sizes)[pivots[order]], sizes[pivots[order]]
    following = first + (np.arange(len(order)) - first + 1) % size
    return np.array([order, order[following]])[:, size > 1]


def any_member(pivots: np.ndarray, rows: np.ndarray) -> np.ndarray:
    order, sizes = np.argsort(pivots, kind="stable"), np.bincount(pivots)
    within = np.random.default_rng(0).integers(sizes[pivots[rows]])
    return order[(np.cumsum(sizes) - sizes)[pivots[rows]] + within]


def _strict_unless_reworded(blend: Blend, neighbours: Neighbours) -> tuple[Blend, Neighbours]:
    """Two texts that each have a word of their own are two things, as an oak and a teak shelf are.

    But where duplicates are reworded, other spellings mostly lie between such texts.
    """
    is_subset = blend.uses("subset")
    is_close = blend.total(neighbours.compared) >= CLOSE
    differs = neighbours.compared[:, is_subset].ravel() < 0
    left, right = neighbours.left, neighbours.right
    linked = lowest_member(
        len(neighbours.sources), left[is_close & ~differs], right[is_close & ~differs]
    )
    is_bridged = (linked[left] == linked[right])[is_close & differs]
    is_reworded = is_bridged.sum() > MIN_BRIDGED * len(is_bridged)
    strict = [
        one if one.min_penalty is None else replace(one, min_penalty=VETO)
        for one in blend.likenesses
    ]
    kept = ~(is_subset & is_reworded)
    fewer = replace(neighbours, compared=neighbours.compared[:, kept])
    return replace(blend, likenesses=strict).weighted(blend.weights).only(kept), fewer
