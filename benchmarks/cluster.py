"""First runs on the tests' standalone cluster, where no shortcut of a local Spark applies."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.contenders import HERE, POLICY, Result, match_keys
from benchmarks.data import customers
from benchmarks.measure import measure
from tests.platforms.standalone import standalone_cluster

_EXECUTOR_MEMORY = "5g"
_SETTINGS = (
    *("spark.driver.host=127.0.0.1", "spark.ui.enabled=false", "spark.sql.shuffle.partitions=4"),
    *("spark.scheduler.minRegisteredResourcesRatio=1", f"spark.pyspark.python={sys.executable}"),
)


def cluster(records: int = 1_000_000, policy: Path = POLICY) -> None:
    """By spark-submit on two executors, with the default resolver and with GraphFrames."""
    data, keys = customers(records), []
    with (
        tempfile.TemporaryDirectory() as folder,
        standalone_cluster(Path(folder), _EXECUTOR_MEMORY) as (master, _),
    ):
        for resolver in ("auto", "graphframes"):
            store, summary = Path(folder, resolver), Path(folder, f"{resolver}.json")
            command = [
                *(HERE.parent / "spark-submit.sh", policy, "--input", data.records),
                *("--store", store, "--summary", summary, "--resolver", resolver),
                *("--master", master, "--total-executor-cores", 2),
                *("--executor-memory", _EXECUTOR_MEMORY, "--driver-memory", "2g"),
                *(word for setting in _SETTINGS for word in ("--conf", setting)),
            ]
            environment = {"SPARK_LOCAL_IP": "127.0.0.1", "MATCHLAKE_PYTHON": sys.executable}
            measurement = measure(command, environment)
            keys.append(match_keys(store).sort_values("record_id", ignore_index=True))
            result = Result(measurement, data.accuracy(keys[-1]), json.loads(summary.read_text()))
            print(f"{resolver:24}{result}")
    print(f"The resolvers give {'the same' if keys[0].equals(keys[1]) else 'DIFFERENT'} keys.")
