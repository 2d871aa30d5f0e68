"""The part of the store that a run works again: whole components, and their links."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import COMPONENT, FROM_RUN, PENDING, PREFIX, RECORD
from matching.engine.frames import EVERYTHING, NOTHING, Hold, Selection, together, union
from matching.engine.sql import record_of
from matching.pipeline.components.clustering import as_scored
from matching.pipeline.pairs.scoring import FoundLinks
from matching.pipeline.pairs.workload import Workload
from matching.pipeline.records.index import Index
from matching.store.changes import Scope, in_scope
from matching.store.table_names import FINAL_LINKS, LINKS, NEAR_LINKS, RECORDS
from matching.store.tables import Snapshot, keyed_pairs

_LEFT_PENDING = f"{PREFIX}left_pending"
# Profile clustering needs the near links again.
_SCORED = (LINKS, NEAR_LINKS)


@dataclass(frozen=True)
class Affected:
    """`replaced` holds these records and the deleted ones; `unlinked` those whose links fell.

    `stored` has what the tables of records and links held of them, unless that is everything.
    """

    records: DataFrame
    links: DataFrame
    link_count: int
    replaced: Selection
    unlinked: Selection
    stored: Mapping[str, DataFrame]


def affected_components(
    index: Index,
    work: Workload,
    linked: FoundLinks,
    before: Snapshot | None,
    decided: DataFrame | None,
    everything: bool,
    hold: Hold,
) -> Affected:
    """`decided` has a column of the records that any decision ever named."""
    unlinked, stored = work.dirty | index.deleted, {}
    if everything or work.dirty.is_everything or not (before and index.stored):
        records, replaced = index.records, EVERYTHING
        known = [before.read(name) for name in _SCORED] if before else []
    else:
        touched = work.dirty | work.pending | work.reweighed
        for end in ("left", "right"):
            touched |= Selection.counted(linked.links.select(end), linked.count)
        touched |= NOTHING if decided is None else Selection.of(decided, hold)
        sources = [index.layers.pick(touched.keep), index.deleted_rows]
        labels = union(one.select(COMPONENT) for one in sources if one is not None)
        within = partial(Selection.of(labels.distinct(), hold).keep, key=COMPONENT)
        stored[RECORDS] = hold(index.stored.pick(within))
        records = hold(index.weighed(index.over(stored[RECORDS]).pick(within).drop(FROM_RUN)))
        replaced = Selection.counted(records.select(RECORD), records.count()) | index.deleted
        stored |= _stored_links(before, link_scope(replaced, unlinked), hold)
        known = [stored.get(name) for name in _SCORED]
    records = _with_pending(records, work)
    if not known or unlinked.is_everything:
        return Affected(records, linked.links, linked.count, replaced, unlinked, stored)
    pairs = union(keyed_pairs(one.drop(FROM_RUN)) for one in known if one is not None)
    kept = unlinked.drop(unlinked.drop(pairs, "left"), "right")
    if work.reweighed:
        for end in ("left", "right"):
            kept = work.reweighed.mark(kept, f"{end}_again", end)
        kept = kept.where("NOT (left_again AND right_again)").drop("left_again", "right_again")
    links = hold(union([as_scored(kept), linked.links]))
    return Affected(records, links, links.count(), replaced, unlinked, stored)


def link_scope(replaced: Selection, unlinked: Selection) -> Scope:
    """A link goes with its left record, unless the right one has lost all its links."""
    left, right = (
        record_of(F.col(f"{end}_source"), F.col(f"{end}_id")) for end in ("left", "right")
    )
    return [(replaced, left), (unlinked, right)]


def _stored_links(before: Snapshot, scope: Scope, hold: Hold) -> dict[str, DataFrame]:
    tables = {name: layers for name in (*_SCORED, FINAL_LINKS) if (layers := before.layers(name))}
    picked = (partial(hold, one.pick(partial(in_scope, scope))) for one in tables.values())
    return dict(zip(tables, together(*picked), strict=True))


def _with_pending(records: DataFrame, work: Workload) -> DataFrame:
    if work.settles_all:
        return records.withColumn(PENDING, F.lit(False))
    marked = work.pending.mark(records, _LEFT_PENDING)
    return marked.withColumn(PENDING, F.col(PENDING) | F.col(_LEFT_PENDING)).drop(_LEFT_PENDING)
