"""Going back to an earlier run, and letting go of old ones."""

import math
from dataclasses import replace
from datetime import datetime, timezone

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import CHANGED_RUN, FINAL_KEY, MATCH_KEY, RECORD
from matching.engine.delta.tables import DeltaTables
from matching.engine.sql import record_of
from matching.errors import MatchlakeError, StoreDamagedError
from matching.pipeline import match_keys, splicing
from matching.pipeline.measures import statistics
from matching.store import health
from matching.store.publishing import write_tables
from matching.store.record_index import read_index
from matching.store.runs import Run, find_run, read_pinned, read_runs
from matching.store.summary import RunSummary, stored_figures, summary_of
from matching.store.tables import (
    GOLDEN_RECORDS,
    KEY_EVENTS,
    MATCH_KEYS,
    RECENT_RECORDS,
    RECORDS,
    REDIRECTS,
    RESULT_TABLES,
)
from matching.store.writing import writing

# Stewards write without the store's lock, so files that they have just begun must stay.
_MIN_HOURS_OF_SHARED_TABLES = 1
_SECONDS_OF_AN_HOUR = 3600


def roll_back(tables: DeltaTables, run_id: int) -> RunSummary:
    """Publishes an earlier run's tables as a new run. Decisions stand, and apply in the next.

    It is also the way out of a damaged run, so it does without what that run has lost.
    """
    find_run(tables)
    with writing(tables, check=health.require_recoverable) as store:
        last, target = store.last_run, find_run(tables, run_id)
        assert last
        if damage := health.damage_in(tables, target):
            raise StoreDamagedError(tables.location, damage, health.whole_run_before(tables, last))
        if target.run_id == last.run_id:
            return replace(summary_of(last).without_work(), published=False)
        lost = health.unreadable_tables(tables, last)
        now, then = _latest_keys(tables, last, target, lost), read_index(tables, target)
        events = splicing.events_between(now, then, last.run_id + 1)
        if GOLDEN_RECORDS not in lost:
            old, new = (read_pinned(tables, one, GOLDEN_RECORDS) for one in (last, target))
            events = splicing.with_golden_events(events, old, new, last.run_id + 1)
        events = store.scratch.hold(events)
        frames = {
            name: tables.read(name, version)
            for name, version in target.table_versions.items()
            if name != KEY_EVENTS
        }
        # The story of the keys goes on from the latest run, wherever that can still be read.
        redirects = (target if REDIRECTS in lost else last).table_versions.get(REDIRECTS)
        known = None if redirects is None else tables.read(REDIRECTS, redirects)
        frames[REDIRECTS] = match_keys.redirects(known, events)
        told = (target if KEY_EVENTS in lost else last).table_versions[KEY_EVENTS]
        versions = write_tables(tables, {KEY_EVENTS: told}, frames, events)
        summary = replace(
            summary_of(target).without_work(),
            key_events=statistics.event_figures(events).get("match_key", {}),
            warnings=_losses(target, last, lost),
        )
        state = replace(
            target.state,
            history_from=last.state.history_from,
            abandoned_runs=list(range(target.run_id + 1, last.run_id + 1)) if lost else [],
        )
        run = replace(
            target,
            run_id=last.run_id + 1,
            kind="rollback",
            statistics=stored_figures(summary),
            state=state,
        )
        return summary_of(store.publish(run, versions))


def _latest_keys(tables: DeltaTables, last: Run, target: Run, lost: set[str]) -> DataFrame:
    """The keys that a rollback leads away from, in the shape of the index."""
    if not lost & {RECORDS, RECENT_RECORDS}:
        return read_index(tables, last)
    if MATCH_KEYS in lost:
        return read_index(tables, target)
    keys = tables.read(MATCH_KEYS, last.table_versions[MATCH_KEYS])
    return keys.withColumnsRenamed({"match_key": MATCH_KEY, "final_key": FINAL_KEY}).withColumns(
        # Which records had changed is lost, so all may have.
        {RECORD: record_of(F.col("source"), F.col("record_id")), CHANGED_RUN: F.lit(last.run_id)}
    )


def _losses(target: Run, last: Run, lost: set[str]) -> list[str]:
    if not lost:
        return []
    advice = f"Run {last.run_id} was damaged. Give the input since run {target.run_id} again."
    if lost & {KEY_EVENTS, REDIRECTS, MATCH_KEYS}:
        advice += (
            " Key events and redirects since then may be missing, so reload what follows them."
        )
    return [advice]


def vacuum(tables: DeltaTables, keep_days: float) -> RunSummary:
    """Compacts the growing tables and deletes the files that only older runs need."""
    if not keep_days >= 0:
        raise MatchlakeError("The days to keep cannot be negative.")
    find_run(tables)
    tables.require_vacuum()
    with writing(tables, needs_room=False) as store:
        runs = read_runs(tables)
        last = runs[0]
        kept = [
            run
            for run in runs
            if run.run_id >= last.state.history_from and _age_in_hours(run) < keep_days * 24
        ]
        _make_room(tables, [last, *kept])
        # With every table at its pinned version, no file of the latest run can be deleted.
        versions = write_tables(tables, last.table_versions, {})
        shared = tables.existing(health.SHARED_TABLES)
        for name in shared:
            with tables.appending():
                tables.compact(name)
                tables.write_receipt(name)
        tables.compact(KEY_EVENTS)
        versions[KEY_EVENTS] = tables.version(KEY_EVENTS)
        state = replace(last.state, history_from=kept[-1].run_id if kept else last.run_id + 1)
        figures = stored_figures(summary_of(last).without_work())
        run = store.publish(
            replace(last, run_id=last.run_id + 1, kind="vacuum", statistics=figures, state=state),
            versions,
        )
        hours = _hours_to_keep(kept[-1]) if kept else 0
        tables.vacuum(tables.existing(RESULT_TABLES), hours)
        tables.vacuum(shared, max(hours, _MIN_HOURS_OF_SHARED_TABLES))
        return summary_of(run)


def _make_room(tables: DeltaTables, kept: list[Run]) -> None:
    """In a folder, old files go before anything is written, as the disk may be full."""
    for name in RESULT_TABLES:
        if log := tables.log(name):
            log.delete_files_but_for(
                run.table_versions[name] for run in kept if name in run.table_versions
            )


def _hours_to_keep(oldest: Run) -> int:
    """The retention that spares a run and all after it: their files were in use when it ended.

    Delta counts whole hours. One more allows for a slow vacuum, and for clocks that differ.
    """
    return math.ceil(_age_in_hours(oldest)) + 1


def _age_in_hours(run: Run) -> float:
    assert run.finished_at
    return (
        max((datetime.now(timezone.utc) - run.finished_at).total_seconds(), 0) / _SECONDS_OF_AN_HOUR
    )
