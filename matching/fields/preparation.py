"""Everything that is worked out once for each record: standard values and window keys."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import (
    NAME_KEY,
    RECORD,
    RECORD_SEPARATOR,
    raw_column,
    shared_column,
    state_column,
    value_column,
    window_column,
)
from matching.errors import MatchlakeError
from matching.fields.coordinates import coordinates_of_pair
from matching.fields.nesting import is_list, with_items
from matching.fields.shared_values import name_keys, reduced_columns, shared_values, values_by_row
from matching.fields.spec import Field, State
from matching.fields.value_text import to_text
from matching.fields.values import bag_of_words, prepare_field, without_stock_names
from matching.fields.window_keys import KeyPart, window_keys

# For each field, whether each source writes the day first, or a decimal comma.
Conventions = Mapping[str, Mapping[str, bool]]

# For each field, the standard values that too many names hold.
Shared = Mapping[str, Collection[str]]

# For each field and source, how many values have each of these states.
Evidence = Mapping[str, Mapping[str, Mapping[State, int]]]
CONVENTION_STATES = (State.FIRST_ONLY, State.SECOND_ONLY, State.AMBIGUOUS)

# Under this share, values that only the other convention can read are taken for typing errors.
_TOLERATED_MINORITY = 0.1


@dataclass(frozen=True)
class Preparation:
    fields: tuple[Field, ...]
    composites: Mapping[str, tuple[str, ...]]
    windows: tuple[tuple[KeyPart, ...], ...]
    # The composites that are a latitude and a longitude.
    places: tuple[str, ...] = ()
    # The columns of names that `max_names` counts, the most telling first.
    names: tuple[str, ...] = ()

    @property
    def limited_fields(self) -> list[Field]:
        return [spec for spec in self.fields if spec.max_names]

    @property
    def fields_with_conventions(self) -> list[Field]:
        return [spec for spec in self.fields if spec.kind.read]

    @cached_property
    def schema(self) -> pa.Schema:
        columns = []
        for spec in self.fields:
            columns += [(name, pa.string()) for name in spec.columns]
            columns.append((state_column(spec.name), pa.int8()))
        columns += [(value_column(name), pa.string()) for name in self.composites]
        if limited := [shared_column(spec.name) for spec in self.limited_fields]:
            columns += [(name, pa.string()) for name in (NAME_KEY, *limited)]
        for position, parts in enumerate(self.windows):
            several = any(part.several for part in parts)
            kind = pa.list_(pa.string()) if several else pa.string()
            columns.append((window_column(position), kind))
        return pa.schema(columns)


def prepare(
    preparation: Preparation,
    raw: Mapping[str, pa.Array],
    conventions: Conventions,
    shared: Shared | None = None,
) -> pa.RecordBatch:
    """In: the record key and each field's raw column, of any type. Out: `preparation.schema`."""
    columns: dict[str, pa.Array] = {}
    texts = {spec.name: field_text(spec, raw[raw_column(spec.name)]) for spec in preparation.fields}

    def prepared(spec: Field) -> dict[str, pa.Array]:
        regions = columns[value_column(spec.region_from)] if spec.region_from else None
        sources = [source for source, second in conventions.get(spec.name, {}).items() if second]
        second = _from_sources(raw[RECORD], sources) if sources else None
        return prepare_field(spec, texts[spec.name], second, regions)

    # Countries come before the fields that take their region from them.
    for spec in sorted(preparation.fields, key=lambda spec: spec.region_from is not None):
        columns |= prepared(spec)
    columns |= without_stock_names(preparation.fields, texts, columns)
    if preparation.limited_fields:
        reduced = {NAME_KEY: name_keys([columns[name] for name in preparation.names])}
        for spec in preparation.limited_fields:
            values = frozenset((shared or {}).get(spec.name, ()))
            without = prepared(replace(spec, shared=values)) if values else {}
            reduced |= reduced_columns(spec, columns, without)
        columns |= reduced
    for name, members in preparation.composites.items():
        combine = coordinates_of_pair if name in preparation.places else bag_of_words
        columns[value_column(name)] = combine([columns[value_column(m)] for m in members])
    for position, parts in enumerate(preparation.windows):
        columns[window_column(position)] = window_keys(parts, columns)
    return pa.RecordBatch.from_pydict(columns, preparation.schema)


