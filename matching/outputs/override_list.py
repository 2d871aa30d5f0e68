"""The `overrides` view: what stewards have set, and whether the sources have moved since."""

import json

from pyspark.sql import DataFrame

from matching.clusters.decisions import Decision, standing_overrides
from matching.columns import split_record_key
from matching.engine.delta.tables import DeltaTables
from matching.pipeline.golden_records.offers import Offers
from matching.policy.golden_columns import spelling
from matching.store.decisions import decisions_table, read_decisions
from matching.store.publishing import snapshot_of
from matching.store.runs import Run
from matching.store.tables import GOLDEN_RECORDS

WAITING, APPLIED, SUPERSEDED, UNUSED = "waiting", "applied", "superseded", "unused"

_SCHEMA = (
    "decision_id long, source string, record_id string, match_key string, column string, "
    "value string, status string, stale boolean, source_values_then array<string>, "
    "source_values_now array<string>"
)


def overrides_table(tables: DeltaTables, run: Run, with_waiting: bool = True) -> DataFrame:
    """A row for each column of each standing override, against the records of this run."""
    snapshot, seen = snapshot_of(tables, run), run.state.decisions_seen
    history = [one for one in read_decisions(tables) if with_waiting or one.number <= seen]
    golden = snapshot.table(GOLDEN_RECORDS).columns
    columns = {one: spelling(one.column, golden) or "" for one in standing_overrides(history)}
    named = {one.left or "" for one in columns}
    offers = Offers(snapshot.policy, snapshot.records, named, set(columns.values()))
    keys = {one: offers.match_keys.get(one.left or "") for one in columns}
    # The history is in order, so the last to be written here is the one that wins.
    winners = {(keys[one], columns[one]): one for one in columns if one.number <= seen}

    def status(one: Decision) -> str:
        if not (keys[one] and columns[one]):
            return UNUSED
        if one.number > seen:
            return WAITING
        return APPLIED if winners[keys[one], columns[one]] is one else SUPERSEDED

    rows = []
    for one, name in columns.items():
        then = None if one.source_values is None else sorted(json.loads(one.source_values))
        now = sorted(offers.beside(one.left or "", name))
        stale = status(one) in (WAITING, APPLIED) and then != now
        record = split_record_key(one.left or "")
        given = (one.number, *record, keys[one], one.column, one.value)
        rows.append((*given, status(one), stale, then, now))
    signatures = decisions_table(tables).select("decision_id", "decided_by", "decided_at", "reason")
    listed = tables.spark.createDataFrame(rows, _SCHEMA).join(signatures.distinct(), "decision_id")
    return listed.orderBy("decision_id", "column")
