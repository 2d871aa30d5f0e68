"""Going back to an earlier run, and letting go of old ones."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

from matching.errors import MatchlakeError
from matching.keys import stage as identify
from matching.nights.stage import splicing
from matching.store import statistics
from matching.store.delta import DeltaTables
from matching.store.figures import stored_figures, summary_of
from matching.store.publishing import write_tables
from matching.store.record_index import read_index
from matching.store.running import writing
from matching.store.runs import DECISIONS, POLICIES, RUNS, find_run, read_runs
from matching.store.summary import RunSummary
from matching.store.tables import KEY_EVENTS, REDIRECTS, RESULT_TABLES

# Stewards write these without the store's lock, so files that they have just begun must stay.
_SHARED_TABLES = (DECISIONS, POLICIES, RUNS)
_LEAST_HOURS_OF_SHARED_TABLES = 1


def roll_back(tables: DeltaTables, run_id: int) -> RunSummary:
    """Publishes an earlier run's tables as a new run. Decisions stand, and apply in the next."""
    find_run(tables)
    with writing(tables) as store:
        last, target = store.last_run, find_run(tables, run_id)
        assert last
        if target.run_id == last.run_id:
            return replace(summary_of(last).without_work(), published=False)
        frames = {
            name: tables.read(name, version)
            for name, version in target.table_versions.items()
            if name != KEY_EVENTS
        }
        now, then = read_index(tables, last), read_index(tables, target)
        events = store.scratch.hold(splicing.events_between(now, then, last.run_id + 1))
        known = (
            tables.read(REDIRECTS, last.table_versions[REDIRECTS])
            if REDIRECTS in last.table_versions
            else None
        )
        frames[REDIRECTS] = identify.redirects(known, events)
        versions = write_tables(
            tables, {KEY_EVENTS: last.table_versions[KEY_EVENTS]}, frames, events
        )
        summary = replace(
            summary_of(target).without_work(),
            key_events=statistics.event_figures(events).get("match_key", {}),
        )
        state = replace(target.state, history_from=last.state.history_from)
        run = replace(
            target,
            run_id=last.run_id + 1,
            kind="rollback",
            statistics=stored_figures(summary),
            state=state,
        )
        return summary_of(store.publish(run, versions))


def vacuum(tables: DeltaTables, keep_days: float) -> RunSummary:
    """Compacts the growing tables and deletes the files that only older runs need."""
    if not keep_days >= 0:
        raise MatchlakeError("The days to keep cannot be negative.")
    find_run(tables)
    with writing(tables) as store:
        runs = read_runs(tables)
        last = runs[0]
        # With every table at its pinned version, no file of the latest run can be deleted.
        versions = write_tables(tables, last.table_versions, {})
        shared = [name for name in _SHARED_TABLES if tables.exists(name)]
        for name in (KEY_EVENTS, *shared):
            tables.compact(name)
        versions[KEY_EVENTS] = tables.version(KEY_EVENTS)
        # A run's files can be given up as soon as it ends: only later runs are sure to be whole.
        cutoff = datetime.now(timezone.utc) - timedelta(days=keep_days)
        recent = [
            run.run_id
            for run in runs
            if run.finished_at and run.finished_at > cutoff + timedelta(hours=1)
        ]
        state = replace(
            last.state,
            history_from=max(last.state.history_from, min(recent, default=last.run_id + 1)),
        )
        figures = stored_figures(summary_of(last).without_work())
        run = store.publish(
            replace(last, run_id=last.run_id + 1, kind="vacuum", statistics=figures, state=state),
            versions,
        )
        tables.vacuum([name for name in RESULT_TABLES if tables.exists(name)], keep_days * 24)
        tables.vacuum(shared, max(keep_days * 24, _LEAST_HOURS_OF_SHARED_TABLES))
        return summary_of(run)
