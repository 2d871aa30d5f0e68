"""A frame's rows on their way to the driver: flat, in order, a partition at a time."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame

from matching.engines.grouping import plain_table
from matching.engines.kinds import is_embedded

_ROWS_OF_A_BATCH = 10_000
_NESTED = ("array", "map", "struct", "variant")
_NUMBERS = ("byte", "short", "integer", "long", "float", "double")
_CELLS = (*_NUMBERS, "decimal", "boolean", "date", "timestamp", "timestamp_ntz")


def flattened(frame: DataFrame, *, as_text: bool = False, local_time: bool = False) -> DataFrame:
    """Nested values as JSON, bytes as hexadecimal, and other unusual types as text.

    `as_text` leaves only numbers typed; `local_time` drops the session's time zone.
    """
    kept = _NUMBERS if as_text else _CELLS

    def flat(name: str, kind: str) -> str:
        if kind in _NESTED:
            return f"to_json({name})"
        if kind == "binary":
            return f"hex({name})"
        if kind == "timestamp" and local_time:
            return f"CAST({name} AS TIMESTAMP_NTZ)"
        return name if kind in kept else f"CAST({name} AS STRING)"

    columns = (flat(f"c{n}", field.dataType.typeName()) for n, field in enumerate(frame.schema))
    return _by_position(frame).selectExpr(*columns).toDF(*frame.columns)


def arrow_batches(frame: DataFrame) -> Iterator[pa.RecordBatch]:
    """The rows as Arrow batches with columns c0, c1 …

    Executors pack each batch into one value: far quicker to fetch than rows, and unlike
    `toArrow` it streams.
    """
    if is_embedded(frame.sparkSession):
        # Sail drops a sort that comes before a Python function, and runs in this process anyway.
        yield from plain_table(_by_position(frame).toArrow()).to_batches(_ROWS_OF_A_BATCH)
        return

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        for batch in batches:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
                writer.write_batch(batch)
            yield pa.RecordBatch.from_pydict({"packed": [sink.getvalue().to_pybytes()]})

    packed = _by_position(frame).mapInArrow(pack, "packed binary")
    for row in packed.toLocalIterator(prefetchPartitions=True):
        yield from pa.ipc.open_stream(pa.py_buffer(row.packed))


def _by_position(frame: DataFrame) -> DataFrame:
    return frame.toDF(*(f"c{n}" for n in range(len(frame.columns))))
