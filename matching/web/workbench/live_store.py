"""A store as the workbench sees it: its latest run, decisions and policies, kept up to date."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from threading import Event, RLock, Thread, get_ident
from typing import Generic, TypeVar

from matching.clusters.decisions import Decision
from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError
from matching.policy.model import Approvals
from matching.store.decisions import append_decisions, read_decisions
from matching.store.policies import read_policies
from matching.store.referrals import REFERRALS, read_referrals
from matching.store.runs import DECISIONS, POLICIES, RUNS, latest_run, read_runs
from matching.store.stops import STOPS, last_stop
from matching.web.workbench.open_run import OpenRun

T = TypeVar("T")

# A larger store is not copied to disk: each click is then a Spark job.
MAX_RECORDS_COPIED = 5_000_000
# Only in a local folder can a new commit be seen without a Spark job.
_SECONDS_TRUSTED = 30

_log = logging.getLogger(__name__)


class LiveStore:
    def __init__(self, tables: DeltaTables, most_copied: int = MAX_RECORDS_COPIED) -> None:
        self.tables = tables
        self._most_copied = most_copied
        self._open: OpenRun | None = None
        self.may_warm = Event()
        self.latest = _Watched(tables, RUNS, self._open_latest)
        self.runs = _Watched(tables, RUNS, read_runs)
        self.stop = _Watched(tables, STOPS, last_stop)
        self.decisions = _Watched(tables, DECISIONS, read_decisions)
        self.referrals = _Watched(tables, REFERRALS.name, read_referrals)
        self.policies = _Watched(tables, POLICIES, read_policies)
        self._published_approvals = _Watched(tables, POLICIES, self._read_approvals)

    def approvals(self) -> Approvals:
        """The stricter of the latest run's and the latest published policy's."""
        self._published_approvals.look_again()
        both, opened = [self._published_approvals()], self.latest()
        both += [opened.policy.settings.approvals] if opened else []
        sizes = [one.merge_size for one in both if one.merge_size]
        return Approvals(merge_size=min(sizes, default=None), publish=any(o.publish for o in both))

    def append(self, history: list[Decision], decisions: list[Decision]) -> bool:
        """Within `decisions.held()`. False if another process has decided since `history`."""
        has_won = append_decisions(self.tables, decisions)
        self.decisions.after_commit(history, [*history, *decisions] if has_won else None)
        return has_won

    def close(self) -> None:
        self._open = None

    def _read_approvals(self, _: DeltaTables) -> Approvals:
        self.policies.look_again()
        published = self.policies()
        return published[-1].policy.settings.approvals if published else Approvals()

    def _open_latest(self, tables: DeltaTables) -> OpenRun | None:
        run = latest_run(tables)
        if run is None:
            self._open = None
        elif self._open is None or self._open.run != run:
            self._open = OpenRun(tables, run)
            Thread(target=self._warm, args=[self._open], daemon=True).start()
        return self._open

    def _warm(self, opened: OpenRun) -> None:
        self.may_warm.wait()
        is_small = opened.run.statistics["records"] <= self._most_copied
        try:
            parts = (opened.browser, opened.timeline, opened.relatives) if is_small else ()
            for lookup in chain.from_iterable(one.lookups() for one in parts):
                if opened is self._open:
                    lookup.copy_to_disk()
        except Exception as error:
            if opened is self._open:
                # The text of Spark's errors can hold record values.
                cause = error if isinstance(error, OSError | MatchlakeError) else type(error)
                _log.warning("No working copy could be made, so clicks will be slow: %s", cause)
        finally:
            opened.warmed.set()


class _Watched(Generic[T]):
    """What `read` gives, kept until the table has a new commit."""

    def __init__(self, tables: DeltaTables, name: str, read: Callable[[DeltaTables], T]) -> None:
        self._tables, self._log, self._read = tables, tables.log(name), read
        self._lock, self._holder = RLock(), 0
        self._kept: tuple[tuple[int, int | None], T] | None = None

    def __call__(self) -> T:
        if (kept := self._kept) and self._holder not in (0, get_ident()):
            return kept[1]  # One steward's commit keeps no other from reading.
        with self._lock:
            stamp = self._stamp()
            if self._kept is None or self._kept[0] != stamp:
                self._kept = stamp, self._read(self._tables)
            return self._kept[1]

    def look_again(self) -> None:
        """Makes the next call see every commit, also where the store is not a local folder."""
        if not self._log:
            with self._lock:
                self._kept = None

    @contextmanager
    def held(self) -> Iterator[None]:
        """For one writer at a time, who sees every commit."""
        with self._lock:
            self.look_again()
            self._holder = get_ident()
            try:
                yield
            finally:
                self._holder = 0

    def after_commit(self, before: T, after: T | None) -> None:
        """Spares reading the table again, if the holder's commit is the only new one."""
        kept, stamp, self._kept = self._kept, self._stamp(), None
        if self._log and kept and after and kept[1] is before and stamp[0] == kept[0][0] + 1:
            self._kept = stamp, after

    def _stamp(self) -> tuple[int, int | None]:
        if not self._log:
            return int(time.monotonic() // _SECONDS_TRUSTED), None
        if (kept := self._kept) and kept[0][1] and self._log.mark(kept[0][0]) == kept[0][1]:
            return kept[0]
        version = self._log.newest()
        return version, self._log.mark(version)
