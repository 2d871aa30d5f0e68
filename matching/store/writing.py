"""All or nothing: take the store, write a run's tables, and commit the row that pins them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import cached_property
from typing import Any

from matching.engine.delta.tables import DeltaTables
from matching.engine.scratch import Scratch
from matching.errors import MatchlakeError
from matching.store import health, tidying
from matching.store.draft import Draft
from matching.store.locks import Confirm, locked
from matching.store.migration import migrate
from matching.store.run_rows import Run
from matching.store.runs import announce_first_run, claim, commit_run, latest_run
from matching.store.summary import RunSummary, stored_figures, summary_of
from matching.store.table_names import DERIVED_TABLES, KEY_EVENTS

ERASE = "erase"


@dataclass
class Writing:
    """A store that this process alone may change.

    The next run builds on `parent`, which is the last run unless that is damaged. `finish` has the
    last word on its tables. `abandoned` are the runs that it finds damaged.

    A grouping is a store within an `outer` one. What it publishes only waits, as `staged`, and is
    committed in the outer run's row.
    """

    tables: DeltaTables
    last_run: Run | None
    parent: Run | None
    scratch: Scratch
    confirm: Confirm
    finish: Callable[[Draft], None] | None = None
    abandoned: list[int] = field(default_factory=list)
    outer: "Writing | None" = None
    staged: Run | None = None
    _groupings: dict[str, "Writing"] = field(default_factory=dict)

    def groupings(self, new: Iterable[str] = ()) -> dict[str, "Writing"]:
        """Each that the store has ever had, and the `new`."""
        known = self.last_run.state.groupings if self.last_run else {}
        for name in sorted({*known, *new} - set(self._groupings)):
            last = self.last_run.within(name) if self.last_run and name in known else None
            tables = self.tables.within(name)
            own = Writing(tables, last, last, self.scratch, self.confirm, outer=self)
            self._groupings[name] = own
        return self._groupings

    def begin(self) -> Draft:
        """Claims the store and migrates it, which threads must not do side by side."""
        return self.draft

    @cached_property
    def draft(self) -> Draft:
        self.confirm()
        claim(self.tables.outer or self.tables)
        announce_first_run(self.tables.outer or self.tables)
        draft = Draft(self.tables, self.parent, self.scratch.hold)
        if self.parent and not self.parent.keeps_versions:
            self.abandoned += migrate(draft, self.parent)
        return draft

    def publish(self, run: Run, history_from: int | None = None) -> RunSummary:
        """Commits the draft, which must have the rows that the run's figures tell of."""
        draft, last = self.draft, self.last_run
        parts = {name: one._part_in(run) for name, one in self.groupings().items()}
        if self.finish:
            self.finish(draft)
        tidying.compact(draft, run.run_id)
        before = last.state if last else run.state
        state = replace(
            run.state,
            table_rows=draft.run.state.table_rows,
            generations=draft.run.state.generations,
            recent_records=0,
            history_from=history_from or before.history_from,
            abandoned_runs=sorted({*before.abandoned_runs, *self.abandoned}),
            last_erase=run.run_id if run.kind == ERASE else before.last_erase,
            groupings=parts,
        )
        run = replace(run, state=state, table_versions=draft.run.table_versions, latest=None)
        for name, expected in run.rows_by_figures().items():
            draft.require_rows(name, expected)
        if self.outer:
            self.staged = run
            return summary_of(run)
        self.confirm()
        run = replace(run, finished_at=datetime.now(timezone.utc))
        commit_run(self.tables, run)
        summary = summary_of(run)
        return replace(summary, warnings=summary.warnings + tidying.after_run(self.tables, run))

    def publish_again(
        self, kind: str, batch: str | None = None, history_from: int | None = None
    ) -> RunSummary:
        """Publishes a run that has the last one's rows."""
        last = self.last_run
        assert last
        changes = dict.fromkeys(last.statistics["changes"] if kind == ERASE else (), 0)
        figures = stored_figures(replace(summary_of(last).without_work(), changes=changes))
        state = replace(last.state, batch=batch)
        run = replace(last, run_id=last.run_id + 1, kind=kind, statistics=figures, state=state)
        return self.publish(run, history_from)

    def _part_in(self, run: Run) -> dict[str, Any]:
        if not self.staged:
            self.draft.write(run.run_id, {})
            self.publish_again(run.kind)
        assert self.staged
        return self.staged.as_part()


@contextmanager
def writing(
    tables: DeltaTables,
    check: Callable[[DeltaTables, Run], None] = health.require_whole,
    needs_room: bool = True,
) -> Iterator[Writing]:
    tables.require_safe_commits()
    if not tables.folder:
        latest_run(tables)  # A lease is a table: none may be written where the store is not ours.
    elif tables.folder.is_file():
        raise MatchlakeError(f"The store {tables.folder} is a file. Name a new or empty folder.")
    with locked(tables, needs_room) as confirm:
        if last := latest_run(tables):
            check(tables, last)
        own = (*DERIVED_TABLES, KEY_EVENTS, *health.SHARED_TABLES)
        tables.require_writable({*own, *(last.table_versions if last else ())})
        for inner, part in health.parts_of(tables, last) if last else ():
            inner.require_writable(part.table_versions)
        with Scratch(tables.spark, tables, writer=True) as scratch:
            yield Writing(tables, last, last, scratch, confirm)
