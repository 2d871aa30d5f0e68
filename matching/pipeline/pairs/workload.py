"""Which pairs a night has to score, so that its links equal those of a run from scratch.

The links of a dirty record are dropped and found again. A record is dirty if it changed, or if it
shares with a changed record a window in which not all pairs are compared, since there one record
more or less alters who meets whom.
"""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import PENDING, RECORD, window_column
from matching.engine.base import engine_of
from matching.engine.frames import EVERYTHING, NOTHING, Hold, Selection, union
from matching.pipeline.pairs.window_counts import (
    WindowCounts,
    count_windows,
    has_several,
    memberships,
    window_numbers,
)
from matching.pipeline.plan import EXCLUSIVE, FULL, PARTIAL, UNMATCHED
from matching.pipeline.records.index import Index
from matching.windows.passes import Matching


@dataclass(frozen=True)
class Workload:
    """`records` fill the windows of the `dirty` ones, which are marked `fresh`.

    `pending` records are left with pairs to compare, which the next run of full scope takes up.
    """

    records: DataFrame
    window_counts: WindowCounts
    dirty: Selection
    pending: Selection = NOTHING
    settles_all: bool = True


def compare_all(records: DataFrame, matching: Matching, scope: str, hold: Hold) -> Workload:
    compared = scope in (FULL, PARTIAL)
    marked = _linked_columns(records, matching).withColumn("fresh", F.lit(compared))
    return Workload(
        marked,
        count_windows(marked, matching, hold),
        EVERYTHING,
        NOTHING if compared else EVERYTHING,
        compared,
    )


def compare_changed(
    index: Index,
    stored: DataFrame,
    takes_pending: bool,
    any_irregular: bool,
    scope: str,
    hold: Hold,
) -> Workload:
    matching, records = index.plan.main, index.unweighed
    stale = index.drifted
    if takes_pending:
        stale |= Selection.of(records.where(PENDING).select(RECORD), hold)
    dirty = index.changed | stale if scope == FULL else index.changed
    known = index.changed_rows if dirty is index.changed else None
    compared = NOTHING if scope == UNMATCHED else dirty
    known = None if scope == UNMATCHED else known
    mates = hold(index.weighed(_window_mates(records, compared, known, matching, hold)))
    window_counts = count_windows(mates, matching, hold, scope == EXCLUSIVE)

    shaken = _in_irregular_windows(mates, window_counts, matching, hold)
    if any_irregular:
        former = hold(_window_mates(stored, dirty | index.deleted, None, matching, hold))
        shaken |= _in_irregular_windows(
            former, count_windows(former, matching, hold), matching, hold
        )
    if scope != FULL:
        return Workload(
            mates,
            window_counts,
            dirty,
            stale | shaken | (NOTHING if scope == PARTIAL else dirty),
            False,
        )
    if shaken:
        dirty |= shaken
        mates = hold(index.weighed(_window_mates(records, dirty, None, matching, hold)))
        window_counts = count_windows(mates, matching, hold)
    return Workload(mates, window_counts, dirty)


def _window_mates(
    records: DataFrame, dirty: Selection, rows: DataFrame | None, matching: Matching, hold: Hold
) -> DataFrame:
    """The records that share a window with a dirty one. `rows` are the dirty, if at hand."""
    slim = _linked_columns(records, matching)
    own = memberships(dirty.keep(slim) if rows is None else rows, matching).select("window")
    windows = Selection.of(own, hold) if dirty else NOTHING
    if engine_of(records.sparkSession).copies_columns:
        # By their keys first, or every value would be copied once for each pass.
        mates = Selection.of(_members_of(windows, slim, matching), hold).keep(slim)
    else:
        members = windows.keep(memberships(slim, matching, "*"), "window")
        mates = members.select(*slim.columns).dropDuplicates([RECORD])
    return dirty.mark(mates, "fresh")


def _members_of(windows: Selection, records: DataFrame, matching: Matching) -> DataFrame:
    """Their keys, with repeats. A scan for each pass copies less than an array of them all."""
    found = []
    for position in range(len(matching.pass_names)):
        number = window_numbers(records, position)
        number = F.explode(number) if has_several(records, position) else number
        found.append(windows.keep(records.select(RECORD, number.alias("window")), "window"))
    return union(found).select(RECORD)


def _linked_columns(records: DataFrame, matching: Matching) -> DataFrame:
    """Only what linking reads, so that no column of the user's can clash with a stage's own."""
    windows = [window_column(position) for position in range(len(matching.pass_names))]
    return records.select(RECORD, *matching.identifying_columns, *windows)


def _in_irregular_windows(
    records: DataFrame, window_counts: WindowCounts, matching: Matching, hold: Hold
) -> Selection:
    if window_counts.is_regular:
        return NOTHING
    members = Selection.of(window_counts.unsettled, hold).keep(
        memberships(records, matching, RECORD), "window"
    )
    return Selection.of(members.select(RECORD).distinct(), hold)
