import threading
from functools import partial
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

from matching.engine import frames
from matching.engine.embedded_files import plain_path
from matching.engine.frames import together


def test_jobs_side_by_side_are_in_the_callers_job_group(jvm):
    context = jvm.sparkContext
    context.setJobGroup("cell", "a notebook's cell")
    try:
        assert together(jvm.range(3).count, jvm.range(4).count) == [3, 4]
        assert len(context.statusTracker().getJobIdsForGroup("cell")) >= 2
    finally:
        for name in ("spark.jobGroup.id", "spark.job.description", "spark.job.interruptOnCancel"):
            context.setLocalProperty(name, None)


def test_over_connect_they_have_the_callers_tags(spark, monkeypatch):
    monkeypatch.setattr(SparkSession, "active", lambda: spark)
    # PySpark makes the session the default one in the new thread.
    monkeypatch.setattr(type(spark), "_default_session", None, raising=False)
    spark.addTag("cell")
    try:
        assert together(spark.getTags, spark.getTags) == [{"cell"}, {"cell"}]
    finally:
        spark.removeTag("cell")


def test_jobs_that_have_not_begun_are_dropped_after_a_failure(monkeypatch):
    monkeypatch.setattr(frames, "_JOBS_AT_ONCE", 1)
    begun = []

    def fail():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        together(fail, lambda: threading.Event().wait(0.5), lambda: begun.append("last"))
    assert not begun


def test_jobs_that_name_one_unusual_folder_at_once_all_reach_it(tmp_path):
    start = threading.Barrier(2)

    def reach(folder):
        start.wait(timeout=30)
        return Path(plain_path(str(folder))).resolve()

    for number in range(300):
        folder = tmp_path.resolve() / f"my store {number}"
        assert together(partial(reach, folder), partial(reach, folder)) == [folder, folder]
