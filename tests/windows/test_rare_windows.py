"""Passes that skip their oversized windows."""

import pytest

import matching
from tests.stores import groups, keys_in, people

POLICY = """\
version: 1
record: {id: id}
fields: {title: text}
rules:
  any:
    scoring: points
    compare: [{field: title, levels: {exact: 2, else: 1}}]
    thresholds: [{at: 1, action: merge}]
passes:
  rare_run: {window: [{field: title, grams: 4}], max_window: 3, oversized: skip}
"""
# "acme" is common throughout, and "lamp" only while d is there.
RECORDS = "a acme1lamp; b acme2lamp; c lamp3; e acme4desk; f desk5acme; g acme6; h acme7"


@pytest.mark.long
def test_a_run_that_turns_common_loses_its_links_and_regains_them(spark, tmp_path):
    policy, found = matching.parse_policy(POLICY), []
    for text in (RECORDS, RECORDS + "; d lamp8acme", RECORDS):
        summary = matching.run(policy, people(spark, text, ["id", "title"]), tmp_path)
        found.append(groups(keys_in(tmp_path)))
        assert not summary.warnings
    assert found[0] == found[2] == "a b c | e f | g | h"
    assert found[1] == "a | b | c | d | e f | g | h"


def test_check_counts_only_the_windows_that_are_compared(spark):
    records = people(spark, RECORDS, ["id", "title"])
    counted = matching.check(matching.parse_policy(POLICY), records).passes["rare_run"]
    assert (counted.pairs, counted.oversized, counted.uncompared) == (4, 0, 0)
    assert counted.largest == [("LAMP", 3), ("DESK", 2)]
