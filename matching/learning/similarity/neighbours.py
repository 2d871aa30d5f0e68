"""Each record's nearest records, found by the rare words and runs of characters that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, diags, hstack

from matching.learning.blocking import BlockingKey, distinct
from matching.learning.sample import Sample
from matching.learning.similarity.features import Blend
from matching.learning.similarity.first_guess import LONG_TEXT

# Of its own source, and of the others, a record keeps so many; fewer in a large table.
MAX_NEIGHBOURS, MIN_NEIGHBOURS, PAIRS_WANTED = 12, 4, 150_000
# Keys are used from the rarest up, until they make so many pairs.
MAX_MEETINGS = 6_000_000
# A row's number, and a closeness, each fit in so many bits.
_BITS = 20


@dataclass(frozen=True)
class Neighbours:
    """Pairs of rows, the lower first. `sources` numbers the source of every row of the sample."""

    left: np.ndarray
    right: np.ndarray
    compared: np.ndarray  # pairs by likenesses
    sources: np.ndarray

    @property
    def across(self) -> np.ndarray:
        return self.sources[self.left] != self.sources[self.right]

    def ends(self, pairs: np.ndarray) -> np.ndarray:
        return np.array([self.left[pairs], self.right[pairs]])


def blocking_keys_of(blend: Blend) -> list[BlockingKey]:
    """The words of every text, the runs of the short ones, and the cells of a place."""
    texts = dict.fromkeys(one.aspect for one in blend.features if one.options["using"] == "tfidf")
    short = [one for one in texts if one.length <= LONG_TEXT and not one.reading.members]
    places = [
        one for one in blend.features if one.options["using"] == "distance" and not one.min_penalty
    ]
    blocking_keys = [BlockingKey.of(one, words=True) for one in texts] + [
        BlockingKey.of(one, runs=True) for one in short
    ]
    return blocking_keys + [
        BlockingKey.of(one.aspect, within=one.options["tolerance"]) for one in places[-1:]
    ]


def find_neighbours(
    blocking_keys: Sequence[BlockingKey], blend: Blend, sample: Sample
) -> Neighbours:
    rows, sources = len(sample.table), pd.factorize(sample.sources, sort=True)[0]
    terms = _rare_terms(blocking_keys)
    close = (terms @ terms.T).tocoo()
    one, other = close.row.astype(np.int64), close.col.astype(np.int64)
    # One sort of packed numbers ranks each record's partners, in its own source and in the others.
    group = one * 2 + (sources[one] != sources[other])
    distance = ((1 - close.data / len(blocking_keys)).clip(0) * (2**_BITS - 1)).astype(np.int64)
    ranked = np.sort((group << 2 * _BITS | distance << _BITS | other)[one != other])
    group = ranked >> 2 * _BITS
    most = int(np.clip(PAIRS_WANTED // rows, MIN_NEIGHBOURS, MAX_NEIGHBOURS))
    counts = np.bincount(group)
    ranked = ranked[np.arange(len(ranked)) - (np.cumsum(counts) - counts)[group] < most]
    one, other = ranked >> 2 * _BITS + 1, ranked & 2**_BITS - 1
    left, right = np.divmod(distinct(np.minimum(one, other) * rows + np.maximum(one, other)), rows)
    return Neighbours(left, right, blend.compare(left, right), sources)


def closest(
    left: np.ndarray, right: np.ndarray, scores: np.ndarray, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its best partner among these pairs and their score; -1 and 0 without one."""
    order = np.argsort(np.concatenate([scores, scores]), kind="stable")
    own, partner = np.concatenate([left, right])[order], np.concatenate([right, left])[order]
    place = np.full(rows, -1)
    np.maximum.at(place, own, np.arange(len(own)))
    return np.append(partner, -1)[place], np.append(np.tile(scores, 2)[order], 0)[place]


def _rare_terms(blocking_keys: Sequence[BlockingKey]) -> csr_matrix:
    """Rows by keys, weighted by rarity, so that a product of two rows sums the cuts' cosines."""
    blocks = []
    for key in blocking_keys:
        holders = np.maximum(np.bincount(key.keys, None, key.width), 1)
        weighted = key.matrix @ diags(np.log1p(key.matrix.shape[0] / holders))
        lengths = np.sqrt(np.asarray(weighted.multiply(weighted).sum(axis=1)).ravel())
        blocks.append(diags(1 / np.maximum(lengths, 1e-9)) @ weighted)
    terms = hstack(blocks, "csc", np.float32)
    holders = terms.getnnz(axis=0)
    order = np.argsort(holders, kind="stable")
    order = order[holders[order] > 1]
    return terms[:, order[np.cumsum(holders[order].astype(float) ** 2) <= MAX_MEETINGS]].tocsr()
