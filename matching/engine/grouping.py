"""Kernels that see whole groups of rows: a window, a component, a cluster."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from matching.columns import PREFIX
from matching.engine.base import engine_of
from matching.errors import EngineError
from matching.fields.nesting import plain_table

_HASH = f"{PREFIX}group_hash"
_ROWS_OF_A_TABLE = 50_000
_MAX_BYTES_OF_PLAIN_TEXT = 2**31 - 1

# Takes a table of whole groups, each in one run of rows.
GroupKernel = Callable[[pa.Table], Iterable[pa.RecordBatch] | pa.Table]


def map_groups(
    frame: DataFrame,
    key: str,
    kernel: GroupKernel,
    schema: pa.Schema | T.StructType | str,
    tasks: int | None = None,
) -> DataFrame:
    """Shuffles by `key`, which is never null. Rows within a group come in no particular order."""
    return map_shuffled_groups(shuffled(frame, key, tasks), key, kernel, schema)


def shuffled(frame: DataFrame, key: str, tasks: int | None = None) -> DataFrame:
    """With each group in one partition, and still so when it reaches a Python function."""
    if not tasks:
        return frame.repartition(key)
    return frame.repartition(max(tasks, engine_of(frame.sparkSession).min_partitions), key)


def map_shuffled_groups(
    frame: DataFrame, key: str, kernel: GroupKernel, schema: pa.Schema | T.StructType | str
) -> DataFrame:
    """As `map_groups`, for a frame that has just been shuffled by `key`."""
    is_sorted = engine_of(frame.sparkSession).keeps_layout
    order = key if is_sorted and frame.schema[key].dataType != T.StringType() else _HASH
    if order == _HASH:
        frame = frame.withColumn(_HASH, _hash_of(key))
    if is_sorted:
        frame = frame.sortWithinPartitions(*dict.fromkeys([order, key]))

    def by_group(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in whole_groups(batches, order) if is_sorted else gathered(batches, order, key):
            found = kernel(table if order == key else table.drop_columns(order))
            yield from found.to_batches() if isinstance(found, pa.Table) else found

    declared = from_arrow_schema(schema) if isinstance(schema, pa.Schema) else schema
    return frame.mapInArrow(by_group, declared)


def rows_of_same(key: str) -> WindowSpec:
    return Window.partitionBy(_hash_of(key), key)


def _hash_of(key: str) -> Column:
    """Spark sorts by a text's first eight bytes, which record keys share, so this goes first."""
    return F.xxhash64(key)


def whole_groups(batches: Iterable[pa.RecordBatch], key: str) -> Iterator[pa.Table]:
    """Regroups batches that are sorted by `key`, so that no group is split between tables."""
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        _check_order([waiting[-1][key][-1:], batch[key]] if waiting else [batch[key]])
        if sum(map(len, waiting)) >= _ROWS_OF_A_TABLE:
            goes_on = pc.equal(batch[key], waiting[-1][key][-1])
            rest = int(np.count_nonzero(goes_on.to_numpy(zero_copy_only=False)))
            if rest < len(batch):
                yield pa.Table.from_batches([*waiting, batch.slice(0, rest)])
                waiting, batch = [], batch.slice(rest)
        waiting.append(batch)
    if waiting:
        yield pa.Table.from_batches(waiting)


def gathered(batches: Iterable[pa.RecordBatch], hashed: str, key: str) -> Iterator[pa.Table]:
    """As `whole_groups`, for rows in any order. `hashed` has a hash of `key`.

    Each batch is sorted into buckets as it comes. A column is never put together whole, as it
    could exceed the 2 GB of an array.
    """
    parts = []
    for batch in filter(len, batches):
        if batch[key].null_count:
            raise EngineError("The engine handed over rows that belong to no group.")
        buckets = batch[hashed].to_numpy().astype(np.uint16)
        order = np.argsort(buckets, kind="stable")
        parts.append((buckets[order], _plain(batch).take(order)))
    if not parts:
        return
    ends = np.bincount(np.concatenate([buckets for buckets, _ in parts])).cumsum()
    firsts = np.unique(ends.searchsorted(np.arange(0, ends[-1], _ROWS_OF_A_TABLE), "right"))
    cuts = [[*buckets.searchsorted(firsts), len(buckets)] for buckets, _ in parts]
    for place in range(len(firsts)):
        pieces = zip(parts, cuts, strict=True)
        table = pa.concat_tables(rows[at[place] : at[place + 1]] for (_, rows), at in pieces)
        groups = table[key].combine_chunks().dictionary_encode().indices.to_numpy()
        # Sorting numbers is several times as fast as sorting by them.
        yield table.take(
            np.sort(groups * np.int64(len(table)) + np.arange(len(table))) % len(table)
        )


def whole_table(batches: Iterable[pa.RecordBatch]) -> pa.Table | None:
    """With each column in one piece, however long its texts; None if there are no rows."""
    if not (tables := [_copy(batch) for batch in batches if len(batch)]):
        return None
    names, columns = tables[0].column_names, pa.concat_tables(tables).columns
    del tables
    for position, column in enumerate(columns):
        is_too_long = column.type == pa.string() and column.nbytes >= _MAX_BYTES_OF_PLAIN_TEXT
        columns[position] = (
            column.cast(pa.large_string()) if is_too_long else column
        ).combine_chunks()
    return pa.table(columns, names)


def _plain(batch: pa.RecordBatch) -> pa.Table:
    return plain_table(pa.Table.from_batches([batch]))


def _copy(batch: pa.RecordBatch) -> pa.Table:
    """An engine's batch is freed only as a whole, and a copy column by column."""
    table = _plain(batch)
    return pa.table([pa.concat_arrays(one.chunks) for one in table.columns], schema=table.schema)


def _check_order(pieces: list[pa.Array]) -> None:
    keys = pa.chunked_array(pieces)
    if keys.null_count or pc.any(pc.greater(keys[:-1], keys[1:])).as_py():
        raise EngineError("The engine handed over rows that were not sorted into their groups.")
