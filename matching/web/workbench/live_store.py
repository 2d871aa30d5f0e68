"""A store as the workbench sees it: its latest run, decisions and policies, kept up to date."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timezone
from threading import Event, Lock, Thread
from typing import Generic, TypeVar

from pyspark.sql import functions as F

from matching.clusters.decisions import Decision
from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError
from matching.lookup.stage.browser import Browser
from matching.pipeline.job import ship_functions
from matching.store.decisions import read_decisions
from matching.store.policies import read_policies
from matching.store.publishing import snapshot_of
from matching.store.runs import DECISIONS, POLICIES, RUNS, Run, latest_run

T = TypeVar("T")

# A larger store is not copied to disk: each click is then a Spark job.
MAX_RECORDS_COPIED = 5_000_000
# Only in a local folder can a new commit be seen without a Spark job.
_SECONDS_TRUSTED = 30

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenRun:
    """`warmed` is set once clicks are as quick as they will get."""

    run: Run
    browser: Browser
    warmed: Event


@dataclass(frozen=True)
class Signed:
    decision: Decision
    by: str
    why: str | None
    time: datetime


class LiveStore:
    def __init__(self, tables: DeltaTables, most_copied: int = MAX_RECORDS_COPIED) -> None:
        self.tables = tables
        self._most_copied = most_copied
        self._open: OpenRun | None = None
        self.may_warm = Event()
        self.latest = _Watched(tables, RUNS, self._open_latest)
        self.decisions = _Watched(tables, DECISIONS, self._read_decisions)
        self.policies = _Watched(tables, POLICIES, lambda: read_policies(tables))

    def history(self) -> list[Decision]:
        return [one.decision for one in self.decisions()]

    def close(self) -> None:
        self._open = None

    def _open_latest(self) -> OpenRun | None:
        run = latest_run(self.tables)
        if run is None:
            self._open = None
        elif self._open is None or self._open.run != run:
            snapshot = snapshot_of(self.tables, run)
            ship_functions(snapshot.policy)
            self._open = OpenRun(run, Browser(snapshot), Event())
            Thread(target=self._warm, args=[self._open], daemon=True).start()
        return self._open

    def _warm(self, opened: OpenRun) -> None:
        self.may_warm.wait()
        is_small = opened.run.statistics["records"] <= self._most_copied
        try:
            for lookup in opened.browser.lookups() if is_small else ():
                if opened is self._open:
                    lookup.copy_to_disk()
        except Exception as error:
            if opened is self._open:
                # The text of Spark's errors can hold record values.
                cause = error if isinstance(error, OSError | MatchlakeError) else type(error)
                _log.warning("No working copy could be made, so clicks will be slow: %s", cause)
        finally:
            opened.warmed.set()

    def _read_decisions(self) -> list[Signed]:
        """Oldest first."""
        if not (history := read_decisions(self.tables)):
            return []
        signed = ("decision_id", "decided_by", "reason", F.col("decided_at").cast("double"))
        signatures = {
            number: (by, why, datetime.fromtimestamp(seconds, timezone.utc))
            for number, by, why, seconds in self.tables.read(DECISIONS).select(*signed).collect()
        }
        return [Signed(one, *signatures[one.number]) for one in history]


class _Watched(Generic[T]):
    """What `read` gives, kept until the table has a new commit."""

    def __init__(self, tables: DeltaTables, name: str, read: Callable[[], T]) -> None:
        self._log = tables.folder and tables.folder / name / "_delta_log"
        self._read, self._lock = read, Lock()
        self._kept: tuple[object, T] | None = None

    def __call__(self) -> T:
        with self._lock:
            stamp = self._stamp()
            if self._kept is None or self._kept[0] != stamp:
                self._kept = stamp, self._read()
            return self._kept[1]

    def look_again(self) -> None:
        """Makes the next call see every commit, also where the store is not a local folder."""
        if not self._log:
            with self._lock:
                self._kept = None

    def _stamp(self) -> object:
        if not self._log:
            return time.monotonic() // _SECONDS_TRUSTED
        newest = max(self._log.glob("[0-9]*.json"), default=None)
        return newest and (newest, os.path.getmtime(newest))
