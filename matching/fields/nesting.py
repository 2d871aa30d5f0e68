"""Arrow's lists and maps, taken apart and put together again around other values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def is_list(kind: pa.DataType) -> bool:
    lists = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
    return isinstance(kind, lists) and not pa.types.is_map(kind)


def with_items(lists: pa.Array, items: pa.Array) -> pa.Array:
    """Lists of the same lengths, whose items are these in place of `lists.flatten()`."""
    return pa.ListArray.from_arrays(_offsets(lists), items)


def as_lists(maps: pa.Array) -> pa.Array:
    """Maps as lists of structs, each of a key and its value."""
    return maps.cast(pa.list_(pa.struct([maps.type.key_field, maps.type.item_field])))


def entries_of(maps: pa.Array) -> list[pa.Array]:
    """All the keys, and all the values."""
    return list(as_lists(maps).flatten().flatten())


def with_entries(maps: pa.Array, keys: pa.Array, values: pa.Array) -> pa.Array:
    """Maps of the same sizes, with these in place of `entries_of(maps)`."""
    return pa.MapArray.from_arrays(_offsets(as_lists(maps)), keys, values)


def _offsets(lists: pa.Array) -> pa.Array:
    """Where each list starts, or null for a null list; and then where the last one ends."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    is_null = np.append(lists.is_null().to_numpy(zero_copy_only=False), False)
    return pa.array(np.append(0, np.cumsum(lengths)), pa.int32(), mask=is_null)


def plain_type(kind: pa.DataType) -> pa.DataType:
    """Engines choose among Arrow's layouts for a text or a list; kernels see only the plain one."""
    if pa.types.is_large_string(kind) or str(kind) == "string_view":
        return pa.string()
    if pa.types.is_large_binary(kind) or str(kind) == "binary_view":
        return pa.binary()
    if pa.types.is_map(kind):
        return pa.map_(plain_type(kind.key_type), plain_type(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(plain_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, plain_type(field.type)) for field in kind])
    return kind


def plain_table(table: pa.Table) -> pa.Table:
    return table.cast(pa.schema((field.name, plain_type(field.type)) for field in table.schema))
