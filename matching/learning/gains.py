"""Scores a clustering, and a change from one clustering to another, against labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from matching.evaluation.grading import Accuracy
from matching.learning.merged_pairs import MergedPairs
from matching.learning.sample import Sample

# A gain counts only beyond so many standard deviations of luck.
LUCK = 2
# Labels are of hard pairs, so they are weak evidence for a change that affects many merges. A
# change that affects all of them starts with so many labels against it.
REACH = 20
# Labels that confirm less than this share of a policy's merges, or of its refusals, come from a
# search for mistakes. Each pair that the search passed over then counts as so much of a label.
MIN_CONFIRMED, PASSED_OVER = 0.1, 0.5


@dataclass(frozen=True)
class LabelJudge:
    """A clustering is an array of each row's cluster number.

    `unaided` is the one learned without labels, and `f1` an estimate of its F1.
    """

    sample: Sample
    unaided: np.ndarray
    f1: float

    def is_merged(self, clusters: np.ndarray) -> np.ndarray:
        return np.equal(*clusters[self.sample.decided[:, :2].T])

    @property
    def is_match(self) -> np.ndarray:
        return self.sample.decided[:, 2] > 0

    def are_only_mistakes(self, merged: bool) -> bool:
        """Whether the labels on merged (or unmerged) pairs come from a search for mistakes."""
        own = self.is_match[self.is_merged(self.unaided) == merged]
        return bool(np.sum(own == merged) < MIN_CONFIRMED * len(own))

    def merges(self, clusters: np.ndarray) -> tuple[int, int]:
        """Of the labelled pairs that are merged: how many are wrong, and how many there are."""
        found, right = self._known_pairs(clusters), self._known_pairs(self._with_truth(clusters))
        is_new = self.is_merged(clusters) & ~self._known[self.sample.decided[:, :2]].all(axis=1)
        return found - right + int(np.sum(is_new & ~self.is_match)), found + int(is_new.sum())

    def misses(self, clusters: np.ndarray) -> int:
        """How many labelled matches are apart."""
        entities, apart = self.sample.entities, np.sum(self.is_match & ~self.is_merged(clusters))
        true = 0 if entities is None else self._known_pairs(entities)
        return apart + true - self._known_pairs(self._with_truth(clusters))

    def accuracy(self, clusters: np.ndarray) -> Accuracy | None:
        """Among the records of the truth, if it has a true pair."""
        entities = self.sample.entities
        if entities is None or not (true := self._table_pairs(entities)):
            return None
        found, right = self._table_pairs(clusters), self._table_pairs(self._with_truth(clusters))
        return Accuracy.of(min(right / found, 1) if found else 1, min(right / true, 1))

    def gain(self, before: np.ndarray, after: np.ndarray, fitted: int = 0) -> float:
        """An estimate of the pairs that a change corrects, less those it breaks, less a margin.

        The margin allows for luck, and for `fitted` labels that are right only because the change
        was fitted to them.
        """
        pieces = _common(before, after)
        moved = np.not_equal(self.is_merged(before), self.is_merged(after))
        net = 2 * np.sum(moved & (self.is_merged(after) == self.is_match)) - moved.sum()
        known = self._known_pairs(before) + self._known_pairs(after) - 2 * self._known_pairs(pieces)
        changed = count_pairs(before) + count_pairs(after) - 2 * count_pairs(pieces)
        seen = known + moved.sum()
        unseen = max(1 - seen * self.sample.rate / max(changed, 1), 0)
        luck = LUCK * np.sqrt(seen * unseen) + fitted * unseen
        if known:
            return self._gain_by_truth(before, after) + net - luck
        if net <= luck:
            return net - luck
        joined, parted = (self._moves(pieces, one, one is after) for one in (after, before))
        return joined[0] - parted[0] - LUCK * np.sqrt(joined[1] + parted[1])

    def _gain_by_truth(self, before: np.ndarray, after: np.ndarray) -> float:
        old, new = self.accuracy(before), self.accuracy(after)
        if not old or not new or not old.f1 + new.f1:
            return self._known_pairs(before) - self._known_pairs(after)
        return (new.f1 - old.f1) * 2 * max(map(self._known_pairs, (before, after)))

    def _moves(
        self, pieces: np.ndarray, clusters: np.ndarray, are_new: bool
    ) -> tuple[float, float]:
        """The expected gain from joining `pieces` into `clusters`, and its variance.

        The pairs between two pieces are right or wrong as one block. A merge adds to F1 if its
        chance of being right is over half of F1.
        """
        sizes = np.bincount(pieces).astype(float)
        cluster_of = clusters[np.unique(pieces, return_index=True)[1]]

        def total(values: np.ndarray) -> float:
            return (np.sum(np.bincount(cluster_of, values) ** 2) - values @ values) / 2

        is_seen = self.is_merged(clusters) & ~self.is_merged(pieces)
        ends = np.sort(pieces[self.sample.decided[is_seen, :2]], axis=1)
        blocks, block = np.unique(ends, axis=0, return_inverse=True)
        labels = np.bincount(block.ravel())
        matches, pairs = np.bincount(block.ravel(), self.is_match[is_seen]), sizes[blocks].prod(1)
        others, unseen, squares = (total(sizes**n) - np.sum(pairs**n) for n in range(3))
        against = 1 + REACH * unseen / max(count_pairs(clusters), len(clusters))
        against += PASSED_OVER * others / self.sample.rate * self.are_only_mistakes(not are_new)
        votes = len(blocks) + against + 0.5
        usual = (np.sum(matches / labels) + (0.5 if are_new else against)) / votes
        chances, rest = (matches + usual) / (labels + 1), pairs - labels
        right = matches.sum() + chances @ rest + usual * unseen
        variance = usual * (1 - usual) * (unseen**2 / votes + squares)
        variance += (chances * (1 - chances) / (labels + 1)) @ rest**2
        return 2 * right - self.f1 * total(sizes), 4 * variance

    @property
    def _known(self) -> np.ndarray:
        entities = self.sample.entities
        return np.zeros(len(self.unaided), bool) if entities is None else entities >= 0

    def _with_truth(self, clusters: np.ndarray) -> np.ndarray:
        entities = self.sample.entities
        return clusters if entities is None else _common(clusters, entities + 1)

    def _known_pairs(self, clusters: np.ndarray) -> int:
        return count_pairs(clusters[self._known])

    def _table_pairs(self, clusters: np.ndarray) -> float:
        """A sample lacks most of the table's strangers, so each pair counts for those like it."""
        if self.sample.is_whole:
            return self._known_pairs(clusters)
        own = np.where(self._known, clusters, -1 - np.arange(len(clusters)))
        return MergedPairs.within(own, self.sample.pair_weights).weight.sum()


def count_pairs(clusters: np.ndarray) -> int:
    sizes = np.bincount(clusters)
    return int(sizes @ (sizes - 1)) // 2


def _common(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The groups of rows that are together in both."""
    return pd.factorize(one * (other.max() + 1) + other)[0]
