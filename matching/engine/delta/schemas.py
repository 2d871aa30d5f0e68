"""The columns of a Delta table: their comments, and their names in its files."""

import re
from typing import TypeVar, cast

from pyspark.sql import types as T

_NEEDS_MAPPING = re.compile(r"[ ,;{}()\n\t=]")
_PHYSICAL_NAME = "delta.columnMapping.physicalName"

Kind = TypeVar("Kind", bound=T.DataType)


def has_same_columns(one: T.StructType, other: T.StructType) -> bool:
    return one.simpleString() == other.simpleString()


def with_comments(schema: T.StructType, stored: T.StructType) -> T.StructType:
    """With no other metadata than the comments on the stored columns of the same names."""
    comments = {one.name: one.metadata.get("comment") for one in stored}
    fields = []
    for one in schema:
        comment = comments.get(one.name)
        fields.append(
            T.StructField(one.name, one.dataType, True, {"comment": comment} if comment else {})
        )
    return T.StructType(fields)


def needs_mapping(kind: T.DataType) -> bool:
    if isinstance(kind, T.StructType):
        return any(_NEEDS_MAPPING.search(one.name) or needs_mapping(one.dataType) for one in kind)
    if isinstance(kind, T.MapType):
        return needs_mapping(kind.keyType) or needs_mapping(kind.valueType)
    return isinstance(kind, T.ArrayType) and needs_mapping(kind.elementType)


def renamed(kind: Kind, physical: bool) -> Kind:
    """With no metadata, and with the names that the files have if `physical`."""
    found: T.DataType = kind
    if isinstance(kind, T.StructType):
        names = ((physical and one.metadata.get(_PHYSICAL_NAME)) or one.name for one in kind)
        kinds = (renamed(one.dataType, physical) for one in kind)
        found = T.StructType(list(map(T.StructField, names, kinds)))
    elif isinstance(kind, T.MapType):
        found = T.MapType(renamed(kind.keyType, physical), renamed(kind.valueType, physical))
    elif isinstance(kind, T.ArrayType):
        found = T.ArrayType(renamed(kind.elementType, physical))
    return cast(Kind, found)
