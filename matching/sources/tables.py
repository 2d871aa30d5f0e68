"""Delta paths and catalog tables, whole or as a change feed."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql.types import StructType

from matching.engine.arrow_calls import is_plain_data
from matching.engine.base import engine_of
from matching.engine.failures import plain_failure
from matching.errors import MatchlakeError, NeedsSparkError
from matching.sources.arrow_types import arrow_type, spark_schema
from matching.sources.drift import convert_batch
from matching.sources.files import batches_by_task
from matching.sources.options import ReadOptions

# With these, delta-rs is tested to give Spark's rows.
_TESTED_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz"}


def read_delta(spark: SparkSession, path: str, options: ReadOptions) -> DataFrame:
    if not engine_of(spark).has_readers:
        if options.changes_since is not None:
            raise NeedsSparkError("an input is a change feed")
        return _read_with_delta_rs(spark, path)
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


def _read_with_delta_rs(spark: SparkSession, path: str) -> DataFrame:
    from deltalake import DeltaTable, QueryBuilder  # Only the embedded engine brings it.
    from deltalake.exceptions import DeltaError

    try:
        table = DeltaTable(Path(path))
        features, declared = table.protocol().reader_features or (), table.schema().to_json()
    except DeltaError:
        raise NeedsSparkError(f"delta-rs cannot open {path} as a Delta table") from None
    if untested := sorted(set(features) - _TESTED_FEATURES):
        raise NeedsSparkError(f"{path} uses Delta's feature {untested[0]}")
    types = StructType.fromJson(json.loads(declared))
    if unusual := [field.name for field in types if not is_plain_data(field.dataType)]:
        raise NeedsSparkError(f'the column "{unusual[0]}" of {path} has an unusual type')
    schema = pa.schema((field.name, arrow_type(field.dataType)) for field in types)

    def read(version: int) -> Iterator[pa.RecordBatch]:
        query = QueryBuilder().register("input", DeltaTable(Path(path), version))
        for batch in query.execute("SELECT * FROM input"):
            yield convert_batch(pa.record_batch(batch), schema)

    return batches_by_task(spark, read, [(table.version(),)], spark_schema(schema))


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
