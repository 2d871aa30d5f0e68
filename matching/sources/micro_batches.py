"""The batches of a stream: how to know one again, and which row of a record stands."""

from hashlib import sha256

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import PREFIX
from matching.engine.sql import as_text, column, find_column
from matching.errors import MatchlakeError, suggest
from matching.sources.intake import Input

_COPY = f"{PREFIX}copy"
_ORDERED_TYPES = (T.NumericType, T.DateType, T.TimestampType, T.TimestampNTZType)


def batch_mark(batch: DataFrame, batch_id: int, source: str | None) -> str | None:
    """Equal for a batch and its replay; None if it has no rows.

    The number alone will not do: each stream, and each new checkpoint, counts from 0.
    """
    digest = F.conv(F.substring(_row_digest(batch), 1, 14), 16, 10).cast("decimal(38, 0)")
    rows, total = batch.select(F.count("*"), F.sum(digest)).collect()[0]
    return sha256(f"{source}:{batch_id}:{rows}:{total}".encode()).hexdigest()[:24] if rows else None


def in_sequence(batch: DataFrame, sequence: str | None) -> DataFrame:
    """Without repeated rows. With `sequence` it is a change feed, so a record's last row stands."""
    digested = batch.withColumn(_COPY, _row_digest(batch))
    copy = F.row_number().over(Window.partitionBy(_COPY).orderBy(_COPY))
    rows = digested.withColumn(_COPY, copy).where(F.col(_COPY) == 1).drop(_COPY)
    if sequence is None:
        return rows
    if Input(batch, "").is_change_feed:
        raise MatchlakeError("A change feed has its own order. Leave `sequence` out.")
    if not (name := find_column(batch, sequence)):
        raise MatchlakeError(
            f'The stream has no column "{sequence}". {suggest(sequence, batch.columns)}'
        )
    if not isinstance(batch.schema[name].dataType, _ORDERED_TYPES):
        raise MatchlakeError(
            f'The sequence "{name}" must hold numbers, dates or times. Cast it in the stream.'
        )
    return rows.withColumns({"_change_type": F.lit("insert"), "_commit_version": column(name)})


def _row_digest(batch: DataFrame) -> Column:
    """Each text goes with its length, so no two rows give the same string."""
    texts = (as_text(column(field.name), field.dataType) for field in batch.schema)
    parts = (F.concat_ws(":", F.length(text).cast("string"), text) for text in texts)
    return F.sha2(F.concat_ws(",", *parts), 256)
