"""The embedded engine: who may use it, what it leaves behind, and that it is not trusted."""

import gc
import os
import socket
import sys
import tempfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock

import matching
from matching.engine import grouping
from matching.engine.embedded_files import hold_in_files
from matching.engine.session import spark_session
from matching.engine.temporary_files import clear_abandoned_folders
from matching.errors import EngineError
from matching.pipeline.pairs import scoring as link
from tests.processes import finish
from tests.stores import contacts, groups, keys_in, people

pytestmark = pytest.mark.skipif(os.environ["MATCHLAKE_ENGINE"] == "spark", reason="not embedded")

FAMILY = "a ann 1 -; b ann 1 -; c ann 1 -; d bob 2 -; e bob 2 -; f cat 3 -"


def test_no_other_client_can_connect_and_the_session_is_not_the_callers(spark):
    port = int(spark.client._builder.endpoint.rpartition(":")[2])
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port), timeout=5)
    assert spark.range(3).count() == 3
    assert type(spark).getActiveSession() is None


def test_a_program_launched_as_spark_is_starts_with_no_thread_that_could_abort_it():
    program = """
import os, subprocess, matching, psutil
matching.embedded_session().range(3).count()
subprocess.run(["true"], preexec_fn=lambda: os.write(1, b"%d" % psutil.Process().num_threads()))
"""
    assert finish(sys.executable, "-c", program).stdout == "1"


def test_a_held_frames_files_last_as_long_as_a_frame_reads_them(spark):
    def files():
        gc.collect()
        return set(Path(tempfile.gettempdir()).glob(f"matchlake-held-{os.getpid()}-*/tmp*"))

    before = files()
    derived = hold_in_files(spark.range(5)).where("id > 1")
    (own,) = files() - before
    assert derived.count() == 3
    del derived
    assert own not in files()


def test_what_a_killed_process_held_is_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    ended = finish(sys.executable, "-c", "import os; print(os.getpid())").stdout.strip()
    for process in (ended, os.getpid()):
        (tmp_path / f"matchlake-held-{process}-x").mkdir()
    with FileLock(tmp_path / f"matchlake-held-{ended}-x" / ".in-use.lock"):
        clear_abandoned_folders()  # As if its owner were alive, in another container.
    assert len(list(tmp_path.iterdir())) == 2
    clear_abandoned_folders()
    assert [one.name for one in tmp_path.iterdir()] == [f"matchlake-held-{os.getpid()}-x"]


def test_a_store_may_have_an_unusual_name(spark, tmp_path):
    store = tmp_path / "Kunden 100% (alt) #1 *?é"
    matching.run(contacts(), people(spark, FAMILY), store)
    matching.run(contacts(), people(spark, "g cat 3 -"), store, changes=True)
    keys = matching.open_store(store).table("match_keys").collect()
    assert groups({row.record_id: row.match_key for row in keys}) == "a b c | d e | f g"
    assert [one.name for one in tmp_path.iterdir()] == [store.name]


def test_rows_out_of_order_are_noticed():
    batches = [pa.record_batch([keys], ["key"]) for keys in (["a", "c"], ["b"])]
    with pytest.raises(EngineError, match="not sorted"):
        list(grouping.whole_groups(batches, "key"))


def test_windows_split_between_tasks_stop_the_run(spark, tmp_path, monkeypatch):
    def scattered(*arguments):
        laid_out = lay_out(*arguments)
        return {key: rows.repartition(7, "_ml_record") for key, rows in laid_out.items()}

    lay_out = link.lay_out
    monkeypatch.setattr(link, "lay_out", scattered)
    monkeypatch.setattr(link, "_suits_one_task", lambda *_: False)
    with pytest.raises(matching.MatchlakeError, match="The windows hold 8 pairs"):
        matching.run(contacts(), people(spark, FAMILY), tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_records_that_miss_the_one_task_stop_the_run(spark, tmp_path, monkeypatch):
    score = link._score_in_one_task
    monkeypatch.setattr(link, "_score_in_one_task", lambda rows, *rest: score(rows.limit(2), *rest))
    with pytest.raises(matching.MatchlakeError, match="The windows hold 8 pairs"):
        matching.run(contacts(), people(spark, FAMILY), tmp_path / "store")
    assert not (tmp_path / "store").exists()


@pytest.mark.long
def test_each_engine_goes_on_from_the_others_store_with_every_type(jvm, tmp_path):
    embedded = matching.embedded_session()
    moments = [datetime(9999, 12, 31, 1, 2, 3, 4), datetime(1500, 1, 1), None]
    table = pa.table(
        {
            "id": ["a", "b", "c"],
            "name": ["ann", "ann", "bob"],
            "phone": ["1", "1", "2"],
            "email": pa.nulls(3, pa.string()),
            "born": [date(1, 1, 1), date(1970, 1, 2), None],
            "until": pa.array(moments, pa.timestamp("us", "UTC")),
            "price": [Decimal("1.50"), Decimal("-20.00"), None],
            "ratio": [1e10, float("nan"), 0.1],
            "photo": [b"\x00\xff", None, b""],
            "tags": [["x", None], [], None],
            "home": [{"town": "Ulm", "floor": 2}, None, {"town": None, "floor": None}],
            "notes": pa.array([[("k", "v")], None, []], pa.map_(pa.string(), pa.string())),
        }
    )
    wider = table.append_column("seen at (local)", pa.array(moments, pa.timestamp("us")))
    for name, rows in (("first", table), ("wider", wider)):
        pq.write_table(rows, tmp_path / f"{name}.parquet")

    golden = []
    for name, (one, other) in {"a": (jvm, embedded), "b": (embedded, jvm)}.items():
        store = tmp_path / name
        matching.run(contacts(), tmp_path / "first.parquet", store, spark=one)
        assert not matching.run(None, tmp_path / "first.parquet", store, spark=other).published
        matching.run(None, tmp_path / "wider.parquet", store, spark=other)
        assert not matching.run(None, tmp_path / "wider.parquet", store, spark=one).published
        assert groups(keys_in(store)) == "a b | c"
        exported = matching.open_store(store, spark_session(one))
        exported.export("golden_records", tmp_path / f"{name}.csv")
        golden.append((tmp_path / f"{name}.csv").read_text())
    assert golden[0] == golden[1]
    assert "9999-12-31" in golden[0]


@pytest.mark.long
def test_a_local_time_joins_a_table_whose_names_spark_mapped(jvm, tmp_path):
    table = pa.table(
        {"id": ["a"], "name": ["ann"], "phone": ["1"], "email": ["e"], "a b": ["kept"]}
    )
    wider = table.append_column("seen", pa.array([datetime(2020, 1, 1)]))
    for rows, engine in ((table, jvm), (wider, matching.embedded_session())):
        matching.run(contacts(), rows.to_pandas(), tmp_path, spark=engine)
    (golden,) = matching.open_store(tmp_path, jvm).table("golden_records").collect()
    assert (golden["a b"], golden["seen"]) == ("kept", datetime(2020, 1, 1))
