"""The part of a run's policy that finds a record's cluster, and whether that needs an engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from matching.columns import NAME_KEY, OWN_PREFIX, PREFIX, RECORD, own_name, value_column
from matching.errors import MatchlakeError
from matching.fields.frequencies import Frequency
from matching.fields.joins import Join
from matching.fields.preparation import Preparation
from matching.fields.spec import Field
from matching.lookup.search_keys import (
    IDENTIFYING_TYPES,
    Sought,
    columns_read,
    search_names,
    searchable,
)
from matching.policy.document import Problem
from matching.policy.golden import bare_column
from matching.policy.loading import Policy, policy_from_json
from matching.policy.mapping import name_key
from matching.policy.plan import Plan
from matching.policy.readers import Reader
from matching.store.arrow_tables import ArrowTable
from matching.store.run_rows import Run
from matching.windows.passes import Matching


@dataclass(frozen=True)
class FieldColumns:
    """The columns that a field reads, spelled as in the store. Several make a list or a join."""

    columns: tuple[str, ...]
    is_list: bool
    join: Join | None = None

    def joined(self, texts: Sequence[pa.Array]) -> pa.Array:
        """`texts` has the values of each of `columns`."""
        assert self.join
        return self.join.run(dict(zip(self.join.columns, texts, strict=True)).__getitem__)


@dataclass(frozen=True)
class ServedPolicy:
    """`preparation` has only the fields that matching needs, and those that identify a record.

    `readings` has every field that needs no engine. `types` has, by name key, the columns that a
    record may bring.
    `is_outdated` says that the stored standard values are not those that this code gives.
    """

    policy: Policy
    matching: Matching
    preparation: Preparation
    readings: Mapping[str, FieldColumns]
    is_outdated: bool
    plan: Plan
    types: Mapping[str, pa.Field]

    @cached_property
    def columns(self) -> list[str]:
        """The user's columns that matching reads."""
        readings = (self.readings[spec.name] for spec in self.preparation.fields)
        return list(dict.fromkeys(name for one in readings for name in one.columns))

    @cached_property
    def search_fields(self) -> list[Field]:
        return searchable(self.preparation.fields)

    @cached_property
    def search_names(self) -> dict[str, Sought]:
        return search_names(self.search_fields, self.plan.readers)

    @cached_property
    def fields_with_conventions(self) -> tuple[Field, ...]:
        """Also those that only golden records read."""
        fields = self.plan.preparation.fields_with_conventions
        return tuple(replace(one, max_names=None) for one in fields if one.name in self.readings)

    @cached_property
    def frequencies(self) -> list[Frequency]:
        rules = self.matching.linking.used_rules
        return list(dict.fromkeys(one for rule in rules for one in rule.frequencies))

    @cached_property
    def value_columns(self) -> list[str]:
        """What rules and guards read of a stored record."""
        conflicts = self.matching.refinement.conflicts.values()
        return list(dict.fromkeys([*self.matching.linking.value_columns, *conflicts]))

    @cached_property
    def index_columns(self) -> list[str]:
        return [RECORD, *self.value_columns, *[NAME_KEY] * bool(self.preparation.limited_fields)]

    @cached_property
    def clustering_columns(self) -> list[str]:
        """What clustering reads of one, with its key. A profile may need every frequency."""
        refinement = self.matching.refinement
        return [RECORD, *(self.value_columns if refinement.profile else refinement.columns)]


def served_policy(run: Run, records: ArrowTable) -> ServedPolicy:
    """Refuses a policy that matches by SQL."""
    policy = policy_from_json(run.state.policy)
    general = policy.plan()
    stored = {name_key(name): name for name in records.names if not name.startswith(PREFIX)}
    readings = {name: _reading(one, stored, records) for name, one in general.readers.items()}
    plan = policy.plan(frozenset(name for name, one in readings.items() if one and one.is_list))
    readable = {name: reading for name, reading in readings.items() if reading}
    preparation = _needed_for_matching(plan, set(readable))
    if by_sql := [plan.readers[one.name] for one in preparation.fields if one.name not in readable]:
        remedy = "Make that column in the input, or use `matchlake match`."
        problems = [
            Problem(one.path, f'a lookup has no engine to run the SQL "{one.expression}". {remedy}')
            for one in by_sql
        ]
        raise policy.refuse(problems)
    columns = {name: name for name in stored.values()}
    columns |= {own_name(name): name for name in records.names if name.startswith(OWN_PREFIX)}
    return ServedPolicy(
        policy,
        plan.main,
        preparation,
        readable,
        plan.preparation_fingerprint != run.state.fingerprints["prepare"],
        plan,
        {name_key(name): pa.field(name, records.type_of(own)) for name, own in columns.items()},
    )


def _reading(reader: Reader, stored: Mapping[str, str], records: ArrowTable) -> FieldColumns | None:
    """None for any SQL but a column's name, `array(a, b)`, or a join of single values."""
    names, join = columns_read(reader)
    if not names or not all(name_key(name) in stored for name in names):
        if reader.column:
            raise MatchlakeError(f'The stored records have no column "{reader.column}".')
        return None
    columns = tuple(stored[name_key(name)] for name in names)
    if join:
        is_plain = not any(pa.types.is_nested(records.type_of(name)) for name in columns)
        return FieldColumns(columns, False, join) if is_plain else None
    is_listed = not (reader.column or bare_column(reader.expression or ""))
    return FieldColumns(columns, is_listed or pa.types.is_list(records.type_of(columns[0])))


def _needed_for_matching(plan: Plan, readable: set[str]) -> Preparation:
    whole, main = plan.preparation, plan.main
    used = {*main.identifying_columns, *(part.column for one in whole.windows for part in one)}
    composites = {name: of for name, of in whole.composites.items() if value_column(name) in used}
    names = {spec.name for spec in whole.fields if used.intersection(spec.columns)}
    names |= {
        spec.name
        for spec in whole.fields
        if spec.type in IDENTIFYING_TYPES and {spec.name, spec.region_from or spec.name} <= readable
    }
    names |= {member for members in composites.values() for member in members}
    if any(spec.name in names for spec in whole.limited_fields):
        names |= {spec.name for spec in whole.fields if set(whole.names) & set(spec.columns)}
    names |= {spec.region_from for spec in whole.fields if spec.name in names and spec.region_from}
    fields = tuple(spec for spec in whole.fields if spec.name in names)
    return replace(whole, fields=fields, composites=composites)
