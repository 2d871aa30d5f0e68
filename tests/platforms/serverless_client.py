"""The `matchlake` command, refused what Databricks serverless refuses."""

import re

from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession

from matching.cli.app import main


def refuse(*_, **__):
    raise AssertionError("serverless compute does not allow this")


def sql(self, query, *arguments, run=SparkSession.sql, **named):
    if re.match(r"\s*(cache|uncache|set|add)\b", query, re.IGNORECASE):
        refuse()
    return run(self, query, *arguments, **named)


if __name__ == "__main__":
    for name in ("cache", "persist", "unpersist", "checkpoint", "localCheckpoint"):
        setattr(DataFrame, name, refuse)
    RuntimeConf.set = refuse
    SparkSession.sql = sql
    main()
