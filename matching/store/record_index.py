"""One table of a published run. The widest is the record index, `records`."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.engine.delta.tables import DeltaTables
from matching.store.history import History
from matching.store.run_rows import Run
from matching.store.table_names import KEY_EVENTS, MATCH_KEYS, RECORDS, VERSIONED
from matching.store.tables import match_keys


def read_index(tables: DeltaTables, run: Run) -> DataFrame:
    records = read_table(tables, run, RECORDS)
    assert records is not None
    return records


def read_table(tables: DeltaTables, run: Run, name: str) -> DataFrame | None:
    """None for a table that the run did not need."""
    if name not in run.table_versions:
        return None
    if name == MATCH_KEYS:
        return match_keys(read_index(tables, run))
    if name == KEY_EVENTS:  # Its owner may have vacuumed the version that was pinned.
        return tables.read(name).where(F.col("run_id") <= run.run_id)
    return History(tables, run.latest or run).as_of(VERSIONED[name], run.run_id)
