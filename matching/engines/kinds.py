"""Which kind of engine a session is."""

import re

from pyspark.sql import SparkSession

# Set on the session that `embedded_session` makes.
EMBEDDED_MARK = "is_matchlake_embedded"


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
    return bool(re.fullmatch(r"local(\[.*\])?", spark.conf.get("spark.master", "") or ""))
