"""The policy's fields and golden rules, read from the columns that a frame has."""

from collections.abc import Iterator

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.engine.arrow_calls import TypedColumn
from matching.engine.sql import (
    as_text,
    column,
    find_column,
    type_of,
    user_columns,
    why_unusable,
)
from matching.errors import suggest
from matching.fields.joins import read_join
from matching.policy import golden
from matching.policy.checks import check_single_values
from matching.policy.document import Problem
from matching.policy.loading import Policy
from matching.policy.plan import Plan
from matching.policy.readers import Reader


def plan_for(policy: Policy, records: DataFrame) -> Plan:
    """The policy's plan for these columns. Refuses, with their lines, all that it cannot read."""
    users = records.select(*map(column, user_columns(records)))
    readers = policy.plan().readers
    problems = [problem for reader in all_readers(policy) for problem in _check(users, reader)]
    if problems:
        raise policy.refuse(problems)
    lists = frozenset(
        name for name, reader in readers.items() if isinstance(_type(users, reader), T.ArrayType)
    )
    if problems := list(check_single_values(policy.settings, lists)):
        raise policy.refuse(problems)
    return policy.plan(lists)


def can_read(reader: Reader, records: DataFrame) -> bool:
    return not any(_check(records, reader))


def all_readers(policy: Policy) -> list[Reader]:
    return [*policy.plan().readers.values(), *_golden_readers(policy)]


def typed_reading(records: DataFrame, reader: Reader) -> TypedColumn:
    return _read(records, reader), _type(records, reader)


def _read(records: DataFrame, reader: Reader) -> Column:
    if not reader.expression:
        return column(find_column(records, reader.column) or "")
    joined = _join_with_numbers(records, reader.expression)
    return F.expr(reader.expression) if joined is None else joined


def _join_with_numbers(records: DataFrame, expression: str) -> Column | None:
    """Left to itself, SQL would join a phone that pandas holds as a float as 6.175550142E9."""
    if not ((join := read_join(expression)) and "concat_ws" in expression.lower()):
        return None
    own = {name: find_column(records, name) or "" for name in join.columns}
    kinds = {name: records.schema[found].dataType for name, found in own.items() if found}
    others = [kinds.get(name) for name in own if not isinstance(kinds.get(name), T.StringType)]
    if not (others and all(isinstance(kind, T.NumericType) for kind in others)):
        return None
    return join.build(lambda name: as_text(column(own[name]), kinds[name]), F.lit, F.call_function)


def _type(records: DataFrame, reader: Reader) -> T.DataType:
    if reader.expression:
        return type_of(records, _read(records, reader))
    return records.schema[find_column(records, reader.column) or ""].dataType


def _golden_readers(policy: Policy) -> Iterator[Reader]:
    return (Reader(*reading) for reading in golden.readings(policy.settings))


def _check(users: DataFrame, reader: Reader) -> Iterator[Problem]:
    if reader.column and not find_column(users, reader.column):
        yield Problem(
            reader.path,
            f'the input has no column "{reader.column}". {suggest(reader.column, users.columns)}',
        )
    if not reader.expression or _join_with_numbers(users, reader.expression) is not None:
        return
    if reason := why_unusable(users, reader.expression):
        yield Problem(reader.path, f'the SQL "{reader.expression}" cannot be used: {reason}')
