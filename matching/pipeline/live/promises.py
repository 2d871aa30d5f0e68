"""The keys that live writes gave, as claims beside those of `former_keys`.

A record's latest promise stands in for its published key. So where the run finds the clusters that
the writes found, each gets the key that it was promised. No promise takes a key from records that
still have it, or brings back a key that has a successor.
"""

from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import MATCH_KEY, RECORD, born_in
from matching.engine.frames import joinable, union
from matching.pipeline.job import Job
from matching.pipeline.records.index import Index
from matching.sources.memory import frame_of_table


@dataclass(frozen=True)
class Promised:
    """`claims` are as `former_keys.claims` gives them. Records still have the `held` keys."""

    claims: DataFrame
    count: int
    held: DataFrame

    def added_to(self, others: DataFrame) -> DataFrame:
        latest = self.claims.where("fresh").select(RECORD, F.col("key").alias("promised"))
        held = self.held.withColumn("is_held", F.lit(True))
        moved = "coalesce(promised != key, false)"
        others = (
            others.join(joinable(latest, self.count), RECORD, "left")
            .join(joinable(held, self.count), "key", "left")
            .selectExpr(
                RECORD,
                "key",
                "born",
                f"claims AND NOT ({moved} AND is_held IS NOT NULL) AS claims",
                f"native AND NOT {moved} AS native",
                f"fresh AND NOT {moved} AS fresh",
                "retired",
            )
        )
        # A record that was promised a key of its own has one row for it.
        flags = (F.max(name).alias(name) for name in ("claims", "native", "fresh", "retired"))
        return union([others, self.claims]).groupBy(RECORD, "key", "born").agg(*flags)

    def lapsed(self, heirs: DataFrame) -> DataFrame:
        """Out: old, new and changed, for each promised key whose heir takes another."""
        own = self.claims.where("claims AND NOT retired").select("key")
        ended = heirs.where("key != taken").join(own, "key", "left_semi")
        return ended.select("key", "taken", F.lit(True))


def promises_in(job: Job, index: Index, redirects: DataFrame | None) -> Promised | None:
    if not (job.before and job.arrival.live and (promises := job.arrival.live.promises)):
        return None
    latest = {one.record: one.key for one in promises}
    pairs = sorted({(one.record, one.key) for one in promises})
    rows = [{RECORD: one, "key": key, "fresh": latest[one] == key} for one, key in pairs]
    count, hold = len(rows), job.hold
    given = hold(frame_of_table(index.unweighed.sparkSession, pa.Table.from_pylist(rows)))

    stored = job.before.records.select(
        RECORD, F.col(MATCH_KEY).alias("key"), F.col(born_in(MATCH_KEY)).alias("born")
    )
    had = stored.join(joinable(given.select(RECORD), count), RECORD, "left_semi")
    keys = hold(union([given.select("key"), had.select("key")]).distinct())
    now = given.where("fresh").select(RECORD, F.col("key").alias("promised"))
    holders = stored.join(joinable(keys, 2 * count), "key", "left_semi")
    holders = index.deleted.mark(holders, "is_gone").join(joinable(now, count), RECORD, "left")
    stays = F.expr("NOT is_gone AND coalesce(promised = key, true)")
    published = hold(
        holders.groupBy("key").agg(F.min("born").alias("born"), F.max(stays).alias("is_held"))
    )

    claims = given.join(published, "key", "left")
    if redirects is None:
        claims = claims.withColumns({"retired": F.lit(False), "leads_on": F.lit(False)})
    else:
        ended = ("retired_key AS key", "true AS retired", "match_key IS NOT NULL AS leads_on")
        claims = claims.join(redirects.selectExpr(*ended), "key", "left")
    is_free = "NOT coalesce(is_held, false) AND NOT coalesce(leads_on, false)"
    claims = claims.selectExpr(
        RECORD,
        "key",
        f"coalesce(born, CAST({job.arrival.run_id} AS long)) AS born",
        f"{is_free} AS claims",
        "fresh AS native",
        "fresh",
        "coalesce(retired, false) AS retired",
    )
    return Promised(hold(claims), count, published.where("is_held").select("key"))
