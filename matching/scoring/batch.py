"""A batch of prepared records, with each column encoded once for all the rules that read it."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR
from matching.scoring.comparators import Measure, Similarity, comparator_of
from matching.scoring.overlaps import expand_ranges

T = TypeVar("T")

_MEMBER_PAIRS_AT_ONCE = 1_000_000


class Vocabulary:
    """The distinct values of one column, or of two that may be swapped.

    `codes` has a row for each column, with -1 for a blank.
    """

    def __init__(self, columns: list[pa.Array]) -> None:
        encoded = pa.concat_arrays(columns).dictionary_encode()
        self.codes: np.ndarray = encoded.indices.fill_null(-1).to_numpy().reshape(len(columns), -1)
        self.distinct = encoded.dictionary

    @cached_property
    def is_multivalued(self) -> bool:
        return bool(pc.match_substring(self.distinct, VALUE_SEPARATOR).true_count)

    def similarity(self, measure: Measure) -> Similarity:
        """A function of codes that are not blank. Of several values the best pair counts."""
        build = comparator_of(measure.using).build
        if not self.is_multivalued:
            return build(self._texts if measure.using != "exact" else np.empty(0), measure)
        lists = pc.split_pattern(self.distinct, VALUE_SEPARATOR)
        members = lists.flatten().dictionary_encode()
        of_members = build(members.dictionary.to_numpy(zero_copy_only=False), measure)
        return _best_pair(of_members, lists.offsets.to_numpy(), members.indices.to_numpy())

    @cached_property
    def _texts(self) -> np.ndarray:
        return self.distinct.to_numpy(zero_copy_only=False)


class Batch:
    def __init__(self, records: pa.Table) -> None:
        self._records = records
        self._made: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return int(self._records.num_rows)

    def column(self, name: str) -> pa.Array:
        return self.once(name, lambda: self._records[name].combine_chunks())

    def numbers(self, name: str) -> np.ndarray:
        return self.column(name).to_numpy(zero_copy_only=False)

    def vocabulary(self, *names: str) -> Vocabulary:
        return self.once(names, lambda: Vocabulary([self.column(name) for name in names]))

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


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
