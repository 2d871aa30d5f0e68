"""Several inputs as one frame of named records, and the checks on their names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import DEFAULT_SOURCE, PREFIX, RECORD, RECORD_SEPARATOR, split_record_key
from matching.engine.frames import union
from matching.engine.sql import as_text, column, find_column, is_empty, null, record_of, source_of
from matching.errors import MatchlakeError, suggest
from matching.policy.document import Path, Problem
from matching.policy.loading import Policy
from matching.policy.mapping import columns_read, deletion_column, id_column
from matching.sources.alignment import align
from matching.sources.arrow_types import check_nesting
from matching.sources.mapping import check_source, unlisted_source_hint, with_missing_columns
from matching.sources.row_digests import with_copies_numbered, with_row_digests

MAX_SOURCES = 1000
DELETED = f"{PREFIX}deleted"

_FEED_COLUMNS = ("_change_type", "_commit_version", "_commit_timestamp")
_LIKELY_DELETION_COLUMN = re.compile(r"_*(?:is[_ ]?)?deleted", re.IGNORECASE)
_DELETION_MARKS = ("true", "t", "yes", "y", "1", "d", "delete", "deleted")
_OTHER_MARKS = ("", "false", "f", "no", "n", "0", "i", "insert", "u", "update", "upsert")
_SUBTOTAL = r"(?i)^(sub-?total|total\s)|\stotal$"
_SHOWN = 5
_BAD_SOURCE = "holds the control character U+0001, which no source's name may. Remove it."


@dataclass(frozen=True)
class Input:
    """`name` is the source of the rows that name none; `label` is for messages."""

    frame: DataFrame
    label: str
    name: str | None = None
    # The frame is one column of the record keys to delete.
    deletes: bool = False
    # The keys of records that the store has erased, and takes no more.
    left_out: DataFrame | None = None
    # The caller made the frame, perhaps with SQL that depends on the session's time zone.
    is_callers: bool = False

    @property
    def is_change_feed(self) -> bool:
        return set(_FEED_COLUMNS[:2]) <= set(self.frame.columns)


def named_records(policy: Policy, one: Input, allow_missing_columns: bool = False) -> DataFrame:
    """Out: the user's columns, the record key (null if its id is blank) and `DELETED`."""
    if one.deletes:
        return one.frame.withColumn(DELETED, F.lit(True))
    frame, settings = one.frame if one.frame.columns else _empty(policy, one), policy.settings
    _check_names(policy, frame, one)
    check_nesting(frame.schema)
    source = F.lit(one.name or DEFAULT_SOURCE)
    if find_column(frame, settings.record.source):
        source = F.coalesce(_checked_source(frame, settings.record.source), source)
    sources = _sources_in(policy, one, frame, source)
    frame = with_row_digests(settings, frame, sources)
    _check_id_columns(policy, frame, one, sources)
    ids = {name: find_column(frame, id_column(settings, name)) for name in sources}
    marks = {name: find_column(frame, deletion_column(settings, name)) for name in sources}
    record_id = _each_by_its_own(source, ids, lambda own: _text_or_null(frame, own))
    record_id = _unless_header_or_subtotal(frame, record_id)
    deleted = _each_by_its_own(source, marks, _is_deletion)
    named = frame.withColumns({RECORD: record_of(source, record_id), DELETED: deleted})
    if one.is_change_feed:
        named = _last_changes(named)
    named = named.select(*(column(name) for name in named.columns if name not in marks.values()))
    for name in sources:
        named = with_missing_columns(settings, name, named) if allow_missing_columns else named
        check_source(policy, name, named.where(~F.col(DELETED)), one.label)
    if one.left_out is not None:
        named = named.join(one.left_out, RECORD, "left_anti").select(*map(column, named.columns))
    return named


def whole_sources(policy: Policy, inputs: Sequence[Input]) -> set[str]:
    """The sources that a snapshot stands for even if it has no row of theirs."""
    by_column = policy.settings.record.source
    return {one.name or DEFAULT_SOURCE for one in inputs if one.name or not by_column}


def combine(policy: Policy, inputs: Sequence[Input]) -> DataFrame:
    named = align([named_records(policy, one) for one in inputs])
    return with_copies_numbered(policy.settings, union(named))


