"""A value of any type as text: the one rule for fields, ids, digests and pages.

Engines each spell doubles, times and nested values in their own way, so none of them is asked.
"""

import base64
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.nesting import as_lists, entries_of, is_list, with_items

# Fractions between these are written in full, and others with an exponent, as Spark does.
_MIN_PLAIN, _MAX_PLAIN = 1e-3, 1e7
_MAX_WHOLE = 1e18


def to_text(values: pa.Array) -> pa.Array:
    """Values as a person would write them: 123.0 is 123, NaN is no value, and times are in UTC.

    Nested values are JSON, with a map's entries in the order of their keys.
    """
    kind = values.type
    if kind == pa.string():
        return values
    if pa.types.is_dictionary(kind):
        return to_text(values.dictionary_decode())
    if pa.types.is_floating(kind):
        return _numbers(values)
    if pa.types.is_decimal(kind):
        return _without_trailing_zeros(_decimals(values)) if kind.scale > 0 else _decimals(values)
    if pa.types.is_timestamp(kind):
        return _without_trailing_zeros(_in_microseconds(values))
    if _is_binary(kind):
        return _each(values, lambda data: data.hex().upper())
    if pa.types.is_nested(kind):
        return _json(values)
    return values.cast(pa.string())


def _numbers(values: pa.Array) -> pa.Array:
    exact = values.cast(pa.float64())
    is_whole = pc.and_(pc.equal(exact, pc.floor(exact)), pc.less(pc.abs(exact), _MAX_WHOLE))
    wholes = pc.if_else(is_whole, exact, None).cast(pa.int64(), safe=False).cast(pa.string())
    others = pc.if_else(pc.or_(is_whole, pc.is_nan(exact)), None, values)
    return pc.coalesce(wholes, _fractions(others))


def _fractions(values: pa.Array) -> pa.Array:
    """The fewest digits that tell a number from its neighbours, always with a point."""
    exact = values.cast(pa.float64())
    size = pc.abs(exact)
    is_plain = pc.and_(pc.greater_equal(size, _MIN_PLAIN), pc.less(size, _MAX_PLAIN))
    is_other = pc.invert(pc.or_(is_plain, pc.equal(exact, 0))).fill_null(False)
    plain = values.cast(pa.string())
    plain = pc.if_else(pc.equal(exact, pc.floor(exact)), _joined(plain, ".0"), plain)
    others = values.filter(is_other).to_numpy(zero_copy_only=False)
    spelled = pa.array(map(_with_exponent, others), pa.string(), size=len(others))
    return pc.replace_with_mask(plain, is_other, spelled)


def _with_exponent(number: np.floating) -> str:
    if not np.isfinite(number):
        return json.dumps(float(number))
    digits, _, exponent = np.format_float_scientific(number, trim="0").partition("e")
    return f"{digits}E{int(exponent)}"


def _decimals(values: pa.Array) -> pa.Array:
    texts = values.cast(pa.string())
    is_other = pc.match_substring(texts, "E").fill_null(False)
    return pc.replace_with_mask(texts, is_other, _each(values.filter(is_other), "{:f}".format))


def _in_microseconds(times: pa.Array) -> pa.Array:
    return times.cast(pa.timestamp("us"), safe=False).cast(pa.string())


def _without_trailing_zeros(texts: pa.Array) -> pa.Array:
    """For texts that all have a point."""
    return pc.utf8_rtrim(pc.utf8_rtrim(texts, "0"), ".")


def _json(values: pa.Array) -> pa.Array:
    kind = values.type
    if pa.types.is_struct(kind):
        return _json_objects(values)
    if pa.types.is_map(kind):
        return _json_maps(values)
    if is_list(kind):
        items = _json(values.flatten()).fill_null("null")
        return _joined("[", pc.binary_join(with_items(values, items), ","), "]")
    if pa.types.is_floating(kind):
        return pc.replace_substring_regex(_fractions(values), "^(NaN|-?Infinity)$", r'"\1"')
    if pa.types.is_decimal(kind):
        return _decimals(values)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return to_text(values)
    if pa.types.is_timestamp(kind):
        times = pc.replace_substring_regex(_in_microseconds(values), "000$", "")
        return _joined('"', pc.replace_substring(times, " ", "T"), 'Z"' if kind.tz else '"')
    if _is_binary(kind):
        return _quoted(_each(values, lambda data: base64.b64encode(data).decode()))
    return _quoted(to_text(values))


def _json_objects(structs: pa.Array) -> pa.Array:
    """Null fields are left out, so that a new field changes only the values that fill it."""
    members = [
        _joined(f",{json.dumps(field.name, ensure_ascii=False)}:", _json(values)).fill_null("")
        for field, values in zip(structs.type, structs.flatten(), strict=True)
    ]
    inside = _joined(pc.if_else(structs.is_valid(), "", None), *members)
    return _joined("{", pc.utf8_ltrim(inside, ","), "}")


def _json_maps(maps: pa.Array) -> pa.Array:
    keys, values = entries_of(maps)
    members = _joined(_quoted(to_text(keys)), ":", _json(values).fill_null("null"))
    rows = with_items(as_lists(maps), members)
    order = pc.sort_indices(
        pa.table({"row": pc.list_parent_indices(rows), "key": to_text(keys)}),
        [("row", "ascending"), ("key", "ascending")],
    )
    return _joined("{", pc.binary_join(with_items(rows, members.take(order)), ","), "}")


def _quoted(texts: pa.Array) -> pa.Array:
    needs_escapes = pc.match_substring_regex(texts, r'["\\\x00-\x1f]').fill_null(False)
    escaped = _each(texts.filter(needs_escapes), lambda text: json.dumps(text, ensure_ascii=False))
    return pc.replace_with_mask(_joined('"', texts, '"'), needs_escapes, escaped)


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _each(values: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    return pa.array([v if v is None else spell(v) for v in values.to_pylist()], pa.string())


def _is_binary(kind: pa.DataType) -> bool:
    return "binary" in str(kind) and not pa.types.is_nested(kind)
