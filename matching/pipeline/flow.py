"""The stages of a run, in order. The first run is a nightly run against an empty store."""

from dataclasses import replace
from functools import partial

from matching.engine.base import engine_of
from matching.engine.frames import together
from matching.pipeline.groupings.jobs import grouping_job, with_successors
from matching.pipeline.identify import identify
from matching.pipeline.job import Job
from matching.pipeline.link import link
from matching.pipeline.live.taking import after_run, with_live_writes
from matching.pipeline.measures.run_summary import pass_warnings
from matching.pipeline.prepare import prepare
from matching.pipeline.publish import publish, rehearse, write_tables
from matching.pipeline.records.erased import leave_out
from matching.pipeline.records.one_zone import run_in_utc
from matching.pipeline.resolve import resolve
from matching.pipeline.survive import Outcome, survive
from matching.store.summary import RunSummary, summary_of
from matching.store.writing import ERASE, Writing

# By the name of a grouping.
Parts = dict[str, tuple[Job, Outcome]]


@run_in_utc
def compute(job: Job) -> Outcome | None:
    """Every table as it will stand after this run; None if nothing would change."""
    with job.clock.stage("prepare"):
        index = prepare(job)
    if index is None:
        return None
    if job.checks:
        with job.clock.stage("check", is_announced=False):
            job.checks.check_input(job, index)
    with job.clock.stage("link"):
        linkage = link(job, index)
    with job.clock.stage("resolve"):
        clustered = resolve(job, index, linkage)
    with job.clock.stage("identify"):
        keyed = identify(job, index, clustered)
    with job.clock.stage("survive"):
        outcome = survive(job, index, clustered, keyed)
    if job.checks:
        with job.clock.stage("check", is_announced=False):
            job.checks.check_result(job, outcome)
    return outcome


def run_job(store: Writing, job: Job, kind: str = "run", dry_run: bool = False) -> RunSummary:
    job = leave_out(store.tables, job)
    job = job if kind == ERASE else with_live_writes(store.tables, job)
    outcome = compute(job)
    parts = _compute_groupings(store, job, outcome)
    if dry_run:
        summary = _rehearse_all(job, outcome, parts)
    else:
        summary = _publish_all(store, job, outcome, parts, kind)
    summary = after_run(job, summary)
    return replace(summary, left_out=job.left_out, engine=engine_of(store.tables.spark).name)


def _compute_groupings(store: Writing, job: Job, outcome: Outcome | None) -> Parts:
    """The same stages again, for each grouping that this run changes."""
    parts = {}
    for name, inner in store.groupings(job.policy.settings.groupings).items():
        with job.clock.stage("group", is_announced=False):
            if (own := grouping_job(inner, name, job, outcome)) and (found := compute(own)):
                parts[name] = own, with_successors(found, job, outcome)
    return parts


def _publish_all(
    store: Writing, job: Job, outcome: Outcome | None, parts: Parts, kind: str
) -> RunSummary:
    """The tables of the store and of its groupings are written side by side."""
    if not parts:
        return publish(store, job, outcome, kind)
    inner = [(store.groupings()[name], *part) for name, part in parts.items()]
    writes = [*inner, (store, job, outcome)] if outcome else inner
    with job.clock.stage("publish"):
        for each, _, _ in writes:
            each.begin()
        written = together(*(partial(write_tables, *one) for one in writes))
    warnings = []
    for name, one, figures in zip(parts, inner, written, strict=False):
        warnings += _warnings_of(name, publish(*one, kind, figures))
    job = replace(job, notices=[*job.notices, *warnings])
    return publish(store, job, outcome, kind, written[-1] if outcome else None)


def _rehearse_all(job: Job, outcome: Outcome | None, parts: Parts) -> RunSummary:
    summary = rehearse(job, outcome)
    before = summary_of(job.last_run).without_work().groupings if job.last_run else {}
    after = {name: rehearse(*part).as_grouping() for name, part in parts.items()}
    run_id = job.arrival.run_id if parts else summary.run_id
    return replace(summary, run_id=run_id, groupings=before | after)


def _warnings_of(name: str, summary: RunSummary) -> list[str]:
    """Only of its passes: the run itself tells of invalid values and of upgrades."""
    return [f'Grouping "{name}": {words}' for words in pass_warnings(summary.passes)]
