"""Looking things up in one run: records, clusters, golden records, the queue, and any pair."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.code_stamp import explanation_notices
from matching.columns import CLUSTER_SIZE, MATCH_KEY, PIVOT, PREFIX, RECORD
from matching.engine.sql import find_column
from matching.errors import MatchlakeError
from matching.lookup.stage import shapes
from matching.lookup.stage.list_search import held_keys
from matching.lookup.stage.rows import AnyOf, Containing, RowFinder
from matching.lookup.stage.search import contact_fields, contact_keys, text_conditions
from matching.lookup.stage.shapes import IS_PIVOT, RECORD_ID
from matching.outputs.explanation import Explanation, Link, Row, explain_pair, link_of
from matching.scoring.rules import MERGE
from matching.store.record_names import show_record
from matching.store.tables import GOLDEN_RECORDS, REDIRECTS, Snapshot

# A chain is sought among this many of a cluster's links, and origins among this many records.
MAX_ROWS = 50_000
# Stewards are offered this many pairs of one run. Later runs bring up the rest.
MAX_QUEUED = 200_000


@dataclass(frozen=True)
class GoldenValue:
    column: str
    value: str | None
    rule: str | None
    records: list[str]


class Browser:
    """Records are named by their record keys. `decided` gives the pairs not to queue."""

    def __init__(
        self, snapshot: Snapshot, decided: Callable[[], DataFrame | None] = lambda: None
    ) -> None:
        self.snapshot, self._decided = snapshot, decided

    def lookups(self) -> Iterator[RowFinder]:
        """The most needed first."""
        for name in ("records", "links", "queue", "redirects", "golden", "origins", "contacts"):
            if lookup := getattr(self, f"_{name}"):
                yield lookup

    @cached_property
    def columns(self) -> list[str]:
        """The user's columns, less those that name a record."""
        records, record = self.snapshot.records, self.snapshot.policy.settings.record
        naming = (find_column(records, record.id), find_column(records, record.source))
        return [one for one in records.columns if not (one.startswith(PREFIX) or one in naming)]

    def records(self, keys: Sequence[str]) -> pa.Table:
        found = self._records.rows(AnyOf({RECORD: keys}), len(keys))
        positions = {key: n for n, key in enumerate(found[RECORD].to_pylist())}
        if missing := [key for key in keys if key not in positions]:
            raise MatchlakeError(f'The store has no record "{show_record(missing[0])}".')
        return found.take(pa.array([positions[key] for key in keys], pa.int64()))

    def known(self, keys: Collection[str]) -> dict[str, Row]:
        """Those of these records that the run has."""
        found = (
            self._records.rows(AnyOf({RECORD: list(keys)}), len(keys)).to_pylist() if keys else []
        )
        return {row[RECORD]: row for row in found}

    def pivots(self, most: int, skip: int) -> list[Row]:
        """One record for each cluster, the largest first."""
        return self._records.rows(AnyOf({IS_PIVOT: [True]}), most, skip).to_pylist()

    def search(self, text: str, most: int, skip: int, also: Sequence[str] = ()) -> list[Row]:
        """Records that the text names or `also` lists, then whole values, words, and parts."""
        keys, records = [text, *self._successors(text)], [*also, *self._reached_at(text)]
        named = AnyOf({RECORD_ID: [text], MATCH_KEY: keys, RECORD: records})
        fields = self.snapshot.plan.preparation.fields
        conditions: list[AnyOf | Containing] = [named, *text_conditions(fields, text)]
        found: dict[str, Row] = {}
        for wanted in conditions:
            if len(found) < skip + most:
                rows = self._records.rows(wanted, skip + most).to_pylist()
                found |= {row[RECORD]: row for row in rows}
        return list(found.values())[skip : skip + most]

    def members(self, match_key: str, most: int, skip: int = 0) -> list[Row]:
        """The pivot first."""
        return self._records.rows(AnyOf({MATCH_KEY: [match_key]}), most, skip).to_pylist()

    def members_of(self, match_keys: Sequence[str]) -> pa.Table:
        return self._records.rows(AnyOf({MATCH_KEY: match_keys}), MAX_ROWS)

    def pivots_of(self, match_keys: Sequence[str]) -> dict[str, Row]:
        rows = self.members_of(match_keys) if match_keys else None
        return (
            {row[MATCH_KEY]: row for row in rows.filter(rows[IS_PIVOT]).to_pylist()} if rows else {}
        )

    def links(self, keys: Sequence[str], most: int) -> list[Link]:
        """Those of any of these records, the weakest first."""
        return self._links_where(AnyOf({"left": keys, "right": keys}), most)

    def cluster_links(self, match_keys: Sequence[str]) -> list[Link]:
        return self._links_where(AnyOf({"match_key": match_keys}), MAX_ROWS)

    def golden(self, match_key: str) -> list[GoldenValue]:
        wanted = AnyOf({"match_key": [match_key]})
        (values,) = self._golden.rows(wanted, 1).to_pylist()
        rules, records = {}, defaultdict(list)
        for origin in self._origins.rows(wanted, MAX_ROWS).to_pylist():
            for name in origin["columns"]:
                rules[name] = origin["rule"]
                records[name].append(origin["record"])
        return [
            GoldenValue(name, value, rules.get(name), sorted(records[name]))
            for name, value in values.items()
            if name != "match_key"
        ]

    def queue(self) -> pa.Table:
        """The `queued_pairs` with the highest scores."""
        return self._queue.rows(None, MAX_QUEUED)

    def queued_with(self, match_keys: Sequence[str]) -> list[Row]:
        wanted = AnyOf({"left_key": match_keys, "right_key": match_keys})
        return self._queue.rows(wanted, MAX_ROWS).to_pylist()

    def beyond_the_queue(self) -> int:
        return max(self._queued - MAX_QUEUED, 0)

    def explain(self, one: str, other: str) -> Explanation:
        pair = self.records([one, other])
        key, other_key = pair[MATCH_KEY].to_pylist()
        theirs = self._links.rows(AnyOf({"left": [min(one, other)]}), MAX_ROWS).to_pylist()
        links = [link_of(row) for row in theirs if row["right"] == max(one, other)]
        if key == other_key and not any(link.action == MERGE for link in links):
            links += self.cluster_links([key])
        run = self.snapshot
        explanation = explain_pair(run.policy, run.plan, pair, key == other_key, links)
        return replace(explanation, warnings=explanation_notices(run.stamps))

    def _successors(self, retired_key: str) -> list[str]:
        if self._redirects is None:
            return []
        found = self._redirects.rows(AnyOf({"retired_key": [retired_key]}), 1)
        return found["match_key"].drop_null().to_pylist()

    def _reached_at(self, contact: str) -> list[str]:
        keys = contact_keys(self.snapshot.plan.preparation.fields, contact)
        if not (keys and self._contacts):
            return []
        return self._contacts.rows(AnyOf({"key": keys}), MAX_ROWS)[RECORD].to_pylist()

    def _links_where(self, wanted: AnyOf, most: int) -> list[Link]:
        return [link_of(row) for row in self._links.rows(wanted, most).to_pylist()]

    @cached_property
    def _records(self) -> RowFinder:
        records = shapes.searchable_records(self.snapshot)
        return RowFinder(records, F.desc(CLUSTER_SIZE), PIVOT, RECORD, by=(RECORD, MATCH_KEY))

    @cached_property
    def _links(self) -> RowFinder:
        links = shapes.clustered_links(self.snapshot)
        ends = "left", "right"
        return RowFinder(links, F.asc_nulls_last("score"), *ends, by=(*ends, "match_key"))

    @cached_property
    def _queue(self) -> RowFinder:
        return RowFinder(
            shapes.queued_pairs(self.snapshot, self._decided()), F.desc("score"), "left", "right"
        )

    @cached_property
    def _queued(self) -> int:
        return self._queue.count()

    @cached_property
    def _redirects(self) -> RowFinder | None:
        redirects = self.snapshot.read(REDIRECTS)
        return (
            None if redirects is None else RowFinder(redirects.select("retired_key", "match_key"))
        )

    @cached_property
    def _contacts(self) -> RowFinder | None:
        fields = contact_fields(self.snapshot.plan.preparation.fields)
        return RowFinder(held_keys(self.snapshot.records, fields, RECORD)) if fields else None

    @cached_property
    def _golden(self) -> RowFinder:
        return RowFinder(shapes.as_texts(self.snapshot.table(GOLDEN_RECORDS)), by=["match_key"])

    @cached_property
    def _origins(self) -> RowFinder:
        return RowFinder(shapes.origins(self.snapshot), by=["match_key"])
