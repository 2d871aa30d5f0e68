"""Records that fit another cluster as well as their own, and the links to cut so they join neither.

A record's *rival* is a record of another cluster that it could merge with instead. It is ambiguous
if no link of its own cluster beats the rival by more than `lead`. Links to records that fit the
rival too say nothing about which is right, and do not count.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from matching.clusters.guards import Constraints
from matching.clusters.rounds import PAIRS_AT_ONCE, TOLERANCE
from matching.scoring.overlaps import expand_ranges

AMBIGUOUS = "ambiguous"
# Only a record's strongest rivals are tried, so that the work grows as the links do.
MAX_RIVALS = 8

# Given each row's pivot: whether these rows, each alone, would join the clusters of these pivots.
Fits = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Links:
    """A steward's merge has an infinite score. `merges` marks those that could merge their pair."""

    left: np.ndarray
    right: np.ndarray
    score: np.ndarray
    merges: np.ndarray
    cut: np.ndarray

    def __getitem__(self, keep: np.ndarray) -> "Links":
        return Links(*(values[keep] for values in vars(self).values()))


def ambiguous_links(
    links: Links, pivots: np.ndarray, constraints: Constraints, fits: Fits, lead: float
) -> np.ndarray:
    """Marks the links of ambiguous records that do not beat the rival.

    Two records that are torn in the same way keep the link between them.
    """
    found = np.zeros(len(links.left), bool)
    is_crossing = links.merges & (pivots[links.left] != pivots[links.right])
    if not is_crossing.any():
        return found
    graph = _Graph(links, len(pivots), np.r_[links.left[is_crossing], links.right[is_crossing]])
    rivals = _rivals(graph.links, pivots, constraints, fits)
    is_real = np.zeros(len(rivals.left), bool)
    for rival, link, is_shared in graph.beside(rivals):
        own = graph.links[link]
        counts = own.merges & ~own.cut & ~is_shared & (pivots[own.left] == pivots[own.right])
        is_real[rival[counts]] = True
        is_real[rival[counts & (own.score > rivals.score[rival] + lead + TOLERANCE)]] = False
    rivals = rivals[is_real]
    is_ambiguous = np.bincount(rivals.left, minlength=len(pivots)) > 0
    for rival, link, is_shared in graph.beside(rivals):
        own = graph.links[link]
        is_weak = own.score <= rivals.score[rival] + lead + TOLERANCE
        found[graph.origin[link[is_weak & ~(is_shared & is_ambiguous[own.right])]]] = True
    return found


def _rivals(links: Links, pivots: np.ndarray, constraints: Constraints, fits: Fits) -> Links:
    """The links to a cluster that the record fits, or to a record barred from its own cluster."""
    links = links[links.merges & (pivots[links.left] != pivots[links.right])]
    links = links[~constraints.rejects(pivots, links.left, pivots[links.right])]
    links = links[np.arange(len(links.left)) - links.left.searchsorted(links.left) < MAX_RIVALS]
    is_rival = ~constraints.admits(pivots, links.right, pivots[links.left])
    (rest,) = np.nonzero(
        ~is_rival & ~links.cut & constraints.admits(pivots, links.left, pivots[links.right])
    )
    is_rival[rest] = fits(pivots, links.left[rest], pivots[links.right[rest]])
    return links[is_rival]


class _Graph:
    """`links` has those of some records, each seen from that record, its strongest first."""

    def __init__(self, links: Links, count: int, records: np.ndarray) -> None:
        one, other = np.r_[links.left, links.right], np.r_[links.right, links.left]
        origin = np.tile(np.arange(len(links.left)), 2)
        (own,) = np.isin(one, records).nonzero()
        own = own[np.lexsort((other[own], -links.score[origin[own]], one[own]))]
        self.origin, self._count = origin[own], np.int64(count)
        some = links[self.origin]
        self.links = Links(one[own], other[own], some.score, some.merges, some.cut)
        self._merging = np.sort(some.merges * (one[own] * self._count + other[own] + 1))

    def beside(self, rivals: Links) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each rival with each link of its record, and whether that link's end fits it too."""
        starts = self.links.left.searchsorted(rivals.left)
        sizes = self.links.left.searchsorted(rivals.left, "right") - starts
        ends = np.flatnonzero(np.diff(np.cumsum(sizes) // PAIRS_AT_ONCE)) + 1
        for some in np.split(np.arange(len(sizes)), ends):
            owner, link = expand_ranges(starts[some], sizes[some])
            pair = rivals.right[some[owner]] * self._count + self.links.right[link] + 1
            place = self._merging.searchsorted(pair)
            yield some[owner], link, self._merging.take(place, mode="clip") == pair
