"""What a run does to a table, and how that differs from the rows that stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import FROM_RUN, PREFIX
from matching.engine.frames import EVERYTHING, Hold, Selection, union
from matching.engine.sql import are_equal, column

_NEW_RUN = f"{PREFIX}new_run"


Scope = Sequence[tuple[Selection, str | Column]]


@dataclass(frozen=True)
class Change:
    """`rows` take the place of each stored row that has one of its `scope`'s values.

    `replaced` are those stored rows, with `FROM_RUN`, if they are at hand.
    """

    rows: DataFrame
    scope: Scope = ((EVERYTHING, ""),)
    replaced: DataFrame | None = None

    def applied_to(self, stored: DataFrame | None) -> DataFrame:
        if stored is None or self.is_whole:
            return self.rows
        for selection, value in self.scope:
            stored = selection.drop(stored, value)
        return union([stored, self.rows])

    def replaced_in(self, stored: DataFrame) -> DataFrame:
        return in_scope(self.scope, stored) if self.replaced is None else self.replaced

    @property
    def is_whole(self) -> bool:
        return self.scope[0][0].is_everything


def in_scope(scope: Scope, stored: DataFrame) -> DataFrame:
    if scope[0][0].is_everything:
        return stored
    parts = []
    for place, (selection, value) in enumerate(scope):
        part = selection.keep(stored, value)
        for earlier, its_value in scope[:place]:
            part = earlier.drop(part, its_value)
        parts.append(part)
    return union(parts)


@dataclass(frozen=True)
class Difference:
    """`ended` and `begun` are versions, with `FROM_RUN`. `gone` and `touched` are keys."""

    ended: DataFrame
    begun: DataFrame
    gone: DataFrame
    touched: DataFrame
    ended_count: int
    touched_count: int


def difference(
    stored: DataFrame, change: Change, key: Sequence[str], run_id: int, hold: Hold
) -> Difference:
    """Most rows that a run works out again are as they were, and need no new version."""
    names = [name for name in stored.columns if name != FROM_RUN]
    # By number, since the two sides have the same names, and those are the user's.
    old, new = ({name: f"{PREFIX}{side}_{n}" for n, name in enumerate(names)} for side in "ab")
    before = change.replaced_in(stored).select(*(column(n).alias(old[n]) for n in names), FROM_RUN)
    this_run = F.lit(run_id).cast("long").alias(_NEW_RUN)
    after = change.rows.select(*(column(n).alias(new[n]) for n in names), this_run)
    both = before.join(after, reduce(and_, (F.col(old[n]) == F.col(new[n]) for n in key)), "full")
    # A side that lacks the row differs in its key.
    equal = (
        are_equal(*pair)
        for pair in zip(before.schema.fields[:-1], after.schema.fields[:-1], strict=True)
    )
    both = hold(both.where(F.array_contains(F.array(*equal), False)))

    def side(columns: dict[str, str], run: str) -> DataFrame:
        return (
            both.where(F.col(run).isNotNull()).select(*columns.values(), run).toDF(*names, FROM_RUN)
        )

    keys = [F.coalesce(old[name], new[name]).alias(name) for name in key]
    return Difference(
        side(old, FROM_RUN),
        side(new, _NEW_RUN),
        both.where(F.col(_NEW_RUN).isNull()).select(*keys),
        both.select(*keys),
        *both.agg(F.count(FROM_RUN), F.count("*")).collect()[0],
    )


def has_same_shape(stored: DataFrame, rows: DataFrame) -> bool:
    """The order of the user's columns counts, and that of Matchlake's own does not."""

    def shape(frame: DataFrame) -> list[tuple[str, str]]:
        columns = (one for one in frame.dtypes if one[0] != FROM_RUN)
        return sorted(columns, key=lambda one: one[0] if one[0].startswith(PREFIX) else "")

    return shape(stored) == shape(rows)
