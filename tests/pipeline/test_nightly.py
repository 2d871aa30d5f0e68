import shutil
from functools import partial

import pyarrow.parquet as pq
import pytest

import matching
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import together
from matching.store.stops import last_stop
from tests.stores import (
    COLUMNS,
    CONTACTS,
    command,
    contacts,
    contents,
    events_in,
    files_but_stops,
    files_of,
    groups,
    index_as_if_large,
    keys_in,
    people,
    read,
)

FIRST_NIGHT = """
    a ann  1 -
    b anne 1 x
    c anna - x
    d dan  2 -
    e don  2 -
    f fay  3 -
    g fay  4 -
    h hal  5 -
"""


@pytest.fixture(scope="module")
def first_night(spark, tmp_path_factory):
    store = tmp_path_factory.mktemp("first") / "store"
    matching.run(contacts(), people(spark, FIRST_NIGHT), store)
    assert groups(keys_in(store)) == "a b c | d e | f | g | h"
    return store


@pytest.fixture
def store(first_night, tmp_path):
    return shutil.copytree(first_night, tmp_path / "store")


def changes(spark, store, text, *overrides, **options):
    rows = people(spark, text, [*COLUMNS, "gone"])
    return matching.run(contacts(*overrides), rows, store, changes=True, **options)


@pytest.mark.long
def test_keys_last_through_a_merge_a_split_a_rollback_and_a_vacuum(spark, store, monkeypatch):
    index_as_if_large(monkeypatch)
    old = keys_in(store)
    summary = changes(spark, store, "i ida 2 x no; h - - - yes; j joe 9 - no")
    merged = keys_in(store)
    assert summary.changes == {"added": 2, "updated": 0, "deleted": 1}
    assert groups(merged) == "a b c d e i | f | g | j"
    assert [merged[one] for one in "afg"] == [old[one] for one in "afg"]
    assert events_in(store, 2) == {
        ("changed", old["a"], None),
        ("merged", old["d"], old["a"]),
        ("retired", old["h"], None),
        ("created", merged["j"], None),
    }
    redirects = {row["retired_key"]: row["match_key"] for row in read(store, "redirects")}
    assert redirects == {old["d"]: old["a"], old["h"]: None}

    changes(spark, store, "i - - - yes; h hal 5 - no")
    assert len(read(store, "records")) == 8
    split = keys_in(store)
    assert groups(split) == "a b c | d e | f | g | h | j"
    assert [split[one] for one in "adh"] == [old[one] for one in "adh"]
    assert ("split", old["a"], split["d"]) in events_in(store, 3)

    opened = matching.open_store(store)
    assert dict(opened.table("match_keys", 2).select("record_id", "match_key").collect()) == merged
    opened.rollback(1)
    assert keys_in(store) == old
    assert ("retired", split["j"], None) in events_in(store, 4)
    assert old["d"] not in {row["retired_key"] for row in read(store, "redirects")}
    assert [(run.run_id, run.kind) for run in opened.runs()][-2:] == [(3, "run"), (4, "rollback")]

    before, files = contents(store), len(list(store.glob("golden_records/*.parquet")))
    assert command("vacuum", store, "--keep-days", 0) == 0
    assert len(list(store.glob("golden_records/*.parquet"))) < files
    assert contents(store) == before
    assert opened.table("pass_through").count() == 8


def test_the_same_input_again_changes_no_file(spark, store):
    before = files_of(store)
    assert not matching.run(contacts(), people(spark, FIRST_NIGHT), store).published
    assert files_of(store) == before


def test_limits_stop_a_run_before_it_publishes(spark, store):
    before = files_but_stops(store)
    with pytest.raises(matching.LimitError, match=r"7 of 8 stored records .*--allow-deletions"):
        matching.run(contacts(), people(spark, "a ann 1 -"), store)
    with pytest.raises(matching.LimitError, match=r"1 of 5 keys .* max_key_change, limit 5%"):
        changes(spark, store, "i ida 2 x no", "max_key_change=5")
    with pytest.raises(matching.MatchlakeError, match='no column "email"'):
        matching.run(contacts(), people(spark, FIRST_NIGHT).drop("email"), store)
    assert files_but_stops(store) == before
    assert "max_key_change" in last_stop(DeltaTables(spark, str(store))).alarms[0]


