"""Counts of every field's values, in one scan of the records."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

COMMONEST = 5
# Values are ranked in buckets first, so that no task holds all of a field's.
_BUCKETS = 512
_SUMS = ("records", "valid", "invalid", "new", "unique", "new_unique")


def field_values(records: DataFrame, fields: Sequence[tuple[int, Column, Column]]) -> DataFrame:
    """In: each field's number, value and whether it is invalid. Out: field, value, invalid."""
    cells = [
        F.struct(F.lit(number).alias("field"), value.alias("value"), invalid.alias("invalid"))
        for number, value, invalid in fields
    ]
    return records.select(F.inline(F.array(*cells)))


def count_values(values: DataFrame, known: DataFrame | None) -> DataFrame:
    """In: `field_values` of the records, and of those seen before.

    Out, for each field: records, valid, invalid, new, unique, new_unique, and `commonest`, a
    list of (negative count, value).
    """
    rows = values.withColumn("known", F.lit(False))
    if known is not None:
        rows = rows.unionByName(known.withColumn("known", F.lit(True)))
    now, valid, count = ~F.col("known"), F.col("value").isNotNull(), F.col("records")
    distinct = rows.groupBy("field", "value").agg(
        F.count_if(now).alias("records"),
        F.count_if(now & F.col("invalid")).alias("invalid"),
        F.max("known").alias("known"),
    )
    is_new = valid & ~F.col("known")
    counted = distinct.where(count > 0).select(
        "field",
        F.pmod(F.xxhash64("value"), F.lit(_BUCKETS)).alias("bucket"),
        "records",
        "invalid",
        F.when(valid, count).otherwise(0).alias("valid"),
        F.when(is_new, count).otherwise(0).alias("new"),
        valid.cast("long").alias("unique"),
        is_new.cast("long").alias("new_unique"),
        F.when(valid, F.array(F.struct((-count).alias("rank"), "value"))).alias("commonest"),
    )
    return _add_up(_add_up(counted, "field", "bucket"), "field")


def _add_up(counts: DataFrame, *keys: str) -> DataFrame:
    ranked = F.sort_array(F.flatten(F.collect_list("commonest")))
    sums = [F.sum(name).alias(name) for name in _SUMS]
    return counts.groupBy(*keys).agg(*sums, F.slice(ranked, 1, COMMONEST).alias("commonest"))
