"""Delta tables on the embedded engine: Sail reads and writes rows, and delta-rs does the rest."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import pyarrow.parquet as pq
from deltalake import (
    CommitProperties,
    DeltaTable,
    Schema,
    TableFeatures,
    Transaction,
    write_deltalake,
)
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, create_table_with_add_actions
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T

from matching.engine.delta.log import DeltaLog
from matching.engine.delta.tables import (
    CATALOG_PREFIX,
    MAPPING,
    PROPERTIES,
    WRITER_ID,
    DeltaTables,
    needs_mapping,
)
from matching.engine.embedded_files import no_rows, plain_path
from matching.errors import NeedsSparkError
from matching.fields.nesting import plain_table
from matching.policy.golden import quoted

# delta-rs follows links to the real path, and then fails on these or writes elsewhere.
_MISREAD_IN_A_PATH = re.compile(r"[\[\]^|\\]|%[0-9a-fA-F]{2}")
# Every writer stores these alike, so their files can be read with no word from the log.
_PLAIN_TYPES = {"string", "array<string>", "boolean", "tinyint", "int", "bigint", "double", "date"}
# Those that a table of ours can list. Its owner may switch on others, such as row tracking.
_WRITER_FEATURES = {
    *("appendOnly", "invariants", "checkConstraints", "changeDataFeed", "generatedColumns"),
    *("columnMapping", "timestampNtz"),
}
# Most columns hold too many values for a dictionary: let Parquet find that out early.
_PARQUET = {
    "compression": "snappy",
    "dictionary_page_size_limit": "16384",
    "statistics_enabled": "none",
    "allow_single_file_parallelism": "false",
    "max_row_group_size": "131072",
}


class EmbeddedDeltaTables(DeltaTables):
    def __init__(self, spark: SparkSession, location: str) -> None:
        if location.startswith(CATALOG_PREFIX):
            raise NeedsSparkError("the store is in a catalog")
        super().__init__(spark, location)
        if not self.folder:
            raise NeedsSparkError("the store is not a local folder")
        if found := _MISREAD_IN_A_PATH.search(self.folder.resolve().as_posix()):
            raise NeedsSparkError(f'the path of the store holds "{found[0]}"')

    def _load(self, name: str, version: int | None) -> DataFrame:
        assert version is not None
        table = DeltaTable(Path(self.root, name), version)
        schema = T.StructType.fromJson(json.loads(table.schema().to_json()))
        if not _is_plain(schema, table):
            return self.spark.read.load(self._for_sail(name), "delta", versionAsOf=str(version))
        # Sail would replay the log for each query, which is much of a small run.
        files = [
            f"{self._for_sail(name)}/{path.relative_to(Path(self.root, name)).as_posix()}"
            for path in DeltaLog(Path(self.root), name).files(version)
        ]
        declared = ", ".join(f"{quoted(one.name)} {one.dataType.simpleString()}" for one in schema)
        reader = self.spark.read.schema(declared)
        return reader.parquet(*files) if files else no_rows(self.spark, schema)

    def replace(self, name: str, frame: DataFrame) -> None:
        table = self._table(name) if self.exists(name) else None
        if _is_plain(frame.schema, table) and not needs_mapping(frame.schema):
            return self._replace_files(name, frame, table)
        if table and "timestamp_ntz" in frame.schema.simpleString():
            _allow_local_timestamps(table)
        mapping = MAPPING if not table and needs_mapping(frame.schema) else {}
        self._write(name, frame, "overwrite", overwriteSchema="true", **mapping)

    def append(self, name: str, frame: DataFrame, mode: str = "append", **options: str) -> None:
        self._write(name, frame, mode, mergeSchema="true", **options)

    def _append_once(self, name: str, frame: DataFrame, number: int, mode: str) -> bool:
        rows = plain_table(frame.toArrow())
        # With no retries, the commit fails unless it directly follows the version looked at here.
        once = CommitProperties(
            max_commit_retries=0, app_transactions=[Transaction(WRITER_ID, number)]
        )
        while True:
            known = self._table(name) if self.exists(name) else None
            if known and (known.transaction_version(WRITER_ID) or 0) >= number:
                return False
            seen = known.version() if known else -1
            try:
                write_deltalake(  # type: ignore[call-overload]
                    known or Path(self.root, name),
                    rows,
                    mode=mode if known else "error",
                    schema_mode="merge" if known else None,
                    configuration=None if known else PROPERTIES,
                    commit_properties=once,
                )
                return True
            except DeltaError:
                if not self.exists(name) or self.version(name) == seen:
                    raise

    def compact(self, name: str) -> None:
        self._table(name).optimize.compact()

    def require_writable(self, names: Iterable[str]) -> None:
        for name in self.existing(names):
            self._table(name)

    def require_vacuum(self) -> None:
        """delta-rs needs no setting."""

    def vacuum(self, names: list[str], hours: int) -> None:
        for name in names:
            self._table(name).vacuum(
                hours, dry_run=False, enforce_retention_duration=False, full=True
            )

    def _write(self, name: str, frame: DataFrame, mode: str, **options: str) -> None:
        Path(self.root, name).mkdir(parents=True, exist_ok=True)
        frame.write.save(self._for_sail(name), "delta", mode, **PROPERTIES, **options)

    def _replace_files(self, name: str, frame: DataFrame, table: DeltaTable | None) -> None:
        """Sail's Delta writer takes three times as long as its Parquet writer, and no options."""
        folder = Path(self.root, name)
        folder.mkdir(parents=True, exist_ok=True)
        before = set(folder.glob("*.parquet"))
        frame.write.options(**_PARQUET).parquet(f"{self._for_sail(name)}/", mode="append")
        added = [_addition(path) for path in sorted(set(folder.glob("*.parquet")) - before)]
        fields = [T.StructField(one.name, one.dataType) for one in frame.schema.toNullable()]
        schema = Schema.from_json(T.StructType(fields).json())
        if table:
            table.create_write_transaction([*added], "overwrite", schema)
        else:
            create_table_with_add_actions(str(folder), schema, added, configuration=PROPERTIES)

    def _table(self, name: str) -> DeltaTable:
        """To write to."""
        table = DeltaTable(Path(self.root, name))
        if others := sorted(set(table.protocol().writer_features or ()) - _WRITER_FEATURES):
            raise NeedsSparkError(f'the table "{name}" uses Delta\'s {" and ".join(others)}')
        return table

    def _for_sail(self, name: str) -> str:
        return f"{plain_path(self.root)}/{name}"


def _is_plain(schema: T.StructType, table: DeltaTable | None) -> bool:
    if table and (table.protocol().min_reader_version > 1 or table.metadata().partition_columns):
        return False
    return all(one.dataType.simpleString() in _PLAIN_TYPES for one in schema)


def _addition(path: Path) -> AddAction:
    about, counted = path.stat(), json.dumps({"numRecords": pq.read_metadata(path).num_rows})
    return AddAction(path.name, about.st_size, {}, about.st_mtime_ns // 10**6, True, counted)


def _allow_local_timestamps(table: DeltaTable) -> None:
    protocol = table.protocol()
    if "timestampNtz" in (protocol.reader_features or ()):
        return
    # An older protocol implies these. delta-rs would leave them out, and Spark refuse the table.
    features = [TableFeatures.TimestampWithoutTimezone, TableFeatures.Invariants]
    if MAPPING.items() <= table.metadata().configuration.items():
        features.append(TableFeatures.ColumnMapping)
    table.alter.add_feature(features, allow_protocol_versions_increase=True)
