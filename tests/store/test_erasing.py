import shutil
import sys
import time

import pytest
from pyspark.sql import functions as F

import matching
from matching.engine.delta.log import DeltaLog
from matching.engine.delta.properties import PROPERTIES
from matching.engine.delta.tables import DeltaTables
from matching.operations import erasing
from matching.store.stops import last_stop
from tests.processes import finish
from tests.store.nights import FIRST, PRIVATE, SECOND, THIRD_CHANGES, Crash, traces
from tests.stores import (
    command,
    contacts,
    contents,
    files_of,
    groups,
    index_as_if_large,
    keys_in,
    people,
    read,
)


def test_a_record_that_a_night_deleted_is_erased_from_history(engine, store):
    before = contents(store)
    assert traces(store) == PRIVATE
    assert command("erase", store, "private-13") == 0
    assert traces(store) == []
    assert contents(store) == before
    assert [row["action"] for row in read(store, "decisions")] == ["erased"]
    assert not matching.run(contacts(), people(engine, SECOND), store).published


def test_present_and_deleted_records_in_one_call(spark, store):
    opened = matching.open_store(store)
    opened.reject("e", "b", why="why-i-asked")
    opened.vacuum()
    assert opened.erase("private-13", "e").changes["deleted"] == 1
    assert traces(store, [*PRIVATE, b"'eve'"]) == []
    assert opened.merge("a", "c") == 3
    assert opened.verify().records == 4


def test_an_erased_record_stays_out_until_it_is_let_in(engine, store):
    opened = matching.open_store(store)
    opened.erase("private-13", "e")
    quiet = matching.run(contacts(), people(engine, SECOND), store)
    assert (quiet.published, quiet.left_out) == (False, 1)
    both = people(engine, f"{FIRST}; e eve 5 -")
    assert matching.run(contacts(), both, store, changes=True).left_out == 2
    assert traces(store, [*PRIVATE, b"'eve'"]) == []
    assert command("readmit", store, "e", "a") == 2
    assert command("readmit", store, "default:e") == 0
    done = matching.run(contacts(), both, store)
    assert (done.left_out, done.changes["added"], traces(store)) == (1, 1, [])
    assert opened.verify().records == 5


@pytest.mark.long
def test_a_key_erases_its_records_and_those_that_were_deleted(spark, store):
    key = keys_in(store)["a"]
    matching.run(contacts(), people(spark, f"{SECOND}; g zebedee 1 -; h hal 1 -"), store)
    matching.run(contacts(), people(spark, f"{SECOND}; h hal 9 -"), store)
    opened = matching.open_store(store)
    with pytest.raises(matching.MatchlakeError, match='No record has the match key "a"'):
        opened.erase(key=[key, "a"])
    assert command("erase", store, "--key", key) == 0
    everyone = people(spark, f"{SECOND}; g zebedee 1 -; h hal 9 -")
    assert matching.run(contacts(), everyone, store).left_out == 3
    assert groups(keys_in(store)) == "c d | e | h"


def test_an_erase_names_the_doubtful_matches_that_it_leaves(spark, tmp_path):
    policy = contacts("guards={no_conflict: [name]}", "fields.name=text")
    matching.run(policy, people(spark, "a ann 1 -; b anne 1 -; c cat 3 -"), tmp_path)
    opened = matching.open_store(tmp_path)
    (warning,) = opened.erase(key=keys_in(tmp_path)["b"]).warnings
    assert "certainty: default:a." in warning


def test_a_store_that_lost_the_key_of_its_digests_takes_no_input(spark, store):
    matching.open_store(store).erase("e")
    shutil.rmtree(store / "erasure_key")
    with pytest.raises(matching.MatchlakeError, match="erasure_key"):
        matching.run(contacts(), people(spark, SECOND), store)


KILLED_EXPORT = """
import os, pathlib, sys
import pyarrow as pa
from matching.outputs.exports.workbooks import write_workbook
from matching.outputs.exports.writing import replacing

def batches():
    yield pa.record_batch({"name": ["zebedee"] * 2000})
    os.kill(os.getpid(), 9)

with replacing(pathlib.Path(sys.argv[1])) as stream:
    write_workbook(["name"], batches(), stream)
"""


def test_an_export_that_is_killed_leaves_nothing(tmp_path):
    finish(sys.executable, "-c", KILLED_EXPORT, tmp_path / "a.xlsx", status=-9, TMPDIR=tmp_path)
    for _ in range(600):
        time.sleep(0.1 * any(tmp_path.iterdir()))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("vacuumed", [False, True])
def test_a_deleted_record_leaves_a_large_index(spark, tmp_path, monkeypatch, vacuumed):
    index_as_if_large(monkeypatch)
    store = tmp_path / "store"
    for night in (FIRST, SECOND):
        matching.run(contacts(), people(spark, night), store)
    opened = matching.open_store(store)
    if vacuumed:
        opened.vacuum(0)
    else:
        assert traces(store) == PRIVATE[:3]
        opened.erase("private-13")
    assert traces(store) == []
    assert opened.verify().records == 5


