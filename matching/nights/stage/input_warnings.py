"""What is doubtful about tonight's input, though it does not stop the run."""

from collections.abc import Collection, Iterator, Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import DEFAULT_SOURCE, RECORD
from matching.engines.sql import find_column, id_of, source_of
from matching.nights.stage.digests import digest
from matching.nights.stage.index import Index
from matching.nights.stage.job import Job
from matching.policy.loading import Policy
from matching.policy.mapping import columns_read, deletion_column
from matching.sources.intake import has_deletion_marks, likely_deletion_columns
from matching.sources.mapping import as_they_came


def input_warnings(job: Job, index: Index, sizes: Mapping[str, int]) -> list[str]:
    """`sizes` has each source's records after the run. No warning holds a record's value."""
    known = job.last_run.statistics["sources"] if job.last_run else {}
    return [
        *index.warnings,
        *_unheeded_deletion_marks(job),
        *_renamed_deletion_marks(job),
        *_renamed_sources(job.policy, as_they_came(index.records), sizes, known),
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


def _renamed_sources(
    policy: Policy, records: DataFrame, sizes: Mapping[str, int], known: Collection[str]
) -> list[str]:
    """For each new source, most of whose records a known source has too, with the same ids."""
    new = [source for source in sizes if source not in known]
    if not (new and known):
        return []
    values = records.drop(find_column(records, policy.settings.record.source) or "")
    rows = values.select(RECORD, digest(values).alias("digest")).select(
        source_of().alias("source"), id_of().alias("id"), "digest"
    )
    old = rows.where(F.col("source").isin(*known)).withColumnRenamed("source", "known")
    pairs = rows.where(F.col("source").isin(*new)).join(old, ["id", "digest"])
    return [
        f'{count:,} of the {sizes[source]:,} records of the new source "{source}" equal those of '
        f'source "{other}", ids and all. If it is that source under a new name, the store now has '
        f'them twice: roll this run back, and give the input as "{other}".'
        for source, other, count in sorted(pairs.groupBy("source", "known").count().collect())
        if 2 * count > sizes[source]
    ]