def likely_deletion_columns(frame: DataFrame) -> list[str]:
    return [name for name in frame.columns if _LIKELY_DELETION_COLUMN.fullmatch(name)]


def holds_deletion_marks(frame: DataFrame, name: str) -> bool:
    """Some, and nothing that is no mark."""
    mark = _as_mark(_text_or_null(frame, name)).alias("mark")
    known = {None, *_DELETION_MARKS, *_OTHER_MARKS}
    found = {row[0] for row in frame.select(mark).distinct().limit(len(known) + 1).collect()}
    return found <= known and not found.isdisjoint(_DELETION_MARKS)


def _as_mark(text: Column) -> Column:
    """Marks are ASCII, and Spark's `lower` takes seconds to load its tables of Unicode."""
    return F.translate(F.trim(text), ascii_uppercase, ascii_lowercase)


def check_ids(records: DataFrame) -> None:
    """Refuses blank and repeated record ids, and names some."""
    counts = records.groupBy(RECORD).count().where(F.col(RECORD).isNull() | (F.col("count") > 1))
    found = counts.orderBy(RECORD).limit(_SHOWN + 1).collect()
    if found and found[0][RECORD] is None:
        raise MatchlakeError(
            f"The record id is blank in {found[0]['count']:,} of the input's rows. "
            "Give every record an id, or choose another column as `record.id`."
        )
    if found:
        shown = [_describe(row[RECORD], row["count"]) for row in found[:_SHOWN]]
        raise MatchlakeError(
            f"Record ids are repeated: {', '.join(shown)}{', and more' * (len(found) > _SHOWN)}. "
            "An id must be unique within its source; name inputs as NAME=FILE to keep them apart."
        )


def by_source(records: DataFrame, *totals: Column) -> dict[str, dict[str, Any]]:
    grouped = records.where(F.col(RECORD).isNotNull()).groupBy(source_of().alias("source"))
    rows = grouped.agg(*totals).coalesce(1).limit(MAX_SOURCES + 1).collect()
    require_few_sources(len(rows))
    return {row["source"]: row.asDict() for row in sorted(rows)}


def require_few_sources(count: int) -> None:
    if count > MAX_SOURCES:
        raise MatchlakeError(f"There are over {MAX_SOURCES:,} sources. Check `record.source`.")


def source_counts(records: DataFrame) -> dict[str, int]:
    return {source: row["n"] for source, row in by_source(records, F.count("*").alias("n")).items()}


def _describe(record: str, count: int) -> str:
    source, record_id = split_record_key(record)
    return (
        f'"{record_id[:60]}"' + f' of "{source}"' * (source != DEFAULT_SOURCE) + f" ({count} times)"
    )


def _check_names(policy: Policy, frame: DataFrame, one: Input) -> None:
    if RECORD_SEPARATOR in (one.name or ""):
        raise MatchlakeError(f"The input's name {one.name!r} {_BAD_SOURCE}")
    if reserved := [name for name in frame.columns if name.lower().startswith(PREFIX)]:
        raise MatchlakeError(
            f"{one.label}: names that start with {PREFIX} are Matchlake's own. Rename "
            f'"{reserved[0]}".'
        )
    folded = [name.strip().casefold() for name in frame.columns]
    if twice := [
        name for name, key in zip(frame.columns, folded, strict=True) if folded.count(key) > 1
    ]:
        raise MatchlakeError(f'{one.label}: two columns are named "{twice[0]}". Rename one.')
    source = policy.settings.record.source
    if source and not (one.name or find_column(frame, source)):
        message = f'{one.label} has no column "{source}". {suggest(source, frame.columns)}'
        raise policy.refuse([Problem(("record", "source"), message)])


def _sources_in(policy: Policy, one: Input, frame: DataFrame, source: Column) -> list[str]:
    """The sources of an input's rows. Without a mapping all are read alike, and one will do."""
    found = []
    if policy.settings.sources and find_column(frame, policy.settings.record.source):
        found = frame.select(source.alias("source")).distinct().limit(MAX_SOURCES).collect()
    return sorted(row["source"] for row in found) or [one.name or DEFAULT_SOURCE]


