"""The ways of merging a cluster's values, each as Spark's own aggregate and window expressions."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.kernels.columns import PREFIX
from matching.kernels.functions import UserFunction
from matching.policy.model import ColumnRule
from matching.stages.sql import MATCH_KEY, as_text, source_of, without_trailing_zeros

_EXACT = "decimal(32, 12)"
_EXACT_DIGITS = r"^-?\d{1,20}(\.\d+)?$"


def cluster() -> WindowSpec:
    return Window.partitionBy(MATCH_KEY)


class Worksheet:
    """Records to which methods add the window columns that their aggregates then read."""

    def __init__(self, records: DataFrame) -> None:
        self.records = records
        self._added = 0

    def add(self, value: Column) -> Column:
        self._added += 1
        name = f"{PREFIX}step_{self._added}"
        self.records = self.records.withColumn(name, value)
        return F.col(name)


@dataclass(frozen=True)
class Candidates:
    """One column's values in a cluster. `rank` counts from 1 in the rule's order."""

    name: str
    rule: ColumnRule
    value: Column
    kind: T.DataType
    blank: Column
    rank: Column
    number: Column | None = None

    @property
    def present_rank(self) -> Column:
        return F.when(~self.blank, self.rank)

    @property
    def text(self) -> Column:
        return as_text(self.value, self.kind)


@dataclass(frozen=True)
class Choice:
    """A golden value as an aggregate, and for lineage, whether a record gave to it."""

    value: Column
    gave: Callable[[], Column]


Method = Callable[[Worksheet, Candidates], dict[str, Choice]]


def _first(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    return {one.name: Choice(F.min_by(one.value, one.rank), lambda: one.rank == 1)}


def _best(one: Candidates, order: Column) -> Choice:
    return Choice(F.min_by(one.value, order), lambda: order == F.min(order).over(cluster()))


def _first_non_empty(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    return {one.name: _best(one, one.present_rank)}


def _in_order(value: Column, rank: Column, distinct: bool) -> Column:
    ranked = F.collect_list(
        F.when(rank.isNotNull(), F.struct(rank.alias("rank"), value.alias("value")))
    )
    values = F.sort_array(ranked)["value"]
    return F.array_distinct(values) if distinct else values


def _join(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    separator = " " if one.rule.method == "join_with_spaces" else one.rule.separator
    joined = F.array_join(_in_order(one.text, one.present_rank, one.rule.distinct), separator)
    return {one.name: Choice(F.when(joined != "", joined), lambda: ~one.blank)}


def _arithmetic(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    number, adds = one.number, one.rule.method == "add"
    assert number is not None
    too_long = F.raise_error(
        f'MatchlakeError: "{one.name}" holds a number of over 20 digits, too long to add.\n'
    )
    exact = F.when(number.rlike(_EXACT_DIGITS), number.cast(_EXACT)).when(
        number.isNotNull(), too_long
    )
    result = F.sum(exact) if adds else F.avg(exact)
    if not isinstance(one.kind, T.NumericType):
        result = without_trailing_zeros(result)
    elif isinstance(one.kind, T.DecimalType):
        result = result.cast(T.DecimalType(38, one.kind.scale)) if adds else result
    else:
        result = result.cast("long" if adds and isinstance(one.kind, T.IntegralType) else "double")
    return {one.name: Choice(result, number.isNotNull)}


def _holders(one: Candidates) -> WindowSpec:
    return Window.partitionBy(MATCH_KEY, one.text)


def _most_frequent(sheet: Worksheet, one: Candidates) -> dict[str, Choice]:
    count = sheet.add(F.count("*").over(_holders(one)))
    first = sheet.add(F.min(one.rank).over(_holders(one)))
    return {
        one.name: _best(
            one, F.when(~one.blank, F.struct((-count).alias("count"), first.alias("first")))
        )
    }


def _stack(sheet: Worksheet, one: Candidates) -> dict[str, Choice]:
    order = (
        sheet.add(F.min(one.present_rank).over(_holders(one)))
        if one.rule.distinct
        else one.present_rank
    )
    place = sheet.add(
        F.when(~one.blank, F.dense_rank().over(cluster().orderBy(order.asc_nulls_last())))
    )
    return {name: _best(one, F.when(place == n, place)) for n, name in enumerate(one.rule.into, 1)}


def _ranked(sheet: Worksheet, one: Candidates) -> dict[str, Choice]:
    rule, eligible = one.rule, ~one.blank
    weights = [
        F.when(source_of() == name, _decimal(weight))
        for name, weight in rule.source_weights.items()
    ]
    weight = F.coalesce(*weights, _decimal(0))
    if rule.max_sources:
        newest = sheet.add(F.min(one.present_rank).over(Window.partitionBy(MATCH_KEY, source_of())))
        sources = cluster().orderBy(newest.isNull(), weight.desc(), newest)
        eligible = sheet.add(eligible & (F.dense_rank().over(sources) <= rule.max_sources))
    length = F.when(eligible, F.length(one.text))
    longest = F.length(one.text) == F.max(length).over(cluster())
    bonus = F.when(longest, _decimal(rule.length_weight)).otherwise(0)
    score = sheet.add(F.sum(F.when(eligible, weight)).over(_holders(one)) + bonus)
    newest = sheet.add(F.min(F.when(eligible, one.rank)).over(_holders(one)))
    place = F.dense_rank().over(cluster().orderBy(score.desc_nulls_last(), newest))
    kept = sheet.add(F.when(eligible & (place <= rule.max_values), place))
    if rule.max_values == 1:
        return {one.name: _best(one, kept)}
    values = _in_order(one.value, F.when(one.rank == newest, kept), distinct=False)
    return {one.name: Choice(F.when(F.size(values) > 0, values), kept.isNotNull)}


def _decimal(number: float) -> Column:
    """Sums of floats would depend on the order of rows."""
    return F.lit(Decimal(f"{number:.6f}")).cast("decimal(20, 6)")


METHODS: dict[str, Method] = {
    "first": _first,
    "first_non_empty": _first_non_empty,
    "join": _join,
    "join_with_spaces": _join,
    "add": _arithmetic,
    "average": _arithmetic,
    "most_frequent": _most_frequent,
    "stack": _stack,
    "ranked": _ranked,
}


def users_method(function: UserFunction, context: list[Column]) -> Method:
    """Calls a function with a cluster's values in order, each a dict with its `context`."""

    def call(members: list[Any]) -> str | None:
        ordered = sorted(members, key=lambda member: member["rank"])
        result = function([member["member"].asDict(recursive=True) for member in ordered])
        if isinstance(result, list | tuple | dict):
            return json.dumps(result, default=str, ensure_ascii=False)
        return None if result is None else str(result)

    def method(_: Worksheet, one: Candidates) -> dict[str, Choice]:
        member = F.struct(F.when(~one.blank, one.value).alias("value"), *context)
        text = F.udf(call, "string")(
            F.collect_list(F.struct(one.rank.alias("rank"), member.alias("member")))
        )
        return {one.name: Choice(_as_type(text, one.kind, function.name), lambda: F.lit(True))}

    return method


def _as_type(text: Column, kind: T.DataType, function: str) -> Column:
    """Spark would turn a result of the wrong type into null without a word."""
    if isinstance(kind, T.StringType):
        return text
    nested = isinstance(kind, T.ArrayType | T.MapType | T.StructType)
    value = F.from_json(text, kind.simpleString()) if nested else text.cast(kind)
    wrong = (
        f'MatchlakeError: The function "{function}" must return a value of type '
        f"{kind.simpleString()}.\n"
    )
    return F.when(text.isNotNull() & value.isNull(), F.raise_error(wrong)).otherwise(value)
