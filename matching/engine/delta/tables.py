"""Named Delta tables in a folder, under an object-store URI or in a catalog schema."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlparse

from filelock import FileLock
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameWriterV2, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.engine.base import engine_of
from matching.engine.delta.log import NO_VERSION, DeltaLog
from matching.engine.failures import unreadable_as
from matching.engine.frames import together
from matching.engine.session import TEMPORARY_WAREHOUSE
from matching.errors import MatchlakeError, StoreDamagedError
from matching.policy.golden import quoted, quoted_parts

CATALOG_PREFIX = "catalog:"

PROPERTIES = {
    # Statistics would copy record values into the log, from which `erase` cannot take them.
    "delta.dataSkippingNumIndexedCols": "0",
    # A pinned version has to outlive a quiet year. Only `matchlake vacuum` shortens history.
    "delta.logRetentionDuration": "interval 3650 days",
    "delta.deletedFileRetentionDuration": "interval 3650 days",
}
# Delta adds this by itself to a new table, but not to one that is replaced.
_LOCAL_TIMESTAMPS = {"delta.feature.timestampNtz": "supported"}
MAPPING = {"delta.columnMapping.mode": "name"}
WRITER_ID = "matchlake"
_NEEDS_MAPPING = re.compile(r"[ ,;{}()\n\t=]")
_LOST_A_RACE = re.compile(
    r"DELTA_CONCURRENT|DELTA_PROTOCOL_CHANGED|DELTA_METADATA_CHANGED|"
    r"TABLE_OR_VIEW_ALREADY_EXISTS|Concurrent\w+Exception"
)
_RECENT_COMMITS = 20
_HOUSEKEEPING = ("VACUUM START", "VACUUM END", "OPTIMIZE")
_APPENDING_LOCK = ".appending.lock"
_WHILE_VACUUMING = {
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    # From Delta 4.1, a retention other than 0 is otherwise ignored in silence.
    "spark.databricks.delta.vacuum.retentionWindowIgnore.enabled": "false",
    # By default a table's one folder is listed in 10,000 tasks.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
}


class DeltaTables:
    """`folder` is set where this process and Spark see the same files."""

    def __new__(cls, spark: SparkSession, location: str) -> "DeltaTables":
        """As `Path` does, this gives the subclass that suits the engine."""
        if engine_of(spark).has_readers:
            return super().__new__(cls)
        from matching.engine.delta.embedded import EmbeddedDeltaTables

        return super().__new__(EmbeddedDeltaTables)

    def __init__(self, spark: SparkSession, location: str) -> None:
        if not location.strip():
            raise MatchlakeError(
                "The store's location is empty. Name a folder, a URI or a catalog schema."
            )
        self.spark, self.location = spark, location
        self.schema = _catalog_schema(spark, location) if engine_of(spark).has_readers else None
        address = urlparse(location)
        path = unquote(address.path) if address.scheme == "file" else location
        is_uri = len(address.scheme) > 1 and address.scheme != "file"
        self.root = location.rstrip("/") if is_uri else os.path.abspath(os.path.expanduser(path))
        self.folder = (
            Path(self.root) if not (self.schema or is_uri) and engine_of(spark).is_local else None
        )
        if address.scheme == "file" and address.netloc not in ("", "localhost"):
            raise MatchlakeError(
                f'The store {location} names the host "{address.netloc}". Write a folder with '
                "three slashes, as in file:///data/store."
            )
        # To Spark, a path with no scheme is on its default file system, which may be HDFS.
        self._scheme = "file:" if self.folder or address.scheme == "file" else ""

    def identifier(self, name: str) -> str:
        return f"{self.schema}.{name}" if self.schema else f"delta.{quoted(self.path(name))}"

    def path(self, name: str) -> str:
        """As the engine is to be told it."""
        return f"{self._scheme}{self.root}/{name}"

    def log(self, name: str) -> DeltaLog | None:
        """A look at the log's files spares a job, and sees damage that an engine would not."""
        return DeltaLog(self.folder, name) if self.folder else None

    def existing(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.exists(name)]

    def exists(self, name: str) -> bool:
        if log := self.log(name):
            return log.newest() != NO_VERSION
        if self.schema:
            return self.spark.catalog.tableExists(self.identifier(name))
        try:
            return bool(self.read(name).columns)
        except AnalysisException:
            return False

    def read(self, name: str, version: int | None = None) -> DataFrame:
        if log := self.log(name):
            version = log.newest() if version is None else version
            log.check(version)
        return self._load(name, version)

    def version(self, name: str) -> int:
        log = self.log(name)
        return log.newest() if log else int(self._history(name, 1)[0]["version"])

    def has_changed_since(self, name: str, version: int) -> bool:
        """Vacuuming and compacting add versions too, but change no row."""
        if log := self.log(name):
            return log.has_changed_since(version)
        later = self.version(name) - version
        commits = self._history(name, later) if later else []
        return any(commit["operation"] not in _HOUSEKEEPING for commit in commits)

    def rows(self, name: str, version: int) -> int:
        """Opens every file, where a plain count would believe the log."""
        if log := self.log(name):
            return log.rows(version)
        with self.reading(name):
            frame = self.read(name, version)
            blanks = F.sum(F.col(quoted(frame.columns[0])).isNull().cast("long"))
            return frame.agg(F.count("*"), blanks).collect()[0][0]

    def read_through(self, name: str, version: int) -> None:
        """Decodes every value, and raises if it cannot."""
        with self.reading(name):
            frame = self.read(name, version)
            # Not counts, which an engine may take from the files' own statistics.
            blanks = (F.sum(F.col(quoted(one)).isNull().cast("long")) for one in frame.columns)
            frame.agg(*blanks).collect()

    def checking_pages(self) -> AbstractContextManager[None]:
        """Spark writes a checksum with each Parquet page, and reads it only if asked.

        A Spark Connect server may refuse the setting.
        """
        checks = {"parquet.page.verify-checksum.enabled": "true"}
        return _settings(self.spark, {} if engine_of(self.spark).is_connect else checks)

    def reading(self, name: str) -> AbstractContextManager[None]:
        """Within it, an engine's failure is damage to this table."""
        return unreadable_as(
            lambda cause: StoreDamagedError(
                self.location, [f'the table "{name}" cannot be read ({cause})']
            )
        )

    def empty(self, name: str) -> None:
        if not self.exists(name):
            return
        version = self.version(name)
        with suppress(StoreDamagedError):
            if not self.rows(name, version):
                return
        self.replace(name, self._load(name, version).limit(0))

    def replace(self, name: str, frame: DataFrame) -> None:
        self._table_writer(name, frame).createOrReplace()

    def append(self, name: str, frame: DataFrame, mode: str = "append", **options: str) -> None:
        """Columns that the table lacks are added to it."""
        options |= {"mergeSchema": "true"}
        if not self.schema:
            frame.write.save(self.path(name), "delta", mode, **PROPERTIES, **options)
            return
        # A write that creates its table in a catalog loses its options.
        if not self.exists(name):
            self._table_writer(name, frame.limit(0)).create()
        # Not saveAsTable: on Spark 3.5 it misses Delta's catalog in any thread but the first.
        writer = frame.writeTo(self.identifier(name)).options(**options)
        if mode == "overwrite":
            writer.overwrite(F.lit(True))
        else:
            writer.append()

    def append_once(self, name: str, frame: DataFrame, number: int, mode: str = "append") -> bool:
        """Of all who write under one number, exactly one succeeds; says whether this call did."""
        with self.appending():
            if (log := self.log(name)) and log.newest() == NO_VERSION and not log.is_gone():
                log.write_receipt()
            has_won = self._append_once(name, frame, number, mode)
            if has_won:
                self.write_receipt(name)
        return has_won

    def write_receipt(self, name: str) -> None:
        """After writing to a table that no run pins, so that a lost commit is noticed."""
        if log := self.log(name):
            log.write_receipt()

    def appending(self) -> AbstractContextManager[object]:
        """In a folder, other callers of `append_once` wait while this is held."""
        if not self.folder:
            return nullcontext()
        return FileLock(self.folder / _APPENDING_LOCK, mode=0o666, is_singleton=True)

    def restore(self, name: str, version: int) -> None:
        self.replace(name, self.read(name, version))

    def compact(self, name: str) -> None:
        self.spark.sql(f"OPTIMIZE {self.identifier(name)}").collect()

    def require_writable(self, names: Iterable[str]) -> None:
        """Spark can write to any Delta table."""

    def require_vacuum(self) -> None:
        """For those who must know, before they change anything, that `vacuum` will work."""
        try:
            with _settings(self.spark, _WHILE_VACUUMING):
                pass
        except Exception:  # A platform may refuse in any way.
            raise MatchlakeError(
                "This Spark refuses the settings that Delta needs to delete old files, as "
                "serverless compute does. Nothing was changed. Use a classic cluster for `erase` "
                "and `vacuum`."
            ) from None

    def vacuum(self, names: list[str], hours: int) -> None:
        def vacuum_one(name: str) -> None:
            self.spark.sql(f"VACUUM {self.identifier(name)} RETAIN {hours} HOURS").collect()

        with _settings(self.spark, _WHILE_VACUUMING):
            together(*(partial(vacuum_one, name) for name in names))

    def _load(self, name: str, version: int | None) -> DataFrame:
        reader = self.spark.read.format("delta")
        reader = reader if version is None else reader.option("versionAsOf", version)
        return reader.table(self.identifier(name)) if self.schema else reader.load(self.path(name))

    def _append_once(self, name: str, frame: DataFrame, number: int, mode: str) -> bool:
        token = uuid.uuid4().hex
        try:
            self.append(
                name, frame, mode, txnAppId=WRITER_ID, txnVersion=str(number), userMetadata=token
            )
        except Exception as error:
            if _LOST_A_RACE.search(f"{type(error).__name__} {error}"):
                return False
            raise
        # Delta skips a repeated number in silence, so only the history can tell.
        if log := self.log(name):
            return token in log.recent_notes(_RECENT_COMMITS)
        return any(row["userMetadata"] == token for row in self._history(name, _RECENT_COMMITS))

    def _table_writer(self, name: str, frame: DataFrame) -> DataFrameWriterV2:
        writer = frame.writeTo(self.identifier(name)).using("delta")
        mapping = MAPPING if needs_mapping(frame.schema) else {}
        features = _LOCAL_TIMESTAMPS if "timestamp_ntz" in frame.schema.simpleString() else {}
        for key, value in (PROPERTIES | mapping | features).items():
            writer = writer.tableProperty(key, value)
        return writer

    def _history(self, name: str, commits: int) -> list:
        return self.spark.sql(f"DESCRIBE HISTORY {self.identifier(name)} LIMIT {commits}").collect()


