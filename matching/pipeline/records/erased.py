"""Keeps erased records out of a run's input."""

from dataclasses import replace

from pyspark.sql import functions as F

from matching.columns import RECORD
from matching.engine.delta.tables import DeltaTables
from matching.pipeline.job import Job
from matching.sources.intake import DELETED, named_records
from matching.store.erased_records import ERASED_RECORDS, keyed_digest


def leave_out(tables: DeltaTables, job: Job) -> Job:
    """The job without the erased records that its inputs still have."""
    inputs, count = list(job.arrival.inputs), 0
    if not (any(not one.deletes for one in inputs) and tables.exists(ERASED_RECORDS)):
        return job
    digest = keyed_digest(tables)
    for place, one in enumerate(inputs):
        named = named_records(job.policy, one, job.arrival.allow_missing_columns)
        digests = named.where(~F.col(DELETED)).select(RECORD, digest)
        erased = digests.join(tables.read(ERASED_RECORDS), "digest", "left_semi")
        erased = job.hold(erased.select(RECORD).distinct())
        if found := erased.count():
            inputs[place], count = replace(one, left_out=erased), count + found
    return replace(job, arrival=replace(job.arrival, inputs=inputs), left_out=count)
