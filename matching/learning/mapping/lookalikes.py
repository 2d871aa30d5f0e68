"""Rows of two sources that may well be one subject, found without knowing the columns.

Each row is taken as a bag of words. The columns in which such rows agree hold the same thing.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from matching.learning.mapping.own_columns import OwnColumn

# Every two columns are compared on these pairs, and more would show nothing new.
MAX_PAIRS = 400
# A word in more rows than this would make many pairs.
_MAX_ROWS_OF_A_WORD = 60
# Where few rows have a partner, pairs far weaker than these first ones are chance.
_CLEAREST_PAIRS, _SHARE_OF_THE_CLEAREST = 10, 0.55
# One source writes "DR-690" and another "DR690", so such a code is two words.
_CODE = re.compile(r"([a-z]+)0*(\d+)")


def lookalikes(left: Sequence[OwnColumn], right: Sequence[OwnColumn]) -> list[tuple[int, int]]:
    """Pairs of rows that are each other's best, and share more than chance would give any pair."""
    bags = [*_bags(left), *_bags(right)]
    lefts, rights = len(left[0].texts), len(right[0].texts)
    words, _ = pd.factorize(pd.Series([word for bag in bags for word in bag], dtype=object))
    if len(bags) < lefts + rights or not len(words):
        return []
    rows = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    counts = np.bincount(words)
    bits = np.log2(len(bags) / counts)
    held = sparse.csr_matrix((np.sqrt(bits[words]), (rows, words)), (len(bags), len(counts)))
    rare = held[:, counts <= _MAX_ROWS_OF_A_WORD]
    shared = (rare[:lefts] @ rare[lefts:].T).tocoo()
    pairs = pd.DataFrame({"left": shared.row, "right": shared.col, "bits": shared.data.round(6)})
    pairs = pairs.sort_values(["bits", "left", "right"], ascending=False)
    pairs = pairs[~pairs.left.duplicated() & ~pairs.right.duplicated()]
    # Rare words find the pairs, but common ones also count: a product's title has little else.
    both = held[pairs.left.to_numpy()].multiply(held[lefts + pairs.right.to_numpy()])
    pairs = pairs.assign(bits=np.asarray(both.sum(axis=1)).ravel().round(6))
    pairs = pairs[pairs.bits > np.log2(lefts * rights)]
    pairs = pairs.sort_values(["bits", "left", "right"], ascending=False)
    pairs = pairs[pairs.bits >= _SHARE_OF_THE_CLEAREST * pairs.bits.head(_CLEAREST_PAIRS).median()]
    return list(zip(pairs.left[:MAX_PAIRS], pairs.right[:MAX_PAIRS], strict=True))


def _bags(columns: Sequence[OwnColumn]) -> list[list[str]]:
    rows = zip(*(column.words for column in columns if not column.is_serial), strict=True)
    return [
        sorted({one for words in row for word in words for one in _parts(word)}) for row in rows
    ]


def _parts(word: str) -> Sequence[str]:
    return code.groups() if (code := _CODE.fullmatch(word)) else [word]
