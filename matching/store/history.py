"""Reading the versions of rows: those that stand, those of an earlier run, or all."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import DIGEST, ERASED, FROM_RUN, PREFIX, TO_RUN
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import joinable, union
from matching.engine.layers import Layers
from matching.engine.sql import column
from matching.errors import StoreDamagedError
from matching.store.run_rows import Run
from matching.store.table_names import Versioned

# The `TO_RUN` of a row that still stands.
NEVER = 2**62


class History:
    """The private tables, at the versions that a run pinned. `Versioned` says what they hold."""

    def __init__(self, tables: DeltaTables, run: Run) -> None:
        self.tables, self.run = tables, run

    def standing(self, table: Versioned) -> DataFrame | None:
        """With `FROM_RUN`, but for format 1. None if the run did not need the table."""
        layers = self.layers(table)
        return layers.pick() if layers else None

    def layers(self, table: Versioned) -> Layers | None:
        """The rows that stand, to pick from."""
        base, recent = self.pinned(self.run.base_of(table)), self.pinned(table.recent)
        if base is None or recent is None:
            return None if base is None else Layers(base)
        count = self.run.rows_of(table.recent) or self.run.state.recent_records
        lives = F.col(FROM_RUN if self.run.keeps_versions else DIGEST).isNotNull()
        return Layers(
            recent.where(lives),
            Layers(base),
            lambda rows: without_keys(rows, recent, table.key, count),
        )

    def as_of(self, table: Versioned, run_id: int, with_erased: bool = False) -> DataFrame | None:
        """The rows of a run that had this table. `with_erased` adds those marked `ERASED`."""
        if run_id == self.run.run_id:
            standing = self.standing(table)
            return None if standing is None else standing.drop(FROM_RUN)
        rows = self.versions(table, bisect_right(self._first_runs(table), run_id))
        rows = rows.where(stood_in(run_id)).drop(FROM_RUN, TO_RUN)
        return rows if with_erased else rows.where(~F.col(ERASED)).drop(ERASED)

    def versions(self, table: Versioned, generation: int) -> DataFrame:
        """Out: the table's columns, `FROM_RUN`, `TO_RUN` and `ERASED`."""
        standing = self.standing(table) if generation == len(self._first_runs(table)) else None
        past = self.pinned(table.past(generation))
        rows = (None if standing is None else ended(standing, NEVER), past)
        return union(one for one in rows if one is not None)

    def generations(self, table: Versioned) -> list[int]:
        """The numbers of those that still have rows."""
        count, pinned = len(self._first_runs(table)), self.run.table_versions
        numbers = range(1, count + 1)
        return [
            n for n in numbers if table.past(n) in pinned or (n == count and table.base in pinned)
        ]

    def past(self, table: Versioned) -> list[DataFrame]:
        """The versions that no longer stand, in a frame for each generation."""
        names = map(table.past, self.generations(table))
        return [rows for name in names if (rows := self.pinned(name)) is not None]

    def pinned(self, name: str) -> DataFrame | None:
        if name not in self.run.table_versions:
            return None
        if self.tables.folder:  # Anywhere else, counting costs a job.
            check_rows(self.tables, self.run, name, self.run.table_versions[name])
        return self.tables.read(name, self.run.table_versions[name])

    def _first_runs(self, table: Versioned) -> list[int]:
        return (self.run.state.generations or {}).get(table.name, [])


def check_rows(tables: DeltaTables, run: Run, name: str, version: int) -> None:
    rows, expected = tables.rows(name, version), run.rows_of(name)
    if expected not in (None, rows):
        words = f'the table "{name}" has {rows:,} rows, where run {run.run_id} left {expected:,}'
        raise StoreDamagedError(tables.location, [words])


def stood_in(run_id: int | Column) -> Column:
    return (F.col(FROM_RUN) <= run_id) & (F.col(TO_RUN) > run_id)


def ended(rows: DataFrame, run_id: int) -> DataFrame:
    """Standing rows, in the shape of past ones."""
    return rows.withColumns({TO_RUN: F.lit(run_id).cast("long"), ERASED: F.lit(False)})


def without_keys(rows: DataFrame, others: DataFrame, key: Sequence[str], count: int) -> DataFrame:
    """The rows whose key none of the `count` others has."""
    names = {name: f"{PREFIX}key_{place}" for place, name in enumerate(key)}
    keys = others.select(*(column(name).alias(own) for name, own in names.items()))
    is_same = reduce(and_, (column(name) == F.col(own) for name, own in names.items()))
    return rows.join(joinable(keys, count), is_same, "left_anti")
