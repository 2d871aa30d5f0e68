"""How one customer changed from run to run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from matching.columns import CHANGED_RUN, ERASED, FROM_RUN, MATCH_KEY, RECORD, TO_RUN
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import union
from matching.lookup.stage.browser import MAX_ROWS
from matching.lookup.stage.rows import AnyOf, RowFinder
from matching.lookup.stage.shapes import as_texts
from matching.outputs.golden_changes import history_table
from matching.store.history import History
from matching.store.runs import Run
from matching.store.table_names import RECORDS, VERSIONED


@dataclass(frozen=True)
class Change:
    """What a run did to a cluster. `values` has each changed golden column, old value and new."""

    run: int
    joined: list[str]
    left: list[str]
    updated: list[str]
    values: list[tuple[str, str | None, str | None]]


class Timeline:
    """A store of format 1 has none until its next run."""

    def __init__(self, tables: DeltaTables, run: Run) -> None:
        self._tables, self._run = tables, run

    def lookups(self) -> Iterator[RowFinder]:
        if self._run.keeps_versions:
            yield self._members
            yield self._golden

    def changes(self, match_key: str) -> list[Change]:
        """Oldest first. The first has the records that the key began with, and no values."""
        if not self._run.keeps_versions:
            return []
        spans = self._members.rows(AnyOf({MATCH_KEY: [match_key]}), MAX_ROWS).to_pylist()
        versions = self._golden.rows(AnyOf({"match_key": [match_key]}), MAX_ROWS).to_pylist()
        golden = {int(row.pop("from_run")): row for row in versions}
        ends = {span[end] for span in spans for end in (FROM_RUN, TO_RUN)}
        found = []
        members: dict[str, int] = {}
        values: dict[str, str | None] = {}
        for run in sorted(one for one in {*ends, *golden} if one <= self._run.run_id):
            now = {o[RECORD]: o[CHANGED_RUN] for o in spans if o[FROM_RUN] <= run < o[TO_RUN]}
            new = golden.get(run, values)
            change = Change(
                run,
                sorted(now.keys() - members.keys()),
                sorted(members.keys() - now.keys()),
                sorted(one for one in now.keys() & members.keys() if now[one] != members[one]),
                [(name, old, new[name]) for name, old in values.items() if old != new[name]],
            )
            if change.joined or change.left or change.updated or change.values:
                found.append(change)
            members, values = now, new
        return found

    @cached_property
    def _members(self) -> RowFinder:
        history, table = History(self._tables, self._run), VERSIONED[RECORDS]
        every = (history.versions(table, number) for number in history.generations(table))
        columns = RECORD, MATCH_KEY, CHANGED_RUN, FROM_RUN, TO_RUN
        spans = union(one.where(~one[ERASED]).select(*columns) for one in every)
        return RowFinder(spans, by=[MATCH_KEY])

    @cached_property
    def _golden(self) -> RowFinder:
        versions = history_table(self._tables, self._run)
        return RowFinder(
            as_texts(versions.drop("valid_from", "valid_to", "to_run")), by=["match_key"]
        )
