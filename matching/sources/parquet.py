"""Parquet files, with their own types."""

import re
from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StringType, StructField, StructType

from matching.engines.failures import plain_failure
from matching.errors import MatchlakeError
from matching.sources.files import Files, LocalFiles, spark_can_open
from matching.sources.options import ReadOptions


def read_parquet(files: Files, options: ReadOptions) -> DataFrame:
    if isinstance(files, LocalFiles):
        schemas = {p: s for p, s in files.inspect(_schema, files.paths).items() if s is not None}
        if not schemas:
            return files.spark.range(0).select()
        if not all(map(spark_can_open, schemas)):
            return _read_with_arrow(files)
    try:
        with plain_failure(f"Cannot read {files.location}"):
            frame = _read_with_spark(files)
            frame.schema  # noqa: B018 (Spark Connect opens nothing until it is asked)
            return frame
    except MatchlakeError as error:
        if not re.search("PARQUET_TYPE_(ILLEGAL|NOT_SUPPORTED)|Illegal Parquet type", str(error)):
            raise
    return _read_with_arrow(files)


def _read_with_spark(files: Files) -> DataFrame:
    folders = _partition_columns(files)
    reader = files.spark.read.option("mergeSchema", "true")
    if not folders:
        return reader.option("recursiveFileLookup", "true").parquet(*files.uris(files.paths))
    # Left to itself, Spark reads the folder zip=01234 as the number 1234.
    found = reader.parquet(f"{files.folder}").schema
    fields = [StructField(f.name, StringType()) if f.name in folders else f for f in found]
    return files.spark.read.schema(StructType(fields)).parquet(f"{files.folder}")


def _partition_columns(files: Files) -> list[str]:
    """The names in the NAME=VALUE folders between the location and its files."""
    if files.folder is None:
        return []
    names = re.compile(r"([^/=]+)=[^/]*/")
    return names.findall(files.paths[0])[len(names.findall(files.location.rstrip("/") + "/")) :]


def _read_with_arrow(files: Files) -> DataFrame:
    """For what Spark refuses: chiefly the nanosecond timestamps that pandas writes."""
    schemas = {p: s for p, s in files.inspect(_schema, files.paths).items() if s is not None}
    first, *others = schemas.values()
    if _partition_columns(files) or any(other != first for other in others):
        raise MatchlakeError(
            f"{files.location} has names or types that Spark cannot read, such as nanosecond "
            "timestamps, in files that differ. Write them again with microsecond timestamps."
        )

    def parse(path: str, stream: IO[bytes]) -> Iterator[pa.RecordBatch]:
        for batch in pq.ParquetFile(stream).iter_batches(10_000):
            yield from pa.Table.from_batches([batch]).cast(first, safe=False).to_batches()

    return files.parse(parse, list(schemas), from_arrow_schema(first, prefer_timestamp_ntz=True))


def _schema(path: str, stream: IO[bytes]) -> pa.Schema | None:
    if not stream.read(1):
        return None
    try:
        return pa.schema((f.name, _spark_type(f.type)) for f in pq.read_schema(stream))
    except pa.ArrowException:
        raise MatchlakeError(
            f"{path} is not a whole Parquet file. Copy it again, or name its format, "
            "as in --read format=csv."
        ) from None


def _spark_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", "UTC" if kind.tz else None)
    if pa.types.is_dictionary(kind):
        return _spark_type(kind.value_type)
    if pa.types.is_unsigned_integer(kind):
        return pa.decimal128(20, 0) if kind.bit_width == 64 else pa.int64()
    if pa.types.is_time(kind) or pa.types.is_null(kind) or pa.types.is_large_string(kind):
        return pa.string()
    return kind
