"""The figures of a run. They are stored, so they hold no record values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, MATCH_KEY, PENDING, PIVOT, RECORD, state_column
from matching.engine.frames import joinable, together
from matching.engine.sql import source_of
from matching.fields.spec import State
from matching.policy.plan import Plan
from matching.scoring.rules import MERGE
from matching.sources.intake import require_few_sources
from matching.store.review import doubtful
from matching.store.table_names import FINAL_LINKS, LINKS, RECORDS
from matching.store.tables import keyed_pairs

# Counts, in named groups. They add up over whole components, so a night counts only its own.
Tally = dict[str, dict[str, int]]

TALLIED = (RECORDS, LINKS, FINAL_LINKS)
DECIDED = "decided"
_STATES = {"blank": State.BLANK, "invalid": State.INVALID}


def tally(plan: Plan, tables: Mapping[str, DataFrame], decided: DataFrame | None) -> Tally:
    """In: those of `TALLIED` that the run has."""
    jobs: list[Callable[[], Any]] = [
        partial(_of_records, plan, tables[RECORDS]),
        partial(_to_review, tables[RECORDS], tables[LINKS], decided),
        *(partial(_of_links, name, tables[name]) for name in TALLIED[1:] if name in tables),
    ]
    return summed(*((1, one) for one in together(*jobs)))


def summed(*signed: tuple[int, Mapping[str, Mapping[str, int]]]) -> Tally:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for sign, one in signed:
        for group, counts in one.items():
            groups[group].update({name: sign * count for name, count in counts.items()})
    return {group: dict(sorted((+counts).items())) for group, counts in groups.items()}


def record_figures(plan: Plan, counted: Tally) -> dict[str, Any]:
    sources, totals = counted.get("sources", {}), counted.get("totals", {})
    require_few_sources(len(sources))
    sizes = {int(size): count for size, count in counted.get("sizes", {}).items() if size != "1"}
    return {
        "records": sum(sources.values()),
        "matched": sum(sizes.values()),
        **{name: totals.get(name, 0) for name in ("keys", "clusters", "pending")},
        "to_review": totals.get("doubtful", 0) - counted.get(DECIDED, {}).get("doubtful", 0),
        "sources": sources,
        "smallest_cluster": min(sizes, default=0),
        "largest_cluster": max(sizes, default=0),
        "fields": {
            spec.name: {state: counted.get(state, {}).get(spec.name, 0) for state in _STATES}
            for spec in plan.preparation.fields
        },
    }


def link_figures(counted: Tally, table: str = LINKS) -> Tally:
    """All links by action, and those that merge by pass and by rule."""
    return {name: counted.get(f"{table} {name}", {}) for name in ("actions", "passes", "rules")}


def _of_records(plan: Plan, records: DataFrame) -> dict[str, Counter[str]]:
    pivot = f"{RECORD} = {PIVOT}"
    totals = {"keys": pivot, "clusters": f"{pivot} AND {CLUSTER_SIZE} > 1", "pending": PENDING}
    conditions = {("totals", name): condition for name, condition in totals.items()}
    # A rollback counts the records of an earlier release, which prepared fewer fields.
    names = records.columns
    for field in (
        spec.name for spec in plan.preparation.fields if state_column(spec.name) in names
    ):
        for group, state in _STATES.items():
            conditions[group, field] = f"{state_column(field)} & {state.value} > 0"
    counts = (F.expr(f"count_if({one}) AS count_{n}") for n, one in enumerate(conditions.values()))
    grouped = records.groupBy(source_of().alias("source"), CLUSTER_SIZE)
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for source, size, count, *others in grouped.agg(F.count("*"), *counts).collect():
        found["sources"][source] += count
        found["sizes"][str(size)] += count
        for (group, name), other in zip(conditions, others, strict=True):
            found[group][name] += other
    return found


def _of_links(table: str, links: DataFrame) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for first, rule, action, count in links.groupBy("pass", "rule", "action").count().collect():
        found[f"{table} actions"][action] += count
        if action == MERGE and rule is not None:
            found[f"{table} passes"][first] += count
            found[f"{table} rules"][rule] += count
    return found


def _to_review(records: DataFrame, links: DataFrame, decided: DataFrame | None) -> Tally:
    pairs = doubtful(keyed_pairs(links)).select("left", "right")
    closed = (
        0 if decided is None else _apart(pairs.join(decided, pairs.columns, "left_semi"), records)
    )
    return {"totals": {"doubtful": _apart(pairs, records)}, DECIDED: {"doubtful": closed}}


def _apart(pairs: DataFrame, records: DataFrame) -> int:
    """A record that is not among these is of another component, and so of another cluster."""
    if not (count := pairs.count()):
        return 0
    ends = pairs.withColumn(RECORD, F.explode(F.array("left", "right")))
    keyed = records.select(RECORD, MATCH_KEY).join(joinable(ends, 2 * count), RECORD)
    return count - keyed.groupBy("left", "right", MATCH_KEY).count().where("count = 2").count()


def event_figures(events: DataFrame) -> dict[str, dict[str, int]]:
    """For each key column, its events by kind."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for key, event, count in sorted(events.groupBy("key_column", "event").count().collect()):
        found[key][event] = count
    return dict(found)
