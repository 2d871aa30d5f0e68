"""A source's own columns, with their values in forms that compare across sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from matching.fields.dates_and_numbers import read_date, read_number
from matching.fields.spec import Field
from matching.fields.values import standard_values
from matching.learning.column_kinds import MAJORITY, MOMENT, Column
from matching.learning.column_values import ColumnValues, folded
from matching.learning.subjects import recognise
from matching.policy.mapping import name_key

# Enough to tell a share within a few hundredths.
ROWS_TO_JUDGE = 300
# A record can have several of these, of which any one may be what another source knows.
SEVERAL = ("phone", "email")
# With fewer different values than this share, they are an office's and not the record's own.
_MIN_VARIETY = 0.2

_WORD = re.compile(r"[^\W_]+")
_EMAIL = re.compile(r"[\w.+'-]+@[\w.-]+")
_COUNTING_HEADER = re.compile(r"(?:[a-z]|col|column|field|var|attr|unnamed)?\d+|[a-z]")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[-./](?=\d)")
_ONLY_A_NUMBER = re.compile(r"[-+()./ \d]+")
# Letters and digits in short groups, which one system sets apart and another does not.
_GROUPED_CODE = re.compile(r"(?=.*\d)(?=.*[a-z])[a-z\d]{1,6}(?:[-./ ][a-z\d]{1,6})+")
# This share of a column may be rubbish, and says nothing of the rest.
_A_FEW = 0.1
# A longer number may be a phone's, whose last digits stay when it is dialled from elsewhere.
_MAX_CODE_LENGTH, _LOCAL_DIGITS = 9, 8
# Dates of birth lie further than this before those of orders.
_MAX_YEARS_APART = 15
# One system may spell out what another abbreviates: so many times as long, and as many more
# characters. Their shares of digits still differ by less than the second figure.
_TIMES_AS_LONG, _MAX_DIGITS_APART = 5, 0.4
# Runs of so many characters mostly survive a typing error or an abbreviation.
_RUN = 3
_OF_AMOUNTS = (None, "age", "latitude", "longitude")


@dataclass(eq=False)
class OwnColumn:
    """`values` has a text or None for each sampled row of the source, in a random order.

    With `holds_lists` those texts are JSON.
    """

    source: str
    header: str
    values: pd.Series
    holds_lists: bool = False
    is_id: bool = False
    column: Column = field(init=False)  # as recognised among the columns of its source

    @cached_property
    def texts(self) -> list[str]:
        """For each row, in lower case and without accents. A blank is an empty text."""
        texts = [folded(value).strip().removeprefix("'") if value else "" for value in self.values]
        return [re.sub(r'[][]|"', " ", one).strip() for one in texts] if self.holds_lists else texts

    @cached_property
    def examples(self) -> ColumnValues:
        firsts = [text.split(" , ")[0] for text in self.texts] if self.holds_lists else self.texts
        return ColumnValues(pd.Series([text or None for text in firsts], dtype=object))

    @cached_property
    def is_date(self) -> bool:
        return not self.is_id and self.examples.matching(MOMENT) > MAJORITY

    @cached_property
    def meaning(self) -> str | None:
        """The column's meaning, unless that is only guessed, or it is a serial id or an office's
        phone.
        """
        meaning, examples = self.column.meaning, self.examples
        is_guessed = meaning == "birth_date" and not self.column.named
        is_shared = len(examples.counts) < _MIN_VARIETY * len(examples.text)
        return (
            None if is_guessed or self.is_serial or (meaning in SEVERAL and is_shared) else meaning
        )

    @cached_property
    def words(self) -> list[tuple[str, ...]]:
        """For each row. A date, a country, a long number or an e-mail address is one word."""
        distinct = tuple(set(self.texts))
        texts: Sequence[str | None] = distinct
        if (kind := self.column.kind) in ("country", "tax_id", "account") and not self.holds_lists:
            texts = standard_values(Field(kind, kind), distinct)
        found = dict(zip(distinct, (self._words_of(text or "") for text in texts), strict=True))
        return [found[text] for text in self.texts]

    @cached_property
    def codes(self) -> list[tuple[str, ...]]:
        """For each row, a value such as "LS8 4DS" as one word, if the column holds such codes."""
        is_worded = self.examples.containing("[a-z]{5}") > _A_FEW
        if is_worded or self.meaning not in (None, "postal_code", "personal_id"):
            return [()] * len(self.texts)
        return [
            ("".join(_WORD.findall(text)).lstrip("0"),) if _GROUPED_CODE.fullmatch(text) else ()
            for text in self.texts
        ]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(word for words in (*self.words, *self.codes) for word in words)

    @cached_property
    def amounts(self) -> np.ndarray | None:
        """For each row a number or NaN, if the column holds numbers with no other meaning."""
        if self.is_id or self.is_date or self.meaning not in _OF_AMOUNTS:
            return None
        readings = list(map(read_number, self.examples.text[:ROWS_TO_JUDGE]))
        for mark in range(2):  # The decimal point, then the comma.
            if sum(not one[mark] for one in readings) < _A_FEW * len(readings):
                return np.array([read_number(text)[mark] or "nan" for text in self.texts], float)
        return None

    @cached_property
    def size(self) -> float:
        """The mean number of pieces in a value that is filled."""
        sizes = [len(self.pieces(row)) for row in range(min(len(self.texts), ROWS_TO_JUDGE))]
        return sum(sizes) / (sum(map(bool, sizes)) or 1)

    @property
    def title(self) -> str:
        """The header's letters and digits. One that only counts, as `col_3` does, gives none."""
        title = re.sub(r"[\W_]", "", folded(self.header))
        return "" if _COUNTING_HEADER.fullmatch(title) else title

    @property
    def is_serial(self) -> bool:
        """Whether it is an id that its system gave out, and so equals another's only by chance."""
        return self.is_id and self.column.kind != "email"

    @property
    def is_one_word(self) -> bool:
        return self.examples.containing(" ") < 1 / 2

    def pieces(self, row: int) -> frozenset[str]:
        """A row's runs of characters; of a date, country or e-mail address, its whole words."""
        if row not in self._pieces:
            words = self.words[row]
            if not self.is_date and self.column.kind not in ("country", "email"):
                words = tuple(
                    one[at : at + _RUN]
                    for one in words
                    for at in range(max(len(one) - _RUN, 0) + 1)
                )
            self._pieces[row] = frozenset(words)
        return self._pieces[row]

    @cached_property
    def shape(self) -> tuple[float, float]:
        """The mean length of a value, and the share of its characters that are digits."""
        length = self.examples.mean_length
        return length, self.examples.text.str.count(r"\d").mean() / length

    @cached_property
    def _pieces(self) -> dict[int, frozenset[str]]:
        return {}

    def _words_of(self, text: str) -> tuple[str, ...]:
        if self.column.kind == "email":
            return tuple(_EMAIL.findall(text))
        if self.column.kind == "country":
            return (f"country {text}",) if text else ()
        if self.is_date:
            return _date_words(text)
        if _ONLY_A_NUMBER.fullmatch(text):
            text = re.sub(r"\D", "", text)
            text = text[-_LOCAL_DIGITS:] if len(text) > _MAX_CODE_LENGTH else text
        words = _WORD.findall(_BETWEEN_DIGITS.sub("", text))
        return tuple(word.lstrip("0") or "0" for word in words)


