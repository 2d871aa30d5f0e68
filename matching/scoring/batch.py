"""A batch of prepared records, with each column encoded once for all the rules that read it."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR
from matching.fields.text import may_hold
from matching.scoring.comparators import Measure, Similarity, build_similarity
from matching.scoring.overlaps import expand_ranges

T = TypeVar("T")

_MEMBER_PAIRS_AT_ONCE = 1_000_000
# Python numbers the values of so few rows in less time than the calls of Arrow take.
_FEW_ROWS = 150


class Vocabulary:
    """The distinct values of one column, or of two that may be swapped.

    `codes` has a row for each column, with -1 for a blank.
    """

    def __init__(self, columns: list[pa.Array]) -> None:
        if len(columns[0]) <= _FEW_ROWS:
            numbers: dict[str | None, int] = {None: -1}
            texts = (text for column in columns for text in column.to_pylist())
            codes = np.array(
                [numbers.setdefault(text, len(numbers) - 1) for text in texts], np.int32
            )
            self._few: list[Any] | None = list(numbers)[1:]
        else:
            encoded = pa.concat_arrays(columns).dictionary_encode()
            codes, self._few = encoded.indices.fill_null(-1).to_numpy(), None
            self.distinct = encoded.dictionary
        self.codes: np.ndarray = codes.reshape(len(columns), -1)

    @cached_property
    def distinct(self) -> pa.Array:
        return pa.array(self._few, pa.string())

    @cached_property
    def is_multivalued(self) -> bool:
        if self._few is not None:
            return VALUE_SEPARATOR in "".join(self._few)
        return may_hold(self.distinct, VALUE_SEPARATOR)

    @property
    def single_codes(self) -> np.ndarray:
        """The first column's codes, with -1 also where a record has several values."""
        if not self.is_multivalued:
            return self.codes[0]
        has_several = np.append(np.diff(self._members[1]) > 1, True)
        return np.where(has_several[self.codes[0]], -1, self.codes[0])

    def similarity(self, measure: Measure) -> Similarity:
        """A function of codes that are not blank. Of several values the best pair counts."""
        if not self.is_multivalued:
            return build_similarity(np.empty(0) if measure.is_equality else self._texts, measure)
        texts, offsets, members = self._members
        return _best_pair(build_similarity(texts, measure), offsets, members)

    @cached_property
    def _members(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct members, where each value's own begin, and which they are."""
        lists = pc.split_pattern(self.distinct, VALUE_SEPARATOR)
        members = lists.flatten().dictionary_encode()
        return (
            members.dictionary.to_numpy(False),
            lists.offsets.to_numpy(),
            members.indices.to_numpy(),
        )

    @cached_property
    def _texts(self) -> np.ndarray:
        return self.distinct.to_numpy(False) if self._few is None else np.array(self._few, object)


class Batch:
    def __init__(self, records: pa.Table) -> None:
        self._records = records
        self._made: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return int(self._records.num_rows)

    def take(self, rows: np.ndarray) -> "Batch":
        return Batch(self._records.take(rows))

    def column(self, name: str) -> pa.Array:
        return self.once(name, lambda: _whole(self._records[name]))

    def numbers(self, name: str) -> np.ndarray:
        return self.column(name).to_numpy(zero_copy_only=False)

    def vocabulary(self, *names: str) -> Vocabulary:
        return self.once(names, lambda: Vocabulary([self.column(name) for name in names]))

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _best_pair(of_members: Similarity, offsets: np.ndarray, members: np.ndarray) -> Similarity:
    counts = np.diff(offsets).astype(np.int64)

    def best(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        sizes = counts[i] * counts[j]
        if sizes.sum() > _MEMBER_PAIRS_AT_ONCE and len(i) > 1:
            half = len(i) // 2
            return np.concatenate([best(i[:half], j[:half]), best(i[half:], j[half:])])
        pair, position = expand_ranges(np.zeros_like(sizes), sizes)
        left, right = np.divmod(position, counts[j][pair])
        found = of_members(members[offsets[i][pair] + left], members[offsets[j][pair] + right])
        return np.maximum.reduceat(found.astype(np.float64), np.cumsum(sizes) - sizes)

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        i, j = np.broadcast_arrays(i, j)
        return best(i.ravel(), j.ravel()).reshape(i.shape)

    return similarity
