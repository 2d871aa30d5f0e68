"""Text in clusters of any size.

Records are clustered by average. A record's decoy is a member of the closest other cluster, and
the threshold lies midway between the decoys' high scores and the low ones within clusters. It is
approached from below: cut too high, the pieces of one cluster would be each other's decoys.
"""

import numpy as np

from matching.learning.learned import CLOSEST_PAIRS, Doubt, Outlook
from matching.learning.regression import chance_of
from matching.learning.sample import Sample
from matching.learning.similarity.dendrogram import Dendrogram
from matching.learning.similarity.grouping import FULL_SCORE, ROUNDS, Grouping, taught
from matching.learning.similarity.likeness import Blend
from matching.learning.similarity.neighbours import Neighbours, closest
from matching.learning.similarity.siblings import doubt_of_siblings

# The quantiles that count as a decoy's high score, and as a low one within a cluster.
HIGH_DECOY, LOW_MATE = 0.75, 0.1
# Look-alikes make up to this share of near copies. Trust is even there, and whole at twice that.
LOOK_ALIKES = 0.1
# Within a cluster, the odds of a match double with each such step of a pair's score.
DOUBLING = 0.1


def cluster_texts(start: Blend, neighbours: Neighbours, sample: Sample) -> Grouping:
    blend = start
    for _ in range(ROUNDS - 1):
        found = _Clusters(Dendrogram(blend, neighbours), 0)
        labels = sample.labels(*found.pairs)
        blend = taught(blend, start, blend.compare(*found.pairs), found.is_mate, labels, neighbours)
    tree = Dendrogram(blend, neighbours)
    found = _Clusters(tree, 0)
    for _ in range(ROUNDS - 1):
        found = _Clusters(tree, found.better_threshold)
    return found.grouping()


class _Clusters:
    """The clusters at a threshold, with a pair for each record's mate and one for its decoy."""

    def __init__(self, tree: Dendrogram, at: float) -> None:
        self.tree, self.blend, random = tree, tree.blend, np.random.default_rng(0)
        self.threshold = int(np.ceil(round(FULL_SCORE * max(at, tree.least_threshold), 6)))
        self.at = self.threshold / FULL_SCORE
        self.pivots = tree.pivots(self.at)
        self.mates = _mates(self.pivots, random)
        self.decoys = _decoys(self.pivots, tree.neighbours, tree.scores, random)
        self.pairs = np.concatenate([self.mates, self.decoys], axis=1)
        self.is_mate = np.arange(self.pairs.shape[1]) < self.mates.shape[1]

    @property
    def better_threshold(self) -> float:
        if self.is_mate.all() or not self.is_mate.any():
            return self.at
        high = np.quantile(self.blend.scores(*self.decoys), HIGH_DECOY)
        return float(high + np.quantile(self.blend.scores(*self.mates), LOW_MATE)) / 2

    def grouping(self) -> Grouping:
        neighbours, sizes = self.tree.neighbours, np.bincount(self.pivots)[self.pivots]
        within, beside = self.blend.scores(*self.mates), self.blend.scores(*self.decoys)
        pairs = (sizes[self.mates[0]] - 1) / 2
        matches = pairs * chance_of((within - self.at) / DOUBLING)
        missed = sizes[self.decoys[1]] / 2 @ chance_of((beside - self.at) / DOUBLING)
        doubt = Doubt(
            min(1, self.tree.near_copies / (2 * LOOK_ALIKES)),
            f"Only {self.tree.near_copies:.0%} of the records have a near copy, as look-alikes do.",
        )
        scores = np.maximum(FULL_SCORE * within, self.threshold)
        # The closest pairs left apart stand for no merge, but show where a review would begin.
        near = self.tree.scores
        inside = self.pivots[neighbours.left] == self.pivots[neighbours.right]
        runners_up = np.argsort(near * ~inside, kind="stable")[-CLOSEST_PAIRS:]
        scores = np.concatenate([scores, FULL_SCORE * near[runners_up]])
        pairs, matches = (np.pad(values, (0, len(runners_up))) for values in (pairs, matches))
        judged = np.array([neighbours.left, neighbours.right, neighbours.labels])
        judged = judged[:, inside & (neighbours.labels != 0)]
        siblings = doubt_of_siblings(self.blend.lead, self.mates, judged)
        outlook = Outlook(scores, pairs, matches, [doubt, siblings], missed)
        # A cluster needs only enough links to hang together, and neighbours are its strongest.
        inside |= neighbours.labels > 0
        inside[runners_up] = True
        ends = [neighbours.left[inside], neighbours.right[inside]]
        left, right = np.concatenate([self.mates[:, within >= self.at], ends], axis=1)
        return Grouping(self.blend, outlook, self.threshold, left, right)


def _mates(pivots: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each record of a cluster with another of its members, in two rows."""
    order = np.lexsort((random.random(len(pivots)), pivots))
    sizes = np.bincount(pivots)
    first, size = (np.cumsum(sizes) - sizes)[pivots[order]], sizes[pivots[order]]
    following = first + (np.arange(len(order)) - first + 1) % size
    return np.array([order, order[following]])[:, size > 1]


def _decoys(
    pivots: np.ndarray, neighbours: Neighbours, scores: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Each record with a member of the closest other cluster, in two rows."""
    apart = pivots[neighbours.left] != pivots[neighbours.right]
    nearest = closest(neighbours.left[apart], neighbours.right[apart], scores[apart], len(pivots))[
        0
    ]
    own = np.flatnonzero(nearest >= 0)
    order, sizes = np.argsort(pivots, kind="stable"), np.bincount(pivots)
    theirs = pivots[nearest[own]]
    return np.array(
        [own, order[(np.cumsum(sizes) - sizes)[theirs] + random.integers(sizes[theirs])]]
    )
