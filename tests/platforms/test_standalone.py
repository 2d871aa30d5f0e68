"""Spark's standalone master and two workers, whose Python has no packages at all."""

import venv

import psutil
import pytest

from tests.platforms.conftest import results
from tests.platforms.standalone import standalone_cluster
from tests.processes import ROOT, finish, kill_with_children, running, wait_until

pytestmark = pytest.mark.usefixtures("users_environment")


@pytest.fixture
def bare_python(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    python = tmp_path / "bare" / "bin" / "python"
    for package in ("matching", "numpy"):
        finish(python, "-c", f"import {package}", cwd=tmp_path, status=1)
    return python


@pytest.fixture
def cluster(tmp_path):
    with standalone_cluster(tmp_path) as started:
        yield started


def test_a_run_that_loses_an_executor_equals_the_local_one(
    job, local_results, cluster, bare_python, tmp_path
):
    address, workers = cluster
    store, log = tmp_path / "store", tmp_path / "driver.log"
    submit = [
        *(ROOT / "spark-submit.sh", "--master", address),
        *("--conf", f"spark.pyspark.python={bare_python}"),
        *("--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.ui.enabled=false"),
        *("--conf", "spark.sql.shuffle.partitions=5"),
        *("--conf", "spark.scheduler.minRegisteredResourcesRatio=1", "--total-executor-cores", 2),
        *("--conf", "spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1"),
    ]
    job.trap.touch()
    with running(*submit, *job.first_night(store), log=log) as driver:
        wait_until(lambda: not job.trap.exists(), driver, log)
        (sprung,) = job.folder.glob("trap-*")
        ancestors = psutil.Process(int(sprung.name.removeprefix("trap-"))).parents()
        (executor,) = (child for w in workers for child in w.children() if child in ancestors)
        kill_with_children(executor)
        assert driver.wait(1200) == 0, log.read_text()[-6000:]
    finish(*submit, "--job", "nightly", *job.second_night(store), cwd=tmp_path)

    assert "state EXITED" in (tmp_path / "one.log").read_text() + (tmp_path / "two.log").read_text()
    assert results(store) == local_results
