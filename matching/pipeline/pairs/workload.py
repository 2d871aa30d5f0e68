"""Which pairs a night has to score, so that its links equal those of a run from scratch.

The links of a dirty record are dropped and found again. A record is dirty if it changed, or if it
shares with a changed record a window in which not all pairs are compared, since there one record
more or less alters who meets whom.

A value's rarity counts only where both records have that value. So the records that are merely
reweighed are compared with each other, and keep their links to all others.
"""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import PENDING, RECORD, window_column
from matching.engine.base import engine_of
from matching.engine.frames import EVERYTHING, NOTHING, Hold, Selection, stacked, union
from matching.engine.layers import Layers, Pick
from matching.pipeline.pairs.window_counts import (
    WindowCounts,
    count_windows,
    memberships,
)
from matching.pipeline.plan import EXCLUSIVE, FULL, PARTIAL, UNMATCHED
from matching.pipeline.records.index import Index
from matching.pipeline.records.window_numbers import has_several
from matching.windows.passes import Matching


@dataclass(frozen=True)
class Workload:
    """`records` fill the windows of the `dirty` ones, which are marked `fresh`.

    `pending` records are left with pairs to compare, which the next run of full scope takes up.
    `again` compares the `reweighed` records with each other.
    """

    records: DataFrame
    window_counts: WindowCounts
    dirty: Selection
    pending: Selection = NOTHING
    settles_all: bool = True
    reweighed: Selection = NOTHING
    again: "Workload | None" = None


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
    matching, records = index.plan.main, index.layers
    stale, reweighed = index.drifted, index.reweighed
    if any_irregular or scope != FULL:  # Who meets whom then depends on a window's other records.
        stale, reweighed = stale | reweighed, NOTHING
    if takes_pending:
        stale |= Selection.of(index.unweighed.where(PENDING).select(RECORD), hold)
    dirty = index.changed | stale if scope == FULL else index.changed
    compared = NOTHING if scope == UNMATCHED else dirty
    rows = [index.changed_rows, *[records.pick(stale.keep)] * bool(scope == FULL and stale)]
    mates = hold(index.weighed(_window_mates(records, compared, rows, reweighed, matching, hold)))
    window_counts = count_windows(mates, matching, hold, scope == EXCLUSIVE)

    shaken = _in_irregular_windows(mates, window_counts, matching, hold)
    if any_irregular:
        before, gone = index.stored or Layers(stored), dirty | index.deleted
        former = hold(
            _window_mates(before, gone, [before.pick(gone.keep)], NOTHING, matching, hold)
        )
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
        rows = [records.pick(dirty.keep)]
        mates = hold(index.weighed(_window_mates(records, dirty, rows, reweighed, matching, hold)))
        window_counts = count_windows(mates, matching, hold)
    if not (reweighed := reweighed - dirty):
        return Workload(mates, window_counts, dirty)
    again = compare_all(hold(reweighed.keep(mates)), matching, FULL, hold)
    return Workload(mates, window_counts, dirty, reweighed=reweighed, again=again)


def _window_mates(
    records: Layers,
    dirty: Selection,
    rows: list[DataFrame],
    others: Selection,
    matching: Matching,
    hold: Hold,
) -> DataFrame:
    """The records that share a window with a dirty one, and the `others`. `rows` are the dirty."""
    names = [window_column(position) for position in range(len(matching.pass_names))]
    own = union(one.select(*names) for one in rows)
    if not dirty:
        members = NOTHING
    elif engine_of(own.sparkSession).copies_columns:
        members = Selection.of(records.pick(_members_of(hold(own), dirty.count, hold)), hold)
    else:
        windows = Selection.of(memberships(own, matching).select("window"), hold)
        placed = windows.keep(memberships(records.pick(), matching, RECORD), "window")
        members = Selection.of(placed.select(RECORD).distinct(), hold)
    mates = records.pick(lambda some: (members | others).keep(_linked_columns(some, matching)))
    return dirty.mark(mates, "fresh")


def _members_of(windows: DataFrame, count: int, hold: Hold) -> Pick:
    """Their keys, with repeats. A scan for each pass copies less than an array of them all."""
    wanted = []
    for position, name in enumerate(windows.columns):
        if has_several(windows, position):  # Held, or the engine could not tell that they are few.
            keys = Selection.counted(hold(windows.select(F.explode(name))), count)
            wanted.append((F.explode(name), keys))
        else:
            wanted.append((F.col(name), Selection.counted(windows.select(name), count)))

    def members(records: DataFrame) -> DataFrame:
        found = (keys.keep(records.select(RECORD, key.alias("key")), "key") for key, keys in wanted)
        return stacked((one.select(RECORD) for one in found), RECORD)

    return members


def _linked_columns(records: DataFrame, matching: Matching) -> DataFrame:
    """Only what linking reads, so that no column of the user's can clash with a stage's own."""
    windows = [window_column(position) for position in range(len(matching.pass_names))]
    values = dict.fromkeys([*matching.identifying_columns, *matching.key_columns])
    return records.select(RECORD, *values, *windows)


def _in_irregular_windows(
    records: DataFrame, window_counts: WindowCounts, matching: Matching, hold: Hold
) -> Selection:
    if window_counts.is_regular:
        return NOTHING
    members = Selection.of(window_counts.unsettled, hold).keep(
        memberships(records, matching, RECORD), "window"
    )
    return Selection.of(members.select(RECORD).distinct(), hold)
