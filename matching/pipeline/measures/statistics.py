"""The figures of a run. They are stored, so they hold no record values."""

from collections import Counter, defaultdict
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, PENDING, PIVOT, RECORD, state_column
from matching.fields.spec import State
from matching.policy.plan import Plan
from matching.scoring.rules import MERGE
from matching.sources.intake import by_source


def record_figures(plan: Plan, records: DataFrame) -> dict[str, Any]:
    pivot, matched = f"{RECORD} = {PIVOT}", f"{CLUSTER_SIZE} > 1"
    sums = {
        "records": "true",
        "keys": pivot,
        "clusters": f"{pivot} AND {matched}",
        "matched": matched,
        "pending": PENDING,
    }
    states = {spec.name: state_column(spec.name) for spec in plan.preparation.fields}
    # A rollback counts the records of an earlier release, which prepared fewer fields.
    states = {field: name for field, name in states.items() if name in records.columns}
    for name in states.values():
        sums |= {
            f"{name}_{state.name}": f"{name} & {state.value} > 0"
            for state in (State.BLANK, State.INVALID)
        }
    totals = [f"count_if({condition}) AS {name}" for name, condition in sums.items()]
    totals += [f"{end}(if({matched}, {CLUSTER_SIZE}, NULL)) AS {end}" for end in ("min", "max")]
    sources = by_source(records, *map(F.expr, totals))

    def total(name: str) -> int:
        return sum(row[name] for row in sources.values())

    fields = {
        field: {"blank": total(f"{name}_BLANK"), "invalid": total(f"{name}_INVALID")}
        for field, name in states.items()
    }
    return {name: total(name) for name in ("records", "keys", "clusters", "matched", "pending")} | {
        "sources": {source: row["records"] for source, row in sources.items()},
        "smallest_cluster": min((row["min"] for row in sources.values() if row["min"]), default=0),
        "largest_cluster": max((row["max"] or 0 for row in sources.values()), default=0),
        "fields": fields,
    }


def link_figures(links: DataFrame) -> dict[str, dict[str, int]]:
    """All links by action, and those that merge by pass and by rule."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for first_pass, rule, action, count in (
        links.groupBy("pass", "rule", "action").count().collect()
    ):
        found["actions"][action] += count
        if action == MERGE and rule is not None:
            found["passes"][first_pass] += count
            found["rules"][rule] += count
    return {name: dict(sorted(found[name].items())) for name in ("actions", "passes", "rules")}


def event_figures(events: DataFrame) -> dict[str, dict[str, int]]:
    """For each key column, its events by kind."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for key, event, count in sorted(events.groupBy("key_column", "event").count().collect()):
        found[key][event] = count
    return dict(found)
