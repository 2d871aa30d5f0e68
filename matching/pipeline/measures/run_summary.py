"""A run's summary, from its outcome or from its row in the store."""

from typing import Any

from matching.code_stamp import STALE, upgrade_notices
from matching.engine.frames import together
from matching.pipeline.job import Job
from matching.pipeline.measures import statistics
from matching.pipeline.pairs.window_counts import name_windows
from matching.pipeline.survive import Outcome
from matching.policy.advice import absent_sources
from matching.policy.mapping import unmapped_columns
from matching.scoring.rules import CUT, NOTIFY
from matching.store import tables
from matching.store.review import open_links
from matching.store.summary import RunSummary
from matching.wording import counted

_NAMED_WINDOWS = 10
_WORRYING_INVALID = 0.2


def run_summary(job: Job, outcome: Outcome, events: dict[str, dict[str, int]]) -> RunSummary:
    link_tables = [
        outcome.tables[name]
        for name in (tables.LINKS, tables.FINAL_LINKS)
        if name in outcome.tables
    ]

    def of_links() -> tuple[list[dict[str, dict[str, int]]], int]:
        links = [statistics.link_figures(frame) for frame in link_tables]
        return links, _review_count(job, outcome) if {NOTIFY, CUT} & {*links[0]["actions"]} else 0

    records, (links, to_review) = together(
        lambda: statistics.record_figures(outcome.index.plan, outcome.tables[tables.RECORDS]),
        of_links,
    )
    passes, oversized = {}, []
    for linkage, found in zip(outcome.linkages, links, strict=True):
        matching, work, linked = linkage.matching, linkage.work, linkage.linked
        for name, count in work.window_counts.passes.items():
            passes[name] = {
                "windows": count.windows,
                "pairs": count.pairs,
                "scored": linked.scored[name],
                "oversized": count.oversized,
                "uncompared": count.uncompared,
                "links": found["passes"].get(name, 0),
            }
        if any(count.oversized for count in work.window_counts.passes.values()):
            oversized += name_windows(
                work.records,
                matching,
                work.window_counts.windows.where("oversized"),
                _NAMED_WINDOWS,
            )
    warnings = [*job.notices, *pass_warnings(passes), *_field_warnings(records)]
    warnings += _lacking_columns(job, outcome)
    warnings += outcome.index.warnings
    if job.last_run and STALE not in job.last_run.state.fingerprints.values():
        warnings += upgrade_notices(job.redo.upgraded_steps, job.redo.outdated_steps)
    unused = absent_sources(job.policy.settings, records["sources"])
    warnings += job.policy.document.describe(list(unused))
    records["fields"] = {
        name: counts for name, counts in records["fields"].items() if not name.startswith("@")
    }
    summary = RunSummary(
        job.arrival.run_id,
        changes=outcome.index.counts,
        pairs_scored=sum(one["scored"] for one in passes.values()),
        passes=passes,
        rules=links[0]["rules"],
        links=links[0]["actions"],
        to_review=to_review,
        left_out=job.left_out,
        live_writes=len(job.arrival.live.waiting) if job.arrival.live else 0,
        key_events=events.get("match_key", {}),
        warnings=warnings,
        oversized_windows=[(one.pass_name, one.key, one.records) for one in oversized],
        agreement=job.last_run.statistics.get("agreement", {}) if job.last_run else {},
        **records,
    )
    return job.checks.noted_in(summary) if job.checks else summary


def _review_count(job: Job, outcome: Outcome) -> int:
    after = tables.Snapshot(outcome.tables.get, job.policy, job.arrival.run_id)
    return open_links(after, job.decided).count()


def pass_warnings(passes: dict[str, dict[str, int]]) -> list[str]:
    return [
        f'Pass "{name}": {one["oversized"]:,} of its windows exceed max_window and were compared '
        f"as sorted neighbourhoods. That left {one['uncompared']:,} pairs uncompared, so matches "
        "may be missed. Narrow the window, or ignore a placeholder."
        for name, one in passes.items()
        if one["oversized"]
    ]


def _field_warnings(records: dict[str, Any]) -> list[str]:
    return [
        f'"{name.removeprefix("@")}": '
        + counted(counts["invalid"], "value is invalid and counts", "values are invalid and count")
        + " as blank. Check the field's type and its `valid` rule."
        for name, counts in records["fields"].items()
        if counts["invalid"] > _WORRYING_INVALID * (records["records"] - counts["blank"])
    ]


def _lacking_columns(job: Job, outcome: Outcome) -> list[str]:
    read = dict.fromkeys(
        reader.column for reader in outcome.index.plan.readers.values() if reader.column
    )
    inputs = job.arrival.inputs if outcome.index.changed else ()
    lacking = {
        one.label: unmapped_columns(job.policy.settings, one.name, one.frame.columns, read)
        for one in inputs
        if one.frame.columns
    }
    return [
        f"{label} has no column {', '.join(names)}: its records are blank there."
        for label, names in lacking.items()
        if names
    ]
