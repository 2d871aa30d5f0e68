"""A run from end to end: take the store, compute, check the limits, publish, act."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pyspark import cloudpickle
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.clusters.decisions import decided_pairs
from matching.engines.frames import Hold, together
from matching.engines.scratch import Scratch
from matching.errors import ActionError, LimitError, MatchlakeError
from matching.keys import stage as identify
from matching.keys.events import MERGED, RETIRED
from matching.nights.code_stamp import code_stamps
from matching.nights.stage.index import Arrival
from matching.pipeline import Job, Outcome, compute
from matching.policy.loading import Policy, policy_from_json
from matching.sources.intake import Input
from matching.store import health, publishing, record_index, statistics
from matching.store.decisions import pairs_frame, read_decisions
from matching.store.delta import DeltaTables
from matching.store.figures import run_summary, stored_figures, summary_of
from matching.store.locks import Confirm, locked
from matching.store.policies import read_policies
from matching.store.runs import Run, RunState, latest_run
from matching.store.summary import RunSummary, Stopwatch
from matching.store.tables import KEY_EVENTS, RECENT_RECORDS, RECORDS, REDIRECTS, public_pairs


@dataclass(frozen=True)
class Writing:
    """A store that this process alone may change."""

    tables: DeltaTables
    last_run: Run | None
    scratch: Scratch
    confirm: Confirm

    def publish(self, run: Run, versions: dict[str, int]) -> Run:
        self.confirm()
        return publishing.publish(self.tables, run, versions)


@contextmanager
def writing(
    tables: DeltaTables, check: Callable[[DeltaTables, Run], None] = health.require_whole
) -> Iterator[Writing]:
    if not tables.folder:
        latest_run(tables)  # A lease is a table: none may be written where the store is not ours.
    elif tables.folder.is_file():
        raise MatchlakeError(f"The store {tables.folder} is a file. Name a new or empty folder.")
    with locked(tables) as confirm:
        if last_run := latest_run(tables):
            check(tables, last_run)
        with Scratch(tables.spark, tables, writer=True) as scratch:
            yield Writing(tables, last_run, scratch, confirm)


def current_policy(
    tables: DeltaTables, last_run: Run | None, overrides: Sequence[str] = ()
) -> Policy:
    """The policy that was published last, or else that of the last run."""
    published = read_policies(tables)
    if not (published or last_run):
        raise MatchlakeError(f"The store {tables.location} has no policy yet. Name a policy file.")
    return policy_from_json(
        published[-1].stored if published or not last_run else last_run.state.policy, overrides
    )


def make_job(
    tables: DeltaTables,
    last_run: Run | None,
    policy: Policy,
    inputs: Sequence[Input],
    hold: Hold,
    **arrival: bool,
) -> Job:
    if not inputs and last_run is None:
        raise MatchlakeError(f"The store {tables.location} is empty, so the run needs an input.")
    feeds = [one.is_change_feed for one in inputs]
    if any(feeds) and not arrival.get("changes"):
        raise MatchlakeError("A change feed holds only what changed. Run it with --changes.")
    ship_functions(policy)
    history = read_decisions(tables)
    named = pairs_frame(
        tables, [(one.left, one.right, one.action) for one in history if one.left and one.right]
    )
    return Job(
        policy,
        Arrival(inputs, last_run.run_id + 1 if last_run else 1, **arrival),
        hold,
        last_run,
        # With tonight's policy, as the last run's functions may no longer exist.
        publishing.snapshot_of(tables, last_run, policy) if last_run else None,
        pairs_frame(tables, decided_pairs(history)),
        None if named is None else named.select(F.explode(F.array("left", "right"))),
        max((one.number for one in history), default=0),
    )


def ship_functions(policy: Policy) -> None:
    """Users' modules travel inside the tasks, so executors need not have them."""
    for module in policy.resources.own_modules():
        cloudpickle.register_pickle_by_value(module)


def run_job(store: Writing, job: Job, kind: str = "run") -> RunSummary:
    outcome = compute(job)
    if outcome is None:
        return _leave_as_it_is(store, job.clock)
    with job.clock.stage("publish"):
        events = statistics.event_figures(outcome.events)
        if kind == "run":
            _check_key_change(job, outcome)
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


def _leave_as_it_is(store: Writing, clock: Stopwatch) -> RunSummary:
    """Nothing changed, but a crash may have left tables for plain Delta clients to trip over."""
    last = store.last_run
    assert last
    quiet = replace(summary_of(last).without_work(), seconds=clock.seconds)
    needs_repair = publishing.moved_tables(store.tables, last.table_versions)
    versions = publishing.write_tables(store.tables, last.table_versions, {})
    if not needs_repair:
        return replace(quiet, published=False)
    repair = replace(last, run_id=last.run_id + 1, kind="repair", statistics=stored_figures(quiet))
    return summary_of(store.publish(repair, versions))


def _write(
    store: Writing, job: Job, outcome: Outcome, events: dict[str, dict[str, int]], kind: str
) -> dict[str, int]:
    frames = dict(outcome.tables)
    if any({MERGED, RETIRED} & set(kinds) for kinds in events.values()):
        frames[REDIRECTS] = identify.redirects(
            job.before.read(REDIRECTS) if job.before else None, outcome.events
        )
    last, replaced = store.last_run, outcome.rework.replaced
    # What is erased must leave `records` itself.
    if last and kind != "erase" and record_index.has_room(last, replaced):
        del frames[RECORDS]
        frames[RECENT_RECORDS] = record_index.next_recent(
            store.tables, last, outcome.reworked, outcome.index.deleted, replaced
        )
    known = last.table_versions if last else {}
    kept = {name: known[name] for name in (RECORDS, KEY_EVENTS, REDIRECTS) if name in known}
    added = outcome.events if events or KEY_EVENTS not in known else None
    return publishing.write_tables(store.tables, kept, frames, added)


def _state(job: Job, outcome: Outcome, kind: str, has_recent: bool) -> RunState:
    last, run_id = job.last_run and job.last_run.state, job.arrival.run_id
    _, work, _ = outcome.linking[0]
    was_irregular = bool(last and last.has_irregular_windows and not work.dirty.is_everything)
    stamps = {
        step: stamp for step, stamp in code_stamps().items() if step not in job.steps_left_outdated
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
        last.recent_records + outcome.rework.replaced.count if last and has_recent else 0,
    )


def _check_key_change(job: Job, outcome: Outcome) -> None:
    limit, keys = (
        job.policy.settings.max_key_change,
        job.last_run.statistics["keys"] if job.last_run else 0,
    )
    if (
        limit is not None
        and keys
        and (moved := statistics.disturbed_keys(outcome.events)) * 100 > limit * keys
    ):
        raise LimitError(
            f"This run would merge, split or retire {moved:,} of {keys:,} keys "
            f"({moved / keys:.1%}), over the policy's max_key_change of {limit:g}%. Nothing was "
            "published. If that is right, run once with --set max_key_change=100."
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
        for _, _, linked in outcome.linking:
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
