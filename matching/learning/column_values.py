"""What can be measured of one column's values."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from matching.columns import VALUE_SEPARATOR
from matching.fields.dates_and_numbers import read_moment
from matching.learning.vocabulary import folded, given_names

# Shares are known to within about a hundredth from so many values.
ROWS_TO_JUDGE = 4_000
# Chinese, Japanese and Thai, which put no spaces between words.
UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
_WORD = r"[^\s!-/:-@\[-`{-~]+"


def have_one_order(moments: Iterable[str]) -> bool:
    """A run stops at dates of which it cannot tell the day from the month."""
    readings = [read_moment(text) for text in moments]
    ways = {first is None for first, second in readings if (first is None) != (second is None)}
    return len(ways) == 1 or all(first == second for first, second in readings)


class ColumnValues:
    """The filled values of a column's first rows, in lower case. Of a list, the first counts."""

    def __init__(self, raw: pd.Series) -> None:
        raw = raw.head(ROWS_TO_JUDGE)
        filled = raw[raw.notna() & (raw.str.strip() != "")]
        self.filled = len(filled) / max(len(raw), 1)
        first = filled.map(lambda text: folded(text.partition(VALUE_SEPARATOR)[0]).strip())
        self.text = first.astype(object)
        self.counts = self.text.value_counts()

    def matching(self, pattern: str) -> float:
        return self.text.str.fullmatch(pattern).mean()

    def containing(self, pattern: str) -> float:
        return self.text.str.contains(pattern).mean()

    @cached_property
    def words(self) -> pd.Series:
        return self.text.str.replace(r"[.']", "", regex=True).str.findall(_WORD)

    @cached_property
    def mean_words(self) -> float:
        return self.words.str.len().mean()

    @cached_property
    def mean_length(self) -> float:
        return self.text.str.len().mean()

    @cached_property
    def bits(self) -> float:
        """How surprising it is that two records agree."""
        return -np.log2(np.sum((self.counts / self.counts.sum()) ** 2))

    def given_name_share(self, position: int) -> float:
        return self.words.str[position].isin(given_names()).mean()
