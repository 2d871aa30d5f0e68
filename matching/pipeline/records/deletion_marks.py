"""Stops a run that would keep records which its input marks as deleted."""

from matching.columns import DEFAULT_SOURCE
from matching.engine.sql import find_column
from matching.errors import MatchlakeError
from matching.pipeline.job import Job
from matching.policy.mapping import columns_read, deletion_column
from matching.sources.intake import Input, holds_deletion_marks, likely_deletion_columns
from matching.sources.mapping import as_they_came


def refuse_unheeded_marks(job: Job) -> None:
    settings = job.policy.settings
    marks = [settings.record.deleted, *(one.deleted for one in settings.sources.values())]
    for one in job.arrival.inputs:
        named = {find_column(one.frame, name) for name in (*marks, *columns_read(settings))}
        for name in (*likely_deletion_columns(one.frame), *_in_place_of_the_mark(job, one)):
            if name not in named and holds_deletion_marks(one.frame, name):
                raise MatchlakeError(
                    f'{one.label}: the column "{name}" seems to mark records as deleted. If it '
                    f"does, say so in the policy or with --set record.deleted={name}. If it is "
                    f"data, add `{name}: {{}}` under `golden.columns`."
                )


def _in_place_of_the_mark(job: Job, one: Input) -> list[str]:
    """Changes need no column of deletions, but a new column in its place may be that one."""
    mark = deletion_column(job.policy.settings, one.name or DEFAULT_SOURCE)
    is_lacking = mark and not (find_column(one.frame, mark) or one.deletes or one.is_change_feed)
    if not (is_lacking and job.arrival.changes and job.before):
        return []
    stored = as_they_came(job.before.records)
    return [name for name in one.frame.columns if not find_column(stored, name)]
