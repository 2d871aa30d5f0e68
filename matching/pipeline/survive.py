"""The fifth stage: the affected clusters' golden records, and with them every table of the run."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from matching.engine.frames import union
from matching.pipeline import splicing
from matching.pipeline.components.affected import Affected
from matching.pipeline.golden_records.merging import golden_records
from matching.pipeline.identify import Keyed
from matching.pipeline.job import Job
from matching.pipeline.link import Linkage
from matching.pipeline.records.index import Index
from matching.pipeline.resolve import Clustered
from matching.store.tables import GOLDEN_RECORDS, RECORDS


@dataclass(frozen=True)
class Outcome:
    """`tables` are whole; `affected_rows` are the rows of the index that this run made anew."""

    index: Index
    affected: Affected
    affected_rows: DataFrame
    linkages: list[Linkage]
    tables: dict[str, DataFrame]
    events: DataFrame


def survive(job: Job, index: Index, clustered: Clustered, keyed: Keyed) -> Outcome:
    affected, before = clustered.affected, job.before
    tables = splicing.result_tables(
        index, affected, keyed.records, clustered.links, clustered.final_links, before
    )
    everyone = tables[RECORDS]
    golden = golden_records(job.policy, keyed.records, job.overrides, everyone)
    stored = before.table(GOLDEN_RECORDS) if before else None
    is_whole = stored is None or affected.replaced.is_everything
    if stored is not None and not is_whole and stored.columns != golden.columns:
        # The first record of a named source, or the last, changes every golden record's columns.
        golden, is_whole = golden_records(job.policy, everyone, job.overrides), True
    # Held, so that a rule which fails does so before any table is written.
    tables[GOLDEN_RECORDS] = golden = job.hold(golden)
    events = keyed.events
    if stored is not None:
        events = job.hold(splicing.with_golden_events(events, stored, golden, job.arrival.run_id))
        if not is_whole:
            untouched = splicing.untouched_golden(index, affected, keyed.records, stored)
            tables[GOLDEN_RECORDS] = union([untouched, golden])
    rows = splicing.indexed(keyed.records)
    return Outcome(index, affected, rows, clustered.linkages, tables, events)
