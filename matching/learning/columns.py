"""What each column holds, judged from its values, with its header as a hint."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from matching.fields.standardizers import FIELD_TYPES
from matching.learning.vocabulary import (
    INSTITUTION,
    LEGAL_FORM,
    STREET_WORD,
    folded,
    given_names,
    header_hint,
)

ROWS_TO_JUDGE = 10_000
MOST_COLUMNS = 20
KINDS = (*FIELD_TYPES, "category")
_UNTYPED = ("category", "word", "text", "identifier")
_DATE = (
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    r"|(?:1[6-9]|20)\d\d(?:0\d|1[0-2])[0-3]\d"
    r"|\d\d?[- .]+[a-z]{3,9}[- ,.]+\d{4}|[a-z]{3,9}[ .]+\d\d?,? \d{4})"
)
_MIDNIGHT = r"(?:[ t]00:00(?::00)?(?:\.0+)?z?)?"
# A whole number that ends in ".0" is as likely a code that went through a spreadsheet.
_FRACTION = r"[-+]?[$€£¥]? ?\d+(?:[,. ]\d{3})*(?!\.0$)(?:[.,]\d\d?|\.\d{4,}) ?[$€£¥%]?"
_WORD = r"[^\W\d_]"


@dataclass(frozen=True)
class Column:
    """`kind` is a field type, or for text one of `category`, `word` and `text`."""

    name: str
    kind: str
    declared: bool = False


@dataclass(frozen=True)
class Survey:
    columns: list[Column]
    left_out: dict[str, str]  # with the reason
    updated_at: str | None


class Values:
    """The filled values of a column, in lower case, and shares of them."""

    def __init__(self, raw: pd.Series) -> None:
        self.raw = raw[raw.notna() & (raw.str.strip() != "")]
        self.filled = len(self.raw) / max(len(raw), 1)
        self.text = self.raw.map(folded).astype(object).str.strip()
        self.counts = self.text.value_counts()

    def matching(self, pattern: str) -> float:
        return self.text.str.fullmatch(pattern).mean()

    def containing(self, pattern: str) -> float:
        return self.text.str.contains(pattern).mean()

    @cached_property
    def words(self) -> pd.Series:
        return self.text.str.replace(r"[.']", "", regex=True).str.findall(r"[^\s!-/:-@\[-`{-~]+")

    @cached_property
    def stems(self) -> pd.Series:
        """Each value's words, cut short so that abbreviations compare equal."""
        return self.words.head(2000).map(lambda words: frozenset(word[:5] for word in words))

    @cached_property
    def mean_words(self) -> float:
        return self.words.str.len().mean()

    @cached_property
    def bits(self) -> float:
        """How surprising it is that two records agree."""
        return -np.log2(np.sum((self.counts / self.counts.sum()) ** 2))

    def foretells(self, other: "Values") -> bool:
        """Whether records that share a common value nearly always agree in the other column."""
        both = pd.concat([self.text, other.text], axis=1, join="inner", keys=["own", "other"])
        together, alone = both.value_counts(), both["own"].value_counts()
        pairs = alone @ (alone - 1)
        return pairs > 10 * len(both) and together @ (together - 1) > 0.85 * pairs

    def is_like_names(self) -> bool:
        """Two to four words of letters, of which the first and the last each take many values."""
        fits = self.matching(rf"(?:{_WORD}[-'.]*)+,?(?: (?:{_WORD}[-'.]*)+){{1,3}}") > 0.85
        fits = fits and self.containing(INSTITUTION.pattern) < 0.1
        return fits and all(Values(self.words.str[end]).bits > 4.5 for end in (0, -1))

    def given_name_share(self, position: int) -> float:
        return self.words.str[position].isin(given_names()).mean()


def survey_columns(
    table: pd.DataFrame, types: Mapping[str, str], entity: str | None = None
) -> Survey:
    """`table` holds text, in random order; `types` are the user's and are not questioned."""
    values = {name: Values(table[name].head(ROWS_TO_JUDGE)) for name in table}
    left_out = {
        name: reason
        for name, column in values.items()
        if (name not in types or not column.filled) and (reason := _why_no_evidence(column))
    }
    kinds = {
        name: _text_kind(column) if types.get(name) == "text" else types.get(name)
        for name, column in values.items()
        if name not in left_out
    }
    columns = [
        Column(name, kind or _kind(name, values[name]), name in types)
        for name, kind in kinds.items()
    ]
    ranked = sorted(
        columns, key=lambda c: (not c.declared, c.kind in _UNTYPED, values[c.name].bits < 4)
    )
    left_out |= {
        column.name: "beyond the most promising columns" for column in ranked[MOST_COLUMNS:]
    }
    left_out |= _derived([c for c in columns if c.name not in left_out], values, types)
    columns = _with_names([c for c in columns if c.name not in left_out], values, types)
    columns = _with_subject(columns, values, entity)
    stamps = [name for name in table if _is_change_time(name, values[name])]
    left_out |= dict.fromkeys(stamps[:1], "the time of the record's last change")
    columns = [column for column in columns if column.name not in left_out]
    return Survey(columns, left_out, next(iter(stamps), None))


