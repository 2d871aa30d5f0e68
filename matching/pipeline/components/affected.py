"""The part of the store that a run works again: whole components, and their links."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import COMPONENT, PENDING, PREFIX, RECORD
from matching.engine.frames import EVERYTHING, NOTHING, Hold, Selection, union
from matching.pipeline.components.clustering import as_scored
from matching.pipeline.pairs.scoring import FoundLinks
from matching.pipeline.pairs.workload import Workload
from matching.pipeline.records.index import Index

_LEFT_PENDING = f"{PREFIX}left_pending"


@dataclass(frozen=True)
class Affected:
    """`replaced` holds these records and the deleted ones; `unlinked` those whose links fell."""

    records: DataFrame
    links: DataFrame
    link_count: int
    replaced: Selection
    unlinked: Selection


def affected_components(
    index: Index,
    work: Workload,
    linked: FoundLinks,
    stored_links: DataFrame | None,
    decided: DataFrame | None,
    everything: bool,
    hold: Hold,
) -> Affected:
    """`decided` has a column of the records that any decision ever named."""
    unlinked = work.dirty | index.deleted
    records, replaced = index.records, EVERYTHING
    if not (everything or work.dirty.is_everything):
        ends = linked.links.select(F.explode(F.array("left", "right")))
        touched = work.dirty | work.pending | Selection.counted(ends, 2 * linked.count)
        touched |= NOTHING if decided is None else Selection.of(decided, hold)
        sources = [
            touched.keep(index.unweighed),
            *([index.deleted_rows] if index.deleted_rows is not None else []),
        ]
        components = Selection.of(union(one.select(COMPONENT) for one in sources).distinct(), hold)
        records = hold(index.weighed(components.keep(index.unweighed, COMPONENT)))
        replaced = Selection.counted(records.select(RECORD), records.count()) | index.deleted
    records = _with_pending(records, work)
    if stored_links is None or unlinked.is_everything:
        return Affected(records, linked.links, linked.count, replaced, unlinked)
    kept = unlinked.drop(unlinked.drop(replaced.keep(stored_links, "left"), "left"), "right")
    links = hold(union([as_scored(kept), linked.links]))
    return Affected(records, links, links.count(), replaced, unlinked)


def _with_pending(records: DataFrame, work: Workload) -> DataFrame:
    if work.settles_all:
        return records.withColumn(PENDING, F.lit(False))
    marked = work.pending.mark(records, _LEFT_PENDING)
    return marked.withColumn(PENDING, F.col(PENDING) | F.col(_LEFT_PENDING)).drop(_LEFT_PENDING)
