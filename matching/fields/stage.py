"""Standard values and window keys, worked out once for each record."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from matching.columns import PREFIX, RECORD, raw_column, state_column
from matching.engines.frames import Hold, together
from matching.engines.sql import as_text, column, find_column, type_of, user_columns, why_unusable
from matching.errors import suggest
from matching.fields import preparation as kernel
from matching.fields.preparation import Conventions
from matching.fields.values import Field, State
from matching.policy.checks import check_single_values
from matching.policy.document import Problem
from matching.policy.loading import Policy
from matching.policy.plan import Plan
from matching.policy.readers import Reader, time_field
from matching.sources.intake import by_source, check_ids

_PREPARED = f"{PREFIX}prepared"
_EVIDENCE = (State.FIRST_ONLY, State.SECOND_ONLY, State.AMBIGUOUS, State.INVALID)


@dataclass(frozen=True)
class Prepared:
    records: DataFrame
    counts: dict[str, int]
    conventions: Conventions


def plan_for(policy: Policy, records: DataFrame) -> Plan:
    """The policy's plan for these columns. Refuses, with their lines, all that it cannot read."""
    users = records.select(*map(column, user_columns(records)))
    readers = policy.plan().readers
    problems = [
        problem
        for reader in (*readers.values(), *_golden_readers(policy))
        for problem in _check(users, reader)
    ]
    if problems:
        raise policy.refuse(problems)
    lists = frozenset(
        name for name, reader in readers.items() if isinstance(_type(users, reader), T.ArrayType)
    )
    if problems := list(check_single_values(policy.settings, lists)):
        raise policy.refuse(problems)
    return policy.plan(lists)


def prepare(plan: Plan, records: DataFrame, conventions: Conventions) -> DataFrame:
    """In: the user's columns and the record key. Out: those, and `Preparation.schema`."""
    preparation = plan.preparation
    raw = {
        raw_column(spec.name): raw_text(records, spec, plan.readers[spec.name])
        for spec in preparation.fields
    }
    if any(any(sources.values()) for sources in conventions.values()):
        raw[RECORD] = F.col(RECORD)
    names, schema = list(raw), from_arrow_schema(preparation.schema)
    lists = [
        isinstance(field.dataType, T.ArrayType) for field in records.select(*raw.values()).schema
    ]
    types = [pa.list_(pa.string()) if is_list else pa.string() for is_list in lists]

    def on_arrays(*arrays: pa.Array) -> pa.Array:
        given = {
            name: array.cast(kind) for name, array, kind in zip(names, arrays, types, strict=True)
        }
        return kernel.prepare(preparation, given, conventions).to_struct_array()

    def on_series(*series: pd.Series) -> pd.DataFrame:
        arrays = (
            pa.array(one, kind, from_pandas=True) for one, kind in zip(series, types, strict=True)
        )
        return pa.RecordBatch.from_struct_array(on_arrays(*arrays)).to_pandas()

    # Spark 4.1 can hand over Arrow arrays, which spares a Python object for every value.
    kind, function = ("arrow", on_arrays) if hasattr(F, "arrow_udf") else ("pandas", on_series)
    udf = getattr(F, f"{kind}_udf")(function, schema)
    kept = [column(name) for name in records.columns]
    return records.select(*kept, udf(*raw.values()).alias(_PREPARED)).select(
        *kept, f"{_PREPARED}.*"
    )


