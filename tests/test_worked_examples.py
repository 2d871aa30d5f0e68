"""The worked examples of matching, through Spark and a real store."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import matching
from matching.policy.importers.marklogic import import_marklogic
from tests.policy.test_marklogic_import import CUSTOM_RULES
from tests.trials import policy_of

CONF = Path(__file__).parents[1] / "conf"
HOUSEHOLDS = """\
record_id,name,address,postal_code,ssn
1,John Smith,5 Main St,01876,000904598
2,John T Smith,5 Main St,01876,000000000
3,Jane Smith,5 Main St,01876,{third_ssn}
4,Jane Jones,5 Main St,01876,000578398
5,Judy Jones,5 Main St,01876,
6,Jane Jones,25 Elm Rd,01754,000578398
7,Jane Jones,25 Elm Rd,01754,000000000
8,John Smith,16 Linnell Cir,01543,000904598
"""
DOES = """\
record_id,name,address,last_update,amount
1,John Doe,123 Main St,10/25/2003,420
2,John Doe,123 Main St,4/16/2012,100
3,Mr John Doe,123 Main St,8/6/2008,56
"""


def run_on_text(spark, policy, text, folder):
    (folder / "input.csv").write_text(text)
    matching.run(policy, folder / "input.csv", folder / "store", spark=spark)
    return matching.open_store(folder / "store", spark)


def groups(rows, key="pivot_id", among=None):
    found = defaultdict(str)
    for row in rows:
        if among is None or row["record_id"] in among:
            found[row[key]] += row["record_id"]
    return sorted(found.values())


@pytest.mark.parametrize(("ssn", "expected"), [("", ["1238", "4567"]), ("000578398", ["12345678"])])
def test_two_passes_resolve_to_two_groups_or_to_one(spark, tmp_path, ssn, expected):
    text = HOUSEHOLDS.format(third_ssn=ssn)
    store = run_on_text(spark, CONF / "multi_match.yaml", text, tmp_path)
    assert groups(store.table("match_keys").collect(), "match_key") == expected


def test_the_latest_record_with_the_longest_name_and_the_highest_amount(spark, tmp_path):
    store = run_on_text(spark, CONF / "survivorship.yaml", DOES, tmp_path)
    (golden,) = store.table("golden_records").collect()
    assert golden[1:] == ("2", "Mr John Doe", "123 Main St", "4/16/2012", "420")


def rule(*compare, at, **keys):
    return {"compare": compare, "thresholds": [{"at": at, "action": "merge"}]} | keys


# Each example has fields of its own, so that one run serves them all.
FIELDS = dict.fromkeys(["name", "city", "surname", "given", "family", "p", "q", "r"], "text")
FIELDS |= {"phones": "phone", "code": {"from": "reverse(`a code`)"}}
RULES = {
    "percent": rule(
        {"field": "name", "using": "levenshtein", "weight": 60},
        {"field": "city", "weight": 40},
        at=40,
    ),
    "smiths": rule({"field": "surname", "using": "levenshtein", "weight": 100}, at=82.5),
    "guarded": rule(
        {"field": "family", "weight": 70}, {"field": "given", "weight": 30, "one_blank": 0.5}, at=85
    ),
    "chain": rule(
        *({"field": name, "weight": weight} for name, weight in (("p", 95), ("q", 93), ("r", 85))),
        at=80,
        scoring="points",
    ),
    "phone": rule({"field": "phones", "weight": 100}, at=100),
    "code": rule({"field": "code", "weight": 100}, at=100),
}
PASSES = {
    "city": {"window": ["city"]},
    "sound": {"window": [{"field": "surname", "take": 2}]},
    "family": {"window": ["family"]},
    "sql": {"window": [{"from": "coalesce(p, q, r, nvl2(`a code`, 'code', null))"}]},
    "phones": {"window": ["phones"]},
}
SMITHS = ["SMITH", "SMYTH", "SMYTHE", "SMITT", "SMITS", "SMITH"]
RECORDS = {
    **{str(number): {"surname": name} for number, name in enumerate(SMITHS, 1)},
    **{f"o{edits}": {"name": "x" * 100, "city": f"c{edits}"} for edits in (30, 40, 41)},
    **{f"e{n}": {"name": "y" * n + "x" * (100 - n), "city": f"c{n}"} for n in (30, 40, 41)},
    "J": {"given": "John", "family": "Smith"},
    "K": {"family": "Smith"},
    "M": {"given": "Mary", "family": "Smith"},
    "A": {"p": "x"},
    "B": {"p": "x", "r": "x"},
    "C": {"q": "x", "r": "x"},
    "D": {"q": "x"},
    "P": {"phones": ["617 555 0101", None, "617 555 0102"]},
    "Q": {"phones": ["000 000 0000", "(617) 555-0102"]},
    "R": {"phones": ["000 000 0000"]},
    "X": {"a code": "ab"},
    "Y": {"a code": "AB"},
}


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    texts = [name for name, kind in FIELDS.items() if kind == "text"]
    schema = ", ".join(f"`{name}` string" for name in ("id", "a code", *texts))
    rows = [{"id": record_id} | values for record_id, values in RECORDS.items()]
    frame = spark.createDataFrame(rows, f"{schema}, phones array<string>")
    policy = policy_of(
        FIELDS, RULES, PASSES, guards={"no_conflict": ["given"], "duplicate_free": ["crm"]}
    )
    folder = tmp_path_factory.mktemp("examples")
    matching.run(policy, frame, folder)
    return matching.open_store(folder, spark)


@pytest.fixture(scope="module")
def scores(store):
    return {row.left_id + row.right_id: row.score for row in store.table("matched_pairs").collect()}


@pytest.fixture(scope="module")
def clusters(store):
    return store.table("clusters").collect()


def test_percent_scores_and_the_floor(scores):
    assert [scores[f"e{edits}o{edits}"] for edits in (30, 40, 41)] == [82, 76, 40]


def test_six_smiths(clusters, scores):
    assert groups(clusters, among=list("123456")) == ["16", "23", "4", "5"]
    assert round(scores["23"], 2) == 83.33


def test_three_ways_to_cluster_a_chain(store, clusters, scores):
    assert (scores["AB"], scores["CD"], scores["BC"]) == (95, 93, 85)
    assert groups(clusters, among="ABCD") == ["ABCD"]
    assert groups(store.table("best_match_clusters").collect(), among="ABCD") == ["AB", "CD"]
    assert groups(store.table("overlapping_clusters").collect(), among="ABCD") == ["AB", "BC", "CD"]


def test_a_smith_without_a_given_name_does_not_join_john_to_mary(store, clusters):
    assert groups(clusters, among="JKM") == ["J", "K", "M"]
    cut = store.table("review").select("left_id", "right_id", "reason").collect()
    assert sorted(map(tuple, cut)) == [("J", "K", "ambiguous"), ("K", "M", "ambiguous")]


def test_arrays_and_sql_serve_fields_and_windows(clusters):
    assert groups(clusters, among="PQRXY") == ["PQ", "R", "XY"]


def test_match_keys_shows_only_the_columns_asked_for(store):
    found = store.table("match_keys", columns=["SURNAME"], min_score=83, only="matched")
    assert found.columns == ["source", "record_id", "match_key", "cluster_size", "surname"]
    assert [row.surname for row in found.collect() if row.surname] == [*SMITHS[:3], "SMITH"]


def test_a_source_that_no_record_has_gets_a_warning(store):
    (warning,) = store.runs()[-1].warnings
    assert 'guards: no record has the source "crm"' in warning


def test_marklogics_seven_pairs(spark, shared, tmp_path):
    folder = shared / "examples/marklogic"
    (tmp_path / "custom_rules.py").write_text(CUSTOM_RULES)
    files = [folder / "quickstart/persons.v5.0.4.flow.json", folder / "persons/nicknames.xml"]
    import_marklogic(files, tmp_path / "policy.yaml")
    persons = (
        {"record_id": one.stem} | json.loads(one.read_text())
        for one in folder.glob("persons/*.json")
    )
    (tmp_path / "persons.jsonl").write_text("\n".join(map(json.dumps, persons)))
    matching.run(
        tmp_path / "policy.yaml", tmp_path / "persons.jsonl", tmp_path / "store", spark=spark
    )

    store = matching.open_store(tmp_path / "store", spark)
    links = store.table("links").collect()
    assert all(link.left_id[:-1] == link.right_id[:-1] for link in links)
    assert Counter((link.score, link.action) for link in links) == {
        (20, "merge"): 5,
        (15, "notify"): 1,
        (5, "custom_rules:custom_match"): 1,
    }
    statuses = Counter(row.status for row in store.table("pass_through").collect())
    assert statuses == {"survivor": 5, "duplicate": 5, "unique": 4}
