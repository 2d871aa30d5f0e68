"""Connected components of the links that one task holds."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def lowest_member(count: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each of `count` numbered records, the lowest number in its component."""
    from scipy.sparse import coo_matrix  # Slow to load, and most tasks do without.
    from scipy.sparse.csgraph import connected_components

    if not count:
        return np.zeros(0, np.int64)
    edges = coo_matrix((np.ones(len(left), bool), (left, right)), (count, count))
    labels = connected_components(edges, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def contract(left: pa.Array, right: pa.Array, salt: int | None = None) -> list[pa.Array]:
    """The same components as stars: each linked record, and the lowest of its component.

    With a salt, "lowest" follows a shuffled order, in which no chain can shrink slowly.
    """
    encoded = pa.concat_arrays([left, right]).dictionary_encode()
    if salt is None:
        order = pc.sort_indices(encoded.dictionary).to_numpy()
    else:
        texts = encoded.dictionary.to_numpy(zero_copy_only=False)
        order = np.argsort(pd.util.hash_array(texts, hash_key=f"{salt:016}", categorize=False))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    records = encoded.dictionary.take(order)
    ends = rank[encoded.indices.to_numpy()]
    return [records, records.take(lowest_member(len(order), ends[: len(left)], ends[len(left) :]))]
