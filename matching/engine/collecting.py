"""A frame's rows on their way to the driver, as Arrow."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from matching.engine.base import engine_of
from matching.fields.nesting import plain_table


def collect(frame: DataFrame) -> pa.Table:
    """A frame that is known to be small."""
    return table_of(list(arrow_batches(frame)), to_arrow_schema(frame.schema))


def table_of(batches: list[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    if not batches:
        return schema.empty_table()
    return pa.Table.from_batches(batches).rename_columns(schema.names).cast(schema)


_ROWS_OF_A_BATCH = 10_000


def arrow_batches(frame: DataFrame) -> Iterator[pa.RecordBatch]:
    """The rows as Arrow batches with columns c0, c1 …

    Executors pack each batch into one value: far quicker to fetch than rows, and unlike
    `toArrow` it streams.
    """
    if not engine_of(frame.sparkSession).keeps_layout:
        # The order would be lost in `pack`. Such an engine runs in this process anyway.
        yield from plain_table(by_position(frame).toArrow()).to_batches(_ROWS_OF_A_BATCH)
        return

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        for batch in batches:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
                writer.write_batch(batch)
            yield pa.RecordBatch.from_pydict({"packed": [sink.getvalue().to_pybytes()]})

    packed = by_position(frame).mapInArrow(pack, "packed binary")
    for row in packed.toLocalIterator(prefetchPartitions=True):
        yield from pa.ipc.open_stream(pa.py_buffer(row.packed))


def by_position(frame: DataFrame) -> DataFrame:
    return frame.toDF(*(f"c{n}" for n in range(len(frame.columns))))
