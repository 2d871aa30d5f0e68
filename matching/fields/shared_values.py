"""Values that too many differently named records hold, such as a till's e-mail address.

Whether a value is shared depends on all the records. So they are prepared without knowing, the
names are counted, and the few records that hold a shared value are prepared again without it.
`stage` counts on an engine, and `shared_values` in memory.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import NAME_KEY, VALUE_SEPARATOR, shared_column, value_column
from matching.fields.spec import Field
from matching.fields.text import may_hold
from matching.fields.window_keys import KeyPart, window_keys

Records: TypeAlias = pa.Table | pa.RecordBatch

_NAME_START = KeyPart("name", take=2, chars="first_then_consonants")


def name_keys(names: Sequence[pa.Array]) -> pa.Array:
    """Of each record's first filled name, its initial and next consonant.

    A family has few of these, and so have one person's misspellings. Strangers have many.
    """
    starts = pc.utf8_slice_codeunits(pc.coalesce(*names), 0, 6)
    return window_keys([_NAME_START], {"name": starts})


def reduced_columns(
    spec: Field, whole: Mapping[str, pa.Array], without: Mapping[str, pa.Array]
) -> dict[str, pa.Array]:
    """In: a field's columns, and those without its shared values if it has any."""
    name, shared = value_column(spec.name), shared_column(spec.name)
    if not without:
        return {shared: pa.nulls(len(whole[name]), pa.string())}
    differs = pc.not_equal(whole[name], without[name].fill_null("")).fill_null(False)
    found = {column: pc.if_else(differs, own, whole[column]) for column, own in without.items()}
    return found | {shared: pc.if_else(differs, whole[name], None)}


def values_by_row(records: Records, field: str) -> tuple[np.ndarray, pa.Array]:
    """Every standard value of a field, shared or not, and the row of each."""
    texts = pc.coalesce(records[shared_column(field)], records[value_column(field)])
    return split_values(texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts)


def split_values(texts: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The values that some texts hold, and the row of each."""
    if len(texts) == 1 and not may_hold(texts, VALUE_SEPARATOR):  # As in most lookups.
        count = 1 - texts.null_count
        return np.zeros(count, np.int64), texts[:count]
    lists = pc.split_pattern(texts, VALUE_SEPARATOR)
    return pc.list_parent_indices(lists).to_numpy(), lists.flatten()


def names_by_value(records: Records, field: str, min_names: int) -> pa.Table:
    """Out: value, and its distinct name keys as `names`, where there are so many."""
    rows, values = values_by_row(records, field)
    codes = values.dictionary_encode().indices.to_numpy()
    repeats = np.bincount(codes)[codes] >= min_names
    held = pa.table(
        {"value": values.filter(repeats), "name": records[NAME_KEY].take(rows[repeats])}
    )
    found = held.group_by("value").aggregate([("name", "distinct")])
    found = pa.table({"value": found["value"], "names": found["name_distinct"]})
    return found.filter(pc.greater_equal(pc.list_value_length(found["names"]), min_names))


def shared_values(records: Records, spec: Field) -> list[str]:
    assert spec.max_names
    return list(names_by_value(records, spec.name, spec.max_names + 1)["value"].to_pylist())
