"""Values on their way between Arrow columns and users' Python."""

import json
from datetime import date, datetime, timezone
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from dateutil.parser import isoparse

# What `to_arrow` raises at a value that does not fit its type.
MISFITS = (ArithmeticError, AttributeError, TypeError, ValueError)


def to_python(values: pa.Array) -> list[Any]:
    """As Spark's own rows hold them: a map is a dict, and an instant is a local time."""
    found: list[Any] = values.to_pylist()
    if pa.types.is_nested(values.type) or pa.types.is_timestamp(values.type):
        return [_for_python(value, values.type) for value in found]
    return found


def to_arrow(values: list[Any], kind: pa.DataType) -> pa.Array:
    """Refuses a value of another type, which Arrow might bend into this one without a word."""
    return pa.array([_for_arrow(value, kind) for value in values], kind)


def _for_python(value: Any, kind: pa.DataType) -> Any:
    if value is None:
        return None
    if pa.types.is_timestamp(kind) and kind.tz:
        return value.astimezone(timezone.utc).astimezone().replace(tzinfo=None)
    if pa.types.is_map(kind):
        return {key: _for_python(item, kind.item_type) for key, item in value}
    if pa.types.is_list(kind):
        return [_for_python(item, kind.value_type) for item in value]
    if pa.types.is_struct(kind):
        return {field.name: _for_python(value[field.name], field.type) for field in kind}
    return value


def _for_arrow(value: Any, kind: pa.DataType) -> Any:
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if value is None:
        return None
    if pa.types.is_string(kind):
        if isinstance(value, bool | list | tuple | dict):
            return json.dumps(value, default=str, ensure_ascii=False, separators=(",", ":"))
        return str(value)
    if pa.types.is_decimal(kind):
        unit = Decimal(1).scaleb(-kind.scale)
        return Decimal(str(value)).quantize(unit, ROUND_HALF_UP, Context(kind.precision))
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return _moment(value, kind)
    if pa.types.is_map(kind):
        return [(key, _for_arrow(item, kind.item_type)) for key, item in value.items()]
    if pa.types.is_struct(kind):
        return {field.name: _for_arrow(value.get(field.name), field.type) for field in kind}
    if pa.types.is_list(kind) and isinstance(value, list | tuple):
        return [_for_arrow(item, kind.value_type) for item in value]
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    if is_number and type(value) is int:
        return value
    if pa.types.is_floating(kind) and isinstance(value, float | Decimal):
        return float(value)
    if is_number or pa.types.is_list(kind) or isinstance(value, str):
        raise TypeError
    return value


def _moment(value: Any, kind: pa.DataType) -> date:
    moment: datetime = isoparse(value if isinstance(value, str) else value.isoformat())
    if pa.types.is_date(kind):
        return moment.date()
    if not kind.tz:
        return moment.replace(tzinfo=None)
    # A datetime with no zone is local, as those that the function is given are.
    if moment.tzinfo or isinstance(value, datetime):
        return moment.astimezone(timezone.utc)
    return moment.replace(tzinfo=timezone.utc)
