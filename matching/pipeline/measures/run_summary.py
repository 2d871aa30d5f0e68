"""A run's summary, from its outcome or from its row in the store."""

from functools import partial
from typing import Any

from matching.code_stamp import STALE, upgrade_notices
from matching.engine.frames import together
from matching.keys.events import CREATED
from matching.pipeline.job import Job
from matching.pipeline.measures import statistics
from matching.pipeline.measures.statistics import Tally
from matching.pipeline.pairs.window_counts import PassCount
from matching.pipeline.pairs.window_names import name_windows
from matching.pipeline.survive import Outcome
from matching.policy.advice import absent_sources
from matching.policy.mapping import unmapped_columns
from matching.store.summary import RunSummary
from matching.store.table_names import FINAL_LINKS, LINKS, REDIRECTS
from matching.wording import counted

_NAMED_WINDOWS = 10
_WORRYING_INVALID = 0.2


def tally_after(job: Job, outcome: Outcome) -> Tally:
    """The last run's counts, less the rows that this one replaces and with those that it writes."""
    count = partial(statistics.tally, outcome.index.plan)
    kept, old = job.last_run and job.last_run.state.tally, outcome.affected.stored
    if not (kept and old):
        return count(outcome.tables, job.decided)
    new = {name: change.rows for name, change in outcome.changes.items() if change}
    lost, gained = together(partial(count, old, None), partial(count, new, job.decided))
    # Every run resolves the decided records again, so it has counted all of their pairs.
    return statistics.summed((1, kept | {statistics.DECIDED: {}}), (-1, lost), (1, gained))


def run_summary(job: Job, outcome: Outcome, events: Tally, tally: Tally) -> RunSummary:
    records = statistics.record_figures(outcome.index.plan, tally)
    links = [statistics.link_figures(tally, name) for name in (LINKS, FINAL_LINKS)]
    passes, oversized = {}, []
    for linkage, found in zip(outcome.linkages, links, strict=False):
        matching, work, linked = linkage.matching, linkage.work, linkage.linked
        for name, count in work.window_counts.passes.items():
            again = work.again.window_counts.passes[name] if work.again else PassCount()
            passes[name] = {
                "windows": count.windows + again.windows,
                "pairs": count.pairs + again.pairs,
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
        left_out=job.left_out,
        live_writes=len(job.arrival.live.waiting) if job.arrival.live else 0,
        key_events=events.get("match_key", {}),
        returned_keys=_returned_keys(job, outcome) if CREATED in events.get("match_key", {}) else 0,
        warnings=warnings,
        oversized_windows=[(one.pass_name, one.key, one.records) for one in oversized],
        agreement=job.last_run.statistics.get("agreement", {}) if job.last_run else {},
        **records,
    )
    return job.checks.noted_in(summary) if job.checks else summary


def _returned_keys(job: Job, outcome: Outcome) -> int:
    heirs = outcome.keyed.heirs if job.before and job.before.read(REDIRECTS) else []
    return heirs[0].where("retired AND key = taken").count() if heirs else 0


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
