"""Delta's VACUUM on Spark, also where a platform refuses the settings that it needs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from pyspark.sql import SparkSession

from matching.engine.delta.properties import LOG_RETENTION, RETENTION, SUSPENDED_RETENTION
from matching.engine.frames import together

_WHILE_VACUUMING = {
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    # From Delta 4.1, a retention other than 0 is otherwise ignored in silence.
    "spark.databricks.delta.vacuum.retentionWindowIgnore.enabled": "false",
    # By default a table's one folder is listed in 10,000 tasks.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
}


def vacuum_tables(
    spark: SparkSession,
    tables: Mapping[str, Callable[[], dict[str, str]]],
    hours: int | None,
) -> None:
    """In: each table's identifier, and what gives its properties."""

    def vacuum(table: str, retention: str = "") -> None:
        spark.sql(f"VACUUM {table} {retention}").collect()

    def set_properties(table: str, properties: Mapping[str, str]) -> None:
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ({listed})").collect()

    def by_property(table: str) -> None:
        known = tables[table]()
        own = known.get(RETENTION, "interval 1 week")
        # Delta holds a new retention to the log's, which it takes from the same statement.
        of_log = {LOG_RETENTION: known.get(LOG_RETENTION, "interval 30 days")}
        lowered = {RETENTION: f"interval {hours} hours", SUSPENDED_RETENTION: own}
        set_properties(table, of_log | lowered)
        try:
            vacuum(table)
        finally:
            set_properties(table, of_log | {RETENTION: own, SUSPENDED_RETENTION: ""})

    with ExitStack() as settings:
        clear = partial(vacuum, retention="" if hours is None else f"RETAIN {hours} HOURS")
        try:
            settings.enter_context(with_settings(spark, _WHILE_VACUUMING if tables else {}))
        except Exception:  # Serverless compute refuses them, and a platform may in any way.
            clear = partial(vacuum if hours is None else by_property)
        together(*(partial(clear, table) for table in tables))


@contextmanager
def with_settings(spark: SparkSession, settings: dict[str, str]) -> Iterator[None]:
    before = {}
    try:
        for key, value in settings.items():
            known = spark.conf.get(key, None)
            spark.conf.set(key, value)
            before[key] = known
        yield
    finally:
        for key, known in before.items():
            if known is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, known)
