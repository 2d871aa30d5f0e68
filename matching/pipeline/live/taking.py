"""Gives a run the live writes, and tells their log what became of them."""

from dataclasses import replace

from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import union
from matching.pipeline.job import Job
from matching.pipeline.live.writes import read_writes, selection
from matching.store.database import DatabaseError
from matching.store.summary import RunSummary


def with_live_writes(tables: DeltaTables, job: Job) -> Job:
    arrival, last = job.arrival, job.last_run
    given = arrival.inputs, arrival.changes, arrival.exported_at
    if not (last and (live := read_writes(tables.folder, last.state.writes_seen, *given))):
        return job
    # Their clusters are resolved again, as are those of the records that stewards have named.
    promised = selection(tables.spark, {one.record for one in live.promises}, job.hold)
    named = [one.toDF("record") for one in (job.ever_decided, promised.keys) if one is not None]
    revisited = union(named) if named else None
    return replace(job, arrival=replace(arrival, live=live), ever_decided=revisited)


def after_run(job: Job, summary: RunSummary) -> RunSummary:
    if not (live := job.arrival.live):
        return summary
    warnings = [*summary.warnings, *live.warnings()]
    try:
        if not summary.dry_run:
            live.note_run()
    except DatabaseError as error:
        warnings.append(f"The run stands. {error}")
    return replace(summary, warnings=warnings)
