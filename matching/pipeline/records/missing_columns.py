"""Columns that the policy reads and that an input lacks, which would blank its records unseen."""

from collections.abc import Iterator, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import RECORD
from matching.engine.sql import column, find_column, null, source_of, user_columns
from matching.errors import MatchlakeError, suggest
from matching.policy.document import Problem
from matching.policy.loading import Policy
from matching.policy.mapping import name_key, recipes
from matching.policy.readers import Reader
from matching.sources.intake import DELETED, Input, source_counts
from matching.sources.mapping import as_they_came
from matching.sources.readers import all_readers, can_read

# A column's name, then those of the fields that lead into it.
Place = tuple[str, ...]


def refuse_vanished_columns(
    policy: Policy, stored: DataFrame, inputs: Sequence[tuple[str, DataFrame]]
) -> None:
    """Refuses an input that lacks a column in which its source's stored records have values.

    In: each input's label and its named records.
    """
    own = as_they_came(stored)
    lacking = [set(_absent(_users_schema(own), frame.schema)) for _, frame in inputs]
    frames = [frame.where(~F.col(DELETED)) for _, frame in inputs]
    for place in sorted(set().union(*lacking)):
        if not (readers := _readers_of(place, all_readers(policy), stored)):
            continue
        filled = _filled(own, place)
        if making := _sources_that_make(policy, place[0]):
            filled = filled.where(~source_of().isin(*making))
        having = [one for one, absent in zip(frames, lacking, strict=True) if place not in absent]
        for (label, _), frame, absent in zip(inputs, frames, lacking, strict=True):
            for source, count in _losses(filled, frame, having) if place in absent else ():
                theirs = own.where(source_of() == source)
                for reader in readers:
                    if not _reads_new_name(reader, place, theirs, frame):
                        message = _describe(label, frame, place, source, count, own)
                        raise policy.refuse([Problem(reader.path, message)])


def refuse_unrelated_batch(policy: Policy, stored: DataFrame, batch: Input) -> None:
    """A batch that gives no field a value would match nothing, and pass for new people."""
    if batch.name in policy.settings.sources or not batch.frame.columns:
        return
    fields = [one for one in policy.plan().readers.values() if one.path[0] == "fields"]
    others = [name for name in user_columns(stored) if not find_column(batch.frame, name)]
    without = stored.select(RECORD, *map(column, others))
    if all(can_read(reader, without) for reader in fields):
        wanted = dict.fromkeys(one.column or str(one.expression) for one in fields)
        raise MatchlakeError(
            f"{batch.label} has none of the columns that the store's fields read: "
            f"{', '.join(wanted)}. Its own are {', '.join(batch.frame.columns)}. Rename them."
        )


def _absent(stored: T.DataType, given: T.DataType) -> Iterator[Place]:
    stored, given = _item(stored), _item(given)
    if isinstance(stored, T.StructType) and isinstance(given, T.StructType):
        own = {name_key(field.name): field.dataType for field in given}
        for field in stored:
            if (kind := own.get(name_key(field.name))) is None:
                yield (field.name,)
            else:
                yield from ((field.name, *rest) for rest in _absent(field.dataType, kind))


def _item(kind: T.DataType) -> T.DataType:
    return _item(kind.elementType) if isinstance(kind, T.ArrayType) else kind


def _users_schema(frame: DataFrame) -> T.StructType:
    return T.StructType([frame.schema[name] for name in user_columns(frame)])


def _sources_that_make(policy: Policy, name: str) -> list[str]:
    """Their mappings say which columns they need, and are checked by themselves."""
    made = {source: recipes(policy.settings, source) for source in policy.settings.sources}
    return [source for source, names in made.items() if name_key(name) in map(name_key, names)]


def _readers_of(place: Place, readers: list[Reader], stored: DataFrame) -> list[Reader]:
    """The readers that work on the stored columns, but would not without this one."""
    name = name_key(place[-1]).replace("`", "")
    naming = [
        one
        for one in readers
        if name in name_key(one.column or one.expression or "").replace("`", "")
    ]
    if not naming:
        return []
    others = _without(_users_schema(stored), place)
    assert isinstance(others, T.StructType)
    without = stored.select(RECORD, *(null(one.dataType).alias(one.name) for one in others))
    return [one for one in naming if can_read(one, stored) and not can_read(one, without)]


def _reads_new_name(reader: Reader, old: Place, stored: DataFrame, given: DataFrame) -> bool:
    """Whether the reader's SQL also reads a column of the input that took the old one's place.

    A renamed column is told from any other by its values: no stored record has both.
    """
    others = set(_places(_users_schema(stored))) - {old[:length] for length in range(len(old))}
    absent = list(_absent(_users_schema(stored), given.schema))
    for new in sorted(others):
        if any(new[: len(one)] == one for one in absent) or not _readers_of(new, [reader], stored):
            continue
        with_new = _filled(stored, new)
        is_in_use = not (with_new.isEmpty() and _filled(given, new).isEmpty())
        if is_in_use and _filled(with_new, old).isEmpty():
            return True
    return False


def _places(kind: T.DataType) -> Iterator[Place]:
    kind = _item(kind)
    for field in kind if isinstance(kind, T.StructType) else ():
        yield (field.name,)
        yield from ((field.name, *rest) for rest in _places(field.dataType))


def _without(kind: T.DataType, place: Place) -> T.DataType:
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(_without(kind.elementType, place))
    if not isinstance(kind, T.StructType):
        return kind
    fields = [
        T.StructField(one.name, _without(one.dataType, place[1:])) if is_named else one
        for one in kind
        if not (is_named := name_key(one.name) == name_key(place[0])) or place[1:]
    ]
    return T.StructType(fields) if fields else T.StringType()


def _filled(records: DataFrame, place: Place) -> DataFrame:
    name = find_column(records, place[0]) or place[0]
    return records.where(_has_value(column(name), records.schema[name].dataType, place[1:]))


def _has_value(value: Column, kind: T.DataType, place: Place) -> Column:
    if not place:
        return value.isNotNull()
    if isinstance(kind, T.ArrayType):
        return F.exists(value, lambda item: _has_value(item, kind.elementType, place))
    if not isinstance(kind, T.StructType):
        return F.lit(False)
    field = next(one for one in kind if name_key(one.name) == name_key(place[0]))
    return _has_value(value.getField(field.name), field.dataType, place[1:])


def _losses(
    filled: DataFrame, lacking: DataFrame, having: list[DataFrame]
) -> list[tuple[str, int]]:
    """The sources that lose a column, with the stored records that have a value in it.

    Where another input of the same source has the column, only this input's own records count.
    """
    sources = set(source_counts(lacking))
    if not sources or not (counts := source_counts(filled.where(source_of().isin(*sources)))):
        return []
    shared = {source for frame in having for source in source_counts(frame)} & set(counts)
    if shared:
        own = source_counts(filled.join(lacking.select(RECORD), RECORD, "left_semi"))
        counts |= {source: own.get(source, 0) for source in shared}
    return [(source, count) for source, count in counts.items() if count]


def _describe(
    label: str, frame: DataFrame, place: Place, source: str, count: int, stored: DataFrame
) -> str:
    new = [name for name in user_columns(frame) if not find_column(stored, name)]
    hint = f" {suggest(place[0], new)}" if new and not place[1:] else ""
    return (
        f'{label} has no column "{".".join(place)}", in which {count:,} stored records of source '
        f'"{source}" have a value.{hint} If it was renamed, make the policy read both names. If '
        "it is really gone, use --allow-missing-columns."
    )
