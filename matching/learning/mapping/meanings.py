"""What a column means, where its values or its header tell. A mapping can do without that."""

import re
from collections.abc import Iterable
from enum import Enum

import pandas as pd

from matching.fields.dates_and_numbers import read_moment
from matching.fields.values import Field, standard_values
from matching.learning.vocabulary import LEGAL_FORM, STREET_WORD, folded, given_names, header_hint


class Meaning(Enum):
    """Each value is the name of a common column with that meaning."""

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


DATES = (Meaning.BIRTH_DATE, Meaning.DATE, Meaning.TIME)
# What one source has in one column, another may have in these.
PARTS = {
    Meaning.NAME: (Meaning.GIVEN_NAME, Meaning.SURNAME),
    Meaning.ADDRESS: (
        Meaning.STREET,
        Meaning.UNIT,
        Meaning.CITY,
        Meaning.REGION,
        Meaning.POSTAL_CODE,
    ),
}
# A record can have several of these, of which any one may be what another source knows.
SEVERAL = (Meaning.PHONE, Meaning.EMAIL)
# Family name first, as in "Lee, Ann M". Unlike a town and its state, it ends in a real word.
FAMILY_NAME_FIRST = r"[^\d,]+, ?[^\W\d_]{3}[^\d,]*"

_HINTED = {
    "given_name": Meaning.GIVEN_NAME,
    "surname": Meaning.SURNAME,
    "full_name": Meaning.NAME,
    "company": Meaning.COMPANY,
    "postal_code": Meaning.POSTAL_CODE,
}
# Against the header in lower case, without accents or separators.
_PLACE_HEADERS = {
    Meaning.UNIT: "(?:addr|address|line|street)2$|^(?:apt|apartment|suite|flat)",
    Meaning.CITY: "city$|town$|^ort$|wohnort|stadt$|ville$|ciudad|plaats$|suburb|locality",
    Meaning.REGION: "state$|province|bundesland|provincia",
    Meaning.STREET: "street|strasse|straat|^rue$|calle|addr|adress|anschrift|direccion",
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


def meaning_of(header: str, texts: pd.Series) -> Meaning | None:
    """`texts` are filled values, in lower case and without accents."""
    hint = header_hint(header)
    squeezed = re.sub(r"[\W_]", "", folded(header))
    is_varied = texts.nunique() > _LEAST_VARIETY * len(texts)
    if texts.str.contains(r"\w@\w").mean() > 0.6:
        return Meaning.EMAIL if is_varied else None
    if meaning := _date_meaning(hint, texts):
        return meaning
    if texts.str.fullmatch(_PHONE).mean() > 0.6 and hint != "postal_code":
        is_phone = hint == "phone" or texts.str.fullmatch(_DIALLED).mean() > 0.5
        return Meaning.PHONE if is_phone and is_varied and "fax" not in squeezed else None
    place = next(
        (meaning for meaning, words in _PLACE_HEADERS.items() if re.search(words, squeezed)), None
    )
    if place is not Meaning.REGION and _are_countries(texts):
        return Meaning.COUNTRY
    return _address_meaning(place, texts) or _HINTED.get(hint or "") or _name_meaning(texts)


def country_codes(texts: Iterable[str]) -> dict[str, str | None]:
    distinct = tuple(set(texts))
    return dict(zip(distinct, standard_values(Field("country", "country"), distinct), strict=True))


def _are_countries(texts: pd.Series) -> bool:
    # The first test spares most columns the loading of the countries' names.
    if texts.value_counts().head(_USUAL_COUNTRIES).sum() < 0.8 * len(texts):
        return False
    return texts.map(country_codes(texts)).notna().mean() > 0.9


def _date_meaning(hint: str | None, texts: pd.Series) -> Meaning | None:
    if texts.str.contains(r"\d\d").mean() < 0.7 or texts.str.len().median() > _LONGEST_DATE:
        return None
    moments = [next(filter(None, read_moment(text)), "") for text in texts]
    dates = [moment for moment in moments if re.match(r"(?:1[6-9]|2[01])\d\d-", moment)]
    if len(dates) < 0.7 * len(texts):
        return None
    if hint == "birth":
        return Meaning.BIRTH_DATE
    return Meaning.TIME if sum("T" in date for date in dates) > len(dates) / 2 else Meaning.DATE


def _address_meaning(hinted: Meaning | None, texts: pd.Series) -> Meaning | None:
    words = texts.str.split().str.len().mean()
    is_numbered = texts.str.contains(r"\d").mean() > 0.5 and 1.5 < words < 14
    if is_numbered and (hinted is Meaning.STREET or texts.str.contains(STREET_WORD).mean() > 0.4):
        return Meaning.STREET if words <= _MOST_WORDS_OF_A_STREET else Meaning.ADDRESS
    return None if hinted is Meaning.STREET else hinted


def _name_meaning(texts: pd.Series) -> Meaning | None:
    if texts.str.contains(r"\d").mean() > 0.2:
        return None
    if texts.str.replace(".", "").str.contains(LEGAL_FORM).mean() > 0.3:
        return Meaning.COMPANY
    words = texts.str.findall(r"\w+")
    length = words.str.len().mean()
    named = words.map(lambda own: not given_names().isdisjoint(own)).mean()
    if length < 1.7:
        return Meaning.GIVEN_NAME if named > 0.4 and texts.nunique() > len(texts) ** 0.5 else None
    is_turned = texts.str.fullmatch(FAMILY_NAME_FIRST).mean() > 0.6
    return Meaning.NAME if length < 4.5 and (named > 0.4 or is_turned) else None
