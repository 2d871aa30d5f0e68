"""Ships each record to its windows, scores the pairs there, and unites the links of all passes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from matching.kernels.columns import RECORD, window_column
from matching.kernels.windows import LINKS, Linking, WindowScorer
from matching.policy.plan import Matching
from matching.stages.frames import Hold, joinable, union, whole_groups
from matching.stages.sql import null
from matching.stages.survey import Survey, memberships, signature, window_numbers

_PAIRS_OF_A_STRIP = 3_000_000
_MOST_STRIPS = 64
_RECORDS_OF_A_STRETCH = 5_000
_PAIRS_OF_A_TASK = 5_000_000
_RECORDS_OF_A_TASK = 250_000
# A neighbourhood's pairs are scored one by one, which costs about so many cells of a matrix.
_NEIGHBOUR_COST = 10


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
    found.append(
        _score(_lay_out(members.drop(*guarded), linking, survey), linking, survey, exclusive)
    )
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


def _lay_out(members: DataFrame, linking: Linking, survey: Survey) -> DataFrame:
    """Adds what `WindowScorer` needs: unit, order, probes and neighbourhood."""
    counts = survey.passes.values()
    windows = sum(one.windows for one in counts)
    compared = survey.windows.where("pairs > 0")
    strips = F.least(F.ceil(F.col("pairs") / _PAIRS_OF_A_STRIP), F.lit(_MOST_STRIPS)).cast("int")
    regular = compared.where("NOT oversized").select("window", strips.alias("strips"))
    laid = [_strips(members.join(joinable(regular, windows), "window"))]
    if oversized := sum(one.oversized for one in counts):
        huge = compared.where("oversized").select("window")
        laid.append(_stretches(members.join(joinable(huge, oversized), "window"), linking))
    work = sum(one.pairs * (_NEIGHBOUR_COST if one.oversized else 1) for one in counts)
    tasks = max(
        1,
        ceil(work / _PAIRS_OF_A_TASK),
        ceil(sum(one.records for one in counts) / _RECORDS_OF_A_TASK),
    )
    return (
        union(laid).repartition(tasks, "unit").sortWithinPartitions("unit", "order").drop("order")
    )


def _strips(members: DataFrame) -> DataFrame:
    """A big window goes whole to several tasks, and each probes from its own share of records."""
    lane = f"if(strips = 1, 0, pmod(hash({RECORD}), strips))"
    return (
        members.selectExpr("*", f"{lane} AS lane", "explode(sequence(0, strips - 1)) AS strip")
        .where("lane >= strip OR NOT fresh")
        .selectExpr(
            "*",
            "xxhash64(window, strip) AS unit",
            f"if(fresh, lane, {_MOST_STRIPS}) AS order",
            "fresh AND lane = strip AS probes",
            "false AS neighbourhood",
        )
        .drop("strips", "strip", "lane")
    )


def _stretches(members: DataFrame, linking: Linking) -> DataFrame:
    """An oversized window, sorted and cut up; each stretch also gets the start of the next."""
    order = [F.asc_nulls_last(name) for name in (*linking.value_columns, RECORD)]
    ranked = members.withColumn(
        "order", F.row_number().over(Window.partitionBy("window").orderBy(*order)) - 1
    )
    own = f"order DIV {_RECORDS_OF_A_STRETCH}"
    earliest = f"greatest(order - {linking.neighbours}, 0) DIV {_RECORDS_OF_A_STRETCH}"
    return (
        ranked.selectExpr("*", f"explode(sequence({earliest}, {own})) AS stretch")
        .selectExpr(
            "*",
            "xxhash64(window, stretch) AS unit",
            f"stretch = {own} AS probes",
            "true AS neighbourhood",
        )
        .drop("stretch")
    )


def _score(laid_out: DataFrame, linking: Linking, survey: Survey, exclusive: bool) -> DataFrame:
    irregular = survey.irregular_numbers()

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
