"""Spark's standalone master and two workers, whose Python has no packages at all."""

import venv
from contextlib import ExitStack
from pathlib import Path

import psutil
import pyspark
import pytest

from tests.platforms.conftest import results
from tests.processes import ROOT, finish, free_port, kill_with_children, running, wait_until

pytestmark = pytest.mark.usefixtures("users_environment")

SPARK_HOME = Path(pyspark.__file__).parent


@pytest.fixture
def bare_python(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    python = tmp_path / "bare" / "bin" / "python"
    for package in ("matching", "numpy"):
        finish(python, "-c", f"import {package}", cwd=tmp_path, status=1)
    return python


@pytest.fixture
def cluster(tmp_path):
    """The master's address, and the workers' processes."""

    def daemon(name, kind, *arguments, ready):
        log = tmp_path / f"{name}.log"
        process = stack.enter_context(
            running(
                *(SPARK_HOME / "bin" / "spark-class", f"org.apache.spark.deploy.{kind}"),
                *("--host", "127.0.0.1", "--webui-port", 0, *arguments),
                log=log,
                SPARK_HOME=SPARK_HOME,
                SPARK_DAEMON_MEMORY="256m",
                SPARK_DAEMON_JAVA_OPTS="-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
                SPARK_SCALA_VERSION="2.13",
            )
        )
        wait_until(lambda: ready in log.read_text(), process, log)
        return process

    with ExitStack() as stack:
        port = free_port()
        address = f"spark://127.0.0.1:{port}"
        daemon("master", "master.Master", "--port", port, ready="New state: ALIVE")
        size = ("--cores", 1, "--memory", "2g")
        workers = [
            daemon(name, "worker.Worker", *size, "-d", tmp_path / name, address, ready="registered")
            for name in ("one", "two")
        ]
        yield address, workers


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
