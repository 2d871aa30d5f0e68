"""One writer at a time for a store, and no writer that blocks it after dying."""

import os
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from time import time as now

import filelock
import psutil
from pyspark.sql import functions as F

from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError, StoreBusyError

LOCK = "lock"
LEASE_SECONDS = 600
_LOCK_FILE = ".writing.lock"

# Raises unless the caller is still the store's only writer.
Confirm = Callable[[], None]


@contextmanager
def locked(tables: DeltaTables, needs_room: bool = True) -> Iterator[Confirm]:
    if tables.folder:
        with _folder_lock(tables.folder, needs_room):
            if tables.exists(LOCK):
                _Lease(tables).refuse_if_held()
            yield lambda: None
        return
    lease = _Lease(tables)
    lease.take()
    try:
        yield lease.renew
    finally:
        lease.release()


def _busy(location: object, more: str = "") -> StoreBusyError:
    return StoreBusyError(
        f"Another run is writing to the store {location}{more}. Try again when it has finished."
    )


@contextmanager
def _folder_lock(folder: Path, needs_room: bool) -> Iterator[None]:
    """The operating system lets go of these locks when their process ends, however it ends."""
    is_new = not folder.exists()
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if is_new:
                held.callback(_remove_if_possible, folder)  # A refused first run leaves it empty.
            if needs_room:
                _try_writing(folder)
            held.enter_context(filelock.FileLock(folder / _LOCK_FILE, timeout=0))
            held.callback(_remove_if_possible, folder / _LOCK_FILE)
        except filelock.Timeout:
            raise _busy(folder) from None
        except OSError as error:
            raise MatchlakeError(
                f"The store {folder} cannot be written: {error.strerror}. Nothing was changed. "
                "It needs a disk with room, and permission to write in all its folders."
            ) from None
        yield


def _try_writing(folder: Path) -> None:
    """Only a try is sure: permissions do not tell of a read-only mount, or of a full disk."""
    logs = list(folder.glob("*/_delta_log"))
    for place in (folder, *logs, *(log.parent for log in logs)):
        with tempfile.TemporaryFile(dir=place, prefix=".", buffering=0) as probe:
            probe.write(b"?")


def _remove_if_possible(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()


def _process_space() -> str:
    """Names where a process id means what it does here. Containers can share a host name."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/pid')}"
    except OSError:  # Not Linux.
        return f"{socket.gethostname()} {psutil.boot_time()}"


class _Lease:
    """A lock that expires unless it is renewed, for stores that no one machine owns."""

    def __init__(self, tables: DeltaTables) -> None:
        self._tables = tables
        self._number = 0
        self._writing = threading.Lock()
        self._ended = threading.Event()

    def refuse_if_held(self) -> None:
        row = self._tables.read(LOCK).orderBy(F.desc("lease")).first()
        if row is None:
            return
        self._number = row["lease"]
        is_ours = row.asDict().get("process_space") == _process_space()
        is_dead = is_ours and not psutil.pid_exists(row["process"])
        if (left := row["expires"] - now()) > 0 and not is_dead:
            more = f" from {row['host']} (if it has died, its hold ends in {left / 60:.0f} minutes)"
            raise _busy(self._tables.location, more)

    def take(self) -> None:
        if self._tables.exists(LOCK):
            self.refuse_if_held()
        self.renew()
        threading.Thread(target=self._keep_alive, daemon=True).start()

    def renew(self) -> None:
        if not self._write(now() + LEASE_SECONDS):
            raise _busy(self._tables.location)

    def release(self) -> None:
        self._ended.set()
        self._write(0)

    def _keep_alive(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / 5):
            # A lost lease is found out when the run renews it before publishing.
            with suppress(Exception):
                self.renew()

    def _write(self, expires: float) -> bool:
        with self._writing:
            if expires and self._ended.is_set():
                return False
            row = self._tables.spark.range(0, 1, 1, 1).select(
                F.lit(self._number + 1).cast("long").alias("lease"),
                F.lit(socket.gethostname()).alias("host"),
                F.lit(os.getpid()).alias("process"),
                F.lit(_process_space()).alias("process_space"),
                F.lit(float(expires)).alias("expires"),
            )
            won = self._tables.append_once(LOCK, row, self._number + 1, "overwrite")
            self._number += won
            return won
