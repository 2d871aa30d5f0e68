"""What an erase finds in the log of live writes, and takes out of it."""

from collections.abc import Sequence
from contextlib import closing

import pyarrow as pa
from pyspark.sql import DataFrame

from matching.columns import RECORD
from matching.engine.delta.tables import DeltaTables
from matching.sources.memory import frame_of_table
from matching.store.run_rows import Run
from matching.store.write_log import WriteLog


def traces(
    tables: DeltaTables, last: Run, match_keys: Sequence[str]
) -> tuple[list[DataFrame], dict[str, str]]:
    """The records that the log names, and those to which it last promised one of these keys."""
    if not (tables.folder and WriteLog.exists(tables.folder)):
        return [], {}
    with closing(WriteLog(tables.folder)) as log, log.reading() as journal:
        records = journal.records()
        latest = {one.record: one.key for one in journal.promises(last.state.writes_seen)}
    named = [frame_of_table(tables.spark, pa.table({RECORD: records}))] if records else []
    return named, {record: key for record, key in latest.items() if key in match_keys}


def forget(tables: DeltaTables, records: Sequence[str]) -> None:
    if tables.folder and WriteLog.exists(tables.folder):
        with closing(WriteLog(tables.folder)) as log:
            with log.writing() as journal:
                journal.forget(records)
            log.database.purge()
