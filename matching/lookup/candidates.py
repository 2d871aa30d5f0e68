"""The stored records that share a window with those asked about."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import window_column
from matching.lookup.index import LookupIndex
from matching.lookup.limits import MAX_CANDIDATES
from matching.lookup.mapped_tables import numbered
from matching.scoring.overlaps import expand_ranges
from matching.windows.layout import neighbourhood_order
from matching.windows.passes import Matching

NO_WINDOW = "no_window"
OVERSIZED_WINDOW = "oversized_window"
TOO_MANY_CANDIDATES = "too_many_candidates"


@dataclass(frozen=True)
class Stretches:
    """For each window of a question: its pass, and where the index has the rows to compare."""

    question: np.ndarray
    position: np.ndarray
    start: np.ndarray
    size: np.ndarray

    def __getitem__(self, keep: np.ndarray) -> "Stretches":
        return Stretches(*(values[keep] for values in vars(self).values()))


@dataclass(frozen=True)
class WindowMates:
    """Distinct pairs of a question and a stored row, sorted, and the rules to try on each."""

    question: np.ndarray
    row: np.ndarray
    allowed: np.ndarray


def largest_whole_window(matching: Matching, position: int) -> int:
    """The most records of a window that is compared whole, with the one asked about."""
    return min(matching.max_windows[position], MAX_CANDIDATES)


def keys_by_row(keys: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """A pass's window keys, one by one, and the row of each."""
    if pa.types.is_list(keys.type):
        return pc.list_parent_indices(keys).to_numpy(), keys.flatten()
    if not keys.null_count:
        return np.arange(len(keys)), keys
    return np.flatnonzero(keys.is_valid().to_numpy(False)), keys.drop_null()


def find_windows(
    index: LookupIndex, asked: pa.RecordBatch
) -> tuple[Stretches, dict[str, np.ndarray]]:
    """Also gives, for each flag, the questions that it concerns."""
    matching = index.served.matching
    keys = [keys_by_row(asked[window_column(n)]) for n in range(len(index.windows))]
    question = np.concatenate([rows for rows, _ in keys])
    position = np.repeat(np.arange(len(keys)), [len(rows) for rows, _ in keys])
    digests = numbered(pa.concat_arrays([own for _, own in keys]))
    ranges = (table.ranges(digests[position == n]) for n, table in enumerate(index.windows))
    start, size = map(np.concatenate, zip(*ranges, strict=True))

    is_skipped = np.isin(position, matching.skipping) & (
        size >= np.array(matching.max_windows)[position]
    )
    size[is_skipped] = 0
    largest = np.array([largest_whole_window(matching, n) for n in range(len(keys))])
    is_oversized = size >= largest[position]
    for n in np.flatnonzero(is_oversized):
        rows = index.windows[position[n]].numbers("row")[start[n] : start[n] + size[n]]
        first, last = _neighbours(index, asked[question[n] : question[n] + 1], rows)
        start[n], size[n] = start[n] + first, last - first

    stretches = Stretches(question, position, start, size)[np.lexsort((size, question))]
    totals = np.cumsum(stretches.size)
    before = (totals - stretches.size)[np.searchsorted(stretches.question, stretches.question)]
    fits = totals - before <= MAX_CANDIDATES
    flags = {
        NO_WINDOW: np.flatnonzero(np.bincount(question[~is_skipped], minlength=len(asked)) == 0),
        OVERSIZED_WINDOW: question[is_oversized],
        TOO_MANY_CANDIDATES: stretches.question[~fits],
    }
    return stretches[fits], flags


def candidates_in(index: LookupIndex, stretches: Stretches) -> WindowMates:
    linking = index.served.matching.linking
    owners, places = expand_ranges(stretches.start, stretches.size)
    position, rows = stretches.position[owners], np.zeros(len(places), np.int64)
    for n, table in enumerate(index.windows):
        rows[position == n] = table.numbers("row")[places[position == n]]
    width = len(index.values) + 1
    pairs, pair_of = np.unique(stretches.question[owners] * width + rows, return_inverse=True)
    allowed = np.zeros((len(pairs), len(linking.rules)), bool)
    for number in range(len(linking.rules)):
        runs = np.array([number in own for own in linking.passes])
        allowed[pair_of[runs[position]], number] = True
    return WindowMates(*np.divmod(pairs, width), allowed)


def asked_then_stored(
    asked: pa.RecordBatch, questions: np.ndarray, stored: pa.RecordBatch
) -> pa.Table:
    """Some of the questions, ascending, above stored records and in the columns of those."""
    own = asked.select(stored.column_names)
    own = own if len(questions) == len(asked) else own.take(questions)
    return pa.Table.from_batches([own, stored]).combine_chunks()


def _neighbours(index: LookupIndex, record: pa.RecordBatch, rows: np.ndarray) -> tuple[int, int]:
    """Where the record's nearest neighbours begin and end among an oversized window's rows."""
    linking = index.served.matching.linking
    names = neighbourhood_order(linking)
    stored = [index.values.rows[name] for name in names]

    def in_order(columns: list[pa.Array], row: int) -> list[tuple[bool, str]]:
        values = (column[row].as_py() for column in columns)
        return [(value is None, value or "") for value in values]

    own = in_order([record[name] for name in names], 0)
    place = bisect_left(rows, own, key=lambda row: in_order(stored, row))
    return max(place - linking.neighbours, 0), min(place + linking.neighbours, len(rows))
