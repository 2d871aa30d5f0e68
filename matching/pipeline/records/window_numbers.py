"""The index knows a window by a number: a hash of its pass and its key.

Two keys with one number would only add pairs to compare. The few readers that want a key as text
work it out again from the record's standard values.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import window_column


def numbered(keys: str, position: int, several: bool = False) -> Column:
    """In: the SQL of a pass's key, or of its list of keys."""
    if several:
        return F.expr(f"transform({keys}, key -> xxhash64({position}, key))")
    return F.expr(f"if({keys} IS NULL, NULL, xxhash64({position}, {keys}))")


def window_numbers(records: DataFrame, position: int) -> Column:
    """Format 1 stored the keys themselves."""
    name = window_column(position)
    if "string" in records.schema[name].dataType.simpleString():
        return numbered(name, position, has_several(records, position))
    return F.col(name)


def has_several(records: DataFrame, position: int) -> bool:
    return isinstance(records.schema[window_column(position)].dataType, T.ArrayType)
