"""Ships each record to its windows, scores the pairs there, and unites the links of all passes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from matching.columns import RECORD, window_column
from matching.engines.frames import Hold, joinable, union, whole_groups
from matching.engines.sql import null
from matching.policy.plan import Matching
from matching.scoring.in_windows import LINKS, Linking, WindowScorer
from matching.windows.stage.layout import lay_out
from matching.windows.stage.window_counts import Survey, memberships, signature, window_numbers


@dataclass(frozen=True)
class Linked:
    """`links`: left, right, pass, rule, threshold, score, scored_action, action, reason."""

    links: DataFrame
    count: int
    scored: dict[str, int]


def link(
    records: DataFrame, matching: Matching, survey: Survey, hold: Hold, exclusive: bool = False
) -> Linked:
    """In: prepared records with `fresh`. Out: the links that have a fresh record."""
    linking = matching.linking
    numbers = [
        window_numbers(records, n).alias(window_column(n)) for n in range(len(linking.passes))
    ]
    guarded = [
        name for name in matching.refinement.conflicts.values() if name not in linking.columns
    ]
    members = memberships(records, matching, RECORD, "fresh", *linking.columns, *guarded, *numbers)
    found = []
    if survey.crowds is not None:
        members, followers = _without_followers(members, matching, survey, exclusive)
        found.append(followers)
    irregular = survey.irregular_numbers()
    for laid_out in lay_out(members.drop(*guarded), linking, survey):
        found.append(_score(laid_out, linking, irregular, exclusive))
    best = hold(_strongest(union(found), linking))
    # Tasks report their counts in rows that have no left record.
    counts = best.groupBy(F.when(F.col("left").isNull(), F.col("pass")).alias("pass"))
    totals = {row[0]: row[1] for row in counts.agg(F.sum(F.coalesce("scored", F.lit(1)))).collect()}
    scored = {name: int(totals.get(n, 0)) for n, name in enumerate(matching.pass_names)}
    return Linked(
        _named(best.where(F.col("left").isNotNull()), matching), int(totals.get(None, 0)), scored
    )


def _without_followers(
    members: DataFrame, matching: Matching, survey: Survey, exclusive: bool
) -> tuple[DataFrame, DataFrame]:
    """A crowd's leader stays in the window; the others are linked to it and leave."""
    assert survey.crowds is not None
    crowds = survey.crowds.select(
        "window", "signature", "leader", "leader_fresh", "rule", "threshold", "score"
    )
    signed = members.withColumn("signature", signature(matching))
    joined = signed.join(joinable(crowds, crowds.count()), ["window", "signature"], "left")
    follows = F.coalesce(F.col("leader") != F.col(RECORD), F.lit(False))
    in_scope = "fresh != leader_fresh" if exclusive else "fresh OR leader_fresh"
    links = (
        joined.where(follows)
        .where(in_scope)
        .selectExpr("leader AS left", f"{RECORD} AS right", *LINKS.names[2:])
    )
    return joined.where(~follows).select(*members.columns), links


def _score(
    laid_out: DataFrame, linking: Linking, irregular: np.ndarray | None, exclusive: bool
) -> DataFrame:
    def score(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        scored = np.zeros(len(linking.passes), np.int64)
        for table in whole_groups(batches, "unit"):
            scorer = WindowScorer(linking, table, irregular, exclusive)
            yield from scorer.links()
            scored += scorer.scored
        counts = [
            {"right": str(n), "pass": n, "score": float(count)} for n, count in enumerate(scored)
        ]
        yield pa.RecordBatch.from_pylist(counts, LINKS)

    return laid_out.mapInArrow(score, from_arrow_schema(LINKS))


def _of_threshold(linking: Linking, attribute: str) -> Column:
    by_rule = [
        F.array(*(F.lit(getattr(one, attribute)) for one in rule.thresholds))
        for rule in linking.rules
    ]
    return F.get(F.get(F.array(*by_rule), F.col("rule")), F.col("threshold"))


def _strongest(links: DataFrame, linking: Linking) -> DataFrame:
    """One row for a pair: the strongest action, the higher score, the earlier rule and pass."""
    strength = _of_threshold(linking, "strength")
    best = F.min(F.struct(strength, -F.col("score"), "rule", "threshold", "score"))
    passes = len(linking.passes)
    return (
        links.groupBy("left", "right")
        .agg(
            best.alias("best"),
            (F.min(F.coalesce(strength, F.lit(0)) * passes + F.col("pass")) % passes).alias("pass"),
            F.sum(F.when(F.col("left").isNull(), F.col("score"))).alias("scored"),
        )
        .select("left", "right", "pass", "best.rule", "best.threshold", "best.score", "scored")
    )


def _named(links: DataFrame, matching: Matching) -> DataFrame:
    linking = matching.linking
    action = _of_threshold(linking, "action")
    return links.select(
        "left",
        "right",
        F.array(*map(F.lit, matching.pass_names))[F.col("pass")].alias("pass"),
        F.get(F.array(*(F.lit(rule.name) for rule in linking.rules)), F.col("rule")).alias("rule"),
        "score",
        action.alias("action"),
        _of_threshold(linking, "name").alias("threshold"),
        action.alias("scored_action"),
        null().alias("reason"),
    )
