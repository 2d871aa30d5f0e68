"""Parquet files, with their own types."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.types import StringType, StructField, StructType

from matching.engine.base import engine_of
from matching.engine.failures import plain_failure
from matching.errors import MatchlakeError
from matching.sources import drift
from matching.sources.arrow_types import readable_type, spark_schema
from matching.sources.files import Files, LocalFiles, spark_can_open
from matching.sources.headers import column_names
from matching.sources.options import ReadOptions

_SPARK_REFUSES = (
    "PARQUET_TYPE_(ILLEGAL|NOT_SUPPORTED)|Illegal Parquet type|CANNOT_MERGE|Failed (to )?merg"
)
# How Arrow, and Spark's own note in a file, name the types that only Spark reads as Spark does.
_UNTESTED_IN_ARROW = re.compile("duration|extension|halffloat|decimal256|.*interval")
_UNTESTED_IN_SPARKS_NOTE = re.compile(r'[tT]ype":"(interval|variant|udt|geo)')
_SPARKS_NOTE = b"org.apache.spark.sql.parquet.row.metadata"
# Spark 2 counted days before 1582 by another calendar, and later versions can be told to.
_OLD_CALENDAR_NOTES = (b"org.apache.spark.legacyDateTime", b"org.apache.spark.legacyINT96")
_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
_ROWS_OF_A_BATCH = 32_768


@dataclass(frozen=True)
class Footer:
    """`is_usual` says that Arrow is tested to read the file as Spark does."""

    schema: pa.Schema
    is_usual: bool


def read_parquet(files: Files, options: ReadOptions) -> DataFrame:
    if isinstance(files, LocalFiles):
        footers = _footers(files)
        if not footers:
            return files.spark.range(0).select()
        unusual = [path for path, footer in footers.items() if not footer.is_usual]
        engine = engine_of(files.spark)
        if unusual:
            engine.require_support(f"{unusual[0]} has a column of an unusual type")
        if not (engine.has_readers and all(map(spark_can_open, footers))):
            return _read_with_arrow(files, footers)
        if not unusual and _types_drift(footers):
            return _read_with_arrow(files, footers)
    try:
        with plain_failure(f"Cannot read {files.location}"):
            frame = _read_with_spark(files)
            frame.schema  # noqa: B018 (Spark Connect opens nothing until it is asked)
            return frame
    except MatchlakeError as error:
        if not re.search(_SPARK_REFUSES, str(error)):
            raise
    return _read_with_arrow(files, _footers(files))


def _read_with_spark(files: Files) -> DataFrame:
    folders = _partition_values(files, files.paths[0])
    reader = files.spark.read.option("mergeSchema", "true")
    if not folders:
        return reader.option("recursiveFileLookup", "true").parquet(*files.uris(files.paths))
    # Left to itself, Spark reads the folder zip=01234 as the number 1234.
    found = reader.parquet(f"{files.folder}").schema
    fields = [StructField(f.name, StringType()) if f.name in folders else f for f in found]
    return files.spark.read.schema(StructType(fields)).parquet(f"{files.folder}")


def _partition_values(files: Files, path: str) -> dict[str, str | None]:
    """The NAME=VALUE folders between the location and one of its files."""
    if files.folder is None:
        return {}
    folders = re.compile(r"([^/=]+)=([^/]*)/")
    own = folders.findall(path)[len(folders.findall(files.location.rstrip("/") + "/")) :]
    return {unquote(name): None if value == _NULL_FOLDER else unquote(value) for name, value in own}


def _types_drift(footers: Mapping[str, Footer]) -> bool:
    """Whether a value has no type, or not the same in every file."""
    found = {leaf for one in footers.values() for leaf in _leaves(one.schema).items()}
    return len(found) > len(dict(found)) or pa.null() in dict(found).values()


def _leaves(schema: pa.Schema) -> dict[tuple[str, ...], pa.DataType]:
    return drift.leaves(pa.struct(list(schema)))


def _read_with_arrow(files: Files, footers: Mapping[str, Footer]) -> DataFrame:
    """For the embedded engine, and for what Spark refuses, such as pandas' nanosecond times."""
    folders = {path: _partition_values(files, path) for path in footers}
    fields = {one.name: one for one in drift.common_fields(f.schema for f in footers.values())}
    fields |= {name: pa.field(name, pa.string()) for own in folders.values() for name in own}
    schema = pa.schema(fields.values())

    def parse(path: str, stream: IO[bytes]) -> Iterator[pa.RecordBatch]:
        # Nanoseconds would not reach the year 9999, with which many tables mark "no end".
        file = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
        for batch in file.iter_batches(_ROWS_OF_A_BATCH):
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            for name, value in folders[path].items():
                columns[name] = pa.repeat(pa.scalar(value, pa.string()), len(batch))
            yield drift.convert_batch(pa.RecordBatch.from_pydict(columns), schema)

    return files.parse(parse, list(footers), spark_schema(schema))


def _footers(files: Files) -> dict[str, Footer]:
    return {path: one for path, one in files.inspect(_footer, files.paths).items() if one}


def _footer(path: str, stream: IO[bytes]) -> Footer | None:
    if not stream.read(1):
        return None
    try:
        # Times of the older kind, INT96, are instants. No other kind is in seconds.
        file = pq.ParquetFile(stream, coerce_int96_timestamp_unit="s")
    except pa.ArrowException:
        raise MatchlakeError(
            f"{path} is not a whole Parquet file. Copy it again, or name its format, "
            "as in --read format=csv."
        ) from None
    schema, notes = file.schema_arrow, file.metadata.metadata or {}
    column_names(schema.names, path, advice="")
    is_unusual = (
        any(_UNTESTED_IN_ARROW.match(str(kind)) for kind in _leaves(schema).values())
        or _UNTESTED_IN_SPARKS_NOTE.search(notes.get(_SPARKS_NOTE, b"").decode())
        or any(note in notes for note in _OLD_CALENDAR_NOTES)
    )
    readable = [(field.name, readable_type(field.type, unit_of_instants="s")) for field in schema]
    return Footer(pa.schema(readable), not is_unusual)
