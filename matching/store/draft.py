"""The tables of a run that is not yet published. No reader sees them before its row in `runs`."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import ERASED, FROM_RUN, TO_RUN
from matching.engine.delta.tables import DeltaTables, Use
from matching.engine.frames import MAX_BROADCAST_ROWS, Hold, together, union
from matching.engine.sql import column, id_of, source_of
from matching.errors import EngineError
from matching.store import health
from matching.store.changes import Change, Difference, difference, has_same_shape
from matching.store.history import NEVER, History, ended, without_keys
from matching.store.run_rows import Run, RunState
from matching.store.table_names import KEY_EVENTS, RECORDS, VERSIONED, Versioned
from matching.store.tables import match_keys

# A smaller table is written again in less time than its readers would spend on a second one.
_MIN_ROWS_FOR_RECENT = 50_000
_MAX_RECENT_SHARE = 0.1
_ROWS_OF_A_FILE = 1_000_000
_NO_RUN = Run(0, "", "", {}, RunState("", {}, {}, 0, generations={}))

# By the name of a versioned table. With None, the run has no such table any more.
Changes = Mapping[str, Change | None]


class Draft(History):
    """Builds on the versions that the `parent` run pinned, whatever a crash has left since.

    It reads as the store will. `written` has the names of the tables that it has written. With
    `writes_whole`, each public table is written whole, so that no file of it keeps an old value.
    """

    def __init__(self, tables: DeltaTables, parent: Run | None, hold: Hold) -> None:
        self.tables, self._parent, self._hold = tables, parent, hold
        self._versions: dict[str, int] = {}
        self._rows: dict[str, int] = {}
        self._generations: dict[str, list[int]] = {}
        self.written: set[str] = set()
        self.writes_whole = False
        if parent:
            self._generations = deepcopy(parent.state.generations or {})
            for name in parent.table_versions if parent.keeps_versions else [KEY_EVENTS]:
                self.take_over(parent, name)
        state = replace(
            (parent or _NO_RUN).state, table_rows=self._rows, generations=self._generations
        )
        super().__init__(tables, Run(0, "", "", {}, state, self._versions))

    def write(self, run_id: int, changes: Changes, events: DataFrame | None = None) -> None:
        """Also writes again each public table that is not as the parent left it."""

        def write_one(table: Versioned) -> None:
            change = changes.get(table.name)
            differs = table.name in changes and self.apply(table, change, run_id)
            if table.public:
                at_hand = change.rows if differs is True and change and change.is_whole else None
                self._show(table, table.public, self.writes_whole or differs, at_hand)

        jobs = (partial(write_one, table) for table in VERSIONED.values())
        together(*jobs, lambda: self._tell(events))

    def apply(self, table: Versioned, change: Change | None, run_id: int) -> Difference | bool:
        """Gives the rows that differ; or whether any do, where that is none or all of them."""
        stored = self.standing(table)
        if stored is not None and change and has_same_shape(stored, change.rows):
            found = difference(stored, change, table.key, run_id, self._hold)
            if found.touched_count:
                self._amend(table, stored, found, run_id)
            return found if found.touched_count else False
        if stored is not None:
            self._append(self._newest_past(table), ended(stored, run_id))
        rows = None
        if change:
            self._generations.setdefault(table.name, []).append(run_id)
            rows = change.applied_to(None if stored is None else stored.drop(FROM_RUN))
            rows = rows.withColumn(FROM_RUN, F.lit(run_id).cast("long"))
        self._set_standing(table, rows)
        return True

    def rewrite(self, table: Versioned, mend: Callable[[DataFrame], DataFrame]) -> None:
        """Puts what `mend` makes of each generation's versions in their place."""
        for generation in self.generations(table):
            versions = self._hold(mend(self.versions(table, generation)))
            self.replace(table.past(generation), versions.where(F.col(TO_RUN) != NEVER))
            if table.base in self._versions and table.past(generation) == self._newest_past(table):
                standing = versions.where(F.col(TO_RUN) == NEVER).drop(TO_RUN, ERASED)
                self._set_standing(table, standing)

    def fold(self, table: Versioned) -> None:
        """Takes the rows that recent ones replace out of the base."""
        if table.recent in self._versions:
            self._set_standing(table, self.standing(table))

    def replace(self, name: str, rows: DataFrame | None, use: Use | None = None) -> None:
        """With None, the run does without the table."""
        if rows is not None:
            self.tables.replace(name, rows, use)
            self._pin(name)
        elif self._versions.pop(name, None) is not None:
            self._rows.pop(name, None)
            self.tables.empty(name)

    def compact(self, name: str) -> None:
        self.restore(name)
        self.tables.compact(name)
        self._pin(name, self._rows.get(name))

    def restore(self, name: str) -> None:
        """Undoes what a crash left in a table, so that no vacuum takes its pinned files."""
        if self._has_moved(name):
            self.replace(name, self.pinned(name))
        self._versions[name] = self.tables.version(name)

    def take_over(self, run: Run, name: str) -> None:
        self._versions[name] = run.table_versions[name]
        rows = run.rows_of(name)
        self._rows[name] = self.tables.rows(name, self._versions[name]) if rows is None else rows

    def _amend(self, table: Versioned, stored: DataFrame, found: Difference, run_id: int) -> None:
        def updated(rows: DataFrame) -> list[DataFrame]:
            return [without_keys(rows, found.touched, table.key, found.touched_count), found.begun]

        if found.ended_count:
            past = ended(found.ended, run_id).coalesce(1 + found.ended_count // _ROWS_OF_A_FILE)
            self._append(self._newest_past(table), past, found.ended_count)
        size, recent = self._rows[table.base], self.pinned(table.recent)
        count = self._rows.get(table.recent, 0) + found.touched_count
        # Every reader has to broadcast the keys of the recent rows.
        if size < _MIN_ROWS_FOR_RECENT or count > min(size * _MAX_RECENT_SHARE, MAX_BROADCAST_ROWS):
            self._set_standing(table, union(updated(stored)))
        else:
            rows = [found.begun] if recent is None else updated(recent)
            self.replace(table.recent, union([*rows, found.gone]))

    def _set_standing(self, table: Versioned, rows: DataFrame | None) -> None:
        self.replace(table.base, rows, Use.PICKING)
        self.replace(table.recent, None)

    def _show(
        self, table: Versioned, name: str, differs: Difference | bool, rows: DataFrame | None
    ) -> None:
        """Brings a public table up to date. `rows` spare it reading those that stand."""
        if table.base not in self._versions:
            self.replace(name, None)
            return self.tables.empty(name)  # A run that died may have begun it.
        can_stay = differs is not True and self._parent and name in self._versions
        if can_stay and not differs and self._is_in_step(name):
            self._versions[name] = self.tables.version(name)
        elif can_stay and isinstance(differs, Difference) and self._can_merge(name, differs):
            self.tables.merge(name, *_to_merge(table, differs))
            self._pin(name)
        else:
            standing = self.standing(table) if rows is None else rows
            assert standing is not None
            is_large = self._rows[table.base] >= _MIN_ROWS_FOR_RECENT
            self.replace(name, _public(table, standing), Use.MERGING if is_large else None)

    def _is_in_step(self, name: str) -> bool:
        assert self._parent
        return not (self._has_moved(name) or health.damage_in(self.tables, self._parent, [name]))

    def _can_merge(self, name: str, found: Difference) -> bool:
        can_merge = self.tables.exists(name) and self.tables.can_merge(name, found.touched_count)
        return can_merge and self._is_in_step(name)

    def _tell(self, events: DataFrame | None) -> None:
        if events is not None:
            self._append(KEY_EVENTS, events)
        elif KEY_EVENTS in self._versions:
            self.restore(KEY_EVENTS)

    def _append(self, name: str, rows: DataFrame, count: int | None = None) -> None:
        expected = None if count is None else self._rows.get(name, 0) + count
        if name in self._versions and not self._has_moved(name):
            stored = self.tables.read(name).columns
            self.tables.append(name, rows.select(*map(column, stored)))
        else:
            pinned = self.pinned(name)
            self.tables.replace(name, rows if pinned is None else union([pinned, rows]))
        self._pin(name, expected)

    def _pin(self, name: str, expected: int | None = None) -> None:
        version = self._versions[name] = self.tables.version(name)
        self._rows[name] = self.tables.rows(name, version)
        self.written.add(name)
        if log := self.tables.log(name):
            log.note_checksums(version)
        self.require_rows(name, expected)

    def require_rows(self, name: str, expected: int | None) -> None:
        if expected not in (None, self._rows[name]):
            raise EngineError(
                f'The table "{name}" was written with {self._rows[name]:,} rows in place of '
                f"{expected:,}, so nothing was published. Check the store with `matchlake verify`."
            )

    def _has_moved(self, name: str) -> bool:
        tables = self.tables
        return not tables.exists(name) or tables.has_changed_since(name, self._versions[name])

    def _newest_past(self, table: Versioned) -> str:
        return table.past(len(self._generations[table.name]))


def _public(table: Versioned, rows: DataFrame) -> DataFrame:
    return match_keys(rows) if table.name == RECORDS else rows.drop(FROM_RUN)


def _to_merge(table: Versioned, found: Difference) -> tuple[DataFrame, DataFrame, list[str]]:
    """The rows to write, the keys to delete, and the key's columns."""
    rows = _public(table, found.begun)
    if table.name != RECORDS:
        return rows, found.gone, list(table.key)
    # Most records change without their keys, of which a change feed should not hear.
    moved = rows.join(_public(table, found.ended), rows.columns, "left_anti")
    gone = found.gone.select(source_of().alias("source"), id_of().alias("record_id"))
    return moved, gone, gone.columns
