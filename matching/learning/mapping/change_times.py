"""Which of a source's columns says when a record last changed."""

import re
from collections.abc import Sequence

from matching.fields.dates_and_numbers import read_moment
from matching.fields.headers import header_hints
from matching.learning.column_kinds import DATE, MAJORITY, MIDNIGHT
from matching.learning.column_values import folded, have_one_order
from matching.learning.mapping.own_columns import OwnColumn

_LATEST_EVENT = re.compile("last|latest|letzt|dernier|ultim|laatst")


def time_column(columns: Sequence[OwnColumn]) -> OwnColumn | None:
    """One that is named for a change; else for a last event, or the latest column of timestamps."""
    dated = [
        one
        for one in columns
        if one.is_date and not one.meaning and have_one_order(one.examples.text)
    ]
    named = [one for one in dated if "updated_at" in header_hints(one.header)]
    named += [one for one in dated if _LATEST_EVENT.search(folded(one.header))]
    stamps = [one for one in dated if one.examples.matching(DATE + MIDNIGHT) < MAJORITY]
    return named[0] if named else max(stamps, key=_middle, default=None)


def _middle(column: OwnColumn) -> str:
    moments = sorted(next(filter(None, read_moment(text)), "") for text in column.examples.text)
    return moments[len(moments) // 2]
