"""What the methods share that grow clusters in rounds, each joining its mutual best partner."""

from collections.abc import Iterator

import numpy as np

# So many of a cluster's first members stand for it.
SHOWN_MEMBERS = 16
# More identical records than this in one window are a crowd, linked only to its lowest.
MAX_CLIQUE = 100
PAIRS_AT_ONCE = 200_000
TOLERANCE = 1e-6


def strongest_first(
    low: np.ndarray, high: np.ndarray, scores: np.ndarray, component: np.ndarray
) -> np.ndarray:
    """Orders edges by score. Ties are scrambled, so that equal records pair off in one round."""
    place = places_in_groups(component).astype(np.uint64)
    scrambled = (place[low] << np.uint64(32) | place[high]) * np.uint64(0x9E3779B97F4A7C15)
    scrambled = (scrambled ^ scrambled >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.lexsort((scrambled, -scores))


def mutual_best(
    low: np.ndarray, high: np.ndarray, scores: np.ndarray, ties: np.ndarray, merge_at: float
) -> np.ndarray:
    """The edges that reach the threshold and are first choice at both ends, strongest first."""
    strong = np.flatnonzero(scores >= merge_at - TOLERANCE)
    strong = strong[np.lexsort((ties[strong], -scores[strong]))]
    low, high, rank = low[strong], high[strong], np.arange(len(strong))
    choice = np.full(high.max(initial=0) + 1, len(strong))
    np.minimum.at(choice, low, rank)
    np.minimum.at(choice, high, rank)
    return strong[(choice[low] == rank) & (choice[high] == rank)]


def member_pairs(
    low: np.ndarray,
    high: np.ndarray,
    cluster: np.ndarray,
    size: np.ndarray,
    is_copy: np.ndarray | bool = False,
) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
    """Some edges at a time: which, the pairs of their ends' members, and where each one's start.

    Members that are copies of others are shown last.
    """
    members = np.argsort(2 * cluster + is_copy, kind="stable")
    first_member = np.cumsum(size) - size
    shown = np.minimum(size, SHOWN_MEMBERS)
    step = PAIRS_AT_ONCE // SHOWN_MEMBERS**2
    for at in range(0, len(low), step):
        some = slice(at, at + step)
        counts = shown[low[some]] * shown[high[some]]
        starts = np.cumsum(counts) - counts
        edge = np.repeat(np.arange(len(counts)), counts)
        down, across = np.divmod(np.arange(counts.sum()) - starts[edge], shown[high[some]][edge])
        one = members[first_member[low[some]][edge] + down]
        other = members[first_member[high[some]][edge] + across]
        yield some, np.minimum(one, other), np.maximum(one, other), starts


def renaming(count: int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The name of each of `count` clusters, once each `high` has joined its `low`."""
    renamed = np.arange(count)
    renamed[high] = low
    return renamed


def regroup(
    low: np.ndarray, high: np.ndarray, renamed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """After the joins in `renamed`: the edges left, in runs that now part the same two clusters.

    Gives their order, where each run starts, and its two clusters.
    """
    one, other = renamed[low], renamed[high]
    low, high = np.minimum(one, other), np.maximum(one, other)
    key = low * len(renamed) + high
    order = np.flatnonzero(low != high)
    order = order[np.argsort(key[order], kind="stable")]
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    return order, starts, low[order[starts]], high[order[starts]]


def places_in_groups(group: np.ndarray) -> np.ndarray:
    """Each row's position among the rows of its group."""
    order = np.argsort(group, kind="stable")
    places = np.empty(len(group), np.int64)
    places[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return places
