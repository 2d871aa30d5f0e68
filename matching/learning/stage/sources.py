"""The inputs as one frame of common columns, by a mapping that is proposed from their values."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import DEFAULT_SOURCE, RECORD, record_key
from matching.engine.sql import as_text, column, find_column, source_of, user_columns
from matching.errors import MatchlakeError, suggest
from matching.fields.values import MAX_VALUE_LENGTH
from matching.learning.mapping.lookalikes import MAX_PAIRS
from matching.learning.mapping.own_columns import OwnColumn, SourceSample
from matching.learning.mapping.proposal import ProposedSources, propose
from matching.learning.stage.sampling import NESTED, chance, in_fixed_order
from matching.policy.golden import same_name
from matching.policy.loading import Policy, parse_policy
from matching.policy.mapping import ROW_DIGEST, ROW_DIGEST_OFFER, name_key
from matching.policy.model import COMMON_ID, POLICY_FORMAT
from matching.sources import intake
from matching.sources.intake import DELETED, Input
from matching.sources.mapping import hidden_columns, mapped

# One id column for all sources, or each source's own.
Ids = str | Mapping[str, str]

# Enough to show what the columns hold, and some rows that two sources share.
ROWS_OF_A_SOURCE = 2_500
# Each source is compared with every other.
MAX_SOURCES = 30
# Of a large input, only enough words are drawn for about this many records to show them all.
_RECORDS_OF_WORDS = 300_000
# Shorter or commoner words bring strangers together.
_MIN_WORD_LENGTH, _MAX_RECORDS_OF_A_RARE_WORD = 4, 6


def common_records(
    inputs: Sequence[Input], ids: Ids, source_column: str | None, excluded: Collection[str] = ()
) -> tuple[DataFrame, str, ProposedSources]:
    """The records as a run will see them, the column of their ids, and the mapping, if any."""
    _check_naming(inputs, ids, source_column)
    own_ids = {} if isinstance(ids, str) else {name: {"id": own} for name, own in ids.items()}
    one_id = ids if isinstance(ids, str) else next(iter(ids.values()))
    records = _combined(inputs, _naming_policy(one_id, source_column, own_ids))
    if not own_ids and len({one.name for one in inputs}) == 1:
        return records, one_id, ProposedSources(notes=_on_unnamed(inputs, source_column))
    proposal = propose(_samples(records, inputs, ids, {source_column or "", *excluded}))
    if not proposal.sources:
        return records, one_id, proposal
    policy = _naming_policy(COMMON_ID, source_column, proposal.sources)
    records = mapped(policy, _combined(inputs, policy))
    return records.drop(*hidden_columns(records)), COMMON_ID, proposal


def _check_naming(inputs: Sequence[Input], ids: Ids, source_column: str | None) -> None:
    if not inputs:
        raise MatchlakeError("There is nothing to learn from. Give an input.")
    if not ids:
        raise MatchlakeError(f"Name the column of the record ids with --id. {ROW_DIGEST_OFFER}")
    names = [one.name or DEFAULT_SOURCE for one in inputs]
    for unknown in () if isinstance(ids, str) or source_column else sorted(ids.keys() - names):
        hint = suggest(unknown, names) if any(one.name for one in inputs) else ""
        raise MatchlakeError(
            f'An id is given for the source "{unknown}", but no input has that name. '
            f"Name each input as NAME=FILE. {hint}".strip()
        )
    for one, name in zip(inputs, names, strict=True):
        own = ids if isinstance(ids, str) else ids.get(name)
        if own is None and not source_column:
            raise MatchlakeError(f"{one.label} has no id column. Name it with --id {name}=COLUMN.")
        for needed in filter(None, (own, None if one.name else source_column)):
            if needed != ROW_DIGEST and not find_column(one.frame, needed):
                hint = suggest(needed, one.frame.columns)
                if needed == ids and len(set(names)) > 1:
                    hint += f" A source can have an id of its own: --id {name}=COLUMN."
                hint += f" {ROW_DIGEST_OFFER}" * (needed == own)
                raise MatchlakeError(f'{one.label} has no column "{needed}". {hint}')


def _naming_policy(id_column: str, source_column: str | None, sources: dict[str, Any]) -> Policy:
    """The least that intake needs: a policy that says only how records are named and mapped."""
    rule = {
        "compare": [{"field": "id", "weight": 100}],
        "thresholds": [{"at": 100, "action": "merge"}],
    }
    settings = {
        "version": POLICY_FORMAT,
        "record": {"id": id_column} | ({"source": source_column} if source_column else {}),
        "sources": sources,
        "fields": {"id": {"column": id_column}},
        "rules": {"id": rule},
        "passes": {"id": {"window": ["id"]}},
    }
    return parse_policy(json.dumps(settings, ensure_ascii=False), "--id")


def _combined(inputs: Sequence[Input], policy: Policy) -> DataFrame:
    return intake.combine(policy, inputs).where(f"NOT {DELETED}").drop(DELETED)


def _on_unnamed(inputs: Sequence[Input], source_column: str | None) -> list[str]:
    headers = {frozenset(map(name_key, one.frame.columns)) for one in inputs}
    if len(headers) == 1 or source_column or inputs[0].name:
        return []
    return [
        "Warning: the inputs have different columns, but were read as one source. To have their "
        "columns mapped to common ones, name each input as NAME=FILE."
    ]


def _samples(
    records: DataFrame, inputs: Sequence[Input], ids: Ids, unwanted: Collection[str]
) -> dict[str, SourceSample]:
    counts = intake.source_counts(records)
    names = list(dict.fromkeys([*(one.name for one in inputs if one.name), *counts]))
    if len(names) > MAX_SOURCES:
        first = {frozenset(map(name_key, one.frame.columns)) for one in inputs}
        if len(first) > 1 or not isinstance(ids, str):
            raise MatchlakeError(
                f"`init` maps the columns of at most {MAX_SOURCES} sources, and here are "
                f"{len(names):,}. Give inputs with the same columns one name."
            )
        names = names[:1]
    left_out = set(map(name_key, unwanted))
    kinds = {name: records.schema[name].dataType for name in user_columns(records)}
    texts = {
        name: as_text(column(name), kind).substr(1, MAX_VALUE_LENGTH).alias(name)
        for name, kind in kinds.items()
        if name_key(name) not in left_out and not _is_nested(kind)
    }
    rows = _drawn(records.select(RECORD, *texts.values()), counts)
    lists = {name for name, kind in kinds.items() if isinstance(kind, T.ArrayType)}
    samples = {}
    for source in names:
        own_id = ids if isinstance(ids, str) else ids.get(source, "")
        own_rows = rows[rows[RECORD].str.startswith(record_key(source, ""))]
        frames = [one.frame for one in inputs if one.name == source] or [records]
        headers = {name_key(name): name for frame in frames for name in user_columns(frame)}
        columns = [
            OwnColumn(source, header, own_rows[name], name in lists, same_name(header, own_id))
            for header in headers.values()
            if (name := find_column(records, header)) in texts
        ]
        filled = [one for one in columns if any(one.texts)]
        others = [name for name in headers.values() if name not in (c.header for c in filled)]
        samples[source] = SourceSample(own_id, counts.get(source, 0), filled, others)
    return samples


def _is_nested(kind: T.DataType) -> bool:
    inner = kind.elementType if isinstance(kind, T.ArrayType) else kind
    return isinstance(inner, NESTED)


def _drawn(records: DataFrame, counts: Mapping[str, int]) -> pd.DataFrame:
    """Some rows of each source by lot, and after them rows that may have a partner in another."""
    records, share = records.where(F.col(RECORD).isNotNull()), F.lit(1.0)
    large = {source: count for source, count in counts.items() if count > ROWS_OF_A_SOURCE}
    for source, count in large.items():
        share = F.when(source_of() == source, ROWS_OF_A_SOURCE / count).otherwise(share)
    is_drawn = chance(F.xxhash64(RECORD)) < share
    rows = in_fixed_order(records.where(is_drawn).toPandas())
    if not large:
        return rows
    partners = F.broadcast(_sharing_rare_words(records, sum(counts.values())))
    more = records.where(~is_drawn).join(partners, RECORD, "left_semi")
    return pd.concat([rows, in_fixed_order(more.toPandas())], ignore_index=True)


def _sharing_rare_words(records: DataFrame, count: int) -> DataFrame:
    """Out: the keys of the pairs, for each two sources, that have the most rare words in common.

    Rows drawn by lot from large sources would hardly ever include both records of one subject.
    """
    text = F.lower(F.concat_ws(" ", *map(column, user_columns(records))))
    word = F.explode(F.array_distinct(F.split(text, r"[^\p{L}\p{N}]+")))
    words = records.select(RECORD, word.alias("word")).where(
        (F.length("word") >= _MIN_WORD_LENGTH)
        & (chance(F.xxhash64("word")) < _RECORDS_OF_WORDS / count)
    )
    ends = F.min(RECORD).alias("left"), F.max(RECORD).alias("right")
    rare = words.groupBy("word").agg(*ends, F.count("*").alias("records"))
    rare = rare.where(F.col("records") <= _MAX_RECORDS_OF_A_RARE_WORD)
    pairs = rare.where(source_of("left") != source_of("right")).groupBy("left", "right").count()
    of_two_sources = Window.partitionBy(source_of("left"), source_of("right"))
    place = F.row_number().over(
        of_two_sources.orderBy(F.desc("count"), F.xxhash64("left", "right"))
    )
    best = pairs.withColumn("place", place).where(F.col("place") <= 2 * MAX_PAIRS)
    return best.select(F.explode(F.array("left", "right")).alias(RECORD))
