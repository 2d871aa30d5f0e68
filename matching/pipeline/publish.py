"""The last stage: write the tables, commit the run, and act."""

from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.code_stamp import code_stamps
from matching.engine.frames import together
from matching.errors import ActionError, MatchlakeError
from matching.keys.events import MERGED, RETIRED
from matching.pipeline import match_keys
from matching.pipeline.job import Job
from matching.pipeline.measures import statistics
from matching.pipeline.measures.run_summary import run_summary
from matching.pipeline.survive import Outcome
from matching.policy.loading import Policy
from matching.store import publishing, record_index
from matching.store.run_rows import RunState
from matching.store.runs import Run
from matching.store.summary import RunSummary, stored_figures, summary_of
from matching.store.tables import KEY_EVENTS, RECENT_RECORDS, RECORDS, REDIRECTS, public_pairs
from matching.store.writing import Writing


def publish(store: Writing, job: Job, outcome: Outcome | None, kind: str) -> RunSummary:
    if outcome is None:
        return _leave_as_it_is(store, job)
    with job.clock.stage("publish"):
        events = statistics.event_figures(outcome.events)
        store.confirm()
        versions, summary = together(
            lambda: _write(store, job, outcome, events, kind),
            lambda: run_summary(job, outcome, events),
        )
    summary = replace(summary, kind=kind, seconds=job.clock.seconds)
    run = Run(
        summary.run_id,
        kind,
        job.policy.fingerprint,
        stored_figures(summary),
        _state(job, outcome, kind, RECENT_RECORDS in versions),
    )
    with job.clock.stage("publish"):
        run = store.publish(run, versions)
    _act(job.policy, outcome)
    return replace(summary, finished_at=run.finished_at)


def rehearse(job: Job, outcome: Outcome | None) -> RunSummary:
    """The summary that publishing would give. Nothing is written, and no action is called."""
    if outcome:
        summary = run_summary(job, outcome, statistics.event_figures(outcome.events))
    else:
        assert job.last_run
        summary = summary_of(job.last_run).without_work()
    return replace(summary, published=False, dry_run=True, seconds=job.clock.seconds)


def _leave_as_it_is(store: Writing, job: Job) -> RunSummary:
    """Nothing changed, but a crash may have left tables for plain Delta clients to trip over.

    A stream's batch is noted all the same: its replay must not undo what others do meanwhile.
    """
    last = store.last_run
    assert last
    quiet = replace(summary_of(last).without_work(), seconds=job.clock.seconds)
    needs_repair = publishing.moved_tables(store.tables, last.table_versions)
    versions = publishing.write_tables(store.tables, last.table_versions, {})
    if not (needs_repair or job.batch):
        return replace(quiet, published=False)
    run = replace(
        last,
        run_id=last.run_id + 1,
        kind="run" if job.batch else "repair",
        statistics=stored_figures(quiet),
        state=replace(last.state, batch=job.batch),
    )
    return summary_of(store.publish(run, versions))


def _write(
    store: Writing, job: Job, outcome: Outcome, events: dict[str, dict[str, int]], kind: str
) -> dict[str, int]:
    frames = dict(outcome.tables)
    if any({MERGED, RETIRED} & set(kinds) for kinds in events.values()):
        frames[REDIRECTS] = match_keys.redirects(
            job.before.read(REDIRECTS) if job.before else None, outcome.events
        )
    last, replaced = store.last_run, outcome.affected.replaced
    # What is erased must leave `records` itself.
    if last and kind != "erase" and record_index.has_room(last, replaced):
        del frames[RECORDS]
        frames[RECENT_RECORDS] = record_index.next_recent(
            store.tables, last, outcome.affected_rows, outcome.index.deleted, replaced
        )
    known = last.table_versions if last else {}
    kept = {name: known[name] for name in (RECORDS, KEY_EVENTS, REDIRECTS) if name in known}
    added = outcome.events if events or KEY_EVENTS not in known else None
    return publishing.write_tables(store.tables, kept, frames, added)


def _state(job: Job, outcome: Outcome, kind: str, has_recent: bool) -> RunState:
    last, run_id = job.last_run and job.last_run.state, job.arrival.run_id
    work = outcome.linkages[0].work
    was_irregular = bool(last and last.has_irregular_windows and not work.dirty.is_everything)
    stamps = {
        step: stamp for step, stamp in code_stamps().items() if step not in job.redo.outdated_steps
    }
    preparation = {"prepare": outcome.index.plan.preparation_fingerprint}
    return RunState(
        job.policy.to_json(),
        job.policy.stage_fingerprints() | preparation | stamps,
        {name: dict(sources) for name, sources in outcome.index.conventions.items()},
        last.input_run if last and (kind != "run" or not job.arrival.inputs) else run_id,
        job.decisions_seen,
        was_irregular or not work.window_counts.is_regular,
        last.history_from if last and kind != "erase" else run_id,
        last.recent_records + outcome.affected.replaced.count if last and has_recent else 0,
        batch=job.batch,
    )


def _act(policy: Policy, outcome: Outcome) -> None:
    """Gives each custom action the pairs that this run scored for it."""
    actions = {
        one.action
        for rule in policy.settings.rules.values()
        for one in rule.thresholds
        if ":" in one.action
    }
    for action in sorted(actions):
        for linked in (linkage.linked for linkage in outcome.linkages):
            pairs: DataFrame = public_pairs(linked.links.where(F.col("action") == action)).drop(
                "scored_action", "reason"
            )
            try:
                if not pairs.isEmpty():
                    policy.resources.function(action)(pairs)
            except MatchlakeError as error:
                raise ActionError(
                    f"The run was published, but its custom action failed. {error}"
                ) from None
