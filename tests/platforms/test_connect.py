"""A Spark Connect server, and a client that has no JVM."""

import sys
from pathlib import Path

import pyspark
import pytest

from matching.engine.jars import jar_paths
from tests.platforms.conftest import results
from tests.processes import ROOT, finish, free_port, is_listening, running, wait_until

pytestmark = pytest.mark.usefixtures("users_environment")

SPARK_HOME = Path(pyspark.__file__).parent
CLIENT = ROOT / ".venv-connect" / "bin"


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    log, port = tmp_path_factory.mktemp("server") / "server.log", free_port()
    delta = [str(jar) for jar in jar_paths(pyspark.__version__) if "graphframes" not in jar.name]
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.extraClassPath": ":".join(delta),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.sql.shuffle.partitions": 3,
        "spark.ui.enabled": "false",
    }
    with running(
        *(SPARK_HOME / "bin" / "spark-submit", "--master", "local[2]"),
        *("--properties-file", ROOT / "conf" / "spark-defaults.conf"),
        *(word for key, value in settings.items() for word in ("--conf", f"{key}={value}")),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
        log=log,
        SPARK_HOME=SPARK_HOME,
        PYSPARK_PYTHON=sys.executable,
    ) as server:
        wait_until(lambda: is_listening(server, port), server, log)
        yield f"sc://127.0.0.1:{port}"


def test_the_client_cannot_start_spark_itself(job, tmp_path):
    refusal = finish(CLIENT / "matchlake", "run", *job.first_night(tmp_path / "store"), status=2)
    assert "SPARK_REMOTE" in refusal.stderr


def test_a_run_over_connect_equals_the_local_one(job, local_results, remote, tmp_path):
    for night in (job.first_night, job.second_night):
        finish(CLIENT / "matchlake", "run", *night(tmp_path / "store"), SPARK_REMOTE=remote)
    assert results(tmp_path / "store") == local_results


def test_so_does_a_run_without_cache_or_checkpoint(job, local_results, remote, tmp_path):
    restricted = [CLIENT / "python", Path(__file__).with_name("serverless_client.py"), "run"]
    for night in (job.first_night, job.second_night):
        finish(*restricted, *night(tmp_path / "store"), SPARK_REMOTE=remote)
    assert results(tmp_path / "store") == local_results
    assert not list((tmp_path / "store").glob("_scratch*"))
