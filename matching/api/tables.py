"""Finds a store's table or view by its name, and refuses the filters that it does not take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pyspark.sql import DataFrame

from matching.clusters.decisions import decided_pairs
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import Hold
from matching.errors import MatchlakeError, check_choice
from matching.outputs import grouping_tables
from matching.outputs.catalog import (
    GOLDEN_CHANGES,
    GOLDEN_HISTORY,
    OVERRIDES,
    RELATIONSHIPS,
    TABLE_NAMES,
    view,
)
from matching.outputs.golden_changes import changes_table, history_table
from matching.outputs.grouping_tables import OWN_TABLES
from matching.outputs.override_list import overrides_table
from matching.outputs.relationships import relationships
from matching.outputs.views import OutputRequest
from matching.pipeline.job import whole_snapshot
from matching.store import decisions, policies, runs


@dataclass(frozen=True)
class Filters:
    """Those of `matchlake export`."""

    columns: Sequence[str] | None
    only: str | None
    min_score: float | None
    rows: str
    master: str | None
    since: int | None
    old_values: bool
    key: str | None


def read_table(
    tables: DeltaTables, name: str, run: int | None, filters: Filters, hold: Hold
) -> DataFrame:
    """With no `run` it is as of the latest, with the decisions that have been made since."""
    grouped = {} if name in TABLE_NAMES else grouping_tables.table_names(tables)
    check_choice("table", name, (*TABLE_NAMES, *grouped))
    grouping, name = grouped.get(name, (None, name))
    _check_filters(name, filters)
    if name == runs.POLICIES:
        return policies.policies_table(tables).drop("source").orderBy("policy_version")
    found = runs.find_run(tables, run)
    if not grouping:
        return _of_run(tables, name, found, run is None, filters, hold)
    if grouping not in found.state.groupings:
        raise MatchlakeError(f'Run {found.run_id} had no grouping "{grouping}" yet.')
    if name in OWN_TABLES:
        frame = OWN_TABLES[name](tables, found, grouping, filters.key)
        return frame.orderBy(f"{grouping}_key", "match_key")
    since = grouping_tables.since_its_start(tables, grouping, filters.since)
    frame = read_table(tables.within(grouping), name, run, replace(filters, since=since), hold)
    return grouping_tables.renamed(frame, grouping, name)


def _check_filters(name: str, filters: Filters) -> None:
    """`catalog.view` checks the filters of the views."""
    if name != GOLDEN_CHANGES and (filters.since is not None or filters.old_values):
        raise MatchlakeError("Only golden_changes takes --since and --old-values.")
    if name not in (GOLDEN_HISTORY, RELATIONSHIPS, *OWN_TABLES) and filters.key is not None:
        raise MatchlakeError(
            "Only golden_history, relationships, and a grouping's keys and tree take --key."
        )
    columns, only = filters.columns, filters.only
    of_views = filters.min_score is not None or filters.rows != "all" or filters.master is not None
    if name in (RELATIONSHIPS, *OWN_TABLES) and (of_views or only or columns):
        raise MatchlakeError("Of the filters, this table takes only --key.")
    if name in (GOLDEN_CHANGES, GOLDEN_HISTORY) and (of_views or only):
        raise MatchlakeError(f"Of the filters, {name} takes only --column.")
    if name == OVERRIDES and (of_views or columns is not None or only not in (None, "stale")):
        raise MatchlakeError("Of the filters, overrides takes only --only stale.")


def _of_run(
    tables: DeltaTables, name: str, run: runs.Run, with_waiting: bool, filters: Filters, hold: Hold
) -> DataFrame:
    seen, columns = run.state.decisions_seen, filters.columns
    if name == runs.RUNS:
        return runs.public_runs(tables).where(f"run_id <= {run.run_id}")
    if name == runs.DECISIONS:
        frame = decisions.decisions_table(tables).orderBy("decision_id", "left_id", "right_id")
        return frame if with_waiting else frame.where(f"decision_id <= {seen}")
    if name == GOLDEN_HISTORY:
        return history_table(tables, run, filters.key, columns)
    if name == GOLDEN_CHANGES:
        return changes_table(tables, filters.since, run, columns, filters.old_values)
    if name == OVERRIDES:
        listed = overrides_table(tables, run, with_waiting=with_waiting)
        return listed.where("stale") if filters.only else listed
    snapshot, decided = whole_snapshot(tables, run), None
    if name in ("review", RELATIONSHIPS):
        made = decisions.read_decisions(tables)
        known = [one for one in made if with_waiting or one.number <= seen]
        decided = decisions.pairs_frame(tables, decided_pairs(known))
    if name == RELATIONSHIPS:
        return relationships(snapshot, decided, filters.key)
    chosen = (columns, filters.only, filters.min_score, filters.rows, filters.master)
    request = OutputRequest(snapshot, hold, decided, *chosen)
    return view(name, request, list(run.statistics["sources"]))
