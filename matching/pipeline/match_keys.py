"""Keys that last: which cluster inherits which key, and what happened to each."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, COMPONENT, MATCH_KEY, PIVOT, PREFIX, RECORD, born_in
from matching.engine.frames import joinable, union
from matching.engine.grouping import map_groups
from matching.engine.sql import count_where, null
from matching.keys.events import CHANGED, CREATED, EVENTS, MERGED, RETIRED, events_of
from matching.pipeline.components.clustering import Resolved
from matching.pipeline.golden_records.changes import updated_keys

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
    records: DataFrame, key: str, run_id: int, heirs: DataFrame | None, pivot: str = PIVOT
) -> DataFrame:
    """Gives each cluster its key. In: whole clusters, with `key` as it was, if there are `heirs`.

    Out: `key`, the run of its birth, and `former(key)`. A new key is a digest of the run and the
    pivot, so no two runs and no two clusters make the same one.
    """
    seed = F.concat_ws(":", F.lit(f"{key}:{run_id}"), pivot)
    new = {
        key: F.substring(F.sha2(seed, 256), 1, _KEY_LENGTH),
        born_in(key): F.lit(run_id).cast("long"),
    }
    if heirs is None:
        return records.withColumns({former(key): null(), **new})
    taken = heirs.where("key = taken").select("pivot", "key", "born").toDF(pivot, key, born_in(key))
    before = records.withColumnRenamed(key, former(key)).drop(born_in(key))
    joined = before.join(joinable(taken, heirs.count()), pivot, "left")
    return joined.withColumns({name: F.coalesce(name, value) for name, value in new.items()})


def heirs_of(
    records: DataFrame, claims: DataFrame, pivot: str, stays: Column | None = None
) -> DataFrame:
    """In: `former_keys.claims`. Out: key, born, retired, its heir's pivot, and the key `taken`.

    A key goes to the part that has most of its own records, and then most of all that claim it. Of
    several keys, a cluster takes the one that most of its records have or had, then the oldest.

    Members come to a household and leave it, so it has no records of its own. With `stays`, a key
    goes to the largest part, and then to that with most records of which that is true.
    """
    ranks = ["natives", "claimants"]
    own = [F.col(RECORD), F.col(pivot).alias("pivot")]
    if stays is not None:
        claims, own, ranks = claims.drop("native"), [*own, stays.alias("native")], ranks[::-1]
    placed = claims.join(records.select(*own), RECORD)
    parts = placed.groupBy("pivot", "key", "born", "retired").agg(
        F.count("*").alias("holders"),
        count_where(F.col("claims")).alias("claimants"),
        count_where(F.col("claims") & F.col("native")).alias("natives"),
        F.max("fresh").alias("fresh"),
        F.min(F.when(F.col("claims"), F.col(RECORD))).alias("lowest"),
    )
    of_key = Window.partitionBy("key").orderBy(*map(F.desc, ranks), "lowest")
    best = parts.where("claimants > 0").withColumn("rank", F.row_number().over(of_key))
    order = (F.desc("holders"), F.desc("fresh"), "born", "lowest", "key")
    taken = F.first("key").over(Window.partitionBy("pivot").orderBy(*order))
    return best.where("rank = 1").select("key", "born", "retired", "pivot", taken.alias("taken"))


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


def with_golden_events(events: DataFrame, old: DataFrame, new: DataFrame, run_id: int) -> DataFrame:
    """A policy or a steward can change a golden record whose members are as they were."""
    changed = (F.col("key_column") == "match_key") & (F.col("event") == CHANGED)
    told = events.where(changed).select("match_key")
    untold = updated_keys(old, new).join(told, "match_key", "left_anti")
    untold = untold.withColumns({"event": F.lit(CHANGED), "to_key": null()})
    return union([events, _stamped(untold, MATCH_KEY, run_id)])


def redirects(
    known: DataFrame | None, events: DataFrame, heirs: Sequence[DataFrame] = ()
) -> DataFrame:
    """Out: key_column, retired_key, match_key (its living successor, if any) and run_id.

    A retired key that has an heir leads there, wherever its last successor has gone.
    """
    ended = events.where(F.col("event").isin(MERGED, RETIRED))
    added = ended.selectExpr(
        "key_column", "match_key AS retired_key", "to_key AS match_key", "run_id"
    )
    if known is None:
        return added
    onward = ended.selectExpr("match_key", "to_key", "true AS ended")
    revived = events.where(F.col("event") == CREATED).selectExpr("match_key AS retired_key")
    followed = (
        known.join(revived, "retired_key", "left_anti")
        .join(onward, "match_key", "left")
        .withColumn("match_key", F.expr("if(ended, to_key, match_key)"))
    )
    for one in heirs:
        homes = one.where("retired").selectExpr("key AS retired_key", "taken")
        followed = followed.join(homes, "retired_key", "left")
        followed = followed.withColumn("match_key", F.coalesce("taken", "match_key")).drop("taken")
    return union([added, followed.select(*added.columns)])


def _stamped(events: DataFrame, key: str, run_id: int) -> DataFrame:
    stamp = [
        F.lit(run_id).cast("long").alias("run_id"),
        F.lit(key.removeprefix(PREFIX)).alias("key_column"),
    ]
    return events.select(*stamp, "event", "match_key", "to_key")
