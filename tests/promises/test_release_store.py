"""A store that a release wrote opens whole, and goes on working."""

import json
from functools import partial

import pytest

import matching
from matching.store import writing
from matching.store.run_rows import STORE_FORMAT
from tests.promises import release_store
from tests.promises.release_store import RECORDED, RELEASES, SECOND_NIGHT, frames, unpack
from tests.store.nights import Crash, crash_after, traces
from tests.stores import events_in, files_of, groups, keys_in, read

HOUSEHOLDS = "1 2 w1 | 3 w2 | 4 w7 | 5 w4 | 6 | 7 | w3 | w5 | w6"
NEWCOMER = {"web": ["w8|Zoe|MULLER|18 Oak Ave.||1988-11-23|2024-04-01"]}
UPGRADED = "has changed since the last run"


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def store(spark, tmp_path, release):
    with matching.open_store(unpack(release, tmp_path / "store"), spark) as opened:
        yield opened


def night(store, rows=None, **options):
    inputs = rows and frames(store.spark, rows)
    return matching.run(None, inputs, store.location, spark=store.spark, **options)


def notices(summary):
    return [warning for warning in summary.warnings if UPGRADED in warning]


def as_texts(rows, columns):
    return sorted(json.dumps([row[name] for name in columns], sort_keys=True) for row in rows)


def test_every_table_and_output_reads_as_the_release_read_it(store, release):
    present = release_store.public_contents(store)
    for name, recorded in json.loads((RECORDED / f"{release}.json").read_text()).items():
        assert recorded["columns"].items() <= present[name]["columns"].items(), name
        columns = [column for column, kind in recorded["columns"].items() if kind != "timestamp"]
        assert as_texts(present[name]["rows"], columns) == as_texts(recorded["rows"], columns), name
    assert [run.records for run in store.runs()] == [14, 14]
    assert [one.version for one in store.policies()] == [1]


def test_the_next_night_raises_the_format_and_the_earlier_runs_still_read(store):
    keys = keys_in(store.location)
    night(store, NEWCOMER, changes=True)
    assert keys_in(store.location) == keys | {"w8": keys["3"]}
    assert [row.format_version for row in store.table("runs").collect()] == [1, 1, STORE_FORMAT]
    assert store.table("match_keys", 2).count() == len(keys)
    assert store.verify().records == len(keys) + 1


@pytest.mark.parametrize("release", RELEASES[:1])
@pytest.mark.long
def test_the_next_night_prepares_again_keeps_the_keys_and_can_be_rolled_back(store):
    keys, people = keys_in(store.location), read(store.location, "match_keys")
    assert groups(keys) == HOUSEHOLDS

    summary = night(store, NEWCOMER, changes=True)
    assert "prepared, scored and clustered again" in notices(summary)[0]
    assert summary.changes == {"added": 1, "updated": 0, "deleted": 0}
    assert keys_in(store.location) == keys | {"w8": keys["3"]}
    final_keys = {row["record_id"]: row["final_key"] for row in read(store.location, "match_keys")}
    assert all(final_keys[row["record_id"]] == row["final_key"] for row in people)
    assert {event for event, *_ in events_in(store.location, 3)} == {"changed"}
    assert not night(store).published

    store.rollback(2)
    assert keys_in(store.location) == keys
    assert notices(night(store, SECOND_NIGHT)), "the rollback brought back the old values"
    assert keys_in(store.location) == keys


@pytest.mark.parametrize("release", RELEASES[:1])
@pytest.mark.long
def test_a_narrow_scope_compares_no_stored_pair_and_leaves_that_to_the_next_full_run(store):
    keys = keys_in(store.location)
    partial = night(store, NEWCOMER, changes=True, scope="partial")
    assert partial.passes["street"]["scored"] == 2
    assert "until a run with --scope full" in notices(partial)[0]
    assert keys_in(store.location) == keys | {"w8": keys["3"]}

    full = night(store)
    assert "were scored again" in notices(full)[0]
    assert full.passes["street"]["scored"] > 2
    assert keys_in(store.location) == keys | {"w8": keys["3"]}


@pytest.mark.long
def test_match_explain_and_erase_need_no_run_first(store):
    keys, files = keys_in(store.location), files_of(store.location)
    found = store.match(frames(store.spark, NEWCOMER)).collect()
    assert {(row.record_id, row.match_key) for row in found} == {
        (record, keys["3"]) for record in ("3", "w2", "w8")
    }
    explanation = store.explain("1", "w1")
    assert explanation.together
    assert explanation.best.score is not None
    assert files.items() <= files_of(store.location).items()

    store.erase("w2")
    del keys["w2"]
    assert keys_in(store.location) == keys
    assert store.table("match_keys", 1).count() == 13
    assert traces(store.location, [b"2024-02-02", b"'w2'"]) == []


def test_a_lookup_prepares_its_records_again_and_finds_them(store, tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHLAKE_CACHE", str(tmp_path / "cache"))
    lookup, keys = matching.open_lookup(store.location), keys_in(store.location)
    cluster = lookup.cluster(keys["5"])
    assert [one.record_id for one in cluster.members] == ["5", "w4"]
    assert lookup.find(cluster.golden).matches[0].match_key == keys["5"]


def crash_at_the_last_commit(patch):
    def crash(*_):
        raise Crash

    patch.setattr(writing, "commit_run", crash)


@pytest.mark.long
def test_a_migration_that_dies_leaves_the_old_store_whole(store, release, monkeypatch):
    def earlier_runs():
        names = ("clusters", "golden_records", "links", "final_links")
        return [store.table(name, run).collect() for name in names for run in (1, 2)]

    before = earlier_runs()
    # Among the earlier runs' versions, and then with the public tables written as well.
    for kill in (partial(crash_after, 9, store.spark), crash_at_the_last_commit):
        with monkeypatch.context() as patch, pytest.raises(Crash):
            kill(patch)
            night(store, NEWCOMER, changes=True)
        assert store.verify().run_id == 2
        assert earlier_runs() == before
    night(store, NEWCOMER, changes=True)
    store.vacuum()
    assert earlier_runs() == before
    assert store.table("golden_history").where("to_run = 2").count()
