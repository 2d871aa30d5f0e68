"""Term frequencies as a run would count them: over the stored records and the one asked about."""

import numpy as np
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

_RECORDS_AT_ONCE = 100_000


def count_all(frequency: Frequency, records: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The sorted digests of all values or terms, and how many records hold each."""
    starts = range(0, max(len(records), 1), _RECORDS_AT_ONCE)
    parts = (_count(frequency, records[at : at + _RECORDS_AT_ONCE]) for at in starts)
    return _summed(*map(np.concatenate, zip(*parts, strict=True)))


def with_frequencies(index: LookupIndex, rows: pa.Table, asked: np.ndarray) -> pa.Table:
    """Adds each frequency's column. `asked` has, for each row, the row of its question.

    A term has one weight in a whole batch, so with term weights there is one question only.
    """
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    if of_values := [frequency for frequency in index.counts if not frequency.by_term]:
        found = _rarities(index, of_values, rows, asked)
        columns |= {one.column: pa.array(own) for one, own in zip(of_values, found, strict=True)}
    for frequency in (frequency for frequency in index.counts if frequency.by_term):
        columns[frequency.column] = _term_weights(index, frequency, rows, asked[0])
    return pa.table(columns)


def _count(frequency: Frequency, records: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    tally = counted_texts(frequency, records).drop_null().value_counts()
    texts, times = tally.field("values"), tally.field("counts").to_numpy()
    if not frequency.by_term:
        return numbered(texts), times
    owners, held = _terms(frequency, texts)
    return _summed(numbered(held), times[owners])


def _summed(digests: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(digests)
    digests, is_first = digests[order], np.ones(len(order), bool)
    is_first[1:] = digests[1:] != digests[:-1]
    return digests[is_first], np.add.reduceat(counts[order], np.flatnonzero(is_first))


def _rarities(
    index: LookupIndex, frequencies: list[Frequency], rows: pa.Table, asked: np.ndarray
) -> np.ndarray:
    """Frequencies by rows, all in one go; 0 for a blank."""
    chunks = [chunk for one in frequencies for chunk in rows[one.columns[0]].chunks]
    encoded = pa.concat_arrays(chunks).dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy().reshape(len(frequencies), -1)
    digests = np.append(numbered(encoded.dictionary), np.uint64(0))[codes]
    tables = (index.counts[one] for one in frequencies)
    stored = np.array([_counts(table, own) for table, own in zip(tables, digests, strict=True)])
    total, squares = np.array([index.count_sums[one] for one in frequencies]).T[:, :, None]
    adds = codes[:, asked] >= 0
    counts = np.maximum(stored + (codes == codes[:, asked]), 1)
    squares = squares + adds * (2 * stored[:, asked] + 1)
    return np.asarray(rarities_among(counts, total + adds, squares) * (codes >= 0))


def _term_weights(index: LookupIndex, frequency: Frequency, rows: pa.Table, asked: int) -> pa.Array:
    encoded = counted_texts(frequency, rows).dictionary_encode()
    owners, held = _terms(frequency, encoded.dictionary)
    digests = numbered(held)
    is_asked = np.isin(digests, digests[owners == encoded.indices[asked].as_py()])
    holders, records = _counts(index.counts[frequency], digests) + is_asked, len(index.values) + 1
    weights = weighted_terms(owners, len(encoded.dictionary), held, holders, records)
    return weights.take(encoded.indices)


def _terms(frequency: Frequency, texts: pa.Array) -> tuple[np.ndarray, pa.Array]:
    found = terms_of(texts, frequency.grams)
    return pc.list_parent_indices(found).to_numpy(), found.flatten()


def _counts(table: MappedTable, digests: np.ndarray) -> np.ndarray:
    starts, counts = table.ranges(digests)
    counts[counts > 0] = table.numbers("count")[starts[counts > 0]]
    return counts
