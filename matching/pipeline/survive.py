"""The fifth stage: the affected clusters' golden records, and with them every table's change."""

from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import DEFAULT_SOURCE, FROM_RUN, MATCH_KEY, RECORD
from matching.engine.frames import Selection, together, union
from matching.pipeline import match_keys
from matching.pipeline.components.affected import Affected, link_scope
from matching.pipeline.golden_records.merging import golden_records
from matching.pipeline.identify import Keyed, deleted_keys
from matching.pipeline.job import Job
from matching.pipeline.link import Linkage
from matching.pipeline.records.index import Index
from matching.pipeline.resolve import Clustered
from matching.scoring.rules import NEAR
from matching.store import tables
from matching.store.changes import Change
from matching.store.table_names import (
    FINAL_LINKS,
    GOLDEN_RECORDS,
    LINKS,
    MATCH_KEYS,
    NEAR_LINKS,
    RECORDS,
)


@dataclass(frozen=True)
class Outcome:
    """`changes` are by table, None for one that the run has no use for; `tables` are whole."""

    index: Index
    affected: Affected
    keyed: Keyed
    linkages: list[Linkage]
    changes: dict[str, Change | None]
    tables: dict[str, DataFrame]
    events: DataFrame


def survive(job: Job, index: Index, clustered: Clustered, keyed: Keyed) -> Outcome:
    def stored(name: str) -> DataFrame | None:
        return job.before.read(name) if job.before else None

    affected = clustered.affected
    records = Change(keyed.indexed, [(affected.replaced, RECORD)], affected.stored.get(RECORDS))
    everyone = records.applied_to(stored(RECORDS))
    golden = _golden(job, index, affected, keyed, everyone)
    changes = {RECORDS: records, GOLDEN_RECORDS: golden, **_links(index, clustered)}
    whole = {name: one.applied_to(stored(name)) for name, one in changes.items() if one}
    whole[MATCH_KEYS], events = tables.match_keys(everyone), keyed.events
    if (before := stored(GOLDEN_RECORDS)) is not None:
        before = golden.replaced_in(before).drop(FROM_RUN)
        events = job.hold(
            match_keys.with_golden_events(events, before, golden.rows, job.arrival.run_id)
        )
    return Outcome(index, affected, keyed, clustered.linkages, changes, whole, events)


def _golden(
    job: Job, index: Index, affected: Affected, keyed: Keyed, everyone: DataFrame
) -> Change:
    """The rows are held, so that a rule which fails does so before any table is written."""
    sizes = index.source_sizes(job.last_run.statistics["sources"] if job.last_run else {})
    has_sources = bool(set(sizes) - {DEFAULT_SOURCE})
    golden = golden_records(job.policy, keyed.records, job.overrides, has_sources)
    if not job.before or affected.replaced.is_everything:
        return Change(job.hold(golden))
    if job.before.table(GOLDEN_RECORDS).columns != golden.columns:
        # The first record of a named source, or the last, changes every golden record's columns.
        return Change(job.hold(golden_records(job.policy, everyone, job.overrides, has_sources)))
    had = [keyed.records.select(match_keys.former(MATCH_KEY)), *deleted_keys(index, MATCH_KEY)]
    keys = Selection.counted(union(one.toDF("key") for one in had), affected.replaced.count)
    layers = job.before.layers(GOLDEN_RECORDS)
    assert layers
    rows = golden, layers.pick(partial(keys.keep, key="match_key"))
    golden, replaced = together(*(partial(job.hold, one) for one in rows))
    return Change(golden, [(keys, "match_key")], replaced)


def _links(index: Index, clustered: Clustered) -> dict[str, Change | None]:
    links, affected = clustered.links, clustered.affected
    scope = link_scope(affected.replaced, affected.unlinked)
    is_near = F.col("action") == NEAR
    pairs = {
        LINKS: links.where(~is_near),
        NEAR_LINKS: links.where(is_near) if index.plan.main.refinement.profile else None,
        FINAL_LINKS: clustered.final_links,
    }
    return {
        name: None
        if rows is None
        else Change(tables.public_pairs(rows), scope, affected.stored.get(name))
        for name, rows in pairs.items()
    }
