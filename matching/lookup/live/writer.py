"""Takes puts and deletions. Those that arrive together share one transaction and one sync."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from matching.columns import split_record_key
from matching.lookup.answers import Deleted, Written
from matching.lookup.following import Follower
from matching.lookup.limits import MAX_RECORDS, MAX_SOURCES
from matching.lookup.live.applying import Applied, apply_writes
from matching.lookup.live.live_index import LiveIndex
from matching.lookup.live.naming import Named, name_clusters
from matching.lookup.live.written_records import PreparedPuts
from matching.lookup.questions import RecordError
from matching.lookup.view import View
from matching.store.database import SECONDS_BETWEEN_TRIES
from matching.store.erased_digests import ErasedDigests
from matching.store.write_log import Journal, Write

Outcome = Written | Deleted | Exception


class _Request(NamedTuple):
    record: str
    values: Callable[[], object] | None
    future: Future[Written | Deleted]


class ErasedError(RecordError):
    """The record was erased, and the store takes it no more."""


class Writer:
    """One thread does all the work, since several would only wait for Python's lock in turn."""

    def __init__(self, follower: Follower, latest: bool) -> None:
        self._follower, self._latest = follower, latest
        self._queue: deque[_Request] = deque()
        self._thread = ThreadPoolExecutor(1, "matchlake-writer")

    def submit(self, record: str, values: Callable[[], object] | None) -> Future[Written | Deleted]:
        """A put, or with no values a deletion. It is on disk once the future has its result."""
        if self._follower.is_copy:  # No night would take the write in.
            raise RecordError("Only a store in a local folder takes writes.")
        request = _Request(record, values, Future())
        request.future.set_running_or_notify_cancel()
        self._queue.append(request)
        self._thread.submit(self._write_the_queue)
        return request.future

    def _write_the_queue(self) -> None:
        """A second write of one record stays for the call that it has submitted."""
        batch: dict[str, _Request] = {}
        while self._queue and self._queue[0].record not in batch and len(batch) < MAX_RECORDS:
            batch[self._queue[0].record] = self._queue[0]
            self._queue.popleft()
        if not batch:
            return
        try:
            outcomes = _write(self._follower.finder(self._latest).live, batch.values())
        except Exception as error:
            outcomes = dict.fromkeys(batch, error)
        for record, request in batch.items():
            if isinstance(outcome := outcomes[record], Exception):
                request.future.set_exception(outcome)
            else:
                request.future.set_result(outcome)
        time.sleep(2 * SECONDS_BETWEEN_TRIES)  # Another worker may be waiting for its turn.


def _write(live: LiveIndex, requests: Iterable[_Request]) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    writes = []
    for record, values, _ in requests:
        try:
            writes.append(live.records.checked(record, values()) if values else Write(record, None))
        except Exception as error:
            outcomes[record] = error
    if writes:
        prepared = live.records.prepared(writes)
        with live.writing() as (view, journal):
            outcomes.update(_take(view, journal, prepared, live.erased, writes))
    return outcomes


def _take(
    view: View,
    journal: Journal,
    prepared: PreparedPuts,
    erased: ErasedDigests,
    writes: Sequence[Write],
) -> Iterator[tuple[str, Outcome]]:
    run, names = view.index.run, [one.record for one in writes]
    barred, before = erased.among(names), view.places_of(names)
    waiting = {one.record: one.columns for one in journal.writes_of(names, run.state.writes_seen)}
    sources, fresh = {*run.statistics["sources"], *view.overlay.totals.sources}, []
    for write in writes:
        record, (source, record_id) = write.record, split_record_key(write.record)
        is_repeat = record in waiting and waiting[record] == write.columns
        if write.columns is None:
            yield record, Deleted(run.run_id, source, record_id, record in before)
            if is_repeat or record in barred:
                continue
        elif record in barred:
            yield record, ErasedError("This record was erased. `matchlake readmit` lets it in.")
            continue
        elif is_repeat:
            key = before[record].key
            yield record, Written(run.run_id, source, record_id, key, False, [], [], [])
            continue
        elif source not in sources and len(sources) >= MAX_SOURCES:
            yield record, RecordError(f"A put adds no source to a store that has {MAX_SOURCES}.")
            continue
        else:
            sources.add(source)
        journal.add(write)
        fresh.append(write)
    for applied in apply_writes(view, prepared, fresh, judges=True):
        named = name_clusters(view, journal, applied.touched, {w.record for w in applied.writes})
        yield from _answers(view, applied, named)


def _answers(view: View, applied: Applied, named: Named) -> Iterator[tuple[str, Written]]:
    for number, write in enumerate(applied.writes):
        if write.columns is None:
            continue
        place = named.places[write.record]
        yield (
            write.record,
            Written(
                view.index.run.run_id,
                *split_record_key(write.record),
                place.key,
                place.key in named.created,
                named.joined[place.key],
                applied.flags[number],
                applied.invalid[number],
            ),
        )
