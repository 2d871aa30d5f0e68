"""Small stores whose records merge on the column `who`."""

import matching
from tests.stores import frame_of

POLICY = """\
version: 1
record: {id: id, deleted: gone}
fields: {who: identifier}
rules:
  same:
    compare: [{field: who, weight: 100}]
    thresholds: [{at: 100, action: merge}]
passes:
  who: {window: [who]}
"""


def policy_with(*overrides):
    return matching.parse_policy(POLICY, overrides=overrides)


def rows(spark, text):
    """A header and records, a line each, with | between values. An empty value is null."""
    header, *lines = (
        [cell.strip() for cell in line.split("|")] for line in text.strip().split("\n")
    )
    return frame_of(spark, [[cell or None for cell in line] for line in lines], header)


def dicts(frame):
    return [row.asDict() for row in frame.collect()]


def golden_of(store, run=None):
    """By `who`."""
    return {row["who"]: row for row in dicts(store.table("golden_records", run))}


def values(row, names):
    return tuple(row[name] for name in names.split())
