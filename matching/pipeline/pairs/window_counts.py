"""Counts every window before anything is scored: its records, its pairs, and what it needs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import RECORD
from matching.engine.frames import Hold, Selection, joinable
from matching.engine.grouping import map_groups, shuffled
from matching.engine.sql import count_where, source_of
from matching.pipeline.records.window_numbers import has_several, window_numbers
from matching.windows.layout import MAX_CLIQUE, matching_themselves
from matching.windows.passes import Matching

_MAX_NAMED_IRREGULAR = 100_000


@dataclass(frozen=True)
class PassCount:
    """`whole_pairs` are those of windows compared whole; `neighbours` the others' records."""

    windows: int = 0
    records: int = 0
    pairs: int = 0
    largest: int = 0
    oversized: int = 0
    uncompared: int = 0
    whole_pairs: int = 0
    neighbours: int = 0
    skipped: int = 0


@dataclass(frozen=True)
class WindowCounts:
    """`windows`: window, pass, size, fresh, pairs, oversized, skipped, crowded; a crowd counts as
    one. Windows of equal roster and lowest hold the same records.

    `crowds`: window, signature, leader, leader_fresh, and the rule, threshold and score by which
    its members match.
    """

    windows: DataFrame
    crowds: DataFrame | None
    passes: dict[str, PassCount]

    @property
    def pairs(self) -> int:
        return sum(one.pairs for one in self.passes.values())

    @property
    def is_regular(self) -> bool:
        """Whether every pair of every window is compared."""
        counts = self.passes.values()
        return self.crowds is None and not any(one.oversized or one.skipped for one in counts)

    @property
    def irregular(self) -> DataFrame:
        return self.windows.where("oversized OR crowded OR skipped").select("window")

    @property
    def unsettled(self) -> DataFrame:
        """The windows in which the fresh records alter which of the others are compared."""
        tipped = "skipped AND size - fresh <= most_records"
        return self.windows.where(f"oversized OR crowded OR ({tipped})").select("window")

    def irregular_numbers(self) -> np.ndarray | None:
        if self.is_regular:
            return np.zeros(0, np.int64)
        rows = self.irregular.limit(_MAX_NAMED_IRREGULAR + 1).collect()
        return (
            np.array([row["window"] for row in rows], np.int64)
            if len(rows) <= _MAX_NAMED_IRREGULAR
            else None
        )


def memberships(records: DataFrame, matching: Matching, *kept: str | Column) -> DataFrame:
    """Out: `kept`, pass and window; a row for each record in each of its windows."""
    positions = range(len(matching.pass_names))
    numbers = [window_numbers(records, position) for position in positions]
    if not any(has_several(records, position) for position in positions):
        placed = records.select(*kept, F.posexplode(F.array(*numbers)).alias("pass", "window"))
        return placed.where(F.col("window").isNotNull())
    lists = [one if has_several(records, n) else F.array(one) for n, one in enumerate(numbers)]
    placed = records.select(*kept, F.posexplode(F.array(*lists)).alias("pass", "windows"))
    return (
        placed.withColumn("window", F.explode("windows"))
        .drop("windows")
        .where(F.col("window").isNotNull())
    )


def signature(matching: Matching) -> Column:
    """Equal for records that no rule or guard can tell apart."""
    names = matching.identifying_columns
    values = [F.coalesce(F.col(name).cast("string"), F.lit("")) for name in names]
    if matching.refinement.duplicate_free:
        values.append(source_of())
    return F.sha2(F.concat_ws("\x00", *values), 256)


def count_windows(
    records: DataFrame, matching: Matching, hold: Hold, exclusive: bool = False
) -> WindowCounts:
    """In: prepared records with `fresh`. Only windows that hold a fresh record are counted."""
    hashed = records.withColumn("member", F.xxhash64(RECORD))
    # Most windows have one record, so counting before the shuffle would save nothing.
    members = shuffled(memberships(hashed, matching, "fresh", "member"), "window")
    sizes = members.groupBy("window", "pass").agg(
        F.count("*").alias("size"),
        count_where(F.col("fresh")).alias("fresh"),
        F.bit_xor("member").alias("roster"),
        F.min("member").alias("lowest"),
    )
    sizes = hold(_with_limits(sizes.where("size > 1 AND fresh > 0"), matching))
    window_counts = _window_counts(
        sizes.withColumn("crowded", F.lit(False)), None, matching, exclusive
    )
    if all(one.largest <= MAX_CLIQUE for one in window_counts.passes.values()):
        return window_counts
    most_large = sum(one.records for one in window_counts.passes.values()) // MAX_CLIQUE
    large = Selection.counted(
        sizes.where(f"size > {MAX_CLIQUE} AND NOT skipped").select("window"), most_large
    )
    crowds = _crowds(records, large, matching, hold)
    if crowds is None:
        return window_counts
    followers = crowds.groupBy("window").agg(
        F.sum(F.col("members") - 1).alias("followers"),
        F.sum(F.col("fresh_members") - F.col("leader_fresh").cast("int")).alias("fresh_followers"),
    )
    reduced = sizes.join(joinable(followers, most_large), "window", "left").selectExpr(
        "window",
        "pass",
        "roster",
        "lowest",
        "most_records",
        "skipped",
        "size - coalesce(followers, 0) AS size",
        "fresh - coalesce(fresh_followers, 0) AS fresh",
        "followers IS NOT NULL AS crowded",
    )
    return _window_counts(hold(reduced), crowds, matching, exclusive)


