"""Term frequencies as a run would count them: over the stored records and the one asked about."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.lookup.index import LookupIndex
from matching.lookup.mapped_tables import MappedTable, numbered
from matching.scoring.frequencies import (
    Frequency,
    counted_texts,
    rarities_among,
    terms_of,
    weighted_terms,
)

_TEXTS_AT_ONCE = 20_000


def count_all(frequency: Frequency, records: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The sorted digests of all values or terms, and how many records hold each."""
    tally = counted_texts(frequency, records).drop_null().value_counts()
    texts, times = tally.field("values"), tally.field("counts").to_numpy()
    counts = [pd.Series([], np.zeros(0, np.uint64), np.int64)]
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        owners, held = (
            _terms(frequency, some) if frequency.by_term else (np.arange(len(some)), some)
        )
        counts.append(pd.Series(times[start + owners], numbered(held)).groupby(level=0).sum())
    totals = pd.concat(counts).groupby(level=0).sum()
    return totals.index.to_numpy(), totals.to_numpy()


def with_frequencies(index: LookupIndex, rows: pa.Table, asked: np.ndarray) -> pa.Table:
    """Adds each frequency's column. `asked` has, for each row, the row of its question.

    A term has one weight in a whole batch, so with term weights there is one question only.
    """
    for frequency, table in index.counts.items():
        encoded = counted_texts(frequency, rows).dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy()
        if frequency.by_term:
            owners, held = _terms(frequency, encoded.dictionary)
            digests = numbered(held)
            holders = _counts(table, digests) + np.isin(digests, digests[owners == codes[asked[0]]])
            records = len(index.values) + 1
            weights = weighted_terms(owners, len(encoded.dictionary), held, holders, records)
            column = weights.take(encoded.indices)
        else:
            stored = np.append(_counts(table, numbered(encoded.dictionary)), 0)[codes]
            total, squares = index.count_sums[frequency]
            adds = codes[asked] >= 0
            squares = squares + adds * (2 * stored[asked] + 1)
            counts = np.maximum(stored + (codes == codes[asked]), 1)
            column = pa.array(rarities_among(counts, total + adds, squares), mask=codes < 0)
        rows = rows.append_column(frequency.column, column)
    return rows


def _terms(frequency: Frequency, texts: pa.Array) -> tuple[np.ndarray, pa.Array]:
    found = terms_of(texts, frequency.grams)
    return pc.list_parent_indices(found).to_numpy(), found.flatten()


def _counts(table: MappedTable, digests: np.ndarray) -> np.ndarray:
    starts, counts = table.ranges(digests)
    counts[counts > 0] = table.numbers("count")[starts[counts > 0]]
    return counts
