"""Clusters grown by comparing whole profiles, so that one vague record cannot bridge two people.

Two clusters score the best points of each comparison over their members, less log2 of the product
of their sizes, since many members are many chances to agree by luck. A weak agreement, such as an
initial's, hides no disagreement: the two are added. Clusters never score under their worst pair,
so identical records always end together. In each round, mutual best partners join.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from matching.clusters import rounds
from matching.clusters.graph import lowest_member

# One call of the scorer for all the pairs of so many rows is quicker than one in each round.
_FEW_ROWS = 30


class PairScorer(Protocol):
    full_points: np.ndarray

    def codes(self, rows: np.ndarray, /) -> np.ndarray:
        """Comparisons by rows: equal numbers for equal values."""

    def limited(self, points: np.ndarray, /) -> np.ndarray:
        """Each pair's sums of these points. The last is within the rule's limits."""

    def points(self, left: np.ndarray, right: np.ndarray, /) -> np.ndarray:
        """Pairs by comparisons; NaN where a value is blank."""

    def reductions(self, left: np.ndarray, right: np.ndarray, /) -> np.ndarray:
        """Pairs by reduce terms: what each takes off, or 0."""


class _AllPairs:
    """Answers for pairs of rows, the lower first, from what was scored at the start."""

    limited: Callable[[np.ndarray], np.ndarray]
    codes: Callable[[np.ndarray], np.ndarray]

    def __init__(self, scorer: PairScorer, rows: int) -> None:
        self.full_points, self.limited = scorer.full_points, scorer.limited
        self.codes = scorer.codes
        high, low = np.tri(rows, k=-1, dtype=bool).nonzero()
        self._points, self._reductions = scorer.points(low, high), scorer.reductions(low, high)

    def points(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return self._points[high * (high - 1) // 2 + low]

    def reductions(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return self._reductions[high * (high - 1) // 2 + low]


@dataclass
class _Edges:
    """What is known of each two neighbouring clusters. A cluster is named by its lowest row."""

    low: np.ndarray
    high: np.ndarray
    carrier: np.ndarray  # the strongest plausible pair between them, as its place in that order
    points: np.ndarray  # the best of each comparison
    losses: np.ndarray  # and the worst, or 0
    reductions: np.ndarray
    worst: np.ndarray
    complete: np.ndarray  # whether members beyond the plausible pairs have been compared

    def __getitem__(self, keep: np.ndarray) -> "_Edges":
        return _Edges(*(values[keep] for values in vars(self).values()))

    def scores(self, scorer: PairScorer, size: np.ndarray) -> np.ndarray:
        chances = np.log2(size[self.low]) + np.log2(size[self.high])
        is_weak = (self.points >= 0) & (self.points < scorer.full_points / 2)
        points = self.points + is_weak * self.losses
        sums = scorer.limited(points).round(6)
        total = np.minimum(sums[:, -1], sums.max(axis=1) - chances) - self.reductions.sum(axis=1)
        return np.fmax(total, self.worst)


def profile_joins(
    scorer: PairScorer, left: np.ndarray, right: np.ndarray, merge_at: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The joins made, in order: the plausible pair that carries each, and the clusters' score."""
    if not len(left):
        return left, right, np.zeros(0)
    cluster = np.arange(max(left.max(), right.max()) + 1)
    component = lowest_member(len(cluster), left, right)
    if len(cluster) <= _FEW_ROWS:
        scorer = _AllPairs(scorer, len(cluster))
    pairs, edges = _first_edges(scorer, left, right, component)
    carriers, join_scores = [pairs[:0]], [np.zeros(0)]
    while True:
        size = np.bincount(cluster, minlength=len(cluster))
        scores = edges.scores(scorer, size)
        best = rounds.mutual_best(edges.low, edges.high, scores, edges.carrier, merge_at)
        if not len(best):
            break
        _complete(scorer, edges, best[~edges.complete[best]], cluster, size)
        # A score that fell on a closer look must compete again.
        checked = edges[best].scores(scorer, size)
        held = checked >= scores[best] - rounds.TOLERANCE
        joined = edges[best[held]]
        carriers.append(pairs[joined.carrier])
        join_scores.append(checked[held])
        renamed = rounds.renaming(len(cluster), joined.low, joined.high)
        cluster = renamed[cluster]
        unfinished = np.isin(component[edges.low], component[edges.low[best]])
        edges = _contract(edges[unfinished], renamed)
    made = np.concatenate(carriers)
    return left[made], right[made], np.concatenate(join_scores)


