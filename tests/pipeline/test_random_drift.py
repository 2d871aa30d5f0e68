"""A table whose schema and values drift over random nights. DRIFT_SEEDS=4,5,6 plays others.

Each night equals a run from scratch on the table as it then is, or is refused with the store as it
was. The store may keep a wider type than the table has, but never a text for a number.
"""

import datetime as dt
import os
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import matching
from tests.stores import files_of, groups, keys_in, read

POLICY = """\
version: 1
record: {id: id, deleted: gone}
fields:
  last: {type: surname, from: name.last}
  born: date
  email: text
  code: text
rules:
  person:
    scoring: points
    compare:
      - {field: last, weight: 1}
      - {field: born, weight: 1}
      - {field: code, weight: 1}
      - {field: email, weight: 2}
    thresholds: [{at: 2, action: merge}]
passes: {last: {window: [last]}, born: {window: [born]}, email: {window: [email]}}
golden:
  columns: {most: {method: first_non_empty, from: "greatest(a, b)"}}
"""


def typed(kind, convert=lambda value: value):
    return lambda values: pa.array([v if v is None else convert(v) for v in values], kind)


def midnight(day):
    return dt.datetime.combine(day, dt.time())


def names(*parts):
    kind = pa.struct([(part, pa.string()) for part in parts])
    return typed(kind, lambda last: {"last": last, "surname": last})


# The forms that a column can take, from the narrowest to the widest.
NUMBERS = [
    typed(pa.int32()),
    typed(pa.int64()),
    typed(pa.decimal128(25, 2), Decimal),
    typed(pa.float64()),
    typed(pa.string(), str),
]
FORMS = {
    "code": NUMBERS,
    "a and b": NUMBERS,
    "born": [
        typed(pa.date32()),
        typed(pa.timestamp("us"), midnight),
        typed(pa.timestamp("us", "UTC"), midnight),
    ],
    "email": [typed(pa.string()), typed(pa.list_(pa.string()), lambda email: [email])],
    "name": [names("first", "last"), names("last", "middle", "first")],
}
VALUES = {
    "code": [None, *range(6)],
    "a": [8, 9],
    "b": [10, 7],
    "born": [None, *(dt.date(1980, 1, day) for day in range(1, 5))],
    "email": [None] * 8 + list("abcdefgh"),
    "name": [None, "smith", "jones", "li", "okafor"],
}


class Table:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.forms = dict.fromkeys(FORMS, 0)
        self.rows = {f"r{n:02}": self.random_row() for n in range(16)}

    def random_row(self):
        return {name: self.chance.choice(values) for name, values in VALUES.items()}

    def drift(self, only_widens):
        """Returns the ids of the rows that were written, and the id of one that was deleted."""
        for name in self.chance.sample(sorted(FORMS), 3):
            least = self.forms[name] if only_widens else 0
            self.forms[name] = self.chance.randrange(least, len(FORMS[name]))
        gone, *written = self.chance.sample(sorted(self.rows), 3)
        written.append(f"r{self.chance.randrange(16, 99)}")
        self.rows |= {key: self.random_row() for key in written}
        del self.rows[gone]
        return sorted(set(written) - {gone}), gone

    def save(self, path, ids=None, gone=None, renamed=None):
        ids = [*(ids or self.rows), *filter(None, [gone])]
        rows = [self.rows.get(key, {}) for key in ids]
        columns = {"id": ids, "gone": [key == gone for key in ids]}
        for name in VALUES:
            group = name if name in FORMS else "a and b"
            form = FORMS[group][self.forms[group]]
            form = names("first", "surname") if renamed == name == "name" else form
            key = f"new {name}" if name == renamed != "name" else name
            columns[key] = form([row.get(name) for row in rows])
        tags = [self.chance.sample([("x", 1), ("y", 2)], 2) for _ in ids]
        pq.write_table(
            pa.table(columns | {"tags": pa.array(tags, pa.map_("string", "int64"))}), path
        )
        return path


def results(store):
    keys = keys_in(store)
    lowest = {key: record for record, key in sorted(keys.items(), reverse=True)}
    links = sorted((row["left_id"], row["right_id"], row["score"]) for row in read(store, "links"))
    golden = {lowest[row["match_key"]]: row["most"] for row in read(store, "golden_records")}
    return groups(keys), links, golden


@pytest.mark.parametrize("seed", [int(n) for n in os.environ.get("DRIFT_SEEDS", "0,1").split(",")])
@pytest.mark.long
def test_every_night_equals_a_run_from_scratch_or_is_refused(spark, tmp_path, seed):
    table, store, policy = Table(seed), tmp_path / "store", matching.parse_policy(POLICY)
    matching.run(policy, table.save(tmp_path / "first.parquet"), store)
    for night in range(4):
        if table.chance.random() < 0.4:
            before, renamed = files_of(store), table.chance.choice(["name", "email", "a"])
            with pytest.raises(matching.PolicyError, match=f'has no column "{renamed}'):
                matching.run(policy, table.save(tmp_path / "bad.parquet", renamed=renamed), store)
            assert files_of(store) == before

        changes = table.chance.random() < 0.5
        written, gone = table.drift(only_widens=changes)
        whole = table.save(tmp_path / f"whole{night}.parquet")
        given = table.save(tmp_path / f"part{night}.parquet", written, gone) if changes else whole
        matching.run(policy, given, store, changes=changes)
        matching.run(policy, whole, tmp_path / f"scratch{night}")
        assert results(store) == results(tmp_path / f"scratch{night}"), f"night {night}"
