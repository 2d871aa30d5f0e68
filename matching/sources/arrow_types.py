"""Spark's types as Arrow's, and back."""

from functools import partial

import pyarrow as pa
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type

from matching.engine.arrow_calls import is_plain_data
from matching.errors import MatchlakeError
from matching.fields.nesting import is_list

MAX_NESTING = 20
_MAX_DECIMAL_DIGITS = 38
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
    if pa.types.is_decimal(kind) and kind.precision <= _MAX_DECIMAL_DIGITS:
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
    return check_nesting(from_arrow_schema(schema, prefer_timestamp_ntz=True))


def check_nesting(schema: T.StructType) -> T.StructType:
    """Arrow and Spark Connect each fail, with no useful message, somewhere past 30 levels."""
    for field in schema:
        if (depth := _depth(field.dataType)) > MAX_NESTING:
            raise MatchlakeError(
                f'The column "{field.name}" is nested {depth} levels deep, and the limit is '
                f"{MAX_NESTING}. Flatten it, or leave it out."
            )
    return schema


def _depth(kind: T.DataType) -> int:
    if isinstance(kind, T.StructType):
        return 1 + max((_depth(one.dataType) for one in kind), default=0)
    if isinstance(kind, T.MapType):
        return 1 + max(_depth(kind.keyType), _depth(kind.valueType))
    return 1 + _depth(kind.elementType) if isinstance(kind, T.ArrayType) else 0
