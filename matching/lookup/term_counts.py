"""Term frequencies as a run would count them: over the view's records and the one asked about."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.frequencies import (
    Frequency,
    counted_texts,
    rarities_among,
    terms_of,
    weighted_terms,
)
from matching.lookup.mapped_tables import numbered
from matching.lookup.view import View

_RECORDS_AT_ONCE = 100_000


def count_all(frequency: Frequency, records: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The sorted digests of all values or terms, and how many records hold each."""
    starts = range(0, max(len(records), 1), _RECORDS_AT_ONCE)
    parts = (_count(frequency, records[at : at + _RECORDS_AT_ONCE]) for at in starts)
    return _summed(*map(np.concatenate, zip(*parts, strict=True)))


def change_counts(view: View, records: pa.Table, sign: int) -> None:
    """Counts records into the overlay, or with a sign of -1 out of it."""
    totals = view.overlay.totals
    totals.records += sign * len(records)
    if not (frequencies := view.served.frequencies):
        return
    tallies = [_tally(frequency, records) for frequency in frequencies]
    kinds = np.repeat(np.arange(len(tallies)), list(map(len, tallies)))
    digests = numbered(pa.array([text for one in tallies for text in one], pa.string()))
    changes = sign * np.array([count for one in tallies for count in one.values()], np.int64)
    before = view.counts(kinds, digests)
    view.overlay.change_counts(kinds, digests, changes)
    squares = (before + changes) ** 2 - before**2
    for kind, change, square in zip(
        kinds.tolist(), changes.tolist(), squares.tolist(), strict=True
    ):
        sums = totals.sums.setdefault(frequencies[kind].column, [0, 0])
        sums[:] = sums[0] + change, sums[1] + square


def with_frequencies(view: View, rows: pa.Table, asked: np.ndarray | None) -> pa.Table:
    """Adds each frequency's column. `asked` has, for each row, the row of its question, if any.

    A term has one weight in a whole batch, so with term weights there is one question only.
    """
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    if of_values := [frequency for frequency in view.served.frequencies if not frequency.by_term]:
        found = _rarities(view, of_values, rows, asked)
        columns |= {one.column: pa.array(own) for one, own in zip(of_values, found, strict=True)}
    for frequency in (frequency for frequency in view.served.frequencies if frequency.by_term):
        columns[frequency.column] = _term_weights(view, frequency, rows, asked)
    return pa.table(columns)


def _tally(frequency: Frequency, records: pa.Table) -> Counter[str]:
    """As `_count`, for a few records."""
    texts = counted_texts(frequency, records)
    held = _terms(frequency, texts.drop_null())[1] if frequency.by_term else texts
    return Counter(text for text in held.to_pylist() if text is not None)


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
    view: View, frequencies: list[Frequency], rows: pa.Table, asked: np.ndarray | None
) -> np.ndarray:
    """Frequencies by rows, all in one go; 0 for a blank."""
    chunks = [chunk for one in frequencies for chunk in rows[one.columns[0]].chunks]
    encoded = pa.concat_arrays(chunks).dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy().reshape(len(frequencies), -1)
    digests = np.append(numbered(encoded.dictionary), np.uint64(0))[codes]
    kinds = np.repeat(list(map(view.served.frequencies.index, frequencies)), codes.shape[1])
    counts = view.counts(kinds, digests.ravel()).reshape(codes.shape)
    total, squares = np.array(list(map(view.count_sums, frequencies))).T[:, :, None]
    if asked is not None:
        adds = codes[:, asked] >= 0
        total, squares = total + adds, squares + adds * (2 * counts[:, asked] + 1)
        counts = counts + (codes == codes[:, asked])
    return np.asarray(rarities_among(np.maximum(counts, 1), total, squares) * (codes >= 0))


def _term_weights(
    view: View, frequency: Frequency, rows: pa.Table, asked: np.ndarray | None
) -> pa.Array:
    encoded = counted_texts(frequency, rows).dictionary_encode()
    owners, held = _terms(frequency, encoded.dictionary)
    digests = numbered(held)
    kinds = np.full(len(digests), view.served.frequencies.index(frequency))
    holders, records = view.counts(kinds, digests), view.record_count
    if asked is not None:
        is_asked = np.isin(digests, digests[owners == encoded.indices[asked[0]].as_py()])
        holders, records = holders + is_asked, records + 1
    weights = weighted_terms(owners, len(encoded.dictionary), held, holders, records)
    return weights.take(encoded.indices)


def _terms(frequency: Frequency, texts: pa.Array) -> tuple[np.ndarray, pa.Array]:
    found = terms_of(texts, frequency.grams)
    return pc.list_parent_indices(found).to_numpy(), found.flatten()
