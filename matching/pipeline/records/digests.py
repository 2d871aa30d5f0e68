"""A record's digest, by which a night knows a record that has not changed."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.engine.sql import as_text, column, user_columns


def digest(frame: DataFrame) -> Column:
    """Nulls leave the hash as it is, so a new column changes only the records that fill it."""
    parts = []
    for name in sorted(user_columns(frame), key=str.casefold):
        text = as_text(column(name), frame.schema[name].dataType)
        parts += [F.when(text.isNotNull(), name.casefold()), text]
    return F.xxhash64(*parts)
