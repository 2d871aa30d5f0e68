"""Which clusters a record would join: the components that it links to, clustered again with it.

Each question gets a copy of its components, so that those of one list cannot affect each other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from matching.clusters.refinement import refine_rows
from matching.columns import RECORD
from matching.lookup.candidates import asked_then_stored
from matching.lookup.index import LookupIndex
from matching.lookup.limits import MAX_CLUSTERED
from matching.lookup.term_counts import with_frequencies
from matching.scoring.batch import Batch
from matching.scoring.overlaps import expand_ranges
from matching.scoring.rules import CUT, MERGE

TOO_LARGE_TO_CLUSTER = "too_large_to_cluster"
INDIRECT = "indirect"


@dataclass(frozen=True)
class NewLinks:
    """From questions to stored rows. `scored` has each link's rule, score and action."""

    question: np.ndarray
    row: np.ndarray
    scored: pa.Table


@dataclass(frozen=True)
class Joined:
    """Each link's action and reason after clustering.

    `heirs` has, for a question that joins several clusters, the one whose key it would get.
    `indirect` has pairs of a question and a stored row, for the clusters that it would join by no
    link of its own: with the record in it, one cluster's profile can come to fit another's.
    """

    actions: np.ndarray
    reasons: np.ndarray
    heirs: dict[int, int]
    indirect: list[tuple[int, int]]


def join(index: LookupIndex, asked: pa.RecordBatch, links: NewLinks) -> Joined:
    refinement, width = index.served.matching.refinement, len(index.values) + 1
    scored_actions = links.scored["action"].to_numpy()
    joined = Joined(scored_actions.copy(), np.full(len(links.row), None), {}, [])
    is_edge = refinement.can_join(links.scored)
    touched = links.question * width + index.places.numbers("component")[links.row]
    question, component = np.divmod(np.unique(touched[is_edge]), width)
    members, stored = index.components.ranges(component), index.links.ranges(component)

    is_too_large = np.bincount(question, members[1] + stored[1], len(asked)) > MAX_CLUSTERED
    unsettled = is_too_large[links.question] & (joined.actions == MERGE)
    joined.actions[unsettled], joined.reasons[unsettled] = CUT, TOO_LARGE_TO_CLUSTER
    edges = np.flatnonzero(is_edge & ~is_too_large[links.question])
    if not len(edges):
        return joined

    owners, places = expand_ranges(members[0], members[1] * ~is_too_large[question])
    copies = _Copies(index, asked, question[owners], index.components.numbers("row")[places])
    owners, places = expand_ranges(stored[0], stored[1] * ~is_too_large[question])
    old = [
        copies.of_rows(question[owners], index.links.numbers(end)[places])
        for end in ("left", "right")
    ]
    # Only a steward's "apart" may name a record of another component, where it holds anyway.
    inside = old[1] >= 0
    new = (
        copies.of_questions(links.question[edges]),
        copies.of_rows(links.question[edges], links.row[edges]),
    )
    old_links = pa.table(index.links.take(places[inside], links.scored.column_names))
    pivots, changed, actions, reasons = refine_rows(
        refinement,
        copies.batch(),
        pa.concat_tables([links.scored.take(edges), old_links]),
        np.concatenate([np.minimum(*new), old[0][inside]]),
        np.concatenate([np.maximum(*new), old[1][inside]]),
    )
    amended = np.flatnonzero(changed[: len(edges)])
    joined.actions[edges[amended]] = actions[amended].tolist()
    joined.reasons[edges[amended]] = reasons[amended]
    cluster = index.places.numbers("cluster")
    for asker, parts in copies.united(pivots):
        joined.heirs[asker] = int(cluster[parts[0][0]])
        linked = cluster[links.row[(links.question == asker) & (joined.actions == MERGE)]]
        unlinked = (part for part in parts if cluster[part[0]] not in linked)
        joined.indirect.extend((asker, row) for part in unlinked for row in part)
    return joined


class _Copies:
    """The rows of a batch: each question among its components' records, in key order."""

    def __init__(
        self, index: LookupIndex, asked: pa.RecordBatch, question: np.ndarray, row: np.ndarray
    ) -> None:
        self._index, self._asked, self._question, self._row = index, asked, question, row
        keys = asked[RECORD].to_pylist()
        place_of = {key: index.values.place_of(RECORD, key) for key in set(keys)}
        self._places = np.array([place_of[key] for key in keys])
        self._questions = np.unique(question)
        ranks = np.r_[
            self._rank(self._questions, self._places[self._questions]),
            self._rank(question, row) + 1,
        ]
        self._order = np.argsort(ranks)
        self._ranks = ranks[self._order]

    def of_questions(self, question: np.ndarray) -> np.ndarray:
        return self._ranks.searchsorted(self._rank(question, self._places[question]))

    def of_rows(self, question: np.ndarray, row: np.ndarray) -> np.ndarray:
        """-1 where the question has no copy of the row."""
        wanted = self._rank(question, row) + 1
        found = np.minimum(self._ranks.searchsorted(wanted), len(self._ranks) - 1)
        return np.where(self._ranks[found] == wanted, found, -1)

    def batch(self) -> Batch:
        stored = self._index.values.take(self._row, self._index.served.clustering_columns)
        rows = asked_then_stored(self._asked, self._questions, stored).take(self._order)
        if not self._index.served.matching.refinement.profile:
            return Batch(rows)
        question = np.r_[self._questions, self._question][self._order]
        return Batch(with_frequencies(self._index, rows, self.of_questions(question)))

    def united(self, pivots: np.ndarray) -> Iterator[tuple[int, list[list[int]]]]:
        """The questions that join several clusters, with the rows of each that brings its key.

        A key goes with its cluster's largest part. The key that wins comes first: that of the
        largest part, then the oldest.
        """
        cluster, born = map(self._index.places.numbers, ("cluster", "born"))
        pivot = pivots[self.of_rows(self._question, self._row)]
        is_joined = pivot == pivots[self.of_questions(self._question)]
        ends = (self._question[is_joined].tolist(), cluster[self._row[is_joined]].tolist())
        clusters_of = Counter(question for question, _ in set(zip(*ends, strict=True)))
        for question in (one for one, count in clusters_of.items() if count > 1):
            own = np.flatnonzero(self._question == question)
            parts: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
            for n in own[np.argsort(self._row[own])]:
                parts[cluster[self._row[n]]][pivot[n]].append(n)
            largest = (max(of_cluster.values(), key=len) for of_cluster in parts.values())
            if won := [self._row[part].tolist() for part in largest if is_joined[part[0]]]:
                yield question, sorted(won, key=lambda rows: (-len(rows), born[rows[0]], rows[0]))

    def _rank(self, question: np.ndarray, row: np.ndarray) -> np.ndarray:
        """Even, so that a stored row can follow the question that belongs before it."""
        return np.asarray(2 * (question * (len(self._index.values) + 1) + row))
