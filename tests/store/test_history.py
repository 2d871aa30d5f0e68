"""Every run stays as a model has it, through nights, erasures, rollbacks and kills."""

import random
from contextlib import suppress
from itertools import combinations

import networkx
import pytest
from deltalake import DeltaTable

import matching
from matching.engine.delta.tables import DeltaTables
from matching.store import tidying
from tests.conftest import IS_ALL_ON_SPARK
from tests.store.nights import FIRST, SECOND, Crash, crash_after, traces
from tests.stores import (
    COLUMNS,
    command,
    contacts,
    frame_of,
    groups,
    index_as_if_large,
    keys_in,
    people,
    read,
)

PUBLIC = ("match_keys", "golden_records", "links")


def policy():
    return contacts("golden.pick=[pivot]", "checks=off")


class Model:
    """Each run's records and keys. Only the keys come from the store, when the run is new."""

    def __init__(self, store):
        self.store, self.runs = store, {}

    @property
    def records(self):
        return dict(self.runs[max(self.runs)][0]) if self.runs else {}

    def note(self, run_id, records, keys=None):
        self.runs[run_id] = dict(records), dict(keys or keys_in(self.store.location))
        if keys is None:
            graph = networkx.Graph(pair for pair, score in links_of(records).items() if score >= 2)
            graph.add_nodes_from(records)
            expected = sorted(map(sorted, networkx.connected_components(graph)))
            assert sorted(clusters_of(self.runs[run_id][1]).values()) == expected

    def erase(self, record):
        for tables in self.runs.values():
            for table in tables:
                table.pop(record, None)

    def check(self, run_id):
        records, keys = self.runs[run_id]
        clusters = clusters_of(keys)

        def rows(name, *columns):
            return sorted(map(tuple, self.store.table(name, run_id).select(*columns).collect()))

        assert rows("match_keys", "record_id", "match_key", "cluster_size") == sorted(
            (record, key, len(clusters[key])) for record, key in keys.items()
        )
        assert rows("golden_records", "match_key", *COLUMNS) == golden_of(records, keys)
        assert rows("links", "left_id", "right_id", "score") == sorted(
            (*pair, score) for pair, score in links_of(records).items()
        )


def clusters_of(keys):
    return {key: sorted(one for one in keys if keys[one] == key) for key in keys.values()}


def links_of(records):
    def score(one, other):
        compared = zip(records[one][1:], records[other][1:], (1, 2, 2), strict=True)
        return sum(weight for left, right, weight in compared if left and left == right)

    pairs = combinations(sorted(records), 2)
    return {pair: score(*pair) for pair in pairs if score(*pair)}


def golden_of(records, keys):
    found = []
    for key, members in clusters_of(keys).items():
        record, name, _, email = records[members[0]]
        phone = next(filter(None, (records[one][2] for one in members)), None)
        found.append((key, record, name, phone, email))
    return sorted(found)


def play(spark, folder, monkeypatch, seed, steps):
    chance, store = random.Random(seed), matching.open_store(folder, spark)
    model, ids, copies = Model(store), [f"id-{n:02}-" for n in range(14)], {}

    def record(name):
        phone, email = (chance.choice([None, *map(str, range(n))]) for n in (7, 25))
        return [name, f"name-of-{name}{chance.randrange(3)}", phone, email]

    def killed_at_times(act):
        """A kill leaves the store as it was, and the act can be repeated."""
        if model.runs and chance.random() < 0.5:
            with monkeypatch.context() as patch, suppress(Crash):
                crash_after(chance.randrange(14), spark, patch)
                return act()
            if len(store.runs()) == len(model.runs):
                model.check(max(model.runs))
        return act()

    for step in steps:
        records = model.records
        if step == "night":
            for name in chance.sample(ids, 4 if records else 10):
                if not (records.pop(name, None) and chance.random() < 0.4):
                    records[name] = record(name)
            rows = frame_of(spark, list(records.values()), COLUMNS)
            done = killed_at_times(
                lambda rows=rows: matching.run(policy(), rows, folder, spark=spark)
            )
            model.note(done.run_id, records)
        elif step == "rollback":
            target = chance.randrange(1, max(model.runs))
            done = killed_at_times(lambda target=target: store.rollback(target))
            model.note(done.run_id, *model.runs[target])
        else:
            name = chance.choice(sorted({one for known, _ in model.runs.values() for one in known}))
            ids.remove(name)
            is_present, before = records.pop(name, None), model.runs[max(model.runs)][1]
            done = killed_at_times(lambda name=name: store.erase(name))
            model.erase(name)
            for run_id in range(max(model.runs) + 1, done.run_id + 1):
                model.note(run_id, records, None if is_present else before)
            assert traces(folder, [name.encode()]) == []
        copies[done.run_id] = {row["match_key"]: row for row in read(folder, "golden_records")}
        assert sorted(tuple(row.values()) for row in copies[done.run_id].values()) == golden_of(
            *model.runs[done.run_id]
        )
    store.verify()
    for run_id in model.runs:
        model.check(run_id)
    # A copy of any run, with the erased values that it took, is brought to the latest.
    for run_id, copy in copies.items():
        copy = dict(copy)
        for row in store.table("golden_changes", since=run_id).collect():
            assert (copy.pop(row.match_key, None) is None) == (row.change == "insert")
            if row.change != "delete":
                copy[row.match_key] = {name: row[name] for name in ("match_key", *COLUMNS)}
        assert copy == copies[max(copies)], run_id


