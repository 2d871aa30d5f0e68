"""The values of live writes, which the log holds as JSON, in the types of the stored columns."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from matching.fields.nesting import with_items

# What Arrow raises for a value that a type cannot hold.
DOES_NOT_FIT = (ValueError, TypeError, OverflowError, pa.ArrowException)


def typed(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """In: texts, lists of texts, or objects for a struct. A time with no offset is in UTC."""
    if pa.types.is_list(kind) and not pa.types.is_nested(kind.value_type):
        lists = [[one] if isinstance(one, str) else one for one in values]
        texts = pa.array(lists, pa.list_(pa.string()))
        return with_items(texts, typed(texts.flatten().to_pylist(), kind.value_type))
    if pa.types.is_nested(kind):
        return pa.array(values, kind)
    if pa.types.is_timestamp(kind):
        return pa.array([_time(one) for one in values], pa.int64()).cast(kind)
    return pa.array(values, pa.string()).cast(kind)


def _time(text: str | None) -> int | None:
    """In microseconds."""
    scalar = pa.scalar(text, pa.string())
    with suppress(pa.ArrowInvalid):
        return scalar.cast(pa.timestamp("us", "UTC")).value
    return scalar.cast(pa.timestamp("us")).value
