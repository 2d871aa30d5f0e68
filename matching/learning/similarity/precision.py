"""A lower bound on the precision of a clustering of texts. Only labels could give an upper one."""

from collections.abc import Sequence

import numpy as np

from matching.learning.precision_range import PrecisionRange
from matching.learning.readings import Reading
from matching.learning.sample import Sample
from matching.learning.similarity.first_guess import first_guess
from matching.learning.similarity.many_to_many import NEAR_COPY, next_members
from matching.learning.similarity.neighbours import blocking_keys_of, closest, find_neighbours

# A pair stands out if no record outside its cluster has this share of its score, and it has this.
LEAD, MIN_SCORE = 0.75, 0.4
# Of the clear pairs, this share is taken to be right: across sources, and within one.
RIGHT_ACROSS, RIGHT_WITHIN = 0.9, 0.8
# There may also be so many pairs of look-alikes for each record, however few duplicates there are.
LOOK_ALIKES = 0.04
_BASIS = """{:.0%} of the merged pairs are near copies, or far closer than any rival. The low end \
allows for look-alikes among those and counts the rest as wrong, as only labels can check text."""


def estimate_precision(
    readings: Sequence[Reading], sample: Sample, pivots: np.ndarray
) -> PrecisionRange:
    """`pivots` numbers the cluster of each row of the sample."""
    # Weights that were fitted to the clusters would flatter them.
    blend, sizes = first_guess(readings, sample), np.bincount(pivots)[pivots]
    left, right = np.flatnonzero(sizes > 1), next_members(pivots)[sizes > 1]
    weights = (sizes[left] - 1) / 2
    weights *= sample.pair_weights(np.minimum(left, right), np.maximum(left, right))
    if not blend or not weights.any():
        return PrecisionRange(0, 1, "Nothing in these records can check the merges.")
    near = find_neighbours(blocking_keys_of(blend), blend, sample)
    apart = pivots[near.left] != pivots[near.right]
    rivals = closest(near.left, near.right, apart * blend.total(near.compared), len(pivots))[1]
    compared = blend.compare(left, right)
    scores, rival = blend.total(compared), np.maximum(rivals[left], rivals[right])
    is_across = near.sources[left] != near.sources[right]
    is_clear = (scores >= NEAR_COPY) & (scores > rival) & ~blend.fails_penalty(compared)
    is_clear |= is_across & (scores >= MIN_SCORE) & (LEAD * scores >= rival)
    right_pairs = weights @ (is_clear * np.where(is_across, RIGHT_ACROSS, RIGHT_WITHIN))
    # Across sources, the records of the largest can only be the partners of the others.
    partners = np.average(is_across, weights=weights) * np.bincount(near.sources).max()
    right_pairs -= LOOK_ALIKES * sample.records * (1 - partners / len(pivots))
    low = right_pairs / weights.sum() - 1 / np.sqrt(len(left))
    return PrecisionRange(max(float(low), 0), 1, _BASIS.format(weights @ is_clear / weights.sum()))
