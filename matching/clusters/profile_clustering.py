"""Clusters grown by comparing whole profiles, so that one vague record cannot bridge two people.

Two clusters score the best points of each comparison over their members, less log2 of the product
of their sizes, since many members are many chances to agree by luck. They never score under their
worst pair, so identical records always end together. In each round, mutual best partners join.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

PROFILE_MEMBERS = 16
PAIRS_AT_ONCE = 200_000
TOLERANCE = 1e-6


class PairScorer(Protocol):
    def points(self, left: np.ndarray, right: np.ndarray, /) -> np.ndarray:
        """Pairs by comparisons; NaN where a value is blank."""

    def reductions(self, left: np.ndarray, right: np.ndarray, /) -> np.ndarray:
        """Pairs by reduce terms: what each takes off, or 0."""


@dataclass
class _Edges:
    """What is known of each two neighbouring clusters. A cluster is named by its lowest row."""

    low: np.ndarray
    high: np.ndarray
    carrier: np.ndarray  # the strongest plausible pair between them, as its place in that order
    points: np.ndarray
    reductions: np.ndarray
    worst: np.ndarray
    complete: np.ndarray  # whether members beyond the plausible pairs have been compared

    def __getitem__(self, keep: np.ndarray) -> "_Edges":
        return _Edges(*(values[keep] for values in vars(self).values()))

    def scores(self, size: np.ndarray) -> np.ndarray:
        chances = np.log2(size[self.low]) + np.log2(size[self.high])
        return np.fmax(_total(self.points, self.reductions) - chances, self.worst)


def profile_joins(
    scorer: PairScorer, left: np.ndarray, right: np.ndarray, merge_at: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The joins made, in order: the plausible pair that carries each, and the clusters' score."""
    if not len(left):
        return left, right, np.zeros(0)
    cluster = np.arange(max(left.max(), right.max()) + 1)
    component = _components(left, right, len(cluster))
    pairs, edges = _first_edges(scorer, left, right, component)
    carriers, join_scores = [pairs[:0]], [np.zeros(0)]
    while True:
        size = np.bincount(cluster, minlength=len(cluster))
        scores = edges.scores(size)
        best = _mutual_best(edges, scores, merge_at, len(cluster))
        if not len(best):
            break
        _complete(scorer, edges, best[~edges.complete[best]], cluster, size)
        # A score that fell on a closer look must compete again.
        checked = edges[best].scores(size)
        held = checked >= scores[best] - TOLERANCE
        joined = edges[best[held]]
        carriers.append(pairs[joined.carrier])
        join_scores.append(checked[held])
        renamed = np.arange(len(cluster))
        renamed[joined.high] = joined.low
        cluster = renamed[cluster]
        unfinished = np.isin(component[edges.low], component[edges.low[best]])
        edges = _contract(edges[unfinished], renamed)
    made = np.concatenate(carriers)
    return left[made], right[made], np.concatenate(join_scores)


def _components(left: np.ndarray, right: np.ndarray, rows: int) -> np.ndarray:
    graph = coo_matrix((np.ones(len(left), bool), (left, right)), shape=(rows, rows))
    return connected_components(graph, directed=False)[1]


