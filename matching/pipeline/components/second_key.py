"""The final pass: matching again within each cluster, for a second key."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, PIVOT, PREFIX, RECORD, window_column
from matching.engine.frames import joinable
from matching.pipeline.components.clustering import Resolved
from matching.pipeline.records.window_numbers import numbered

FINAL_PIVOT = f"{PREFIX}final_pivot"


def clusters_as_windows(records: DataFrame) -> DataFrame:
    return records.where(F.col(CLUSTER_SIZE) > 1).withColumn(window_column(0), numbered(PIVOT, 0))


def with_final_pivots(records: DataFrame, resolved: Resolved) -> DataFrame:
    pivots = resolved.clusters.select(RECORD, F.col(PIVOT).alias(FINAL_PIVOT))
    joined = records.join(joinable(pivots, resolved.count), RECORD, "left")
    return joined.withColumn(FINAL_PIVOT, F.coalesce(FINAL_PIVOT, RECORD))
