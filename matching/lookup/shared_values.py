"""Shared values as a run would find them: over the stored records and the one asked about."""

import numpy as np
import pyarrow as pa

from matching.columns import NAME_KEY
from matching.fields.shared_values import names_by_value, values_by_row
from matching.fields.spec import Field
from matching.lookup.index import LookupIndex
from matching.lookup.mapped_tables import KEY, Column, in_one_piece, numbered

SHARED_VALUE = "shared_value"


def names_table(records: pa.Table, spec: Field) -> dict[str, Column]:
    """The values that are shared, or that one more name would make so."""
    assert spec.max_names
    found = names_by_value(records, spec.name, spec.max_names)
    digests = numbered(in_one_piece(found["value"]))
    order = np.argsort(digests)
    return {KEY: digests[order], "names": in_one_piece(found["names"]).take(order)}


def shared_by_question(
    index: LookupIndex, asked: pa.RecordBatch
) -> dict[int, dict[str, list[str]]]:
    """For each question that holds shared values, those of each field."""
    found: dict[int, dict[str, list[str]]] = {}
    for spec, table in index.names.items():
        if not (len(table) and spec.max_names):
            continue
        questions, values = values_by_row(asked, spec.name)
        rows, counts = table.ranges(numbered(values))
        for n in np.flatnonzero(counts):
            names = {*table.rows["names"][rows[n]].as_py(), asked[NAME_KEY][questions[n]].as_py()}
            if len(names - {None}) > spec.max_names:
                own = found.setdefault(int(questions[n]), {})
                own.setdefault(spec.name, []).append(values[n].as_py())
    return found
