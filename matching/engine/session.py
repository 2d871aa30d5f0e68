"""The Spark session: the caller's where there is one, else a local one that is set up to match."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from matching.engine import embedded
from matching.errors import MatchlakeError, NoSparkError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# How the folder of a local catalog's tables begins, where it is removed with the process.
TEMPORARY_WAREHOUSE = "matchlake-warehouse-"

# Set by spark-submit and for Spark Connect: the master and its settings are already chosen.
_MANAGED = ("PYSPARK_GATEWAY_PORT", "SPARK_REMOTE")
_INSTALL = 'Install Matchlake with its "spark" extra (pip install ".[spark]" in its folder)'

# Gives a session to a caller that brought none.
Start = Callable[[], "SparkSession"]

_starts: list[Start] = []


def spark_session(spark: SparkSession | None = None) -> SparkSession:
    """The given session, else that of the command's engine, else an active or new local Spark.

    Where there is no Spark to start, it is the embedded engine's.
    """
    if spark is None:
        spark = _starts[-1]() if _starts else _spark_or_embedded()
    embedded.speak_to(spark)
    return spark


def _spark_or_embedded() -> SparkSession:
    try:
        return active_or_local_spark()
    except NoSparkError:
        if not embedded.is_installed():
            raise
    return embedded.embedded_session()


@contextmanager
def started_by(start: Start) -> Iterator[None]:
    _starts.append(start)
    try:
        yield
    finally:
        _starts.pop()


def active_session() -> SparkSession | None:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    with suppress(PySparkRuntimeError):
        return SparkSession.active()
    return None


def active_or_local_spark() -> SparkSession:
    """A new local one has Delta and GraphFrames."""
    if find_spec("pyspark") is None:
        raise MatchlakeError(f"pyspark is not installed. {_INSTALL}, or run it where Spark is.")
    from pyspark.sql import SparkSession

    if active := active_session():
        return active
    embedded.speak_to(None)
    if active := active_session():
        return active
    if any(name in os.environ for name in _MANAGED):
        return SparkSession.builder.getOrCreate()
    if find_spec("py4j") is None:
        raise NoSparkError(
            f"This pyspark is a Spark Connect client and cannot start Spark. {_INSTALL} and "
            "Java 17 or 21, or set SPARK_REMOTE to your server, as in sc://host:15002. "
            "For local files with no Java, use --engine embedded."
        )
    from matching.engine import local_spark

    return local_spark.start()
