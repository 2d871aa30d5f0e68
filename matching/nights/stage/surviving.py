"""The fifth stage: the affected clusters' golden records, and with them every table of the run."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from matching.golden.stage.survive import golden_records
from matching.nights.stage import splicing
from matching.nights.stage.affected_components import Affected
from matching.nights.stage.identifying import Keyed
from matching.nights.stage.index import Index
from matching.nights.stage.job import Job
from matching.nights.stage.linking import Linkage
from matching.nights.stage.resolving import Clustered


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
    # Held, so that a rule which fails does so before any table is written.
    golden = job.hold(golden_records(job.policy, keyed.records))
    tables = splicing.result_tables(
        index,
        clustered.affected,
        keyed.records,
        golden,
        clustered.links,
        clustered.final_links,
        job.before,
    )
    rows = splicing.indexed(keyed.records)
    return Outcome(index, clustered.affected, rows, clustered.linkages, tables, keyed.events)
