"""The tables of a store in a local folder, read into Arrow with no engine."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from matching.columns import DIGEST, FROM_RUN
from matching.engine.delta.log import GROUPINGS, NO_VERSION, DeltaLog
from matching.errors import MatchlakeError, StoreDamagedError
from matching.store.run_rows import Run, RunState, check_format, run_of
from matching.store.table_names import DECISIONS, RECORDS, RUNS, VERSIONED

COPIED_RUN = "copied_run.json"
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
    """Rows in Parquet files."""

    def __init__(self, paths: Sequence[Path], schema: pa.Schema, stored: pa.Schema) -> None:
        """`stored` has the same columns as the files name them."""
        self._paths, self._schema, self._stored = paths, schema, stored
        self.names = [name for name in schema.names if name != FROM_RUN]

    def type_of(self, name: str) -> pa.DataType:
        return self._schema.field(name).type

    def read(self, names: Sequence[str]) -> pa.Table:
        empty = pa.schema((name, self.type_of(name)) for name in names).empty_table()
        return pa.concat_tables([empty, *self.read_by_file(names)])

    def read_by_file(self, names: Sequence[str]) -> Iterator[pa.Table]:
        stored = pa.schema(self._stored[self._schema.get_field_index(name)] for name in names)
        for path in self._paths:
            columns = zip(map(self.type_of, names), _read_file(path, stored).columns, strict=True)
            viewed = [
                pa.chunked_array([one.view(kind) for one in column.chunks], kind)
                for kind, column in columns
            ]
            yield pa.table(viewed, list(names))


class _Amended(ArrowTable):
    """A base table under its recent rows, in which `lives` is null for a deletion."""

    def __init__(
        self, base: ArrowTable, recent: ArrowTable, key: Sequence[str], lives: str
    ) -> None:
        super().__init__((), base._schema, base._stored)
        self._base, self._recent, self._key, self._lives = base, recent, list(key), lives

    def read_by_file(self, names: Sequence[str]) -> Iterator[pa.Table]:
        for rows, stands in zip(self._base.read_by_file(names), self._standing, strict=True):
            yield rows.filter(stands)
        yield self._recent.read(names).filter(self._recent.read([self._lives])[0].is_valid())

    @cached_property
    def _standing(self) -> list[np.ndarray]:
        """For each file of the base, the rows that no recent one replaces."""
        recent, masks = self._recent.read(self._key), []
        for keys in self._base.read_by_file(self._key):
            numbered = keys.append_column("row", pa.array(np.arange(len(keys))))
            masks.append(np.ones(len(keys), bool))
            masks[-1][numbered.join(recent, self._key, join_type="left semi")["row"].to_numpy()] = (
                False
            )
        return masks


def standing_table(store: Path, run: Run, name: str) -> ArrowTable | None:
    """A table of the latest run; None if the run did not need it."""
    if name not in run.table_versions:
        return None
    if is_copy(store):
        return _copied(copy_of(store, run, name))
    table = VERSIONED[name]
    base = _pinned(store, run, run.base_of(table))
    if table.recent not in run.table_versions:
        return base
    lives = FROM_RUN if run.keeps_versions else DIGEST
    return _Amended(base, _pinned(store, run, table.recent), table.key, lives)


def grouping_table(store: Path, run: Run, name: str) -> ArrowTable:
    """A grouping's records, with at least their own key and their group's."""
    if is_copy(store):
        return _copied(copy_of(store, run, f"{name}_keys"))
    records = standing_table(store / GROUPINGS / name, run.within(name), RECORDS)
    assert records
    return records


def decisions_table(store: Path, run: Run) -> ArrowTable | None:
    """With at least those that the run applied."""
    if not run.state.decisions_seen:
        return None
    return (
        _copied(copy_of(store, run, DECISIONS))
        if is_copy(store)
        else newest_table(store, DECISIONS)
    )


def is_copy(store: Path) -> bool:
    """Whether the folder only holds what lookups need of a store that lies elsewhere."""
    return (store / COPIED_RUN).exists()


def copy_of(store: Path, run: Run, name: str) -> Path:
    return store / run.folder_name / f"{name}.parquet"


def _copied(path: Path) -> ArrowTable:
    schema = pq.read_schema(path)
    return ArrowTable([path], schema, schema)


def _pinned(store: Path, run: Run, name: str) -> ArrowTable:
    version = run.table_versions[name]
    rows, expected = DeltaLog(store, name).rows(version), run.rows_of(name)
    if expected not in (None, rows):
        words = f'the table "{name}" has {rows:,} rows, where run {run.run_id} left {expected:,}'
        raise StoreDamagedError(store, [words])
    return _at_version(store, name, version)


def newest_table(store: Path, name: str) -> ArrowTable | None:
    version = DeltaLog(store, name).newest()
    return None if version == NO_VERSION else _at_version(store, name, version)


def _at_version(store: Path, name: str, version: int) -> ArrowTable:
    log = DeltaLog(store, name)
    paths, fields = log.check(version), log.schema(version)["fields"]
    schema, stored = (
        pa.schema(_field(one, physical) for one in fields) for physical in (False, True)
    )
    return ArrowTable(paths, schema, stored)


def published_run(store: Path) -> Run:
    """The latest."""
    if is_copy(store):
        row = json.loads((store / COPIED_RUN).read_bytes())
        finished_at = datetime.fromisoformat(row.pop("finished_at"))
        return Run(**row | {"state": RunState(**row["state"]), "finished_at": finished_at})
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
