"""One grouping of a store, as stewards use it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from pyspark.sql import functions as F

from matching.api.decisions import Decisions
from matching.clusters.decisions import ACTIONS, UNMERGE
from matching.columns import MATCH_KEY, RECORD
from matching.engine.delta.tables import DeltaTables
from matching.engine.failures import plain_failures
from matching.errors import MatchlakeError, check_choice
from matching.operations.stewardship import DecisionRequest, decide, requests_from
from matching.outputs.grouping_tables import keys_table
from matching.sources.inputs import Source, read_inputs
from matching.store.record_index import read_index
from matching.store.record_names import RecordName, find_records
from matching.store.runs import find_run


class Grouping(Decisions):
    """Use `Store.grouping`. A cluster is named by its match key, or by one of its records.

    Its decisions have their own numbers. To `unmerge` one of a group of three or more, name only
    the cluster that leaves.
    """

    def __init__(self, tables: DeltaTables, name: str) -> None:
        if not (known := tuple(find_run(tables).state.groupings)):
            raise MatchlakeError("The store has no grouping: its policy has no `groupings`.")
        check_choice("grouping", name, known)
        self._tables, self._name = tables, name

    @plain_failures
    def decide_from(
        self,
        action: str,
        source: Source,
        *,
        by: str | None = None,
        why: str | None = None,
        read: Mapping[str, str] | None = None,
    ) -> list[int]:
        """As `Store.decide_from`. The rows of the grouping's review table will do."""
        check_choice("action", action, ACTIONS)
        frame = read_inputs(self._tables.spark, source, read)[0].frame
        frame = frame.withColumnsRenamed({"left_key": "left_id", "right_key": "right_id"})
        return self._decide(requests_from(frame, action, by, why), from_file=True)

    @plain_failures
    def _decide(self, requests: list[DecisionRequest], from_file: bool = False) -> list[int]:
        named = {end for one in requests for end in (one.left, one.right) if end is not None}
        keys = self._match_keys(list(named), from_file)
        keyed = [
            replace(one, left=keys.get(one.left), right=keys.get(one.right)) for one in requests
        ]
        for one in keyed:
            if one.left and one.left == one.right:
                raise MatchlakeError(f"Both names are of the cluster {one.left}. Name two.")
        self._refuse_unclear([one for one in keyed if one.action == UNMERGE and one.right])
        return decide(self._tables.within(self._name), keyed)

    def _refuse_unclear(self, partings: list[DecisionRequest]) -> None:
        """The rest of the group would fit both clusters, and so be kept from both."""
        if not (named := [end for one in partings for end in (one.left, one.right)]):
            return
        keys = keys_table(self._tables, find_run(self._tables), self._name)
        rows = keys.where(F.col("match_key").isin(named)).collect()
        groups = {member: group for member, group, size in rows if size > 2}
        for one in partings:
            if one.left in groups and groups[one.left] == groups.get(one.right):
                raise MatchlakeError(
                    f"Others share the {self._name} of {one.left} and {one.right}, and would fit "
                    "both. Name only the one who leaves. Nothing was stored."
                )

    def _match_keys(self, names: list[RecordName], from_file: bool) -> dict[RecordName | None, str]:
        records = read_index(self._tables, find_run(self._tables))
        is_key = F.col(MATCH_KEY).isin([one for one in names if isinstance(one, str)] or [""])
        found = {key: key for (key,) in records.where(is_key).select(MATCH_KEY).collect()}
        others = [one for one in names if one not in found]
        if not (own := find_records(records, others, from_file)):
            return found
        rows = records.where(F.col(RECORD).isin(own)).select(RECORD, MATCH_KEY).collect()
        keys = {row[0]: row[1] for row in rows}
        return found | {name: keys[record] for name, record in zip(others, own, strict=True)}