def _each_by_its_own(
    source: Column, columns: dict[str, str | None], read: Callable[[str | None], Column]
) -> Column:
    """Reads in each row the column that its source has for the purpose."""
    usual = next(iter(columns.values()))
    result = read(usual)
    for name, own in columns.items():
        if own != usual:
            result = F.when(source == name, read(own)).otherwise(result)
    return result


def _check_id_columns(policy: Policy, frame: DataFrame, one: Input, sources: list[str]) -> None:
    settings = policy.settings
    for source in sources:
        if find_column(frame, name := id_column(settings, source)):
            continue
        path: Path = ("record", "id")
        hint = suggest(name, frame.columns)
        if source in settings.sources:
            path = ("sources", source, "id")
        elif settings.sources:
            path, hint = ("sources",), unlisted_source_hint(settings, source)
        raise policy.refuse([Problem(path, f'{one.label} has no column "{name}". {hint}')])


def _empty(policy: Policy, one: Input) -> DataFrame:
    """A file with not even a header: no rows, and whatever columns the policy might read."""
    names = [id_column(policy.settings, one.name or DEFAULT_SOURCE), policy.settings.record.source]
    names += [] if policy.settings.sources else columns_read(policy.settings)
    distinct = {name.casefold(): name for name in reversed(names) if name}
    return one.frame.limit(0).select(*(null().alias(name) for name in reversed(distinct.values())))


def _text_or_null(frame: DataFrame, name: str | None) -> Column:
    own = find_column(frame, name)
    assert own
    text = as_text(column(own), frame.schema[own].dataType)
    return F.when(~is_empty(text, T.StringType()), text)


def _checked_source(frame: DataFrame, name: str | None) -> Column:
    source = F.trim(_text_or_null(frame, name))
    refusal = F.raise_error(f'MatchlakeError: A value in the column "{name}" {_BAD_SOURCE}\n')
    return F.when(source.contains(RECORD_SEPARATOR), refusal.cast("string")).otherwise(source)


def _unless_header_or_subtotal(frame: DataFrame, record_id: Column) -> Column:
    """The first column is passed over, as it may hold the next file's byte-order mark."""
    texts = [one.name for one in frame.schema.fields[1:] if isinstance(one.dataType, T.StringType)]
    if len(texts) < 2:
        return record_id

    def refusal(words: str) -> Column:
        return F.raise_error(f"MatchlakeError: A row of the input {words}\n").cast("string")

    first, second = column(texts[0]), column(texts[1])
    joined = "as when files are joined end to end. Remove it, or give the files as a folder."
    return (
        F.when((first == texts[0]) & (second == texts[1]), refusal(f"repeats the header, {joined}"))
        .when(first.isNull() & record_id.rlike(_SUBTOTAL), refusal("is a subtotal. Remove it."))
        .otherwise(record_id)
    )


def _is_deletion(name: str | None) -> Column:
    if name is None:
        return F.lit(False)
    mark = _as_mark(F.coalesce(column(name).cast("string"), F.lit("")))
    unknown = f'MatchlakeError: The column "{name}" marks deletions, so it may hold only '
    unknown += f"{', '.join(_DELETION_MARKS)}; or {', '.join(_OTHER_MARKS[1:])} or nothing.\n"
    known = F.when(mark.isin(*_DELETION_MARKS), True).when(mark.isin(*_OTHER_MARKS), False)
    return known.otherwise(F.raise_error(unknown).cast("boolean"))


def _last_changes(feed: DataFrame) -> DataFrame:
    """A record's last state. An overwrite deletes and inserts in one version: the insert stands."""
    deleted = F.col("_change_type") == "delete"
    newest = Window.partitionBy(RECORD).orderBy(F.desc("_commit_version"), deleted)
    ranked = feed.where(F.col("_change_type") != "update_preimage").withColumn(
        f"{PREFIX}age", F.rank().over(newest)
    )
    last = ranked.where(F.col(f"{PREFIX}age") == 1).withColumn(DELETED, F.col(DELETED) | deleted)
    return last.drop(f"{PREFIX}age", *_FEED_COLUMNS)