def profile_scores(
    scorer: PairScorer, low: np.ndarray, high: np.ndarray, cluster: np.ndarray
) -> np.ndarray:
    """Of pairs of clusters, where `cluster` has each row's."""
    order, edges = _first_edges(scorer, low, high, cluster)
    size = np.bincount(cluster)
    _complete(scorer, edges, np.arange(len(low)), cluster, size)
    return edges.scores(scorer, size)[np.argsort(order)]


def _first_edges(
    scorer: PairScorer, left: np.ndarray, right: np.ndarray, component: np.ndarray
) -> tuple[np.ndarray, _Edges]:
    """The plausible pairs from the strongest down, and an edge for each."""
    low, high = np.minimum(left, right).astype(np.int64), np.maximum(left, right).astype(np.int64)
    points, reductions = _compare(scorer, low, high)
    total = _total(scorer, points, reductions)
    order = rounds.strongest_first(low, high, total, component)
    losses, complete = np.fmin(points, 0), np.ones(len(low), bool)
    edges = _Edges(low, high, order, points, losses, reductions, total, complete)[order]
    edges.carrier = np.arange(len(order))
    return order, edges


def _compare(scorer: PairScorer, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
    step = rounds.PAIRS_AT_ONCE
    chunks = [slice(at, at + step) for at in range(0, len(low), step)]
    return tuple(
        np.concatenate([measure(low[chunk], high[chunk]) for chunk in chunks], dtype=np.float64)
        for measure in (scorer.points, scorer.reductions)
    )


def _total(scorer: PairScorer, points: np.ndarray, reductions: np.ndarray) -> np.ndarray:
    return scorer.limited(points)[:, -1].round(6) - reductions.sum(axis=1)


def _complete(
    scorer: PairScorer, edges: _Edges, which: np.ndarray, cluster: np.ndarray, size: np.ndarray
) -> None:
    """Compare the first members of both ends: their conflicts are in no plausible pair."""
    low, high = edges.low[which], edges.high[which]
    # Many copies of one vague record must not hide the members that disagree.
    is_copy = np.zeros(len(cluster), bool)
    if len(crowded := np.flatnonzero(size[cluster] > rounds.SHOWN_MEMBERS)):
        is_copy[crowded] = pd.DataFrame(
            np.c_[cluster[crowded], scorer.codes(crowded).T]
        ).duplicated()
    for some, one, other, starts in rounds.member_pairs(low, high, cluster, size, is_copy):
        chunk = which[some]
        points, reductions = _compare(scorer, one, other)
        worst = np.minimum.reduceat(_total(scorer, points, reductions), starts)
        edges.losses[chunk] = np.fmin(edges.losses[chunk], np.fmin.reduceat(points, starts))
        edges.points[chunk] = np.fmax(edges.points[chunk], np.fmax.reduceat(points, starts))
        edges.reductions[chunk] = np.fmax(
            edges.reductions[chunk], np.fmax.reduceat(reductions, starts)
        )
        edges.worst[chunk] = np.minimum(edges.worst[chunk], worst)
    edges.complete[which] = True


def _contract(edges: _Edges, renamed: np.ndarray) -> _Edges:
    """One edge for each two clusters, after the joins in `renamed`."""
    grown = np.bincount(renamed, minlength=len(renamed)) > 1
    order, starts, low, high = rounds.regroup(edges.low, edges.high, renamed)
    if not len(order):
        return edges[order]
    return _Edges(
        low,
        high,
        np.minimum.reduceat(edges.carrier[order], starts),
        np.fmax.reduceat(edges.points[order], starts),
        np.fmin.reduceat(edges.losses[order], starts),
        np.fmax.reduceat(edges.reductions[order], starts),
        np.minimum.reduceat(edges.worst[order], starts),
        edges.complete[order[starts]] & ~grown[low] & ~grown[high],
    )
