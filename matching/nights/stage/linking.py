"""The second stage: the links of the records that need them."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from matching.clusters.stage import second_key
from matching.errors import LimitError, MatchlakeError
from matching.nights.code_stamp import SCORING
from matching.nights.stage import changed_records
from matching.nights.stage.changed_records import EXCLUSIVE, FULL, Workload
from matching.nights.stage.index import Index
from matching.nights.stage.job import Job
from matching.policy.plan import Matching
from matching.scoring.stage.link import Linked, score_windows
from matching.windows.stage.window_counts import name_windows


@dataclass(frozen=True)
class Linkage:
    """What was compared for one key, and the links that came of it."""

    matching: Matching
    work: Workload
    linked: Linked


def link(job: Job, index: Index) -> Linkage:
    return _link(job, index.plan.main, _work(job, index), job.scope == EXCLUSIVE)


def link_within_clusters(job: Job, matching: Matching, clustered: DataFrame) -> Linkage:
    """The final pass, whose windows are the clusters."""
    members = second_key.clusters_as_windows(clustered)
    return _link(job, matching, changed_records.compare_all(members, matching, FULL, job.hold))


def _work(job: Job, index: Index) -> Workload:
    last, before = job.last_run, job.before
    if last and before and not index.changed.is_everything:
        if not (index.retyped or job.has_changed("link") or SCORING in job.steps_to_redo):
            pending, irregular = bool(last.statistics["pending"]), last.state.has_irregular_windows
            return changed_records.compare_changed(
                index, before.records, pending, irregular, job.scope, job.hold
            )
        if job.scope != FULL:
            raise MatchlakeError(
                "The policy's sources, fields, rules or passes, or a column's type, have changed, "
                "or a new year has changed a date with `past`, "
                "so the stored links no longer hold. Run once with --scope full."
            )
    return changed_records.compare_all(index.records, index.plan.main, job.scope, job.hold)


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
    return Linkage(matching, work, linked)
