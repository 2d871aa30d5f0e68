"""The columns by which a cluster's records are ordered, and which values count as blank."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD, state_column, value_column
from matching.engine.sql import as_text, column, find_column, is_empty, source_of, user_columns
from matching.fields.spec import State
from matching.golden.recipe import Order, SortKey
from matching.pipeline.golden_records.member_columns import MemberColumns
from matching.policy.golden import bare_column, field_joining, field_reading
from matching.policy.golden_columns import data_columns
from matching.policy.golden_model import ColumnRule, Criterion
from matching.policy.model import Settings
from matching.policy.readers import time_field, typed_field

# Spelled out, as engines differ on what white space is.
_WORD = r"[^ \t\n\x0B\f\r]+"
_INITIAL = "^ *[A-Za-z][. ]*$"
_WITH_GIVEN_NAMES = ("given_name", "full_name", "name")


def pick_order(
    settings: Settings,
    shipped: MemberColumns,
    pick: Sequence[Criterion],
    group: tuple[str, ...] = (),
) -> Order:
    """For a group, the criteria that count values count only those of its columns."""
    return tuple(key for one in pick for key in _criterion(settings, shipped, one, group))


def own_order(settings: Settings, shipped: MemberColumns, rule: ColumnRule | Criterion) -> Order:
    """The order of `highest` or `lowest`, if either is set."""
    if not (expression := rule.highest or rule.lowest):
        return ()
    value = F.col(value_column(typed_field(settings, "sortable", expression)))
    if declared := field_reading(settings, bare_column(expression)):
        value = F.when(~_is_blank_field(declared), value)
    return (SortKey(shipped.add(("order", expression), value), bool(rule.highest), standard=True),)


def by_time(settings: Settings, shipped: MemberColumns, newest_first: bool = True) -> Order:
    if not (field := time_field(settings)):
        return ()
    return (
        SortKey(shipped.add_own(value_column(field)), newest_first, standard=True, is_time=True),
    )


def is_blank(settings: Settings, records: DataFrame, name: str) -> Column:
    """Empty, or a placeholder of the field that reads the column."""
    if field := field_reading(settings, name, or_split=True):
        return _is_blank_field(field)
    empty = is_empty(column(name), records.schema[name].dataType)
    if not (field := field_joining(settings, name)):
        return empty
    # A join may take the first of several columns, and so has not judged the others.
    own, joined = (
        F.split(F.lower(F.trim(text.cast("string"))), "[ ,;]+")
        for text in (column(name), F.expr(settings.fields[field].expression or ""))
    )
    is_judged = F.when(_is_blank_field(field), F.size(F.array_except(own, joined)) == 0)
    return empty | F.coalesce(is_judged, F.lit(False))


def _criterion(
    settings: Settings, shipped: MemberColumns, criterion: Criterion, group: tuple[str, ...]
) -> Order:
    if criterion.by in ("latest", "earliest"):
        return by_time(settings, shipped, newest_first=criterion.by == "latest")
    if criterion.by == "pivot":
        return (SortKey(RECORD),)
    if criterion.highest or criterion.lowest:
        return own_order(settings, shipped, criterion)
    if criterion.source:
        places = (F.when(source_of() == name, n) for n, name in enumerate(criterion.source))
        return (SortKey(shipped.add(criterion, F.coalesce(*places))),)
    if name := find_column(shipped.records, criterion.most_frequent):
        counts = ~is_blank(settings, shipped.records, name)
        field = field_reading(settings, name) or field_joining(settings, name)
        if field and settings.fields[field].type in _WITH_GIVEN_NAMES:
            counts &= ~column(name).cast("string").rlike(_INITIAL)
        filled = F.when(counts, column(name))
        return (SortKey(shipped.add(criterion, filled), descending=True, by_frequency=True),)
    if not (amounts := _amounts(settings, shipped.records, criterion, group)):
        return ()
    return (SortKey(shipped.add((criterion, group), _total(amounts)), descending=True),)


def _amounts(
    settings: Settings, records: DataFrame, criterion: Criterion, group: tuple[str, ...]
) -> list[Column]:
    """What `quality`, `most_complete`, `has` or `longest` counts in a record."""
    if criterion.by == "quality":
        plain = [name for name, rule in settings.fields.items() if not rule.of]
        fields = filter(None, (field_reading(settings, name) for name in group)) if group else plain
        return [F.col(value_column(name)).isNotNull().cast("int") for name in fields]
    chosen = find_column(records, criterion.longest or criterion.has)
    names = [chosen] if chosen else group or data_columns(settings, user_columns(records))
    if criterion.by == "most_complete" or criterion.has:
        return [(~is_blank(settings, records, name)).cast("int") for name in names]
    return [_words(settings, records, name) for name in names]


def _is_blank_field(field: str) -> Column:
    return F.col(state_column(field)) == int(State.BLANK)


def _total(amounts: list[Column]) -> Column:
    """By halves: a chain of hundreds of additions would overflow the planner's stack."""
    half = len(amounts) // 2
    return _total(amounts[:half]) + _total(amounts[half:]) if half else amounts[0]


def _words(settings: Settings, records: DataFrame, name: str) -> Column:
    text = as_text(column(name), records.schema[name].dataType)
    count = F.regexp_count(text, F.lit(_WORD))
    return F.when(is_blank(settings, records, name), 0).otherwise(count)
