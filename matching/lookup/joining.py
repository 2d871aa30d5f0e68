"""Which clusters a record would join: the components that it links to, clustered again with it.

Each question gets a copy of its components, so that those of one list cannot affect each other.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from matching.keys.heirs import inherited_keys
from matching.lookup.components import Reclustered
from matching.lookup.limits import MAX_CLUSTERED
from matching.lookup.overlay import Place
from matching.lookup.view import LINKS, View
from matching.scoring.rules import CUT, MERGE

TOO_LARGE_TO_CLUSTER = "too_large_to_cluster"
INDIRECT = "indirect"


@dataclass(frozen=True)
class NewLinks:
    """From questions to rows of the view. `scored` has each link's rule, score and action."""

    question: np.ndarray
    row: np.ndarray
    scored: pa.Table

    def table(self, chosen: np.ndarray, left: np.ndarray) -> pa.Table:
        """Some of them as `LINKS`, with the rows that stand for their questions."""
        ends = [left.astype(np.int32), self.row[chosen].astype(np.int32)]
        return pa.table([*ends, *self.scored.take(chosen).columns], schema=LINKS)


@dataclass(frozen=True)
class Edges:
    """`links` are those that clustering considers, and `component` has the other end's of each.

    `is_too_large` marks all links of the questions whose components are beyond the limit.
    """

    links: np.ndarray
    component: np.ndarray
    is_too_large: np.ndarray


@dataclass(frozen=True)
class Joined:
    """Each link's action and reason after clustering.

    `heirs` has, for a question that joins several clusters, the key that it would get.
    `indirect` has pairs of a question and a row, for the clusters that it would join by no link of
    its own: with the record in it, one cluster's profile can come to fit another's.
    """

    actions: np.ndarray
    reasons: np.ndarray
    heirs: dict[int, str]
    indirect: list[tuple[int, int]]


def edges_among(view: View, links: NewLinks) -> Edges:
    edges = np.flatnonzero(view.served.matching.refinement.can_join(links.scored))
    components = view.components(links.row[edges])
    question, component = _distinct(links.question[edges], components, view.next_row)
    sizes = np.bincount(question, view.component_sizes(component), links.question.max() + 1)
    is_too_large = sizes[links.question] > MAX_CLUSTERED
    fits = ~is_too_large[edges]
    return Edges(edges[fits], components[fits], is_too_large)


def join(view: View, asked: pa.RecordBatch, links: NewLinks) -> Joined:
    joined = Joined(links.scored["action"].to_numpy().copy(), np.full(len(links.row), None), {}, [])
    edges = edges_among(view, links)
    unsettled = edges.is_too_large & (joined.actions == MERGE)
    joined.actions[unsettled], joined.reasons[unsettled] = CUT, TOO_LARGE_TO_CLUSTER
    if not len(edges.links):
        return joined

    question = links.question[edges.links]
    new = links.table(edges.links, np.full(len(question), view.next_row))
    copies = _distinct(question, edges.component, view.next_row)
    found = Reclustered(view, *copies, question, new, asked)
    amended = np.flatnonzero(found.changed[: len(question)])
    joined.actions[edges.links[amended]] = found.actions[amended].tolist()
    joined.reasons[edges.links[amended]] = found.reasons[amended]
    _note_unions(view, links, found, joined)
    return joined


def _note_unions(view: View, links: NewLinks, found: Reclustered, joined: Joined) -> None:
    """Fills in `heirs` and `indirect`."""
    is_stored = found.row != view.next_row
    own_pivots = found.pivot[found.positions(found.copy, view.next_row)]
    columns = (one[is_stored].tolist() for one in (found.copy, found.pivot, own_pivots))
    members: dict[tuple[int, int], list[Place]] = defaultdict(list)
    for place, question, pivot, own in zip(
        view.places(found.row[is_stored]), *columns, strict=True
    ):
        members[question, own].append(place._replace(pivot=pivot))
    for (question, own), places in members.items():
        united = [one for one in places if one.pivot == own]
        if len({one.key for one in united}) < 2:
            continue
        if keys := inherited_keys(view.claims(places)).get(own, []):
            joined.heirs[question] = keys[0]
        rows = set(links.row[(links.question == question) & (joined.actions == MERGE)].tolist())
        unlinked = set(keys) - {one.key for one in united if one.row in rows}
        joined.indirect.extend((question, one.row) for one in united if one.key in unlinked)


def _distinct(one: np.ndarray, other: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(np.unique(one * width + other), width)
