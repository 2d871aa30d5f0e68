"""The first stage: tonight's input against the store, as one index of prepared records."""

from matching.pipeline.job import Job
from matching.pipeline.records.deletion_marks import refuse_unheeded_marks
from matching.pipeline.records.index import Index, Stored, first_index, next_index
from matching.store.table_names import RECORDS


def prepare(job: Job) -> Index | None:
    """None if the run would change nothing."""
    refuse_unheeded_marks(job)
    index = _index(job)
    has_news = index.reshaped or index.changed or index.deleted
    live = job.arrival.live
    return index if has_news or job.redo.has_work or (live and live.have_news) else None


def _index(job: Job) -> Index:
    last, before = job.last_run, job.before
    has_only_input = job.arrival.inputs and not job.arrival.live
    if not (last and before) or (has_only_input and not last.statistics["records"]):
        return first_index(job.policy, job.arrival, job.hold)
    stored = Stored(
        before.records,
        last.state.conventions,
        last.state.fingerprints["prepare"],
        job.redo.digests,
        before.layers(RECORDS),
    )
    return next_index(job.policy, job.arrival, stored, job.hold)