def telling_columns(table: pd.DataFrame) -> list[str]:
    """The columns in which equal values are rarest, and so likeliest to mark a duplicate."""
    names = [column.name for column in survey_columns(table, {}).columns]
    bits = {name: Values(table[name].head(ROWS_TO_JUDGE)).bits for name in names}
    return sorted((name for name in names if bits[name] > 6), key=lambda name: -bits[name])[:10]


def field_names(headers: Sequence[str]) -> dict[str, str]:
    """A plain, distinct name for each column's field."""
    names: dict[str, str] = {}
    for number, header in enumerate(headers, 1):
        name = "_".join(re.findall("[a-z0-9]+", folded(header)))
        name = name if name[:1].isalpha() else f"field_{number}"
        while name in names.values():
            name += f"_{number}"
        names[header] = name
    return names


def _why_no_evidence(values: Values) -> str | None:
    if values.filled < 0.005:
        return "empty, or nearly"
    if values.counts.iloc[0] > 0.9 * len(values.text):
        return "nearly always the same value"
    if values.matching(_DATE + r"[ t]\d\d?:\d\d.*") - values.matching(_DATE + _MIDNIGHT) > 0.5:
        return "timestamps"
    if values.matching(_FRACTION) > 0.3 and values.matching(r"[-+$€£¥%\d,. e]+") > 0.9:
        return "amounts or measurements"
    if values.mean_words > 25:
        return "free text"
    return None


def _is_change_time(name: str, values: Values) -> bool:
    return header_hint(name) == "updated_at" and values.matching(r"\d{4}-\d\d-\d\d.*") > 0.99


def _kind(name: str, values: Values) -> str:
    hint = header_hint(name)
    if values.containing(r"\w@\w") > 0.6:
        return "email"
    if values.matching(_DATE + _MIDNIGHT) > 0.7:
        return "date"
    if values.matching(r"\+?(?:[-(). /]*\d){7,15}(?: ?(?:x|ext\.?) ?\d+)?") > 0.7:
        dialled = values.matching(r"[+(].*|(?=.*\d[-. /]\d)(?:\D*\d){10,11}") > 0.5
        if hint == "phone" or (dialled and hint is None):
            return "phone"
    if values.bits < 4.5 and not hint and values.counts.head(30).sum() > 0.9 * len(values.text):
        return "category"
    numbered = values.matching(rf"(?=.*\d)(?=.*(?:^| ){_WORD}{{3}}).* .*") > 0.5
    if values.mean_words < 12 and (numbered or values.containing(STREET_WORD.pattern) > 0.4):
        return "street"
    if values.containing(r"\d") > 0.6 and values.text.str.len().mean() < 25:
        return "postal_code" if hint == "postal_code" else "identifier"
    return _name_kind(hint, values) or _text_kind(values)


def _name_kind(hint: str | None, values: Values) -> str | None:
    if values.words.str.join(" ").str.contains(LEGAL_FORM).mean() > 0.2:
        return "company"
    if values.bits < 3:
        return None
    if hint in ("given_name", "surname", "full_name", "company"):
        return hint
    if (institutions := values.containing(INSTITUTION.pattern)) > 0.1:
        return "company" if institutions > 0.4 and values.bits > 7 else None
    named = max(values.given_name_share(0), values.given_name_share(-1)) > 0.25
    return "full_name" if named and 1.7 < values.mean_words < 4.5 else None


def _text_kind(values: Values) -> str:
    return "word" if values.mean_words < 1.7 and values.text.str.len().mean() < 16 else "text"


