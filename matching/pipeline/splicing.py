"""Each table of the store as it stands after a run: what was untouched, and what was affected."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import CHANGED_RUN, FINAL_KEY, MATCH_KEY, PIVOT, RECORD
from matching.engine.frames import Hold, Selection, union
from matching.engine.sql import null
from matching.keys.events import CHANGED
from matching.pipeline import match_keys
from matching.pipeline.components.affected import Affected
from matching.pipeline.components.second_key import FINAL_PIVOT
from matching.pipeline.golden_records.changes import updated_keys
from matching.pipeline.records.index import Index
from matching.scoring.rules import NEAR
from matching.store import tables
from matching.store.tables import Snapshot

_PIVOTS = {MATCH_KEY: PIVOT, FINAL_KEY: FINAL_PIVOT}


def indexed(keyed: DataFrame) -> DataFrame:
    """Affected records in the shape of the index."""
    return keyed.drop(FINAL_PIVOT, *map(match_keys.former, _PIVOTS))


def result_tables(
    index: Index,
    affected: Affected,
    keyed: DataFrame,
    links: DataFrame,
    final_links: DataFrame | None,
    before: Snapshot | None,
) -> dict[str, DataFrame]:
    """All but the golden records."""
    found = {tables.RECORDS: indexed(keyed)}
    pairs = {tables.LINKS: links.where(F.col("action") != NEAR)}
    if index.plan.main.refinement.profile:
        pairs[tables.NEAR_LINKS] = links.where(F.col("action") == NEAR)
    if final_links is not None:
        pairs[tables.FINAL_LINKS] = final_links
    if before and not affected.replaced.is_everything:
        found[tables.RECORDS] = union([affected.replaced.drop(before.records), indexed(keyed)])
        pairs = {
            name: union([affected.untouched(tables.keyed_pairs(before.table(name))), rows])
            for name, rows in pairs.items()
        }
    found[tables.MATCH_KEYS] = tables.match_keys(found[tables.RECORDS])
    return found | {name: tables.public_pairs(rows) for name, rows in pairs.items()}


def untouched_golden(
    index: Index, affected: Affected, keyed: DataFrame, stored: DataFrame
) -> DataFrame:
    """The stored golden records of the keys that no affected record had."""
    old_keys = [keyed.select(match_keys.former(MATCH_KEY)), *_deleted(index, MATCH_KEY)]
    keys = union(one.toDF("key") for one in old_keys)
    return Selection.counted(keys, affected.replaced.count).drop(stored, "match_key")


def all_links(snapshot: Snapshot) -> DataFrame:
    """With the near links, which profile clustering needs again."""
    near = snapshot.read(tables.NEAR_LINKS)
    return snapshot.links if near is None else union([snapshot.links, tables.keyed_pairs(near)])


def run_events(index: Index, keyed: DataFrame, run_id: int, hold: Hold) -> DataFrame:
    events = []
    for key in (key for key in _PIVOTS if key in keyed.columns):
        if key not in index.records.columns:
            events.append(match_keys.first_events(keyed, key, run_id, _PIVOTS[key]))
            continue
        gone = [
            one.toDF("old").withColumns({"new": null(), "changed": F.lit(True)})
            for one in _deleted(index, key)
        ]
        moved = match_keys.moves(keyed, key, F.col(CHANGED_RUN) == run_id)
        events.append(hold(match_keys.key_events(union([moved, *gone]), key, run_id)))
    return union(events)


def events_between(now: DataFrame, then: DataFrame, run_id: int) -> DataFrame:
    """The key events of going back from one index to an earlier one."""
    events = []
    for key in (key for key in _PIVOTS if key in now.columns and key in then.columns):
        old = now.select(RECORD, F.col(key).alias("old"), F.col(CHANGED_RUN).alias("old_run"))
        new = then.select(RECORD, F.col(key).alias("new"), F.col(CHANGED_RUN).alias("new_run"))
        moved = old.join(new, RECORD, "full").withColumn(
            "changed", F.expr("NOT (old_run <=> new_run)")
        )
        events.append(match_keys.key_events(moved, key, run_id))
    return union(events)


def with_golden_events(events: DataFrame, old: DataFrame, new: DataFrame, run_id: int) -> DataFrame:
    """A policy or a steward can change a golden record whose members are as they were."""
    changed = (F.col("key_column") == "match_key") & (F.col("event") == CHANGED)
    told = events.where(changed).select("match_key")
    untold = updated_keys(old, new).join(told, "match_key", "left_anti")
    return union([events, match_keys.changed_events(untold, MATCH_KEY, run_id)])


def _deleted(index: Index, key: str) -> list[DataFrame]:
    return (
        [index.deleted_rows.select(key)] if index.deleted and index.deleted_rows is not None else []
    )
