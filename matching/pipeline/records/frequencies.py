"""Counts values and terms over all records. `fields.frequencies` turns counts into weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import PREFIX, RECORD
from matching.engine.frames import Hold, Selection, joinable, stacked, together
from matching.engine.layers import Layers
from matching.engine.sql import count_where
from matching.fields.frequencies import Frequency, rarities
from matching.pipeline.records.term_weights import TEXT, all_weights, counted_text, moved_weights

_POSITION = f"{PREFIX}position"
_NOW = f"{PREFIX}now"
# Weighted terms are some ten times as long as the keys that the broadcast limit expects.
_KEYS_TO_A_TEXT = 10


@dataclass(frozen=True)
class Moved:
    """`values`: the `count` texts that some record lacks tonight's weight of, with that weight.

    `stale` are those of them that stored records have under another weight.
    """

    frequency: Frequency
    values: DataFrame
    count: int
    stale: Selection


def with_frequencies(records: DataFrame, frequencies: Sequence[Frequency], hold: Hold) -> DataFrame:
    """Adds each frequency's column, in place of any that the records had."""
    counted = records.drop(*(frequency.column for frequency in frequencies))
    if of_values := [frequency for frequency in frequencies if not frequency.by_term]:
        counted = _with_rarities(counted, records, of_values, hold)
    for frequency in (frequency for frequency in frequencies if frequency.by_term):
        weights, distinct = all_weights(records, frequency, hold)
        is_same = counted_text(frequency) == F.col(TEXT)
        weights = joinable(weights, distinct * _KEYS_TO_A_TEXT)
        counted = counted.join(weights, is_same, "left").drop(TEXT)
    return counted


def moved_frequencies(
    records: DataFrame, frequencies: Sequence[Frequency], hold: Hold
) -> list[Moved]:
    """In: records with the weights that were stored, which are null in tonight's."""
    of_values = [one for one in frequencies if not one.by_term]
    rarity, *terms = together(
        lambda: _moved_values(records, of_values, hold) if of_values else [],
        *(partial(_moved_terms, records, one, hold) for one in frequencies if one.by_term),
    )
    return [*rarity, *terms]


def holders(records: Layers, moved: Sequence[Moved]) -> DataFrame | None:
    """The keys of the records that have a stale value, with repeats."""

    def of(rows: DataFrame) -> DataFrame:
        found = (one.stale.keep(rows, counted_text(one.frequency)).select(RECORD) for one in stale)
        return stacked(found, RECORD)

    stale = [one for one in moved if one.stale]
    return records.pick(of) if stale else None


def with_moved(records: DataFrame, moved: Sequence[Moved]) -> DataFrame:
    """The records, with tonight's weights in place of their own."""
    names = records.columns if moved else []
    for one in (one for one in moved if one.count and one.frequency.column in names):
        name, is_same = one.frequency.column, counted_text(one.frequency) == F.col(TEXT)
        joined = records.join(joinable(one.values, one.count), is_same, "left")
        records = joined.withColumn(name, F.coalesce(_NOW, name)).drop(TEXT, _NOW)
    return records


def _moved_terms(records: DataFrame, frequency: Frequency, hold: Hold) -> Moved:
    weights, count, stale = moved_weights(records, frequency, hold)
    return Moved(frequency, weights.toDF(TEXT, _NOW), count * _KEYS_TO_A_TEXT, stale)


def _moved_values(records: DataFrame, frequencies: list[Frequency], hold: Hold) -> list[Moved]:
    """A scan gives each value's count, beside the rarity that its records have."""
    stored = F.coalesce(
        *(F.when(F.col(_POSITION) == n, F.col(one.column)) for n, one in enumerate(frequencies))
    )
    weights = [
        F.count(stored).alias("weighed"),
        F.min(stored).alias("least"),
        F.max(stored).alias("most"),
    ]
    texts, histograms = _counts(records, frequencies, hold, *weights)
    own = (
        F.when(F.col(_POSITION) == n, _rarity(one, F.col("count")))
        for n, one in enumerate(histograms)
    )
    texts = texts.withColumn(_NOW, F.coalesce(*own))
    texts = texts.withColumn("stale", F.expr(f"least != {_NOW} OR most != {_NOW}"))
    found = hold(texts.where("stale OR weighed < count").select(_POSITION, TEXT, _NOW, "stale"))
    totals = found.groupBy(_POSITION).agg(F.count("*"), count_where(F.col("stale"))).collect()
    sizes = {position: (count, stale) for position, count, stale in totals}

    def of(position: int, frequency: Frequency) -> Moved:
        values = found.where(F.col(_POSITION) == position)
        count, stale = sizes.get(position, (0, 0))
        return Moved(
            frequency,
            values.select(TEXT, _NOW),
            count,
            Selection.counted(values.where("stale").select(TEXT), stale),
        )

    return [of(*one) for one in enumerate(frequencies)]


def _counts(
    records: DataFrame, frequencies: list[Frequency], hold: Hold, *totals: Column
) -> tuple[DataFrame, list[dict[int, int]]]:
    """Out: a frequency's position, each of its texts, their count and `totals`. And for each
    frequency, how many texts have each count: under the root of 2n counts, for n records.
    """
    texts = F.posexplode(F.array(*map(counted_text, frequencies))).alias(_POSITION, TEXT)
    cells = records.select(texts, *(one.column for one in frequencies if totals))
    grouped = cells.where(F.col(TEXT).isNotNull()).groupBy(_POSITION, TEXT)
    counts = hold(grouped.agg(F.count("*").alias("count"), *totals))
    histograms: list[dict[int, int]] = [{} for _ in frequencies]
    for position, count, values in counts.groupBy(_POSITION, "count").agg(F.count("*")).collect():
        histograms[position][count] = values
    return counts, histograms


def _rarity(histogram: Mapping[int, int], count: Column) -> Column:
    """`histogram` says how many values have each count. A null count is 1."""
    own = {1: 0, **histogram}
    bits = rarities(np.array([*own]), np.array([*own.values()])).tolist()
    rarity = dict(zip(own, bits, strict=True))
    # Rarity falls as the count rises, so each step needs only its least count.
    steps = {rarity[least]: least for least in sorted(own, reverse=True)}
    reached = (F.when(count >= least, bits) for bits, least in steps.items())
    return F.coalesce(*reached, F.lit(rarity[1])).cast("byte")


def _with_rarities(
    counted: DataFrame, records: DataFrame, frequencies: list[Frequency], hold: Hold
) -> DataFrame:
    """One scan counts every column. Only the values that repeat are joined back."""
    counts, histograms = _counts(records, frequencies, hold)
    for position, frequency in enumerate(frequencies):
        own = {1: 0} | histograms[position]
        of_count = _rarity(own, F.col(f"{TEXT}_times"))
        repeated = counts.where(f"{_POSITION} = {position} AND count > 1").select(
            TEXT, F.col("count").alias(f"{TEXT}_times")
        )
        value = F.col(frequency.columns[0])
        joined = counted.join(
            joinable(repeated, sum(own.values()) - own[1]), value == F.col(TEXT), "left"
        )
        counted = joined.withColumn(frequency.column, F.when(value.isNotNull(), of_count)).drop(
            TEXT, f"{TEXT}_times"
        )
    return counted
