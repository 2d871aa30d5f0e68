"""Turns a policy's `golden` section into a recipe, and into the columns that the recipe reads."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from matching.columns import DEFAULT_SOURCE, shared_column, state_column, value_column
from matching.engine import sql
from matching.engine.sql import find_column, user_columns
from matching.errors import MatchlakeError
from matching.fields.spec import MEASURED_TYPES, Field, State
from matching.golden import overrides as stewards
from matching.golden.methods import METHODS
from matching.golden.overrides import MisfitError, Override
from matching.golden.recipe import (
    AsText,
    ColumnOverrides,
    GoldenColumn,
    MergeRule,
    Missing,
    Operand,
    Order,
    OwnMethod,
    Place,
    Recipe,
    Restriction,
    Step,
    Tidying,
    Usable,
)
from matching.golden.restrictions import MAY_RESTRICT, restriction_of
from matching.golden.survivorship import method_named
from matching.pipeline.golden_records import orders
from matching.pipeline.golden_records.member_columns import MemberColumns
from matching.pipeline.golden_records.result_types import result_type
from matching.policy import golden
from matching.policy.document import Problem
from matching.policy.golden_columns import Origin, data_columns, origins
from matching.policy.loading import Policy
from matching.policy.readers import time_field, typed_field

_NESTED = T.ArrayType | T.MapType | T.StructType


@dataclass(frozen=True)
class _Reading:
    """What a rule reads. `column` is the user's column, if it is nothing more."""

    expression: str
    column: str | None
    value: Column
    kind: T.DataType
    blank: Column

    @property
    def meaning(self) -> str:
        return golden.quoted(self.column) if self.column else self.expression


