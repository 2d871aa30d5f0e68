import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import matching
from matching.engine.delta.tables import DeltaTables
from matching.store import locks
from tests.processes import finish
from tests.stores import command, read


def test_a_second_writer_is_refused(spark, store):
    with locks.locked(DeltaTables(spark, str(store))):
        for arguments in (["vacuum", store], ["erase", store, "a"], ["rollback", store, 1]):
            assert command(*arguments) == 3
    assert command("rollback", store, 1) == 0


def test_the_store_imports_without_fcntl():
    finish(
        sys.executable, "-c", "import sys; sys.modules['fcntl'] = None; import matching.api.store"
    )


@pytest.mark.long
def test_stewards_who_decide_at_once_all_get_a_number(spark, store):
    opened = matching.open_store(store)
    with ThreadPoolExecutor() as pool:
        numbers = list(pool.map(lambda other: opened.reject("e", other), "abcd"))
    assert sorted(numbers) == [2, 3, 4, 5]
    assert sorted(row["decision_id"] for row in read(store, "decisions")) == [1, 2, 3, 4, 5]


def test_a_lease_refuses_a_rival_until_it_runs_out(jvm, tmp_path, monkeypatch):
    tables = DeltaTables(jvm, str(tmp_path))
    tables.folder = None  # As on a cluster, where no one machine can lock the folder.
    with locks.locked(tables) as confirm:
        with (
            pytest.raises(matching.StoreBusyError, match="ends in 10 minutes"),
            locks.locked(tables),
        ):
            pass
        later = time.time() + locks.LEASE_SECONDS
        monkeypatch.setattr(locks, "now", lambda: later)
        with locks.locked(tables), pytest.raises(matching.StoreBusyError):
            confirm()


@pytest.mark.long
def test_a_lease_is_taken_over_only_where_its_process_is_known_to_be_dead(
    jvm, tmp_path, monkeypatch
):
    tables = DeltaTables(jvm, str(tmp_path))
    tables.folder = None
    with locks.locked(tables):
        monkeypatch.setattr(locks.psutil, "pid_exists", lambda _: False)
        with monkeypatch.context() as other_container:
            other_container.setattr(locks, "_process_space", lambda: "the same host name")
            with pytest.raises(matching.StoreBusyError), locks.locked(tables):
                pass
        with locks.locked(tables) as confirm:
            confirm()


def test_a_single_node_of_databricks_is_a_cluster(jvm, tmp_path, monkeypatch):
    assert DeltaTables(jvm, str(tmp_path)).path("runs") == f"file:{tmp_path}/runs"
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "17.3")
    tables = DeltaTables(jvm, str(tmp_path))
    assert (tables.folder, tables.path("runs")) == (None, f"{tmp_path}/runs")
