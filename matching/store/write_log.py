"""The live writes of a store, and the keys that were promised for them, in SQLite.

Writes and promises are numbered by one counter. A run notes the last number that it took in, as
`writes_seen`, and those after it are waiting. Earlier ones are kept for a rollback.
"""

import json
import socket
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from matching.store.database import IN_LIST, Database, DatabaseError

_FOLDER, _FILE, _MACHINE = "live", "writes.sqlite", "machine"
_NEW_EPOCH = "lower(hex(randomblob(8)))"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS writes (
    number INTEGER PRIMARY KEY, record TEXT NOT NULL UNIQUE, written_at REAL, columns TEXT,
    is_confirmed INTEGER);
CREATE TABLE IF NOT EXISTS promises (
    key TEXT, record TEXT, number INTEGER, PRIMARY KEY (record, number)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS promises_by_key ON promises (key);
CREATE TABLE IF NOT EXISTS exports (source TEXT PRIMARY KEY, run_at REAL);
CREATE TABLE IF NOT EXISTS state AS SELECT {_NEW_EPOCH} AS epoch, 0 AS last;
"""


class OtherMachineError(DatabaseError):
    """SQLite's locks hold on one machine only."""


class Write(NamedTuple):
    """A record's latest write. `columns` is None for a deletion."""

    record: str
    columns: dict[str, Any] | None
    number: int = 0


class Promise(NamedTuple):
    """A write gave a record this key. Its latest promise has the key that it has now."""

    key: str
    record: str
    number: int


class Journal:
    """The log within one transaction. `epoch` changes when something is taken out by an erase."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self.epoch, self.last = self._run("SELECT epoch, last FROM state").fetchone()

    def writes_after(self, number: int, limit: int = -1) -> list[Write]:
        return self._writes("number > ? ORDER BY number LIMIT ?", number, limit)

    def writes_of(self, records: Collection[str], after: int) -> list[Write]:
        return self._writes(f"record {IN_LIST} AND +number > ?", json.dumps(list(records)), after)

    def unconfirmed(self) -> dict[str, float]:
        """When each record was written, unless a whole export has since agreed with that."""
        return dict(self._run("SELECT record, written_at FROM writes WHERE NOT is_confirmed"))

    def exports(self) -> dict[str, float]:
        """When the last run with a whole export of each source began."""
        return dict(self._run("SELECT * FROM exports"))

    def promises(self, after: int, **among: Collection[str]) -> list[Promise]:
        """All, or those with a `key` or a `record` among the given ones. The oldest first."""
        conditions = "".join(f" AND {column} {IN_LIST}" for column in among)
        lists = (json.dumps(list(values)) for values in among.values())
        rows = self._run(f"SELECT * FROM promises WHERE +number > ?{conditions}", (after, *lists))
        return sorted(map(Promise._make, rows), key=lambda one: one.number)

    def records(self) -> list[str]:
        rows = self._run("SELECT record FROM writes UNION SELECT record FROM promises")
        return [record for (record,) in rows]

    def count_to(self, number: int) -> int:
        self._run("UPDATE state SET last = ?", (number,))
        self.last = number
        return number

    def add(self, write: Write) -> None:
        columns = None if write.columns is None else json.dumps(write.columns)
        row = (self.count_to(self.last + 1), write.record, time.time(), columns)
        self._run("REPLACE INTO writes VALUES (?, ?, ?, ?, 0)", row)

    def promise(self, keys: Mapping[str, str]) -> None:
        """By record. With a number of their own, as a run may have taken in every write."""
        number = self.count_to(self.last + 1)
        for record, key in keys.items():
            self._run("INSERT INTO promises VALUES (?, ?, ?)", (key, record, number))

    def note_exports(self, sources: Collection[str], moment: float) -> None:
        for source in sources:
            self._run("REPLACE INTO exports VALUES (?, ?)", (source, moment))

    def confirm(self, records: Collection[str], number: int) -> None:
        """Their writes up to that number."""
        update = f"UPDATE writes SET is_confirmed = 1 WHERE record {IN_LIST} AND +number <= ?"
        self._run(update, (json.dumps(list(records)), number))

    def forget(self, records: Collection[str]) -> None:
        for table in ("writes", "promises"):
            self._run(f"DELETE FROM {table} WHERE record {IN_LIST}", (json.dumps(list(records)),))
        self._run(f"UPDATE state SET epoch = {_NEW_EPOCH}")

    def let_go(self, number: int, moment: float) -> None:
        """Of the writes that are no later than both, and of the promises before the others."""
        self._run("DELETE FROM writes WHERE number <= ? AND written_at <= ?", (number, moment))
        oldest = "SELECT coalesce(min(number), ?1 + 1) FROM writes WHERE number <= ?1"
        self._run(f"DELETE FROM promises WHERE number < ({oldest})", (number,))

    def _writes(self, condition: str, *values: object) -> list[Write]:
        rows = self._run(f"SELECT record, columns, number FROM writes WHERE {condition}", values)
        return [Write(record, text and json.loads(text), number) for record, text, number in rows]


class WriteLog:
    """Opening makes the log if there is none, and this machine the one that takes the writes."""

    def __init__(self, store: Path) -> None:
        _claim_for_this_machine(store)
        self.database = Database(store / _FOLDER / _FILE, _SCHEMA, durable=True)

    @staticmethod
    def exists(store: Path) -> bool:
        return (store / _FOLDER / _FILE).exists()

    @contextmanager
    def reading(self) -> Iterator[Journal]:
        with self.database.reading() as connection:
            yield Journal(connection)

    @contextmanager
    def writing(self) -> Iterator[Journal]:
        """What was added is on disk when this ends."""
        with self.database.writing() as connection:
            yield Journal(connection)

    def close(self) -> None:
        self.database.close()


def _claim_for_this_machine(store: Path) -> None:
    """A machine keeps its name when it restarts, and its containers share its boot id."""
    note, host, boot = store / _FOLDER / _MACHINE, socket.gethostname(), ""
    with suppress(OSError):  # Only Linux has one.
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    try:
        note.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError), note.open("x") as file:
            file.write(f"{host} {boot}")
        their_host, _, their_boot = note.read_text().partition(" ")
        if their_host not in (host, "") and not (boot and boot == their_boot):
            raise OtherMachineError(
                f'The machine "{their_host}" takes the live writes of the store {store}. Write, '
                f"run and erase there. To move, end its servers and delete {note}."
            )
        if their_boot != boot or not their_host:
            note.write_text(f"{host} {boot}")
    except OSError as error:
        raise DatabaseError(
            f"The live writes cannot be kept in {note.parent}: {error.strerror}."
        ) from None
