"""A function of Arrow arrays as a column expression, on every engine."""

from collections.abc import Callable, Sequence

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from matching.fields.nesting import entries_of, plain_type, with_entries, with_items

TypedColumn = tuple[Column, T.DataType]

_HAS_ARROW_FUNCTIONS = hasattr(F, "arrow_udf")

# The types whose values every engine spells as Arrow does.
SPELLED_ALIKE = (T.StringType, T.IntegralType, T.BooleanType, T.DateType, T.NullType)


def call_on_arrays(
    function: Callable[..., pa.Array], returns: T.DataType, arguments: Sequence[TypedColumn]
) -> Column:
    """`function` is given one array for each argument, and returns an array of their length."""
    arguments = [_as_arrow_has_it(*argument) for argument in arguments]
    if not _HAS_ARROW_FUNCTIONS:
        return call_through_pandas(function, returns, arguments)

    def on_arrays(*arrays: pa.Array) -> pa.Array:
        return function(*(array.cast(plain_type(array.type)) for array in arrays))

    udf = F.arrow_udf(on_arrays, returns)  # type: ignore[call-overload]
    return udf(*(value for value, _ in arguments))


def call_through_pandas(
    function: Callable[..., pa.Array], returns: T.DataType, arguments: Sequence[TypedColumn]
) -> Column:
    """Before Spark 4.1 values pass through pandas, which rounds integers beside a null, and has no
    year 9999 and no null struct. So they travel as text, and a struct argument inside a list.
    """
    kinds = [kind for _, kind in arguments]
    is_struct = [isinstance(kind, T.StructType) for kind in kinds]
    types = [(to_arrow_type(_with_text(kind)), to_arrow_type(kind)) for kind in kinds]
    returned = to_arrow_type(_with_text(returns))

    def on_series(*series: pd.Series) -> pa.Array:
        arrays = []
        for values, in_list, (sent, kind) in zip(series, is_struct, types, strict=True):
            array = pa.array(values, pa.list_(sent) if in_list else sent, from_pandas=True)
            array = array.flatten() if in_list else array
            arrays.append(_from_text(array, kind))
        return function(*arrays).cast(returned)

    def to_series(*series: pd.Series) -> pd.Series:
        return on_series(*series).to_pandas(maps_as_pydicts="strict")

    def to_frame(*series: pd.Series) -> pd.DataFrame:
        table = pa.table(on_series(*series).flatten(), [one.name for one in returned])
        return table.to_pandas(maps_as_pydicts="strict")

    texts = [value.cast(_with_text(kind)) for value, kind in arguments]
    wrapped = (F.array(one) if wrap else one for one, wrap in zip(texts, is_struct, strict=True))
    on_pandas = to_frame if isinstance(returns, T.StructType) else to_series
    udf = F.pandas_udf(on_pandas, _with_text(returns))  # type: ignore[call-overload]
    return udf(*wrapped).cast(returns)


def _as_arrow_has_it(value: Column, kind: T.DataType) -> TypedColumn:
    """Intervals, variants and their like are Spark's own, so they come as Spark's text."""
    return (value, kind) if is_plain_data(kind) else (value.cast("string"), T.StringType())


def is_plain_data(kind: T.DataType) -> bool:
    if isinstance(kind, T.StructType):
        return all(is_plain_data(one.dataType) for one in kind)
    if isinstance(kind, T.MapType):
        return is_plain_data(kind.keyType) and is_plain_data(kind.valueType)
    if isinstance(kind, T.ArrayType):
        return is_plain_data(kind.elementType)
    others = (T.FractionalType, T.TimestampType, T.TimestampNTZType, T.BinaryType)
    return isinstance(kind, SPELLED_ALIKE + others)


def _with_text(kind: T.DataType) -> T.DataType:
    if isinstance(kind, T.StructType):
        return T.StructType([T.StructField(one.name, _with_text(one.dataType)) for one in kind])
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(_with_text(kind.elementType))
    if isinstance(kind, T.MapType):
        return T.MapType(_with_text(kind.keyType), _with_text(kind.valueType))
    return kind if isinstance(kind, T.BinaryType | T.ByteType) else T.StringType()


def _from_text(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    """Not by one cast, which would also read the empty texts that stand under a null struct."""
    if pa.types.is_struct(kind):
        members = [
            _from_text(own, one.type) for own, one in zip(texts.flatten(), kind, strict=True)
        ]
        return pa.StructArray.from_arrays(members, [one.name for one in kind], mask=texts.is_null())
    if pa.types.is_map(kind):
        return with_entries(
            texts, *map(_from_text, entries_of(texts), (kind.key_type, kind.item_type))
        )
    if pa.types.is_list(kind):
        return with_items(texts, _from_text(texts.flatten(), kind.value_type))
    if pa.types.is_timestamp(kind):  # Spark writes no offset.
        return texts.cast(pa.timestamp("us")).cast(kind)
    return texts if pa.types.is_null(kind) else texts.cast(kind)
