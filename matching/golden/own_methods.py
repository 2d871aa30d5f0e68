"""A user's function as a merge method: one call for each cluster."""

import json
from datetime import date, datetime, timezone
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from dateutil.parser import isoparse

from matching.errors import MatchlakeError
from matching.golden.members import Members, starts_of_runs
from matching.golden.methods import Choice, Method
from matching.golden.recipe import Step


def _choose(members: Members, step: Step) -> list[Choice]:
    return [Choice(np.arange(len(members.cluster)), lambda kind: _results(members, step, kind))]


def _results(members: Members, step: Step, kind: pa.DataType) -> pa.Array:
    assert step.own_method
    function, rows = step.own_method.function, members.in_order(step.order)
    arguments = _arguments(members, step, rows)
    starts = np.flatnonzero(starts_of_runs(members.cluster[rows]))
    results = [function(arguments[start:end]) for start, end in pairwise([*starts, len(rows)])]
    try:
        return pa.array([_for_arrow(result, kind) for result in results], kind)
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        raise MatchlakeError(
            f'The function "{function.name}" must return a value of type '
            f"{step.own_method.result_type}."
        ) from None


def _arguments(members: Members, step: Step, rows: np.ndarray) -> list[dict[str, Any]]:
    own = step.own_method
    assert own

    def listed(values: pa.Array) -> list[Any]:
        found: list[Any] = values.take(rows).to_pylist()
        if pa.types.is_nested(values.type) or pa.types.is_timestamp(values.type):
            return [_for_python(value, values.type) for value in found]
        return found

    contents = zip(*(listed(members[column]) for column in own.record.values()), strict=True)
    return [
        {
            "value": None if blank else value,
            "source": source,
            "record_id": record_id,
            "updated_at": updated_at,
            "record": dict(zip(own.record, record, strict=True)),
        }
        for blank, value, source, record_id, updated_at, record in zip(
            members.flags(step.operand.blank)[rows],
            listed(members[step.operand.value]),
            listed(members.sources),
            listed(members.record_ids),
            listed(members[own.updated_at]) if own.updated_at else [None] * len(rows),
            contents,
            strict=True,
        )
    ]


def _for_python(value: Any, kind: pa.DataType) -> Any:
    """As Spark's own rows hold it: a map is a dict, and an instant is a local time."""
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
    """Raises at a value of another type, which Arrow might bend into this one without a word."""
    value = _plain(value)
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


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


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


OWN_METHOD = Method(_choose, (), ("value", "blank"))
