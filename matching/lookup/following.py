"""Keeps to the latest run of a store."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import time

import pyarrow as pa

from matching.engine.delta.log import DeltaLog
from matching.errors import MatchlakeError, StoreBusyError
from matching.lookup.building import Builder, build_index, open_index
from matching.lookup.finding import Finder
from matching.store.arrow_tables import COPIED_RUN, is_copy, published_run
from matching.store.run_rows import Run
from matching.store.table_names import RUNS

# The last three come of files that are whole, and hold something else.
_UNREADABLE = (MatchlakeError, OSError, pa.ArrowException, KeyError, TypeError, ValueError)
# An erase rewrites and deletes files for a while after it has published its run.
_ATTEMPTS = 3
# A store that cannot be read may have had records erased.
_MAX_SECONDS_BLIND = 900

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Sighting:
    """The latest run, and the version and mark of the `runs` table when it was read."""

    run: Run
    version: int
    mark: int | None


class Follower:
    """`problem` says why the latest run is not the one served, or why that cannot be told."""

    def __init__(
        self, store: Path, build: Builder = build_index, refresh: Callable[[], None] | None = None
    ) -> None:
        """`refresh` brings `store` up to date, if it is a copy that nothing else keeps so."""
        self._refresh, self._seen_at = refresh, time()
        self._store, self._log, self._build = store, DeltaLog(store, RUNS), build
        self.is_copy, self._loading = is_copy(store), threading.Lock()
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
        """Whether records may have been erased since the served run, seen or unseen."""
        is_blind = bool(self.problem) and time() - self._seen_at > _MAX_SECONDS_BLIND
        return is_blind or self._seen.run.state.purged_before > self.run.run_id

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
        if self._refresh:
            self._refresh()
        seen = self._seen
        if seen.mark is None or self._mark(seen.version) != seen.mark:
            self._seen = self._look()
        self._seen_at = (self._seen.mark or 0) / 1e9 if self.is_copy else time()
        if time() - self._seen_at > _MAX_SECONDS_BLIND:
            raise MatchlakeError("The store has not been read for a quarter of an hour.")

    def _look(self) -> _Sighting:
        version = self._log.newest()
        mark = self._mark(version)
        return _Sighting(published_run(self._store), version, mark)

    def _mark(self, version: int) -> int | None:
        """A copy's is the time at which it was last found to be of the latest run."""
        if self.is_copy:
            return (self._store / COPIED_RUN).stat().st_mtime_ns
        return self._log.mark(version)

    def _is_behind(self) -> bool:
        latest, served = self._seen.run, self.run
        return (latest.run_id, latest.finished_at) != (served.run_id, served.finished_at)

    def _report(self, error: Exception) -> None:
        if self.problem != str(error):
            logger.warning("Still on run %d: %s", self.run.run_id, error)
        self.problem = str(error)
