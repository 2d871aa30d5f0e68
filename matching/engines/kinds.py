"""Which kind of engine a session is."""

import os
import re

from pyspark.sql import SparkSession

# Set on the session that `embedded_session` makes.
EMBEDDED_MARK = "is_matchlake_embedded"
_DATABRICKS_VARIABLE = "DATABRICKS_RUNTIME_VERSION"
_DATABRICKS_SETTING = "spark.databricks.clusterUsageTags.clusterId"


def is_embedded(spark: SparkSession) -> bool:
    return EMBEDDED_MARK in vars(spark)


def engine_of(spark: SparkSession) -> str:
    return "embedded" if is_embedded(spark) else "spark"


def is_connect(spark: SparkSession) -> bool:
    return ".connect." in type(spark).__module__


def is_local(spark: SparkSession) -> bool:
    """Whether the engine runs on this machine and sees its files, with no executors to lose."""
    if is_connect(spark):
        return is_embedded(spark)
    # A single-node cluster has the master local[*], but its disk goes when the cluster does.
    if _DATABRICKS_VARIABLE in os.environ or spark.conf.get(_DATABRICKS_SETTING, None):
        return False
    return bool(re.fullmatch(r"local(\[.*\])?", spark.conf.get("spark.master", "") or ""))
