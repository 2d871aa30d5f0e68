"""Which sources list each subject once."""

import numpy as np

from matching.learning.agreement.comparing import Pairs
from matching.learning.sample import Sample

# A source's inner pairs are look-alikes if under this share of them score as its matches with
# other sources do, and if as many duplicates as it has with others would have been many.
REAL_INNER, REAL_OF_ALL, MIN_EXPECTED = 0.4, 0.002, 20


def duplicate_free_sources(
    pairs: Pairs, matches: np.ndarray, scores: np.ndarray, sample: Sample
) -> list[str]:
    """`matches` is how many of the table's each pair stands for."""
    names, numbers, sizes = np.unique(sample.sources, return_inverse=True, return_counts=True)
    order = np.argsort(scores, kind="stable")
    one, other = numbers[pairs.left[order]], numbers[pairs.right[order]]
    matches, found = matches[order], []
    for source, size in enumerate(sizes):
        across = matches * ((one == source) != (other == source))
        inner = matches * ((one == source) & (other == source))
        if across.sum() * size / 2 <= MIN_EXPECTED * max(len(numbers) - size, 1):
            continue
        median = np.searchsorted(np.cumsum(across), across.sum() / 2)
        real = 2 * inner[median:].sum()
        if real < min(max(REAL_INNER * inner.sum(), 1), 10 * REAL_OF_ALL * across.sum()):
            found.append(str(names[source]))
    return found
