"""Weighs the terms of texts. A night splits only its own texts, and those whose weights moved."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import PREFIX, VALUE_SEPARATOR
from matching.engine.frames import NOTHING, Hold, Selection, joinable, stacked
from matching.engine.grouping import map_groups
from matching.fields.frequencies import (
    TERM_SEPARATOR,
    WEIGHT_DIGITS,
    Frequency,
    term_entries,
    terms_of,
    weighted_terms,
)

TEXT = f"{PREFIX}counted"


def counted_text(frequency: Frequency) -> Column:
    """What is counted of a record."""
    if frequency.by_term:
        return F.concat_ws(VALUE_SEPARATOR, *frequency.columns)
    return F.col(frequency.columns[0])


def all_weights(records: DataFrame, frequency: Frequency, hold: Hold) -> tuple[DataFrame, int]:
    """Out: each distinct text, with the frequency's column; and how many there are."""
    texts = hold(records.groupBy(counted_text(frequency).alias(TEXT)).count())
    distinct, total = texts.agg(F.count("*"), F.sum("count")).collect()[0]
    terms = _terms(texts, frequency)
    holders = terms.groupBy("term").agg(F.sum("count").alias("holders"))
    return hold(_weighed(terms.join(holders, "term"), frequency, total or 1)), distinct


def moved_weights(
    records: DataFrame, frequency: Frequency, hold: Hold
) -> tuple[DataFrame, int, Selection]:
    """In: records with the weights that were stored, which are null in tonight's.

    Out: as `all_weights`, but only of tonight's texts and the stale ones; and the stale ones.
    """
    text, stored = counted_text(frequency).alias(TEXT), F.col(frequency.column)
    entries = records.select(text, F.explode(F.split(stored, TERM_SEPARATOR)).alias("entry"))
    term = F.expr(f"substring(entry, {WEIGHT_DIGITS + 1})")
    new, total = hold(records.where(stored.isNull()).groupBy(text).count()), records.count() or 1
    kept = entries.groupBy("entry").count().select(term, "count", "entry")
    arrived = _terms(new, frequency).select("term", "count", F.lit(None).cast("string"))
    by_term = stacked([kept, arrived], "term", "count", "entry").groupBy("term")
    totals = (F.sum("count"), F.min("entry"), F.max("entry"))
    holders = hold(by_term.agg(*totals).toDF("term", "holders", "least", "most"))
    texts, stale = new.select(TEXT), NOTHING
    if outdated := Selection.of(_outdated(holders, total), hold):
        holding = hold(outdated.keep(entries, term).select(TEXT).distinct())
        texts = stacked([texts, holding], TEXT).distinct()
        stale = Selection.counted(holding, holding.count())
    own = _terms(texts.withColumn("count", F.lit(1).cast("long")), frequency)
    rows = own.join(joinable(holders.select("term", "holders"), holders.count()), "term")
    weights = hold(_weighed(rows, frequency, total))
    return weights, weights.count(), stale


def _terms(texts: DataFrame, frequency: Frequency) -> DataFrame:
    """In: distinct texts and their counts. Out: the same, with a row for each term."""

    def split(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            terms = terms_of(batch[TEXT], frequency.grams)
            rows = batch.take(pc.list_parent_indices(terms))
            columns = [rows[TEXT].cast(pa.string()), rows["count"], terms.flatten()]
            yield pa.record_batch(columns, [TEXT, "count", "term"])

    return texts.mapInArrow(split, f"{TEXT} string, count long, term string")


def _weighed(terms: DataFrame, frequency: Frequency, records: int) -> DataFrame:
    """In: `_terms`, with their holders. Out: each text, and its terms with their weights."""

    def weigh(rows: pa.Table) -> pa.Table:
        owners = rows[TEXT].combine_chunks().dictionary_encode()
        terms, holders = rows["term"].combine_chunks(), rows["holders"].to_numpy()
        weights = weighted_terms(
            owners.indices.to_numpy(), len(owners.dictionary), terms, holders, records
        )
        return pa.table({TEXT: owners.dictionary, frequency.column: weights})

    return map_groups(terms.drop("count"), TEXT, weigh, f"{TEXT} string, {frequency.column} string")


def _outdated(holders: DataFrame, records: int) -> DataFrame:
    """The terms that some stored record has under another weight than tonight's."""

    def compare(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            terms = batch["term"].cast(pa.string())
            now = term_entries(terms, batch["holders"].to_numpy(), records)
            differs = (pc.not_equal(batch[end].cast(now.type), now) for end in ("least", "most"))
            yield pa.record_batch([terms.filter(pc.or_(*differs))], ["term"])

    return holders.mapInArrow(compare, "term string")
