"""Delta tables on the embedded engine: Sail reads and writes rows, and delta-rs does the rest."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from pathlib import Path
from urllib.parse import unquote, urlparse

import pyarrow as pa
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
from deltalake.fs import DeltaStorageHandler
from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions
from pyarrow import fs
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from matching.engine.collecting import collect
from matching.engine.delta import small_files
from matching.engine.delta.catalogs import CATALOG_PREFIX
from matching.engine.delta.embedded_layout import (
    files_to_read,
    is_mapped,
    paths_in,
    schema_of,
    takes_plain_files,
)
from matching.engine.delta.log import NO_VERSION
from matching.engine.delta.properties import MAPPING, PROPERTIES
from matching.engine.delta.schemas import has_same_columns, needs_mapping, renamed, with_comments
from matching.engine.delta.tables import S3_SCHEMES, WRITER_ID, DeltaTables, Use
from matching.engine.embedded_files import no_rows, plain_path
from matching.engine.sql import column
from matching.errors import MatchlakeError, NeedsSparkError, StoreBusyError
from matching.fields.nesting import plain_table

# delta-rs follows links to the real path, and then fails on these or writes elsewhere.
_MISREAD_IN_A_PATH = re.compile(r"[\[\]^|\\]|%[0-9a-fA-F]{2}")
# Sail would read any other character as a pattern or an escape.
_MISREAD_IN_A_URI = re.compile(r"[^\w./:=-]", re.ASCII)
_UNSAFE_COMMITS = "AWS_S3_ALLOW_UNSAFE_RENAME"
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
# What is appended is kept for good, and seldom read.
_FOR_HISTORY = {"compression": "zstd(3)"}
# A row costs the page that it is in. LZ4 is a third quicker to read, but not every client has it.
_FOR_PICKING = {"compression": "lz4_raw", "data_page_row_count_limit": "4096"}


class EmbeddedDeltaTables(DeltaTables):
    """In a local folder or on S3. Both libraries take S3's settings from the environment."""

    def __init__(self, spark: SparkSession, location: str) -> None:
        if location.startswith(CATALOG_PREFIX):
            raise NeedsSparkError("the store is in a catalog")
        super().__init__(spark, location)
        if self.folder:
            found = _MISREAD_IN_A_PATH.search(self.folder.resolve().as_posix())
        elif urlparse(self.root).scheme in S3_SCHEMES:
            self.root = "s3:" + self.root.partition(":")[2]
            found = _MISREAD_IN_A_URI.search(self.root)
        else:
            raise NeedsSparkError("the store is neither a local folder nor on S3")
        if found:
            raise NeedsSparkError(f'the path of the store holds "{found[0]}"')

    def exists(self, name: str) -> bool:
        if self.folder:
            return super().exists(name)
        return any(one.path.endswith(".json") for one in self._listed(f"{name}/_delta_log"))

    def _load(self, name: str, version: int | None) -> DataFrame:
        table = DeltaTable(self._uri(name), version)
        groups = files_to_read(
            self.spark, table, lambda path: self._footer(f"{name}/{path}"), bool(self.folder)
        )
        if groups is None:
            at = str(table.version())
            return self.spark.read.load(self._for_sail(name), "delta", versionAsOf=at)
        stored, shown = (renamed(schema_of(table), physical) for physical in (True, False))
        if not groups:
            return no_rows(self.spark, shown)
        # With this, a join reads its key first, and then only the pages that have a row for it.
        reader = self.spark.read.schema(stored).option("pushdown_filters", self._is_for_picking)
        folder = self._for_sail(name)
        parts = (reader.parquet(*(f"{folder}/{path}" for path in paths)) for paths in groups)
        rows = reduce(lambda one, other: one.union(other), parts)
        if stored == shown:
            return rows
        pairs = zip(stored, shown, strict=True)
        return rows.select(
            *(column(own.name).cast(one.dataType).alias(one.name) for own, one in pairs)
        )

    def replace(self, name: str, frame: DataFrame, use: Use | None = None) -> None:
        table = self._table(name) if self.exists(name) else None
        if table and "timestamp_ntz" in frame.schema.simpleString():
            _allow_local_timestamps(table)
        if takes_plain_files(table, frame.schema):
            write = partial(
                self._write_files, name, frame, _FOR_PICKING if use is Use.PICKING else {}
            )
            if use is Use.MERGING and self.folder and not _has_lists(frame.schema):
                write = partial(small_files.write_small_files, frame, self.folder / name)
            return self._commit_files(name, write, frame.schema, table, "overwrite")
        if not table:
            mapping = MAPPING if needs_mapping(frame.schema) else {}
            return self._write(name, frame, "overwrite", **PROPERTIES, **mapping)
        stored = schema_of(table)
        if has_same_columns(stored, frame.schema) and all(one.nullable for one in stored):
            return self._write(name, frame, "overwrite")
        self._write(name, frame, "overwrite", overwriteSchema="true")
        for one in with_comments(frame.schema, stored):
            if one.metadata:
                self._table(name).alter.set_column_metadata(one.name, one.metadata)

    def append(self, name: str, frame: DataFrame, mode: str = "append", **options: str) -> None:
        if not self.exists(name):
            return self.replace(name, frame)
        table = self._table(name)
        if takes_plain_files(table, frame.schema) and has_same_columns(
            schema_of(table), frame.schema
        ):
            write = partial(
                self._write_files, name, frame, _FOR_HISTORY if mode == "append" else {}
            )
            return self._commit_files(name, write, frame.schema, table, mode)
        self._write(name, frame, mode, mergeSchema="true", **options)

    def can_merge(self, name: str, changes: int) -> bool:
        """Neither library writes deletion vectors, so it pays only where most files are spared."""
        if not (log := self.log(name)) or changes >= len(log.files(log.newest())):
            return False
        table = self._table(name)
        schema = schema_of(table)
        return takes_plain_files(table, schema) and not _has_lists(schema)

    def merge(self, name: str, rows: DataFrame, gone: DataFrame, key: Sequence[str]) -> None:
        assert self.folder
        table, folder = self._table(name), self.folder / name
        schema = schema_of(table)
        given = collect(rows).select(schema.names).cast(to_arrow_schema(schema.toNullable()))
        keys = pa.concat_tables([given.select(key), collect(gone)], promote_options="default")
        if not len(keys):
            return
        paths = {folder / unquote(one): one for one in paths_in(table)}
        sizes = {file: file.stat().st_size for file in paths}
        # The smallest file takes the new rows, or each night would leave one more.
        touched = {min(paths, key=sizes.__getitem__), *small_files.files_with(keys, paths)}
        write = partial(small_files.write_merged, touched, keys, given, folder)
        now = time.time_ns() // 10**6
        removed = [RemoveAction(paths[file], True, now, sizes[file], {}) for file in touched]
        self._commit_files(name, write, schema, table, "append", removed)

    def rewrite(self, name: str, rows: Callable[[], DataFrame]) -> None:
        while not self._commit_next(name, self._table(name), rows(), "overwrite", []):
            pass

    def _append_once(self, name: str, frame: DataFrame, number: int, mode: str) -> bool:
        while True:
            known = self._table(name) if self.exists(name) else None
            if known and (known.transaction_version(WRITER_ID) or 0) >= number:
                return False
            if self._commit_next(name, known, frame, mode, [Transaction(WRITER_ID, number)]):
                return True

    def _commit_next(
        self,
        name: str,
        known: DeltaTable | None,
        frame: DataFrame,
        mode: str,
        marks: list[Transaction],
    ) -> bool:
        """Commits a few rows, unless another writer has committed since `known` was opened."""
        commit = partial(
            write_deltalake,
            known or self._uri(name),
            plain_table(frame.toArrow()),
            mode=mode if known else "error",
            schema_mode="merge" if known else None,
            configuration=None if known else PROPERTIES,
            commit_properties=CommitProperties(max_commit_retries=0, app_transactions=marks),
        )
        return self._wins_race(name, known, commit)

    def _wins_race(self, name: str, known: DeltaTable | None, commit: Callable[[], None]) -> bool:
        seen = known.version() if known else NO_VERSION
        try:
            commit()
        except DeltaError:
            if not self.exists(name) or self.version(name) == seen:
                raise
            return False
        return True

    def compact(self, name: str) -> None:
        table = self._table(name)
        # delta-rs refuses mapped columns, and writes lists that Sail cannot read beside its own.
        if is_mapped(table) or _has_lists(schema_of(table)):
            return self.replace(name, self._load(name, None))
        table.optimize.compact()

    def require_writable(self, names: Iterable[str]) -> None:
        for name in self.existing(names):
            self._table(name)

    def require_safe_commits(self) -> None:
        """delta-rs commits only if no other writer has, unless it is told not to look."""
        if not self.folder and os.environ.get(_UNSAFE_COMMITS, "").lower() in ("1", "true"):
            raise MatchlakeError(f"With {_UNSAFE_COMMITS}, two runs could both publish. Unset it.")

    def vacuum(self, names: list[str], hours: int | None) -> None:
        for name in names:
            self._table(name).vacuum(
                hours, dry_run=False, enforce_retention_duration=False, full=True
            )

    def any_file(self) -> str | None:
        return next((one.path for one in self._listed("")), None)

    def delete_folders(self, prefix: str) -> bool:
        if self.folder:
            return super().delete_folders(prefix)
        for one in self._listed(""):
            if one.path.startswith(prefix):
                self._files().delete_dir(one.path)
        return True

    def _write(self, name: str, frame: DataFrame, mode: str, **options: str) -> None:
        self._make_folder(name)
        _nullable(frame).write.save(self._for_sail(name), "delta", mode, **options)

    def _write_files(self, name: str, frame: DataFrame, options: dict[str, str]) -> None:
        frame.write.options(**_PARQUET | options).parquet(f"{self._for_sail(name)}/", mode="append")

    def _commit_files(
        self,
        name: str,
        write: Callable[[], None],
        columns: T.StructType,
        table: DeltaTable | None,
        mode: str,
        removed: Sequence[RemoveAction] = (),
    ) -> None:
        """Commits the files that `write` puts into the table's folder."""
        self._make_folder(name)
        before = {one.path for one in self._listed(name)}
        write()
        new = (one for one in self._listed(name) if one.path not in before)
        added = [self._addition(one) for one in new if one.extension == "parquet"]
        stored = schema_of(table) if table else T.StructType()
        schema = Schema.from_json(with_comments(columns.toNullable(), stored).json())
        if table:
            commit = partial(table.create_write_transaction, [*added, *removed], mode, schema)
        else:
            create = partial(create_table_with_add_actions, configuration=PROPERTIES)
            commit = partial(create, self._uri(name), schema, added)
        if not self._wins_race(name, table, commit):
            raise StoreBusyError(
                f"Another run wrote to the store {self.location} meanwhile. Run again."
            )

    def _addition(self, file: fs.FileInfo) -> AddAction:
        counted = json.dumps({"numRecords": self._footer(file.path).num_rows})
        return AddAction(file.base_name, file.size, {}, file.mtime_ns // 10**6, True, counted)

    def _footer(self, path: str) -> pq.FileMetaData:
        with self._files().open_input_file(path) as stream:
            return pq.read_metadata(stream)

    def _table(self, name: str) -> DeltaTable:
        """To write to."""
        table = DeltaTable(self._uri(name))
        if others := sorted(set(table.protocol().writer_features or ()) - _WRITER_FEATURES):
            raise NeedsSparkError(f'the table "{name}" uses Delta\'s {" and ".join(others)}')
        return table

    def _history(self, name: str, commits: int) -> list:
        return list(DeltaTable(self._uri(name)).history(commits))

    def _properties(self, name: str) -> dict[str, str]:
        return dict(DeltaTable(self._uri(name)).metadata().configuration)

    def _listed(self, folder: str) -> list[fs.FileInfo]:
        try:
            return self._files().get_file_info(fs.FileSelector(folder, allow_not_found=True))
        except (OSError, DeltaError) as error:
            if self.folder:
                raise
            cause = re.sub(r"\x1b\[\d+m|[\s↳]+", " ", str(error))[:300].strip()
            raise MatchlakeError(
                f"The store {self.location} cannot be reached: {cause}. Check the bucket, and "
                "AWS_REGION, AWS_ENDPOINT_URL and the credentials in the environment."
            ) from None

    def _files(self) -> fs.FileSystem:
        if self.folder:
            return fs.SubTreeFileSystem(self.root, fs.LocalFileSystem())
        return fs.PyFileSystem(DeltaStorageHandler(self.root))

    def _make_folder(self, name: str) -> None:
        if self.folder:
            Path(self.root, name).mkdir(parents=True, exist_ok=True)

    def _uri(self, name: str) -> str:
        return f"{self.root}/{name}"

    def _for_sail(self, name: str) -> str:
        return f"{plain_path(self.root)}/{name}"


def _nullable(frame: DataFrame) -> DataFrame:
    """Sail would declare a constant NOT NULL, and then can refuse rows that have no null."""
    columns = (
        column(one.name)
        if one.nullable
        else column(one.name).try_cast(one.dataType).alias(one.name)
        for one in frame.schema
    )
    return frame.select(*columns)


def _has_lists(schema: T.StructType) -> bool:
    return "array<" in schema.simpleString()


def _allow_local_timestamps(table: DeltaTable) -> None:
    protocol = table.protocol()
    if "timestampNtz" in (protocol.reader_features or ()):
        return
    # An older protocol implies these. delta-rs would leave them out, and Spark refuse the table.
    features = [TableFeatures.TimestampWithoutTimezone, TableFeatures.Invariants]
    if is_mapped(table):
        features.append(TableFeatures.ColumnMapping)
    table.alter.add_feature(features, allow_protocol_versions_increase=True)
