"""A SQLite database that threads and processes of one machine share."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import LifoQueue

from matching.errors import MatchlakeError

# Follows a column's name in SQL. Its parameter is a list as JSON, which may be of any length.
IN_LIST = "IN (SELECT value FROM json_each(?))"

# SQLite's own waiting slows down to ten tries a second, so a busy writer would starve the others.
SECONDS_BETWEEN_TRIES = 0.0005
_MAX_WAIT_SECONDS = 600
_SETTINGS = "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 67108864;"

logger = logging.getLogger(__name__)


class DatabaseError(MatchlakeError):
    """The live writes cannot be read or kept, as when the disk is full."""


class Database:
    """All connections are made at once, so that they outlive the deletion of the file.

    A database that is not `durable` may lose its last transactions, or fail to commit one.
    """

    def __init__(self, path: Path, schema: str, durable: bool, readers: int = 4) -> None:
        self._path, self._durable, self._process = path, durable, os.getpid()
        self._writers: LifoQueue[sqlite3.Connection] = LifoQueue()
        self._readers: LifoQueue[sqlite3.Connection] = LifoQueue()
        safety = "FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON" if durable else "NORMAL"
        with self._plain_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            writer = self._connect(timeout=0)
            _when_free(writer, f"{_SETTINGS} PRAGMA synchronous = {safety}; {schema}")
            self._writers.put(writer)
            for _ in range(readers):
                reader = self._connect(timeout=_MAX_WAIT_SECONDS)
                reader.execute("SELECT count(*) FROM sqlite_master").fetchall()
                self._readers.put(reader)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Sees the database as it is at the first query, and waits for no writer."""
        with self._borrowed(self._readers) as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One at a time, in all processes."""
        with self._borrowed(self._writers) as connection:
            _when_free(connection, "BEGIN IMMEDIATE")
            yield connection
            try:
                connection.commit()
            except sqlite3.Error as error:
                if self._durable:
                    raise
                logger.warning("%s cannot be written: %s.", self._path, error)

    def purge(self) -> None:
        """Leaves nothing of deleted rows in the files."""
        with self._borrowed(self._writers) as connection:
            _when_free(connection, "VACUUM")
            connection.execute(f"PRAGMA busy_timeout = {_MAX_WAIT_SECONDS * 1000}")
            (is_busy, *_) = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            connection.execute("PRAGMA busy_timeout = 0")
            if is_busy:
                raise sqlite3.OperationalError("database is locked")

    def close(self) -> None:
        for pool in (self._readers, self._writers):
            while not pool.empty():
                pool.get().close()

    def _connect(self, timeout: float) -> sqlite3.Connection:
        return sqlite3.connect(self._path, timeout, isolation_level=None, check_same_thread=False)

    @contextmanager
    def _borrowed(self, pool: LifoQueue[sqlite3.Connection]) -> Iterator[sqlite3.Connection]:
        if os.getpid() != self._process:
            raise DatabaseError("A lookup cannot be used after a fork. Open one in each process.")
        connection = pool.get()
        with self._plain_errors():
            try:
                yield connection
            finally:
                try:
                    connection.rollback()
                finally:
                    pool.put(connection)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise DatabaseError(
                f"The live writes cannot be read or kept in {self._path.parent}: {error}. That "
                "needs a disk with room, and permission to write."
            ) from None


def _when_free(connection: sqlite3.Connection, script: str) -> None:
    deadline = time.monotonic() + _MAX_WAIT_SECONDS
    while True:
        try:
            connection.executescript(script)
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(SECONDS_BETWEEN_TRIES)
