"""Recognises columns by comparing them: which name the subject, and which another party."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from matching.fields.headers import header_hints, header_words
from matching.learning.column_kinds import (
    CATEGORY_BITS,
    FAMILY_NAME_FIRST,
    MAJORITY,
    MANY,
    NAME,
    NAME_WORDS,
    NEARLY_ALL,
    Column,
    read_column,
    text_kind,
)
from matching.learning.column_values import ColumnValues

# Dates of birth spread over more years than those of orders or sign-ups, even without this
# share of outliers at either end.
_YEARS_OF_BIRTHS, _OUTLIERS = 15, 0.05
_NAMES = ("given_name", "middle_name", "surname", "name")
_BIRTHS = ("birth_date", "birth_year")
_DEGREES, _DEGREE = ("latitude", "longitude"), r"[-+]?(?:1[0-7]\d|\d\d?)\.\d{4,}"

Columns = dict[str, Column]
Values = Mapping[str, ColumnValues]


def recognise(values: Values, types: Mapping[str, str], entity: str | None = None) -> Columns:
    """One table's columns, none of them empty. The user's `types` are not questioned."""
    columns = {name: read_column(name, own, types.get(name)) for name, own in values.items()}
    columns |= _unnamed_place(columns, values)
    if entity in ("product", "other"):
        named = set(_meaning(columns, *_NAMES)) - set(types)
        return columns | {name: Column(name, text_kind(values[name])) for name in named}
    _find_names(columns, values)
    for name in _of_other_parties(columns, values, entity):
        columns[name] = replace(columns[name], meaning=None, named=False)
    if _meaning(columns, *_NAMES) and not _meaning(columns, *_BIRTHS):
        for name, one in columns.items():
            if (
                one.kind == "date"
                and not header_hints(name)
                and _spans_lifetimes(values[name].text)
            ):
                return columns | {name: replace(one, meaning="birth_date")}
    return columns


def _unnamed_place(columns: Columns, values: Values) -> Columns:
    """Two neighbouring columns of degrees. The latitude is first, unless it is "x" or too large."""
    fine = {name for name, one in columns.items() if one.kind == "decimal" and not one.declared}
    for pair in pairwise(() if _meaning(columns, *_DEGREES) else columns):
        if all(name in fine and values[name].matching(_DEGREE) > MAJORITY for name in pair):
            is_turned = pair[0].lower() == "x" or values[pair[0]].between(-90, 90) < 1
            halves = zip(pair[::-1] if is_turned else pair, _DEGREES, strict=True)
            return {name: replace(columns[name], meaning=half) for name, half in halves}
    return {}


def _spans_lifetimes(dates: pd.Series) -> bool:
    """Whether dates can be those of birth, rather than of an order or a sign-up."""
    years = pd.to_numeric(dates.str.extract(r"((?:1[6-9]|20)\d\d)")[0]).dropna()
    if len(years) < MAJORITY * len(dates):
        short = pd.to_numeric(dates.str.extract(r"(\d\d)$")[0])
        years = (short - pd.Timestamp.now().year - 1) % 100
    return years.quantile(1 - _OUTLIERS) - years.quantile(_OUTLIERS) > _YEARS_OF_BIRTHS


def _meaning(columns: Columns, *meanings: str) -> list[str]:
    return [name for name, one in columns.items() if one.meaning in meanings]


def _find_names(columns: Columns, values: Values) -> None:
    """Finds the people's names that no header names, by comparing all columns that could be."""
    unknown = [
        name
        for name, one in columns.items()
        if one.kind in ("word", "text") and not (one.meaning or one.declared)
        if not header_hints(name) & {"other_party", "no_meaning", "birth"}
        if _is_like_names(values[name])
    ]
    called = {name: "any_name" in header_hints(name) for name in unknown}

    def known(name: str) -> list[float]:
        return [values[name].given_name_share(end) * values[name].filled for end in (0, -1)]

    def take(meaning: str, scores: Mapping[str, float]) -> None:
        best = max(sorted(scores), key=scores.__getitem__, default=None)
        if best and scores[best] > MANY and not _meaning(columns, meaning, "name"):
            columns[best] = Column(best, meaning, meaning=meaning)
            unknown.remove(best)

    # "Jose Antonio" has a known name at both ends; a whole name has one at either.
    # Whole names that mix "Ann Lee" with "Lee, Ann" have too, but nearly all have several words.
    short = [name for name in unknown if values[name].containing(" ") < NEARLY_ALL]
    has_surname = bool(_meaning(columns, "surname"))
    take("given_name", {name: min(known(name)) + has_surname * called[name] for name in short})
    if has_parts := bool(_meaning(columns, "given_name")):
        take("surname", {name: _like_surnames(values[name]) + called[name] for name in unknown})
    signs = {}
    for name in (name for name in unknown if values[name].containing(" ") > MAJORITY):
        # Beside a name's parts, a whole name is somebody else's unless it is called just that.
        if not has_parts or (called[name] and len(header_words(name)) == 1):
            turned = called[name] * values[name].matching(FAMILY_NAME_FIRST)
            is_personal = not _meaning(columns, "company") and _has_details(name, columns, values)
            signs[name] = max(turned, *known(name)) + is_personal
    take("name", signs)


def _of_other_parties(columns: Columns, values: Values, entity: str | None) -> list[str]:
    """Where a record names two parties, one is the other's employer or contact."""
    people, firms = _meaning(columns, *_NAMES), _meaning(columns, "company")
    contacts = [name for name in columns if "contact" in header_hints(name)]
    others = contacts if 0 < len(set(people) & set(contacts)) < len(people) else []
    if not (people and firms):
        return others
    person, firm = (
        max(map(values.__getitem__, some), key=lambda one: one.filled) for some in (people, firms)
    )
    if max(firm.beside(person), person.beside(firm)) < MAJORITY:
        return others  # Some records are of people, and some of companies.
    # An employer is more often blank than a name, or many people share one.
    is_shared = firm.bits < ColumnValues.joined([values[name] for name in people]).bits - 1
    is_personal = is_shared or bool(_meaning(columns, *_BIRTHS, "personal_id"))
    share = firm.filled / person.filled
    is_employer = share < NEARLY_ALL or (is_personal and share < 1 / NEARLY_ALL)
    if entity != "company" if entity else is_employer:
        return others + firms
    return contacts + _meaning(columns, *_NAMES, *_BIRTHS, "age", "gender", "personal_id")


def _is_like_names(values: ColumnValues) -> bool:
    """A few words of letters, of which the first and the last each take many values."""
    if values.matching(NAME) <= MAJORITY or values.mean_words > NAME_WORDS:
        return False
    return all(ColumnValues(values.words.str[end]).bits > CATEGORY_BITS - 1 for end in (0, -1))


def _like_surnames(values: ColumnValues) -> float:
    """Unlike places, surnames mostly have one number of words, and some are given names."""
    evenness = values.words.str.len().value_counts(normalize=True).max()
    known = values.given_name_share(0)
    return values.filled * (evenness + known) if known < MAJORITY else 0


def _has_details(name: str, columns: Columns, values: Values) -> bool:
    """Whether the table has dates of birth, or mailboxes that are named after these words."""
    for other, one in columns.items():
        if one.kind == "date" and _spans_lifetimes(values[other].text):
            return True
        if one.kind == "email":
            boxes = values[other].text.str.partition("@")[0]
            rows = zip(*values[name].words.align(boxes, join="inner"), strict=True)
            held = [any(word in box for word in words if len(word) > 2) for words, box in rows]
            if sum(held) > MANY * len(held):
                return True
    return False
