"""Which columns of a table can be evidence, and of what kind."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from matching.errors import MatchlakeError
from matching.fields.dates_and_numbers import SERIAL_DATE, read_date
from matching.fields.headers import header_hints
from matching.fields.standardizers import FIELD_TYPES
from matching.learning.column_kinds import (
    CATEGORY_BITS,
    DATE,
    MAJORITY,
    MEANINGS,
    MIDNIGHT,
    MOMENT,
    Column,
)
from matching.learning.column_values import ColumnValues, folded, have_one_order
from matching.learning.joining import with_joins
from matching.learning.repeats import repeating_columns
from matching.learning.subjects import recognise

KINDS = tuple(dict.fromkeys((*FIELD_TYPES, "category", *MEANINGS)))
# Kinds that do not say whether a column has to do with a record's subject.
_UNTYPED = ("category", "word", "text", "identifier", "integer", "decimal")
# The time to learn grows with the cube of the columns, and a policy should fit a page.
MAX_COLUMNS = 20
# A column is no use if it is filled less often, or if one value is commoner.
_MIN_FILLED, _MAX_CONSTANT = 0.005, 0.9
# A run stops at a time of change that it cannot read, so nearly all must be plain.
_READABLE_TIMES = 0.99
# Values are drawn from a large table in so many columns, which must be rarer than one in 64.
_SAMPLING_COLUMNS, _MIN_SAMPLING_BITS = 10, 6
_UNCLEAR_ORDER = (
    "times of change, with no one order of day and month. For the latest record to lead its "
    "golden record, write them year first and learn again"
)
_DELETED = re.compile(r"_*(?:is[_ ]?)?deleted")
_MARKS = {"true", "false", "yes", "no", "y", "n", "t", "f", "1", "0"}
_EMPTY = "empty, or nearly"
_NOT_OF = {"household": ("given_name", "date"), "company": ("given_name", "full_name", "name")}


@dataclass(frozen=True)
class Survey:
    """The columns that may be evidence, and why the others are not."""

    columns: list[Column]
    left_out: dict[str, str]  # with the reason
    repeats: dict[str, str]  # those of the columns that repeat others, and which
    updated_at: str | None

    @property
    def own_columns(self) -> list[Column]:
        """With the members of each joined column in its place."""
        return [one for column in self.columns for one in column.members or [column]]


def survey_columns(
    table: pd.DataFrame,
    types: Mapping[str, str],
    entity: str | None = None,
    lists: frozenset[str] = frozenset(),
) -> Survey:
    """`table` holds text, in random order; `types` are the user's and are not questioned."""
    values = {name: ColumnValues(table[name]) for name in table}
    _refuse_serial_births({name: own for name, own in values.items() if name not in types})
    left_out = {
        name: reason
        for name, own in values.items()
        if (name not in types or not own.filled) and (reason := _why_no_evidence(name, own))
    }
    times = [name for name in table if _is_change_time(name, values[name])]
    unclear = [name for name in times if not have_one_order(values[name].text)]
    updated_at = next((name for name in times if name not in unclear), None)
    left_out |= {name: _UNCLEAR_ORDER for name in unclear if name not in types}
    left_out |= {updated_at: "the time of the record's last change"} if updated_at else {}
    kept = {name: own for name, own in values.items() if name not in left_out}
    columns = recognise(kept, types, entity)
    unknown = [name for name, one in columns.items() if not (one.meaning or one.declared)]
    left_out |= {name: _EMPTY for name in unknown if values[name].filled < _MIN_FILLED}
    ranked = sorted(
        (name for name in unknown if name not in left_out),
        key=lambda name: (columns[name].kind in _UNTYPED, values[name].bits < CATEGORY_BITS),
    )
    room = max(MAX_COLUMNS - len(columns) + len(unknown), 0)
    left_out |= dict.fromkeys(ranked[room:], "beyond the most promising columns")
    for name, one in columns.items():
        if one.kind in _NOT_OF.get(entity or "", ()) and not one.declared:
            left_out[name] = f"describes a person, not a {entity}"
    used = with_joins([one for one in columns.values() if one.name not in left_out], table, lists)
    wordy = {
        one.name: values[one.name]
        for one in used
        if one.kind not in ("email", "date") and not one.members
    }
    repeats = {name: why for name, why in repeating_columns(wordy).items() if name not in types}
    return Survey(used, left_out, repeats, updated_at)


def sampling_columns(table: pd.DataFrame) -> list[str]:
    """The columns with the rarest values. Records that share one are likely duplicates."""
    names = [column.name for column in survey_columns(table, {}).own_columns]
    bits = {name: ColumnValues(table[name]).bits for name in names}
    telling = [name for name in names if bits[name] > _MIN_SAMPLING_BITS]
    return sorted(telling, key=lambda name: -bits[name])[:_SAMPLING_COLUMNS]


def is_deletion_mark(header: str, values: pd.Series) -> bool:
    """Whether a column such as `is_deleted` holds nothing but yes and no."""
    is_named = bool(_DELETED.fullmatch(folded(header)))
    return is_named and set(ColumnValues(values.drop_duplicates()).text) <= _MARKS


def field_names(headers: Sequence[str]) -> list[str]:
    """A plain, distinct name for each column's field."""
    names: list[str] = []
    for number, header in enumerate(headers, 1):
        name = "_".join(re.findall("[a-z0-9]+", folded(header)))
        name = name if name[:1].isalpha() else f"field_{number}"
        while name in names:
            name += f"_{number}"
        names.append(name)
    return names


def _refuse_serial_births(values: Mapping[str, ColumnValues]) -> None:
    """They would pass for identifiers, and give a shared birthday the weight of one."""
    for name, own in values.items():
        if header_hints(name) == {"birth"} and own.filled and own.matching(SERIAL_DATE) > MAJORITY:
            raise MatchlakeError(
                f'The dates in "{name}" look like a spreadsheet\'s serial numbers, such as 29252. '
                "Format those cells as dates, and save the file again. If they are no dates, name "
                "their type with --type."
            )


def _why_no_evidence(name: str, values: ColumnValues) -> str | None:
    if not values.filled:
        return _EMPTY
    if values.counts.iloc[0] > _MAX_CONSTANT * len(values.text):
        return "nearly always the same value"
    has_times = values.matching(MOMENT) - values.matching(DATE + MIDNIGHT) > MAJORITY
    return "timestamps" if has_times and "birth" not in header_hints(name) else None


def _is_change_time(name: str, values: ColumnValues) -> bool:
    if "updated_at" not in header_hints(name) or not values.filled:
        return False
    return values.text.map(lambda text: any(read_date(text))).mean() > _READABLE_TIMES
