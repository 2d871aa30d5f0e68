"""The first stage: tonight's input against the store, as one index of prepared records."""

from matching.nights.stage.changed_records import FULL
from matching.nights.stage.deletion_marks import refuse_unheeded_marks
from matching.nights.stage.index import Index, Stored, first_index, next_index
from matching.nights.stage.job import Job


def prepare(job: Job) -> Index | None:
    """None if the run would change nothing."""
    refuse_unheeded_marks(job)
    index = _index(job)
    has_news = index.reshaped or index.changed or index.deleted
    return index if has_news or job.redoes_every_cluster or _has_unfinished_work(job) else None


def _index(job: Job) -> Index:
    last, before = job.last_run, job.before
    if not (last and before) or (job.arrival.inputs and not last.statistics["records"]):
        return first_index(job.policy, job.arrival, job.hold)
    stored = Stored(
        before.records,
        last.state.conventions,
        last.state.fingerprints["prepare"],
        job.steps_to_redo,
    )
    return next_index(job.policy, job.arrival, stored, job.hold)


def _has_unfinished_work(job: Job) -> bool:
    assert job.last_run
    pending = job.last_run.statistics["pending"] and job.scope == FULL
    return bool(pending or job.decisions_seen != job.last_run.state.decisions_seen)
