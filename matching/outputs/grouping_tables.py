"""A grouping's tables under its own names: its records are match keys, and its keys its own."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from matching.clusters.trees import TREES, trees_of
from matching.columns import CLUSTER_SIZE, MATCH_KEY
from matching.engine.delta.tables import DeltaTables
from matching.engine.grouping import map_groups
from matching.engine.sql import column, id_of
from matching.errors import MatchlakeError
from matching.pipeline.groupings.members import parent_keys
from matching.store.publishing import snapshot_of
from matching.store.record_index import read_index
from matching.store.run_rows import Run
from matching.store.runs import latest_run, read_runs

KEYS, TREE = "keys", "tree"
# These are the store's own tables and views, read in the grouping.
SAME_TABLES = (
    *("golden_records", "golden_changes", "golden_history", "key_events", "redirects"),
    *("links", "review", "decisions"),
)
_UNUSED = ("key_column", "left_source", "right_source")
_OF_OVERRIDES = ("column", "value")


def table_names(tables: DeltaTables) -> dict[str, tuple[str, str]]:
    """Each name, with its grouping and what it is there."""
    last, kinds = latest_run(tables), (*OWN_TABLES, *SAME_TABLES)
    groupings = last.state.groupings if last else ()
    return {f"{name}_{kind}": (name, kind) for name in groupings for kind in kinds}


def since_its_start(tables: DeltaTables, name: str, since: int | None) -> int | None:
    """A copy of a run that did not have the grouping yet is empty."""
    found = read_runs(tables, 1, since) if since else []
    return 0 if found and name not in found[0].state.groupings else since


def keys_table(tables: DeltaTables, run: Run, name: str, key: str | None = None) -> DataFrame:
    """Out: match_key, NAME_key and NAME_size; with a match `key`, only of its group."""
    own_key = f"{name}_key"
    records = read_index(tables.within(name), run.within(name))
    rows = records.select(id_of(), MATCH_KEY, CLUSTER_SIZE)
    rows = rows.toDF("match_key", own_key, f"{name}_size")
    if run.is_before_an_erase:  # A cluster may have had nothing but erased records then.
        living = read_index(tables, run).select(F.col(MATCH_KEY).alias("match_key"))
        size = F.count("*").over(Window.partitionBy(own_key))
        rows = rows.join(living, "match_key", "left_semi").withColumn(f"{name}_size", size)
    if key is None:
        return rows
    found = rows.where(F.col("match_key") == key).select(own_key).collect()
    return rows.where(F.col(own_key) == found[0][0]) if found else rows.limit(0)


def tree_table(tables: DeltaTables, run: Run, name: str, key: str | None = None) -> DataFrame:
    """Out: match_key, NAME_key, parent_key, top_key, depth and loop."""
    snapshot, own_key = snapshot_of(tables, run), f"{name}_key"
    grouping = snapshot.policy.settings.groupings.get(name)
    if not (grouping and grouping.parent):
        raise MatchlakeError(f'This run has no {name}_{TREE}: "{name}" has no `parent`.')
    keys = keys_table(tables, run, name, key).select("match_key", F.col(own_key).alias("group"))
    rows = keys.join(parent_keys(snapshot.policy, name, snapshot.records), "match_key", "left")
    return map_groups(rows, "group", trees_of, TREES).withColumnRenamed("group", own_key)


OWN_TABLES = {KEYS: keys_table, TREE: tree_table}


def renamed(frame: DataFrame, name: str, kind: str) -> DataFrame:
    """One of `SAME_TABLES`."""
    names = {"match_key": f"{name}_key", "input_match_key": "match_key"}
    names |= {"old_input_match_key": "old_match_key"}
    unused = _UNUSED + _OF_OVERRIDES * (kind == "decisions")
    if kind.startswith("golden"):
        unused = ()
    else:
        names |= {"left_id": "left_key", "right_id": "right_key"}
    kept = (one for one in frame.columns if one not in unused)
    return frame.select(*(column(one).alias(names.get(one, one)) for one in kept))