def _with_names(
    columns: list[Column], values: Mapping[str, Values], types: Mapping[str, str]
) -> list[Column]:
    """Where no header says so, the word column richest in known given names holds them.

    The surname is the nearest column of many different words, the next one for choice.
    """
    kinds = {column.name: column.kind for column in columns}
    words = [name for name, kind in kinds.items() if kind == "word" and name not in types]
    shares = {name: values[name].given_name_share(0) for name in words}
    signs = {name: shares[name] + _other_signs(name, kinds, values) for name in words}
    if "given_name" not in kinds.values() and signs and max(signs.values()) > 0.25:
        kinds[max(signs, key=signs.__getitem__)] = "given_name"
    order = list(kinds.values())
    if "given_name" in order and "surname" not in order:
        given = order.index("given_name")
        varied = [name for name in words if kinds[name] == "word" and shares[name] < 0.6]
        distance = {name: abs(list(kinds).index(name) - given - 0.25) for name in varied}
        if distance:
            kinds[min(distance, key=distance.__getitem__)] = "surname"
    return [replace(column, kind=kinds[column.name]) for column in columns]


def _with_subject(
    columns: list[Column], values: Mapping[str, Values], entity: str | None
) -> list[Column]:
    """Finds the column of names where neither its header nor its words are known."""
    kinds = {column.kind for column in columns}
    free = [column for column in columns if not column.declared]
    found = []
    if entity == "company" and "company" not in kinds:
        texts = [c for c in free if c.kind in ("text", "word", "full_name")]
        found = [replace(c, kind="company") for c in texts if values[c.name].bits > 5]
    elif not kinds & {"given_name", "full_name", "company"}:
        found = [
            replace(column, kind="full_name")
            for column in free
            if column.kind == "text"
            and values[column.name].is_like_names()
            and (entity or _has_personal_details(values[column.name], columns, values))
        ]
    return [found[0] if found and found[0].name == one.name else one for one in columns]


def _has_personal_details(
    names: Values, columns: list[Column], values: Mapping[str, Values]
) -> bool:
    """A date of birth, or mailboxes that are named after these words."""
    for column in columns:
        texts = values[column.name].text
        if column.kind == "date" and spans_lifetimes(texts):
            return True
        if column.kind == "email":
            words, boxes = names.words.align(texts.str.partition("@")[0], join="inner")
            held = [
                any(w in box for w in own if len(w) > 2)
                for own, box in zip(words, boxes, strict=True)
            ]
            if sum(held) > 0.4 * len(held):
                return True
    return False


def spans_lifetimes(dates: pd.Series) -> bool:
    """Whether dates can be those of birth, rather than of an order or a sign-up."""
    for end in (dates.head(2000).str[:4], dates.head(2000).str[-4:]):
        years = pd.to_numeric(end, errors="coerce")
        if years.between(1000, 2200).mean() > 0.8:
            return years.quantile(0.95) - years.quantile(0.05) > 15
    return True


def _other_signs(name: str, kinds: Mapping[str, str], values: Mapping[str, Values]) -> float:
    """Given names in any language stand beside a surname, and foretell a column of two values."""
    at = list(kinds).index(name)
    beside = [kind for place, kind in enumerate(kinds.values()) if abs(place - at) == 1]
    binary = [other for other in values.values() if other.filled and 0.5 < other.bits < 1.3]
    foretells = any(values[name].foretells(other) for other in binary)
    return 0.15 * bool({"word", "surname"} & set(beside)) + 0.2 * foretells


def _derived(
    columns: list[Column], values: Mapping[str, Values], types: Mapping[str, str]
) -> dict[str, str]:
    """Columns that repeat others, and so would count the same evidence twice."""
    stems = {c.name: values[c.name].stems for c in columns if c.kind not in ("email", "date")}
    derived: dict[str, str] = {}
    for name in sorted(stems, key=lambda name: values[name].mean_words)[::-1]:
        others = [other for other in stems if other != name and other not in derived]
        parts = [other for other in others if _share_within(stems[other], stems[name]) > 0.75]
        if name in derived or not parts:
            continue
        together = pd.concat([stems[part] for part in parts]).groupby(level=0).agg(_union)
        if len(parts) > 1 and _share_within(stems[name], together) > 0.6:
            derived[name] = "repeats " + ", ".join(parts)
        else:
            derived |= dict.fromkeys(parts, f"repeats part of {name}")
    return {name: reason for name, reason in derived.items() if name not in types}


def _union(sets: pd.Series) -> frozenset[str]:
    return frozenset().union(*sets)


def _share_within(part: pd.Series, whole: pd.Series) -> float:
    """The mean share of one column's words that the other holds in the same row."""
    part, whole = part.align(whole, join="inner")
    shares = [len(some & more) / len(some) for some, more in zip(part, whole, strict=True) if some]
    return float(np.mean(shares)) if len(shares) >= 10 else 0.0
