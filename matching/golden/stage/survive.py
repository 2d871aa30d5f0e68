"""Golden records, and where each of their values came from."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import value_column
from matching.engines import sql
from matching.engines.sql import MATCH_KEY, find_column, user_columns
from matching.golden.stage import orders
from matching.golden.stage.methods import METHODS, Candidates, Choice, Method, Worksheet, cluster
from matching.golden.stage.own_methods import own_method
from matching.policy import golden
from matching.policy.loading import Policy
from matching.policy.model import ColumnRule
from matching.policy.readers import time_field, typed_field

_OF_THE_SURVIVOR = "pick"


def golden_records(policy: Policy, records: DataFrame) -> DataFrame:
    """In: whole clusters of keyed records. Out: match_key, then the user's columns."""
    merger = _Merger(policy, records)
    values = [choice.value.alias(name) for name, choice in merger.choices.items()]
    merged = merger.sheet.fill(records).groupBy(MATCH_KEY).agg(*values)
    users = sql.beside(["match_key"], list(merger.choices))
    return merged.select(F.col(MATCH_KEY).alias("match_key"), *users)


def lineage(policy: Policy, records: DataFrame) -> DataFrame:
    """In: whole clusters of keyed records. Out: match_key, column, rule, source, record_id."""
    merger = _Merger(policy, records)

    def entry(name: str) -> Column:
        return F.struct(F.lit(name).alias("column"), F.lit(merger.labels[name]).alias("rule"))

    given = F.array(*(F.when(one.gave(), entry(name)) for name, one in merger.choices.items()))
    listed = merger.sheet.fill(records).select(
        F.col(MATCH_KEY).alias("match_key"),
        given.alias("given"),
        sql.source_of().alias("source"),
        sql.id_of().alias("record_id"),
    )
    return listed.select("match_key", F.inline(F.array_compact("given")), "source", "record_id")


def is_survivor(policy: Policy, records: DataFrame) -> Column:
    return F.row_number().over(cluster().orderBy(*orders.pick_order(policy.settings, records))) == 1


class _Merger:
    """Holds, for each golden column in order, its choice and the label of its rule."""

    def __init__(self, policy: Policy, records: DataFrame) -> None:
        self._policy, self._settings, self._records = policy, policy.settings, records
        self._pick = orders.pick_order(self._settings, records)
        self._ranks: dict[tuple[str | None, str | None, bool], Column] = {}
        self.sheet = Worksheet()
        self.choices: dict[str, Choice] = {}
        self.labels: dict[str, str] = {}

        section = self._settings.golden
        by_default = orders.data_columns(self._settings, records) if section.default else []
        default = golden.column_rule(self._settings, ColumnRule())
        for name in user_columns(records):
            if name in by_default:
                self._choose(name, default, section.default)
            else:
                self._choose(name, ColumnRule(method="first"), _OF_THE_SURVIVOR)
        for name, own in section.columns.items():
            self._choose(name, golden.column_rule(self._settings, own), own.strategy)

    def _choose(self, name: str, rule: ColumnRule, label: str | None) -> None:
        assert rule.method
        method = METHODS.get(rule.method) or self._own_method(rule.method)
        for target, choice in method(self.sheet, self._candidates(name, rule)).items():
            spelled = find_column(self._records, target) or target
            self.choices[spelled], self.labels[spelled] = choice, label or rule.method

    def _candidates(self, name: str, rule: ColumnRule) -> Candidates:
        settings, records = self._settings, self._records
        expression = rule.expression or golden.quoted(name)
        if plain := find_column(records, golden.bare_column(expression)):
            value, kind = sql.column(plain), records.schema[plain].dataType
            blank = orders.is_blank(settings, records, plain)
        else:
            value = F.expr(expression)
            kind = sql.type_of(records, value)
            blank = sql.is_empty(value, kind)
        adds = rule.method in golden.NUMERIC_METHODS
        number = _standard(typed_field(settings, "decimal", expression) if adds else None)
        return Candidates(name, rule, value, kind, blank, self._rank(rule), number)

    def _rank(self, rule: ColumnRule) -> Column:
        is_ranked = rule.method == "ranked"
        key = (rule.highest, rule.lowest, is_ranked)
        if key not in self._ranks:
            recency = orders.by_time(self._settings) if is_ranked else []
            order = [*orders.own_order(self._settings, rule), *recency, *self._pick]
            self._ranks[key] = self.sheet.add(0, F.row_number().over(cluster().orderBy(*order)))
        return self._ranks[key]

    def _own_method(self, name: str) -> Method:
        context = [
            sql.source_of().alias("source"),
            sql.id_of().alias("record_id"),
            _standard(time_field(self._settings)).alias("updated_at"),
            F.struct(*map(sql.column, user_columns(self._records))).alias("record"),
        ]
        return own_method(self._policy.resources.function(name), context)


def _standard(field: str | None) -> Column:
    return F.col(value_column(field)) if field else sql.null()
