"""Blocking keys and their combinations: what a pass costs, and which pairs it finds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from matching.fields.window_keys import KeyPart, window_keys
from matching.learning.aspects import Aspect
from matching.scoring.overlaps import expand_ranges, overlap

# Runs of characters that are about as rare as a word: in an alphabet, and in Chinese or Japanese.
RUN, UNSPACED_RUN = 5, 2


@dataclass(frozen=True, eq=False)
class BlockingKey:
    """One way to derive window keys from an aspect, such as its first three letters.

    `rows` and `keys` list each (row, key) that it gives, ordered by row. With a `limit`, keys that
    more records hold are left out.
    """

    aspect: Aspect
    shape: KeyPart
    rows: np.ndarray
    keys: np.ndarray
    limit: int | None = None

    @classmethod
    def of(
        cls,
        aspect: Aspect,
        take: int | None = None,
        words: bool = False,
        runs: bool = False,
        within: int | None = None,
    ) -> "BlockingKey":
        grams = (UNSPACED_RUN if aspect.is_unspaced else RUN) if runs else None
        is_list = aspect.reading.is_list
        shape = KeyPart(
            aspect.column, take, each_token=words, each_value=is_list, grams=grams, within=within
        )
        keys = window_keys([shape], {aspect.column: aspect.values})
        if shape.several:
            rows, keys = pc.list_parent_indices(keys).to_numpy(), keys.flatten()
        else:
            rows, keys = pc.indices_nonzero(keys.is_valid()).to_numpy(), keys.drop_null()
        codes = keys.dictionary_encode().indices.to_numpy()
        return cls(aspect, shape, rows.astype(np.int64), codes.astype(np.int64))

    def rare(self, limit: int) -> "BlockingKey":
        sample = self.aspect.sample
        seen = np.bincount(self.keys[self.rows < sample.uniform], None, self.width)
        holders = np.maximum(np.bincount(self.keys), (seen - 1) * sample.scale)
        kept = holders[self.keys] <= limit
        return replace(self, rows=self.rows[kept], keys=self.keys[kept], limit=limit)

    @property
    def several(self) -> bool:
        return self.shape.several

    @cached_property
    def width(self) -> int:
        return int(self.keys.max(initial=0)) + 1

    @cached_property
    def by_row(self) -> np.ndarray:
        """A key of each row, or -1."""
        keys = np.full(len(self.aspect.codes), -1, np.int32)
        keys[self.rows] = self.keys
        return keys

    @cached_property
    def matrix(self) -> csr_matrix:
        shape = (len(self.aspect.codes), self.width)
        return csr_matrix((np.ones(len(self.rows), np.int32), (self.rows, self.keys)), shape)

    def shared(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Whether each pair of rows has a key in common."""
        if self.several:
            return overlap(self.matrix, self.matrix, left, right) > 0
        own = self.by_row[left]
        return (own == self.by_row[right]) & (own >= 0)


Window = tuple[BlockingKey, ...]


def is_plain(window: Window) -> bool:
    """Whether a policy can use this combination.

    Keys multiply, so at most one part may give several. A key with a limit must stand alone.
    """
    return len(window) == 1 or (
        sum(key.several for key in window) <= 1 and not any(key.limit for key in window)
    )


def entries(window: Window, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each (row, window) of a pass, among the first so many rows."""
    first, *rest = sorted(window, key=lambda key: not key.several)
    end = np.searchsorted(first.rows, rows)
    members, keys = first.rows[:end], first.keys[:end]
    for key in rest:
        more = key.by_row[members]
        members, keys = members[more >= 0], (keys * key.width + more)[more >= 0]
    return members, pd.factorize(keys)[0] if rest else keys


def pair_count(window: Window, rows: int) -> float:
    """The pairs that a pass makes of the first so many rows."""
    sizes = np.bincount(entries(window, rows)[1]).astype(float)
    return sizes @ (sizes - 1) / 2


def pairs_of(window: Window, rows: int) -> np.ndarray:
    """The pairs of a pass, each as lower row * rows + higher row."""
    members, keys = entries(window, rows)
    keys, members = np.divmod(np.sort(keys * rows + members), rows)
    after = np.arange(len(keys)) + 1
    left, right = expand_ranges(after, np.cumsum(np.bincount(keys))[keys] - after)
    return members[left] * rows + members[right]


def distinct(numbers: np.ndarray) -> np.ndarray:
    """As `np.unique`, which takes many times as long on millions of numbers."""
    numbers = np.sort(numbers)
    return numbers[np.diff(numbers, prepend=-1) > 0]
