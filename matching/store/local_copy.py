"""A copy of a remote store's latest run in the user's cache, which lookups read with no engine."""

import json
import logging
import os
import shutil
import threading
import time
from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet as pq
from filelock import FileLock
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

from matching.columns import MATCH_KEY, RECORD
from matching.engine.choice import AUTO, ENGINE_VARIABLE, on_engine
from matching.engine.collecting import arrow_batches, table_of
from matching.engine.delta.tables import DeltaTables
from matching.engine.session import spark_session
from matching.errors import MatchlakeError
from matching.store.arrow_tables import COPIED_RUN, copy_of
from matching.store.lookup_cache import copy_folder
from matching.store.record_index import read_index, read_table
from matching.store.run_rows import Run
from matching.store.runs import find_run
from matching.store.table_names import DECISIONS, FINAL_LINKS, VERSIONED

_SECONDS_BETWEEN_LOOKS = 5

logger = logging.getLogger(__name__)


class LocalCopy:
    def __init__(self, tables: DeltaTables) -> None:
        self._tables, self.folder = tables, copy_folder(tables.location)
        self._looked_at, self._run_id = 0.0, 0
        self._copy(find_run(tables))

    def refresh(self) -> None:
        """Looks at the store, unless that was done a moment ago."""
        if time.monotonic() - self._looked_at < _SECONDS_BETWEEN_LOOKS:
            return
        self._looked_at = time.monotonic()
        try:
            self._copy(find_run(self._tables))
        except MatchlakeError:
            raise
        except Exception as error:  # Each engine has its own kinds, whose text can hold values.
            raise MatchlakeError(f"The store cannot be read ({type(error).__name__}).") from None

    def follow(self) -> None:
        def keep_up() -> None:
            while True:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                try:
                    self.refresh()
                except MatchlakeError as error:
                    logger.warning("Still on run %d: %s", self._run_id, error)

        threading.Thread(target=keep_up, daemon=True).start()

    def _copy(self, run: Run) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"):
            own = self.folder / run.folder_name
            if not own.exists():
                if 0 < self._run_id < run.state.purged_before:
                    self._announce(run)  # No lookup is answered until the new copy is there.
                unfinished = self.folder / "run-unfinished"
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                for name, rows in self._tables_of(run).items():
                    _write(rows, unfinished / copy_of(self.folder, run, name).name)
                unfinished.rename(own)
            self._announce(run)
        self._looked_at, self._run_id = time.monotonic(), run.run_id

    def _tables_of(self, run: Run) -> dict[str, DataFrame]:
        found = {
            name: read_table(self._tables, run, name) for name in VERSIONED if name != FINAL_LINKS
        }
        found[DECISIONS] = self._tables.read(DECISIONS) if run.state.decisions_seen else None
        for name in run.groupings:
            records = read_index(self._tables.within(name), run.within(name))
            found[f"{name}_keys"] = records.select(RECORD, MATCH_KEY)
        return {name: rows for name, rows in found.items() if rows is not None}

    def _announce(self, run: Run) -> None:
        """Makes this the run to serve, and removes the copies of all others."""
        row = asdict(run) | {"finished_at": run.finished_at and run.finished_at.isoformat()}
        partial = self.folder / "partial.json"
        partial.write_text(json.dumps(row))
        partial.replace(self.folder / COPIED_RUN)
        for other in set(self.folder.glob("run-*")) - {self.folder / run.folder_name}:
            shutil.rmtree(other, ignore_errors=True)


def open_copy(location: str, spark: SparkSession | None) -> LocalCopy:
    """With no session, on the engine that a command would take."""
    opened = []

    def open_tables() -> None:
        opened.append(DeltaTables(spark_session(spark), location))

    if spark is None:
        on_engine(os.environ.get(ENGINE_VARIABLE, AUTO), open_tables, logger.info)
    else:
        open_tables()
    return LocalCopy(opened[0])


def _write(rows: DataFrame, path: Path) -> None:
    schema = to_arrow_schema(rows.schema)
    with pq.ParquetWriter(path, schema) as file:
        for batch in arrow_batches(rows):
            file.write_table(table_of([batch], schema))
