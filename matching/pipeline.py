"""The six stages. The first run is a nightly run against an empty store."""

from dataclasses import replace

from matching.engines.kinds import engine_of
from matching.nights.stage.identifying import identify
from matching.nights.stage.job import Job
from matching.nights.stage.linking import link
from matching.nights.stage.one_zone import whatever_the_time_zone
from matching.nights.stage.preparing import prepare
from matching.nights.stage.resolving import resolve
from matching.nights.stage.surviving import Outcome, survive
from matching.store import erased_records
from matching.store.run_publishing import publish, rehearse
from matching.store.running import Writing
from matching.store.summary import RunSummary


@whatever_the_time_zone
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
    job = erased_records.leave_out(store.tables, job)
    outcome = compute(job)
    summary = rehearse(job, outcome) if dry_run else publish(store, job, outcome, kind)
    return replace(summary, left_out=job.left_out, engine=engine_of(store.tables.spark))
