"""What can be measured of one column's values."""

import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from nicknames import NickNamer

from matching.columns import VALUE_SEPARATOR
from matching.fields.dates_and_numbers import read_moment
from matching.fields.locales import knowledge
from matching.fields.spec import Field
from matching.fields.values import prepare_field

# Shares are known to within about a hundredth from so many values.
ROWS_TO_JUDGE = 4_000
# Chinese, Japanese and Thai, which put no spaces between words.
UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
_WORD = r"[^\s!-/:-@\[-`{-~]+"


def folded(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def listed(section: str) -> dict[str, str]:
    """A section of the locales, with its words as `folded` gives them."""
    return {folded(word): standard for word, standard in knowledge()[section].items()}


@cache
def given_names() -> frozenset[str]:
    nicknames = NickNamer().nickname_lookup
    return frozenset({*nicknames, *listed("given_names")}.union(*nicknames.values()))


def have_one_order(moments: Iterable[str]) -> bool:
    """Whether these dates show which of day and month comes first. If not, a run refuses them."""
    readings = [read_moment(text) for text in moments]
    ways = {first is None for first, second in readings if (first is None) != (second is None)}
    return len(ways) == 1 or all(first == second for first, second in readings)


class ColumnValues:
    """A column's first filled values, in lower case. Of a list, the first counts."""

    def __init__(self, raw: pd.Series) -> None:
        present = raw.dropna()
        judged = present.head(ROWS_TO_JUDGE)
        first = judged.map(lambda text: folded(text.partition(VALUE_SEPARATOR)[0]).strip(" \t'"))
        first = first[first != ""]
        self.filled = len(first) / max(len(judged), 1) * len(present) / max(len(raw), 1)
        self.text = first.astype(object)
        self.counts = self.text.value_counts()

    def matching(self, pattern: str) -> float:
        """The share of the values that match the pattern from start to end."""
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
        """The negative log2 of the chance that two random records have equal values."""
        return -np.log2(np.sum((self.counts / self.counts.sum()) ** 2))

    def given_name_share(self, position: int) -> float:
        return self.words.str[position].isin(given_names()).mean()

    def standard(self, field_type: str, *parts: str) -> list[pd.Series]:
        """The values as a field of that type reads them, and then those parts."""
        spec = Field("f", field_type, parts)
        found = prepare_field(spec, pa.array(self.text, pa.string()))
        return [found[name].to_pandas().set_axis(self.text.index) for name in spec.columns]

    def among(self, words: Iterable[str]) -> float:
        return self.text.isin(words).mean()

    def between(self, low: float, high: float) -> float:
        numbers = pd.to_numeric(self.text.str.replace(",", "."), errors="coerce")
        return numbers.between(low, high).mean()

    def tells(self, bits: float) -> bool:
        """Whether the values have more than so many `bits`, or as many as so few values can."""
        return self.bits > min(bits, np.log2(len(self.text)) / 2 - 0.01)

    def beside(self, other: "ColumnValues") -> float:
        """The share of these values in whose row the other column is filled too."""
        rows = self.text.index[self.text.index <= other.text.index.max()]
        return rows.isin(other.text.index).mean() if len(rows) else 0

    @classmethod
    def joined(cls, columns: Iterable["ColumnValues"]) -> "ColumnValues":
        return cls(pd.concat([one.text + " " for one in columns]).groupby(level=0).sum())
