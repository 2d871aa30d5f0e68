"""Frames whose columns differ, brought to one schema: by one rule for sources and for nights."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import PREFIX
from matching.engines.sql import as_text, column, null, user_columns


def align(frames: Sequence[DataFrame]) -> list[DataFrame]:
    """Gives frames the same user columns, spelled as first seen, in types that hold every value."""
    kinds: dict[str, tuple[str, list[T.DataType]]] = {}
    for frame in frames:
        for name in user_columns(frame):
            found = kinds.setdefault(name.strip().casefold(), (name, []))
            found[1].append(frame.schema[name].dataType)
    targets = {name: common_type(types) for name, types in kinds.values()}
    return [_conform(frame, targets) for frame in frames]


def common_type(types: list[T.DataType]) -> T.DataType:
    known = {kind.simpleString(): kind for kind in types if not isinstance(kind, T.NullType)}
    kinds = list(known.values())
    if len(kinds) == 1:
        return kinds[0]
    if kinds and all(isinstance(kind, T.IntegralType) for kind in kinds):
        return T.LongType()
    if any(isinstance(kind, T.ArrayType) for kind in kinds):
        return T.ArrayType(T.StringType())
    return T.StringType()


def _conform(frame: DataFrame, targets: dict[str, T.DataType]) -> DataFrame:
    present = {name.strip().casefold(): name for name in user_columns(frame)}
    values = []
    for name, target in targets.items():
        own = present.get(name.strip().casefold())
        value = convert(column(own), frame.schema[own].dataType, target) if own else null(target)
        # Spark's reasoning about a caller's filter doubles with each alias of a column it names.
        is_as_wanted = own == name and frame.schema[own].dataType == target
        values.append(value if is_as_wanted else value.alias(name))
    return frame.select(*values, *(name for name in frame.columns if name.startswith(PREFIX)))


def convert(value: Column, kind: T.DataType, target: T.DataType) -> Column:
    if kind.simpleString() == target.simpleString():
        return value
    if isinstance(kind, T.NullType) or isinstance(target, T.LongType):
        return value.cast(target)
    if isinstance(target, T.StringType):
        return as_text(value, kind)
    if isinstance(kind, T.ArrayType):
        return F.transform(value, lambda item: as_text(item, kind.elementType))
    return F.when(value.isNotNull(), F.array(as_text(value, kind)))
