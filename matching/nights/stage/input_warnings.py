"""What is doubtful about tonight's input, though it does not stop the run."""

from collections.abc import Iterator

from matching.columns import DEFAULT_SOURCE
from matching.engines.sql import find_column
from matching.nights.stage.index import Index
from matching.nights.stage.job import Job
from matching.policy.mapping import columns_read, deletion_column
from matching.sources.intake import has_deletion_marks, likely_deletion_columns
from matching.sources.mapping import as_they_came


def input_warnings(job: Job, index: Index) -> list[str]:
    """No warning holds a record's value."""
    return [
        *index.warnings,
        *_unheeded_deletion_marks(job),
        *_renamed_deletion_marks(job),
    ]


def _unheeded_deletion_marks(job: Job) -> Iterator[str]:
    """A column such as `is_deleted` is only data until the policy names it."""
    settings = job.policy.settings
    marks = [settings.record.deleted, *(one.deleted for one in settings.sources.values())]
    for one in job.arrival.inputs:
        named = {find_column(one.frame, name) for name in (*marks, *columns_read(settings))}
        for name in likely_deletion_columns(one.frame):
            if name not in named and has_deletion_marks(one.frame, name):
                yield (
                    f'{one.label}: the column "{name}" marks records as deleted, but the policy '
                    f"does not name it, so they are kept. To delete them, add `deleted: {name}` "
                    "under `record` in the policy, and give the input again."
                )


def _renamed_deletion_marks(job: Job) -> Iterator[str]:
    """Changes need no column of deletions, but a new column in its place may be that one."""
    if not (job.arrival.changes and job.before):
        return
    stored = as_they_came(job.before.records)
    for one in job.arrival.inputs:
        mark = deletion_column(job.policy.settings, one.name or DEFAULT_SOURCE)
        if not mark or find_column(one.frame, mark) or one.deletes or one.is_change_feed:
            continue
        if new := [name for name in one.frame.columns if not find_column(stored, name)]:
            yield (
                f'{one.label} has no column "{mark}", so it deleted no record. If one of its new '
                f"columns ({', '.join(new)}) marks deletions, name it in the policy's `deleted`, "
                "and give the changes again."
            )
