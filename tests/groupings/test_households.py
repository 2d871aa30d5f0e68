"""A household's key through its members' lives, and through all that can be done to a store."""

import random
import shutil
from pathlib import Path

import pytest

import matching
from matching import MatchlakeError, PolicyError
from matching.engine.base import engine_of
from matching.store import writing
from tests.conftest import usual_session
from tests.groupings.homes import HOUSEHOLD, POLICY, Town, on_disk, policy
from tests.stores import command, files_of, groups, index_as_if_large

FIRST = """
    a1 ann 1elm 111 1; a2 ann - 112 2; b bob 1elm - 1; c cy - 111 1
    d dee 2oak - 1; e eve 2oak - 1; f fay 3ash - 1
"""


@pytest.fixture(scope="module")
def first(spark, tmp_path_factory):
    town = Town(spark, tmp_path_factory.mktemp("town") / "store")
    town.summary = town.night(FIRST)
    return town


@pytest.fixture
def town(first, spark, tmp_path):
    shutil.copytree(first.location, tmp_path / "store")
    return Town(spark, tmp_path / "store")


def test_people_are_grouped_by_golden_values_and_by_any_members(first):
    assert first.households() == "a1 a2 b c | d e | f"
    assert first.summary.groupings["household"]["keys"] == 3
    own = first.rows("household_keys", key=first.persons()["b"])
    assert [row["household_size"] for row in own] == [3, 3, 3]
    golden = first.rows("household_golden_records")
    assert {row["household_key"] for row in golden} == set(first.homes().values())


def test_a_lookup_answers_with_the_household(first):
    lookup, home = matching.open_lookup(first.location), {"household_key": first.homes()["b"]}
    assert lookup.find({"email": "bob"}).matches[0].groupings == home
    assert lookup.cluster(first.persons()["c"]).groupings == home
    assert lookup.record("default", "a1").groupings == home


@pytest.mark.long
def test_the_night_puts_live_writes_into_households(town):
    lookup, before = matching.open_lookup(town.location), town.homes()
    newcomer = lookup.put("default", "g", {"email": "gus", "street": "3ash", "seen": 2}).match_key
    lookup.put("default", "e", {"email": "eve", "street": "1elm", "seen": 2})
    lookup.delete("default", "c")
    assert lookup.cluster(newcomer).groupings == {"household_key": None}
    town.night()
    assert town.households() == "a1 a2 b e | d | f g"
    assert lookup.cluster(newcomer).groupings == {"household_key": before["f"]}
    assert [town.homes()[one] for one in "de"] == [before["d"], before["b"]]


def test_parting_two_of_three_needs_to_say_who_leaves(first):
    with pytest.raises(MatchlakeError, match="Name only the one who leaves"):
        first.store.grouping("household").unmerge("a1", "b")


def test_relationships_name_what_two_clusters_share(first):
    persons = first.persons()
    found = first.rows("relationships")
    pairs = {(row["left_key"], row["right_key"]): (row["kind"], row["fields"]) for row in found}
    assert pairs == {
        tuple(sorted(persons[one] for one in pair)): ("shares", ["street"])
        for pair in (("a1", "b"), ("d", "e"))
    }
    assert len(first.rows("relationships", key=persons["d"])) == 1


@pytest.mark.parametrize(
    ("leaves", "stays"), [("d dee", "e"), pytest.param("e eve", "d", marks=pytest.mark.long)]
)
@pytest.mark.long
def test_a_key_stays_when_one_leaves_and_goes_along_when_all_move(town, leaves, stays):
    before = town.homes()
    night = f"{leaves} 9new - 3; a3 ann 5far - 3; b bob 5far - 3; g gus 3ash - 3"
    files = files_of(town.location)
    rehearsed = town.night(night, dry_run=True)
    assert files_of(town.location) == files
    assert town.night(night).groupings == rehearsed.groupings
    assert town.households() == "a1 a2 a3 b c | d | e | f g"
    after = town.homes()
    assert [after[one] for one in (stays, "b", "f")] == [before[one] for one in (stays, "b", "f")]
    assert town.homes(1) == before
    changes = town.rows("household_golden_changes", since=1)
    assert {(after[leaves[0]], "insert", "9new"), (before["b"], "update", "5far")} <= {
        (row["household_key"], row["change"], row["street"]) for row in changes
    }


@pytest.mark.long
def test_a_person_may_have_more_values_than_a_field_holds(town):
    town.night(";".join(f"x{n} fay - 7{n} 1" for n in range(120)) + "; y yan - 70 1")
    assert town.homes()["y"] == town.homes()["f"]


@pytest.mark.long
def test_a_night_that_dies_before_its_row_changes_no_household(town, monkeypatch):
    before = town.homes()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "commit_run", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        town.night("f fay 2oak - 3")
    assert town.homes() == before
    assert town.night().kind == "repair"
    town.store.verify()
    assert town.homes() == before


@pytest.mark.long
def test_decisions_and_redirects_follow_a_merged_person(town):
    persons, before = town.persons(), town.homes()
    assert command("unmerge", town.location, persons["b"], "--grouping", "household") == 0
    number = town.store.grouping("household").merge("d", "f", why="lodger")
    assert town.night().groupings["household"]["key_events"]["merged"] == 1
    assert town.households() == "a1 a2 c | b | d e f"
    assert town.persons() == persons

    town.night("h hal - - 1; i hal - - 1")
    alone = town.homes()["h"]
    town.store.merge("f", "h")
    town.night()
    assert town.persons()["f"] == persons["f"] or persons["f"] not in town.persons().values()
    assert town.households() == "a1 a2 c | b | d e f h i"
    town.store.grouping("household").undo(number)
    town.night("j jo - - 1")
    lone = town.homes()["j"]
    town.night("j ann - - 1")
    redirects = {
        row["retired_key"]: row["household_key"] for row in town.rows("household_redirects")
    }
    assert redirects[lone] == before["a1"]
    assert town.households() == "a1 a2 c j | b | d e | f h i"
    assert alone in {*redirects, *town.homes().values()}


