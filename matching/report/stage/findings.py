"""All that a run's report shows, worked out from its tables and those of the run before."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, MATCH_KEY, PIVOT, RECORD
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import together
from matching.errors import MatchlakeError
from matching.labels.stage.auditing import latest_audit
from matching.lookup.stage.shapes import as_texts, clustered_links, review_queue
from matching.outputs.explanation import link_of
from matching.pipeline.job import ship_functions
from matching.profiling.stage.profile import profile_prepared, readable_predecessor
from matching.report.graphs import cluster_graph
from matching.report.page import SETTLED, Figures, Findings
from matching.report.stage.contributions import Contributions, contributions
from matching.scoring.rules import MERGE, NEAR, NOTIFY
from matching.store.decisions import pairs_decided_by
from matching.store.publishing import snapshot_of
from matching.store.runs import Run, find_run, read_runs
from matching.store.summary import RunSummary, summary_of
from matching.store.tables import Snapshot
from matching.store.trends import trends

_LARGEST = 3
_RECORDS_DRAWN = 40
_LINKS_FETCHED = 1000
_SIZE_LIMITS = (1, 2, 3, 4, 5, 10, 20, 100, 1000)
_NOTHING = {"links": 0, "only": 0, "matched": 0, "clusters": 0, "least": None, "greatest": None}


def findings(tables: DeltaTables, run_id: int | None, values: bool) -> Findings:
    run = find_run(tables, run_id)
    snapshot, summary = snapshot_of(tables, run), summary_of(run)
    ship_functions(snapshot.policy)
    history = [summary_of(one) for one in reversed(read_runs(tables)) if one.run_id <= run.run_id]
    previous = history[-2] if len(history) > 1 else None
    earlier = readable_predecessor(tables, run)
    before = _snapshot_if_usable(tables, earlier)
    queue = review_queue(snapshot, pairs_decided_by(tables, run))
    # In turn, as each of these holds most of the records in memory.
    profile = profile_prepared(snapshot.policy, snapshot.records, tables, earlier)
    made, made_before = contributions(snapshot), contributions(before) if before else None
    scores, sizes, largest, review, review_before = together(
        lambda: _scores(snapshot, queue),
        lambda: _sizes(snapshot),
        lambda: _largest(snapshot),
        queue.count,
        lambda: (
            earlier and before and review_queue(before, pairs_decided_by(tables, earlier)).count()
        ),
    )
    drawn = _drawings(snapshot, [*largest, *made.weakest], values)
    return Findings(
        summary,
        previous,
        run.policy_fingerprint,
        values,
        profile,
        scores,
        _by_name(snapshot, summary, made),
        _by_name(before, previous, made_before) if before and previous and made_before else {},
        sizes,
        [drawn[key] for key in largest],
        [drawn[key] for key in made.weakest],
        review,
        review_before,
        latest_audit(tables, run.run_id),
        [one for one in trends(history) if len(one.values) > 1],
    )


def _snapshot_if_usable(tables: DeltaTables, run: Run | None) -> Snapshot | None:
    if run is None:
        return None
    try:
        snapshot = snapshot_of(tables, run)
    except MatchlakeError:
        return None  # Its policy names a function that has gone since.
    ship_functions(snapshot.policy)
    return snapshot


def _by_name(
    snapshot: Snapshot, run: RunSummary, made: Contributions
) -> dict[tuple[str, str], Figures]:
    names = [("pass", name) for name in snapshot.plan.main.pass_names]
    names += [("rule", rule.name) for rule in snapshot.plan.rules]
    used = {rule.name for rule in snapshot.plan.main.linking.used_rules}
    found = {}
    for position, (kind, name) in enumerate(names):
        own: dict[str, Any] = made.figures.get(position, _NOTHING)
        if kind == "pass" or name in used:
            found[kind, name] = own | {
                "pairs": run.passes.get(name, {}).get("scored") if kind == "pass" else None,
                "unmatched": run.records - own["matched"],
                "mean": round(own["matched"] / own["clusters"], 2) if own["clusters"] else None,
            }
    return found


def _scores(snapshot: Snapshot, queue: DataFrame) -> list[Figures]:
    """What the charts call `notify` is the review queue, whatever its links' actions."""
    queued = queue.select("left", "right", F.lit(NOTIFY).alias("queued"))
    links = snapshot.links.join(queued, ["left", "right"], "left")
    otherwise = F.when(F.col("action") == NOTIFY, SETTLED).otherwise(F.col("action"))
    action = F.coalesce("queued", otherwise).alias("action")
    tenths = (F.floor(F.col("score") * 10 + 1e-6) / 10).alias("score")
    scored = links.where("score IS NOT NULL").select("rule", tenths, action)
    counts = scored.groupBy("rule", "score", "action").count()
    rows = sorted(counts.collect())
    return [
        {
            "rule": rule.name,
            "thresholds": [asdict(one) for one in rule.thresholds if one.action != NEAR],
            "counts": [row.asDict() for row in rows if row["rule"] == rule.name],
        }
        for rule in snapshot.plan.main.linking.used_rules
    ]


def _sizes(snapshot: Snapshot) -> dict[str, int]:
    pivots = snapshot.records.where(F.col(RECORD) == F.col(PIVOT))
    found: Counter[str] = Counter()
    for size, count in sorted(pivots.groupBy(CLUSTER_SIZE).count().collect()):
        least = max((limit for limit in _SIZE_LIMITS if limit < size), default=0) + 1
        most = min((limit for limit in _SIZE_LIMITS if limit >= size), default=None)
        found[f"{least}" if least == most else f"{least}–{most}" if most else f"{least}+"] += count
    return dict(found)


def _largest(snapshot: Snapshot) -> list[str]:
    pivots = snapshot.records.where((F.col(RECORD) == F.col(PIVOT)) & (F.col(CLUSTER_SIZE) > 1))
    first = pivots.orderBy(F.desc(CLUSTER_SIZE), RECORD).select(MATCH_KEY).limit(_LARGEST)
    return [row[0] for row in first.collect()]


def _drawings(snapshot: Snapshot, match_keys: list[str], values: bool) -> dict[str, Figures]:
    """Of a big cluster, the pivot and the records that are nearest to it."""
    if not match_keys:
        return {}
    merges = clustered_links(snapshot).where(F.col("action") == MERGE)
    place = F.row_number().over(Window.partitionBy("match_key").orderBy("left", "right"))
    chosen = merges.where(F.col("match_key").isin(match_keys)).withColumn("place", place)
    links = [row.asDict() for row in chosen.where(F.col("place") <= _LINKS_FETCHED).collect()]
    own = {key: [one for one in links if one["match_key"] == key] for key in match_keys}
    members = {key: _nearest(own[key]) for key in match_keys}
    wanted = F.col(RECORD).isin([record for keys in members.values() for record in keys])
    rows = {row[RECORD]: row.asDict() for row in as_texts(snapshot.records.where(wanted)).collect()}
    return {
        key: {
            "key": key,
            "size": rows[keys[0]][CLUSTER_SIZE],
            "graph": cluster_graph(
                snapshot.policy, [rows[one] for one in keys], list(map(link_of, own[key])), values
            ),
        }
        for key, keys in members.items()
    }


def _nearest(links: list[dict[str, Any]]) -> list[str]:
    pairs = sorted((one["left"], one["right"]) for one in links)
    found = [pairs[0][0]]
    for record in found:
        partners = {end for pair in pairs if record in pair for end in pair} - {*found}
        found += sorted(partners)[: _RECORDS_DRAWN - len(found)]
    return found
