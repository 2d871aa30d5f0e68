"""Keys that last: which cluster inherits which key, and what happened to each."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, COMPONENT, PIVOT, PREFIX, RECORD, born_in
from matching.engine.frames import Hold, joinable, union
from matching.engine.grouping import map_groups
from matching.engine.sql import null
from matching.keys.events import CHANGED, CREATED, EVENTS, MERGED, RETIRED, events_of
from matching.pipeline.components.clustering import Resolved

_KEY_LENGTH = 20


def former(key: str) -> str:
    """The column of the key that a record had before this run."""
    return f"{key}_before"


def with_clusters(records: DataFrame, resolved: Resolved) -> DataFrame:
    """Sets component, pivot and cluster size; a record with no link is its own cluster."""
    bare = records.drop(COMPONENT, PIVOT, CLUSTER_SIZE)
    joined = bare.join(joinable(resolved.clusters, resolved.count), RECORD, "left")
    alone = {COMPONENT: F.col(RECORD), PIVOT: F.col(RECORD), CLUSTER_SIZE: F.lit(1)}
    return joined.withColumns({name: F.coalesce(name, value) for name, value in alone.items()})


def with_keys(
    records: DataFrame, key: str, run_id: int, hold: Hold, pivot: str = PIVOT
) -> DataFrame:
    """Gives each cluster its key. In: whole clusters, with `key` as it was, if there was one.

    Out: `key`, the run of its birth, and `former(key)`. A new key is a digest of the run and the
    pivot, so no two runs and no two clusters make the same one.
    """
    seed = F.concat_ws(":", F.lit(f"{key}:{run_id}"), pivot)
    new = {
        key: F.substring(F.sha2(seed, 256), 1, _KEY_LENGTH),
        born_in(key): F.lit(run_id).cast("long"),
    }
    if key not in records.columns:
        return records.withColumns({former(key): null(), **new})
    heirs = hold(_heirs(records, key, pivot))
    before = records.withColumnRenamed(key, former(key)).drop(born_in(key))
    joined = before.join(joinable(heirs, heirs.count()), pivot, "left")
    return joined.withColumns({name: F.coalesce(name, value) for name, value in new.items()})


def moves(records: DataFrame, key: str, changed: Column) -> DataFrame:
    """Each record's key before and after: the input of `key_events`."""
    return records.select(
        F.col(former(key)).alias("old"), F.col(key).alias("new"), changed.alias("changed")
    )


def key_events(moved: DataFrame, key: str, run_id: int) -> DataFrame:
    """In: old, new (null where a record came or went) and changed, for all members of some keys.

    Out: run_id, key_column, event, match_key, to_key.
    """
    flows = moved.groupBy("old", "new").agg(
        F.count("*").alias("members"), F.max("changed").alias("changed")
    )
    outward = flows.selectExpr(
        "old AS key", "true AS outward", "new AS other", "members", "changed"
    )
    inward = flows.selectExpr(
        "new AS key", "false AS outward", "old AS other", "members", "changed"
    )
    ends = union([outward, inward]).where("key IS NOT NULL")
    return _stamped(map_groups(ends, "key", events_of, EVENTS), key, run_id)


def first_events(records: DataFrame, key: str, run_id: int, pivot: str = PIVOT) -> DataFrame:
    """What `key_events` gives where no record had a key, without its shuffles."""
    pivots = records.where(F.col(RECORD) == F.col(pivot))
    return _stamped(
        pivots.select(
            F.col(key).alias("match_key"), F.lit(CREATED).alias("event"), null().alias("to_key")
        ),
        key,
        run_id,
    )


def changed_events(keys: DataFrame, key: str, run_id: int) -> DataFrame:
    """In: match_key. Out: an event for each, which says that it has changed."""
    return _stamped(keys.withColumns({"event": F.lit(CHANGED), "to_key": null()}), key, run_id)


def redirects(known: DataFrame | None, events: DataFrame) -> DataFrame:
    """Out: key_column, retired_key, match_key (its living successor, if any) and run_id."""
    ended = events.where(F.col("event").isin(MERGED, RETIRED))
    added = ended.selectExpr(
        "key_column", "match_key AS retired_key", "to_key AS match_key", "run_id"
    )
    if known is None:
        return added
    onward = ended.selectExpr("match_key", "to_key", "true AS ended")
    # Only a rollback brings a retired key back to life.
    revived = events.where(F.col("event") == CREATED).selectExpr("match_key AS retired_key")
    followed = (
        known.join(revived, "retired_key", "left_anti")
        .join(onward, "match_key", "left")
        .withColumn("match_key", F.expr("if(ended, to_key, match_key)"))
    )
    return union([added, followed.select(*added.columns)])


def _stamped(events: DataFrame, key: str, run_id: int) -> DataFrame:
    stamp = [
        F.lit(run_id).cast("long").alias("run_id"),
        F.lit(key.removeprefix(PREFIX)).alias("key_column"),
    ]
    return events.select(*stamp, "event", "match_key", "to_key")


def _heirs(records: DataFrame, key: str, pivot: str) -> DataFrame:
    """A key goes to its largest part; of several keys, the largest wins, then the oldest."""
    parts = records.where(F.col(key).isNotNull()).groupBy(pivot, key, born_in(key))
    counted = parts.agg(F.count("*").alias("members"), F.min(RECORD).alias("lowest"))
    of_key = Window.partitionBy(key).orderBy(F.desc("members"), "lowest")
    of_cluster = Window.partitionBy(pivot).orderBy(F.desc("members"), born_in(key), "lowest")
    for window in (of_key, of_cluster):
        counted = counted.withColumn("rank", F.row_number().over(window)).where("rank = 1")
    return counted.select(pivot, key, born_in(key))
