"""Rarities and term weights over all records. `scoring.frequencies` says what they mean."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import PREFIX, VALUE_SEPARATOR
from matching.engines.frames import Hold, joinable
from matching.scoring.frequencies import MOST_RARITY, TERM_SEPARATOR, Frequency, bits

_TEXT = f"{PREFIX}counted"


def with_frequencies(records: DataFrame, frequencies: Sequence[Frequency], hold: Hold) -> DataFrame:
    """Adds each frequency's column, in place of any that the records had."""
    counted = records.drop(*(frequency.column for frequency in frequencies))
    for frequency in frequencies:
        text = _text(frequency)
        values = hold(records.groupBy(text.alias(_TEXT)).count())
        totals = values.agg(
            F.count("*").alias("values"),
            F.sum("count").alias("records"),
            F.sum(F.when(F.col(_TEXT).isNotNull(), F.col("count"))).alias("present"),
            F.sum(F.when(F.col(_TEXT).isNotNull(), F.expr("count * count"))).alias("squares"),
        ).collect()[0]
        if frequency.by_term:
            found = hold(_term_weights(values, frequency, totals["records"] or 1))
        else:
            typical = int(bits((totals["squares"] or 1) / (totals["present"] or 1)))
            rarity = F.greatest(
                F.lit(-MOST_RARITY), F.least(F.lit(MOST_RARITY), typical - _bits("count"))
            )
            found = values.select(_TEXT, rarity.cast("byte").alias(frequency.column))
        # Weighted terms are some ten times as long as the keys that the broadcast limit expects.
        rows = totals["values"] * (10 if frequency.by_term else 1)
        counted = counted.join(joinable(found, rows), text == F.col(_TEXT), "left").drop(_TEXT)
    return counted


def _text(frequency: Frequency) -> Column:
    if not frequency.by_term:
        return F.col(frequency.columns[0])
    return F.concat_ws(VALUE_SEPARATOR, *frequency.columns)


def _bits(count: str) -> Column:
    return F.floor(F.log2(count) + 0.5)


def _term_weights(values: DataFrame, frequency: Frequency, records: int) -> DataFrame:
    each = values.select(_TEXT, "count", F.explode(F.split(_TEXT, VALUE_SEPARATOR)).alias("value"))
    terms = "split(value, ' ')"
    if grams := frequency.grams:
        starts = f"sequence(1, greatest(1, length(value) + 3 - {grams}))"
        cut = f"transform({starts}, start -> substr(concat(' ', value, ' '), start, {grams}))"
        terms = f"filter({cut}, term -> length(term) = {grams})"
    held = (
        each.where("value != ''")
        .select(_TEXT, "count", F.explode(F.expr(terms)).alias("term"))
        .distinct()
    )
    counts = held.groupBy("term").agg(F.sum("count").alias("holders"))
    weight = F.lpad((1 + int(bits(records)) - _bits("holders")).cast("string"), 2, "0")
    entries = F.sort_array(F.collect_list(F.concat(weight, "term")))
    return (
        held.join(counts, "term")
        .groupBy(_TEXT)
        .agg(F.array_join(entries, TERM_SEPARATOR).alias(frequency.column))
    )