def prepare_and_settle(preparation: Preparation, raw: Mapping[str, pa.Array]) -> pa.RecordBatch:
    """As `prepare`, for all the records at once, whose conventions and shared values it finds."""
    batch, sources = prepare(preparation, raw, {}), _sources(raw[RECORD])
    evidence: dict[str, dict[str, dict[State, int]]] = {}
    for spec in preparation.fields_with_conventions:
        states = batch[state_column(spec.name)].to_numpy()
        flags = pa.table({bit.name: states & bit.value > 0 for bit in CONVENTION_STATES})
        totals = flags.append_column("source", sources).group_by("source")
        rows = totals.aggregate([(name, "sum") for name in flags.column_names]).to_pylist()
        evidence[spec.name] = {
            row["source"]: {bit: row[f"{bit.name}_sum"] for bit in CONVENTION_STATES}
            for row in rows
        }
    conventions, again = settle_conventions(preparation, evidence, {})
    batch = prepare(preparation, raw, conventions) if again else batch
    shared = {spec.name: shared_values(batch, spec) for spec in preparation.limited_fields}
    is_holder = np.zeros(len(batch), bool)
    for name in filter(shared.get, shared):
        owners, values = values_by_row(batch, name)
        is_holder[owners[np.asarray(pc.is_in(values, pa.array(shared[name])))]] = True
    if not is_holder.any():
        return batch
    of_holders = {name: values.filter(is_holder) for name, values in raw.items()}
    reduced = prepare(preparation, of_holders, conventions, shared)
    places = np.argsort(np.argsort(is_holder, kind="stable"))
    return one_batch([batch.filter(~is_holder), reduced]).take(places)


def one_batch(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    return pa.Table.from_batches(batches).combine_chunks().to_batches()[0]


def field_text(spec: Field, values: pa.Array) -> pa.Array:
    """What a field reads, as texts or as lists of texts."""
    if is_list(values.type):
        return with_items(values, _one_text(spec, values.flatten()))
    return _one_text(spec, values)


def settle_conventions(
    preparation: Preparation, evidence: Evidence, known: Conventions
) -> tuple[Conventions, bool]:
    """The conventions, and whether records that were prepared by `known` were read wrongly."""
    conventions = {name: dict(sources) for name, sources in known.items()}
    again = False
    for spec in preparation.fields_with_conventions:
        for source, counts in evidence[spec.name].items():
            assumed = known.get(spec.name, {}).get(source)
            if (second := _settle(spec, source, counts, assumed)) is not None:
                conventions.setdefault(spec.name, {})[source] = second
            again |= bool(second and not assumed and counts[State.AMBIGUOUS])
    return conventions, again


def _one_text(spec: Field, values: pa.Array) -> pa.Array:
    if spec.kind.read and (pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)):
        # A typed 1.234 has one meaning; one more zero keeps it from looking like thousands.
        return pc.replace_substring_regex(to_text(values), r"\.\d{3}$", r"\00")
    return to_text(values)


def _settle(
    spec: Field, source: str, counts: Mapping[State, int], known: bool | None
) -> bool | None:
    """Whether a source uses the second convention, by its values that have only one reading."""
    first, second = counts[State.FIRST_ONLY], counts[State.SECOND_ONLY]
    agreed = min(first, second) < _TOLERATED_MINORITY * max(first, second)
    shown = second > first if agreed else None
    if not counts[State.AMBIGUOUS]:
        return shown if known is None else known
    if shown is not None and known in (None, shown):
        return shown
    if not (first or second) and known is not None:
        return known
    problem = "mixes two spellings" if first or second else "can be read in two ways"
    by_date = "`order: dmy` (day first) or `order: mdy` (month first)"
    by_number = '`decimal_mark: ","` or `decimal_mark: "."`'
    remedy = {
        "date": f"Set {by_date} on the field.",
        "moment": f"Set {by_date} under `record`.",
        "sortable": f"Declare it as a date field with {by_date}, or a decimal with {by_number}.",
    }.get(spec.type, f"Declare it as a {spec.type} field with {by_number}.")
    raise MatchlakeError(
        f'"{spec.name.removeprefix("@")}" in source "{source}" {problem}: '
        f"{counts[State.AMBIGUOUS]:,} of its values have two meanings, as 01/02/2024 and 1,234 do. "
        f"{remedy}"
    )


def _from_sources(records: pa.Array, sources: Collection[str]) -> np.ndarray:
    return pc.is_in(_sources(records), pa.array(sources)).to_numpy(zero_copy_only=False)


def _sources(records: pa.Array) -> pa.Array:
    return pc.list_element(pc.split_pattern(records, RECORD_SEPARATOR, max_splits=1), 0)
