"""One Parquet file, with the frame's own types."""

from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from matching.engine.collecting import arrow_batches

_BATCHES_PER_ROW_GROUP = 10


def write_parquet(frame: DataFrame, stream: IO[bytes]) -> None:
    schema = to_arrow_schema(frame.schema.toNullable())
    batches = arrow_batches(frame)
    with pq.ParquetWriter(stream, schema) as writer:
        while group := list(islice(batches, _BATCHES_PER_ROW_GROUP)):
            table = pa.Table.from_batches(group).rename_columns(schema.names)
            writer.write_table(table.cast(schema))
