"""Writes applied to the overlay: a small run, without its keys. `naming` gives those."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from matching.clusters.refinement import APART, TOGETHER
from matching.columns import RECORD, split_record_key
from matching.lookup.candidates import digested, window_keys_of
from matching.lookup.components import Reclustered
from matching.lookup.joining import TOO_LARGE_TO_CLUSTER, edges_among
from matching.lookup.linking import LinkedQuestions
from matching.lookup.live.written_records import PreparedPuts
from matching.lookup.overlay import GONE, Place
from matching.lookup.parts import lowest_of_parts
from matching.lookup.search_keys import stored_keys
from matching.lookup.term_counts import change_counts
from matching.lookup.view import LINKS, View
from matching.scoring.rules import MERGE
from matching.store.write_log import Write


@dataclass
class Applied:
    """One round of writes. `touched` has the rows whose clusters may have changed."""

    writes: Sequence[Write]
    touched: list[int]
    flags: dict[int, list[str]] = field(default_factory=dict)
    invalid: list[list[str]] = field(default_factory=list)


def apply_writes(
    view: View, prepared: PreparedPuts, writes: Sequence[Write], judges: bool = False
) -> Iterator[Applied]:
    """For writes of distinct records. Those that share no window are applied in one round.

    That costs little more than one write does. With `judges`, records with too little are flagged.
    """
    view.overlay.totals.writes += len(writes)
    if deletions := [one for one in writes if one.columns is None]:
        old = _remove(view, deletions)
        yield Applied(deletions, _recluster(view, {one.component for one in old}, [], old))
    if not (puts := [one for one in writes if one.columns is not None]):
        return
    for chosen in _rounds(view, prepared.of(puts)[1]):
        own = [puts[n] for n in chosen]
        old = _remove(view, own)
        linked = LinkedQuestions(view, prepared.reader, *prepared.of(own))
        touched = _add(view, linked, old, judges)
        yield Applied(own, touched, linked.flags, prepared.reader.invalid_fields(linked.asked))


def _rounds(view: View, prepared: pa.RecordBatch) -> list[list[int]]:
    """Each record comes in the round after the last that has one of its windows."""
    if len(prepared) == 1:
        return [[0]]
    windows: list[list[tuple[int, int]]] = [[] for _ in range(len(prepared))]
    keys = digested(window_keys_of(view.served.matching, prepared))
    for number, position, digest in zip(*(one.tolist() for one in keys), strict=True):
        windows[number].append((position, digest))
    rounds: dict[int, list[int]] = defaultdict(list)
    free_from: dict[tuple[int, int], int] = {}
    for number, own in enumerate(windows):
        turn = max((free_from.get(window, 0) for window in own), default=0)
        rounds[turn].append(number)
        free_from |= dict.fromkeys(own, turn + 1)
    return list(rounds.values())


def _remove(view: View, writes: Sequence[Write]) -> list[Place]:
    """Takes out what these writes replace, and gives the places that it had."""
    if old := list(view.places_of([one.record for one in writes]).values()):
        rows = [one.row for one in old]
        change_counts(view, pa.table(view.values(np.array(rows))), -1)
        view.overlay.remove_records(rows)
        view.overlay.set_places(one._replace(component=GONE) for one in old)
    return old


def _add(view: View, linked: LinkedQuestions, old: list[Place], judges: bool) -> list[int]:
    components, links, first = {one.component for one in old}, [], view.next_row
    merging: set[int] = set()
    for new in (scored.links for scored in linked.parts()):
        edges = edges_among(view, new)
        for number in set(new.question[edges.is_too_large].tolist()):
            linked.flags[number].append(TOO_LARGE_TO_CLUSTER)
        merging.update(new.question[new.scored["action"].to_numpy() == MERGE].tolist())
        if len(edges.links):
            own_rows = first + new.question[edges.links]
            links.append(new.table(edges.links, own_rows))
            components.update(edges.component.tolist(), own_rows.tolist())
    if judges:
        linked.flag_too_little([n for n in range(len(linked.asked)) if n not in merging])

    places = _insert(view, linked.asked, {one.record: one.key for one in old})
    for place in places:
        decided = view.index.decisions.get(place.record, ())
        partners = view.places_of([other for other, action in decided if action == TOGETHER])
        if partners:
            components.update([place.row], (one.component for one in partners.values()))
    return [one.row for one in places] + _recluster(view, components, links, old)


def _insert(view: View, asked: pa.RecordBatch, keys: dict[str, str]) -> list[Place]:
    """Each record begins as a component of its own, with the key that it had."""
    served, overlay, first = view.served, view.overlay, view.next_row
    searched = [stored_keys(spec, asked.column) for spec in served.search_fields]
    numbers, kinds, digests = digested([*window_keys_of(served.matching, asked), *searched])
    postings = defaultdict(list)
    for number, *posting in np.column_stack([numbers, digests.view(np.int64), kinds]).tolist():
        postings[number].append(posting)
    places = []
    for number, values in enumerate(asked.select(served.index_columns).to_pylist()):
        row, record = first + number, values[RECORD]
        overlay.add_record(row, values, postings[number])
        stored = view.index.values.row_of(RECORD, record)
        was = None if stored is None else view.stored_places([stored])[0]
        published, born = (was.published, was.born) if was else (None, 0)
        places.append(Place(row, record, row, row, keys.get(record, ""), published, born))
        if (source := split_record_key(record)[0]) not in overlay.totals.sources:
            overlay.totals.sources.append(source)
    overlay.totals.rows += len(places)
    overlay.set_places(places)
    overlay.replace_components([], {one.row: (1, []) for one in places})
    change_counts(view, pa.table(asked), 1)
    return places


def _recluster(
    view: View, components: set[int], links: list[pa.Table], old: list[Place]
) -> list[int]:
    """Clusters these components again, with new links and without the old rows."""
    if not components:
        return []
    new, gone = pa.concat_tables(links) if links else LINKS.empty_table(), [one.row for one in old]
    copy, new_copy = (np.zeros(count, np.int64) for count in (len(components), len(new)))
    found = Reclustered(view, copy, np.array(list(components)), new_copy, new, gone=gone)
    rows, left, right = found.row, found.left, found.right
    action = found.links["action"].to_numpy()
    is_weak = (action != MERGE) & (action != TOGETHER) & ~found.changed
    parts = _lowest_rows(rows, lowest_of_parts(len(rows), left, right, action != APART, is_weak))
    pivots = _lowest_rows(rows, found.pivot)
    view.overlay.set_places(
        place._replace(component=part, pivot=pivot)
        for place, part, pivot in zip(view.places(rows), parts, pivots, strict=True)
    )
    contents: dict[int, tuple[int, list[Any]]] = {
        part: (size, []) for part, size in Counter(parts).items()
    }
    scored = (found.links[name].to_pylist() for name in LINKS.names[2:])
    for position, *link in zip(
        left, rows[left].tolist(), rows[right].tolist(), *scored, strict=True
    ):
        if link[-1] not in (TOGETHER, APART):
            contents[parts[position]][1].append(link)
    view.overlay.replace_components(components, contents)
    return gone + rows.tolist()


def _lowest_rows(rows: np.ndarray, groups: np.ndarray) -> list[int]:
    """Names each member's group by its lowest row."""
    lowest = rows.copy()
    np.minimum.at(lowest, groups, rows)
    return list(lowest[groups].tolist())
