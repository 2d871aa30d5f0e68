"""`find` against `Store.match` of that one record, on random policies.

MATCHLAKE_TEST_EFFORT multiplies the number of seeds; MATCHLAKE_TEST_SEED is the first.
"""

import os
from random import Random

import pytest

import matching
from benchmarks.lookup_agreement import by_find, by_match
from matching.lookup import finding
from tests.random_policies import random_policy, random_records
from tests.reference import Reference
from tests.stores import frame_of, people

FIRST_SEED = int(os.environ.get("MATCHLAKE_TEST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + 3 * int(os.environ.get("MATCHLAKE_TEST_EFFORT", "1")))
STORED, ASKED, MATCHED = 30, 12, 2
PROFILES = """\
version: 1
record: {id: id}
fields: {name: text, phone: text, email: text}
rules:
  same:
    scoring: points
    compare: [{field: name, weight: 4}, {field: phone, weight: 8}, {field: email, weight: 3}]
    thresholds: [{at: 6, action: merge}]
passes: {name: {window: [name]}, phone: {window: [phone]}, email: {window: [email]}}
clustering: {method: profile, margin: 3, rule: same}
"""


def lively_case(random, method):
    """Most random policies link nothing or everything."""
    while True:
        try:
            clustering = {"method": method, "rule": "rule0", "margin": 3}
            sections = {} if method == "components" else {"clustering": clustering}
            policy = random_policy(random, wide=random.random() < 0.3, **sections)
        except matching.PolicyError:  # Not every rule can compare whole clusters.
            continue
        records = random_records(random, STORED + ASKED)
        links, clusters = Reference(policy, records).resolve()
        if 8 < len(clusters) < STORED and len({link.score for link in links.values()}) > 2:
            return policy, records.to_pylist()


def frame(spark, rows):
    return frame_of(spark, [list(row.values()) for row in rows], list(rows[0]))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.long
def test_find_answers_as_match_does(spark, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(finding, "MAX_MATCHES", STORED)
    policy, rows = lively_case(Random(seed), ["components", "profile", "average"][seed % 3])
    matching.run(policy, frame(spark, rows[:STORED]), tmp_path / "store")
    lookup = matching.open_lookup(tmp_path / "store")
    store = matching.open_store(tmp_path / "store", spark)

    asked = [
        row | {"id": "~new"} for row in rows[STORED:] if any(row[n] for n in ("first", "last"))
    ]
    asked = [row for row in asked if is_readable(lookup, row)]
    answers = lookup.find(asked)
    assert answers == [lookup.find(row) for row in asked]
    telling = sorted(zip(asked, answers, strict=True), key=lambda one: -len(one[1].matches))
    for row, answer in telling[:MATCHED]:
        expected = by_match(store, frame(spark, [row]), "~new")
        assert by_find(answer).agrees_with(expected, lookup), (row, policy.text)


def test_a_cluster_that_is_joined_by_no_link_of_the_records_own_can_give_the_key(spark, tmp_path):
    stored = people(spark, "a ann - ann@x; b ann 111 -")
    matching.run(matching.parse_policy(PROFILES), stored, tmp_path / "store")
    lookup = matching.open_lookup(tmp_path / "store")
    record = {"phone": "111", "email": "ann@x"}
    answer = lookup.find(record)
    found = [(one.record_id, one.score, one.action, one.reason) for one in answer.matches]
    assert found == [("a", 3, "merge", "indirect"), ("b", 8, "merge", None)]
    assert lookup.find([{"phone": "111"}, record, record])[1:] == [answer, answer]
    store = matching.open_store(tmp_path / "store", spark)
    assert by_find(answer) == by_match(store, people(spark, "~new - 111 ann@x"), "~new")


def is_readable(lookup, row):
    try:
        return bool(lookup.find(row))
    except matching.MatchlakeError as error:
        assert "no value in any column" in str(error)
        return False