def prepare_and_check(
    policy: Policy,
    plan: Plan,
    records: DataFrame,
    known: Conventions,
    hold: Hold,
    ids_are_checked: bool = False,
) -> Prepared:
    """Prepares and holds records, checks their ids, and settles how each source spells dates.

    The first attempt assumes what is known. Only a source that proves to be day-first, or to use
    decimal commas, costs a second.
    """
    known = _with_declared_orders(policy, known)
    prepared = hold(prepare(plan, records, known))
    checks = [] if ids_are_checked else [lambda: check_ids(prepared)]
    evidence = together(*checks, lambda: _evidence(plan, prepared))[-1]
    conventions = {name: dict(sources) for name, sources in known.items()}
    again = False
    for spec in (spec for spec in plan.preparation.fields if spec.kind.read):
        for source, row in evidence.items():
            counts = {state: row[f"{state_column(spec.name)}{state.value}"] for state in _EVIDENCE}
            assumed = known.get(spec.name, {}).get(source)
            if (second := kernel.settle_convention(spec, source, counts, assumed)) is not None:
                conventions.setdefault(spec.name, {})[source] = second
            again |= bool(second and not assumed and counts[State.AMBIGUOUS])
            if spec.name.startswith("@") and spec.type == "decimal" and counts[State.INVALID]:
                message = (
                    "only numbers can be added or averaged, "
                    f"and {counts[State.INVALID]:,} values are text."
                )
                raise policy.refuse([Problem(plan.readers[spec.name].path, message)])
    if again:
        prepared = hold(prepare(plan, prepared.select(*map(column, records.columns)), conventions))
    return Prepared(
        prepared, {source: row["records"] for source, row in evidence.items()}, conventions
    )


def raw_text(records: DataFrame, spec: Field, reader: Reader) -> Column:
    """What a field reads, as a text or a list of texts."""

    def text(value: Column, kind: T.DataType) -> Column:
        written = as_text(value, kind)
        if spec.kind.read and isinstance(kind, T.FractionalType):
            # A typed 1.234 has one meaning; more zeros keep it from looking like thousands.
            return F.regexp_replace(written, r"\.(\d{3})$", ".$10")
        return written

    kind = _type(records, reader)
    if isinstance(kind, T.ArrayType):
        return F.transform(_read(records, reader), lambda item: text(item, kind.elementType))
    return text(_read(records, reader), kind)


def _with_declared_orders(policy: Policy, known: Conventions) -> Conventions:
    """A source may say whether its update times have the day first."""
    sources = policy.settings.sources.items()
    declared = {name: source.order == "dmy" for name, source in sources if source.order}
    if not (declared and (field := time_field(policy.settings))):
        return known
    return {**known, field: {**known.get(field, {}), **declared}}


def _evidence(plan: Plan, prepared: DataFrame) -> dict[str, dict[str, int]]:
    states = [state_column(spec.name) for spec in plan.preparation.fields if spec.kind.read]
    counts = [
        f"count_if({name} & {bit.value} > 0) AS {name}{bit.value}"
        for name in states
        for bit in _EVIDENCE
    ]
    return by_source(prepared, F.count("*").alias("records"), *map(F.expr, counts))


def _read(records: DataFrame, reader: Reader) -> Column:
    return (
        F.expr(reader.expression)
        if reader.expression
        else column(find_column(records, reader.column) or "")
    )


def _type(records: DataFrame, reader: Reader) -> T.DataType:
    if reader.expression:
        return type_of(records, F.expr(reader.expression))
    return records.schema[find_column(records, reader.column) or ""].dataType


def _golden_readers(policy: Policy) -> Iterator[Reader]:
    golden = policy.settings.golden
    for name, own in golden.columns.items():
        expression = own.expression or golden.strategies.get(own.strategy or "", own).expression
        yield Reader(("golden", "columns", name), None if expression else name, expression)
    for number, criterion in enumerate(golden.pick):
        if criterion.longest:
            yield Reader(("golden", "pick", number), criterion.longest)


def _check(users: DataFrame, reader: Reader) -> Iterator[Problem]:
    if reader.column and not find_column(users, reader.column):
        yield Problem(
            reader.path,
            f'the input has no column "{reader.column}". {suggest(reader.column, users.columns)}',
        )
    if reader.expression and (reason := why_unusable(users, reader.expression)):
        yield Problem(reader.path, f'the SQL "{reader.expression}" cannot be used: {reason}')
