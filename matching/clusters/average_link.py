"""Clusters that join if their members score the threshold on average, so that no chain forms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from matching.clusters import rounds
from matching.clusters.graph import lowest_member

PairScore = Callable[[np.ndarray, np.ndarray], np.ndarray]

MAX_COPIES = 4


@dataclass
class _Edges:
    """What is known of each two neighbouring clusters. A cluster is named by its lowest row."""

    low: np.ndarray
    high: np.ndarray
    carrier: np.ndarray  # the strongest plausible pair between them, as its place in that order
    mean: np.ndarray
    pairs: np.ndarray  # that the mean stands for; the others are likely to score less

    def __getitem__(self, keep: np.ndarray) -> "_Edges":
        return _Edges(*(values[keep] for values in vars(self).values()))


def joins_with_few_copies(
    score: PairScore,
    left: np.ndarray,
    right: np.ndarray,
    scores: np.ndarray,
    merge_at: float,
    codes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Only a few equal records count, so that copies of a vague one cannot outvote a conflict.

    `codes` numbers the compared values, as comparisons by rows.
    """
    copies = (codes[:, left] == codes[:, right]).all(axis=0) & (scores >= merge_at)
    first = lowest_member(codes.shape[1], left[copies], right[copies])
    counts = rounds.places_in_groups(first) < MAX_COPIES
    kept = counts[left] & counts[right]
    copies &= ~kept
    one, other, _ = average_joins(score, left[kept], right[kept], scores[kept], merge_at)
    return np.r_[left[copies], one], np.r_[right[copies], other]


def average_joins(
    score: PairScore, left: np.ndarray, right: np.ndarray, scores: np.ndarray, merge_at: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The joins made, in order: the plausible pair that carries each, and the clusters' score."""
    if not len(left):
        return left, right, np.zeros(0)
    low, high = np.minimum(left, right).astype(np.int64), np.maximum(left, right).astype(np.int64)
    cluster = np.arange(high.max() + 1)
    component = lowest_member(len(cluster), low, high)
    order = rounds.strongest_first(low, high, scores, component)
    edges = _Edges(low[order], high[order], np.arange(len(low)), scores[order], np.ones(len(low)))
    carriers, join_scores = [order[:0]], [np.zeros(0)]
    while len(
        best := rounds.mutual_best(edges.low, edges.high, edges.mean, edges.carrier, merge_at)
    ):
        hoped = edges.mean[best]
        _complete(score, edges, best, cluster)
        held = edges.mean[best] >= hoped - rounds.TOLERANCE
        joined, fallen = edges[best[held]], edges[best[~held]]
        # A mean that fell on a closer look must compete again, with rivals that have had one too.
        to_beat = np.full(len(cluster), np.inf)
        to_beat[fallen.low] = to_beat[fallen.high] = np.maximum(fallen.mean, merge_at)
        rivals = edges.mean >= np.minimum(to_beat[edges.low], to_beat[edges.high])
        _complete(score, edges, np.flatnonzero(rivals), cluster)
        carriers.append(order[joined.carrier])
        join_scores.append(joined.mean)
        renamed = rounds.renaming(len(cluster), joined.low, joined.high)
        cluster = renamed[cluster]
        unfinished = np.isin(component[edges.low], component[edges.low[best]])
        edges = _contract(edges[unfinished], renamed)
    made = np.concatenate(carriers)
    return left[made], right[made], np.concatenate(join_scores)


def average_scores(
    score: PairScore, low: np.ndarray, high: np.ndarray, cluster: np.ndarray
) -> np.ndarray:
    """Of pairs of clusters, where `cluster` has each row's."""
    edges = _Edges(low, high, low, np.zeros(len(low)), np.zeros(len(low)))
    _complete(score, edges, np.arange(len(low)), cluster)
    return edges.mean


def _complete(score: PairScore, edges: _Edges, which: np.ndarray, cluster: np.ndarray) -> None:
    """Compares the members of both ends, where some of their pairs were not plausible."""
    size = np.bincount(cluster, minlength=len(cluster))
    which = which[edges.pairs[which] < size[edges.low[which]] * size[edges.high[which]]]
    low, high = edges.low[which], edges.high[which]
    for some, one, other, starts in rounds.member_pairs(low, high, cluster, size):
        totals = np.add.reduceat(np.nan_to_num(score(one, other)), starts)
        edges.mean[which[some]] = totals / np.diff(starts, append=len(one))
    edges.pairs[which] = size[low] * size[high]


def _contract(edges: _Edges, renamed: np.ndarray) -> _Edges:
    order, starts, low, high = rounds.regroup(edges.low, edges.high, renamed)
    if not len(order):
        return edges[order]
    pairs = np.add.reduceat(edges.pairs[order], starts)
    totals = np.add.reduceat((edges.mean * edges.pairs)[order], starts)
    carrier = np.minimum.reduceat(edges.carrier[order], starts)
    return _Edges(low, high, carrier, totals / pairs, pairs)