class RecipeWriter:
    """Without `with_values` the recipe serves lineage, and no value is shipped for its own sake."""

    def __init__(
        self, policy: Policy, records: DataFrame, has_sources: bool, with_values: bool = True
    ) -> None:
        self._policy, self._settings, self._records = policy, policy.settings, records
        self._with_values = with_values
        found = origins(self._settings, user_columns(records), has_sources)
        shown = sql.names_beside(["match_key"], list(found))
        self.origins = dict(zip(shown, found.values(), strict=True))
        self.shipped = MemberColumns(records)
        self._data = data_columns(self._settings, user_columns(records))
        self._fields = {one.name: one for one in policy.plan().preparation.fields}
        self._tidyings: dict[str, Tidying] = {}
        # Every column asks for the same order, and `most_complete` reads every column.
        self._pick_order = cache(partial(orders.pick_order, self._settings, self.shipped))

    def recipe(self, overrides: Sequence[Override] = ()) -> Recipe:
        steps: dict[tuple[str, int, bool], Step] = {}
        columns = []
        for name, origin in self.origins.items():
            # The columns of a stack share their step.
            key = (origin.name, id(origin.rule), origin.names_source)
            if key not in steps:
                steps[key] = self._step(origin)
            own = self._overrides(name, overrides)
            columns.append(GoldenColumn(name, origin.label, steps[key], origin.place, own))
        return Recipe(tuple(columns))

    def type_of(self, name: str) -> T.DataType:
        origin = self.origins[name]
        if origin.names_source:
            return self._source()[1]
        reading = self._reading(origin)
        return result_type(
            origin.rule, T.StringType() if self._tidies(origin, reading) else reading.kind
        )

    def source_text(self, name: str) -> Column:
        """What a record offers to a golden column's rule, as text; null if it is blank."""
        reading = self._reading(self.origins[name])
        return F.when(~reading.blank, sql.as_text(reading.value, reading.kind))

    def _reading(self, origin: Origin) -> _Reading:
        records, expression = self._records, origin.rule.expression or golden.quoted(origin.name)
        if plain := find_column(records, golden.bare_column(expression)):
            value, blank = sql.column(plain), self._is_blank(plain)
            if self._field_of(plain):
                value = F.when(~blank, value)
            return _Reading(expression, plain, value, records.schema[plain].dataType, blank)
        value = F.expr(expression)
        kind = sql.type_of(records, value)
        return _Reading(expression, None, value, kind, sql.is_empty(value, kind))

    def _field_of(self, column: str | None) -> Field | None:
        """The field that reads a column of data. An id stays, whatever it looks like."""
        name = golden.field_reading(self._settings, column, or_split=True)
        name = name or golden.field_joining(self._settings, column)
        return self._fields.get(name or "") if column in self._data else None

    def _is_blank(self, column: str) -> Column:
        return orders.is_blank(self._settings, self._records, column)

    def _source(self) -> tuple[Column, T.DataType]:
        """The policy's source column, or else the name of the record's input."""
        if not (own := find_column(self._records, self._settings.record.source)):
            return sql.source_of(), T.StringType()
        value, kind = sql.column(own), self._records.schema[own].dataType
        if not isinstance(kind, T.StringType):
            return value, kind
        by_name = sql.is_empty(value, kind) & (sql.source_of() != DEFAULT_SOURCE)
        return F.when(by_name, sql.source_of()).otherwise(value), kind

    def _step(self, origin: Origin) -> Step:
        rule, method = origin.rule, method_named(origin.rule.method)
        parts = {*method.chooses_by, *(method.gives if self._with_values else ())}
        reading = self._reading(origin)
        restriction = self._restriction(origin, reading)
        parts |= {"blank", "text"} if restriction else set()
        if restriction and restriction.values and restriction.is_sure and reading.column:
            # A field may take 0 or "none" for a placeholder, but here they are answers.
            value = sql.column(reading.column)
            blank, raw = sql.is_empty(value, reading.kind), f"{reading.expression} as it came"
            reading = _Reading(raw, None, value, reading.kind, blank)
        is_read = golden.field_reading(self._settings, reading.column, or_split=True)
        if origin.is_default and "blank" in method.chooses_by and is_read:
            parts.add("invalid")
        operand = Operand(**{part: self._ship(part, origin, reading) for part in sorted(parts)})
        if origin.names_source and self._with_values:
            operand = replace(operand, value=self.shipped.add("source", self._source()[0]))
        calls = self._with_values and rule.method not in METHODS
        own_method = self._own_method(origin) if calls else None
        merging = MergeRule(**{one.name: getattr(rule, one.name) for one in fields(MergeRule)})
        return Step(origin.name, merging, self._order(origin), operand, own_method, restriction)

    def _restriction(self, origin: Origin, reading: _Reading) -> Restriction | None:
        if origin.names_source or isinstance(reading.kind, _NESTED | T.BinaryType):
            return None
        locales = tuple(map(self._policy.resources.locale, self._settings.locales))
        if origin.rule.restrictive and golden.takes_one_value(origin.rule):
            return Restriction(origin.rule.restrictive, locales)
        field = self._field_of(reading.column)
        if not origin.is_default or (field and field.type not in MAY_RESTRICT):
            return None
        meant = restriction_of(origin.name, locales)
        return meant if meant.values or isinstance(reading.kind, T.StringType) else None

    def _order(self, origin: Origin) -> Order:
        settings, shipped, rule = self._settings, self.shipped, origin.rule
        return (
            *orders.own_order(settings, shipped, rule),
            *self._pick_order(tuple(rule.pick), origin.group),
            *(orders.by_time(settings, shipped) if rule.method == "ranked" else ()),
            *self._pick_order(tuple(settings.golden.pick)),
        )

    def _ship(self, part: str, origin: Origin, reading: _Reading) -> Place:
        """Where the kernel finds one part of an `Operand`."""
        settings, shipped = self._settings, self.shipped
        field = golden.field_reading(settings, reading.column)
        if part == "number":
            return self._number(origin, typed_field(settings, "decimal", reading.expression))
        if part == "invalid":
            name = golden.field_reading(settings, reading.column, or_split=True) or ""
            return shipped.add((part, name), _is_invalid(name))
        if part == "blank" and origin.group:
            blanks = F.array(*map(self._is_blank, origin.group))
            return shipped.add((part, origin.group), ~F.array_contains(blanks, False))
        if part == "blank" and golden.field_joining(settings, reading.column):
            return Missing(self._value(reading))
        if part == "blank":
            return shipped.add((part, reading.meaning), reading.blank)
        if field and part == "identity" and origin.rule.judge_by == "standard":
            # An invalid value has no standard form, and equals only its own spelling.
            return AsText(self._value(reading), shipped.add_own(value_column(field)))
        if field and self._tidies(origin, reading):
            return self._tidying(field, reading)
        return self._value(reading) if part == "value" else AsText(self._value(reading))

    def _number(self, origin: Origin, field: str) -> str:
        """Tonight's values were checked on arrival, but a new rule also meets the stored ones."""
        if not self._with_values:
            return self.shipped.add_own(value_column(field))
        refusal = F.raise_error(
            F.lit(f'MatchlakeError: "{origin.name}" holds text, and only numbers can be added.\n')
        )
        number = F.when(_is_invalid(field), refusal.cast("string")).otherwise(
            F.col(value_column(field))
        )
        return self.shipped.add(("number", field), number)

    def _value(self, reading: _Reading) -> str | Usable:
        shipped = self.shipped.add(("value", reading.meaning), reading.value)
        field = self._field_of(reading.column)
        is_text = isinstance(reading.kind, T.StringType)
        is_split = field and is_text and (field.split or field.kind.several)
        if not (field and (is_split or isinstance(reading.kind, T.ArrayType))):
            return shipped
        regions = field.region_from and self.shipped.add_own(value_column(field.region_from))
        both = (shared_column(field.name), value_column(field.name))
        sharing = tuple(map(self.shipped.add_own, both)) if both[0] in self._records.columns else ()
        is_joined = bool(golden.field_joining(self._settings, reading.column))
        return Usable(shipped, field, regions, sharing, is_joined)

    def _tidying(self, field: str, reading: _Reading) -> Tidying:
        if field not in self._tidyings:
            spec = self._fields[field]
            standard = F.col(value_column(field))
            if spec.type == "phone" and spec.region_from and not spec.region:
                # With no country, the standard value of a national number has no country code.
                has_code = F.ltrim(reading.value.cast("string")).startswith("+")
                has_country = F.col(value_column(spec.region_from)).isNotNull()
                standard = F.when(has_code | has_country, standard)
            text = AsText(self._value(reading))
            self._tidyings[field] = Tidying(spec, text, self.shipped.add(("tidy", field), standard))
        return self._tidyings[field]

    def _tidies(self, origin: Origin, reading: _Reading) -> bool:
        """A typed date or number is tidy as it is. A number that is a code becomes text."""
        field = golden.field_reading(self._settings, reading.column)
        if not (origin.rule.tidy and field):
            return False
        if isinstance(reading.kind, _NESTED):
            message = f'`tidy` needs single values, but "{reading.column}" holds several.'
            raise self._policy.refuse([Problem(("golden", "columns", origin.name), message)])
        is_code = self._settings.fields[field].type not in MEASURED_TYPES
        return is_code or isinstance(reading.kind, T.StringType)

    def _own_method(self, origin: Origin) -> OwnMethod:
        shipped, time = self.shipped, time_field(self._settings)
        return OwnMethod(
            self._policy.resources.function(origin.rule.method or ""),
            self._reading(origin).kind.simpleString(),
            shipped.add_own(value_column(time)) if time else None,
            {
                name: shipped.add(("as it came", name), sql.column(name))
                for name in user_columns(self._records)
            },
        )

    def _overrides(self, name: str, overrides: Sequence[Override]) -> ColumnOverrides | None:
        own = (one for one in overrides if golden.same_name(one.column, name))
        latest = {one.record: one for one in sorted(own, key=lambda one: one.number)}
        if not latest:
            return None
        kind, values = self.type_of(name), []
        for one in latest.values():
            try:
                values.append(stewards.typed(one.value, to_arrow_type(kind)))
            except MisfitError as expected:
                raise MatchlakeError(
                    f'The golden column "{name}" now takes {expected}, which the override of '
                    f"decision {one.number} is not. Undo that decision."
                ) from None
        return stewards.of_column(list(latest.values()), values)


def _is_invalid(field: str) -> Column:
    return F.expr(f"{state_column(field)} & {State.INVALID.value} > 0")
