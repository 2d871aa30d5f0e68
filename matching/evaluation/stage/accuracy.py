"""Clusters against known entities. Only records that the truth names are counted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import PREFIX, RECORD, window_column
from matching.engine.collecting import collect
from matching.engine.sql import count_where
from matching.evaluation.grading import Tally
from matching.evaluation.stage.truth import ENTITY

CLUSTER = f"{PREFIX}cluster"
# Beyond this, the true pairs are thinned at random before their windows are looked at.
MAX_TRUE_PAIRS = 3_000_000
SAMPLE_RECORDS = 20_000
SAMPLE_OF_A_CLUSTER = 1_000

_GROUP = f"{PREFIX}group"


class Group(NamedTuple):
    """A cluster or an entity, with a record from each of its two largest parts."""

    key: str
    records: int
    wrong_pairs: int
    pair: tuple[str, str]


def cells(labelled: DataFrame) -> DataFrame:
    """In: the record key, `CLUSTER`, `ENTITY`. Out: a row for each cluster and entity that meet.

    `both` counts their records and `example` is the lowest; `found` and `known` are their sizes.
    """
    both = labelled.groupBy(CLUSTER, ENTITY)
    counted = both.agg(F.count("*").alias("both"), F.min(RECORD).alias("example"))
    sizes = {"found": CLUSTER, "known": ENTITY}
    return counted.withColumns(
        {name: F.sum("both").over(Window.partitionBy(key)) for name, key in sizes.items()}
    )


def tally(met: DataFrame) -> Tally:
    both, found, known = map(F.col, ("both", "found", "known"))
    pairs = [(F.sum(both * (size - 1)) / 2).cast("long") for size in (both, found, known)]
    groups = [F.round(F.sum(both / size)).cast("long") for size in (found, known)]
    shares = [F.round(F.sum(both * both / size) / F.sum(both), 9) for size in (found, known)]
    return Tally(*met.agg(F.sum(both), *groups, *pairs, *shares).collect()[0])


def window_shares(
    labelled: DataFrame, passes: int, true_pairs: int
) -> tuple[list[float], list[float], float]:
    """In: the record key, `ENTITY` and window keys. Out: shares of the true pairs, by pass.

    First those that each pass holds; then those that it alone holds; last, those that none does.
    """
    rate = min(1, math.sqrt(MAX_TRUE_PAIRS / max(true_pairs, 1)))
    kept = labelled.where(F.pmod(F.xxhash64(RECORD), F.lit(2**30)) < rate * 2**30)
    pairs = kept.alias("one").join(kept.alias("other"), ENTITY)
    pairs = pairs.where(F.col(f"one.{RECORD}") < F.col(f"other.{RECORD}"))
    held = [_share_a_window(labelled, window_column(number)) for number in range(passes)]
    holders = sum((one.cast("int") for one in held), F.lit(0))
    conditions = [F.lit(True), holders == 0, *held, *(one & (holders == 1) for one in held)]
    total, *counts = pairs.agg(*map(count_where, conditions)).collect()[0]
    shares = [count / max(total, 1) for count in counts]
    return shares[1 : passes + 1], shares[passes + 1 :], shares[0]


def worst_groups(met: DataFrame, key: str, count: int) -> list[Group]:
    """The clusters that mix most, or the entities that are most split."""
    size = F.col("found" if key == CLUSTER else "known")
    largest = Window.partitionBy(key).orderBy(F.desc("both"), "example")
    parts = met.where(F.col("both") < size).withColumn("place", F.row_number().over(largest))
    wrong = (F.sum(F.col("both") * (size - F.col("both"))) / 2).cast("long").alias("wrong")
    examples = [F.min(F.when(F.col("place") == place, F.col("example"))) for place in (1, 2)]
    groups = parts.groupBy(key).agg(F.sum("both"), wrong, *examples)
    worst = groups.orderBy(F.desc("wrong"), key).limit(count).collect()
    return [Group(name, records, pairs, (one, other)) for name, records, pairs, one, other in worst]


def wrong_links(
    labelled: DataFrame, merges: DataFrame, clusters: Sequence[str]
) -> dict[str, tuple[str, str]]:
    """For each of these clusters that has one, its strongest link between two entities."""
    members = labelled.where(F.col(CLUSTER).isin(list(clusters)))
    one = members.select(F.col(RECORD).alias("left"), CLUSTER, F.col(ENTITY).alias("one"))
    other = members.select(F.col(RECORD).alias("right"), F.col(ENTITY).alias("other"))
    wrong = merges.join(one, "left").join(other, "right").where("one != other")
    strongest = F.min(F.struct((-F.col("score")).alias("rank"), "left", "right"))
    return {key: link[1:] for key, link in wrong.groupBy(CLUSTER).agg(strongest).collect()}


def sweep_sample(records: DataFrame, columns: Sequence[str]) -> pa.Table:
    """In: every record's `CLUSTER` and `ENTITY`, which may be null. Out: a bounded part of them.

    Entities come with the clusters that they touch, so that misses and false merges both stay.
    """
    keys = records.select(RECORD, CLUSTER, ENTITY)
    known = keys.where(F.col(ENTITY).isNotNull())
    known = known.withColumn(_GROUP, F.min(F.xxhash64(CLUSTER)).over(Window.partitionBy(ENTITY)))
    groups = known.groupBy(CLUSTER).agg(F.min(_GROUP).alias(_GROUP))
    place = F.row_number().over(Window.partitionBy(CLUSTER).orderBy(F.xxhash64(RECORD), RECORD))
    ranked = keys.join(groups, CLUSTER).withColumn("place", place)
    ranked = ranked.where(F.col("place") <= SAMPLE_OF_A_CLUSTER)
    # Hashed again, since the least of several hashes would put split entities first.
    chosen = ranked.orderBy(F.xxhash64(_GROUP), RECORD).limit(SAMPLE_RECORDS).select(RECORD)
    rows = records.join(F.broadcast(chosen), RECORD).select(RECORD, CLUSTER, ENTITY, *columns)
    return collect(rows)


def _share_a_window(labelled: DataFrame, name: str) -> Column:
    one, other = F.col(f"one.{name}"), F.col(f"other.{name}")
    several = isinstance(labelled.schema[name].dataType, T.ArrayType)
    return F.coalesce(F.arrays_overlap(one, other) if several else one == other, F.lit(False))
