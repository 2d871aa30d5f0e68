"""From links to clusters: components, then profile clustering, guards and decisions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from matching.clusters.guards import DECISION
from matching.clusters.refinement import APART, TOGETHER, Refinement, refine
from matching.clusters.stage.components import components
from matching.columns import RECORD
from matching.engines.frames import Hold, joinable, union, whole_groups
from matching.engines.sql import CLUSTER_SIZE, COMPONENT, PIVOT
from matching.scoring.rules import MERGE

_REFINED = pa.schema(
    [(name, pa.string()) for name in ("left", "right", "component", "action", "reason")]
)


@dataclass(frozen=True)
class Resolved:
    """`clusters`: record key, component, pivot and cluster size, of `count` linked records."""

    clusters: DataFrame
    count: int
    links: DataFrame


def resolve(
    records: DataFrame,
    links: DataFrame,
    count: int,
    decided: DataFrame | None,
    refinement: Refinement,
    hold: Hold,
    resolver: str,
) -> Resolved:
    """In: whole components and their `count` links; stewards' pairs (left, right, action)."""
    edges = links.where(_is_edge(refinement)).select("left", "right", "rule", "score", "action")
    if decided is not None:
        decided = hold(_between(decided, records))
        edges, count = union([edges, decided]), count + decided.count()
    found = components(edges.where(F.col("action") != APART), count, hold, resolver)
    linked = found.count()
    clusters = found.selectExpr(
        f"record AS {RECORD}", f"component AS {COMPONENT}", f"component AS {PIVOT}"
    )
    if refinement.is_needed or decided is not None:
        refined = hold(_refine(records, found, linked, edges, refinement))
        members = refined.where("action IS NULL")
        clusters = members.selectExpr(
            f"left AS {RECORD}", f"component AS {COMPONENT}", f"right AS {PIVOT}"
        )
        changes = refined.where("action IS NOT NULL").drop("component")
        links = _amended(links, joinable(changes, changes.count()), "left")
    if decided is not None:
        forced = decided.where(F.col("action") == TOGETHER)
        links = _amended(
            links, forced.select("left", "right", F.lit(MERGE), F.lit(DECISION)), "full"
        )
    size = F.count("*").over(Window.partitionBy(PIVOT))
    return Resolved(clusters.withColumn(CLUSTER_SIZE, size), linked, links)


def as_scored(links: DataFrame) -> DataFrame:
    """Links as their rules gave them, before clustering had its say."""
    scored = links.where(F.col("scored_action").isNotNull())
    return scored.withColumns(
        {"action": F.col("scored_action"), "reason": F.lit(None).cast("string")}
    )


def _is_edge(refinement: Refinement) -> Column:
    merges = F.col("action") == MERGE
    if profile := refinement.profile:
        return merges | (
            (F.col("rule") == profile.rule.name) & (F.col("score") >= profile.plausible_at)
        )
    return merges


def _between(pairs: DataFrame, records: DataFrame) -> DataFrame:
    for end in ("left", "right"):
        pairs = records.select(F.col(RECORD).alias(end)).join(F.broadcast(pairs), end)
    return pairs


def _amended(links: DataFrame, changes: DataFrame, how: str) -> DataFrame:
    joined = links.join(
        changes.toDF("left", "right", "new_action", "new_reason"), ["left", "right"], how
    )
    amended = {name: F.coalesce(f"new_{name}", name) for name in ("action", "reason")}
    return joined.withColumns(amended).select(*links.columns)


def _refine(
    records: DataFrame, found: DataFrame, linked: int, edges: DataFrame, refinement: Refinement
) -> DataFrame:
    """Rows for records (left, its pivot as right, component) and changed links (with action)."""

    def of(name: str, alias: str = "component") -> DataFrame:
        return joinable(found.toDF(name, alias), linked)

    members = records.select(RECORD, *refinement.columns).join(of(RECORD), RECORD)
    inside = edges.join(of("left"), "left")

    def by_component(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in whole_groups(batches, "component"):
            own = table.filter(pc.is_valid(table[RECORD])).sort_by(RECORD)
            # A steward's "apart" may name a record of another component, where it is kept anyway.
            links = table.filter(pc.is_in(table["right"], own[RECORD].combine_chunks()))
            pivots, changes = refine(refinement, own, links)
            rows = pa.table(
                {"left": pivots["record"], "right": pivots["pivot"], "component": own["component"]}
            )
            yield from pa.concat_tables(
                [_REFINED.empty_table(), rows, changes], promote_options="default"
            ).to_batches()

    grouped = union([members, inside]).repartition("component").sortWithinPartitions("component")
    return grouped.mapInArrow(
        by_component, ", ".join(f"`{name}` string" for name in _REFINED.names)
    )
