"""Keeps a run's index and its overlay in step with the log, in every process."""

import logging
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from matching.lookup import overlay
from matching.lookup.index import LookupIndex
from matching.lookup.live.applying import apply_writes
from matching.lookup.live.naming import name_clusters
from matching.lookup.live.written_records import WrittenRecords
from matching.lookup.overlay import Overlay
from matching.lookup.view import View
from matching.store.database import SECONDS_BETWEEN_TRIES, Database
from matching.store.erased_digests import ErasedDigests
from matching.store.lookup_cache import OVERLAYS
from matching.store.write_log import Journal, OtherMachineError, WriteLog

_REPLAYED_AT_ONCE = 500
# A writer commits the log, and the overlay a moment later. A reader waits for that.
_TRIES_TO_READ = 20

logger = logging.getLogger(__name__)


class LiveIndex:
    """The log is the truth. Whoever finds the overlay behind it applies the missing writes.

    So a killed writer leaves nothing to repair, and workers that serve different runs each see
    the other's writes.
    """

    def __init__(self, index: LookupIndex) -> None:
        self._index, self._seen = index, index.run.state.writes_seen
        self.records, self.erased = WrittenRecords(index), ErasedDigests(index.store)
        self._opening = threading.Lock()
        self._log: WriteLog | None = None
        self._overlays: dict[str, Database] = {}
        self._is_elsewhere = False

    def catch_up(self) -> int:
        """Gives the number of waiting writes, each repeated change of a record among them."""
        with self.reading() as view:
            return view.overlay.totals.writes

    @contextmanager
    def reading(self) -> Iterator[View]:
        """A view with every write that has been acknowledged."""
        if not (log := self._log_to_read()):
            yield View(self._index)
            return
        for _ in range(_TRIES_TO_READ):
            with log.reading() as journal:
                epoch, last = journal.epoch, journal.last
            if last <= self._seen and not self._overlays:
                yield View(self._index)
                return
            with self._overlay(epoch).reading() as connection, log.reading() as journal:
                found = Overlay(connection)
                if (journal.epoch, journal.last) == (epoch, max(found.totals.applied, self._seen)):
                    yield View(self._index, found, journal)
                    return
            time.sleep(SECONDS_BETWEEN_TRIES)
        with self.writing() as (view, _):
            yield view

    @contextmanager
    def writing(self) -> Iterator[tuple[View, Journal]]:
        """One at a time. What is added to the journal must be applied to the view too."""
        log = self.log()
        while True:
            with log.reading() as journal:
                epoch = journal.epoch
            with self._overlay(epoch).writing() as connection:
                found = Overlay(connection)
                found.totals.applied = max(found.totals.applied, self._seen)
                touched: list[int] = []
                # A long replay leaves the log free for those who serve the run before.
                while self._replay_a_full_batch(found, log, touched):
                    pass
                with log.writing() as journal:
                    if journal.last < self._seen:  # The log was deleted, and begun anew.
                        journal.count_to(self._seen)
                    if journal.last < found.totals.applied:  # It was restored from a backup.
                        journal.forget([])
                        continue
                    if journal.epoch != epoch:
                        continue
                    view = View(self._index, found, journal)
                    missing = journal.writes_after(found.totals.applied)
                    for applied in apply_writes(view, self.records.prepared(missing), missing):
                        touched += applied.touched
                    name_clusters(view, journal, touched)
                    yield view, journal
                    found.totals.applied = journal.last
                    found.save_totals()
                return

    def log(self) -> WriteLog:
        with self._opening:
            self._log = self._log or WriteLog(self._index.store)
        return self._log

    def _log_to_read(self) -> WriteLog | None:
        if not (self._log or self._is_elsewhere) and WriteLog.exists(self._index.store):
            try:
                self.log()
            except OtherMachineError as error:
                logger.warning("Lookups here see only published runs. %s", error)
                self._is_elsewhere = True
        return self._log

    def _overlay(self, epoch: str) -> Database:
        """After an erase the log has a new epoch, and the overlays of earlier ones must go."""
        with self._opening:
            if epoch not in self._overlays:
                folder = self._index.folder / OVERLAYS / epoch
                database = Database(folder / "overlay.sqlite", overlay.SCHEMA, durable=False)
                self._overlays = {epoch: database}
                with suppress(OSError):
                    for other in set(folder.parent.iterdir()) - {folder}:
                        shutil.rmtree(other)
            return self._overlays[epoch]

    def _replay_a_full_batch(self, found: Overlay, log: WriteLog, touched: list[int]) -> bool:
        with log.reading() as journal:
            writes = journal.writes_after(found.totals.applied, _REPLAYED_AT_ONCE)
        if len(writes) < _REPLAYED_AT_ONCE:
            return False
        for applied in apply_writes(
            View(self._index, found), self.records.prepared(writes), writes
        ):
            touched += applied.touched
        found.totals.applied = writes[-1].number
        return True
