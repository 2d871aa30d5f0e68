"""The Spark session: the caller's where there is one, else a local one that is set up to match."""

from __future__ import annotations

import os
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from matching.errors import MatchlakeError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# How the folder of a local catalog's tables begins, where it is removed with the process.
TEMPORARY_WAREHOUSE = "matchlake-warehouse-"

# Set by spark-submit and for Spark Connect: the master and its settings are already chosen.
_MANAGED = ("PYSPARK_GATEWAY_PORT", "SPARK_REMOTE")


def spark_session(spark: SparkSession | None = None) -> SparkSession:
    """The given session, else the active one, else a local one with Delta and GraphFrames."""
    if spark is not None:
        return spark
    if find_spec("pyspark") is None:
        raise MatchlakeError(
            'pyspark is not installed. Install Matchlake with its "spark" extra '
            '(pip install ".[spark]" in its folder), or run it where Spark is.'
        )
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    from matching.engines import local_spark

    with suppress(PySparkRuntimeError):
        return SparkSession.active()
    if any(name in os.environ for name in _MANAGED):
        return SparkSession.builder.getOrCreate()
    if find_spec("py4j") is None:
        raise MatchlakeError(
            "This pyspark is a Spark Connect client and cannot start Spark. "
            "Set SPARK_REMOTE to your server, as in sc://host:15002."
        )
    return local_spark.start()
