"""Keeps to the latest run of a store."""

import logging
import threading
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from matching.engine.delta.log import DeltaLog
from matching.errors import MatchlakeError, StoreBusyError
from matching.lookup.building import Builder, build_index, open_index
from matching.lookup.finding import Finder
from matching.store.arrow_tables import published_run
from matching.store.run_rows import Run
from matching.store.table_names import RUNS

# The last three come of files that are whole, and hold something else.
_UNREADABLE = (MatchlakeError, OSError, pa.ArrowException, KeyError, TypeError, ValueError)
# An erase rewrites and deletes files for a while after it has published its run.
_ATTEMPTS = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Sighting:
    """The latest run, and the version and mark of the `runs` table when it was read."""

    run: Run
    version: int
    mark: int | None


class Follower:
    """`problem` says why the latest run is not the one served, or why that cannot be told."""

    def __init__(self, store: Path, build: Builder = build_index) -> None:
        self._store, self._log, self._build = store, DeltaLog(store, RUNS), build
        self._loading = threading.Lock()
        self._seen = self._look()
        self._finder = Finder(open_index(store, build))
        self.problem: str | None = None

    @property
    def run(self) -> Run:
        return self._finder.index.run

    @property
    def columns(self) -> list[str]:
        return self._finder.index.served.columns

    @property
    def holds_erased(self) -> bool:
        """Whether the store has since ended the served run's history, as an erase does."""
        return self._seen.run.state.history_from > self.run.run_id

    def finder(self, latest: bool) -> Finder:
        """Waits for a new run's index if `latest`, and always after an erase."""
        try:
            self._notice()
        except _UNREADABLE as error:
            self._report(error)
        if self.holds_erased or (latest and self._is_behind()):
            self.catch_up()
        if self.holds_erased:
            raise StoreBusyError(
                f"Records may have been erased since run {self.run.run_id}, and the store's "
                f"latest run cannot be served. {self.problem}"
            )
        return self._finder

    def catch_up(self) -> None:
        with self._loading:
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    self._notice()
                    if self._is_behind():
                        self._finder = Finder(open_index(self._store, self._build))
                        logger.info("Serving run %d.", self.run.run_id)
                    self.problem = None
                    return
                except _UNREADABLE as error:
                    if not attempts_left:
                        self._report(error)

    def _notice(self) -> None:
        """Costs two looks at the disk, unless the store has changed."""
        seen = self._seen
        if seen.mark is None or self._log.mark(seen.version) != seen.mark:
            self._seen = self._look()

    def _look(self) -> _Sighting:
        version = self._log.newest()
        mark = self._log.mark(version)
        return _Sighting(published_run(self._store), version, mark)

    def _is_behind(self) -> bool:
        latest, served = self._seen.run, self.run
        return (latest.run_id, latest.finished_at) != (served.run_id, served.finished_at)

    def _report(self, error: Exception) -> None:
        if self.problem != str(error):
            logger.warning("Still on run %d: %s", self.run.run_id, error)
        self.problem = str(error)
