"""The order of the stages. The first run is a nightly run against an empty store."""

from dataclasses import dataclass, field

from pyspark.sql import DataFrame

from matching.clusters.stage import second_key
from matching.clusters.stage.resolve import resolve
from matching.engines.frames import Hold
from matching.engines.sql import FINAL_KEY, MATCH_KEY, born_in
from matching.errors import LimitError, MatchlakeError
from matching.keys.stage import identify, with_clusters
from matching.nights.code_stamp import SCORING, code_stamps, outdated_steps
from matching.nights.stage import changed_records, splicing
from matching.nights.stage.affected_components import Rework, choose_rework
from matching.nights.stage.changed_records import EXCLUSIVE, FULL, Work
from matching.nights.stage.index import Arrival, Index, Stored, first_index, next_index
from matching.policy.loading import Policy
from matching.policy.plan import Matching
from matching.scoring.stage.link import Linked, link
from matching.store.runs import Run
from matching.store.summary import Stopwatch
from matching.store.tables import Snapshot
from matching.windows.stage.window_counts import name_windows


@dataclass(frozen=True)
class Job:
    """`decided` has the stewards' standing pairs; `ever_decided` all records they ever named."""

    policy: Policy
    arrival: Arrival
    hold: Hold
    last_run: Run | None = None
    before: Snapshot | None = None
    decided: DataFrame | None = None
    ever_decided: DataFrame | None = None
    decisions_seen: int = 0
    scope: str = FULL
    resolver: str = "auto"
    clock: Stopwatch = field(default_factory=Stopwatch)

    def has_changed(self, stage: str) -> bool:
        """Whether the policy's say in a stage differs from that of the last run."""
        return (
            not self.last_run
            or self.last_run.state.fingerprints[stage] != self.policy.stage_fingerprints()[stage]
        )

    @property
    def steps_to_redo(self) -> set[str]:
        """The steps that other code did, and that this run therefore does again."""
        stored = self.last_run.state.fingerprints if self.last_run else code_stamps()
        return outdated_steps(stored) - self.steps_left_outdated

    @property
    def steps_left_outdated(self) -> set[str]:
        """A narrow scope may not compare stored records with each other, even after an upgrade."""
        if not self.last_run or self.scope == FULL:
            return set()
        return outdated_steps(self.last_run.state.fingerprints) & {SCORING}


@dataclass(frozen=True)
class Outcome:
    index: Index
    rework: Rework
    reworked: DataFrame
    linking: list[tuple[Matching, Work, Linked]]
    tables: dict[str, DataFrame]
    events: DataFrame


def compute(job: Job) -> Outcome | None:
    """Every table as it will stand after this run; None if nothing would change."""
    hold, clock, run_id = job.hold, job.clock, job.arrival.run_id
    with clock.stage("prepare"):
        index = _index(job)
        plan = index.plan
        new_policy = any(map(job.has_changed, ("link", "resolve", "survive")))
        everything = index.reshaped or new_policy or bool(job.steps_to_redo)
        if not (everything or index.changed or index.deleted or _has_unfinished_work(job)):
            return None
    with clock.stage("link"):
        work = _work(job, index)
        linking = [(plan.main, work, linked := _link(job, plan.main, work, job.scope == EXCLUSIVE))]
    with clock.stage("resolve"):
        stored_links = splicing.all_links(job.before) if job.before else None
        rework = choose_rework(
            index, work, linked, stored_links, job.ever_decided, everything, hold
        )
        resolved = resolve(
            rework.records,
            rework.links,
            rework.link_count,
            job.decided,
            plan.main.refinement,
            hold,
            job.resolver,
        )
    with clock.stage("identify"):
        keyed = hold(identify(with_clusters(rework.records, resolved), MATCH_KEY, run_id, hold))
        final_links = None
        if plan.final:
            work = changed_records.all_work(
                second_key.clusters_as_windows(keyed), plan.final, FULL, hold
            )
            linking.append((plan.final, work, linked := _link(job, plan.final, work)))
            within = resolve(
                keyed, linked.links, linked.count, None, plan.final.refinement, hold, job.resolver
            )
            keyed = hold(
                identify(
                    second_key.with_final_pivots(keyed, within),
                    FINAL_KEY,
                    run_id,
                    hold,
                    second_key.FINAL_PIVOT,
                )
            )
            final_links = within.links
        else:
            keyed = keyed.drop(FINAL_KEY, born_in(FINAL_KEY))
        events = splicing.run_events(index, keyed, run_id, hold)
        tables = splicing.result_tables(
            job.policy, index, rework, keyed, resolved.links, final_links, job.before, hold
        )
    return Outcome(index, rework, splicing.indexed(keyed), linking, tables, events)


def _index(job: Job) -> Index:
    last, before = job.last_run, job.before
    if not (last and before) or (job.arrival.inputs and not last.statistics["records"]):
        return first_index(job.policy, job.arrival, job.hold)
    stored = Stored(
        before.records,
        last.statistics["sources"],
        last.state.conventions,
        last.state.fingerprints["prepare"],
    )
    return next_index(job.policy, job.arrival, stored, job.hold)


def _has_unfinished_work(job: Job) -> bool:
    assert job.last_run
    pending = job.last_run.statistics["pending"] and job.scope == FULL
    return bool(pending or job.decisions_seen != job.last_run.state.decisions_seen)


def _work(job: Job, index: Index) -> Work:
    last, before = job.last_run, job.before
    if last and before and not index.changed.is_everything:
        if not (index.retyped or job.has_changed("link") or SCORING in job.steps_to_redo):
            pending, irregular = bool(last.statistics["pending"]), last.state.has_irregular_windows
            return changed_records.nights_work(
                index, before.records, pending, irregular, job.scope, job.hold
            )
        if job.scope != FULL:
            raise MatchlakeError(
                "The policy's sources, fields, rules or passes, or a column's type, have changed, "
                "so the stored links no longer hold. Run once with --scope full."
            )
    return changed_records.all_work(index.records, index.plan.main, job.scope, job.hold)


def _link(job: Job, matching: Matching, work: Work, exclusive: bool = False) -> Linked:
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
    return link(work.records, matching, counts, job.hold, exclusive)
