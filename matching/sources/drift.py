"""One type for values whose types differ, and values brought to it: for sources and for nights.

Numbers widen, a date becomes a timestamp, structs gain each other's fields, and a single value
beside lists becomes a list of one. What has nothing else in common becomes text.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.errors import MatchlakeError
from matching.fields.nesting import entries_of, is_list, with_entries, with_items
from matching.fields.value_text import to_text
from matching.policy.mapping import name_key

_MAX_DECIMAL_DIGITS = 38
_DIGITS_OF_INTEGERS = {8: 3, 16: 5, 32: 10, 64: 20}


def common_type(types: Iterable[pa.DataType], exact: bool = False) -> pa.DataType:
    """With `exact`, doubles and other numbers have only text in common, so nothing is rounded."""
    kinds = [kind for kind in dict.fromkeys(types) if not pa.types.is_null(kind)]
    if not kinds:
        return pa.null()
    if any(map(is_list, kinds)):
        items = (kind.value_type if is_list(kind) else kind for kind in kinds)
        return pa.list_(common_type(items, exact))
    if all(map(pa.types.is_struct, kinds)):
        return pa.struct(common_fields(kinds, exact))
    if all(map(pa.types.is_map, kinds)):
        keys = common_type((kind.key_type for kind in kinds), exact=True)
        return pa.map_(keys, common_type((kind.item_type for kind in kinds), exact))
    if len(kinds) == 1:
        return kinds[0]
    if all(map(_is_number, kinds)):
        return _common_number(kinds, exact)
    if all(pa.types.is_timestamp(kind) or pa.types.is_date(kind) for kind in kinds):
        return pa.timestamp("us", "UTC" if any(getattr(k, "tz", None) for k in kinds) else None)
    return pa.string()


def common_fields(groups: Iterable[Iterable[pa.Field]], exact: bool = False) -> list[pa.Field]:
    """The fields of all these structs or schemas, spelled and ordered as they are first seen."""
    found: dict[str, list[pa.Field]] = {}
    for group in groups:
        seen = set()
        for field in group:
            if (key := name_key(field.name)) in seen:
                raise MatchlakeError(f'Two columns or fields are named "{key}". Rename one.')
            seen.add(key)
            found.setdefault(key, []).append(field)
    return [
        pa.field(same[0].name, common_type((field.type for field in same), exact))
        for same in found.values()
    ]


def storable(kind: pa.DataType) -> pa.DataType:
    """A type that a table can have: where no value has shown what it is, text."""
    if pa.types.is_struct(kind) and kind.num_fields:
        return pa.struct([(field.name, storable(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(storable(kind.key_type), storable(kind.item_type))
    if is_list(kind):
        return pa.list_(storable(kind.value_type))
    return pa.string() if pa.types.is_null(kind) or pa.types.is_struct(kind) else kind


def convert(values: pa.Array, target: pa.DataType) -> pa.Array:
    """`target` is the common type of the values' own and some others."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return convert(values.dictionary, target).take(values.indices)
    if kind == target:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), target)
    if pa.types.is_string(target):
        return to_text(values)
    if is_list(target):
        lists = values if is_list(kind) else _lists_of_one(values)
        return with_items(lists, convert(lists.flatten(), target.value_type))
    if pa.types.is_struct(target):
        members = _members(list(kind), values.flatten(), list(target), len(values))
        return pa.StructArray.from_arrays(members, fields=list(target), mask=values.is_null())
    if pa.types.is_map(target):
        keys, items = entries_of(values)
        return with_entries(
            values, convert(keys, target.key_type), convert(items, target.item_type)
        )
    if pa.types.is_float64(target):
        return _doubles(values)
    return values.cast(target, safe=not pa.types.is_timestamp(target))


def would_round(values: pa.Array, target: pa.DataType) -> bool:
    try:
        convert(values, target)
    except MatchlakeError:
        return True
    return False


def convert_batch(batch: pa.RecordBatch, target: pa.Schema) -> pa.RecordBatch:
    columns = _members(list(batch.schema), batch.columns, list(target), len(batch))
    return pa.RecordBatch.from_arrays(columns, schema=target)


def becomes_text(kind: pa.DataType, target: pa.DataType) -> bool:
    """Whether a value that is no text, such as a number or a struct, would be one in `target`."""
    after = leaves(target)
    return any(
        path not in after or (after[path] == pa.string() and leaf not in (pa.string(), pa.null()))
        for path, leaf in leaves(kind).items()
        if path or leaf != pa.null()
    )


def leaves(kind: pa.DataType, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], pa.DataType]:
    """The types of the single values inside a type, by the names that lead to them."""
    if pa.types.is_struct(kind):
        inner = (leaves(field.type, (*path, name_key(field.name))) for field in kind)
        return {name: leaf for found in inner for name, leaf in found.items()}
    if pa.types.is_map(kind):
        return leaves(kind.item_type, path)
    return leaves(kind.value_type, path) if is_list(kind) else {path: kind}


def _members(
    fields: Sequence[pa.Field], arrays: Sequence[pa.Array], wanted: Sequence[pa.Field], rows: int
) -> list[pa.Array]:
    own = {name_key(field.name): array for field, array in zip(fields, arrays, strict=True)}
    return [convert(own.get(name_key(field.name), pa.nulls(rows)), field.type) for field in wanted]


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _common_number(kinds: list[pa.DataType], exact: bool) -> pa.DataType:
    if all(map(pa.types.is_integer, kinds)):
        return max(kinds, key=lambda kind: kind.bit_width)
    if any(map(pa.types.is_floating, kinds)):
        return pa.string() if exact else pa.float64()
    decimals = [
        kind if pa.types.is_decimal(kind) else pa.decimal128(_DIGITS_OF_INTEGERS[kind.bit_width], 0)
        for kind in kinds
    ]
    scale = max(kind.scale for kind in decimals)
    digits = scale + max(kind.precision - kind.scale for kind in decimals)
    return pa.decimal128(digits, scale) if digits <= _MAX_DECIMAL_DIGITS else pa.string()


def _doubles(numbers: pa.Array) -> pa.Array:
    """By way of text, so that the float 1.1 becomes the double 1.1."""
    doubles = numbers.cast(pa.string()).cast(pa.float64())
    if not pa.types.is_floating(numbers.type):
        differs = pc.not_equal(to_text(doubles), to_text(numbers))
        before, after = (to_text(one.filter(differs)).to_pylist() for one in (numbers, doubles))
        if list(map(Decimal, before)) != list(map(Decimal, after)):
            raise MatchlakeError(
                "A column holds fractions beside numbers that are too long for a double, which "
                "would be rounded. Cast it to text in every source."
            )
    return doubles


def _lists_of_one(values: pa.Array) -> pa.Array:
    offsets = pa.array(np.arange(len(values) + 1), pa.int32())
    return pa.ListArray.from_arrays(offsets, values, mask=values.is_null())
