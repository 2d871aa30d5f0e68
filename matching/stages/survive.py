"""Golden records, and where each of their values came from."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.kernels.columns import value_column
from matching.policy import golden
from matching.policy.loading import Policy
from matching.policy.model import ColumnRule
from matching.policy.readers import time_field, typed_field
from matching.stages import orders
from matching.stages.methods import (
    METHODS,
    Candidates,
    Choice,
    Method,
    Worksheet,
    cluster,
    users_method,
)
from matching.stages.sql import (
    MATCH_KEY,
    beside,
    column,
    find_column,
    id_of,
    is_empty,
    null,
    source_of,
    type_of,
    user_columns,
)

_SURVIVOR = "pick"


def golden_records(policy: Policy, records: DataFrame) -> DataFrame:
    """In: whole clusters of keyed records. Out: match_key, then the user's columns."""
    merger = _Merger(policy, records)
    values = [choice.value.alias(name) for name, choice in merger.choices.items()]
    merged = merger.sheet.records.groupBy(MATCH_KEY).agg(*values)
    return merged.select(
        F.col(MATCH_KEY).alias("match_key"), *beside(["match_key"], list(merger.choices))
    )


def lineage(policy: Policy, records: DataFrame) -> DataFrame:
    """In: whole clusters of keyed records. Out: match_key, column, rule, source, record_id."""
    merger = _Merger(policy, records)
    given = [
        F.when(
            choice.gave(),
            F.struct(F.lit(name).alias("column"), F.lit(merger.rules[name]).alias("rule")),
        )
        for name, choice in merger.choices.items()
    ]
    named = [
        F.col(MATCH_KEY).alias("match_key"),
        source_of().alias("source"),
        id_of().alias("record_id"),
    ]
    listed = merger.sheet.records.select(*named, F.array_compact(F.array(*given)).alias("given"))
    return listed.select("match_key", F.inline("given"), "source", "record_id")


def is_survivor(policy: Policy, records: DataFrame) -> Column:
    return F.row_number().over(cluster().orderBy(*orders.pick_order(policy.settings, records))) == 1


class _Merger:
    """Decides, for each golden column in order, its choice and the name of its rule."""

    def __init__(self, policy: Policy, records: DataFrame) -> None:
        self._policy, self._settings, self._records = policy, policy.settings, records
        self._pick = orders.pick_order(self._settings, records)
        self._ranks: dict[tuple, Column] = {}
        self.sheet = Worksheet(records)
        self.choices: dict[str, Choice] = {}
        self.rules: dict[str, str] = {}

        section = self._settings.golden
        own = {find_column(records, name) or name: rule for name, rule in section.columns.items()}
        by_default = orders.data_columns(self._settings, records) if section.default else []
        for name in user_columns(records):
            if name in by_default and name not in own:
                self._choose(
                    name, golden.column_rule(self._settings, ColumnRule()), section.default
                )
            else:
                self._choose(name, ColumnRule(method="first"), _SURVIVOR)
        for name, rule in own.items():
            self._choose(name, golden.column_rule(self._settings, rule), rule.strategy)

    def _choose(self, name: str, rule: ColumnRule, label: str | None) -> None:
        method = rule.method or ""
        chosen = (METHODS.get(method) or self._users_own(method))(
            self.sheet, self._candidates(name, rule)
        )
        for target, choice in chosen.items():
            spelled = find_column(self._records, target) or target
            self.choices[spelled], self.rules[spelled] = choice, label or method

    def _candidates(self, name: str, rule: ColumnRule) -> Candidates:
        settings, records = self._settings, self._records
        expression = rule.expression or golden.quoted(name)
        if plain := find_column(records, golden.bare_column(expression)):
            value, kind = column(plain), records.schema[plain].dataType
            blank = orders.is_blank(settings, records, plain)
        else:
            value = F.expr(expression)
            kind = type_of(records, value)
            blank = is_empty(value, kind)
        number = None
        if rule.method in golden.NUMERIC_METHODS:
            as_written = next(key for key in settings.golden.columns if golden.same_name(key, name))
            field = typed_field(settings, "decimal", rule.expression or golden.quoted(as_written))
            number = F.col(value_column(field))
        return Candidates(name, rule, value, kind, blank, self._rank(rule), number)

    def _rank(self, rule: ColumnRule) -> Column:
        by_time = rule.method == "ranked"
        key = (rule.highest, rule.lowest, by_time)
        if key not in self._ranks:
            recency = orders.newest_first(self._settings) if by_time else []
            order = [*orders.own_order(self._settings, rule), *recency, *self._pick]
            self._ranks[key] = self.sheet.add(F.row_number().over(cluster().orderBy(*order)))
        return self._ranks[key]

    def _users_own(self, name: str) -> Method:
        field = time_field(self._settings)
        context = [
            source_of().alias("source"),
            id_of().alias("record_id"),
            (F.col(value_column(field)) if field else null()).alias("updated_at"),
            F.struct(*map(column, user_columns(self._records))).alias("record"),
        ]
        return users_method(self._policy.resources.function(name), context)
