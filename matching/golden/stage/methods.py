"""The built-in ways of merging a cluster's values, as Spark's aggregate and window expressions."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import PREFIX
from matching.engines.sql import MATCH_KEY, as_text, source_of, without_trailing_zeros
from matching.policy.model import ColumnRule

_EXACT = T.DecimalType(32, 12)
_FITS_EXACT = r"^-?\d{1,20}(\.\d+)?$"


def cluster() -> WindowSpec:
    return Window.partitionBy(MATCH_KEY)


class Worksheet:
    """The window columns that methods add to the records, for their aggregates to read.

    A column may read those of earlier steps. Each step is one projection, so that columns which
    use the same window share it.
    """

    def __init__(self) -> None:
        self._steps: dict[int, dict[str, Column]] = defaultdict(dict)

    def add(self, step: int, value: Column) -> Column:
        name = f"{PREFIX}step_{step}_{len(self._steps[step])}"
        self._steps[step][name] = value
        return F.col(name)

    def fill(self, records: DataFrame) -> DataFrame:
        for step in sorted(self._steps):
            records = records.withColumns(self._steps[step])
        return records


@dataclass(frozen=True)
class Candidates:
    """One column's values in a cluster. `rank`, of step 0, counts from 1 in the rule's order."""

    name: str
    rule: ColumnRule
    value: Column
    kind: T.DataType
    blank: Column
    rank: Column
    number: Column

    @property
    def present_rank(self) -> Column:
        return F.when(~self.blank, self.rank)

    @property
    def text(self) -> Column:
        return as_text(self.value, self.kind)

    @property
    def holders(self) -> WindowSpec:
        """The records of the cluster that have the same value."""
        return Window.partitionBy(MATCH_KEY, self.text)


@dataclass(frozen=True)
class Choice:
    """A golden value as an aggregate; and whether a record gave to it, for lineage alone."""

    value: Column
    gave: Callable[[], Column]


# Gives a choice for each golden column that the rule fills.
Method = Callable[[Worksheet, Candidates], dict[str, Choice]]


def _first(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    return {one.name: Choice(F.min_by(one.value, one.rank), lambda: one.rank == 1)}


def _first_non_empty(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    return {one.name: _lowest(one, one.present_rank)}


def _join(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    separator = " " if one.rule.method == "join_with_spaces" else one.rule.separator
    texts = _in_order(one.text, one.present_rank)
    joined = F.array_join(F.array_distinct(texts) if one.rule.distinct else texts, separator)
    return {one.name: Choice(F.when(joined != "", joined), lambda: ~one.blank)}


def _add(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    if isinstance(one.kind, T.DecimalType):
        total = F.sum(F.when(one.number.isNotNull(), one.value))
    elif isinstance(one.kind, T.IntegralType):
        total = F.sum(_exact(one))
        too_large = refusal(f'The sum of "{one.name}" is too large for a whole number.')
        total = F.when(F.abs(total) > 2**63 - 1, too_large).otherwise(total.cast("long"))
    else:
        total = _as_float_or_text(F.sum(_exact(one)), one.kind)
    return {one.name: Choice(total, one.number.isNotNull)}


def _average(_: Worksheet, one: Candidates) -> dict[str, Choice]:
    mean = F.avg(_exact(one))
    if not isinstance(one.kind, T.DecimalType):
        mean = _as_float_or_text(mean, one.kind)
    return {one.name: Choice(mean, one.number.isNotNull)}


def _most_frequent(sheet: Worksheet, one: Candidates) -> dict[str, Choice]:
    count = sheet.add(1, F.count("*").over(one.holders))
    first = sheet.add(1, F.min(one.rank).over(one.holders))
    return {one.name: _lowest(one, F.when(~one.blank, F.array(-count, first)))}


def _stack(sheet: Worksheet, one: Candidates) -> dict[str, Choice]:
    order = one.present_rank
    if one.rule.distinct:
        order = sheet.add(1, F.min(order).over(one.holders))
    counted = F.dense_rank().over(cluster().orderBy(order.asc_nulls_last()))
    place = sheet.add(2, F.when(~one.blank, counted))
    return {
        name: _lowest(one, F.when(place == number, place))
        for number, name in enumerate(one.rule.into, 1)
    }


def _ranked(sheet: Worksheet, one: Candidates) -> dict[str, Choice]:
    rule = one.rule
    places = cache(lambda: _places_by_weight(sheet, one))
    weighs = rule.source_weights or rule.length_weight or rule.max_sources
    if weighs or not isinstance(one.kind, T.StringType):
        place, newest = places()
        ranked = _in_order(one.value, F.when(one.rank == newest, place))
    else:
        # All values tie, so only lineage needs their places, which cost two sorts.
        ranked = F.array_distinct(_in_order(one.value, one.present_rank))
    several = F.when(F.size(ranked) > 0, F.slice(ranked, 1, rule.max_values))
    value = F.get(ranked, 0) if rule.max_values == 1 else several
    return {one.name: Choice(value, lambda: places()[0] <= rule.max_values)}


def _places_by_weight(sheet: Worksheet, one: Candidates) -> tuple[Column, Column]:
    """The place of each record's value, null if it takes no part; its newest holder's rank."""
    rule, eligible = one.rule, ~one.blank
    listed = (F.when(source_of() == name, _decimal(n)) for name, n in rule.source_weights.items())
    weight = F.coalesce(*listed, _decimal(0))
    if rule.max_sources:
        of_source = Window.partitionBy(MATCH_KEY, source_of())
        recency = sheet.add(1, F.min(one.present_rank).over(of_source))
        sources = cluster().orderBy(recency.isNull(), weight.desc(), recency)
        eligible = sheet.add(2, eligible & (F.dense_rank().over(sources) <= rule.max_sources))
    score = F.sum(F.when(eligible, weight)).over(one.holders)
    if rule.length_weight:
        length = F.length(one.text)
        is_longest = length == F.max(F.when(eligible, length)).over(cluster())
        score += F.when(is_longest, _decimal(rule.length_weight)).otherwise(0)
    newest = sheet.add(3, F.min(F.when(eligible, one.rank)).over(one.holders))
    by_score = cluster().orderBy(sheet.add(3, score).desc_nulls_last(), newest)
    return sheet.add(4, F.when(eligible, F.dense_rank().over(by_score))), newest


def _lowest(one: Candidates, order: Column) -> Choice:
    """The value of the records whose `order` is lowest and not null."""
    return Choice(F.min_by(one.value, order), lambda: order == F.min(order).over(cluster()))


def _in_order(value: Column, rank: Column) -> Column:
    """The values that have a rank. A comparator sorts them, as not every type has an order."""
    ranked = F.when(rank.isNotNull(), F.struct(rank.alias("rank"), value.alias("value")))
    return F.array_sort(F.collect_list(ranked), lambda a, b: a["rank"] - b["rank"])["value"]


def _exact(one: Candidates) -> Column:
    """Sums of floats would depend on the order of rows."""
    unfit = refusal(f'"{one.name}" can add only single numbers of up to 20 digits.')
    fitting = F.when(one.number.rlike(_FITS_EXACT), one.number.cast(_EXACT))
    return fitting.when(one.number.isNotNull(), unfit)


def _as_float_or_text(exact: Column, kind: T.DataType) -> Column:
    is_number = isinstance(kind, T.NumericType)
    return exact.cast("double") if is_number else without_trailing_zeros(exact)


def _decimal(weight: float) -> Column:
    return F.lit(Decimal(f"{weight:.6f}")).cast("decimal(20, 6)")


def refusal(message: str) -> Column:
    """Stops the job with a message that reaches the user as a MatchlakeError."""
    return F.raise_error(f"MatchlakeError: {message}\n")


METHODS: dict[str, Method] = {
    "first": _first,
    "first_non_empty": _first_non_empty,
    "join": _join,
    "join_with_spaces": _join,
    "add": _add,
    "average": _average,
    "most_frequent": _most_frequent,
    "stack": _stack,
    "ranked": _ranked,
}
