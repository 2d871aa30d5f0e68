"""The other customers in one customer's groups, such as a household, and those related to it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from matching.engine.delta.tables import DeltaTables
from matching.lookup.stage.browser import MAX_ROWS
from matching.lookup.stage.rows import AnyOf, RowFinder
from matching.outputs.explanation import Row
from matching.outputs.grouping_tables import keys_table
from matching.outputs.relationships import relationships
from matching.store.decisions import pairs_decided_by
from matching.store.runs import Run
from matching.store.tables import Snapshot


class Relatives:
    def __init__(self, tables: DeltaTables, run: Run, snapshot: Snapshot) -> None:
        self._tables, self._run, self._snapshot = tables, run, snapshot

    def lookups(self) -> Iterator[RowFinder]:
        yield from self._groupings.values()
        yield self._relationships

    def groups(self, match_key: str, most: int) -> Iterator[dict[str, Any]]:
        """For each grouping: its `name`, the group's `key` and `size`, and some `others` in it."""
        for name, keys in self._groupings.items():
            for own in keys.rows(AnyOf({"match_key": [match_key]}), 1).to_pylist():
                members = keys.rows(AnyOf({"key": [own["key"]]}), most)["match_key"].to_pylist()
                others = sorted(set(members) - {match_key})
                yield {"name": name, "key": own["key"], "size": own["size"], "others": others}

    def related(self, match_key: str) -> dict[str, list[Row]]:
        """By the other's match key, the `kind` and `fields` of each reason. Doubts come first."""
        rows = self._relationships
        if not rows.is_copied:  # The engine need not relate every other customer too.
            rows = RowFinder(self._frame(match_key))
        found = defaultdict(list)
        wanted = AnyOf({"left_key": [match_key], "right_key": [match_key]})
        for one in rows.rows(wanted, MAX_ROWS).sort_by("kind").to_pylist():
            (other,) = {one.pop("left_key"), one.pop("right_key")} - {match_key}
            found[other].append(one)
        return found

    def _frame(self, match_key: str | None = None) -> DataFrame:
        return relationships(self._snapshot, pairs_decided_by(self._tables, self._run), match_key)

    @cached_property
    def _relationships(self) -> RowFinder:
        return RowFinder(self._frame(), by=("left_key", "right_key"))

    @cached_property
    def _groupings(self) -> dict[str, RowFinder]:
        tables, run, columns = self._tables, self._run, ("match_key", "key", "size")
        return {
            name: RowFinder(keys_table(tables, run, name).toDF(*columns), by=columns[:2])
            for name in run.state.groupings
        }
