"""Turns a policy's `golden` section into a recipe, and into the columns that the recipe reads."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import value_column
from matching.engines import sql
from matching.engines.sql import find_column, user_columns
from matching.golden import sums
from matching.golden.recipe import GoldenColumn, Operand, Order, OwnMethod, Recipe, Step
from matching.golden.stage import orders
from matching.golden.stage.cargo import Cargo
from matching.golden.survivorship import method_of
from matching.policy import golden
from matching.policy.loading import Policy
from matching.policy.model import METHODS, ColumnRule
from matching.policy.readers import time_field, typed_field

_OF_THE_SURVIVOR = "pick"
_WIDEST_DECIMAL = 38


@dataclass(frozen=True)
class _Origin:
    """The rule that fills a golden column, the column that it is written for, and its label."""

    name: str
    rule: ColumnRule
    label: str
    place: int = 0


@dataclass(frozen=True)
class _Reading:
    """What a rule reads. `column` is the user's column, if it is nothing more."""

    expression: str
    column: str | None
    value: Column
    kind: T.DataType


class RecipeWriter:
    """Without `with_values` the recipe serves lineage, and no value is shipped for its own sake."""

    def __init__(self, policy: Policy, records: DataFrame, with_values: bool) -> None:
        self._policy, self._settings, self._records = policy, policy.settings, records
        self._with_values = with_values
        self._origins = self._find_origins()
        self.cargo = Cargo(records)

    def recipe(self) -> Recipe:
        steps: dict[int, Step] = {}
        columns = []
        for name, origin in self._origins.items():
            if id(origin.rule) not in steps:
                steps[id(origin.rule)] = self._step(origin)
            columns.append(GoldenColumn(name, origin.label, steps[id(origin.rule)], origin.place))
        return Recipe(tuple(columns))

    def types(self) -> dict[str, T.DataType]:
        """Each golden column's type, in order."""
        return {
            name: _result_type(origin.rule, self._reading(origin).kind)
            for name, origin in self._origins.items()
        }

    def _find_origins(self) -> dict[str, _Origin]:
        settings, records, section = self._settings, self._records, self._settings.golden
        found = {
            name: _Origin(name, ColumnRule(method="first"), _OF_THE_SURVIVOR)
            for name in user_columns(records)
        }
        if section.default:
            for name in orders.data_columns(settings, records):
                rule = golden.column_rule(settings, ColumnRule())
                found[name] = _Origin(name, rule, section.default)
        for name, own in section.columns.items():
            rule = golden.column_rule(settings, own)
            label = own.strategy or rule.method or ""
            for place, target in enumerate(rule.into if rule.method == "stack" else [name]):
                found[find_column(records, target) or target] = _Origin(name, rule, label, place)
        return found

    def _reading(self, origin: _Origin) -> _Reading:
        records, expression = self._records, origin.rule.expression or golden.quoted(origin.name)
        if plain := find_column(records, golden.bare_column(expression)):
            return _Reading(expression, plain, sql.column(plain), records.schema[plain].dataType)
        value = F.expr(expression)
        return _Reading(expression, None, value, sql.type_of(records, value))

    def _step(self, origin: _Origin) -> Step:
        rule, reading = origin.rule, self._reading(origin)
        method = method_of(rule)
        parts = (*method.chooses_by, *(method.gives if self._with_values else ()))
        operand = Operand(**{part: self._ship(part, reading) for part in parts})
        calls = self._with_values and rule.method not in METHODS
        own_method = self._own_method(rule, reading) if calls else None
        return Step(origin.name, rule, self._order(rule), operand, own_method)

    def _order(self, rule: ColumnRule) -> Order:
        settings, cargo = self._settings, self.cargo
        return (
            *orders.own_order(settings, cargo, rule),
            *(orders.by_time(settings, cargo) if rule.method == "ranked" else ()),
            *orders.pick_order(settings, cargo, settings.golden.pick),
        )

    def _ship(self, part: str, reading: _Reading) -> str:
        """The column that holds one part of an `Operand`."""
        settings, cargo = self._settings, self.cargo
        read = reading.column or (reading.expression,)
        if part == "number":
            return cargo.add_own(value_column(typed_field(settings, "decimal", reading.expression)))
        if part == "blank" and reading.column:
            return cargo.add((part, read), orders.is_blank(settings, self._records, reading.column))
        if part == "blank":
            return cargo.add((part, read), sql.is_empty(reading.value, reading.kind))
        if part == "value" or isinstance(reading.kind, T.StringType):
            return cargo.add(("value", read), reading.value)
        return cargo.add(("text", read), sql.as_text(reading.value, reading.kind))

    def _own_method(self, rule: ColumnRule, reading: _Reading) -> OwnMethod:
        cargo, time = self.cargo, time_field(self._settings)
        names = user_columns(self._records)
        return OwnMethod(
            self._policy.resources.function(rule.method or ""),
            reading.kind.simpleString(),
            cargo.add_own(value_column(time)) if time else None,
            {name: cargo.add(("value", name), sql.column(name)) for name in names},
        )


def _result_type(rule: ColumnRule, kind: T.DataType) -> T.DataType:
    if rule.method in ("join", "join_with_spaces"):
        return T.StringType()
    if rule.method == "ranked" and rule.max_values > 1:
        return T.ArrayType(_nullable(kind))
    if rule.method not in golden.NUMERIC_METHODS:
        return _nullable(kind)
    if isinstance(kind, T.DecimalType):
        if rule.method == "add":
            return T.DecimalType(min(kind.precision + 10, _WIDEST_DECIMAL), kind.scale)
        digits = sums.DIGITS_OF_A_MEAN
        return T.DecimalType(sums.DIGITS_BEFORE_POINT + digits, digits)
    if isinstance(kind, T.IntegralType) and rule.method == "add":
        return T.LongType()
    return T.DoubleType() if isinstance(kind, T.NumericType) else T.StringType()


def _nullable(kind: T.DataType) -> T.DataType:
    """As a stored table has it."""
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(_nullable(kind.elementType))
    if isinstance(kind, T.MapType):
        return T.MapType(_nullable(kind.keyType), _nullable(kind.valueType))
    if isinstance(kind, T.StructType):
        return T.StructType([T.StructField(one.name, _nullable(one.dataType)) for one in kind])
    return kind
