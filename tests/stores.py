"""Small stores of people, read back by a plain Delta client."""

import hashlib
import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder

import matching
from matching.cli.app import main
from matching.engine import frames
from matching.engine.delta import small_files
from matching.engine.delta.tables import DeltaTables
from matching.pipeline.pairs import layout
from matching.pipeline.pairs import scoring as link
from matching.store import draft
from matching.store.publishing import snapshot_of
from matching.store.runs import find_run

COLUMNS = ["id", "name", "phone", "email"]

# A shared phone or e-mail address merges; a shared name alone asks a steward.
CONTACTS = """\
version: 1
record: {id: id, deleted: gone}
fields: {name: text, phone: text, email: text}
rules:
  contact:
    scoring: points
    compare:
      - {field: name, weight: 1}
      - {field: phone, weight: 2}
      - {field: email, weight: 2}
    thresholds: [{at: 2, action: merge}, {at: 1, action: notify}]
passes:
  phone: {window: [phone]}
  email: {window: [email]}
  name: {window: [name]}
golden:
  columns: {phone: {method: first_non_empty}}
"""


def contacts(*overrides):
    return matching.parse_policy(CONTACTS, overrides=overrides)


def index_as_if_large(monkeypatch):
    """Nights then write recent rows beside each private table, and merge into the public ones."""
    monkeypatch.setattr(small_files, "_ROWS_OF_A_FILE", 2)
    monkeypatch.setattr(draft, "_MIN_ROWS_FOR_RECENT", 0)
    monkeypatch.setattr(draft, "_MAX_RECENT_SHARE", 100)


def join_as_if_large(monkeypatch):
    """No side of a join is then small enough to broadcast, and no run to link in one task."""
    monkeypatch.setattr(link, "_suits_one_task", lambda *_: False)
    for module in (frames, layout):
        monkeypatch.setattr(module, "MAX_BROADCAST_ROWS", -1)


def people(spark, text, columns=COLUMNS):
    """A record a line, its values apart by spaces, with - for a blank."""
    rows = [line.split() for line in text.replace(";", "\n").strip().splitlines()]
    return frame_of(spark, [[None if v == "-" else v for v in row] for row in rows], columns)


def frame_of(spark, rows, columns):
    schema = ", ".join(f"`{name}` string" for name in columns)
    table = pd.DataFrame(rows, columns=columns, dtype=object)
    return spark.createDataFrame(table if rows else [], schema)


def read(store, table):
    query = QueryBuilder().register("t", DeltaTable(Path(store, table)))
    return pa.table(query.execute("select * from t").read_all()).to_pylist()


def keys_in(store):
    return {row["record_id"]: row["match_key"] for row in read(store, "match_keys")}


def groups(keys):
    """Such as "a b | c"."""
    found = {}
    for record, key in sorted(keys.items()):
        found.setdefault(key, []).append(record)
    return " | ".join(" ".join(members) for members in found.values())


def events_in(store, run):
    rows = (row for row in read(store, "key_events") if row["run_id"] == run)
    return {(row["event"], row["match_key"], row["to_key"]) for row in rows}


def contents(store):
    """Every result table, whatever its order and files."""
    names = ("match_keys", "golden_records", "links", "key_events", "redirects")
    tables = {name: read(store, name) for name in names if Path(store, name).exists()}
    return {name: sorted(map(json.dumps, rows)) for name, rows in tables.items() if rows}


def files_of(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def files_but_stops(store):
    """A run that the checks stop leaves a note of why, and nothing else."""
    files = files_of(store).items()
    return {path: one for path, one in files if "stops" not in str(path.relative_to(store))}


def command(*arguments):
    """Runs `matchlake` in this process, and gives its exit status."""
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return ended.value.code


def snapshot_in(store):
    """The frames behind a store's tables."""
    tables = DeltaTables(store.spark, store.location)
    return snapshot_of(tables, find_run(tables))


def first_quick(seeds):
    """The seeds as parameters: all but the first three are for the long tests."""
    return [pytest.param(seed, marks=[pytest.mark.long] * (n >= 3)) for n, seed in enumerate(seeds)]
