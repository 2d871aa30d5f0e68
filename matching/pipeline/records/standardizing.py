"""Standard values and window keys, worked out once for each record."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from matching.columns import (
    PREFIX,
    RECORD,
    VALUE_SEPARATOR,
    raw_column,
    shared_column,
    state_column,
    window_column,
)
from matching.engine.arrow_calls import call_on_arrays
from matching.engine.frames import Hold, together
from matching.engine.sql import (
    column,
    count_where,
)
from matching.errors import MatchlakeError
from matching.fields import preparation as kernel
from matching.fields.dates_and_numbers import SERIAL_DATE
from matching.fields.preparation import Conventions, Evidence
from matching.fields.spec import Field, State
from matching.pipeline.records.window_numbers import numbered
from matching.policy import golden
from matching.policy.document import Problem
from matching.policy.loading import Policy
from matching.policy.plan import Plan
from matching.policy.readers import time_field, typed_field
from matching.sources.intake import by_source, check_ids
from matching.sources.readers import typed_reading

_PREPARED = f"{PREFIX}prepared"
_COUNTED = (*kernel.CONVENTION_STATES, State.INVALID)
_SERIAL = "serial"
_MAX_STRAY_SHARE = 0.01


@dataclass(frozen=True)
class Prepared:
    records: DataFrame
    counts: dict[str, int]
    conventions: Conventions
    warnings: list[str]


def prepare(plan: Plan, records: DataFrame, conventions: Conventions) -> DataFrame:
    """In: the user's columns and the record key. Out: those, and `Preparation.schema` with
    numbers for its window keys.

    A field's `shared_column`, if the records have it, names the values to leave out.
    """
    preparation = plan.preparation
    raw = {
        raw_column(name): typed_reading(records, reader) for name, reader in plan.readers.items()
    }
    if any(any(sources.values()) for sources in conventions.values()):
        raw[RECORD] = (F.col(RECORD), T.StringType())
    limited = {shared_column(spec.name): spec.name for spec in preparation.limited_fields}
    limited = {name: field for name, field in limited.items() if name in records.columns}
    raw |= {name: (F.col(name), T.StringType()) for name in limited}
    names = list(raw)

    def on_arrays(*arrays: pa.Array) -> pa.Array:
        given = dict(zip(names, arrays, strict=True))
        shared = {
            field: VALUE_SEPARATOR.join(given[name].unique().to_pylist()).split(VALUE_SEPARATOR)
            for name, field in limited.items()
        }
        return kernel.prepare(preparation, given, conventions, shared).to_struct_array()

    prepared = call_on_arrays(on_arrays, from_arrow_schema(preparation.schema), list(raw.values()))
    kept = [column(name) for name in records.columns if name not in limited]
    made = {name: F.col(f"{_PREPARED}.{name}") for name in preparation.schema.names}
    for position, name in enumerate(map(window_column, range(len(preparation.windows)))):
        several = pa.types.is_list(preparation.schema.field(name).type)
        made[name] = numbered(f"{_PREPARED}.{name}", position, several)
    named = (value.alias(name) for name, value in made.items())
    return records.select(*kept, prepared.alias(_PREPARED)).select(*kept, *named)


def prepare_and_check(
    policy: Policy,
    plan: Plan,
    records: DataFrame,
    known: Conventions,
    hold: Hold,
    ids_are_checked: bool = False,
    takes_input: bool = False,
) -> Prepared:
    """Prepares and holds records, checks their ids, and settles how each source spells dates.

    The first attempt assumes what is known. Only a source that proves to be day-first, or to use
    decimal commas, costs a second. Only a run that `takes_input` is stopped by serial dates, as a
    profile or an erase must work on any records.
    """
    known = _with_declared_orders(policy, known)
    prepared = hold(prepare(plan, records, known))
    checks = [] if ids_are_checked else [lambda: check_ids(prepared)]
    totals = together(*checks, lambda: _totals(plan, prepared))[-1]
    evidence = {
        spec.name: {
            source: {state: row[_total(spec, state.name)] for state in _COUNTED}
            for source, row in totals.items()
        }
        for spec in plan.preparation.fields_with_conventions
    }
    conventions, again = kernel.settle_conventions(plan.preparation, evidence, known)
    _refuse_text_in_sums(policy, evidence)
    if again:
        prepared = hold(prepare(plan, prepared.select(*map(column, records.columns)), conventions))
    counts = {source: row["records"] for source, row in totals.items()}
    warnings = list(_check_serial_dates(plan, totals, takes_input))
    return Prepared(prepared, counts, conventions, warnings)


def _totals(plan: Plan, prepared: DataFrame) -> dict[str, dict[str, int]]:
    """For each source: its records, each field's values by state, and its serial dates."""
    totals = [F.count("*").alias("records")]
    for spec in plan.preparation.fields_with_conventions:
        has = {bit: F.expr(f"{state_column(spec.name)} & {bit.value} > 0") for bit in _COUNTED}
        totals += [count_where(has[bit]).alias(_total(spec, bit.name)) for bit in _COUNTED]
        if spec.type in ("date", "moment"):
            value, kind = typed_reading(prepared, plan.readers[spec.name])
            is_serial = has[State.INVALID] & _is_serial_number(value, kind)
            totals.append(count_where(is_serial).alias(_total(spec, _SERIAL)))
    return by_source(prepared, *totals)


def _total(spec: Field, what: str | None) -> str:
    return f"{state_column(spec.name)}_{what}"


def _is_serial_number(value: Column, kind: T.DataType) -> Column:
    if isinstance(kind, T.ArrayType):
        return F.exists(value, lambda item: _is_serial_number(item, kind.elementType))
    if isinstance(kind, T.StringType | T.NumericType):
        return value.cast("string").rlike(SERIAL_DATE)
    return F.lit(False)


def _with_declared_orders(policy: Policy, known: Conventions) -> Conventions:
    """A source may say whether its update times have the day first."""
    sources = policy.settings.sources.items()
    declared = {name: source.order == "dmy" for name, source in sources if source.order}
    if not (declared and (field := time_field(policy.settings))):
        return known
    return {**known, field: {**known.get(field, {}), **declared}}


def _check_serial_dates(
    plan: Plan, totals: dict[str, dict[str, int]], may_stop: bool
) -> Iterator[str]:
    """A few are stray values, such as a postal code in the wrong column, and give a warning."""
    for spec in plan.preparation.fields:
        for source, row in totals.items():
            if count := row.get(_total(spec, _SERIAL)):
                message = (
                    f'"{spec.name.removeprefix("@")}" in source "{source}": {count:,} of its dates '
                    "look like a spreadsheet's serial numbers, such as 29252. They cannot be read, "
                    "since spreadsheets count from different days. Format those cells as dates, "
                    "and save the file again."
                )
                if may_stop and count > max(1, _MAX_STRAY_SHARE * row["records"]):
                    raise MatchlakeError(message)
                yield message


def _refuse_text_in_sums(policy: Policy, evidence: Evidence) -> None:
    for kind, expression, path in golden.typed_expressions(policy.settings):
        sources = evidence[typed_field(policy.settings, kind, expression)].values()
        if kind == "decimal" and (count := sum(counts[State.INVALID] for counts in sources)):
            message = (
                f"only numbers can be added or averaged, and {count:,} values are text or invalid. "
                "Correct them, or list them under `ignore` in a decimal field."
            )
            raise policy.refuse([Problem(path, message)])