@pytest.mark.long
def test_the_next_run_takes_over_no_lifted_limit_and_names_other_overrides(spark, store, tmp_path):
    limited = tmp_path / "limited.yaml"
    limited.write_text(f"{CONTACTS}max_key_change: 5\n")
    matching.run(
        limited, None, store, spark=spark, overrides=["max_key_change=100", "neighbours=9"]
    )
    with pytest.raises(matching.LimitError, match="max_key_change, limit 5%"):
        matching.run(None, people(spark, "i ida 2 x"), store, changes=True)
    done = matching.run(None, people(spark, "j jo 9 -"), store, changes=True)
    assert "with its overrides of neighbours." in done.warnings[0]
    assert matching.open_store(store, spark).publish(limited) == 1


def test_update_times_that_cannot_be_compared_stop_the_run(spark, tmp_path):
    policy, columns = contacts("record.updated_at=seen", "golden.pick=[latest]"), [*COLUMNS, "seen"]
    matching.run(policy, {"crm": people(spark, "a ann 1 - 2025-06-01", columns)}, tmp_path)
    with pytest.raises(matching.MatchlakeError, match="plain numbers beside dates"):
        matching.run(policy, {"app": people(spark, "a ann 1 - 1500000000", columns)}, tmp_path)


def test_a_batch_is_shown_even_where_the_store_has_it_already(spark, store):
    with matching.open_store(store, spark) as opened:
        found = opened.match({"default": people(spark, "d dan 2 -; h hal 5 -")}, "match_keys")
        assert groups({row.record_id: row.match_key for row in found.collect()}) == "d e | h"


@pytest.mark.long
def test_scopes_and_a_batch(spark, tmp_path):
    reference = tmp_path / "reference"
    loaded = matching.run(contacts(), people(spark, "s1 a 1 x; s2 b 1 y"), reference, scope="none")
    assert (loaded.pairs_scored, groups(keys_in(reference))) == (0, "s1 | s2")

    scored = {}
    for scope in ("full", "partial", "exclusive"):
        copy = shutil.copytree(reference, tmp_path / scope)
        scored[scope] = changes(spark, copy, "n1 c 1 - no; n2 d 1 - no", scope=scope).pairs_scored
    assert scored == {"full": 6, "partial": 5, "exclusive": 4}

    # What a narrow scope left undone, the next full run takes up.
    matching.run(None, None, tmp_path / "exclusive")
    assert contents(tmp_path / "exclusive")["links"] == contents(tmp_path / "full")["links"]

    before = files_of(reference)
    batch = people(spark, "n1 c 7 x; n2 d 8 -")
    with matching.open_store(reference) as opened:
        found = opened.match(batch, "match_keys").collect()
        every, new = (opened.match(batch, rows=rows).collect() for rows in ("all", "new"))
    assert sorted(row["record_id"] for row in found) == ["n1", "n2", "s1"]
    assert sorted(row["record_id"] for row in every) == ["n1", "n2", "s1", "s2"]
    assert sorted(row["record_id"] for row in new) == ["n1", "n2"]
    assert files_of(reference) == before


def test_decisions_hold_through_third_records_until_undone(spark, store, tmp_path):
    opened = matching.open_store(store)
    assert [(row["left_id"], row["right_id"]) for row in opened.table("review").collect()] == [
        ("f", "g")
    ]
    parted = opened.unmerge("a", "c", by="kim", why="twins")
    opened.reject("f", "g")
    file = tmp_path / "merges.csv"
    file.write_text("left_id,right_id\nh,g\n")
    assert command("merge", store, "--file", file) == 0
    with pytest.raises(matching.MatchlakeError, match="contradicts decision 2"):
        opened.merge("f", "h")
    assert opened.table("review").isEmpty()

    changes(spark, store, "i ida 3 y no; j joe 4 y no")
    assert groups(keys_in(store)) == "a b | c | d e | f i | g h j"

    opened.undo(parted)
    assert command("run", "--store", store) == 0
    assert groups(keys_in(store)) == "a b c | d e | f i | g h j"
    first = min(read(store, "decisions"), key=lambda row: row["decision_id"])
    assert (first["decided_by"], first["reason"]) == ("kim", "twins")
    assert first["decided_at"].year >= 2026