STEPS = ["night", "night", "erase", "rollback", "night", "erase", "night", "rollback"]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(4))
def test_every_run_equals_the_model(spark, tmp_path, monkeypatch, seed):
    if seed % 2 == 0:
        index_as_if_large(monkeypatch)
    steps = STEPS[:2] + random.Random(seed).sample(STEPS[2:], 6) if seed else STEPS
    play(spark, tmp_path / "store", monkeypatch, seed, steps)


@pytest.mark.long
def test_every_run_equals_the_model_on_spark(jvm, tmp_path, monkeypatch):
    index_as_if_large(monkeypatch)
    play(jvm, tmp_path / "store", monkeypatch, 4, STEPS[:4])


def test_history_by_date(spark, store, capsys):
    opened, keys = matching.open_store(store), keys_in(store)
    first, second = (run.finished_at for run in opened.runs())
    assert opened.table("match_keys", as_of=first).where("record_id = 'e'").isEmpty()
    assert command("export", store, "match_keys", "--as-of", second.isoformat()) == 0
    assert keys["e"] in capsys.readouterr().out
    for time, words in (("2001-01-01", "No run had finished"), ("today", "no date or time")):
        with pytest.raises(matching.MatchlakeError, match=words):
            opened.table("match_keys", as_of=time)

    wider = people(spark, "a ada 1 - 7", [*COLUMNS, "age"])
    third = matching.run(contacts(), wider, store, changes=True)
    assert opened.runs()[-1].finished_at == third.finished_at
    versions = opened.table("golden_history", key=keys["a"])
    assert [(row.from_run, row.to_run, row["name"], row.age) for row in versions.collect()] == [
        (1, 3, "ann", None),
        (3, None, "ada", "7"),
    ]
    start = versions.selectExpr("cast(valid_from AS double)", "valid_to IS NULL").collect()[0]
    assert tuple(start) == (pytest.approx(first.timestamp()), False)
    assert opened.table("golden_records", 2).columns == ["match_key", *COLUMNS]
    assert opened.table("golden_history", 1).where("to_run IS NULL").count() == 4


def test_an_erase_blanks_the_versions_that_a_record_had_a_part_in(store):
    opened, keys = matching.open_store(store), keys_in(store)
    opened.erase("a", "e")
    versions = opened.table("golden_history").select("match_key", "from_run", "erased", "name")
    found = [tuple(row) for row in versions.collect() if row.match_key in (keys["a"], keys["e"])]
    assert found == [(keys["a"], 1, True, None), (keys["a"], 3, False, "bob")]


def test_a_night_writes_only_the_versions_that_changed(store):
    past = read(store, "past_merged_records_1")
    assert sorted(row["name"] for row in past) == ["dan", "zebedee"]


@pytest.mark.skipif(IS_ALL_ON_SPARK, reason="Spark merges by deletion vectors")
def test_a_small_night_rewrites_only_the_public_files_that_it_changes(spark, tmp_path, monkeypatch):
    def night(text):
        rows = people(spark, text, [*COLUMNS, "gone"]).selectExpr("*", "name AS `.known.as`")
        matching.run(policy(), rows, tmp_path, changes=True)
        return {name: set(DeltaTable(tmp_path / name).file_uris()) for name in PUBLIC}

    index_as_if_large(monkeypatch)
    before = night(";".join(f"r{n} n{n} {n // 2} - -" for n in range(80)))
    # One leaves a cluster for another, one is deleted, and one is new.
    after = night("r0 n0 1 - -; r9 - - - true; new nia 99 - -")
    opened = matching.open_store(tmp_path)
    opened.verify()
    for name in PUBLIC:
        assert 0 < len(before[name] - after[name]) < len(before[name]) / 2
        expected = [row.asDict() for row in opened.table(name).collect()]
        assert sorted(read(tmp_path, name), key=str) == sorted(expected, key=str)
    assert groups(keys_in(tmp_path)).startswith("new | r0 r2 r3 | r1 | r10 r11")


