"""Spark's types as Arrow's, and back."""

from functools import partial

import pyarrow as pa
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type

from matching.engines.arrow_calls import is_plain_data
from matching.fields.nesting import is_list

_MOST_DECIMAL_DIGITS = 38
_AS_SIGNED = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20, 0)}


def readable_type(kind: pa.DataType, unit_of_instants: str | None = None) -> pa.DataType:
    """The nearest type that Spark has, with every part of it nullable; text if there is none.

    Times in `unit_of_instants` are in UTC, though their type names no zone.
    """
    inner = partial(readable_type, unit_of_instants=unit_of_instants)
    if pa.types.is_dictionary(kind):
        return inner(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, inner(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_type), inner(kind.item_type))
    if is_list(kind):
        return pa.list_(inner(kind.value_type))
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", "UTC" if kind.tz or kind.unit == unit_of_instants else None)
    if pa.types.is_date(kind):
        return pa.date32()
    if pa.types.is_unsigned_integer(kind):
        return _AS_SIGNED[kind.bit_width]
    if pa.types.is_floating(kind):
        return kind if pa.types.is_float64(kind) else pa.float32()
    if pa.types.is_decimal(kind) and kind.precision <= _MOST_DECIMAL_DIGITS:
        return pa.decimal128(kind.precision, kind.scale)
    if "binary" in str(kind):
        return pa.binary()
    is_kept = pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind)
    return kind if is_kept else pa.string()


def arrow_type(kind: T.DataType) -> pa.DataType:
    """The type in which a kernel sees a column."""
    return readable_type(to_arrow_type(kind)) if is_plain_data(kind) else pa.string()


def spark_type(kind: pa.DataType) -> T.DataType:
    return spark_schema(pa.schema([("value", kind)]))[0].dataType


def spark_schema(schema: pa.Schema) -> T.StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)