def _catalog_schema(spark: SparkSession, location: str) -> str | None:
    name = location.removeprefix(CATALOG_PREFIX)
    is_named = location.startswith(CATALOG_PREFIX)
    # Every session has a schema "default", even one whose catalog ends with it.
    is_folder = not is_named and (name.lower() == "default" or os.path.exists(location))
    if is_folder or not re.fullmatch(r"\w+(\.\w+)?", name):
        if is_named:
            raise MatchlakeError(f'"{name}" is no name of a schema, such as main.customers.')
        return None
    schema = quoted_parts(name)
    try:
        found = spark.catalog.databaseExists(schema)
    except AnalysisException:
        found = False
    if is_named and not found:
        raise MatchlakeError(f'The schema "{name}" does not exist. Create it with CREATE SCHEMA.')
    if found and _ends_with_the_process(spark, schema):
        raise MatchlakeError(
            f'The schema "{name}" is in a temporary warehouse, so a store there would be lost when '
            "this process ends. Name a folder, or use a Spark that has a lasting catalog."
        )
    return schema if found else None


def _ends_with_the_process(spark: SparkSession, schema: str) -> bool:
    return (
        engine_of(spark).is_local
        and TEMPORARY_WAREHOUSE in spark.catalog.getDatabase(schema).locationUri
    )


def needs_mapping(kind: T.DataType) -> bool:
    if isinstance(kind, T.StructType):
        return any(_NEEDS_MAPPING.search(one.name) or needs_mapping(one.dataType) for one in kind)
    if isinstance(kind, T.MapType):
        return needs_mapping(kind.keyType) or needs_mapping(kind.valueType)
    return isinstance(kind, T.ArrayType) and needs_mapping(kind.elementType)


@contextmanager
def _settings(spark: SparkSession, settings: dict[str, str]) -> Iterator[None]:
    before = {key: spark.conf.get(key, None) for key in settings}
    try:
        for key, value in settings.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, known in before.items():
            if known is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, known)
