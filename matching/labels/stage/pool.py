"""A bounded pool of a run's pairs, each with the number of pairs that it stands for.

It has pairs from inside the clusters, and pairs from outside them that share a window or an
uncommon word. Where there are too many, each is taken with a known chance.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from matching.columns import CLUSTER_SIZE, MATCH_KEY, RECORD, value_column
from matching.engine.collecting import collect
from matching.engine.frames import Hold, union
from matching.engine.grouping import map_groups
from matching.engine.sql import source_of
from matching.errors import MatchlakeError
from matching.fields.nesting import plain_table
from matching.labels.closeness import against_rivals, with_closeness
from matching.labels.groups import MEMBERS, PAIRS, affordable_partners, memberships, thinned_pairs
from matching.labels.pairs import AUDIT, Pair
from matching.labels.strata import in_strata
from matching.store.tables import Snapshot

MAX_MERGED_PAIRS = 30_000
MAX_OTHER_PAIRS = 150_000
# A word or window that more records share brings no pairs, as nearly all would be strangers.
MAX_GROUP_SIZE = 1_000
# Keeps the logarithm of a chance finite.
_NEVER = 1e-30


def draw_pool(
    snapshot: Snapshot, hold: Hold, seed: int, labelled: Collection[Pair] = (), purpose: str = AUDIT
) -> pd.DataFrame:
    """Out: as `strata.in_strata`. The `labelled` pairs are in it too, at weight 0 if not drawn."""
    records, main = snapshot.records, snapshot.plan.main
    # A sample for learning takes no guard on trust, as its labels are there to correct the policy.
    duplicate_free = main.refinement.duplicate_free if purpose == AUDIT else ()
    count, twice_merged = records.agg(F.count("*"), F.sum(F.col(CLUSTER_SIZE) - 1)).collect()[0]
    merged_rate = min(1.0, 2 * MAX_MERGED_PAIRS / (twice_merged or 1))
    members = _members(snapshot, count, hold)
    clustered = records.where(F.col(CLUSTER_SIZE) > 1).select(
        RECORD, F.col(MATCH_KEY).alias("group"), F.lit(merged_rate).alias("rate")
    )
    origins = {
        "from_cluster": _thinned(clustered, seed),
        "from_group": _thinned(members.where("rate > 0"), seed),
    }
    if labelled:
        given = pd.DataFrame(list(labelled), columns=PAIRS.names)
        origins["from_label"] = records.sparkSession.createDataFrame(given)
    drawn = union(pairs.withColumn("origin", F.lit(name)) for name, pairs in origins.items())
    drawn = hold(drawn)
    if duplicate_free:
        rivals = _rivals(drawn, records, duplicate_free).withColumn("origin", F.lit("from_rival"))
        drawn = hold(union([drawn, rivals]))
    pairs, rows = _described(drawn, members, snapshot)
    if pairs.empty:
        raise MatchlakeError(
            "There is no pair to ask about: no two records share a cluster, a window or a word."
        )
    is_drawn = np.where(pairs["is_merged"], pairs["from_cluster"], pairs["from_group"])
    chance = np.where(pairs["is_merged"], merged_rate, -np.expm1(pairs["log_of_missing"]))
    pairs["weight"] = np.divide(1, chance, out=np.zeros(len(pairs)), where=is_drawn)
    pairs["is_kept"] = is_drawn | pairs["from_label"]
    pairs = pairs[pairs["is_kept"] | pairs["from_rival"]]
    pairs = against_rivals(with_closeness(pairs, rows, main.linking.used_rules), duplicate_free)
    return in_strata(pairs[pairs["is_kept"]], count)


def _members(snapshot: Snapshot, count: int, hold: Hold) -> DataFrame:
    """Out: `MEMBERS`, the `rate` at which the group's pairs are drawn, and a word's `rarity`."""
    values = [value_column(name) for name in snapshot.policy.settings.fields]
    values = [name for name in values if name in snapshot.records.columns]
    matching = snapshot.plan.main

    def split(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in filter(len, batches):
            table = plain_table(pa.Table.from_batches([batch]))
            yield from memberships(table, values, matching.windows).to_batches()

    keyed = snapshot.records.select(RECORD, *dict.fromkeys([*values, *matching.key_columns]))
    members = hold(keyed.mapInArrow(split, from_arrow_schema(MEMBERS)))
    sizes = hold(members.groupBy("group").agg(F.count("*").alias("size")))
    size = F.col("size")
    brings_pairs = size.between(2, MAX_GROUP_SIZE)
    histogram = sizes.where(brings_pairs).groupBy("size").count().collect()
    counted = np.array(histogram, np.int64).reshape(-1, 2)
    partners = affordable_partners(counted[:, 0], counted[:, 1], MAX_OTHER_PAIRS)
    rate = F.when(brings_pairs, F.least(F.lit(1.0), partners / F.greatest(size - 1, F.lit(1))))
    rarity = F.when(~F.col("is_window"), F.pow(F.log((count + 1.0) / size), 2))
    described = [rate.otherwise(0.0).alias("rate"), rarity.otherwise(0.0).alias("rarity")]
    return hold(members.join(sizes, "group").select(*MEMBERS.names, *described))


def _thinned(members: DataFrame, seed: int) -> DataFrame:
    kernel = partial(thinned_pairs, seed=seed)
    return map_groups(members.select(RECORD, "group", "rate"), "group", kernel, PAIRS)


def _ends(pairs: DataFrame) -> DataFrame:
    return pairs.select(F.explode(F.array("left", "right")).alias(RECORD)).distinct()


def _rivals(drawn: DataFrame, records: DataFrame, duplicate_free: Collection[str]) -> DataFrame:
    """Out: `PAIRS`, of each drawn record with those of duplicate-free sources in its cluster."""
    merged = records.where(F.col(CLUSTER_SIZE) > 1).select(RECORD, MATCH_KEY)
    mates = merged.where(source_of().isin(*duplicate_free)).withColumnRenamed(RECORD, "mate")
    found = merged.join(_ends(drawn), RECORD).join(mates, MATCH_KEY)
    return found.where(F.col(RECORD) != F.col("mate")).select(
        F.least(RECORD, "mate").alias("left"), F.greatest(RECORD, "mate").alias("right")
    )


def _described(
    drawn: DataFrame, members: DataFrame, snapshot: Snapshot
) -> tuple[pd.DataFrame, pa.Table]:
    """Each pair once, with its origins and what its records share; and those records."""
    origins = ("from_cluster", "from_group", "from_label", "from_rival")
    pairs = drawn.groupBy("left", "right").agg(
        *(_any(F.col("origin") == name).alias(name) for name in origins)
    )
    found = collect(pairs).to_pandas().merge(_shared(pairs, members), how="left")
    ends = _ends(drawn)
    own = members.join(ends, RECORD).groupBy(RECORD).agg(F.sum("rarity").alias("rarity"))
    columns = [RECORD, MATCH_KEY, CLUSTER_SIZE, *snapshot.plan.main.linking.columns]
    rows = collect(snapshot.records.select(*columns).join(ends, RECORD).join(own, RECORD, "left"))
    records = rows.select([RECORD, MATCH_KEY, CLUSTER_SIZE, "rarity"]).to_pandas().set_index(RECORD)
    # Numbered, so that one number can name a pair of clusters.
    records[MATCH_KEY] = pd.factorize(records[MATCH_KEY])[0]
    # A labelled pair may name a record that has since been deleted.
    found = found[found["left"].isin(records.index) & found["right"].isin(records.index)]
    left, right = (records.loc[found[end]].set_axis(found.index) for end in PAIRS.names)
    likeness = found["shared_rarity"] / np.sqrt(left["rarity"] * right["rarity"])
    clusters = left[MATCH_KEY], right[MATCH_KEY]
    return found.assign(
        is_merged=left[MATCH_KEY] == right[MATCH_KEY],
        clusters=np.minimum(*clusters) * len(records) + np.maximum(*clusters),
        left_cluster_size=left[CLUSTER_SIZE],
        in_window=found["in_window"].eq(True),
        # Rounded, as the last digits of a sum depend on the engine's order.
        likeness=likeness.fillna(0).round(9),
        log_of_missing=found["log_of_missing"].fillna(0).astype(np.float32).astype(float),
    ), rows


def _shared(pairs: DataFrame, members: DataFrame) -> pd.DataFrame:
    """Out: left, right, shared_rarity, in_window, and the log of the chance of not being drawn."""
    lefts = members.withColumnRenamed(RECORD, "left")
    rights = members.select(F.col(RECORD).alias("right"), "group")
    shared = pairs.select("left", "right").join(lefts, "left").join(rights, ["right", "group"])
    summed = shared.groupBy("left", "right").agg(
        F.sum("rarity").alias("shared_rarity"),
        _any(F.col("is_window")).alias("in_window"),
        F.sum(F.log(F.greatest(1 - F.col("rate"), F.lit(_NEVER)))).alias("log_of_missing"),
    )
    return collect(summed).to_pandas()


def _any(condition: Column) -> Column:
    return F.max(condition.cast("int")) == 1
