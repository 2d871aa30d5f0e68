"""How a cluster's records are ordered, and which of their values count as blank."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD, state_column, value_column
from matching.engines.sql import as_text, column, find_column, is_empty, source_of, user_columns
from matching.fields.values import State
from matching.policy.golden import bare_column, field_reading
from matching.policy.model import ColumnRule, Criterion, Settings
from matching.policy.readers import time_field, typed_field

_NUMBER = r"^-?\d+(\.\d+)?$"


def pick_order(settings: Settings, records: DataFrame) -> list[Column]:
    """The order of `pick`; the last resort is the lowest (source, record id)."""
    criteria = [key for one in settings.golden.pick for key in _criterion(settings, records, one)]
    return [*criteria, F.asc(RECORD)]


def own_order(settings: Settings, rule: ColumnRule | Criterion) -> list[Column]:
    """The order of `highest` or `lowest`, if either is set."""
    if not (expression := rule.highest or rule.lowest):
        return []
    value = F.col(value_column(typed_field(settings, "sortable", expression)))
    if declared := field_reading(settings, bare_column(expression)):
        value = F.when(~_is_blank_field(declared), value)
    return _typed(value, descending=bool(rule.highest))


def by_time(settings: Settings, newest_first: bool = True) -> list[Column]:
    field = time_field(settings)
    return _typed(F.col(value_column(field)), newest_first) if field else []


def is_blank(settings: Settings, records: DataFrame, name: str) -> Column:
    """Empty, or a placeholder of the field that reads the column."""
    if field := field_reading(settings, name):
        return _is_blank_field(field)
    return is_empty(column(name), records.schema[name].dataType)


def data_columns(settings: Settings, records: DataFrame) -> list[str]:
    """The user's columns, less those that only name or date a record."""
    record = settings.record
    naming = {find_column(records, name) for name in (record.id, record.source, record.updated_at)}
    return [name for name in user_columns(records) if name not in naming]


def _criterion(settings: Settings, records: DataFrame, criterion: Criterion) -> list[Column]:
    if criterion.by in ("latest", "earliest"):
        return by_time(settings, newest_first=criterion.by == "latest")
    if criterion.by == "pivot":
        return [F.asc(RECORD)]
    if criterion.source:
        position = F.array_position(F.array(*map(F.lit, criterion.source)), source_of())
        return [F.when(position > 0, position).asc_nulls_last()]
    if criterion.highest or criterion.lowest:
        return own_order(settings, criterion)
    names = data_columns(settings, records)
    if criterion.by == "quality":
        plain = [name for name, rule in settings.fields.items() if not rule.of]
        amounts = [F.col(value_column(name)).isNotNull().cast("int") for name in plain]
    elif criterion.by == "most_complete":
        amounts = [(~is_blank(settings, records, name)).cast("int") for name in names]
    else:
        chosen = find_column(records, criterion.longest)
        amounts = [_words(settings, records, name) for name in ([chosen] if chosen else names)]
    return [_total(amounts).desc()] if amounts else []


def _is_blank_field(field: str) -> Column:
    return F.col(state_column(field)) == int(State.BLANK)


def _total(amounts: list[Column]) -> Column:
    """By halves: a chain of hundreds of additions would overflow the planner's stack."""
    half = len(amounts) // 2
    return _total(amounts[:half]) + _total(amounts[half:]) if half else amounts[0]


def _words(settings: Settings, records: DataFrame, name: str) -> Column:
    text = as_text(column(name), records.schema[name].dataType)
    count = F.regexp_count(text, F.lit(r"\S+"))
    return F.when(is_blank(settings, records, name), 0).otherwise(count)


def _typed(value: Column, descending: bool) -> list[Column]:
    """Standard dates and times sort as text; numbers do not. Blanks go last either way."""
    keys = [F.when(value.rlike(_NUMBER), value.cast("double")), value]
    return [key.desc_nulls_last() if descending else key.asc_nulls_last() for key in keys]