@pytest.mark.long
def test_a_stopped_run_keeps_its_reason_and_loses_its_examples(spark, store):
    matching.run(contacts(), people(spark, FIRST), store)
    with pytest.raises(matching.LimitError):
        matching.run(contacts(), people(spark, "a ann 1 -; c cat 3 -"), store)
    tables = DeltaTables(spark, str(store))
    assert "default:private-13" in [one.subject for one in last_stop(tables).examples]
    matching.open_store(store).erase("private-13")
    assert "checks.deleted" in last_stop(tables).alarms[0]
    assert traces(store) == []


def test_an_unknown_or_ambiguous_name_changes_nothing(spark, store):
    matching.run(contacts(), {"web": people(spark, "private-13 joe 9 -")}, store)
    opened, before = matching.open_store(store), files_of(store)
    with pytest.raises(matching.MatchlakeError, match='no record "nobody"'):
        opened.erase("a", "nobody")
    with pytest.raises(matching.MatchlakeError, match="default:private-13 or web:private-13"):
        opened.erase("private-13")
    assert files_of(store) == before


@pytest.mark.parametrize("is_repeated", [True, False])
@pytest.mark.long
def test_a_repeat_or_the_next_night_deletes_the_files_that_an_erase_left(
    spark, store, monkeypatch, is_repeated
):
    def crash(*_):
        raise Crash

    opened, private = matching.open_store(store), [b"'e'", b"'eve'", b"eve-asked"]
    opened.merge("e", "a", why="eve-asked")
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(DeltaLog, "delete_files_but_for", crash)
        opened.erase("e")
    assert traces(store, private)
    if is_repeated:
        opened.erase("e")
    else:
        matching.run(contacts(), people(spark, THIRD_CHANGES), store, changes=True)
    assert traces(store, private) == []


def test_a_decision_made_while_an_erase_rewrites_them_is_kept(engine, store):
    """As on a store that is not a folder, where no lock makes the steward wait."""
    tables = DeltaTables(engine, str(store))
    stewards = [lambda: matching.open_store(store).merge("a", "c")]

    def blanked():
        rows = tables._load("decisions", None).withColumn("reason", F.lit("blanked"))
        while stewards:
            stewards.pop()()
        return rows

    tables.rewrite("decisions", blanked)
    assert [row["reason"] for row in read(store, "decisions")] == ["blanked"] * 2


def test_an_erase_that_fails_before_it_publishes_keeps_the_decisions(spark, store, monkeypatch):
    opened = matching.open_store(store)
    opened.merge("e", "a")
    before = files_of(store)

    def crash(*_):
        raise Crash

    monkeypatch.setattr(erasing, "run_job", crash)
    with pytest.raises(Crash):
        opened.erase("e")
    assert files_of(store) == before


def leave_scratch(store):
    """As dead readers and writers would."""
    for folder in (
        "_scratch_0123456789ab/_scratch_0123456789ab_1",
        "_scratch_ba9876543210/_scratch_ba9876543210_1/_temporary/0/_temporary/attempt_0",
    ):
        (store / folder).mkdir(parents=True)
        (store / folder / "part-00000").write_bytes(b"zebedee")


def test_what_dead_processes_left_goes_too(spark, store):
    leave_scratch(store)
    (store / "near_links").mkdir()
    (store / "near_links" / "part-00000").write_bytes(b"private-13")
    matching.open_store(store).erase("private-13")
    assert traces(store) == []


@pytest.mark.long
def test_erasing_under_a_uri(jvm, uri_of, store):
    leave_scratch(store)
    matching.open_store(uri_of(store)).erase("private-13")
    assert traces(store) == []
    assert not matching.run(None, None, uri_of(store)).published
    assert matching.run(None, people(jvm, FIRST), uri_of(store)).left_out == 1


@pytest.mark.long
def test_erasing_in_a_catalog(jvm, store):
    jvm.sql(f"CREATE SCHEMA erased LOCATION '{store}'")
    try:
        for table in (log.parent for log in store.glob("*/_delta_log")):
            jvm.sql(f"CREATE TABLE erased.{table.name} USING delta LOCATION '{table}'")
        DeltaTables(jvm, "catalog:erased").replace("_scratch_dead_1", people(jvm, FIRST))
        done = matching.open_store("catalog:erased").erase("private-13")
        assert traces(store) == []
        assert "7 days" in done.warnings[-1]
        matching.open_store("catalog:erased").readmit("private-13")
        assert matching.run(None, people(jvm, FIRST), "catalog:erased").changes["added"] == 1
    finally:
        jvm.sql("DROP SCHEMA erased CASCADE")


@pytest.mark.long
def test_erasing_where_spark_refuses_every_setting(jvm, store, monkeypatch):
    """As serverless compute does."""

    def refuse(*_):
        raise RuntimeError("[CONFIG_NOT_AVAILABLE]")

    jvm.conf.set("spark.sql.sources.parallelPartitionDiscovery.parallelism", "1")
    monkeypatch.setattr(type(jvm.conf), "set", refuse)
    matching.open_store(store).erase("private-13")
    assert traces(store) == []
    assert DeltaTables(jvm, str(store)).properties("decisions").items() >= PROPERTIES.items()
