"""Which engine runs a command.

On `auto` a command starts on the embedded engine. Whatever meets something that is not tested to
equal Spark there raises `NeedsSparkError` before it writes, and the command starts again on Spark.
"""

import os
import sys
from collections.abc import Callable

from matching.engine import embedded, session
from matching.errors import MatchlakeError, NeedsSparkError, suggest

AUTO, EMBEDDED, SPARK = ENGINES = ("auto", "embedded", "spark")
ENGINE_VARIABLE = "MATCHLAKE_ENGINE"

_SIGNS_OF_SPARK = {
    "PYSPARK_GATEWAY_PORT": "spark-submit started this job",
    "SPARK_REMOTE": "SPARK_REMOTE is set",
    "MATCHLAKE_SPARK_CONF": "MATCHLAKE_SPARK_CONF is set",
}


def on_engine(engine: str, command: Callable[[], None], tell: Callable[[str], None]) -> None:
    """Runs a command whose sessions come from `spark_session`. `tell` hears why Spark was taken."""
    if engine not in ENGINES:
        raise MatchlakeError(f'There is no engine "{engine}". {suggest(engine, ENGINES)}')
    if engine == SPARK:
        with session.started_by(session.active_or_local_spark):
            return command()
    reason = _reason_for_spark() if engine == AUTO else None
    if reason is None:
        try:
            with session.started_by(embedded.embedded_session):
                return command()
        except NeedsSparkError as error:
            if engine == EMBEDDED:
                raise
            reason = error.reason
    with session.started_by(_spark_because(reason, tell)):
        command()


def _reason_for_spark() -> str | None:
    for variable, reason in _SIGNS_OF_SPARK.items():
        if variable in os.environ:
            return reason
    if _has_active_session():
        return "a Spark session is active"
    return None if embedded.is_installed() else "the embedded engine is not installed"


def _has_active_session() -> bool:
    return "pyspark" in sys.modules and session.active_session() is not None


def _spark_because(reason: str, tell: Callable[[str], None]) -> session.Start:
    untold = [f"Running on Spark, as {reason}."]

    def start() -> "session.SparkSession":
        try:
            spark = session.active_or_local_spark()
        except MatchlakeError as error:
            raise MatchlakeError(f"This needs Spark, as {reason}. {error}") from None
        if untold:
            tell(untold.pop())
        return spark

    return start
