"""The third stage: the clusters of every component that the run touches."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from matching.pipeline.components import second_key
from matching.pipeline.components.affected import Affected, affected_components
from matching.pipeline.components.clustering import cluster_links
from matching.pipeline.job import Job
from matching.pipeline.link import Linkage, link_within_clusters
from matching.pipeline.match_keys import with_clusters
from matching.pipeline.records.index import Index


@dataclass(frozen=True)
class Clustered:
    """`records` are the affected ones, with their component, pivot and cluster size.

    After a final pass they have its pivot too, and `linkages` has that pass second.
    """

    affected: Affected
    records: DataFrame
    links: DataFrame
    final_links: DataFrame | None
    linkages: list[Linkage]


def resolve(job: Job, index: Index, linkage: Linkage) -> Clustered:
    plan, hold = index.plan, job.hold
    affected = affected_components(
        index,
        linkage.work,
        linkage.linked,
        job.before,
        job.ever_decided,
        index.reshaped or job.redo.all_clusters,
        hold,
    )
    resolved = cluster_links(
        affected.records,
        affected.links,
        affected.link_count,
        job.decided,
        plan.main.refinement,
        hold,
        job.resolver,
    )
    records = with_clusters(affected.records, resolved)
    if not plan.final:
        return Clustered(affected, records, resolved.links, None, [linkage])
    records = hold(records)
    final = link_within_clusters(job, plan.final, records)
    within = cluster_links(
        records,
        final.linked.links,
        final.linked.count,
        None,
        plan.final.refinement,
        hold,
        job.resolver,
    )
    records = second_key.with_final_pivots(records, within)
    return Clustered(affected, records, resolved.links, within.links, [linkage, final])
