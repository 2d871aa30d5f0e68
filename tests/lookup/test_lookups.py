import datetime as dt
import json
import shutil
import subprocess
import sys
from decimal import Decimal

import pandas as pd
import pytest

import matching
from matching import MatchlakeError
from matching.lookup import building, candidates, joining, mapped_tables, served_policy
from tests.stores import CONTACTS, contacts, files_of, index_as_if_large, keys_in, people

PEOPLE = "a ann 111 ann@x; b anne 111 -; c bob 222 bob@x; d cy 333 -; e cy 444 cy@x"
MAPPED = """\
version: 1
sources:
  crm: {id: contact, columns: {name: [first, last], phone: {from: "array(home, mobile)"}}}
fields: {name: full_name, phone: phone, born: {type: date, column: date of birth}}
rules:
  same:
    compare: [{field: name, weight: 50}, {field: phone, weight: 25}, {field: born, weight: 25}]
    thresholds: [{at: 75, action: merge}]
passes: {name: {window: [name]}}
"""


@pytest.fixture(scope="module")
def made(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "store"
    matching.run(contacts("guards.max_size=3"), people(spark, PEOPLE), folder)
    return folder


@pytest.fixture
def store(made, tmp_path):
    return shutil.copytree(made, tmp_path / "store")


def held_in(cache):
    return b"".join(path.read_bytes() for path in cache.rglob("*.arrow"))


def test_a_partial_record_finds_its_cluster_with_evidence_and_golden_record(store):
    before = files_of(store)
    answer = matching.open_lookup(store).find({"Name": "Ann", "phone": 111, "shoe": 38})
    (best,) = answer.matches
    assert (answer.run, answer.verdict, answer.ignored) == (1, "match", ["shoe"])
    assert (best.match_key, best.record_id) == (keys_in(store)["a"], "a")
    assert (best.score, best.rule, best.action) == (3, "contact", "merge")
    points = {one.field: one.points for one in best.evidence.comparisons}
    assert points == {"name": 1, "phone": 2, "email": 0}
    assert best.golden["email"] == "ann@x"
    assert files_of(store) == before


def test_those_of_a_list_are_answered_each_by_itself(store):
    asked = [{"name": "cy"}, {"phone": "999"}, {"phone": "999"}, {"email": "bob@x"}]
    answers = matching.open_lookup(store).find(asked)
    assert [one.verdict for one in answers] == ["review", "none", "none", "match"]
    assert [one.record_id for one in answers[0].matches] == ["d", "e"]


def test_a_guard_cuts_the_weaker_link(store):
    record = {"name": "bob", "phone": "111", "email": "bob@x"}
    answer = matching.open_lookup(store).find(record, "web")
    found = [(one.record_id, one.action, one.reason) for one in answer.matches]
    assert found == [("c", "merge", None), ("a", "cut", "max_size")]


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({}, "no value in any column"),
        ({"nmae": "ann"}, "name, phone, email"),
        ({"name": " ", "phone": None, "email": float("nan")}, "no value in any column"),
        ({"name": "ann", "NAME": "bob"}, "same name"),
        ({"name": ["ann", "bob"]}, "must be one value"),
        ({"name": "a" * 10_001}, "the limit is 10,000"),
        ({"name": "\ud800"}, "neither valid text"),
        ({"name": Decimal("Infinity")}, "neither valid text"),
        ("ann", "must be an object"),
        ([{"name": "ann"}, {}], "Record 2 of 2"),
        ([{"name": "ann"}] * 1001, "the limit is 1,000"),
    ],
)
def test_what_cannot_be_looked_up_is_refused(store, record, words):
    with pytest.raises(MatchlakeError, match=words):
        matching.open_lookup(store).find(record)


def test_arguments_of_a_wrong_type_are_refused(made):
    lookup = matching.open_lookup(made)
    calls = {
        "match_key": lookup.cluster,
        "source": lambda wrong: lookup.record(wrong, "a"),
        "record_id": lambda wrong: lookup.record("default", wrong),
    }
    for wrong in (None, True, 1.5, b"a", ["a"], "\ud800"):
        for name, call in calls.items():
            with pytest.raises(MatchlakeError, match=f"{name} must be"):
                call(wrong)
    with pytest.raises(MatchlakeError, match="source must be"):
        lookup.find({"name": "ann"}, b"web")
    assert lookup.record("default", 7) is None


def test_an_incomplete_search_is_flagged(store, monkeypatch):
    assert matching.open_lookup(store).find({"name": "n/a"}).flags == ["no_window"]
    monkeypatch.setattr(joining, "MAX_CLUSTERED", 1)
    answer = matching.open_lookup(store).find({"phone": "111"})
    assert (answer.verdict, answer.flags) == ("review", ["too_large_to_cluster"])
    monkeypatch.setattr(candidates, "MAX_CANDIDATES", 3)
    answer = matching.open_lookup(store).find({"name": "cy", "phone": "111"})
    assert "too_many_candidates" in answer.flags


def test_in_an_oversized_window_the_nearest_neighbours_are_compared(spark, tmp_path):
    crowd = "; ".join(f"r{n} cy {n}00 -" for n in (5, 1, 7, 3, 9))
    policy = contacts("max_window=3", "neighbours=1")
    matching.run(policy, people(spark, crowd), tmp_path / "store")
    answer = matching.open_lookup(tmp_path / "store").find({"name": "cy", "phone": "400"})
    assert answer.flags == ["oversized_window"]
    assert [one.record_id for one in answer.matches] == ["r3", "r5"]


