"""Puts and deletions, before any run takes them in."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import matching
from matching import MatchlakeError
from matching.lookup import joining
from matching.lookup.live import live_index
from tests.lookup.test_lookups import MAPPED
from tests.stores import contacts, keys_in


def members(lookup, key):
    return [one.record_id for one in lookup.cluster(key).members]


def test_a_new_person_gets_a_key_that_every_later_call_sees(store):
    writer, reader = matching.open_lookup(store), matching.open_lookup(store)
    fay = {"name": "fay", "phone": 555}
    first = writer.put("web", "f", fay)
    assert (first.created, first.joined, first.flags) == (True, [], [])
    assert first.match_key not in keys_in(store).values()
    assert reader.record("web", "f").match_key == first.match_key
    assert reader.find({"phone": "555"}).matches[0].match_key == first.match_key
    assert reader.search({"name": "Fay"}).matches[0].record_id == "f"
    for again in (reader.put("web", "f", fay), reader.put("web", "g", {"phone": "555"})):
        assert (again.match_key, again.created) == (first.match_key, False)
    assert members(writer, first.match_key) == ["f", "g"]


def test_a_refusal_shows_in_the_golden_record_before_the_night(spark, tmp_path):
    rows = {"id": ["a", "b"], "name": "ann", "phone": ["111", None], "email": [None, "b@x"]}
    rows |= {"born": None, "opt_in": ["yes", "no"], "Deceased": False}
    matching.run(contacts(), pd.DataFrame(rows), tmp_path / "store", spark=spark)
    lookup, key = matching.open_lookup(tmp_path / "store"), keys_in(tmp_path / "store")["a"]

    def wishes():
        golden = lookup.find({"phone": "111"}).matches[0].golden
        return golden["opt_in"], golden["Deceased"], golden["name"]

    lookup.put("web", "c", {"phone": "111", "name": "annie", "opt_in": "Y", "deceased": True})
    assert wishes() == ("yes", True, "ann")
    assert lookup.put("web", "c", {"phone": "111", "email": "b@x"}).match_key == key
    assert wishes() == ("no", False, "ann")


def test_a_repeated_request_changes_nothing(store):
    lookup = matching.open_lookup(store)
    for _ in range(2):
        lookup.put("web", "f", {"phone": "555"})
    assert [lookup.delete("default", "a").deleted for _ in range(2)] == [True, False]
    with lookup._live().log().reading() as journal:
        assert journal.last == 3  # The put, its key and the deletion.


def test_a_write_joins_and_parts_clusters_and_their_keys_follow(store):
    lookup, keys = matching.open_lookup(store), keys_in(store)
    new = lookup.put("web", "f", {"phone": "555", "email": "fay@x"}).match_key
    moved = lookup.put("default", "d", {"phone": "333", "email": "fay@x"})
    assert (moved.match_key, moved.joined) == (keys["d"], [new])
    assert lookup.cluster(new).match_key == keys["d"]

    bridge = lookup.put("web", "g", {"phone": "111", "email": "bob@x"})
    assert (bridge.match_key, bridge.joined) == (keys["a"], [keys["c"]])
    assert members(lookup, keys["c"]) == ["a", "b", "c", "g"]
    lookup.delete("web", "g")
    assert [members(lookup, keys[one]) for one in "ac"] == [["a", "b"], ["c"]]

    lookup.delete("default", "c")
    assert lookup.cluster(keys["c"]) is lookup.record("default", "c") is None
    assert lookup.find({"phone": "222"}).verdict == "none"
    assert lookup.search({"phone": "222"}).matches == []
    parted = lookup.put("default", "b", {"phone": "777"})
    assert parted.created and members(lookup, keys["a"]) == ["a"]


def test_a_record_that_becomes_someone_else_leaves_its_key_behind(store):
    lookup, keys = matching.open_lookup(store), keys_in(store)
    stranger = lookup.put("default", "a", {"name": "zed", "phone": "999"})
    assert stranger.created and members(lookup, keys["a"]) == ["b"]
    assert [lookup.cluster(keys[one]).writes_wait for one in "ac"] == [True, False]
    matching.run(None, None, store)
    assert keys_in(store) == keys | {"a": stranger.match_key}


def test_a_key_that_was_given_leads_on_when_its_stored_records_are_deleted(store):
    lookup = matching.open_lookup(store)
    given = lookup.put("web", "f", {"phone": "222"}).match_key
    lookup.delete("default", "c")
    assert lookup.cluster(given).match_key == lookup.record("web", "f").match_key


def test_of_requests_at_once_for_one_person_one_creates(store):
    lookups = [matching.open_lookup(store) for _ in range(2)]

    def put(n):
        return lookups[n % 2].put("web", f"n{n}", {"phone": f"9{n // 4}"})

    with ThreadPoolExecutor(16) as pool:
        written = list(pool.map(put, range(48)))
    for start in range(0, 48, 4):
        own = written[start : start + 4]
        assert (len({one.match_key for one in own}), sum(one.created for one in own)) == (1, 1)


def test_guards_and_decisions_hold(spark, store):
    steward = matching.open_store(store)
    steward.reject("a", "c")
    steward.merge("d", "e")
    matching.run(None, None, store)
    lookup, keys = matching.open_lookup(store), keys_in(store)
    assert lookup.put("default", "c", {"phone": "111"}).match_key == keys["c"]
    lookup.delete("default", "e")
    assert lookup.put("default", "e", {"phone": "888"}).match_key == keys["d"]
    for number in range(6):
        lookup.put("web", number, {"name": "fay", "phone": "555"})
    sizes = [lookup.cluster(lookup.record("web", n).match_key).cluster_size for n in range(6)]
    assert max(sizes) <= 4


def test_a_record_that_links_to_too_much_stays_alone(store, monkeypatch):
    monkeypatch.setattr(joining, "MAX_CLUSTERED", 1)
    written = matching.open_lookup(store).put("web", "f", {"phone": "111"})
    assert (written.created, written.flags) == (True, ["too_large_to_cluster"])
    assert matching.open_lookup(store).put("web", "g", {"name": "zed"}).flags == ["too_little"]


def test_the_log_alone_gives_the_same_keys_again(store, cache, monkeypatch):
    lookup = matching.open_lookup(store)
    lookup.delete("default", "a")
    for n in range(9):
        lookup.put("web", n % 7, {"phone": f"9{n % 3}", "email": f"{n % 4}@x"})
    before = [lookup.record("web", n) for n in range(7)]
    shutil.rmtree(cache)
    monkeypatch.setattr(live_index, "_REPLAYED_AT_ONCE", 3)
    assert [matching.open_lookup(store).record("web", n) for n in range(7)] == before


def test_a_log_from_a_backup_replaces_what_came_after_it(store, tmp_path):
    lookup = matching.open_lookup(store)
    lookup.put("web", "f", {"phone": "555"})
    backup = shutil.copytree(store / "live", tmp_path / "backup")
    lookup.put("web", "g", {"phone": "666"})
    lookup._live().log().close()
    shutil.rmtree(store / "live")
    backup.rename(store / "live")
    lookup = matching.open_lookup(store)
    assert [bool(lookup.record("web", one)) for one in "fg"] == [True, False]


def test_a_second_machine_is_refused_and_reads_the_published_run(store, monkeypatch, caplog):
    matching.open_lookup(store).put("web", "f", {"phone": "555"})
    (store / "live/machine").write_text(f"{socket.gethostname()}-2 another-boot")
    lookup = matching.open_lookup(store)
    with pytest.raises(MatchlakeError, match="takes the live writes"):
        lookup.put("web", "g", {"phone": "666"})
    assert lookup.record("web", "f") is None and "only published runs" in caplog.text
    (store / "live/machine").unlink()
    assert matching.open_lookup(store).record("web", "f")


@pytest.mark.parametrize(
    ("source", "record_id", "values", "words"),
    [
        ("default", "2", {"emial": "x"}, 'no column "emial". Did you mean "email"'),
        ("default", "2", {"visits": "many"}, "does not fit"),
        ("default", "2", {"seen": "yesterday"}, "does not fit"),
        ("default", "2", {"spent": "lots"}, "must be a number"),
        ("default", "2", {"born": "12/25/1970"}, "two ways"),
        ("web", "2", {"born": "01/02/1970"}, "two ways"),
        ("web", "2", {"born": "29252"}, "serial number"),
        ("web", "2", {"id": 3}, "differs"),
        ("web", "2", {"name": None}, "no value in any column"),
        ("web", " ", {}, "record_id must be"),
        ("w\x01b", "2", {}, "source must be"),
    ],
)
def test_what_a_run_could_not_take_is_refused(typed_store, source, record_id, values, words):
    with pytest.raises(MatchlakeError, match=words):
        matching.open_lookup(typed_store).put(source, record_id, {"name": "Bo Ray"} | values)
    assert not (typed_store / "live").exists()


def test_a_value_that_waiting_records_share_stops_matching(typed_store, tmp_path):
    lookup = matching.open_lookup(shutil.copytree(typed_store, tmp_path / "store"))
    names = ["Bo Ray", "Cy Moss", "Di Kim"]
    written = [lookup.put("web", one, {"name": one, "email": "till@x.org"}) for one in names]
    assert [one.created for one in written] == [True, False, True]
    assert "shared_value" in written[2].flags


def test_a_mapped_source_brings_its_own_columns(spark, tmp_path):
    ann = {"first": "Ann", "last": "Lee", "home": "617 555 0101", "mobile": "617 555 0188"}
    rows = pd.DataFrame([ann | {"contact": "1", "date of birth": "1980-04-03"}])
    matching.run(matching.parse_policy(MAPPED), {"crm": rows}, tmp_path / "store")
    lookup, key = matching.open_lookup(tmp_path / "store"), keys_in(tmp_path / "store")["1"]
    common = {"name": "Ann Lee", "phone": ["617 555 0188"]}
    assert lookup.put("crm", "2", ann).match_key == lookup.put("web", "3", common).match_key == key
    with pytest.raises(MatchlakeError, match="Give those: first, last"):
        lookup.put("crm", "4", common)