@pytest.mark.long
def test_a_change_feed_with_a_new_column(jvm, store, tmp_path):
    source = tmp_path / "source"
    table = f"delta.`{source}`"
    writer = people(jvm, FIRST_NIGHT).selectExpr("*", "string(null) AS tier").write
    writer.format("delta").option("delta.enableChangeDataFeed", "true").save(str(source))
    jvm.sql(f"UPDATE {table} SET phone = '2', tier = 'gold' WHERE id IN ('f', 'b')")
    jvm.sql(f"DELETE FROM {table} WHERE id = 'b'")
    summary = matching.run(contacts(), source, store, changes=True, read={"changes_since": "1"})
    assert summary.changes == {"added": 0, "updated": 1, "deleted": 1}
    assert groups(keys_in(store)) == "a | c | d e f | g | h"
    assert {row["id"]: row["tier"] for row in read(store, "golden_records")}["h"] is None


def decoded(path):
    return (
        str(pq.read_table(path).to_pylist()).encode()
        if path.suffix == ".parquet"
        else path.read_bytes()
    )


def test_erase_leaves_no_trace(spark, store, monkeypatch):
    index_as_if_large(monkeypatch)
    own = [b"0-private-id", b"zebedee", b"5550199", b"why-i-asked"]

    def traces():
        texts = [decoded(path).lower() for path in files_of(store)]
        return [value for value in own if any(value in text for text in texts)]

    changes(spark, store, "0-private-id Zebedee 5550199 x no")
    opened = matching.open_store(store)
    opened.unmerge("0-private-id", "h", why="why-i-asked")
    key = keys_in(store)["a"]
    assert traces() == own

    assert command("erase", store, "0-private-id") == 0
    assert traces() == []
    assert not read(store, "recent_records")
    golden = next(row for row in read(store, "golden_records") if row["match_key"] == key)
    assert (golden["name"], golden["phone"]) == ("ann", "1")
    assert dict(
        opened.table("match_keys", 2).select("record_id", "match_key").collect()
    ) == keys_in(store)


def test_a_store_of_a_newer_format_is_refused(spark, store):
    runs = spark.read.format("delta").load(str(store / "runs"))
    newer = runs.withColumn("format_version", runs.format_version + 1)
    newer.write.format("delta").mode("append").save(str(store / "runs"))
    with pytest.raises(matching.MatchlakeError, match="has format version 3"):
        changes(spark, store, "i ida 2 x no")
    with pytest.raises(matching.MatchlakeError, match="has format version 3"):
        matching.open_store(store).table("links")


def test_a_store_named_default_is_a_folder(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert DeltaTables(spark, "default").folder == tmp_path / "default"


def test_a_store_in_a_warehouse_that_ends_with_the_process_is_refused(jvm):
    with pytest.raises(matching.MatchlakeError, match="would be lost when this process ends"):
        matching.run(contacts(), people(jvm, FIRST_NIGHT), "catalog:default")
    assert not jvm.catalog.tableExists("default.runs")


@pytest.mark.parametrize(("mode", "left"), [("append", [1, 3]), ("overwrite", [3])])
@pytest.mark.long
def test_in_a_catalog_any_thread_writes_once_for_a_number(jvm, tmp_path, mode, left):
    jvm.sql(f"CREATE SCHEMA once LOCATION '{tmp_path / 'once'}'")
    try:
        tables = DeltaTables(jvm, "catalog:once")
        won = [
            together(partial(tables.append_once, "t", jvm.range(row, row + 1), number, mode))[0]
            for row, number in [(1, 1), (2, 1), (3, 2)]
        ]
        assert won == [True, False, True]
        assert sorted(row.id for row in tables.read("t").collect()) == left
    finally:
        jvm.sql("DROP SCHEMA once CASCADE")


@pytest.mark.long
def test_a_store_in_a_catalog_schema(jvm, first_night, tmp_path):
    jvm.sql(f"CREATE SCHEMA people LOCATION '{tmp_path / 'people'}'")
    try:
        matching.run(contacts(), people(jvm, FIRST_NIGHT), "catalog:people")
        changes(jvm, "catalog:people", "h hal 4 - no")
        keys = dict(jvm.table("people.match_keys").select("record_id", "match_key").collect())
    finally:
        jvm.sql("DROP SCHEMA people CASCADE")
    before = keys_in(first_night)
    assert keys == before | {"h": before["g"]}
