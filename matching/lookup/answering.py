"""Whether the store already knows a record, as Python programs and the server ask it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

from matching.columns import RECORD, record_key, split_record_key
from matching.lookup.answers import Answer, RecordId, StoredCluster, StoredRecord
from matching.lookup.following import Follower
from matching.lookup.limits import MAX_MEMBERS, MAX_RECORDS
from matching.lookup.questions import RecordError, argument_text
from matching.lookup.store_location import store_folder

Record = Mapping[str, Any]


class Lookup:
    """Use `open_lookup`. Threads may share it.

    Unless `latest`, a call does not wait for a new run's index, and the follower's owner loads it.
    """

    def __init__(self, follower: Follower, latest: bool = True) -> None:
        self._follower, self._latest = follower, latest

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

    def cluster(self, match_key: str) -> StoredCluster | None:
        """A key's golden record and members, or its successor's. None if it has neither."""
        match_key = argument_text("match_key", match_key)
        finder = self._follower.finder(self._latest)
        index = finder.index
        cluster = index.golden.row_of("match_key", match_key)
        if (
            cluster is None
            and (row := index.redirects.row_of("retired_key", match_key)) is not None
        ):
            successor = index.redirects.rows["match_key"][row].as_py()
            cluster = index.golden.row_of("match_key", successor or "")
        if cluster is None:
            return None
        (start,), (size,) = index.members.ranges([cluster])
        rows = index.members.numbers("row")[start : start + min(size, MAX_MEMBERS)]
        members = [
            RecordId(*split_record_key(key))
            for key in index.values.rows[RECORD].take(rows).to_pylist()
        ]
        (golden,) = finder.golden_records([cluster])
        return StoredCluster(index.run.run_id, golden.pop("match_key"), int(size), golden, members)

    def record(self, source: str, record_id: str) -> StoredRecord | None:
        """A stored record's key. None if there is no such record."""
        source, record_id = argument_text("source", source), argument_text("record_id", record_id)
        index = self._follower.finder(self._latest).index
        if (row := index.values.row_of(RECORD, record_key(source, record_id))) is None:
            return None
        match_key = index.golden.rows["match_key"][index.places.numbers("cluster")[row]].as_py()
        return StoredRecord(index.run.run_id, source, record_id, match_key)


def open_lookup(store: str | os.PathLike[str]) -> Lookup:
    """Opens a store in a local folder for lookups, with no engine. Each sees the latest run."""
    return Lookup(Follower(store_folder(store)))
