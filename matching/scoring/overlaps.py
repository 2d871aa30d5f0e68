"""Sets as sparse rows, and how much two rows have in common."""

from collections.abc import Collection, Hashable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_PAIRS_AT_ONCE = 50_000


def sparse_rows(lengths: np.ndarray, members: np.ndarray) -> "csr_matrix":
    """A row of ones for each run of `members`."""
    from scipy.sparse import csr_matrix  # Slow to load in every worker, and often not needed.

    offsets = np.concatenate([[0], np.cumsum(lengths)])
    shape = (len(lengths), members.max(initial=0) + 1)
    rows = csr_matrix((np.ones(len(members), np.int32), members, offsets), shape)
    rows.sort_indices()
    return rows


def incidence(sets: Sequence[Collection[Hashable]]) -> tuple["csr_matrix", np.ndarray]:
    """A row for each set, and the member that each column stands for."""
    members, vocabulary = pd.factorize(np.array(list(chain.from_iterable(sets)), object))
    return sparse_rows(np.array([len(one) for one in sets], np.int64), members), vocabulary


def overlap(left: "csr_matrix", right: "csr_matrix", i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Dot products of rows, for a list of pairs or for a column against a row of indexes."""
    if i.ndim == 2:
        return (left[i[:, 0]] @ right[j[0]].T).toarray()
    found = np.zeros(len(i), np.int64)
    for start in range(0, len(i), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        found[some] = np.asarray(left[i[some]].multiply(right[j[some]]).sum(axis=1)).ravel()
    return found


def expand_ranges(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every number in every range: which range it is in, and the number."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (starts - (np.cumsum(lengths) - lengths))[owners]