def _with_limits(sizes: DataFrame, matching: Matching) -> DataFrame:
    most = F.expr(f"get(array({', '.join(map(str, matching.max_windows))}), pass)")
    skips = F.col("pass").isin(list(matching.skipping)) if matching.skipping else F.lit(False)
    return sizes.withColumns({"most_records": most, "skipped": skips & (F.col("size") > most)})


def _window_counts(
    sizes: DataFrame, crowds: DataFrame | None, matching: Matching, exclusive: bool
) -> WindowCounts:
    near = matching.linking.neighbours
    across = "fresh * (size - fresh)"
    every = across if exclusive else f"{across} + fresh * (fresh - 1) DIV 2"
    reach = f"least({near}, size - 1)"
    neighbouring = f"{reach} * size - {reach} * ({reach} + 1) DIV 2"
    windows = sizes.selectExpr(
        "*",
        "size > most_records AND NOT skipped AS oversized",
        f"if(skipped, 0, {every}) AS possible",
        f"least({every}, {neighbouring}, 2 * {near} * fresh) AS nearby",
    ).selectExpr("*", "if(oversized, nearby, possible) AS pairs")
    totals = [
        "count(*)",
        "sum(size)",
        "sum(pairs)",
        "max(if(skipped, 0, size))",
        "count_if(oversized)",
        "sum(possible - pairs)",
        "sum(if(oversized, 0, pairs))",
        "sum(if(oversized AND pairs > 0, size, 0))",
        "count_if(skipped)",
    ]
    found = {
        row[0]: PassCount(*row[1:])
        for row in windows.groupBy("pass").agg(*map(F.expr, totals)).collect()
    }
    return WindowCounts(
        windows,
        crowds,
        {name: found.get(n, PassCount()) for n, name in enumerate(matching.pass_names)},
    )


def _crowds(
    records: DataFrame, large: Selection, matching: Matching, hold: Hold
) -> DataFrame | None:
    linking = matching.linking
    # By their keys first, or every value would be copied once for each pass.
    inside = large.keep(memberships(records, matching, RECORD), "window")
    records = hold(Selection.of(inside.select(RECORD).distinct(), hold).keep(records))
    members = large.keep(memberships(records, matching, "*"), "window")
    signed = members.select(
        "window", "pass", "fresh", RECORD, signature(matching).alias("signature")
    )
    counts = signed.groupBy("window", "pass", "signature").agg(
        F.count("*").alias("members"), count_where(F.col("fresh")).alias("fresh_members")
    )
    identical = hold(counts.where(F.col("members") > MAX_CLIQUE))
    if not (found := identical.count()):
        return None
    keys = ["window", "pass", "signature"]
    inside = members.withColumn("signature", signature(matching)).join(
        joinable(identical, found), keys
    )
    first = F.min(
        F.struct(
            F.col(RECORD).alias("leader"), F.col("fresh").alias("leader_fresh"), *linking.columns
        )
    )
    leaders = (
        inside.groupBy(*keys, "members", "fresh_members")
        .agg(first.alias("first"))
        .select("*", "first.*")
    )
    kept = [*keys, "members", "fresh_members", "leader", "leader_fresh"]
    kinds = T.StructType([leaders.schema[name] for name in kept])
    kinds.add("rule", "integer").add("threshold", "integer").add("score", "double")

    def standing(rows: pa.Table) -> pa.Table:
        return matching_themselves(linking, rows).select(kinds.names)

    crowds = hold(map_groups(leaders.drop("first"), "window", standing, kinds))
    return None if crowds.isEmpty() else crowds
