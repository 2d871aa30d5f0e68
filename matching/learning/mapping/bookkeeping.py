"""The columns in which a source keeps its books: when a record changed, and whether it is gone."""

import re
from collections.abc import Sequence

from matching.fields.dates_and_numbers import read_moment
from matching.learning.mapping.meanings import Meaning
from matching.learning.mapping.own_columns import OwnColumn
from matching.learning.vocabulary import folded, header_hint

_LATEST_EVENT = re.compile("last|latest|letzt|dernier|ultim|laatst")
_DELETED = re.compile(r"_*(?:is[_ ]?)?deleted")
_MARKS = {"true", "false", "yes", "no", "y", "n", "t", "f", "1", "0"}


def time_column(columns: Sequence[OwnColumn]) -> OwnColumn | None:
    """One that is named for a change; else for a last event, or the latest column of timestamps."""
    dated = [
        one
        for one in columns
        if one.meaning in (Meaning.DATE, Meaning.TIME) and _has_one_reading(one)
    ]
    named = [one for one in dated if header_hint(one.header) == "updated_at"]
    named += [one for one in dated if _LATEST_EVENT.search(folded(one.header))]
    stamps = [one for one in dated if one.meaning is Meaning.TIME]
    return named[0] if named else max(stamps, key=_middle, default=None)


def deletion_column(columns: Sequence[OwnColumn]) -> OwnColumn | None:
    named = (one for one in columns if _DELETED.fullmatch(folded(one.header)))
    return next((one for one in named if set(one.texts) <= {"", *_MARKS}), None)


def _has_one_reading(column: OwnColumn) -> bool:
    """A run stops at dates of which it cannot tell the day from the month."""
    readings = [read_moment(text) for text in column.examples]
    ways = {first is None for first, second in readings if (first is None) != (second is None)}
    return len(ways) == 1 or all(first == second for first, second in readings)


def _middle(column: OwnColumn) -> str:
    moments = sorted(next(filter(None, read_moment(text)), "") for text in column.examples)
    return moments[len(moments) // 2]