@pytest.mark.long
def test_erasing_reaches_a_households_history(town):
    town.night("a3 ann 7secret 4455667 3; f fay 8hidden - 3")
    town.night("a3 ann 1elm - 4; f fay 3ash - 4")
    before, fay = town.homes(), town.persons()["f"]
    town.store.grouping("household").unmerge("f", "d", why="private matter")
    assert on_disk(town.location, "7secret")
    town.store.erase("a3", "f")
    assert not any(
        on_disk(town.location, one) for one in ("7secret", "4455667", "8hidden", "3ash", "private")
    )
    assert town.homes() == {one: key for one, key in before.items() if one not in ("a3", "f")}
    assert town.households(1) == "a1 a2 b c | d e"
    assert fay not in str(town.rows("household_golden_history"))
    town.store.verify()
    town.store.rollback(1)
    town.night()
    assert town.households() == "a1 a2 b c | d e"
    town.store.verify()


@pytest.mark.long
def test_on_spark_erasing_and_rolling_back_reach_the_households(first, jvm, tmp_path):
    """The other engine wrote the first run."""
    town = Town(jvm, shutil.copytree(first.location, tmp_path / "store"))
    before, dee = town.homes(), town.persons()["d"]
    town.night("e eve 3ash - 3")
    town.store.erase("d")
    assert not on_disk(town.location, "'dee'")  # In quotes, since a key can have these digits.
    assert not on_disk(Path(town.location, "groupings/household/records"), dee)
    assert town.households() == "a1 a2 b c | e f"
    town.store.rollback(1)
    assert town.homes() == {one: key for one, key in before.items() if one != "d"}


@pytest.mark.long
def test_rollback_vacuum_and_a_policy_without_the_grouping(town):
    before = town.homes()
    town.night("f fay 2oak - 3")
    town.store.rollback(1)
    assert town.homes() == before
    assert town.night(own=matching.parse_policy(POLICY)).groupings == {}
    assert town.rows("household_keys") == []
    town.night()
    assert town.homes() == before
    town.store.vacuum(0)
    town.store.verify()
    assert town.homes() == before
    town.night(own=policy("golden.keep=[email]", "groupings.household.any_member=[]"))
    assert town.households() == "a1 a2 b | c | d e | f"


@pytest.mark.long
def test_a_grouping_that_a_store_gains_and_damage_to_it(spark, tmp_path):
    town = Town(spark, tmp_path / "store")
    town.night(FIRST, matching.parse_policy(POLICY))
    persons = town.persons()
    town.night()
    assert (town.persons(), town.households()) == (persons, "a1 a2 b c | d e | f")
    assert len(town.rows("household_golden_changes", since=1)) == 3
    with pytest.raises(MatchlakeError, match="Run 1 had no grouping"):
        town.homes(1)
    town.store.rollback(1)
    town.night()
    files = Path(town.location, "groupings/household/records").glob("*.parquet")
    kept = set(files)
    town.night("f fay 2oak - 3")
    for file in set(Path(town.location, "groupings/household/records").glob("*.parquet")) - kept:
        file.unlink()
    with pytest.raises(MatchlakeError, match="damaged"):
        town.store.verify()
    town.store.rollback(4)
    town.store.verify()
    assert town.households() == "a1 a2 b c | d e | f"


@pytest.fixture
def place(engine, tmp_path):
    """On Spark it is a catalog's schema, where a grouping has no folder of its own."""
    if not engine_of(engine).has_readers:
        yield tmp_path / "nights"
        return
    engine.sql(f"CREATE SCHEMA town LOCATION '{tmp_path / 'town'}'")
    yield "catalog:town"
    engine.sql("DROP SCHEMA town CASCADE")


@pytest.mark.long
def test_nights_equal_a_run_from_scratch(engine, place, tmp_path, monkeypatch):
    index_as_if_large(monkeypatch)
    chance, town, records = random.Random(3), Town(engine, place), {}

    def some(prefix, count):
        return chance.choice(["-", *(f"{prefix}{n}" for n in range(count))])

    for night in range(2 if engine_of(engine).has_readers else 4):
        for number in chance.sample(range(80), 25 if night else 60):
            values = some("m", 50), some("", 15).replace("0", "0x"), some("9", 40), night + 1
            records[f"r{number}"] = " ".join(map(str, values))
        for gone in chance.sample(sorted(records), 4):
            del records[gone]
        text = ";".join(f"{one} {values}" for one, values in records.items())
        town.night(text, changes=False)
    households, persons = town.households(), groups(town.persons())
    scratch = Town(usual_session(), tmp_path / "scratch")
    scratch.night(text)
    assert households == scratch.households() != persons


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("  household:", "  match:", ':15: grouping "match": its name becomes'),
        ("[phone]\n    f", "[fone]\n    f", ':16: grouping "household": any_member: unknown field'),
        ("{field: phone, w", "{field: email, w", ':23: grouping "household": rule "same_home": '),
        ("guards:", "gards:", ':28: grouping "household": unknown key "gards"'),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, words):
    with pytest.raises(PolicyError, match=words):
        matching.parse_policy(POLICY + HOUSEHOLD.replace(old, new))
