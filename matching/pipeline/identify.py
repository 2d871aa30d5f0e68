"""The fourth stage: a key for each cluster, and what happened to the keys."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from matching.columns import FINAL_KEY, MATCH_KEY, born_in
from matching.pipeline import splicing
from matching.pipeline.components import second_key
from matching.pipeline.job import Job
from matching.pipeline.match_keys import with_keys
from matching.pipeline.records.index import Index
from matching.pipeline.resolve import Clustered


@dataclass(frozen=True)
class Keyed:
    """`records` have their keys, and those that they had before."""

    records: DataFrame
    events: DataFrame


def identify(job: Job, index: Index, clustered: Clustered) -> Keyed:
    hold, run_id = job.hold, job.arrival.run_id
    records = with_keys(clustered.records, MATCH_KEY, run_id, hold)
    if index.plan.final:
        records = with_keys(records, FINAL_KEY, run_id, hold, second_key.FINAL_PIVOT)
    else:
        records = records.drop(FINAL_KEY, born_in(FINAL_KEY))
    records = hold(records)
    return Keyed(records, splicing.run_events(index, records, run_id, hold))
