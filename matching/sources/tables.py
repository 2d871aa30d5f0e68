"""Delta paths and catalog tables, whole or as a change feed."""

from collections.abc import Callable

from pyspark.sql import DataFrame, DataFrameReader, SparkSession

from matching.engines.failures import plain_failure
from matching.errors import MatchlakeError
from matching.sources.options import ReadOptions


def read_delta(spark: SparkSession, path: str, options: ReadOptions) -> DataFrame:
    if options.changes_since is None:
        return spark.read.format("delta").load(path)
    table = f"delta.`{path.replace('`', '``')}`"
    return _changes(spark, path, table, lambda reader: reader.load(path), options.changes_since)


def read_catalog_table(spark: SparkSession, name: str, options: ReadOptions) -> DataFrame:
    whole = spark.read.table(name)
    if options.changes_since is None:
        return whole
    whole.schema  # noqa: B018 (proves that the text is a table's name before it goes into SQL)
    return _changes(spark, name, name, lambda reader: reader.table(name), options.changes_since)


def _changes(
    spark: SparkSession,
    location: str,
    table: str,
    load: Callable[[DataFrameReader], DataFrame],
    since: int,
) -> DataFrame:
    """Rows inserted, deleted or as updated in version `since` and later.

    Out: the table's columns, `_change_type`, `_commit_version`.
    """
    advice = (
        "It must be a Delta table with delta.enableChangeDataFeed = true since that version. "
        "Otherwise run on the whole table."
    )
    with plain_failure(f"Cannot read the changes of {location} since version {since}", advice):
        latest = spark.sql(f"DESCRIBE HISTORY {table} LIMIT 1").collect()[0]["version"]
        if since > latest + 1:
            raise MatchlakeError(
                f"{location} is at version {latest}, so changes_since can be {latest + 1} at most."
            )
        if since > latest:
            columns = ["*", "'' AS _change_type", "0L AS _commit_version"]
            return load(spark.read.format("delta")).limit(0).selectExpr(*columns)
        # The end is pinned, so that every evaluation of the frame sees the same commits.
        reader = spark.read.format("delta").options(
            readChangeFeed="true", startingVersion=since, endingVersion=latest
        )
        feed = load(reader).where("_change_type != 'update_preimage'").drop("_commit_timestamp")
        feed.isEmpty()  # Delta notices a gap in the feed only when it plans a query
        return feed
