"""When the embedded engine may treat a Delta table as the Parquet files that it is.

Sail's Delta reader replays the log for each query, and its writer takes three times as long as
its Parquet writer. The reader also cannot group a union of two tables with mapped columns.
"""

import json
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import unquote

import pyarrow.parquet as pq
from deltalake import DeltaTable
from pyspark.sql import SparkSession
from pyspark.sql import types as T

from matching.engine.delta.properties import MAPPING
from matching.engine.delta.schemas import needs_mapping
from matching.engine.time_zone import is_in_utc

# By every writer of Parquet.
_STORED_ALIKE = {
    *("string", "boolean", "tinyint", "int", "bigint", "double", "date"),
    *("array<string>", "array<bigint>"),
}
# Sail's Parquet writer stores these too as Delta wants them.
_OTHER_PLAIN_TYPES = (T.ShortType, T.FloatType, T.DecimalType, T.TimestampType, T.TimestampNTZType)


def schema_of(table: DeltaTable) -> T.StructType:
    return T.StructType.fromJson(json.loads(table.schema().to_json()))


def paths_in(table: DeltaTable) -> list[str]:
    """As the log spells them."""
    return list(table.get_add_actions().column("path").to_pylist())


def is_mapped(table: DeltaTable) -> bool:
    return MAPPING.items() <= table.metadata().configuration.items()


def takes_plain_files(table: DeltaTable | None, schema: T.StructType) -> bool:
    """Whether Parquet files of these columns can be committed as they are."""
    if needs_mapping(schema) or (table and (is_mapped(table) or not _is_only_files(table))):
        return False
    return all(
        one.dataType.simpleString() in _STORED_ALIKE or isinstance(one.dataType, _OTHER_PLAIN_TYPES)
        for one in schema
    )


def files_to_read(
    spark: SparkSession, table: DeltaTable, footer: Callable[[str], pq.FileMetaData], is_local: bool
) -> list[list[str]] | None:
    """The files, in groups that store their columns alike, as Sail reads no others together.

    None where Sail's Delta reader must do it.
    """
    if not _is_only_files(table):
        return None
    paths = sorted(map(unquote, paths_in(table)))
    if all(one.dataType.simpleString() in _STORED_ALIKE for one in schema_of(table)):
        return [paths] if paths else []
    if not (is_local or is_mapped(table)):  # Opening every file of an object store is slow.
        return None
    groups = defaultdict(list)
    for path in paths:
        layout = (
            (one.physical_type, one.path, str(one.logical_type)) for one in footer(path).schema
        )
        groups[tuple(layout)].append(path)
    # Only the Delta reader knows that Spark's times are in UTC, whichever zone the session has.
    has_sparks_times = any(kind == "INT96" for columns in groups for kind, *_ in columns)
    if has_sparks_times and not (is_mapped(table) and is_in_utc(spark)):
        return None
    return list(groups.values())


def _is_only_files(table: DeltaTable) -> bool:
    described, features = table.metadata(), set(table.protocol().reader_features or ())
    is_by_id = described.configuration.get("delta.columnMapping.mode") == "id"
    has_more = described.partition_columns or features - {"columnMapping", "timestampNtz"}
    return not (is_by_id or has_more)
