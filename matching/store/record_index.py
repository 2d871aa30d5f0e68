"""The record index in the store: `records`, and over it the rows that recent nights replaced.

The index is much the widest table. A night that affects little of a large one writes only
`recent_records`, in which a row with no digest stands for a deleted record.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import DIGEST, RECORD
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import MAX_BROADCAST_ROWS, Selection, union
from matching.store.runs import Run, read_pinned
from matching.store.tables import RECENT_RECORDS, RECORDS

# A smaller index is written again in less time than a second table takes.
_MIN_RECORDS = 200_000
_MAX_RECENT_SHARE = 0.2


def read_index(tables: DeltaTables, run: Run) -> DataFrame:
    records, recent = read_pinned(tables, run, RECORDS), _recent(tables, run)
    if recent is None:
        return records
    replaced = Selection.counted(recent.select(RECORD), run.state.recent_records)
    return union([replaced.drop(records), recent.where(F.col(DIGEST).isNotNull())])


def has_room(run: Run, replaced: Selection) -> bool:
    """Whether these may join the recent records, whose keys every reader has to broadcast."""
    records = run.statistics["records"]
    most = min(records * _MAX_RECENT_SHARE, MAX_BROADCAST_ROWS)
    fits = not replaced.is_everything and run.state.recent_records + replaced.count <= most
    return fits and records >= _MIN_RECORDS


def next_recent(
    tables: DeltaTables, run: Run, affected: DataFrame, deleted: Selection, replaced: Selection
) -> DataFrame:
    """`replaced` holds the affected records and the deleted ones."""
    rows = [affected]
    if deleted.keys is not None:
        rows.append(deleted.keys.toDF(RECORD))
    if (recent := _recent(tables, run)) is not None:
        rows.append(replaced.drop(recent))
    return union(rows)


def _recent(tables: DeltaTables, run: Run) -> DataFrame | None:
    is_pinned = RECENT_RECORDS in run.table_versions
    return read_pinned(tables, run, RECENT_RECORDS) if is_pinned else None
