"""A table in memory as a DataFrame, whatever the session's time zone and Arrow settings."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from matching.errors import MatchlakeError
from matching.sources.arrow_types import readable_type, spark_schema
from matching.sources.drift import common_type, convert, convert_batch, would_round

_ROWS_OF_A_BATCH = 20_000
_KNOWN_TO_ARROW = (str, bytes, int, float, Decimal, dt.date, np.number, np.bool_, np.datetime64)


def frame_in_memory(spark: SparkSession, records: Any, label: str = "The input") -> DataFrame:
    if isinstance(records, pd.DataFrame):
        names, columns = records.columns, [_array_of_series(one) for _, one in records.items()]
    else:
        table = _arrow_table(records, label)
        names, columns = table.column_names, table.columns
    numbered = pa.table(columns, [f"column_{n}" for n in range(1, len(columns) + 1)])
    return frame_of_table(spark, numbered).toDF(*map(str, names))


def _arrow_table(records: Any, label: str) -> pa.Table:
    if hasattr(type(records), "__arrow_c_stream__"):
        with suppress(pa.ArrowInvalid):  # It is one column, not a table.
            return pa.table(records)
    raise MatchlakeError(
        f"{label} is of the type {type(records).__name__}. Give a location, or a table of Spark, "
        "pandas, Arrow or Polars; collect a lazy one first."
    )


def frame_of_table(spark: SparkSession, table: pa.Table) -> DataFrame:
    """The batches travel as bytes, so that no setting of the session has a say in the values."""

    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for packed in batch["packed"]:
                yield from pa.ipc.open_stream(packed.as_buffer())

    if not table.num_columns:
        return spark.range(0).select()
    schema = pa.schema((field.name, readable_type(field.type)) for field in table.schema)
    declared = spark_schema(schema)
    rows = [(_packed(convert_batch(one, schema)),) for one in table.to_batches(_ROWS_OF_A_BATCH)]
    return spark.createDataFrame(rows, "packed binary").mapInArrow(unpack, declared)


def array_of(values: Sequence[Any]) -> pa.Array:
    """Python's values, of any mix of types, in their common type. NaN and its like are null."""
    positions = defaultdict(list)
    for position, value in enumerate(values):
        positions[_kind_of(value)].append(position)
    parts = [_array_of_kind(kind, [values[n] for n in own]) for kind, own in positions.items()]
    if not parts:
        return pa.nulls(0)
    types = [readable_type(part.type) for part in parts]
    target = common_type(types, exact=any(would_round(one, common_type(types)) for one in parts))
    parts = [convert(part, target) for part in parts]
    return pa.concat_arrays(parts).take(np.argsort(np.concatenate(list(positions.values()))))


def _array_of_series(series: pd.Series) -> pa.Array | pa.ChunkedArray:
    if series.isna().all():
        return pa.nulls(len(series))
    if isinstance(series.dtype, pd.CategoricalDtype | pd.SparseDtype | pd.PeriodDtype):
        series = series.astype(object)
    if series.dtype == object and pd.api.types.infer_dtype(series.dropna()) != "string":
        return array_of(series.tolist())
    return pa.array(series, from_pandas=True)


def _kind_of(value: Any) -> Any:
    if isinstance(value, list | tuple | set | np.ndarray):
        return list
    if isinstance(value, dict):
        return dict
    if pd.isna(value) is True:
        return None
    # Arrow would take every time to have the zone, or no zone, of the first.
    return (type(value), value.tzinfo is None) if isinstance(value, dt.datetime) else type(value)


def _array_of_kind(kind: Any, values: list[Any]) -> pa.Array:
    if kind is None:
        return pa.nulls(len(values))
    if kind is list:
        lists = [sorted(one, key=repr) if isinstance(one, set) else one for one in values]
        offsets = pa.array(np.cumsum([0, *map(len, lists)]), pa.int32())
        return pa.ListArray.from_arrays(offsets, array_of([item for one in lists for item in one]))
    if kind is dict:
        keys = sorted({key for one in values for key in one}, key=str)
        members = [array_of([one.get(key) for one in values]) for key in keys]
        if not members:
            return pa.nulls(len(values))
        return pa.StructArray.from_arrays(members, list(map(str, keys)))
    if isinstance(values[0], _KNOWN_TO_ARROW):
        with suppress(OverflowError, pa.ArrowException):
            return pa.array(values)
    return pa.array(list(map(str, values)))


def _packed(batch: pa.RecordBatch) -> bytes:
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())