@dataclass(frozen=True)
class SourceSample:
    """`columns` may be mapped. `others` are the source's further headers."""

    id: str
    records: int
    columns: Sequence[OwnColumn]
    others: Sequence[str] = ()

    def __post_init__(self) -> None:
        found = recognise({one.header: one.examples for one in self.columns}, {})
        for one in self.columns:
            one.column = found[one.header]

    @property
    def headers(self) -> set[str]:
        """All of them, as `name_key` gives them."""
        return set(map(name_key, [self.id, *(one.header for one in self.columns), *self.others]))


def _date_words(text: str) -> tuple[str, ...]:
    """The same word whichever of the day and the month is written first."""
    if not (date := next(filter(None, read_date(text)), None)):
        return ()
    year, *rest = date.split("-")
    return ("-".join([year, *sorted(rest)]),)


def _middle_year(dates: OwnColumn) -> float:
    return pd.Series(
        [int(word.partition("-")[0]) for words in dates.words for word in words]
    ).median()


def are_alike(one: OwnColumn, other: OwnColumn) -> bool:
    """Whether nothing in the look of two columns' values says that they hold different things."""
    if one.is_date or other.is_date:
        are_dates = one.is_date and other.is_date
        return are_dates and abs(_middle_year(one) - _middle_year(other)) <= _MAX_YEARS_APART
    kinds = {one.column.kind, other.column.kind}
    if "email" in kinds or kinds == {"country"}:
        return bool(one.examples.containing("@")) == bool(other.examples.containing("@"))
    (length, digits), (other_length, other_digits) = one.shape, other.shape
    is_as_long = max(length, other_length) < _TIMES_AS_LONG * (min(length, other_length) + 1)
    return is_as_long and abs(digits - other_digits) < _MAX_DIGITS_APART
