"""The first stage: tonight's input against the store, as one index of prepared records."""

from matching.pipeline.job import Job
from matching.pipeline.records.deletion_marks import refuse_unheeded_marks
from matching.pipeline.records.index import Index, Stored, first_index, next_index


def prepare(job: Job) -> Index | None:
    """None if the run would change nothing."""
    refuse_unheeded_marks(job)
    index = _index(job)
    has_news = index.reshaped or index.changed or index.deleted
    return index if has_news or job.redo.has_work else None


def _index(job: Job) -> Index:
    last, before = job.last_run, job.before
    if not (last and before) or (job.arrival.inputs and not last.statistics["records"]):
        return first_index(job.policy, job.arrival, job.hold)
    stored = Stored(
        before.records,
        last.state.conventions,
        last.state.fingerprints["prepare"],
        job.redo.digests,
    )
    return next_index(job.policy, job.arrival, stored, job.hold)
