import os
import re
from datetime import datetime, timedelta

import pytest

import matching
from matching.engine.delta.log import DeltaLog
from matching.engine.embedded import embedded_session
from matching.store import tidying, writing
from tests.store.nights import FIRST, SECOND, THIRD_CHANGES
from tests.stores import contacts, contents, files_of, people

AGE = timedelta(days=100)


class LongAgo(datetime):
    @classmethod
    def now(cls, zone=None):
        return datetime.now(zone) - AGE


@pytest.fixture
def aged(spark, tmp_path, monkeypatch):
    """Two nights, as they would be 100 days on."""
    store = tmp_path / "old"
    with monkeypatch.context() as patch:
        patch.setattr(writing, "datetime", LongAgo)
        for night in (FIRST, SECOND):
            matching.run(contacts(), people(spark, night), store, spark=spark)

    def earlier(found):
        return f"{found[1]}{int(found[2]) - AGE // timedelta(milliseconds=1)}"

    for path in files_of(store):
        if path.suffix == ".json":
            path.write_text(
                re.sub(r'((?:imestamp|modificationTime)":)(\d{13})', earlier, path.read_text())
            )
        then = path.stat().st_mtime - AGE.total_seconds()
        os.utime(path, (then, then))
    return store


def test_old_files_are_freed_and_recent_runs_stay(aged, engine):
    first = set(DeltaLog(aged, "records").files(0))
    for changes in (THIRD_CHANGES, "g gil 6 -"):
        matching.run(contacts(), people(engine, changes), aged, changes=True)
    opened, before = matching.open_store(aged), contents(aged)
    opened.vacuum()
    assert first and not first & set(files_of(aged))
    assert contents(aged) == before
    assert len(opened.table("match_keys", 3).collect()) == 6
    with pytest.raises(matching.MatchlakeError, match="oldest that remain are those of run 3"):
        opened.table("match_keys", 2)
    assert not matching.run(None, None, aged).published


@pytest.mark.long
def test_a_night_compacts_and_clears_where_spark_refuses_every_setting(aged, jvm, monkeypatch):
    """As serverless compute does, where only Delta's VACUUM can delete a file."""

    def refuse(*_):
        raise RuntimeError("[CONFIG_NOT_AVAILABLE]")

    monkeypatch.setattr(tidying, "_clear_folder", lambda *_: False)
    for name in ("_RUNS_BETWEEN_VACUUMS", "_RUNS_BETWEEN_COMPACTIONS"):
        monkeypatch.setattr(tidying, name, 4)
    first, other = set(DeltaLog(aged, "records").files(0)), embedded_session()
    matching.run(contacts(), people(other, THIRD_CHANGES), aged, spark=other, changes=True)
    assert first <= set(files_of(aged))
    jvm.conf.set("spark.sql.sources.parallelPartitionDiscovery.parallelism", "1")
    monkeypatch.setattr(type(jvm.conf), "set", refuse)
    assert not matching.run(contacts(), people(jvm, "g gil 6 -"), aged, changes=True).warnings
    assert first and not first & set(files_of(aged))
    events = DeltaLog(aged, "key_events")
    assert len(events.files(events.newest())) == 1
    assert len(matching.open_store(aged, embedded_session()).table("match_keys", 3).collect()) == 6


@pytest.mark.long
def test_with_no_recent_run_only_the_latest_files_stay(aged, spark):
    opened = matching.open_store(aged)
    opened.vacuum()
    for table in ("records", "golden_records", "key_events"):
        log = DeltaLog(aged, table)
        assert set(aged.glob(f"{table}/*.parquet")) == set(log.files(log.newest()))
    assert opened.verify().records == 5


def test_a_run_within_the_days_to_keep_stays_readable(spark, store):
    opened = matching.open_store(store)
    opened.vacuum(0.02)
    assert len(opened.table("match_keys", 1).collect()) == 5


@pytest.mark.long
def test_nights_go_on_after_a_history_with_lists_is_compacted(spark, tmp_path):
    policy = contacts("passes.name.window=[{field: name, each: token}]")

    def night(phone):
        return matching.run(policy, people(spark, f"a ann {phone} -; n{phone} bob 9 -"), tmp_path)

    for phone in (1, 2, 3):
        night(phone)
    matching.open_store(tmp_path).vacuum(30)
    assert [night(phone).records for phone in (4, 5)] == [2, 2]
