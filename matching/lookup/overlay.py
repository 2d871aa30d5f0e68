"""What the waiting writes change in a run's index, in SQLite, so that every worker sees it.

It is worked out from the index and the log alone, and can be deleted at any time. A record that
is put gets a new row, after those of the index. A component that a write touches is taken over
whole: from then on its members and links are here.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from matching.store.database import IN_LIST

SCHEMA = """
CREATE TABLE IF NOT EXISTS records (row INTEGER PRIMARY KEY, standard_values TEXT, postings TEXT);
CREATE TABLE IF NOT EXISTS postings (
    digest INTEGER, kind INTEGER, row INTEGER, PRIMARY KEY (digest, kind, row)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS counts (
    kind INTEGER, digest INTEGER, change INTEGER, PRIMARY KEY (digest, kind)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS components (id INTEGER PRIMARY KEY, size INTEGER, links TEXT);
CREATE TABLE IF NOT EXISTS places (
    row INTEGER PRIMARY KEY, record TEXT, component INTEGER, pivot INTEGER, key TEXT,
    published TEXT, born INTEGER);
CREATE INDEX IF NOT EXISTS places_by_record ON places (record);
CREATE INDEX IF NOT EXISTS places_by_component ON places (component);
CREATE INDEX IF NOT EXISTS places_by_key ON places (key);
CREATE INDEX IF NOT EXISTS places_by_published ON places (published) WHERE published IS NOT NULL;
CREATE TABLE IF NOT EXISTS totals AS SELECT '{}' AS totals;
"""
# The component of a row that was deleted or replaced.
GONE = -1


class Place(NamedTuple):
    """A row's place among the clusters. A component and a pivot are each the lowest of its rows.

    `published` is the key that the run gave the record, and `born` the run that made that key.
    """

    row: int
    record: str
    component: int
    pivot: int
    key: str
    published: str | None
    born: int


@dataclass
class Totals:
    """`applied` is the log's number that the overlay has reached. The others count what it adds.

    `sums` has, for each frequency's column, the change in its counts' total and squares.
    """

    applied: int = 0
    writes: int = 0
    rows: int = 0
    records: int = 0
    sums: dict[str, list[int]] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)


class Overlay:
    """Within one transaction. With no connection it is empty."""

    def __init__(self, connection: sqlite3.Connection | None = None) -> None:
        self._connection = connection
        stored = connection and connection.execute("SELECT totals FROM totals").fetchone()[0]
        self.totals = Totals(**json.loads(stored or "{}"))

    def places(self, column: str, among: Iterable[object]) -> list[Place]:
        return list(map(Place._make, self._select("* FROM places", column, among)))

    def values(self, rows: Sequence[int]) -> list[dict[str, str]]:
        found = dict(self._select("row, standard_values FROM records", "row", rows))
        return list(json.loads(f"[{','.join(map(found.__getitem__, rows))}]"))

    def postings(self, kinds: np.ndarray, digests: np.ndarray) -> list[Sequence[int]]:
        """The rows under each digest, in the table of that number in `LookupIndex.postings`."""
        wanted, found = _signed(digests), defaultdict(list)
        for digest, kind, row in self._select("* FROM postings", "digest", wanted):
            found[kind, digest].append(row)
        return [found.get(pair, ()) for pair in zip(kinds.tolist(), wanted, strict=True)]

    def count_changes(self, kinds: np.ndarray, digests: np.ndarray) -> np.ndarray | int:
        if not self._connection:
            return 0
        wanted = _signed(digests)
        rows = self._select("* FROM counts", "digest", set(wanted))
        changes = {(kind, digest): change for kind, digest, change in rows}
        pairs = zip(kinds.tolist(), wanted, strict=True)
        return np.array([changes.get(pair, 0) for pair in pairs], np.int64)

    def component_sizes(self, components: Iterable[int]) -> dict[int, int]:
        """Members and links together, of those that are here."""
        return dict(self._select("id, size FROM components", "id", components))

    def links(self, components: Iterable[int]) -> dict[int, list[Any]]:
        """Left, right, rule, score and action, of those that are here."""
        rows = self._select("id, links FROM components", "id", components)
        return {component: json.loads(links) for component, links in rows}

    def add_record(self, row: int, values: dict[str, str], postings: list[list[int]]) -> None:
        """`postings` are pairs of a signed digest and a kind."""
        record = (row, json.dumps(values), json.dumps(postings))
        self._change("INSERT INTO records VALUES (?, ?, ?)", [record])
        self._change("REPLACE INTO postings VALUES (?, ?, ?)", [(*one, row) for one in postings])

    def remove_records(self, rows: Sequence[int]) -> None:
        found = self._select("row, postings FROM records", "row", rows)
        postings = [(*one, row) for row, own in found for one in json.loads(own)]
        self._change("DELETE FROM postings WHERE (digest, kind, row) = (?, ?, ?)", postings)
        self._change("DELETE FROM records WHERE row = ?", [(row,) for row in rows])

    def change_counts(self, kinds: np.ndarray, digests: np.ndarray, changes: np.ndarray) -> None:
        self._change(
            "INSERT INTO counts VALUES (?, ?, ?) "
            "ON CONFLICT (digest, kind) DO UPDATE SET change = change + excluded.change",
            zip(kinds.tolist(), _signed(digests), changes.tolist(), strict=True),
        )

    def set_places(self, places: Iterable[Place]) -> None:
        self._change("REPLACE INTO places VALUES (?, ?, ?, ?, ?, ?, ?)", places)

    def replace_components(self, old: Iterable[int], new: dict[int, tuple[int, list[Any]]]) -> None:
        """`new` has each one's count of members, and its links."""
        self._change("DELETE FROM components WHERE id = ?", [(one,) for one in old])
        rows = [(one, size + len(links), json.dumps(links)) for one, (size, links) in new.items()]
        self._change("INSERT INTO components VALUES (?, ?, ?)", rows)

    def save_totals(self) -> None:
        self._change("UPDATE totals SET totals = ?", [(json.dumps(asdict(self.totals)),)])

    def _select(self, what: str, column: str, among: Iterable[object]) -> list[Any]:
        if not (self._connection and (wanted := list(among))):
            return []
        query = f"SELECT {what} WHERE {column} {IN_LIST}"
        return self._connection.execute(query, (json.dumps(wanted),)).fetchall()

    def _change(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        assert self._connection
        self._connection.executemany(statement, rows)


def _signed(digests: np.ndarray) -> list[int]:
    """SQLite has no unsigned numbers."""
    return list(digests.view(np.int64).tolist())
