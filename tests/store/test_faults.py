import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import matching
from matching.pipeline import flow as pipeline
from matching.store import writing
from tests.store.nights import Crash, crash_after
from tests.stores import CONTACTS, command, contacts, contents, groups, keys_in, people

FIRST = "a ann 1 -; b bob 2 -; c cat 3 -"
SECOND = "a ann 1 -; b bob 1 -; d dan 4 -"


@pytest.fixture(scope="module")
def undisturbed(spark, tmp_path_factory):
    """A store after its first night, and what it holds after its second."""
    folder = tmp_path_factory.mktemp("undisturbed")
    matching.run(contacts(), people(spark, FIRST), folder / "first")
    second = shutil.copytree(folder / "first", folder / "second")
    matching.run(contacts(), people(spark, SECOND), second)
    return folder / "first", contents(second)


def crash(*_):
    raise Crash


def published_keys(store):
    keys = matching.open_store(store).table("match_keys")
    return dict(keys.select("record_id", "match_key").collect())


@pytest.mark.long
def test_a_failure_between_any_two_commits_is_recovered(spark, undisturbed, tmp_path, monkeypatch):
    first, expected = undisturbed
    store = shutil.copytree(first, tmp_path / "store")
    # Every attempt has the same to publish, so it is computed once.
    outcomes, compute = [], pipeline.compute

    def compute_once(job):
        outcomes[:] = outcomes or [compute(job)]
        return outcomes[0]

    monkeypatch.setattr(pipeline, "compute", compute_once)
    for commits in itertools.count(1):
        with monkeypatch.context() as patch:
            crash_after(commits, spark, patch)
            try:
                matching.run(contacts(), people(spark, SECOND), store)
                break
            except Crash:
                assert published_keys(store) == keys_in(first)
    assert commits > len(expected)
    assert contents(store) == expected


def test_an_unchanged_night_undoes_what_a_crash_left(spark, undisturbed, tmp_path, monkeypatch):
    first, _ = undisturbed
    store = shutil.copytree(first, tmp_path / "store")
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(writing, "commit_run", crash)
        matching.run(contacts(), people(spark, SECOND), store)
    assert contents(store) != contents(first)
    assert matching.run(contacts(), people(spark, FIRST), store).kind == "repair"
    assert contents(store) == contents(first)


def test_a_first_run_that_died_among_its_commits_blocks_nothing(spark, tmp_path, monkeypatch):
    store = tmp_path / "store"
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(writing, "commit_run", crash)
        matching.run(contacts(), people(spark, FIRST), store)
    assert groups(keys_in(store)) == "a | b | c"
    matching.run(contacts(), people(spark, SECOND), store)
    assert groups(keys_in(store)) == "a b | d"


TWO_RUNS = """
import os, sys, matching
policy, night, raced, killed = sys.argv[1:]
spark = matching.embedded_session() if os.environ["MATCHLAKE_ENGINE"] == "embedded" else None

def wait_for_rival(stage):
    if stage == "link":
        print("holding the store", flush=True)
        input()

matching.run(policy, night, raced, spark=spark, progress=wait_for_rival)
print("published", flush=True)
matching.run(policy, night, killed, spark=spark)
"""


@pytest.mark.long
def test_a_race_of_two_processes_and_a_sigkill(engine, undisturbed, tmp_path, capsys):
    first, expected = undisturbed
    raced, killed = (shutil.copytree(first, tmp_path / name) for name in ("raced", "killed"))
    policy, night = tmp_path / "policy.yaml", tmp_path / "night.csv"
    policy.write_text(CONTACTS)
    people(engine, SECOND).toPandas().to_csv(night, index=False)

    def commits():
        return len(list(killed.glob("*/_delta_log/*.json")))

    arguments = [sys.executable, "-c", TWO_RUNS, policy, night, raced, killed]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, start_new_session=True, **pipes) as other:
        try:
            assert other.stdout.readline() == "holding the store\n"
            assert command("run", policy, "--input", night, "--store", raced) == 3
            assert "Another run is writing" in capsys.readouterr().err
            before = commits()
            print(file=other.stdin, flush=True)
            assert other.stdout.readline() == "published\n"
            while commits() == before and other.poll() is None:
                time.sleep(0.001)
        finally:
            children = psutil.Process(other.pid).children(recursive=True)
            os.killpg(other.pid, signal.SIGKILL)
            psutil.wait_procs(children, timeout=5)
    assert other.returncode == -signal.SIGKILL
    assert contents(raced) == expected

    # A quick engine may have finished before the signal came.
    assert published_keys(killed) in (keys_in(first), keys_in(raced))
    assert command("run", policy, "--input", night, "--store", killed) == 0
    assert contents(killed) == expected


def test_a_first_run_that_died_before_any_commit_blocks_nothing(spark, tmp_path):
    store = tmp_path / "store"
    for name in ("records", "links", "runs"):
        Path(store, name, "_delta_log").mkdir(parents=True)
        Path(store, name, "part-00000.snappy.parquet").write_bytes(b"PAR1 cut short")
    (store / ".matchlake").touch()
    matching.run(contacts(), people(spark, SECOND), store)
    assert groups(keys_in(store)) == "a b | d"
