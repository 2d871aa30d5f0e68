"""Runs take the live writes in."""

import os
import shutil
import time
from datetime import datetime, timezone

import pandas as pd
import pytest

import matching
from matching import MatchlakeError
from matching.pipeline import flow
from matching.pipeline.live import writes
from tests.lookup.test_lookups import MAPPED, PEOPLE
from tests.lookup.test_writes import members
from tests.stores import command, events_in, groups, keys_in, people, read

FAY = {"name": "fay", "phone": "555"}


def redirects(store):
    return {row["retired_key"]: row["match_key"] for row in read(store, "redirects")}


def test_a_run_with_no_input_publishes_the_writes_under_their_keys(store):
    lookup, keys = matching.open_lookup(store), keys_in(store)
    fay, gus = lookup.put("web", "f", FAY), lookup.put("web", "g", {"email": "gus@x"})
    lookup.put("web", "h", {"phone": "555", "email": "gus@x"})
    lookup.put("web", "i", {"phone": "222"})
    lookup.delete("default", "c")
    parted = lookup.put("default", "b", {"phone": "777"})
    assert matching.run(None, None, store, dry_run=True).live_writes == 6
    done = matching.run(None, None, store)
    assert done.changes == {"added": 4, "updated": 1, "deleted": 1}
    promised = dict.fromkeys("fgh", fay.match_key) | {"i": keys.pop("c"), "b": parted.match_key}
    assert keys_in(store) == keys | promised
    assert redirects(store) == {gus.match_key: fay.match_key}
    assert ("merged", gus.match_key, fay.match_key) in events_in(store, 2)
    assert lookup.cluster(gus.match_key).golden["phone"] == "555"
    assert not matching.run(None, None, store).published
    matching.open_store(store).verify()

    matching.open_store(store).rollback(1)
    assert members(lookup, fay.match_key) == ["f", "g", "h"]
    matching.run(None, None, store)
    assert groups(keys_in(store)) == groups(keys | promised)
    assert keys_in(store)["f"] == fay.match_key


def test_a_promised_key_leads_to_the_cluster_that_the_input_puts_its_record_in(spark, store):
    lookup, keys = matching.open_lookup(store), keys_in(store)
    fay = lookup.put("web", "f", FAY).match_key
    assert lookup.put("web", "g", {"phone": "222"}).match_key == keys["c"]
    matching.run(None, people(spark, "c bob 555 bob@x"), store, changes=True)
    assert keys_in(store)["f"] == keys_in(store)["c"] == keys["c"] != keys_in(store)["g"]
    assert redirects(store) == {fay: keys["c"]}


@pytest.mark.long
def test_an_older_export_undoes_no_write(spark, store, monkeypatch):
    lookup, old = matching.open_lookup(store), people(spark, PEOPLE)
    fay = lookup.put("default", "f", FAY).match_key
    lookup.put("default", "b", {"phone": "777"})
    lookup.delete("default", "c")
    for _ in range(2):
        assert "3 live writes stand against" in matching.run(None, old, store).warnings[-1]
        assert groups(keys_in(store)) == "a | b | d | e | f" and keys_in(store)["f"] == fay
    monkeypatch.setattr(writes, "_DAY", 0)
    matching.run(None, old, store)
    assert groups(keys_in(store)) == "a b | c | d | e"


@pytest.mark.long
def test_the_first_export_after_a_write_never_overrules_it(spark, store, monkeypatch):
    monkeypatch.setattr(writes, "_DAY", 0)
    matching.open_lookup(store).put("default", "f", FAY)
    matching.run(None, None, store)
    assert not matching.run(None, people(spark, PEOPLE), store).published


@pytest.mark.long
def test_an_export_that_is_known_to_be_later_overrules_a_write(spark, store):
    lookup, old = matching.open_lookup(store), people(spark, PEOPLE)
    lookup.put("default", "f", FAY)
    lookup.delete("default", "c")
    between = datetime.now(timezone.utc)
    lookup.put("default", "g", {"phone": "666"})
    lookup.put("default", "h", {"phone": "777"})
    matching.run(None, people(spark, f"{PEOPLE}; h - 777 -"), store, exported_at=between)
    assert set(keys_in(store)) == set("abcdegh")
    matching.run(None, old, store)  # The export before it agreed with the write of h.
    assert set(keys_in(store)) == set("abcdeg")
    with pytest.raises(MatchlakeError, match="yet to come"):
        matching.run(None, old, store, exported_at="2999-01-01")


@pytest.mark.long
def test_changes_overrule_a_write_unless_their_file_is_older(store, tmp_path):
    lookup, file = matching.open_lookup(store), tmp_path / "changes.csv"
    for age, phone in ((60, "777"), (0, "888")):
        lookup.put("default", "b", {"phone": "777"})
        file.write_text("id,name,phone,email\nb,,888,\n")
        os.utime(file, (time.time() - age,) * 2)
        assert command("run", "--store", store, "--input", file, "--changes") == 0
        assert lookup.cluster(keys_in(store)["b"]).golden["phone"] == phone


