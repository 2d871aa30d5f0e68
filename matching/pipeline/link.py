"""The second stage: the links of the records that need them."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from matching.errors import LimitError, MatchlakeError
from matching.pipeline.components import second_key
from matching.pipeline.job import Job
from matching.pipeline.pairs import workload
from matching.pipeline.pairs.scoring import FoundLinks, score_windows
from matching.pipeline.pairs.window_names import name_windows
from matching.pipeline.pairs.workload import Workload
from matching.pipeline.plan import EXCLUSIVE, FULL
from matching.pipeline.records.index import Index
from matching.windows.passes import Matching


@dataclass(frozen=True)
class Linkage:
    """What was compared for one key, and the links that came of it."""

    matching: Matching
    work: Workload
    linked: FoundLinks


def link(job: Job, index: Index) -> Linkage:
    return _link(job, index.plan.main, _work(job, index), job.scope == EXCLUSIVE)


def link_within_clusters(job: Job, matching: Matching, clustered: DataFrame) -> Linkage:
    """The final pass, whose windows are the clusters."""
    members = second_key.clusters_as_windows(clustered)
    return _link(job, matching, workload.compare_all(members, matching, FULL, job.hold))


def _work(job: Job, index: Index) -> Workload:
    last, before = job.last_run, job.before
    if last and before and not index.changed.is_everything:
        if not (index.retyped or job.redo.all_links):
            pending, irregular = job.redo.pending_pairs, last.state.has_irregular_windows
            return workload.compare_changed(
                index, before.records, pending, irregular, job.scope, job.hold
            )
        if job.scope != FULL:
            raise MatchlakeError(
                "The policy's sources, fields, rules or passes, or a column's type, have changed, "
                "or a new year has changed a date with `past`, "
                "so the stored links no longer hold. Run once with --scope full."
            )
    return workload.compare_all(index.records, index.plan.main, job.scope, job.hold)


def _link(job: Job, matching: Matching, work: Workload, exclusive: bool = False) -> Linkage:
    counts, budget = work.window_counts, job.policy.settings.max_pairs
    if budget and counts.pairs > budget:
        name = max(counts.passes, key=lambda one: counts.passes[one].pairs)
        own = counts.windows.where(f"pass = {matching.pass_names.index(name)}")
        largest = ", ".join(
            f"{one.key[:40]} ({one.records:,} records)"
            for one in name_windows(work.records, matching, own, 3)
        )
        raise LimitError(
            f"The passes hold {counts.pairs:,} pairs, over the policy's max_pairs of {budget:,}. "
            f'Pass "{name}" has {counts.passes[name].pairs:,}; its largest windows are {largest}. '
            "Narrow its window, ignore a placeholder, or raise max_pairs."
        )
    all_are_fresh = work.dirty.is_everything and work.settles_all
    linked = score_windows(work.records, matching, counts, job.hold, exclusive, all_are_fresh)
    if work.again:
        linked += _link(job, matching, work.again).linked
    return Linkage(matching, work, linked)
