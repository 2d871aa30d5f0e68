"""Counts values and terms over all records. `scoring.frequencies` turns counts into weights."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import PREFIX, RECORD, VALUE_SEPARATOR
from matching.engine.frames import Hold, joinable
from matching.engine.grouping import map_groups
from matching.engine.sql import column
from matching.scoring.frequencies import Frequency, rarities, terms_of, weighted_terms

_TEXT = f"{PREFIX}counted"
_MOVED = f"{PREFIX}moved"
# Weighted terms are some ten times as long as the keys that the broadcast limit expects.
_KEYS_TO_A_TEXT = 10


def with_frequencies(records: DataFrame, frequencies: Sequence[Frequency], hold: Hold) -> DataFrame:
    """Adds each frequency's column, in place of any that the records had."""
    counted = records.drop(*(frequency.column for frequency in frequencies))
    if of_values := [frequency for frequency in frequencies if not frequency.by_term]:
        counted = _with_rarities(counted, records, of_values, hold)
    for frequency in (frequency for frequency in frequencies if frequency.by_term):
        text = F.concat_ws(VALUE_SEPARATOR, *frequency.columns)
        texts = hold(records.groupBy(text.alias(_TEXT)).count())
        distinct, total = texts.agg(F.count("*"), F.sum("count")).collect()[0]
        weights = joinable(
            hold(_term_weights(texts, frequency, total or 1)), distinct * _KEYS_TO_A_TEXT
        )
        counted = counted.join(weights, text == F.col(_TEXT), "left").drop(_TEXT)
    return counted


def moved_frequencies(
    records: DataFrame, frequencies: Sequence[Frequency], hold: Hold
) -> DataFrame:
    """The key and the new frequency columns of the records whose own no longer hold."""
    names = [frequency.column for frequency in frequencies]
    values = dict.fromkeys(name for frequency in frequencies for name in frequency.columns)
    before = (F.col(name).alias(f"{name}_before") for name in names)
    counted = with_frequencies(records.select(RECORD, *values, *before), frequencies, hold)
    differs = " OR ".join(f"NOT ({name} <=> {name}_before)" for name in names)
    return counted.where(differs).select(RECORD, *names)


def with_moved(records: DataFrame, moved: DataFrame) -> DataFrame:
    """The records, with what `moved_frequencies` gave in place of their own."""
    names = [name for name in moved.columns[1:] if name in records.columns]
    now = (F.col(name).alias(f"{name}_now") for name in names)
    joined = records.join(moved.select(RECORD, F.lit(True).alias(_MOVED), *now), RECORD, "left")
    newest = {name: F.expr(f"if({_MOVED}, {name}_now, {name})").alias(name) for name in names}
    return joined.select(*(newest.get(name, column(name)) for name in records.columns))


def _with_rarities(
    counted: DataFrame, records: DataFrame, frequencies: list[Frequency], hold: Hold
) -> DataFrame:
    """One scan counts every column. Only the values that repeat are joined back."""
    values = F.array(*(frequency.columns[0] for frequency in frequencies))
    cells = records.select(F.posexplode(values).alias("position", _TEXT))
    counts = hold(cells.where(F.col(_TEXT).isNotNull()).groupBy("position", _TEXT).count())
    # A column of n records has under the root of 2n different counts.
    histogram = counts.groupBy("position", "count").agg(F.count("*").alias("values")).collect()
    for position, frequency in enumerate(frequencies):
        own = {1: 0} | {count: values for of, count, values in histogram if of == position}
        rarity = dict(
            zip(own, rarities(np.array([*own]), np.array([*own.values()])).tolist(), strict=True)
        )
        # Rarity falls as the count rises, so each step needs only its least count.
        steps = {rarity[count]: count for count in sorted(own, reverse=True)}
        of_count = F.coalesce(
            *(F.when(F.col(f"{_TEXT}_times") >= least, bits) for bits, least in steps.items()),
            F.lit(rarity[1]),
        )
        repeated = counts.where(f"position = {position} AND count > 1").select(
            _TEXT, F.col("count").alias(f"{_TEXT}_times")
        )
        value = F.col(frequency.columns[0])
        joined = counted.join(
            joinable(repeated, sum(own.values()) - own[1]), value == F.col(_TEXT), "left"
        )
        counted = joined.withColumn(
            frequency.column, F.when(value.isNotNull(), of_count).cast("byte")
        ).drop(_TEXT, f"{_TEXT}_times")
    return counted


def _term_weights(texts: DataFrame, frequency: Frequency, records: int) -> DataFrame:
    """In: each distinct text and its count. Out: the text, and its terms with their weights."""

    def split(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            terms = terms_of(batch[_TEXT], frequency.grams)
            rows = batch.take(pc.list_parent_indices(terms))
            columns = [rows[_TEXT].cast(pa.string()), rows["count"], terms.flatten()]
            yield pa.record_batch(columns, [_TEXT, "count", "term"])

    def weigh(rows: pa.Table) -> pa.Table:
        owners = rows[_TEXT].combine_chunks().dictionary_encode()
        terms, holders = rows["term"].combine_chunks(), rows["holders"].to_numpy()
        weights = weighted_terms(
            owners.indices.to_numpy(), len(owners.dictionary), terms, holders, records
        )
        return pa.table({_TEXT: owners.dictionary, frequency.column: weights})

    held = texts.mapInArrow(split, f"{_TEXT} string, count long, term string")
    holders = held.groupBy("term").agg(F.sum("count").alias("holders"))
    rows = held.join(holders, "term").drop("count")
    return map_groups(rows, _TEXT, weigh, f"{_TEXT} string, {frequency.column} string")
