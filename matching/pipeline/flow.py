"""The stages of a run, in order. The first run is a nightly run against an empty store."""

from dataclasses import replace

from matching.engine.base import engine_of
from matching.pipeline.identify import identify
from matching.pipeline.job import Job
from matching.pipeline.link import link
from matching.pipeline.live.taking import after_run, with_live_writes
from matching.pipeline.prepare import prepare
from matching.pipeline.publish import publish, rehearse
from matching.pipeline.records.erased import leave_out
from matching.pipeline.records.one_zone import run_in_utc
from matching.pipeline.resolve import resolve
from matching.pipeline.survive import Outcome, survive
from matching.store.summary import RunSummary
from matching.store.writing import ERASE, Writing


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
    summary = rehearse(job, outcome) if dry_run else publish(store, job, outcome, kind)
    summary = after_run(job, summary)
    return replace(summary, left_out=job.left_out, engine=engine_of(store.tables.spark).name)