@pytest.mark.long
def test_it_follows_nights_decisions_and_an_erase(spark, store, cache, monkeypatch):
    index_as_if_large(monkeypatch)
    lookup, steward, keys = matching.open_lookup(store), matching.open_store(store), keys_in(store)
    steward.unmerge("a", "b")
    steward.merge("d", "e")
    matching.run(None, people(spark, "f fay 555 -; c bob 666 bob@x"), store, changes=True)
    assert lookup.find({"phone": "555"}).run == 2
    assert [lookup.find({"phone": n}).verdict for n in ("555", "222")] == ["match", "none"]
    assert [one.reason for one in lookup.find({"phone": "111"}).matches] == ["ambiguous"] * 2
    successor = lookup.cluster(keys["e"])
    assert successor.match_key == keys["d"] == lookup.record("default", "e").match_key
    assert [one.record_id for one in successor.members] == ["d", "e"]

    assert b"fay" in held_in(cache)
    steward.erase("f")
    assert not held_in(cache)
    assert lookup.find({"phone": "555"}).verdict == "none"
    assert lookup.record("default", "f") is None
    assert b"bob" in held_in(cache)
    assert b"fay" not in held_in(cache)


def test_the_index_is_kept_and_built_again_only_when_it_is_missing(store, cache, monkeypatch):
    matching.open_lookup(store)
    with monkeypatch.context() as patch:
        patch.delattr(building, "_write_tables")
        matching.open_lookup(store)
    next(cache.rglob("values/1.arrow")).unlink()
    assert matching.open_lookup(store).find({"phone": "222"}).verdict == "match"


def test_an_index_that_is_built_in_small_steps_gives_the_same_answers(store, cache, monkeypatch):
    asked = [{"name": "ann", "phone": "111"}, {"name": "cy"}, {"email": "bob@x"}]
    answers = matching.open_lookup(store).find(asked)
    shutil.rmtree(cache)
    monkeypatch.setattr(mapped_tables, "_HASHED_AT_ONCE", 2)
    assert matching.open_lookup(store).find(asked) == answers


def test_a_sources_own_columns_and_its_way_of_writing_dates(spark, tmp_path, monkeypatch):
    ann = {"first": "Ann", "last": "Lee", "home": "617 555 0101", "mobile": "617 555 0188"}
    rows = [ann | {"contact": "1", "date of birth": "03/04/1980"}]
    rows += [ann | {"contact": "2", "first": "Bo", "date of birth": "25/12/1970"}]
    matching.run(matching.parse_policy(MAPPED), {"crm": pd.DataFrame(rows)}, tmp_path / "store")
    lookup = matching.open_lookup(tmp_path / "store")
    asked = [
        {"first": "Ann", "last": "Lee", "home": "(617) 555-0188", "source": "crm"},
        {"name": "Ann Lee", "phone": ["617 555 0199", "617 555 0101"]},
        {"name": "Ann Lee", "date of birth": "3/4/1980"},
        {"name": "Ann Lee", "date of birth": dt.date(1980, 4, 3), "source": "crm"},
    ]
    answers = lookup.find(asked)
    assert [one.matches[0].record_id for one in answers] == ["1"] * 4
    unreadable = {"name": "Ann Lee", "phone": "617 555 0101", "date of birth": "garbage"}
    blank = unreadable | {"date of birth": "n/a"}
    garbled, without, two = lookup.find([unreadable, blank, unreadable | {"phone": ["1", "2"]}])
    assert (garbled.invalid, without.invalid, two.invalid) == (["born"], [], ["phone", "born"])
    assert (garbled.verdict, garbled.flags) == (without.verdict, []) == ("match", [])
    assert lookup.find(ann, "crm").matches[0].golden["date of birth"] == "03/04/1980"
    with pytest.raises(MatchlakeError, match="name the source"):
        lookup.find(ann)
    with pytest.raises(MatchlakeError, match='Did you mean "crm"'):
        lookup.find(ann | {"name": "Ann Lee"}, "CRM")

    # After an upgrade, the stored records are prepared again.
    monkeypatch.setenv("MATCHLAKE_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr(served_policy.Plan, "preparation_fingerprint", "another")
    assert matching.open_lookup(tmp_path / "store").find(asked) == answers


def test_a_policy_that_matches_by_sql_is_refused_at_the_start(spark, tmp_path):
    text = CONTACTS.replace("email: text", "email: {from: upper(email)}")
    matching.run(matching.parse_policy(text), people(spark, PEOPLE), tmp_path / "store")
    with pytest.raises(MatchlakeError, match=r"policy:3.*no engine to run the SQL"):
        matching.open_lookup(tmp_path / "store")


@pytest.mark.parametrize("location", ["nowhere", None])
def test_only_a_store_opens(location, cache):
    with pytest.raises(MatchlakeError, match=r"location of a store|no finished run"):
        matching.open_lookup(location)
    assert not cache.exists()


def test_it_needs_neither_spark_nor_a_delta_library(store):
    code = (
        "import json, sys, matching, matching.web.lookup.serving; "
        "assert matching.open_lookup(sys.argv[1]).find({'phone': '222'}).verdict == 'match'; "
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code, store]))
    assert not {"pyspark", "pysail", "deltalake", "py4j"} & set(loaded)
