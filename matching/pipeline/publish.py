"""The last stage: write the tables, commit the run, and act."""

from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.code_stamp import code_stamps
from matching.engine.frames import together
from matching.errors import ActionError, MatchlakeError
from matching.keys.events import CHANGED, MERGED, RETIRED
from matching.pipeline import match_keys
from matching.pipeline.job import Job
from matching.pipeline.measures import statistics
from matching.pipeline.measures.run_summary import run_summary, tally_after
from matching.pipeline.survive import Outcome
from matching.policy.loading import Policy
from matching.store.changes import Change
from matching.store.run_rows import RunState
from matching.store.runs import Run
from matching.store.summary import RunSummary, stored_figures, summary_of
from matching.store.table_names import REDIRECTS
from matching.store.tables import public_pairs
from matching.store.writing import Writing

# Of a run's key events, and of its tables.
Figures = tuple[statistics.Tally, statistics.Tally]


def publish(
    store: Writing, job: Job, outcome: Outcome | None, kind: str, written: Figures | None = None
) -> RunSummary:
    """`written` is what `write_tables` gave, if the caller has done that."""
    if outcome is None:
        return _leave_as_it_is(store, job)
    with job.clock.stage("publish"):
        events, tally = written or write_tables(store, job, outcome)
        summary = run_summary(job, outcome, events, tally)
    summary = replace(summary, kind=kind, seconds=job.clock.seconds)
    figures, state = stored_figures(summary), replace(_state(job, outcome, kind), tally=tally)
    with job.clock.stage("publish"):
        done = store.publish(Run(summary.run_id, kind, job.policy.fingerprint, figures, state))
    _act(job.policy, outcome)
    added = {name: getattr(done, name) for name in ("finished_at", "warnings", "groupings")}
    return replace(summary, **added)


def write_tables(store: Writing, job: Job, outcome: Outcome) -> Figures:
    events = statistics.event_figures(outcome.events)
    _, tally = together(
        lambda: _write(store, job, outcome, events), lambda: tally_after(job, outcome)
    )
    return events, tally


def rehearse(job: Job, outcome: Outcome | None) -> RunSummary:
    """The summary that publishing would give. Nothing is written, and no action is called."""
    if outcome:
        events = statistics.event_figures(outcome.events)
        summary = run_summary(job, outcome, events, tally_after(job, outcome))
    else:
        assert job.last_run
        summary = summary_of(job.last_run).without_work()
    return replace(summary, published=False, dry_run=True, seconds=job.clock.seconds)


def _leave_as_it_is(store: Writing, job: Job) -> RunSummary:
    """Nothing changed, but a crash may have left tables for plain Delta clients to trip over.

    A stream's batch is noted all the same: its replay must not undo what others do meanwhile.
    """
    assert store.last_run
    groupings = store.groupings().values()
    is_run = job.batch or any(one.staged for one in groupings)
    drafts = [one.draft for one in (store, *groupings) if not one.staged]
    for draft in drafts:
        draft.write(job.arrival.run_id, {})
    if is_run or any(draft.written for draft in drafts):
        return store.publish_again("run" if is_run else "repair", job.batch)
    quiet = summary_of(store.last_run).without_work()
    return replace(quiet, seconds=job.clock.seconds, published=False)


def _write(store: Writing, job: Job, outcome: Outcome, events: dict[str, dict[str, int]]) -> None:
    changes, kinds = dict(outcome.changes), {kind for one in events.values() for kind in one}
    known = job.before.read(REDIRECTS) if job.before else None
    if kinds & {MERGED, RETIRED} or (known is not None and kinds - {CHANGED}):
        changes[REDIRECTS] = Change(
            match_keys.redirects(known, outcome.events, outcome.keyed.heirs)
        )
    added = outcome.events if events or not job.before else None
    store.draft.write(job.arrival.run_id, changes, added)


def _state(job: Job, outcome: Outcome, kind: str) -> RunState:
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
        batch=job.batch,
        writes_seen=job.arrival.live.last if job.arrival.live else last.writes_seen if last else 0,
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
