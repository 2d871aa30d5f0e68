"""Shared values as a run would find them: over the view's records and the one asked about."""

import numpy as np
import pyarrow as pa

from matching.columns import NAME_KEY
from matching.fields.shared_values import values_by_row
from matching.lookup.mapped_tables import numbered
from matching.lookup.overlay import GONE
from matching.lookup.view import View

SHARED_VALUE = "shared_value"

# Of a value's holders, so many are looked at first. That settles it for nearly every shared one.
_FIRST_HOLDERS = 200


def shared_by_question(view: View, asked: pa.RecordBatch) -> dict[int, dict[str, list[str]]]:
    """For each question that holds shared values, those of each field."""
    found: dict[int, dict[str, list[str]]] = {}
    for spec in view.served.preparation.limited_fields:
        assert spec.max_names
        questions, values = values_by_row(asked, spec.name)
        if not len(values):
            continue
        owners, rows = view.holders(view.index.kind_of(spec), numbered(values))
        for n in np.flatnonzero(np.bincount(owners) >= spec.max_names):
            name, holders = asked[NAME_KEY][questions[n]].as_py(), rows[owners == n]
            tries = (holders[:_FIRST_HOLDERS], holders)
            if any(_count_names(view, some, name) > spec.max_names for some in tries):
                own = found.setdefault(int(questions[n]), {})
                own.setdefault(spec.name, []).append(values[n].as_py())
    return found


def _count_names(view: View, rows: np.ndarray, one_more: str | None) -> int:
    names = view.values(rows[view.components(rows) != GONE], [NAME_KEY]).column(0)
    return len({one_more, *names.unique().to_pylist()} - {None})
