"""Spark's standalone master and two workers of one core each, on loopback."""

from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyspark

from tests.processes import free_port, running, wait_until

SPARK_HOME = Path(pyspark.__file__).parent


@contextmanager
def standalone_cluster(folder, memory="2g"):
    """The master's address, and the workers' processes."""

    def daemon(name, kind, *arguments, ready):
        log = folder / f"{name}.log"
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
        size = ("--cores", 1, "--memory", memory)
        workers = [
            daemon(name, "worker.Worker", *size, "-d", folder / name, address, ready="registered")
            for name in ("one", "two")
        ]
        yield address, workers
