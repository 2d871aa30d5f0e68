"""What a column is for, where its values or its header tell. Most columns need no role."""

import re
from collections.abc import Iterable
from enum import Enum

import pandas as pd

from matching.fields.dates_and_numbers import read_moment
from matching.fields.values import Field, standard_values
from matching.learning.vocabulary import LEGAL_FORM, STREET_WORD, folded, given_names, header_hint


class Role(Enum):
    """Each value is the name of a common column with that role."""

    NAME = "name"
    GIVEN_NAME = "first_name"
    SURNAME = "last_name"
    COMPANY = "company"
    ADDRESS = "address"
    STREET = "street"
    UNIT = "unit"
    CITY = "city"
    REGION = "region"
    POSTAL_CODE = "postal_code"
    COUNTRY = "country"
    PHONE = "phone"
    EMAIL = "email"
    BIRTH_DATE = "birth_date"
    DATE = "date"
    TIME = "time"


DATES = (Role.BIRTH_DATE, Role.DATE, Role.TIME)
# What one source has in one column, another may have in these.
PARTS = {
    Role.NAME: (Role.GIVEN_NAME, Role.SURNAME),
    Role.ADDRESS: (Role.STREET, Role.UNIT, Role.CITY, Role.REGION, Role.POSTAL_CODE),
}
# A record can have several of these, of which any one may be what another source knows.
SEVERAL = (Role.PHONE, Role.EMAIL)
# Family name first, as in "Lee, Ann M". Unlike a town and its state, it ends in a real word.
FAMILY_NAME_FIRST = r"[^\d,]+, ?[^\W\d_]{3}[^\d,]*"

_HINTED = {
    "given_name": Role.GIVEN_NAME,
    "surname": Role.SURNAME,
    "full_name": Role.NAME,
    "company": Role.COMPANY,
    "postal_code": Role.POSTAL_CODE,
}
# Against the header in lower case, without accents or separators.
_PLACE_HEADERS = {
    Role.UNIT: "(?:addr|address|line|street)2$|^(?:apt|apartment|suite|flat)",
    Role.CITY: "city$|town$|^ort$|wohnort|stadt$|ville$|ciudad|plaats$|suburb|locality",
    Role.REGION: "state$|province|bundesland|provincia",
    Role.STREET: "street|strasse|straat|^rue$|calle|addr|adress|anschrift|direccion",
}
_PHONE = r"\+?(?:[-(). /]*\d){7,15}(?: ?(?:x|ext\.?) ?\d+)?"
_DIALLED = r"[+(].*|(?=.*\d[-. /]\d)(?:\D*\d){10,13}"
# Fewer different values than this share are an office's or a clerk's, not the record's own.
_LEAST_VARIETY = 0.3
# Most records of a table are of no more countries than this.
_USUAL_COUNTRIES = 60
_LONGEST_DATE = len("2000-01-01 00:00:00.000000000 +00:00")
# A street line has a number, a name and a kind of street; more words bring a town.
_MOST_WORDS_OF_A_STREET = 4.8


def role_of(header: str, texts: pd.Series) -> Role | None:
    """`texts` are filled values, in lower case and without accents."""
    hint = header_hint(header)
    squeezed = re.sub(r"[\W_]", "", folded(header))
    is_varied = texts.nunique() > _LEAST_VARIETY * len(texts)
    if texts.str.contains(r"\w@\w").mean() > 0.6:
        return Role.EMAIL if is_varied else None
    if role := _date_role(hint, texts):
        return role
    if texts.str.fullmatch(_PHONE).mean() > 0.6 and hint != "postal_code":
        is_phone = hint == "phone" or texts.str.fullmatch(_DIALLED).mean() > 0.5
        return Role.PHONE if is_phone and is_varied and "fax" not in squeezed else None
    place = next(
        (role for role, words in _PLACE_HEADERS.items() if re.search(words, squeezed)), None
    )
    if place is not Role.REGION and _are_countries(texts):
        return Role.COUNTRY
    return _address_role(place, texts) or _HINTED.get(hint or "") or _name_role(texts)


def country_codes(texts: Iterable[str]) -> dict[str, str | None]:
    distinct = tuple(set(texts))
    return dict(zip(distinct, standard_values(Field("country", "country"), distinct), strict=True))


def _are_countries(texts: pd.Series) -> bool:
    # The first test spares most columns the loading of the countries' names.
    if texts.value_counts().head(_USUAL_COUNTRIES).sum() < 0.8 * len(texts):
        return False
    return texts.map(country_codes(texts)).notna().mean() > 0.9


def _date_role(hint: str | None, texts: pd.Series) -> Role | None:
    if texts.str.contains(r"\d\d").mean() < 0.7 or texts.str.len().median() > _LONGEST_DATE:
        return None
    moments = [next(filter(None, read_moment(text)), "") for text in texts]
    dates = [moment for moment in moments if re.match(r"(?:1[6-9]|2[01])\d\d-", moment)]
    if len(dates) < 0.7 * len(texts):
        return None
    if hint == "birth":
        return Role.BIRTH_DATE
    return Role.TIME if sum("T" in date for date in dates) > len(dates) / 2 else Role.DATE


def _address_role(hinted: Role | None, texts: pd.Series) -> Role | None:
    words = texts.str.split().str.len().mean()
    is_numbered = texts.str.contains(r"\d").mean() > 0.5 and 1.5 < words < 14
    if is_numbered and (hinted is Role.STREET or texts.str.contains(STREET_WORD).mean() > 0.4):
        return Role.STREET if words <= _MOST_WORDS_OF_A_STREET else Role.ADDRESS
    return None if hinted is Role.STREET else hinted


def _name_role(texts: pd.Series) -> Role | None:
    if texts.str.contains(r"\d").mean() > 0.2:
        return None
    if texts.str.replace(".", "").str.contains(LEGAL_FORM).mean() > 0.3:
        return Role.COMPANY
    words = texts.str.findall(r"\w+")
    length = words.str.len().mean()
    named = words.map(lambda own: not given_names().isdisjoint(own)).mean()
    if length < 1.7:
        return Role.GIVEN_NAME if named > 0.4 and texts.nunique() > len(texts) ** 0.5 else None
    is_turned = texts.str.fullmatch(FAMILY_NAME_FIRST).mean() > 0.6
    return Role.NAME if length < 4.5 and (named > 0.4 or is_turned) else None
