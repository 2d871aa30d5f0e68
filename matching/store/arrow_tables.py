"""The tables of a store in a local folder, read into Arrow with no engine."""

from collections.abc import Iterator, Sequence
from datetime import timezone
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from matching.engine.delta.log import NO_VERSION, DeltaLog
from matching.errors import MatchlakeError, StoreDamagedError
from matching.store.run_rows import Run, check_format, run_of
from matching.store.table_names import RUNS

_PHYSICAL_NAME = "delta.columnMapping.physicalName"
# Arrow knows Delta's other simple types by their own names.
_TYPES = {
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
    "void": pa.null(),
}


class ArrowTable:
    """One version of a Delta table."""

    def __init__(self, store: Path, name: str, version: int) -> None:
        log = DeltaLog(store, name)
        self._paths = log.check(version)
        self._fields = {one["name"]: one for one in log.schema(version)["fields"]}
        self.names = list(self._fields)

    def type_of(self, name: str) -> pa.DataType:
        return _field(self._fields[name], physical=False).type

    def read(self, names: Sequence[str]) -> pa.Table:
        empty = pa.schema((name, self.type_of(name)) for name in names).empty_table()
        return pa.concat_tables([empty, *self.read_by_file(names)])

    def read_by_file(self, names: Sequence[str]) -> Iterator[pa.Table]:
        stored = pa.schema(_field(self._fields[name], physical=True) for name in names)
        for path in self._paths:
            columns = zip(map(self.type_of, names), _read_file(path, stored).columns, strict=True)
            viewed = [
                pa.chunked_array([one.view(kind) for one in column.chunks], kind)
                for kind, column in columns
            ]
            yield pa.table(viewed, list(names))


def pinned_table(store: Path, run: Run, name: str) -> ArrowTable | None:
    """None for a table that the run did not need."""
    if (version := run.table_versions.get(name)) is None:
        return None
    rows, expected = DeltaLog(store, name).rows(version), run.rows_of(name)
    if expected not in (None, rows):
        words = f'the table "{name}" has {rows:,} rows, where run {run.run_id} left {expected:,}'
        raise StoreDamagedError(store, [words])
    return ArrowTable(store, name, version)


def newest_table(store: Path, name: str) -> ArrowTable | None:
    version = DeltaLog(store, name).newest()
    return None if version == NO_VERSION else ArrowTable(store, name, version)


def published_run(store: Path) -> Run:
    """The latest."""
    table = newest_table(store, RUNS)
    rows = table.read(table.names) if table and "format_version" in table.names else None
    if not rows:
        raise MatchlakeError(f"There is no finished run in the store {store}. Check its location.")
    newest_first = [("format_version", "descending"), ("run_id", "descending")]
    row = rows.sort_by(newest_first)[:1].to_pylist()[0]
    check_format(store, row["format_version"])
    return run_of(row, row["finished_at"].astimezone(timezone.utc))


def _read_file(path: Path, schema: pa.Schema) -> pa.Table:
    """A file lacks the columns that the table gained after it."""
    with pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
        held = set(file.schema_arrow.names)
        rows, count = (
            file.read([name for name in schema.names if name in held]),
            file.metadata.num_rows,
        )
    columns = [
        rows[one.name].cast(one.type) if one.name in held else pa.nulls(count, one.type)
        for one in schema
    ]
    return pa.table(columns, schema)


def _field(described: dict[str, Any], physical: bool) -> pa.Field:
    """With column mapping, the files know a column by another name."""
    name = described["name"]
    name = described["metadata"].get(_PHYSICAL_NAME, name) if physical else name
    return pa.field(name, _type(described["type"], physical))


def _type(described: Any, physical: bool) -> pa.DataType:
    if isinstance(described, str):
        if described.startswith("decimal("):
            return pa.decimal128(*map(int, described.removeprefix("decimal(")[:-1].split(",")))
        return _TYPES[described] if described in _TYPES else pa.type_for_alias(described)
    if described["type"] == "array":
        return pa.list_(_type(described["elementType"], physical))
    if described["type"] == "map":
        return pa.map_(*(_type(described[part], physical) for part in ("keyType", "valueType")))
    return pa.struct([_field(one, physical) for one in described["fields"]])
