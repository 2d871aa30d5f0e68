"""Frames whose columns differ, brought to one schema by the rule in `drift`."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import PREFIX
from matching.engine.arrow_calls import call_on_arrays
from matching.engine.sql import as_text, column, find_column, null, user_columns
from matching.policy.mapping import name_key
from matching.sources import drift
from matching.sources.arrow_types import arrow_type, spark_type


def align(frames: Sequence[DataFrame]) -> list[DataFrame]:
    """Gives frames the same user columns, spelled as first seen, in types that hold every value."""
    spellings: dict[str, str] = {}
    for name in (name for frame in frames for name in user_columns(frame)):
        spellings.setdefault(name_key(name), name)
    own_names = [{name_key(name): name for name in user_columns(one)} for one in frames]
    targets = {
        name: _fitting_type(
            [(frame, own[key]) for frame, own in zip(frames, own_names, strict=True) if key in own]
        )
        for key, name in spellings.items()
    }
    return [_conform(frame, own, targets) for frame, own in zip(frames, own_names, strict=True)]


def common_type(types: Sequence[T.DataType], exact: bool = False) -> T.DataType:
    known = {kind.simpleString(): kind for kind in types if not isinstance(kind, T.NullType)}
    if len(known) == 1 and "void" not in next(iter(known)):
        return next(iter(known.values()))
    return spark_type(drift.storable(drift.common_type(map(arrow_type, types), exact)))


def convert(value: Column, kind: T.DataType, target: T.DataType) -> Column:
    """`target` is the common type of `kind` and some others."""
    if kind.simpleString() == target.simpleString():
        return value
    if isinstance(kind, T.NullType) or isinstance(target, T.IntegralType):
        return value.cast(target)
    if isinstance(target, T.StringType):
        return as_text(value, kind)
    to_target = partial(drift.convert, target=arrow_type(target))
    return F.when(value.isNotNull(), call_on_arrays(to_target, target, [(value, kind)]))


def made_text_by(stored: DataFrame, frames: Sequence[DataFrame]) -> list[str]:
    """The stored columns whose types would turn these frames' typed values into text."""
    found = []
    for field in (stored.schema[name] for name in user_columns(stored)):
        names = ((frame, find_column(frame, field.name)) for frame in frames)
        theirs = drift.common_type(arrow_type(one.schema[n].dataType) for one, n in names if n)
        if drift.becomes_text(theirs, drift.common_type([arrow_type(field.dataType), theirs])):
            found.append(field.name)
    return found


def _fitting_type(columns: list[tuple[DataFrame, str]]) -> T.DataType:
    """The common type, unless that is a double and would round a long number, such as a card's."""
    kinds = [frame.schema[name].dataType for frame, name in columns]
    target, exact = common_type(kinds), common_type(kinds, exact=True)
    if target != exact and any(_is_rounded(frame, name, target) for frame, name in columns):
        return exact
    return target


def _is_rounded(frame: DataFrame, name: str, target: T.DataType) -> bool:
    kind, wanted = frame.schema[name].dataType, arrow_type(target)
    if kind == target or isinstance(kind, T.NullType):
        return False

    def rounds(values: pa.Array) -> pa.Array:
        return pa.repeat(drift.would_round(values, wanted), len(values))

    flags = call_on_arrays(rounds, T.BooleanType(), [(column(name), kind)])
    return not frame.select(flags.alias("rounded")).where("rounded").isEmpty()


def _conform(
    frame: DataFrame, own_names: dict[str, str], targets: dict[str, T.DataType]
) -> DataFrame:
    values = []
    for name, target in targets.items():
        own = own_names.get(name_key(name))
        value = convert(column(own), frame.schema[own].dataType, target) if own else null(target)
        # Spark's reasoning about a caller's filter doubles with each alias of a column it names.
        is_as_wanted = own == name and frame.schema[own].dataType == target
        values.append(value if is_as_wanted else value.alias(name))
    return frame.select(*values, *(name for name in frame.columns if name.startswith(PREFIX)))
