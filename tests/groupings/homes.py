"""A few people in a few homes. Records of one e-mail address are one person."""

from pathlib import Path

import pyarrow.parquet as pq

import matching
from tests.stores import groups, people

COLUMNS = ["id", "email", "street", "phone", "seen"]

POLICY = """\
version: 1
record: {id: id, updated_at: seen}
fields: {email: text, street: street, phone: identifier}
rules:
  same_person:
    compare: [{field: email, weight: 100}]
    thresholds: [{at: 100, action: merge}]
passes:
  email: {window: [email]}
golden:
  pick: [latest]
  columns: {street: {method: first_non_empty}}
checks: off
"""
HOUSEHOLD = """\
groupings:
  household:
    any_member: [phone]
    fields: {street: text, phone: identifier}
    rules:
      same_home:
        scoring: points
        compare:
          - {field: street, levels: {exact: 1, else: -1}}
          - {field: phone, weight: 1}
        thresholds: [{at: 1, action: merge}]
    passes:
      street: {window: [street], max_window: 4, oversized: skip}
      phone: {window: [phone]}
    guards: {no_conflict: [street]}
"""


def policy(*overrides):
    return matching.parse_policy(POLICY + HOUSEHOLD, overrides=overrides)


def on_disk(store, text):
    """Whether any data file of the store has this text in any value."""
    files = (one for one in Path(store).rglob("*.parquet") if "_delta_log" not in str(one))
    return any(text in str(pq.read_table(one).to_pylist()) for one in files)


class Town:
    def __init__(self, spark, location):
        self.spark, self.location = spark, str(location)
        self.store = matching.open_store(self.location, spark)

    def night(self, text=None, own=None, **options):
        """A line for each record that is added or changed."""
        given = None if text is None else people(self.spark, text, COLUMNS)
        options = {"spark": self.spark, "changes": given is not None} | options
        return matching.run(own or policy(), given, self.location, **options)

    def rows(self, table, run=None, **filters):
        return [row.asDict() for row in self.store.table(table, run, **filters).collect()]

    def persons(self, run=None):
        return {row["record_id"]: row["match_key"] for row in self.rows("match_keys", run)}

    def homes(self, run=None):
        """Each record's household key."""
        keys = {row["match_key"]: row["household_key"] for row in self.rows("household_keys", run)}
        persons = self.persons(run)
        assert set(keys) == set(persons.values())
        return {record: keys[person] for record, person in persons.items()}

    def households(self, run=None):
        return groups(self.homes(run))