def _first_edges(
    scorer: PairScorer, left: np.ndarray, right: np.ndarray, component: np.ndarray
) -> tuple[np.ndarray, _Edges]:
    """The plausible pairs from the strongest down, and an edge for each."""
    low, high = np.minimum(left, right).astype(np.int64), np.maximum(left, right).astype(np.int64)
    points, reductions = _compare(scorer, low, high)
    total = _total(points, reductions)
    # Ties settled by row would join equal records one a round. Scrambled, they pair off at once;
    # places within the component keep that independent of the rest of the batch.
    place = _places(component).astype(np.uint64)
    scrambled = (place[low] << np.uint64(32) | place[high]) * np.uint64(0x9E3779B97F4A7C15)
    scrambled = (scrambled ^ scrambled >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    order = np.lexsort((scrambled, -total))
    edges = _Edges(low, high, order, points, reductions, total, np.ones(len(low), bool))[order]
    edges.carrier = np.arange(len(order))
    return order, edges


def _places(group: np.ndarray) -> np.ndarray:
    """Each row's position among the rows of its group."""
    order = np.argsort(group, kind="stable")
    places = np.empty(len(group), np.int64)
    places[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return places


def _compare(scorer: PairScorer, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
    chunks = [slice(at, at + PAIRS_AT_ONCE) for at in range(0, len(low), PAIRS_AT_ONCE)]
    return tuple(
        np.concatenate([measure(low[chunk], high[chunk]) for chunk in chunks], dtype=np.float64)
        for measure in (scorer.points, scorer.reductions)
    )


def _total(points: np.ndarray, reductions: np.ndarray) -> np.ndarray:
    return np.nansum(points, axis=1) - reductions.sum(axis=1)


def _mutual_best(edges: _Edges, scores: np.ndarray, merge_at: float, rows: int) -> np.ndarray:
    """The edges that reach the threshold and are first choice at both ends, strongest first."""
    strong = np.flatnonzero(scores >= merge_at - TOLERANCE)
    strong = strong[np.lexsort((edges.carrier[strong], -scores[strong]))]
    low, high, rank = edges.low[strong], edges.high[strong], np.arange(len(strong))
    choice = np.full(rows, len(strong))
    np.minimum.at(choice, low, rank)
    np.minimum.at(choice, high, rank)
    return strong[(choice[low] == rank) & (choice[high] == rank)]


def _complete(
    scorer: PairScorer, edges: _Edges, which: np.ndarray, cluster: np.ndarray, size: np.ndarray
) -> None:
    """Compare the first members of both ends: their conflicts are in no plausible pair."""
    members = np.argsort(cluster, kind="stable")
    first_member = np.cumsum(size) - size
    shown = np.minimum(size, PROFILE_MEMBERS)
    step = PAIRS_AT_ONCE // PROFILE_MEMBERS**2
    for at in range(0, len(which), step):
        chunk = which[at : at + step]
        low, high = edges.low[chunk], edges.high[chunk]
        counts = shown[low] * shown[high]
        starts = np.cumsum(counts) - counts
        edge = np.repeat(np.arange(len(chunk)), counts)
        down, across = np.divmod(np.arange(counts.sum()) - starts[edge], shown[high][edge])
        one = members[first_member[low][edge] + down]
        other = members[first_member[high][edge] + across]
        points, reductions = _compare(scorer, np.minimum(one, other), np.maximum(one, other))
        worst = np.minimum.reduceat(_total(points, reductions), starts)
        edges.points[chunk] = np.fmax(edges.points[chunk], np.fmax.reduceat(points, starts))
        edges.reductions[chunk] = np.fmax(
            edges.reductions[chunk], np.fmax.reduceat(reductions, starts)
        )
        edges.worst[chunk] = np.minimum(edges.worst[chunk], worst)
    edges.complete[which] = True


def _contract(edges: _Edges, renamed: np.ndarray) -> _Edges:
    """One edge for each two clusters, after the joins in `renamed`."""
    grown = np.bincount(renamed, minlength=len(renamed)) > 1
    one, other = renamed[edges.low], renamed[edges.high]
    low, high = np.minimum(one, other), np.maximum(one, other)
    key = low * len(renamed) + high
    order = np.flatnonzero(low != high)
    order = order[np.argsort(key[order], kind="stable")]
    if not len(order):
        return edges[order]
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    low, high = low[order[starts]], high[order[starts]]
    return _Edges(
        low,
        high,
        np.minimum.reduceat(edges.carrier[order], starts),
        np.fmax.reduceat(edges.points[order], starts),
        np.fmax.reduceat(edges.reductions[order], starts),
        np.minimum.reduceat(edges.worst[order], starts),
        edges.complete[order[starts]] & ~grown[low] & ~grown[high],
    )
