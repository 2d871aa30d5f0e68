"""A local table in many small files, so that changing a row rewrites only the file that has it."""

import uuid
from collections.abc import Iterable, Iterator
from itertools import accumulate
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from matching.engine.collecting import by_position

_ROWS_OF_A_FILE = 16_384


def write_small_files(frame: DataFrame, folder: Path) -> None:
    """Sail's own writer cannot be told the size of a file."""
    schema = to_arrow_schema(frame.schema.toNullable())

    def write(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            _write(pa.table(batch.columns, schema.names).cast(schema), folder)
        return iter(())

    by_position(frame).mapInArrow(write, "nothing long").collect()


def files_with(keys: pa.Table, files: Iterable[Path]) -> list[Path]:
    """Each that has one of the keys, and perhaps others."""
    # The column that tells most keys apart rules out most files.
    names = sorted(keys.column_names, key=lambda name: -len(keys[name].unique()))

    def are_wanted(file: pq.ParquetFile, name: str) -> pa.ChunkedArray:
        # delta-rs marks the texts of a file that it has compacted as another Arrow type.
        own = file.read([name], use_threads=False)[name].cast(keys[name].type)
        return pc.is_in(own, keys[name])

    def has_one(file: Path) -> bool:
        with pq.ParquetFile(file) as opened:
            found = (are_wanted(opened, name) for name in names)
            return all(pc.any(one).as_py() for one in accumulate(found, pc.and_))

    return list(filter(has_one, files))


def write_merged(files: Iterable[Path], keys: pa.Table, rows: pa.Table, folder: Path) -> None:
    """Writes new files, with these `rows` and those of the `files` that have none of the `keys`."""
    parts = [rows]
    for file in files:
        with pq.ParquetFile(file, coerce_int96_timestamp_unit="us") as opened:
            stored = opened.read().select(rows.column_names).cast(rows.schema)
        own = stored.select(keys.column_names).append_column("row", [np.arange(len(stored))])
        parts.append(stored.take(own.join(keys, keys.column_names, join_type="left anti")["row"]))
    _write(pa.concat_tables(parts), folder)


def _write(rows: pa.Table, folder: Path) -> None:
    count = ceil(len(rows) / _ROWS_OF_A_FILE)
    for n in range(count):
        part = rows[len(rows) * n // count : len(rows) * (n + 1) // count]
        file = folder / f"{uuid.uuid4().hex}.snappy.parquet"
        options = {"use_dictionary": False, "write_statistics": False, "store_schema": False}
        pq.write_table(part, file, compression="snappy", **options)
