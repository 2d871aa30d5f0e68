"""What a column means, where its values or its header tell. A mapping can do without that."""

import re
from collections.abc import Iterable
from enum import Enum

import pandas as pd

from matching.fields.dates_and_numbers import read_moment
from matching.fields.values import Field, standard_values
from matching.learning.column_values import folded, given_names
from matching.learning.vocabulary import LEGAL_FORM, STREET_WORD, header_hint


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
# So many countries hold at least this share of a table's records.
_USUAL_COUNTRIES, _USUAL_SHARE = 60, 0.8
_LONGEST_DATE = len("2000-01-01 00:00:00.000000000 +00:00")
# A street line has a number, a name and a kind of street; more words bring a town.
_MOST_WORDS_OF_A_STREET = 4.8
# On average, an address has words between these; a given name under the first of the next two,
# and a whole name under the second.
_FEWEST_ADDRESS_WORDS, _MOST_ADDRESS_WORDS = 1.5, 14
_GIVEN_NAME_WORDS, _NAME_WORDS = 1.7, 4.5
# Real columns hold some rubbish, so a shape has to fit only so many of the values. Numbers can
# pass for dates, and states for countries, so those must fit more.
_HALF, _MOST, _MOST_DATES, _MOST_COUNTRIES = 0.5, 0.6, 0.7, 0.9
# The lists of given names, street words and legal forms are short, so these shares say much.
_LISTED_WORDS, _LEGAL_FORMS = 0.4, 0.3
# Few names hold a digit.
_NAMES_WITH_DIGITS = 0.2


def meaning_of(header: str, texts: pd.Series) -> Meaning | None:
    """`texts` are filled values, in lower case and without accents."""
    hint = header_hint(header)
    squeezed = re.sub(r"[\W_]", "", folded(header))
    is_varied = texts.nunique() > _LEAST_VARIETY * len(texts)
    if texts.str.contains(r"\w@\w").mean() > _MOST:
        return Meaning.EMAIL if is_varied else None
    if meaning := _date_meaning(hint, texts):
        return meaning
    if texts.str.fullmatch(_PHONE).mean() > _MOST and hint != "postal_code":
        is_phone = hint == "phone" or texts.str.fullmatch(_DIALLED).mean() > _HALF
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
    if texts.value_counts().head(_USUAL_COUNTRIES).sum() < _USUAL_SHARE * len(texts):
        return False
    return texts.map(country_codes(texts)).notna().mean() > _MOST_COUNTRIES


def _date_meaning(hint: str | None, texts: pd.Series) -> Meaning | None:
    has_digits = texts.str.contains(r"\d\d").mean() >= _MOST_DATES
    if not has_digits or texts.str.len().median() > _LONGEST_DATE:
        return None
    moments = [next(filter(None, read_moment(text)), "") for text in texts]
    dates = [moment for moment in moments if re.match(r"(?:1[6-9]|2[01])\d\d-", moment)]
    if len(dates) < _MOST_DATES * len(texts):
        return None
    if hint == "birth":
        return Meaning.BIRTH_DATE
    return Meaning.TIME if sum("T" in date for date in dates) > len(dates) / 2 else Meaning.DATE


def _address_meaning(hinted: Meaning | None, texts: pd.Series) -> Meaning | None:
    words = texts.str.split().str.len().mean()
    is_numbered = texts.str.contains(r"\d").mean() > _HALF
    has_streets = hinted is Meaning.STREET or texts.str.contains(STREET_WORD).mean() > _LISTED_WORDS
    if is_numbered and has_streets and _FEWEST_ADDRESS_WORDS < words < _MOST_ADDRESS_WORDS:
        return Meaning.STREET if words <= _MOST_WORDS_OF_A_STREET else Meaning.ADDRESS
    return None if hinted is Meaning.STREET else hinted


def _name_meaning(texts: pd.Series) -> Meaning | None:
    if texts.str.contains(r"\d").mean() > _NAMES_WITH_DIGITS:
        return None
    if texts.str.replace(".", "").str.contains(LEGAL_FORM).mean() > _LEGAL_FORMS:
        return Meaning.COMPANY
    words = texts.str.findall(r"\w+")
    length = words.str.len().mean()
    named = words.map(lambda own: not given_names().isdisjoint(own)).mean()
    if length < _GIVEN_NAME_WORDS:
        is_varied = texts.nunique() ** 2 > len(texts)
        return Meaning.GIVEN_NAME if named > _LISTED_WORDS and is_varied else None
    is_turned = texts.str.fullmatch(FAMILY_NAME_FIRST).mean() > _MOST
    is_name = length < _NAME_WORDS and (named > _LISTED_WORDS or is_turned)
    return Meaning.NAME if is_name else None
