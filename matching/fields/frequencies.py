"""How rare a value or a term is, in whole bits.

Whole bits change for few records from one night to the next, so a nightly run can score just
those again and still equal a run from scratch. `pipeline.records` does the counting on an
engine, and `count_frequency` in memory.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import PREFIX, VALUE_SEPARATOR
from matching.fields.text import terms

MAX_RARITY = 8
TERM_SEPARATOR = "\x1e"
WEIGHT_DIGITS = 2


@dataclass(frozen=True)
class Frequency:
    """A column of each record's rarity, or with `by_term` of its terms and their weights."""

    columns: tuple[str, ...]
    by_term: bool = False
    grams: int | None = None

    @cached_property
    def column(self) -> str:
        kind = f"terms{self.grams or ''}" if self.by_term else "rarity"
        return PREFIX + "_".join([kind, *(name.removeprefix(PREFIX) for name in self.columns)])


def bits(count: np.ndarray | float) -> np.ndarray:
    return np.floor(np.log2(count) + 0.5).astype(np.int64)


def rarities(counts: np.ndarray, values: np.ndarray | int = 1) -> np.ndarray:
    """How many bits rarer than a typical record's value those are that occur `counts` times.

    `values` says how many values have each count.
    """
    return rarities_among(counts, (counts * values).sum(), (counts**2 * values).sum())


def rarities_among(
    counts: np.ndarray, total: np.ndarray | int, squares: np.ndarray | int
) -> np.ndarray:
    """As `rarities`, where the counts of all values sum to `total`, and squared to `squares`."""
    typical = np.maximum(squares, 1) / np.maximum(total, 1)
    return np.clip(bits(typical) - bits(counts), -MAX_RARITY, MAX_RARITY).astype(np.int8)


def terms_of(texts: pa.Array, grams: int | None) -> pa.Array:
    """The distinct terms of each text, which may hold several values."""
    found = (
        {term for value in text.split(VALUE_SEPARATOR) if value for term in terms(value, grams)}
        for text in texts.to_pylist()
    )
    return pa.array(list(map(list, found)), pa.list_(pa.string()))


def term_entries(held: pa.Array, holders: np.ndarray, records: int) -> pa.Array:
    """Each term after its weight. `holders[n]` of all the `records` hold the term `held[n]`."""
    weights = pa.array(1 + bits(records) - bits(holders)).cast(pa.string())
    return pc.binary_join_element_wise(pc.utf8_lpad(weights, WEIGHT_DIGITS, "0"), held, "")


def weighted_terms(
    owners: np.ndarray, count: int, held: pa.Array, holders: np.ndarray, records: int
) -> pa.Array:
    """For each of `count` texts its `term_entries`, or null. Text `owners[n]` holds `held[n]`."""
    entries = term_entries(held, holders, records)
    ordered = pa.table({"owner": owners, "entry": entries}).sort_by(
        [("owner", "ascending"), ("entry", "ascending")]
    )
    offsets = np.r_[0, np.cumsum(np.bincount(owners, minlength=count))].astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, ordered["entry"].combine_chunks())
    return pc.if_else(np.diff(offsets) > 0, pc.binary_join(lists, TERM_SEPARATOR), None)


def counted_texts(frequency: Frequency, records: pa.Table) -> pa.Array:
    """Each record's value, or the text whose terms count."""
    columns = [records[name].combine_chunks() for name in frequency.columns]
    if not frequency.by_term:
        return columns[0]
    return pc.binary_join_element_wise(*(one.fill_null("") for one in columns), VALUE_SEPARATOR)


def count_frequency(frequency: Frequency, records: pa.Table) -> pa.Array:
    """The frequency's column for a table that is whole in memory."""
    encoded = counted_texts(frequency, records).dictionary_encode()
    counts = np.bincount(encoded.indices.drop_null().to_numpy())
    if not frequency.by_term:
        return pa.array(rarities(counts)).take(encoded.indices)
    found = terms_of(encoded.dictionary, frequency.grams)
    owners, held = pc.list_parent_indices(found).to_numpy(), found.flatten()
    codes = held.dictionary_encode().indices.to_numpy()
    holders = np.bincount(codes, counts[owners])[codes]
    weights = weighted_terms(owners, len(counts), held, holders, max(len(records), 1))
    return weights.take(encoded.indices)


def read_term_weights(column: pa.Array) -> dict[str, int]:
    texts = column.drop_null().unique().to_pylist()
    entries = {entry for text in texts for entry in text.split(TERM_SEPARATOR) if entry}
    return {entry[WEIGHT_DIGITS:]: int(entry[:WEIGHT_DIGITS]) for entry in entries}
