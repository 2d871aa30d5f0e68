"""The keys that records have held, and which of those they may claim for their cluster.

A record claims the key that it has. It claims a retired key that it once had, if it followed that
key into its successor, or was deleted with it and is back. So when the cause of a merge or a
deletion is gone, the old key returns, and only ever to records that had it.
"""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from matching.columns import DIGEST, FROM_RUN, PREFIX, RECORD, TO_RUN, born_in
from matching.engine.frames import NOTHING, Hold, Selection, union
from matching.engine.sql import null
from matching.pipeline.pairs.pair_scores import other_side, score_pairs
from matching.scoring.in_windows import LinkRules
from matching.scoring.rules import MERGE

_OLD_DIGEST = f"{PREFIX}old_digest"


def claims(
    records: DataFrame, past: list[DataFrame], redirects: DataFrame | None, key: str
) -> DataFrame:
    """In: records with `key` as it was, and their past versions.

    Out: a row for each key that each record has or had: the record, key, born, and

        claims    whether the record may give it to its cluster
        native    whether it had the key from its own start or the key's, and not by a move
        fresh     whether it is the last key that the record had
        retired   whether no cluster has the key
    """
    named = [F.col(RECORD), F.col(key).alias("key"), F.col(born_in(key)).alias("born")]
    present = records.select(*named).where("key IS NOT NULL")
    if not (
        earlier := [one.select(*named, FROM_RUN, TO_RUN) for one in past if key in one.columns]
    ):
        flags = {"claims": True, "native": True, "fresh": True, "retired": False}
        return present.withColumns({name: F.lit(value) for name, value in flags.items()})
    versions = union([*earlier, present.withColumn("has", F.lit(True))])
    held = versions.groupBy(RECORD, "key", "born").agg(
        F.min(FROM_RUN).alias("first"),
        F.max(TO_RUN).alias("last"),
        (F.count("has") > 0).alias("has"),
    )
    if redirects is None:
        held = held.withColumns({"successor": null(), "retired": F.lit(False)})
    else:
        ended = redirects.selectExpr(
            "retired_key AS key", "match_key AS successor", "true AS retired"
        )
        held = held.join(ended, "key", "left").fillna(False, ["retired"])
    own = Window.partitionBy(RECORD)
    held = held.withColumns(
        {
            "present": F.max(F.when(F.col("has"), F.col("key"))).over(own),
            "start": F.min("first").over(own),
            "end": F.max("last").over(own),
        }
    )
    fresh = "(has OR (present IS NULL AND last = `end`))"
    followed, is_back = "coalesce(successor = present, false)", f"({fresh} AND successor IS NULL)"
    return held.selectExpr(
        RECORD,
        "key",
        "born",
        f"has OR (retired AND ({followed} OR {is_back})) AS claims",
        "coalesce(first, `end`, 0) <= greatest(born, start) AS native",
        f"{fresh} AS fresh",
        "retired",
    )


def strangers(added: DataFrame, past: list[DataFrame], linking: LinkRules, hold: Hold) -> Selection:
    """The added records that bear the id of a deleted one, and are someone else.

    A record is back if it is as it was, or if the rules would merge it with its last version.
    """
    versions = union(one.select(RECORD, F.col(DIGEST).alias(_OLD_DIGEST), TO_RUN) for one in past)
    lasts = (
        versions.join(added.select(RECORD, DIGEST), RECORD)
        .groupBy(RECORD)
        .agg(
            F.max(TO_RUN).alias(TO_RUN),
            F.max_by(F.col(_OLD_DIGEST) != F.col(DIGEST), TO_RUN).alias("differs"),
        )
    )
    changed = hold(lasts.where("differs").select(RECORD, TO_RUN))
    if changed.isEmpty():
        return NOTHING
    now = added.select(RECORD, *linking.columns)
    for one in (one for one in past if set(now.dtypes) <= set(one.dtypes)):
        then = one.select(RECORD, TO_RUN, *other_side(linking)).join(changed, [RECORD, TO_RUN])
        merged = score_pairs(now.join(then, RECORD), linking, [RECORD]).where(_merges(linking))
        changed = hold(changed.join(merged.select(RECORD), RECORD, "left_anti"))
    return Selection.of(changed.select(RECORD), hold)


def _merges(linking: LinkRules) -> Column:
    merging = [
        f"{number}:{place}"
        for number, rule in enumerate(linking.rules)
        for place, threshold in enumerate(rule.thresholds)
        if threshold.action == MERGE
    ]
    reached = F.concat_ws(":", F.col("rule").cast("string"), F.col("threshold").cast("string"))
    return reached.isin(merging) if merging else F.lit(False)
