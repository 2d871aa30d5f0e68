"""Which columns of a table can be evidence, and of what kind."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from matching.fields.dates_and_numbers import read_date
from matching.fields.standardizers import FIELD_TYPES
from matching.learning.column_kinds import (
    CATEGORY_BITS,
    DATE,
    MIDNIGHT,
    MOST,
    kind_of,
    text_kind,
    with_names,
)
from matching.learning.column_values import ColumnValues, have_one_order
from matching.learning.repeats import repeating_columns
from matching.learning.vocabulary import folded, header_hint

KINDS = (*FIELD_TYPES, "category")
# Kinds that do not say whether a column has to do with a record's subject.
UNTYPED = ("category", "word", "text", "identifier", "integer", "decimal")
# The time to learn grows with the cube of the columns, and a policy should fit a page.
MOST_COLUMNS = 20
# A column is no use if it is filled less often, or if one value is commoner.
_LEAST_FILLED, _MOST_CONSTANT = 0.005, 0.9
# A run stops at a time of change that it cannot read, so nearly all must be plain.
_READABLE_TIMES = 0.99
# Values are drawn from a large table in so many columns, which must be rarer than one in 64.
_TELLING_COLUMNS, _TELLING_BITS = 10, 6
_UNCLEAR_ORDER = (
    "times of change, with no one order of day and month. For the latest record to lead its "
    "golden record, write them year first and learn again"
)
_NOT_OF = {
    "household": ("given_name", "date"),
    "company": ("given_name", "full_name", "name"),
}
_NAME_KINDS = ("given_name", "surname", "full_name", "name")


@dataclass(frozen=True)
class Column:
    """`kind` is a field type, or `category` or `word`, which are short texts."""

    name: str
    kind: str
    declared: bool = False


@dataclass(frozen=True)
class Survey:
    columns: list[Column]
    left_out: dict[str, str]  # with the reason
    repeats: dict[str, str]  # those of the columns that repeat others, and which
    updated_at: str | None


def survey_columns(
    table: pd.DataFrame, types: Mapping[str, str], entity: str | None = None
) -> Survey:
    """`table` holds text, in random order; `types` are the user's and are not questioned."""
    values = {name: ColumnValues(table[name]) for name in table}
    left_out = {
        name: reason
        for name, own in values.items()
        if (name not in types or not own.filled) and (reason := _why_no_evidence(own))
    }
    times = [name for name in table if _is_change_time(name, values[name])]
    unclear = [name for name in times if not have_one_order(values[name].text)]
    updated_at = next((name for name in times if name not in unclear), None)
    left_out |= {name: _UNCLEAR_ORDER for name in unclear if name not in types}
    left_out |= {updated_at: "the time of the record's last change"} if updated_at else {}
    kinds = {
        name: types.get(name) or kind_of(name, own)
        for name, own in values.items()
        if name not in left_out
    }
    ranked = sorted(
        kinds, key=lambda n: (n not in types, kinds[n] in UNTYPED, values[n].bits < CATEGORY_BITS)
    )
    left_out |= dict.fromkeys(ranked[MOST_COLUMNS:], "beyond the most promising columns")
    kinds = {name: kind for name, kind in kinds.items() if name not in left_out}
    wordy = {name: values[name] for name in kinds if kinds[name] not in ("email", "date")}
    repeats = {name: why for name, why in repeating_columns(wordy).items() if name not in types}

    fixed = {name for name, kind in types.items() if kind in ("text", "category")} | set(repeats)
    if entity in ("product", "other"):
        named = [name for name in kinds if kinds[name] in _NAME_KINDS and name not in types]
        kinds |= {name: text_kind(values[name]) for name in named}
    else:
        kinds |= with_names({n: kind for n, kind in kinds.items() if n not in fixed}, values)
    for name, kind in kinds.items():
        if kind in _NOT_OF.get(entity or "", ()) and name not in types:
            left_out[name] = f"describes a person, not a {entity}"
    columns = [Column(n, kind, n in types) for n, kind in kinds.items() if n not in left_out]
    return Survey(columns, left_out, repeats, updated_at)


def telling_columns(table: pd.DataFrame) -> list[str]:
    """The columns in which equal values are rarest, and so likeliest to mark a duplicate."""
    names = [column.name for column in survey_columns(table, {}).columns]
    bits = {name: ColumnValues(table[name]).bits for name in names}
    telling = [name for name in names if bits[name] > _TELLING_BITS]
    return sorted(telling, key=lambda name: -bits[name])[:_TELLING_COLUMNS]


def field_names(headers: Sequence[str]) -> dict[str, str]:
    """A plain, distinct name for each column's field."""
    names: dict[str, str] = {}
    for number, header in enumerate(headers, 1):
        name = "_".join(re.findall("[a-z0-9]+", folded(header)))
        name = name if name[:1].isalpha() else f"field_{number}"
        while name in names.values():
            name += f"_{number}"
        names[header] = name
    return names


def _why_no_evidence(values: ColumnValues) -> str | None:
    if values.filled < _LEAST_FILLED:
        return "empty, or nearly"
    if values.counts.iloc[0] > _MOST_CONSTANT * len(values.text):
        return "nearly always the same value"
    if values.matching(DATE + r"[ t]\d\d?:\d\d.*") - values.matching(DATE + MIDNIGHT) > MOST:
        return "timestamps"
    return None


def _is_change_time(name: str, values: ColumnValues) -> bool:
    if header_hint(name) != "updated_at" or not values.filled:
        return False
    return values.text.map(lambda text: any(read_date(text))).mean() > _READABLE_TIMES
