"""How rare a value or a term is, in whole bits.

Whole bits change for few records from one night to the next, so a nightly run can score just
those again and still equal a run from scratch. `stage.frequencies` counts the same in Spark.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from matching.columns import PREFIX, VALUE_SEPARATOR
from matching.fields.text import terms

MOST_RARITY = 8
TERM_SEPARATOR = "\x1e"


@dataclass(frozen=True)
class Frequency:
    """A column of each record's rarity, or with `by_term` of its terms and their weights."""

    columns: tuple[str, ...]
    by_term: bool = False
    grams: int | None = None

    @property
    def column(self) -> str:
        kind = f"terms{self.grams or ''}" if self.by_term else "rarity"
        return PREFIX + "_".join([kind, *(name.removeprefix(PREFIX) for name in self.columns)])


def bits(count: np.ndarray | float) -> np.ndarray:
    return np.floor(np.log2(count) + 0.5).astype(np.int64)


def count_frequency(frequency: Frequency, records: pa.Table) -> pa.Array:
    """The frequency's column for a table that is whole in memory."""
    if frequency.by_term:
        return _weighted_terms(frequency, records)
    codes = records[frequency.columns[0]].combine_chunks().dictionary_encode().indices
    counts = np.bincount(codes.drop_null().to_numpy())
    if not len(counts):
        return pa.nulls(len(codes), pa.int8())
    rarity = bits((counts**2).sum() / counts.sum()) - bits(counts)
    return pa.array(np.clip(rarity, -MOST_RARITY, MOST_RARITY).astype(np.int8)).take(codes)


def read_term_weights(column: pa.Array) -> dict[str, int]:
    texts = column.drop_null().unique().to_pylist()
    entries = {entry for text in texts for entry in text.split(TERM_SEPARATOR) if entry}
    return {entry[2:]: int(entry[:2]) for entry in entries}


def _weighted_terms(frequency: Frequency, records: pa.Table) -> pa.Array:
    held = [
        {
            term
            for text in filter(None, row)
            for value in text.split(VALUE_SEPARATOR)
            for term in terms(value, frequency.grams)
        }
        for row in zip(*(records[name].to_pylist() for name in frequency.columns), strict=True)
    ]
    counts = Counter(term for record in held for term in record)
    weights = 1 + bits(max(len(held), 1)) - bits(np.array(list(counts.values())))
    entries = {term: f"{weight:02}{term}" for term, weight in zip(counts, weights, strict=True)}
    joined = [TERM_SEPARATOR.join(sorted(entries[term] for term in record)) for record in held]
    return pa.array([text or None for text in joined], pa.string())
