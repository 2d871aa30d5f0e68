"""Stewards' own golden values: how they are written down, and how they replace a rule's."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import RECORD
from matching.golden import restrictions
from matching.golden.members import Members
from matching.golden.python_values import MISFITS, to_arrow
from matching.golden.recipe import ColumnOverrides, GoldenColumn

LABEL = "override"

_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)


@dataclass(frozen=True)
class Override:
    """A decision's value for the cluster of one record, as text; None makes it blank.

    `seen` has the values that the cluster's records held in the column at the time.
    """

    number: int
    record: str
    column: str
    value: str | None
    seen: tuple[str, ...] = ()


class MisfitError(ValueError):
    """A text is no value of a column's type. The message says what would be."""


def written(value: Any) -> str | None:
    """A Python value as the text in which a decision keeps it."""
    if isinstance(value, np.ndarray | list | tuple | dict):
        items = value.tolist() if isinstance(value, np.ndarray) else value
        return json.dumps(items, default=str, ensure_ascii=False)
    if pd.isna(value):
        return None
    if isinstance(value, bytes | bytearray):
        return value.hex().upper()
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = value.isoformat() if isinstance(value, date) else str(value)
    return text if text.strip() else None


def typed(text: str | None, kind: pa.DataType) -> pa.Array:
    """The one value that a text stands for. Only spellings with one meaning are read."""
    if text is None or pa.types.is_string(kind):
        return pa.array([text], kind)
    try:
        return _read(text.strip(), kind)
    except (*MISFITS, pa.ArrowNotImplementedError):
        raise MisfitError(_expected(kind)) from None


def of_column(overrides: Sequence[Override], values: Sequence[pa.Array]) -> ColumnOverrides:
    records = pa.array([one.record for one in overrides], pa.string())
    numbers = np.array([one.number for one in overrides])
    return ColumnOverrides(
        records, numbers, pa.concat_arrays(values), [one.seen for one in overrides]
    )


def winners(members: Members, column: GoldenColumn) -> tuple[np.ndarray, np.ndarray]:
    """The row of each cluster's latest override, and that override's place among the column's."""
    overrides = column.overrides
    assert overrides
    places = pc.index_in(members[RECORD], overrides.records).fill_null(-1).to_numpy()
    rows = np.flatnonzero(places >= 0)
    latest_first = np.lexsort((-overrides.numbers[places[rows]], members.cluster[rows]))
    rows = members.firsts(rows[latest_first])
    if column.step.restriction and len(rows):
        values, seen = (
            overrides.values.take(places[rows]),
            [overrides.seen[n] for n in places[rows]],
        )
        rows = rows[~restrictions.came_since(members, column.step, rows, values, seen)]
    return rows, places[rows]


def applied(members: Members, column: GoldenColumn, values: pa.Array) -> pa.Array:
    """`values` has a rule's value for each cluster."""
    assert column.overrides
    rows, places = winners(members, column)
    chosen = np.arange(len(values))
    chosen[members.cluster[rows]] = len(values) + places
    return pa.concat_arrays([values, column.overrides.values.cast(values.type)]).take(chosen)


def _read(text: str, kind: pa.DataType) -> pa.Array:
    if pa.types.is_list(kind) and not text.startswith("["):
        return pa.ListArray.from_arrays([0, 1], typed(text, kind.value_type)).cast(kind)
    if pa.types.is_nested(kind):
        value = json.loads(text)
        if pa.types.is_struct(kind) and set(value) - {field.name for field in kind}:
            raise ValueError
        return to_arrow([value], kind)
    if pa.types.is_binary(kind):
        return pa.array([bytes.fromhex(text)], kind)
    if pa.types.is_date(kind):
        # A spreadsheet's date is its midnight.
        return pa.array([re.sub(r"[T ]00:00:00$", "", text)]).cast(kind)
    if pa.types.is_timestamp(kind):
        has_zone = re.search(r":\d\d(?:\.\d+)?(?:Z|[+-][\d:]+)$", text)
        return pa.array([text]).cast(kind if has_zone else pa.timestamp(kind.unit)).cast(kind)
    if pa.types.is_boolean(kind):
        return pa.array([text]).cast(kind)
    if not _NUMBER.fullmatch(text):
        raise ValueError
    if pa.types.is_floating(kind):
        values = pa.array([float(text)], kind)
        if not pc.is_finite(values)[0].as_py():
            raise ValueError
        return values
    if pa.types.is_integer(kind):
        return pa.array([Decimal(text)], pa.decimal128(38, 0)).cast(kind)
    return pa.array([Decimal(text)], kind)


def _expected(kind: pa.DataType) -> str:
    if pa.types.is_decimal(kind):
        before = kind.precision - kind.scale
        return f"a number of up to {before} digits before the point and {kind.scale} after"
    if pa.types.is_integer(kind):
        return f"a whole number of up to {kind.bit_width} bits, such as 42"
    examples = (
        (pa.types.is_floating, "a number, such as 1234.5"),
        (pa.types.is_boolean, "true or false"),
        (pa.types.is_date, "a date, such as 2024-12-31"),
        (pa.types.is_timestamp, "a time, such as 2024-12-31T09:30:00"),
        (pa.types.is_binary, "bytes in hexadecimal"),
        (pa.types.is_list, "a JSON list of values of its type"),
        (pa.types.is_nested, "a JSON object of values of its type"),
    )
    return next((words for fits, words in examples if fits(kind)), f"a value of type {kind}")
