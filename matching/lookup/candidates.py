"""The records that share a window with those asked about."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import window_column
from matching.lookup.limits import MAX_CANDIDATES
from matching.lookup.mapped_tables import numbered
from matching.lookup.overlay import GONE
from matching.lookup.view import View, joined_with
from matching.scoring.overlaps import expand_ranges
from matching.windows.layout import neighbourhood_order, rules_of_passes
from matching.windows.passes import Matching

NO_WINDOW = "no_window"
OVERSIZED_WINDOW = "oversized_window"
TOO_MANY_CANDIDATES = "too_many_candidates"


@dataclass(frozen=True)
class Stretches:
    """For each window of a question: its pass, and where the index has the rows to compare.

    `more` has a list of further rows for each, and `total` counts both.
    """

    question: np.ndarray
    position: np.ndarray
    start: np.ndarray
    size: np.ndarray
    more: np.ndarray
    total: np.ndarray

    def __getitem__(self, keep: np.ndarray) -> "Stretches":
        return Stretches(*(values[keep] for values in vars(self).values()))


@dataclass(frozen=True)
class WindowMates:
    """Distinct pairs of a question and a row, sorted, and the rules to try on each."""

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


def window_keys_of(matching: Matching, asked: pa.RecordBatch) -> list[tuple[np.ndarray, pa.Array]]:
    return [keys_by_row(asked[window_column(n)]) for n in range(len(matching.pass_names))]


def digested(keys: list[tuple[np.ndarray, pa.Array]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In: several tables' rows and keys. Out: each key's row, its table's number and its digest."""
    rows = np.concatenate([own for own, _ in keys])
    numbers = np.repeat(np.arange(len(keys)), [len(own) for own, _ in keys])
    return rows, numbers, numbered(pa.concat_arrays([own for _, own in keys]))


def find_windows(view: View, asked: pa.RecordBatch) -> tuple[Stretches, dict[str, np.ndarray]]:
    """Also gives, for each flag, the questions that it concerns."""
    matching, windows = view.served.matching, view.index.windows
    question, position, digests = digested(window_keys_of(matching, asked))
    ranges = (table.ranges(digests[position == n]) for n, table in enumerate(windows))
    start, size = map(np.concatenate, zip(*ranges, strict=True))
    more = np.fromiter(view.overlay.postings(position, digests), object, len(digests))
    total = size + np.fromiter(map(len, more), np.int64)

    is_skipped = matching.skips(position, total + 1)
    largest = np.array([largest_whole_window(matching, n) for n in range(len(windows))])[position]
    is_oversized = ~is_skipped & (total >= largest)
    for n in np.flatnonzero(is_oversized):
        record = asked[question[n] : question[n] + 1]
        rows = windows[position[n]].numbers("row")[start[n] : start[n] + size[n]]
        if size[n] >= largest[n]:  # The index has these in order.
            rows = _neighbours(view, record, rows)
        if more[n]:
            rows = _neighbours(view, record, _in_order(view, np.r_[rows, more[n]]))
        size[n], more[n], total[n] = 0, rows.tolist(), len(rows)

    order = np.lexsort((total, question))
    stretches = Stretches(question, position, start, size, more, total)[order[~is_skipped[order]]]
    totals = np.cumsum(stretches.total)
    before = (totals - stretches.total)[np.searchsorted(stretches.question, stretches.question)]
    fits = totals - before <= MAX_CANDIDATES
    flags = {
        NO_WINDOW: np.flatnonzero(np.bincount(stretches.question, minlength=len(asked)) == 0),
        OVERSIZED_WINDOW: question[is_oversized],
        TOO_MANY_CANDIDATES: stretches.question[~fits],
    }
    return stretches[fits], flags


def candidates_in(view: View, stretches: Stretches) -> WindowMates:
    owners, places = expand_ranges(stretches.start, stretches.size)
    position, rows = stretches.position[owners], np.zeros(len(places), np.int64)
    for n, table in enumerate(view.index.windows):
        rows[position == n] = table.numbers("row")[places[position == n]]
    owners, rows = joined_with(owners, rows, stretches.more)
    exists = view.components(rows) != GONE
    owners, rows, width = owners[exists], rows[exists], view.next_row
    pairs, pair_of = np.unique(stretches.question[owners] * width + rows, return_inverse=True)
    runs = rules_of_passes(view.served.matching.linking)[stretches.position[owners]]
    allowed = np.zeros((len(pairs), runs.shape[1]), bool)
    for number, is_run in enumerate(runs.T):
        allowed[pair_of[is_run], number] = True
    return WindowMates(*np.divmod(pairs, width), allowed)


def asked_then_stored(
    asked: pa.RecordBatch, questions: np.ndarray, stored: pa.RecordBatch
) -> pa.Table:
    """Some of the questions, ascending, above stored records and in the columns of those."""
    own = asked.select(stored.column_names)
    own = own if len(questions) == len(asked) else own.take(questions)
    return pa.Table.from_batches([own, stored]).combine_chunks()


def _in_order(view: View, rows: np.ndarray) -> np.ndarray:
    names = neighbourhood_order(view.served.matching.linking)
    order = pc.sort_indices(view.values(rows, names), [(name, "ascending") for name in names])
    return rows[order.to_numpy()]


def _neighbours(view: View, record: pa.RecordBatch, rows: np.ndarray) -> np.ndarray:
    """The record's nearest, among an oversized window's rows in their order."""
    linking = view.served.matching.linking
    names = neighbourhood_order(linking)

    def sort_key(one: pa.RecordBatch) -> list[tuple[bool, str]]:
        return [(value is None, value or "") for value in one.to_pylist()[0].values()]

    own = sort_key(record.select(names))
    place = bisect_left(rows, own, key=lambda row: sort_key(view.values(np.array([row]), names)))
    return rows[max(place - linking.neighbours, 0) : place + linking.neighbours]
