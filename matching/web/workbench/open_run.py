"""The run that the pages show."""

from collections.abc import Collection, Sequence
from hashlib import sha256
from threading import Event
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from matching.clusters.decisions import MERGE, Decision, standing
from matching.columns import CLUSTER_SIZE, MATCH_KEY, split_record_key
from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError
from matching.lookup.stage.browser import Browser
from matching.lookup.stage.relatives import Relatives
from matching.lookup.stage.timeline import Timeline
from matching.outputs.explanation import Row
from matching.pipeline.job import ship_functions
from matching.report.graphs import record_label
from matching.store.decisions import pairs_decided_by
from matching.store.publishing import snapshot_of
from matching.store.record_names import show_record
from matching.store.runs import Run

Pair = tuple[str, str]


class Place(NamedTuple):
    """A record's cluster and that cluster's size; its name; and a digest of its values."""

    key: str
    size: int
    name: str
    digest: str


class OpenRun:
    """`warmed` is set once clicks are as quick as they will get."""

    def __init__(self, tables: DeltaTables, run: Run) -> None:
        snapshot = snapshot_of(tables, run)
        ship_functions(snapshot.policy)
        self.run, self.policy = run, snapshot.policy
        self.browser = Browser(snapshot, lambda: pairs_decided_by(tables, run))
        self.timeline, self.relatives = Timeline(tables, run), Relatives(tables, run, snapshot)
        self.warmed = Event()
        self._places: dict[str, Place | None] = {}

    def places(self, records: Collection[str]) -> dict[str, Place]:
        """Of those that the run has. Every click asks for the records of every decision."""
        if new := {record for record in records if record not in self._places}:
            rows = self.browser.known(new)
            self._places |= {one: self._place(rows[one]) if one in rows else None for one in new}
        return {record: place for record in records if (place := self._places[record])}

    def require(self, records: Collection[str]) -> dict[str, Place]:
        found = self.places(records)
        if missing := set(records) - found.keys():
            raise MatchlakeError(f'The store has no record "{show_record(min(missing))}".')
        return found

    def place(self, record: str) -> Place:
        return self.require([record])[record]

    def describe(self, record: str) -> str:
        place, record_id = self.places([record]).get(record), split_record_key(record)[1]
        return f"{place.name} ({record_id})" if place and place.name else record_id

    def name_of(self, row: Row) -> str:
        return record_label(self.policy, row)

    def is_pending(self, decision: Decision) -> bool:
        return decision.number > self.run.state.decisions_seen

    def _place(self, row: Row) -> Place:
        values = repr([(name, row[name]) for name in self.browser.columns if row[name]])
        digest = sha256(values.encode()).hexdigest()[:16]
        return Place(row[MATCH_KEY], row[CLUSTER_SIZE], self.name_of(row), digest)


class PlannedMerges:
    """The run's clusters, joined by the merges that wait for the next."""

    def __init__(self, opened: OpenRun, history: Sequence[Decision]) -> None:
        self._opened, self._keys = opened, DisjointSet()
        self._sizes: dict[str, int] = {}
        merges = [o.pair for o in standing(history) if o.action == MERGE and opened.is_pending(o)]
        known = opened.places([end for pair in merges for end in pair])
        for pair in merges:
            if known.keys() >= set(pair):
                self.join(pair)

    def join(self, pair: Pair) -> None:
        self._keys.merge(*self._add(pair))

    def size_with(self, pair: Pair) -> int:
        """The records of the cluster that one more merge would make."""
        return sum(self._sizes[key] for key in self.keys_with(pair))

    def keys_with(self, pair: Pair) -> set[str]:
        return set().union(*map(self._keys.subset, self._add(pair)))

    def roots(self) -> dict[str, str]:
        return {key: self._keys[key] for key in self._keys}

    def _add(self, pair: Pair) -> list[str]:
        places = list(map(self._opened.place, pair))
        for place in places:
            self._keys.add(place.key)
            self._sizes[place.key] = place.size
        return [place.key for place in places]
