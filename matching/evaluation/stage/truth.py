"""Known entities, joined to the records that they name."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import PREFIX, RECORD
from matching.engine.frames import Hold
from matching.engine.sql import as_text, column, find_column, id_of, source_of
from matching.errors import MatchlakeError, suggest
from matching.policy.model import Record
from matching.sources.intake import Input

ENTITY = f"{PREFIX}entity"


def read_truth(truth: Input, record: Record, entity_column: str | None = None) -> DataFrame:
    """Out: record_id, `ENTITY`, and source if the truth has one. A blank entity says nothing."""
    named = {
        "record_id": _required(truth, "record_id", record.id),
        ENTITY: _required(truth, entity_column or "entity_id"),
        "source": find_column(truth.frame, "source") or find_column(truth.frame, record.source),
    }
    texts = {name: _text(truth.frame, own) for name, own in named.items() if own}
    if "source" in texts:
        texts["source"] = F.trim(texts["source"])
    rows = truth.frame.select(*(text.alias(name) for name, text in texts.items()))
    return rows.dropna(subset=["record_id", ENTITY])


def label_records(records: DataFrame, truth: DataFrame, hold: Hold) -> DataFrame:
    """In: the record key, and `read_truth`. Out: the key and `ENTITY` of each record it names."""
    names = records.select(RECORD, id_of().alias("record_id"), source_of().alias("source"))
    on = ["record_id", "source"] if _goes_by_source(names, truth) else ["record_id"]
    labels = hold(names.join(truth.select(*on, ENTITY), on).distinct())
    # Not countDistinct, for which the embedded engine takes some 14 kB a group.
    is_shared = (F.min(RECORD) != F.max(RECORD)).alias("is_shared")
    twice = labels.groupBy(*on).agg(F.count("*").alias("rows"), is_shared)
    worst = twice.orderBy(F.desc("rows"), *on).first()
    if worst is None:
        raise MatchlakeError(f"The truth names none of the records. Check its {' and '.join(on)}.")
    if worst["is_shared"]:
        raise MatchlakeError(
            f'Several sources have a record "{worst["record_id"]}", and the truth does not say '
            "which it means. Give it a `source` column."
        )
    if worst["rows"] > 1:
        raise MatchlakeError(
            f'The truth puts record "{worst["record_id"]}" in {worst["rows"]} entities. Keep one.'
        )
    return labels.select(RECORD, ENTITY)


def _goes_by_source(names: DataFrame, truth: DataFrame) -> bool:
    """Whether to join on the source too. Not if the run has one source, unknown to the truth."""
    if "source" not in truth.columns:
        return False
    sources = [row[0] for row in names.select("source").distinct().limit(2).collect()]
    return len(sources) > 1 or not truth.where(F.col("source").isin(sources)).isEmpty()


def _required(truth: Input, *names: str) -> str:
    if found := next(filter(None, (find_column(truth.frame, name) for name in names)), None):
        return found
    hint = suggest(names[0], truth.frame.columns)
    raise MatchlakeError(f'The truth has no column "{names[0]}". {hint}')


def _text(frame: DataFrame, name: str) -> Column:
    text = as_text(column(name), frame.schema[name].dataType)
    return F.when(F.trim(text) != "", text)
