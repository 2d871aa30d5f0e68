"""Going back to an earlier run, and letting go of old ones."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.code_stamp import stale_stamps
from matching.columns import CHANGED_RUN, FINAL_KEY, MATCH_KEY, RECORD, TO_RUN
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import union
from matching.engine.sql import record_of
from matching.errors import MatchlakeError, StoreDamagedError
from matching.pipeline import match_keys
from matching.pipeline.flow import compute
from matching.pipeline.groupings.jobs import ending_job
from matching.pipeline.job import whole_snapshot
from matching.pipeline.measures import statistics
from matching.pipeline.publish import publish
from matching.store import health, tidying
from matching.store.changes import Change
from matching.store.record_index import read_table
from matching.store.runs import Run, find_run, read_runs
from matching.store.summary import RunSummary, stored_figures, summary_of
from matching.store.table_names import (
    GOLDEN_RECORDS,
    KEY_EVENTS,
    LINKS,
    MATCH_KEYS,
    PAST_PREFIX,
    RECORDS,
    REDIRECTS,
    VERSIONED,
)
from matching.store.tables import Snapshot
from matching.store.writing import Writing, writing

ROLLBACK, VACUUM = "rollback", "vacuum"


def roll_back(tables: DeltaTables, run_id: int) -> RunSummary:
    """Publishes an earlier run's tables as a new run. Decisions stand, and apply in the next.

    It is also the way out of a damaged run, so it does without what that run has lost.
    """
    find_run(tables)
    with writing(tables, check=health.require_recoverable) as store:
        return _roll_back(store, find_run(tables, run_id))


def _roll_back(store: Writing, target: Run) -> RunSummary:
    tables, last = store.tables, store.last_run
    assert last
    lost = {name for name in health.essential_tables(last) if health.unreadable(tables, last, name)}
    if lost or not last.keeps_versions:
        target = _by_its_own_files(store, last, target)
    if target.run_id == last.run_id:
        return replace(summary_of(last).without_work(), published=False)
    for name, grouping in store.groupings().items():
        if name in target.state.groupings:
            _roll_back(grouping, target.within(name))
        elif ending := ending_job(grouping):
            publish(grouping, ending, compute(ending), ROLLBACK)
    if lost:
        store.parent = target
        store.abandoned += range(target.run_id + 1, last.run_id + 1)
        if KEY_EVENTS not in lost:
            store.draft.take_over(last, KEY_EVENTS)
    then = whole_snapshot(tables, target)
    rows = {name: then.read(name) for name in VERSIONED}
    events = _events_between(_latest_keys(tables, last, then, lost), then.records, last.run_id + 1)
    if (golden := _if_whole(tables, last, GOLDEN_RECORDS, lost)) is not None:
        golden_then = then.table(GOLDEN_RECORDS)
        events = match_keys.with_golden_events(events, golden, golden_then, last.run_id + 1)
    events = store.scratch.hold(events)
    # The story of the keys goes on from the latest run, wherever that can still be read.
    known = _if_whole(tables, last, REDIRECTS, lost)
    rows[REDIRECTS] = match_keys.redirects(rows[REDIRECTS] if known is None else known, events)
    changes = {name: None if one is None else Change(one) for name, one in rows.items()}
    store.draft.write(last.run_id + 1, changes, events)
    summary = replace(
        summary_of(target).without_work(),
        key_events=statistics.event_figures(events).get("match_key", {}),
        warnings=_losses(target, last, lost),
    )
    run = replace(target, run_id=last.run_id + 1, kind=ROLLBACK, statistics=stored_figures(summary))
    return store.publish(_without_erased(run, then) if target.is_before_an_erase else run)


def _by_its_own_files(store: Writing, last: Run, target: Run) -> Run:
    """The run as it pinned its tables, whose files stay for a few runs."""
    damage = health.damage_in(store.tables, target)
    if damage or target.run_id < last.state.last_erase:
        damage = (
            health.damage_in(store.tables, last) or damage or [f"run {last.run_id} is unreadable"]
        )
        raise StoreDamagedError(
            store.tables.location, damage, health.whole_run_before(store.tables, last)
        )
    return replace(target, latest=None)


def _if_whole(tables: DeltaTables, last: Run, name: str, lost: set[str]) -> DataFrame | None:
    table = VERSIONED[name]
    return None if lost & {last.base_of(table), table.recent} else read_table(tables, last, name)


def _latest_keys(tables: DeltaTables, last: Run, then: Snapshot, lost: set[str]) -> DataFrame:
    """The keys that a rollback leads away from, in the shape of the index."""
    if (records := _if_whole(tables, last, RECORDS, lost)) is not None:
        return records
    if health.unreadable(tables, last, MATCH_KEYS):
        return then.records
    keys = tables.read(MATCH_KEYS, health.version_to_read(tables, last, MATCH_KEYS))
    return keys.withColumnsRenamed({"match_key": MATCH_KEY, "final_key": FINAL_KEY}).withColumns(
        # Which records had changed is lost, so all may have.
        {RECORD: record_of(F.col("source"), F.col("record_id")), CHANGED_RUN: F.lit(last.run_id)}
    )


def _events_between(now: DataFrame, then: DataFrame, run_id: int) -> DataFrame:
    events = []
    for key in (
        key for key in (MATCH_KEY, FINAL_KEY) if key in now.columns and key in then.columns
    ):
        old = now.select(RECORD, F.col(key).alias("old"), F.col(CHANGED_RUN).alias("old_run"))
        new = then.select(RECORD, F.col(key).alias("new"), F.col(CHANGED_RUN).alias("new_run"))
        moved = old.join(new, RECORD, "full").withColumn(
            "changed", F.expr("NOT (old_run <=> new_run)")
        )
        events.append(match_keys.key_events(moved, key, run_id))
    return union(events)


def _without_erased(run: Run, then: Snapshot) -> Run:
    """The figures are counted again, and the next run works out what the erased had a part in."""
    tally = statistics.tally(then.plan, {RECORDS: then.records, LINKS: then.table(LINKS)}, None)
    figures, links = statistics.record_figures(then.plan, tally), statistics.link_figures(tally)
    figures["fields"] = {name: figures["fields"][name] for name in run.statistics["fields"]}
    figures |= {"links": links["actions"], "rules": links["rules"], "to_review": None}
    fingerprints = run.state.fingerprints | stale_stamps() | {"prepare": ""}
    state = replace(run.state, fingerprints=fingerprints, tally={})
    return replace(run, statistics=run.statistics | figures, state=state)


def _losses(target: Run, last: Run, lost: set[str]) -> list[str]:
    if not lost:
        return []
    return [
        f"Run {last.run_id} was damaged. Give the input since run {target.run_id} again. Key "
        "events and redirects since then may be missing, so reload what follows them."
    ]


def vacuum(tables: DeltaTables, keep_days: float) -> RunSummary:
    """Lets go of the versions that only runs older than `keep_days` had, and compacts the rest."""
    if not keep_days >= 0:
        raise MatchlakeError("The days to keep cannot be negative.")
    find_run(tables)
    tables.require_vacuum(RECORDS)
    check = partial(health.require_whole, with_past=keep_days > 0)
    with writing(tables, check, needs_room=False) as store:
        runs, now = read_runs(tables), datetime.now(timezone.utc)
        recent = [
            run for run in runs if (now - (run.finished_at or now)) / timedelta(1) < keep_days
        ]
        # A vacuum changes no row, so a copy that is up to date may be of the run before it.
        unchanged_since = next(run.run_id for run in runs if run.kind != VACUUM)
        oldest = min([unchanged_since, *(run.run_id for run in recent)])
        oldest = max(oldest, runs[0].state.history_from)
        if runs[0].keeps_versions:  # Old files go first, as the disk may be full.
            tidying.clear(tables, runs[:1] + recent[1 : tidying.KEPT_RUNS], by_vacuum=False)
        done = _let_go(store, oldest, oldest == unchanged_since)
        kept = [find_run(tables), *recent[: tidying.KEPT_RUNS - 1]]
        tidying.clear(tables, kept, by_vacuum=True)
        return done


def _let_go(store: Writing, oldest: int, of_all: bool) -> RunSummary:
    """Publishes a run without the versions that only runs before `oldest` had."""
    draft, last = store.draft, store.last_run
    assert last
    for grouping in store.groupings().values():
        _let_go(grouping, oldest, of_all)
    for name in [name for name in draft.run.table_versions if name.startswith(PAST_PREFIX)]:
        if of_all:
            draft.replace(name, None)
        elif oldest > last.state.history_from and (past := draft.pinned(name)) is not None:
            draft.replace(name, past.where(F.col(TO_RUN) > oldest))
    for table in VERSIONED.values():
        draft.fold(table)
    draft.write(last.run_id + 1, {})
    tidying.compact(draft, last.run_id + 1, now=True)
    return store.publish_again(VACUUM, history_from=oldest)
