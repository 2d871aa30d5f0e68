"""Rebuilding the clusters that break a guard or a steward's decision, strongest links first."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from matching.clusters.graph import lowest_member

DECISION = "decision"


@dataclass(frozen=True)
class Constraints:
    """Arrays hold a code for each record, or -1 where the guard does not concern it."""

    conflicts: Mapping[str, np.ndarray]
    sources: np.ndarray
    max_size: int | None
    apart: np.ndarray

    def admits(self, pivots: np.ndarray, rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Whether each row, alone, may join the cluster of a pivot."""
        count = np.int64(len(pivots))
        allowed = np.bincount(pivots, minlength=count)[clusters] < (self.max_size or np.inf)
        for codes in self.conflicts.values():
            is_filled = np.bincount(pivots[codes >= 0], minlength=count)[clusters] > 0
            allowed &= (codes[rows] < 0) | ~is_filled | _holds(pivots, codes, rows, clusters)
        allowed &= ~_holds(pivots, self.sources, rows, clusters)
        return allowed & ~self.rejects(pivots, rows, clusters)

    def rejects(self, pivots: np.ndarray, rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Whether a steward has parted each row from a member of the cluster of a pivot."""
        count = np.int64(len(pivots))
        return np.isin(rows * count + clusters, self.apart * count + pivots[self.apart[:, ::-1]])


def _holds(
    pivots: np.ndarray, codes: np.ndarray, rows: np.ndarray, clusters: np.ndarray
) -> np.ndarray:
    """Whether each cluster has a member with the row's code."""
    count, found = np.int64(len(pivots)), codes[rows] >= 0
    asked = codes[rows[found]] * count + clusters[found]
    found[found] = np.isin(asked, (codes * count + pivots)[codes >= 0])
    return found


def rebuild(
    constraints: Constraints, left: np.ndarray, right: np.ndarray, strength: np.ndarray
) -> tuple[np.ndarray, dict[int, str]]:
    """Each record's pivot, and why each refused link was refused.

    A link of infinite strength is a steward's merge, which no guard overrules. Links of equal
    strength go in the order of their records.
    """
    count = len(constraints.sources)
    pivots = lowest_member(count, left, right)
    suspect = np.flatnonzero(_broken(constraints, pivots)[pivots[left]])
    if not len(suspect):
        return pivots, {}
    suspect = suspect[np.lexsort((right[suspect], left[suspect], -strength[suspect]))]
    clusters, refused = _Clusters(constraints), {}
    for link, one, other, power in zip(
        *(
            column.tolist()
            for column in (suspect, left[suspect], right[suspect], strength[suspect])
        ),
        strict=True,
    ):
        if reason := clusters.join(one, other, forced=power == np.inf):
            refused[link] = reason
    if not refused:
        return pivots, refused
    kept = np.delete(np.arange(len(left)), list(refused))
    return lowest_member(count, left[kept], right[kept]), refused


def _broken(constraints: Constraints, pivots: np.ndarray) -> np.ndarray:
    """Marks the pivots of the clusters that break a constraint."""
    count = len(pivots)
    broken = np.bincount(pivots, minlength=count) > (constraints.max_size or count)
    for codes in constraints.conflicts.values():
        held = np.unique((pivots * count + codes)[codes >= 0])
        broken |= np.bincount(held // count, minlength=count) > 1
    sources = constraints.sources
    width = sources.max(initial=0) + 1
    held, times = np.unique((pivots * width + sources)[sources >= 0], return_counts=True)
    broken[held[times > 1] // width] = True
    one, other = pivots[constraints.apart].T
    broken[one[one == other]] = True
    return broken


@dataclass(slots=True)
class _Cluster:
    size: int
    values: list[frozenset[int]]
    sources: frozenset[int]
    decided: set[int]


class _Clusters:
    """Union-find whose roots remember what the guards need."""

    def __init__(self, constraints: Constraints) -> None:
        self._constraints = constraints
        self._parents: dict[int, int] = {}
        self._roots: dict[int, _Cluster] = {}
        self._decisions: dict[int, set[int]] = {}
        for number, pair in enumerate(constraints.apart.tolist()):
            for record in pair:
                self._decisions.setdefault(record, set()).add(number)

    def join(self, one: int, other: int, forced: bool) -> str | None:
        one, other = self._root(one), self._root(other)
        if one == other:
            return None
        if self._cluster(one).size < self._cluster(other).size:
            one, other = other, one
        large, small = self._cluster(one), self._cluster(other)
        if not forced and (reason := self._objection(large, small)):
            return reason
        large.size += small.size
        large.values = [a | b for a, b in zip(large.values, small.values, strict=True)]
        large.sources |= small.sources
        large.decided |= small.decided
        self._parents[other] = one
        del self._roots[other]
        return None

    def _objection(self, large: _Cluster, small: _Cluster) -> str | None:
        constraints = self._constraints
        if not small.decided.isdisjoint(large.decided):
            return DECISION
        for label, a, b in zip(constraints.conflicts, large.values, small.values, strict=True):
            if not (a <= b or b <= a):
                return f"no_conflict: {label}"
        if large.sources & small.sources:
            return "duplicate_free"
        if constraints.max_size and large.size + small.size > constraints.max_size:
            return "max_size"
        return None

    def _root(self, record: int) -> int:
        while record in self._parents:
            record = self._parents[record]
        return record

    def _cluster(self, root: int) -> _Cluster:
        if root not in self._roots:
            values = [_held(codes[root]) for codes in self._constraints.conflicts.values()]
            sources = _held(self._constraints.sources[root])
            self._roots[root] = _Cluster(1, values, sources, self._decisions.get(root, set()))
        return self._roots[root]


def _held(code: int) -> frozenset[int]:
    return frozenset([int(code)] if code >= 0 else [])
