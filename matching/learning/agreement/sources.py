"""Which sources list each subject once."""

import numpy as np

from matching.learning.learned import FEWEST_MATCHES

# A source is suspected if it has under this share as many links within it as to other sources.
FEW_INNER = 0.2
# Its inner links are false if under this share of them, or of all its links, look real.
REAL_INNER, REAL_OF_ALL = 0.4, 0.002


def with_few_inner_links(
    linked: np.ndarray, one: np.ndarray, other: np.ndarray, sources: np.ndarray
) -> list[int]:
    """`linked` is each pair's expected matches; `one` and `other` number its sources."""
    count = sources.max() + 1
    inner = np.bincount(one, linked * (one == other), count)
    across = sum(np.bincount(end, linked * (one != other), count) for end in (one, other))
    # A small source among many has few inner links by chance alone.
    sizes = np.bincount(sources)
    by_chance = across * sizes / 2 / (len(sources) - sizes)
    return np.flatnonzero((inner < FEW_INNER * across) & (by_chance >= FEWEST_MATCHES)).tolist()


def inner_links_are_false(
    source: int, linked: np.ndarray, scores: np.ndarray, one: np.ndarray, other: np.ndarray
) -> bool:
    """True duplicates within a source would score as the matches across sources do."""
    across = linked * ((one == source) != (other == source))
    inner = linked * ((one == source) & (other == source))
    order = np.argsort(scores, kind="stable")
    median = scores[order][np.searchsorted(np.cumsum(across[order]), across.sum() / 2)]
    real = 2 * inner @ (scores >= median)
    return real < max(REAL_INNER * inner.sum(), REAL_OF_ALL * across.sum(), FEWEST_MATCHES)
