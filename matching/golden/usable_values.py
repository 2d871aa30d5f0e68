"""Takes out of a list, or a cell of several values, those that its field counts as blank."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR, state_column
from matching.fields.nesting import is_list
from matching.fields.preparation import field_text
from matching.fields.spec import Field, State
from matching.fields.text import matches
from matching.fields.values import prepare_field


def with_shared_values(spec: Field, *sharing: pa.Array) -> Field:
    """`sharing` has the standard values of records with the shared ones, and then without."""
    if not sharing:
        return spec
    whole, kept = (
        set(pc.split_pattern(one.filter(sharing[0].is_valid()), VALUE_SEPARATOR).flatten().tolist())
        for one in sharing
    )
    return replace(spec, shared=frozenset(whole - kept))


def without_placeholders(
    spec: Field, values: pa.Array, regions: pa.Array | None, is_joined: bool
) -> pa.Array:
    """A text that loses no value stays as it came."""
    if is_list(values.type):
        return _kept(spec, values, regions)
    if spec.split:
        lists = pc.split_pattern(values, spec.split)
    else:
        assert spec.kind.several
        may_be_several, split = spec.kind.several
        rows = np.flatnonzero(matches(values, "." if is_joined else may_be_several))
        cells = pa.array(map(split, values.take(rows).to_pylist()), pa.list_(pa.string()))
        places = np.full(len(values), -1)
        places[rows] = np.arange(len(rows))
        lists = cells.take(pa.array(places, mask=places < 0))
    kept = _kept(spec, lists, regions)
    is_shorter = pc.less(*(pc.list_value_length(one).fill_null(0) for one in (kept, lists)))
    return pc.if_else(is_shorter, pc.binary_join(kept, spec.split or "; "), values)


def _kept(spec: Field, lists: pa.Array, regions: pa.Array | None) -> pa.Array:
    if not len(items := lists.flatten()):
        return lists
    rows = np.repeat(np.arange(len(lists)), pc.list_value_length(lists).fill_null(0).to_numpy())
    single, of_items = replace(spec, split=None, parts=()), regions and regions.take(rows)
    states = prepare_field(single, field_text(spec, items), regions=of_items)
    is_kept = states[state_column(spec.name)].to_numpy() != State.BLANK
    counts = np.bincount(rows[is_kept], minlength=len(lists))
    offsets = pa.array(np.append(0, counts.cumsum()), pa.int32())
    return pa.ListArray.from_arrays(offsets, items.filter(is_kept), mask=pa.array(counts == 0))
