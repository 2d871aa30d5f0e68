"""Lookups, searches and writes, as Python programs and the server call them."""

from collections.abc import Mapping, Sequence
from typing import Any, cast, overload

from matching.columns import RECORD, record_key, split_record_key
from matching.lookup.answers import (
    Answer,
    Deleted,
    RecordId,
    SearchAnswer,
    StoredCluster,
    StoredRecord,
    Written,
)
from matching.lookup.following import Follower
from matching.lookup.limits import MAX_MEMBERS, MAX_RECORDS
from matching.lookup.live.live_index import LiveIndex
from matching.lookup.live.writer import Writer
from matching.lookup.live.written_records import written_key
from matching.lookup.questions import RecordError, argument_text
from matching.lookup.searching import search

Record = Mapping[str, Any]


class Lookup:
    """Use `open_lookup`. Threads may share it.

    Unless `latest`, a call does not wait for a new run's index, and the follower's owner loads it.
    """

    def __init__(self, follower: Follower, latest: bool = True) -> None:
        self._follower, self._latest = follower, latest
        self.writer = Writer(follower, latest)

    @overload
    def find(self, record: Record, source: str | None = None) -> Answer: ...
    @overload
    def find(self, record: Sequence[Record], source: str | None = None) -> list[Answer]: ...

    def find(
        self, record: Record | Sequence[Record], source: str | None = None
    ) -> Answer | list[Answer]:
        """What a record would match if it were added. In a list, each is answered by itself."""
        source = None if source is None else argument_text("source", source)
        if not isinstance(record, list | tuple):
            return self._follower.finder(self._latest).find([record], source)[0]
        if len(record) > MAX_RECORDS:
            raise RecordError(
                f"The list has {len(record):,} records; the limit is {MAX_RECORDS:,}. "
                "Ask in parts, or use `matchlake match`."
            )
        return self._follower.finder(self._latest).find(record, source)

    def search(self, values: Record) -> SearchAnswer:
        """The clusters that hold all these values, or any of them that identifies someone."""
        with self._live().reading() as view:
            return search(view, values)

    def cluster(self, match_key: str) -> StoredCluster | None:
        """A key's golden record and members, or its successor's. None if it has neither."""
        match_key = argument_text("match_key", match_key)
        with self._live().reading() as view:
            if not (found := view.cluster(match_key)):
                return None
            key, rows = found
            records = sorted(view.values(rows[:MAX_MEMBERS], [RECORD]).column(0).to_pylist())
            (golden,) = view.golden([key])
            members = [RecordId(*split_record_key(record)) for record in records]
            run_id, groupings = view.index.run.run_id, view.groupings(key)
            writes_wait = set(rows.tolist()) != set(view.published_rows(key).tolist())
            return StoredCluster(run_id, key, len(rows), golden, members, groupings, writes_wait)

    def record(self, source: str, record_id: str) -> StoredRecord | None:
        """A stored record's key. None if there is no such record."""
        source, record_id = argument_text("source", source), argument_text("record_id", record_id)
        with self._live().reading() as view:
            for place in view.places_of([record_key(source, record_id)]).values():
                run_id, key = view.index.run.run_id, place.key
                return StoredRecord(run_id, source, record_id, key, view.groupings(key))
        return None

    def put(self, source: str, record_id: str, record: Record) -> Written:
        """Adds a record, or replaces it whole. It is on disk, with a lasting key, on return."""
        written = self.writer.submit(written_key(source, record_id), lambda: record)
        return cast(Written, written.result())

    def delete(self, source: str, record_id: str) -> Deleted:
        return cast(Deleted, self.writer.submit(written_key(source, record_id), None).result())

    def _live(self) -> LiveIndex:
        return self._follower.finder(self._latest).live
