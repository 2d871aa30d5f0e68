"""A version of a local table, read by Spark as the Parquet files that it is.

Delta runs a job on the log for every scan of a table, and a night makes dozens of scans.
"""

import re

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T

from matching.engine.delta.log import DeltaLog

# Spark takes other signs for a pattern, and skips a file whose name begins with "_" or ".".
_PLAIN_PATH = re.compile(r"[\w ./-]*/[^\W_][\w.-]*")


def read_files(spark: SparkSession, log: DeltaLog, version: int) -> DataFrame | None:
    """None where only Delta can read them."""
    paths = sorted(map(str, log.files(version)))
    if not (paths and all(map(_PLAIN_PATH.fullmatch, paths)) and log.is_plain(version)):
        return None
    schema = T.StructType.fromJson(log.schema(version))
    if "void" in schema.simpleString():  # Parquet has no such type.
        return None
    return spark.read.schema(schema).parquet(*(f"file:{path}" for path in paths))