@pytest.mark.long
def test_writes_go_on_during_a_run_and_in_a_server_that_has_not_moved_on(store, monkeypatch):
    lookup, behind, given = matching.open_lookup(store), matching.open_lookup(store), {}
    behind._latest = behind.writer._latest = False
    fay, publish = lookup.put("web", "f", FAY).match_key, flow.publish

    def write_first(*arguments):
        given["g"] = lookup.put("web", "g", {"phone": "555"}).match_key
        given["h"] = lookup.put("web", "h", {"phone": "666"}).match_key
        lookup.delete("web", "f")
        return publish(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(flow, "publish", write_first)
        matching.run(None, None, store)
    assert set(keys_in(store)) == set("abcdef") and given["g"] == fay
    given["i"] = lookup.put("web", "i", {"phone": "888"}).match_key
    late = behind.put("web", "j", {"phone": "888"})
    assert (late.run, late.match_key) == (1, given["i"])
    given["j"] = late.match_key
    assert {one: lookup.record("web", one).match_key for one in given} == given
    matching.run(None, None, store)
    assert {one: key for one, key in keys_in(store).items() if one > "e"} == given


@pytest.mark.long
def test_a_promise_during_a_run_takes_no_key_from_its_holders(spark, store, monkeypatch):
    lookup, keys, publish = matching.open_lookup(store), keys_in(store), flow.publish

    def write_first(*arguments):
        assert lookup.put("web", "f", {"phone": "222"}).match_key == keys["c"]
        return publish(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(flow, "publish", write_first)
        matching.run(None, people(spark, "c bob 999 -"), store, changes=True)
    own = lookup.record("web", "f").match_key
    assert members(lookup, keys["c"]) == ["c"] and members(lookup, own) == ["f"]
    matching.run(None, None, store)
    assert keys_in(store) == keys | {"f": own}


@pytest.mark.long
def test_erasure_reaches_waiting_writes(store, cache):
    lookup, steward = matching.open_lookup(store), matching.open_store(store)
    lookup.put("web", "f", {"name": "zebedee", "phone": "555"})
    lookup.put("web", "g", {"name": "quentin", "phone": "222"})
    kept = lookup.put("web", "h", {"phone": "666"}).match_key
    steward.erase("web:f")
    steward.erase(key=keys_in(store)["c"])
    assert [bool(lookup.record("web", one)) for one in "fgh"] == [False, False, True]
    files = [one for folder in (store, cache) for one in folder.rglob("*") if one.is_file()]
    assert not [
        one for one in files for name in (b"zebedee", b"quentin") if name in one.read_bytes()
    ]
    with pytest.raises(MatchlakeError, match="was erased"):
        lookup.put("web", "f", FAY)
    matching.run(None, None, store)
    assert set(keys_in(store)) == set("abdeh") and keys_in(store)["h"] == kept


def test_a_second_machine_neither_runs_nor_erases(store):
    matching.open_lookup(store).put("web", "f", FAY)
    (store / "live/machine").write_text("elsewhere another-boot")
    for act in (
        lambda: matching.run(None, None, store),
        lambda: matching.open_store(store).erase("a"),
    ):
        with pytest.raises(MatchlakeError, match='"elsewhere" takes the live writes'):
            act()


@pytest.mark.long
def test_values_keep_their_stored_types(typed_store, tmp_path):
    store = shutil.copytree(typed_store, tmp_path / "store")
    lookup = matching.open_lookup(store)
    values = {"name": "Bo Ray", "born": "1980-04-03", "visits": 4, "tags": ["b"], "spent": 2.5}
    key = lookup.put("default", 2, values | {"seen": "2021-03-04T05:06:07Z"}).match_key
    before = matching.open_store(store).table("pass_through").dtypes
    matching.run(None, None, store)
    assert matching.open_store(store).table("pass_through").dtypes == before
    assert (lookup.cluster(key).golden["visits"], lookup.cluster(key).golden["tags"]) == (4, ["b"])
    odd = lookup.put("default", "007", {"name": "Cy Moss"}).match_key
    matching.run(None, None, store)
    assert keys_in(store)["007"] == odd


@pytest.mark.long
def test_a_mapped_source_and_an_unlisted_one_are_taken_in(spark, tmp_path):
    ann = {"first": "Ann", "last": "Lee", "home": "617 555 0101", "mobile": "617 555 0188"}
    rows, store = (
        pd.DataFrame([ann | {"contact": "1", "date of birth": "1980-04-03"}]),
        tmp_path / "s",
    )
    matching.run(matching.parse_policy(MAPPED), {"crm": rows}, store)
    lookup = matching.open_lookup(store)
    lookup.put("crm", "2", ann)
    lookup.put("web", "3", {"name": "Ann Lee", "phone": ["617 555 0188"]})
    for inputs in (None, {"crm": rows}):
        matching.run(None, inputs, store)
        assert groups(keys_in(store)) == "1 2 3"