@pytest.mark.long
def test_history_is_compacted_whatever_its_columns_are_called(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(tidying, "_RUNS_BETWEEN_COMPACTIONS", 3)
    for night in (FIRST, SECOND, FIRST):
        rows = people(spark, night).selectExpr("*", "name AS `known as`")
        assert not matching.run(policy(), rows, tmp_path).warnings
    earlier = matching.open_store(tmp_path).table("pass_through", 2)
    assert sorted(row["known as"] for row in earlier.collect()) == [
        "ann",
        "bob",
        "cat",
        "dan",
        "eve",
    ]


@pytest.mark.long
def test_old_files_go_by_themselves_unless_the_owner_keeps_them(spark, tmp_path):
    from deltalake import DeltaTable

    matching.run(policy(), people(spark, FIRST), tmp_path)
    kept = {"delta.deletedFileRetentionDuration": "interval 30 days"}
    golden = DeltaTable(tmp_path / "golden_records")
    golden.alter.set_table_properties(kept)
    golden.alter.set_table_description("Ours")
    golden.alter.set_column_metadata("name", {"comment": "Theirs"})
    first = {
        name: set(tmp_path.glob(f"{name}/*.parquet")) for name in ("records", "golden_records")
    }
    matching.run(policy(), people(spark, SECOND), tmp_path)
    assert all(path.exists() for path in first["records"])
    matching.run(policy(), people(spark, FIRST), tmp_path)
    matching.run(policy(), people(spark, "a ann 1 - 7", [*COLUMNS, "age"]), tmp_path, changes=True)
    assert not any(path.exists() for path in first["records"])
    assert all(path.exists() for path in first["golden_records"])
    golden = DeltaTable(tmp_path / "golden_records")
    assert kept.items() <= golden.metadata().configuration.items()
    assert golden.metadata().description == "Ours"
    assert golden.schema().fields[2].metadata == {"comment": "Theirs"}
    assert matching.open_store(tmp_path).table("pass_through", 1).count() == 5


SLOWEST = pytest.mark.skipif(not IS_ALL_ON_SPARK, reason="takes minutes; see `make test-spark`")


@pytest.mark.long
@pytest.mark.parametrize("goes_on", [False, pytest.param(True, marks=SLOWEST)])
def test_in_a_catalog_a_night_merges_and_keeps_what_the_owner_set(
    jvm, tmp_path, monkeypatch, goes_on
):
    monkeypatch.setenv("MATCHLAKE_CACHE", str(tmp_path / "cache"))
    jvm.sql(f"CREATE SCHEMA owned LOCATION '{tmp_path / 'owned'}'")
    owned = {"delta.enableDeletionVectors": "true", "delta.enableChangeDataFeed": "true", "a": "b"}
    try:
        matching.run(policy(), people(jvm, FIRST), "catalog:owned")
        for name in ("golden_records", "match_keys"):
            properties = ", ".join(f"'{key}' = '{value}'" for key, value in owned.items())
            jvm.sql(f"ALTER TABLE owned.{name} SET TBLPROPERTIES ({properties})")
        jvm.sql("ALTER TABLE owned.golden_records ALTER COLUMN name COMMENT 'Theirs'")
        jvm.sql("COMMENT ON TABLE owned.golden_records IS 'Ours'")
        matching.run(policy(), people(jvm, SECOND), "catalog:owned")
        last = jvm.sql("DESCRIBE HISTORY owned.match_keys LIMIT 1").collect()[0]
        assert last.operation == "MERGE"
        feed = jvm.sql(f"SELECT * FROM table_changes('owned.match_keys', {last.version})").collect()
        assert {row.record_id for row in feed} == {"c", "d", "e", "private-13"}
        assert sorted(row.id for row in jvm.table("owned.golden_records").collect()) == [*"ace"]
        lookup = matching.open_lookup("catalog:owned", jvm)
        assert lookup.find({"phone": "3"}).matches[0].golden["id"] == "c"
        if not goes_on:
            return

        wider = people(jvm, "a ann 1 - 7", [*COLUMNS, "age"])
        matching.run(policy(), wider, "catalog:owned", changes=True)
        detail = jvm.sql("DESCRIBE DETAIL owned.golden_records").collect()[0]
        assert (detail.description, owned.items() <= detail.properties.items()) == ("Ours", True)
        assert jvm.table("owned.golden_records").schema["name"].metadata == {"comment": "Theirs"}
        matching.open_store("catalog:owned").erase("private-13")
        assert traces(tmp_path, [b"private-13", b"zebedee"]) == []
    finally:
        jvm.sql("DROP SCHEMA owned CASCADE")


def test_spark_does_not_write_to_s3_with_a_log_store_that_cannot_lock(jvm):
    with pytest.raises(matching.MatchlakeError, match=r"logStore\.s3a\.impl"):
        DeltaTables(jvm, "s3a://bucket/store").require_safe_commits()
