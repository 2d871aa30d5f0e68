"""A record's digest, by which a night knows a record that has not changed."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.engine.sql import as_text, column, user_columns


def digest(frame: DataFrame) -> Column:
    """Nulls leave the hash as it is, so a new column changes only the records that fill it."""
    parts = []
    for name in sorted(user_columns(frame), key=str.casefold):
        value, kind = column(name), frame.schema[name].dataType
        parts += [F.when(_has_text(value, kind), name.casefold()), *_hashed(value, kind)]
    return F.xxhash64(*parts)


def _has_text(value: Column, kind: T.DataType) -> Column:
    """Asked of the text itself, Sail would have Python spell each value twice."""
    is_float = isinstance(kind, T.FloatType | T.DoubleType)
    return value.isNotNull() & ~F.isnan(value) if is_float else value.isNotNull()


def _hashed(value: Column, kind: T.DataType) -> list[Column]:
    """A list of texts needs no trip to Python. Its hash tells where each ends, but skips nulls."""
    if isinstance(kind, T.ArrayType) and kind.elementType == T.StringType():
        return [value, F.transform(value, lambda item: item.isNull().cast("int"))]
    return [as_text(value, kind)]
