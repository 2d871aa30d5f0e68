"""What a column holds, judged from its values, with its header as a hint.

Every kind needs a sign of its own. A column that shows none is text.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from matching.fields.standardizers import FIELD_TYPES
from matching.fields.values import Field, standard_values
from matching.learning.column_values import UNSPACED, ColumnValues, listed
from matching.learning.headers import header_hints
from matching.learning.vocabulary import LEGAL_FORM, STREET_WORD

# Real columns hold some rubbish, so a shape has to fit only most values.
MOST = 0.6
# The lists of words are short, so finding one of them in this share of the values says much.
MANY = 0.25
# A stricter share, for signs that other kinds of column often show too.
_ALL_BUT_A_FEW = 0.8
# A column that tells less, as one of about twenty even values does, only sorts records into groups.
CATEGORY_BITS = 4.5
# A village has few names, and so has Korea; but even there they tell more than this.
_NAME_BITS = 2.5
# An address, a street line or a name has at most so many words, on average.
_ADDRESS_WORDS, _STREET_WORDS, _NAME_WORDS = 14, 5.5, 4.5
# A place or a trade is a word or two, and its errors are those of typing. Longer text is reworded.
_WORD_LENGTH = 20
# Dates of birth spread over more years than those of orders or sign-ups, even without this
# share of outliers at either end.
_YEARS_OF_BIRTHS, _OUTLIERS = 15, 0.05
# Years, ages and days take few values. Among more, a neighbouring number is no likelier an error.
_MOST_COUNTS = 200

MIDNIGHT = r"(?:[ t]00:00(?::00)?(?:\.0+)?z?)?"
DATE = (
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    r"|(?:1[6-9]|20)\d\d(?:0\d|1[0-2])[0-3]\d"
    r"|\d\d?[- .]+[a-z]{3,9}[- ,.]+\d{4}|[a-z]{3,9}[ .]+\d\d?,? \d{4})"
)
_PHONE = r"\+?(?:[-(). /]*\d){7,15}(?: ?(?:x|ext\.?) ?\d+)?"
_DIALLED = r"[+(].*|(?=.*\d[-. /]\d)(?:\D*\d){10,11}"
# A whole number that ends in ".0" is as likely a code that went through a spreadsheet.
_FRACTION = r"[-+]?[$€£¥]? ?\d+(?:[,. ]\d{3})*(?!\.0$)(?:[.,]\d\d?|\.\d{4,}) ?[$€£¥%]?"
_NUMERIC = r"[-+$€£¥%\d,. e]+"
_COUNT = r"[1-9]\d{0,3}(?:\.0)?"
_LETTER = r"[^\W\d_]"
_LETTERS = rf"(?:{_LETTER}[-'.]*)+"
_HOUSE = r"\d{1,5} ?[a-z]?"
_NUMBERED_STREET = rf"{_HOUSE},?(?: {_LETTERS}){{1,4}}|(?:{_LETTERS},? ){{1,4}}{_HOUSE}"
# A one-line address goes on, after a comma or with a postal code, beyond its street.
_WITH_PLACE = r"\d.*,.*\w{4}.*,|\d.*\D\d{4,5}\b|\d.*\b\d[a-z]{2}$"
_CODE = rf"(?=.*\d)(?!.*{_LETTER}{{4}}).{{1,30}}|[a-z]*\d[-a-z\d]*"
_NAME = rf"{_LETTERS}(?:,? (?:& )?{_LETTERS}){{0,4}}"
# As in "Lee, Ann M". Unlike a town and its state, it ends in a real word.
FAMILY_NAME_FIRST = r"^[^\d,]+, ?[^\W\d_]{3}[^\d,]*$"
_IBAN = r"[a-z]{2} ?\d\d(?: ?[a-z\d]){11,30}"
_VAT_NUMBER = r"(?:atu|be|che|de|dk|es|fr|gb|it|nl|pl|pt|se)[- ]?[a-z]?(?:[-. ]?\d){8,12}(?:b\d\d)?"
_SSN = r"\d{3}-\d\d-\d{4}"
_POSTCODE = r"[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{5}-\d{4}|\d{4} [a-z]{2}"
_ID = r"(?=(?:.*\d){4}).{4,40}"

PERSON_NAMES = ("given_name", "middle_name", "surname", "name")
_OF_A_PERSON = (*PERSON_NAMES, "birth_date", "birth_year", "age", "gender", "personal_id")
_PLACES = ("address", "street", "city", "region", "postal_code", "country")
# The field type of each meaning. Without one, the type follows from the values.
MEANINGS: dict[str, str | None] = {
    **{one: one for one in ("given_name", "surname", "name", "company", "email", "phone")},
    **{one: one for one in ("address", "street", "postal_code", "country")},
    **dict.fromkeys(("personal_id", "tax_id", "account"), "identifier"),
    **dict.fromkeys(("birth_year", "age"), "integer"),
    **dict.fromkeys(("latitude", "longitude"), "decimal"),
    **dict.fromkeys(("middle_name", "house_number", "unit", "city", "region")),
    "birth_date": "date",
    "gender": "category",
}


@dataclass(frozen=True)
class Column:
    """`kind` is a field type, or `category` or `word`, which are short texts.

    `meaning` is one of `MEANINGS`, if the column is known to say that of the record's own subject.
    `named` tells whether the header or the user said so, and not only the values.
    """

    name: str
    kind: str
    declared: bool = False
    meaning: str | None = None
    named: bool = False


def recognise(
    values: Mapping[str, ColumnValues], types: Mapping[str, str], entity: str | None = None
) -> dict[str, Column]:
    """One table's columns, none of them empty. The user's `types` are not questioned."""
    columns = {name: _column(name, own, types.get(name)) for name, own in values.items()}
    if entity in ("product", "other"):
        for name in _meaning(columns, *PERSON_NAMES):
            columns[name] = (
                columns[name] if name in types else Column(name, text_kind(values[name]))
            )
    else:
        _find_names(columns, values)
        _drop_other_party(columns, values, entity)
    if _meaning(columns, *PERSON_NAMES) and not _meaning(columns, "birth_date", "birth_year"):
        for name, one in columns.items():
            is_open = one.kind == "date" and not header_hints(name)
            if is_open and spans_lifetimes(values[name].text):
                return columns | {name: replace(one, meaning="birth_date")}
    return columns


def text_kind(values: ColumnValues) -> str:
    if values.bits < CATEGORY_BITS and values.mean_length < _WORD_LENGTH:
        return "category"
    is_short = values.mean_length < _WORD_LENGTH and values.mean_words < 2
    return "word" if is_short and values.containing(UNSPACED) < MANY else "text"


def spans_lifetimes(dates: pd.Series) -> bool:
    """Whether dates can be those of birth, rather than of an order or a sign-up."""
    years = pd.to_numeric(dates.str.extract(r"((?:1[6-9]|20)\d\d)")[0]).dropna()
    if len(years) < MOST * len(dates):
        short = pd.to_numeric(dates.str.extract(r"(\d\d)$")[0])
        years = (short - pd.Timestamp.now().year - 1) % 100
    return years.quantile(1 - _OUTLIERS) - years.quantile(_OUTLIERS) > _YEARS_OF_BIRTHS


def _column(header: str, values: ColumnValues, declared: str | None) -> Column:
    hints = header_hints(header)
    if declared in MEANINGS or declared == "full_name":
        meaning = declared.removeprefix("full_")
        kind = declared if declared in FIELD_TYPES else MEANINGS[meaning]
        return Column(header, kind or _plain_kind(values), True, meaning, True)
    hinted = next(
        (one for one, (hint, fits) in _HINTED.items() if hint in hints and fits(values)), None
    )
    found = _evident_meaning(values) or hinted or _likely_meaning(values, hints)
    if found == "street" and (
        values.containing(_WITH_PLACE) > MOST or values.mean_words > _STREET_WORDS
    ):
        found, hinted = "address", hinted and "address"
    kind = MEANINGS.get(found or "") or _plain_kind(values)
    # The country of a passport and the town of a birth are not where the subject is.
    is_elsewhere = found in _PLACES and hints & {"birth", "personal_id", "tax_id", "bank_account"}
    if (
        is_elsewhere
        or hints & {"other_party", "no_meaning", "fax"}
        or declared in ("text", "category")
    ):
        found = None
    return Column(header, declared or kind, bool(declared), found, bool(found and found == hinted))


def _is_date(values: ColumnValues) -> bool:
    return values.matching(DATE + MIDNIGHT) > MOST


def _is_id(values: ColumnValues) -> bool:
    is_code = values.matching(_ID) > MOST and values.matching(_FRACTION) < MANY
    return (
        is_code
        and values.tells(CATEGORY_BITS)
        and values.matching(r"\d\d?[-/.]\d\d?[-/.]\d+|\d{4}-\d\d-\d\d.*") < MOST
    )


def _is_worded(values: ColumnValues) -> bool:
    has_words = values.containing(f"{_LETTER}{{2}}|{UNSPACED}") > MOST
    return has_words and values.mean_words < _ADDRESS_WORDS and values.matching(_CODE) < MOST


def _is_name(values: ColumnValues) -> bool:
    return _is_worded(values) and values.tells(_NAME_BITS)


def _is_company(values: ColumnValues) -> bool:
    return values.words.str.join(" ").str.contains(LEGAL_FORM).mean() > MANY


def _is_street(values: ColumnValues) -> bool:
    is_numbered = values.containing(r"\d") > MANY or values.mean_words < _NAME_WORDS
    has_types = is_numbered and values.containing(STREET_WORD.pattern) > MANY
    return _is_name(values) and (has_types or values.matching(_NUMBERED_STREET) > MOST)


def _is_country(values: ColumnValues) -> bool:
    """By the distinct values as well as by all: many states' codes are countries' too."""
    if values.bits > CATEGORY_BITS + 1 or values.matching(r"\d+") > MOST:
        return False
    known = pd.notna(standard_values(Field("country", "country"), tuple(values.counts.index)))
    return min(known.mean(), values.counts[known].sum() / values.counts.sum()) > _ALL_BUT_A_FEW


# For each meaning, its hint and what the values must be like. The first that fits is taken.
_HINTED: dict[str, tuple[str, Callable[[ColumnValues], bool]]] = {
    "email": ("email", lambda values: values.containing("@") > MANY),
    "birth_date": ("birth", lambda v: v.matching(rf"{DATE}(?:[ t].*)?|\d{{6}}|\d{{8}}") > MOST),
    "birth_year": ("birth", lambda values: values.between(1000, 2100) > MOST),
    "age": ("age", lambda values: values.between(0, 120) > MOST),
    "gender": ("gender", lambda values: values.bits < _NAME_BITS),
    "latitude": ("latitude", lambda values: values.between(-90, 90) > _ALL_BUT_A_FEW),
    "longitude": ("longitude", lambda values: values.between(-180, 360) > _ALL_BUT_A_FEW),
    "phone": ("phone", lambda values: values.matching(_PHONE) > MOST),
    **{one: (one, _is_id) for one in ("personal_id", "tax_id")},
    "account": ("bank_account", _is_id),
    "postal_code": ("postal_code", lambda values: values.matching(_CODE) > MOST),
    "house_number": ("house_number", lambda values: values.matching(r"\d.{0,7}") > MOST),
    "unit": ("unit_number", lambda v: v.matching(r".{0,12}\d.{0,6}|.") > MOST),
    "country": ("country", _is_country),
    "city": ("city", _is_worded),
    "region": ("region", lambda values: values.mean_words < _NAME_WORDS),
    "street": ("street", lambda v: _is_street(v) or (_is_name(v) and v.containing(r"\d") > MOST)),
    "middle_name": ("middle_name", lambda values: values.matching(_NAME) > MOST),
    **{one: (one, _is_name) for one in ("given_name", "surname")},
    "name": ("full_name", lambda values: _is_name(values) and not _is_company(values)),
    "company": ("company", _is_name),
}


def _evident_meaning(values: ColumnValues) -> str | None:
    """What the values are, whatever the header says."""
    if values.containing(r"\w@\w") > MOST and values.mean_words < _ADDRESS_WORDS:
        return "email"
    return "account" if values.matching(_IBAN) > MOST and _is_id(values) else None


def _likely_meaning(values: ColumnValues, hints: frozenset[str]) -> str | None:
    if _is_date(values) or values.matching(_FRACTION) > MOST:
        return None
    for meaning, shape in (
        ("personal_id", _SSN),
        ("tax_id", _VAT_NUMBER),
        ("postal_code", _POSTCODE),
    ):
        if values.matching(shape) > MOST:
            return meaning
    if values.matching(_PHONE) > MOST and ("fax" in hints or values.matching(_DIALLED) > MOST):
        return "phone"
    if values.among(listed("genders")) > _ALL_BUT_A_FEW and len(values.counts) > 1:
        return "gender"
    if _is_country(values):
        return "country"
    if values.among(listed("regions")) > _ALL_BUT_A_FEW and values.tells(_NAME_BITS):
        return "region"
    if not _is_worded(values) or not values.tells(CATEGORY_BITS):
        return None
    return "street" if _is_street(values) else "company" if _is_company(values) else None


def _plain_kind(values: ColumnValues) -> str:
    if _is_date(values):
        return "date"
    if values.matching(_FRACTION) > MANY and values.matching(_NUMERIC) > MOST:
        return "decimal"
    if values.matching(_CODE) <= MOST:
        return text_kind(values)
    if values.matching(_COUNT) > MOST and len(values.counts) <= _MOST_COUNTS:
        return "integer"
    return "category" if values.bits < CATEGORY_BITS else "identifier"


def _meaning(columns: Mapping[str, Column], *meanings: str) -> list[str]:
    return [name for name, one in columns.items() if one.meaning in meanings]


def _find_names(columns: dict[str, Column], values: Mapping[str, ColumnValues]) -> None:
    """Finds the people's names that no header names, by comparing all columns that could be."""
    unknown = [
        name
        for name, one in columns.items()
        if one.kind in ("word", "text")
        and not (
            one.meaning
            or one.declared
            or header_hints(name) & {"other_party", "no_meaning", "birth"}
        )
        and _is_like_names(values[name])
    ]

    def known(name: str, end: int = 0) -> float:
        return values[name].given_name_share(end) * values[name].filled

    def take(meaning: str, scores: Mapping[str, float]) -> None:
        best = max(sorted(scores), key=scores.__getitem__, default=None)
        if best and scores[best] > MANY and not _meaning(columns, meaning, "name"):
            columns[best] = Column(best, meaning, meaning=meaning)
            unknown.remove(best)

    def is_called_name(name: str) -> bool:
        return "any_name" in header_hints(name)

    # "Jose Antonio" has a known name at both ends; a whole name has one at either.
    # Whole names that mix "Ann Lee" with "Lee, Ann" have too, but nearly all have several words.
    short = [name for name in unknown if values[name].containing(" ") < _ALL_BUT_A_FEW]
    has_surname = bool(_meaning(columns, "surname"))
    take(
        "given_name",
        {n: min(known(n), known(n, -1)) + has_surname * is_called_name(n) for n in short},
    )
    if _meaning(columns, "given_name"):
        take("surname", {n: _like_surnames(values[n]) + is_called_name(n) for n in unknown})
        return
    whole = [name for name in unknown if values[name].containing(" ") > MOST]
    signs = {name: max(known(name), known(name, -1)) for name in whole}
    for name in filter(is_called_name, whole):
        signs[name] = max(signs[name], values[name].containing(FAMILY_NAME_FIRST))
    if not _meaning(columns, "company"):
        signs = {name: sign + _has_details(name, columns, values) for name, sign in signs.items()}
    take("name", signs)


def _drop_other_party(
    columns: dict[str, Column], values: Mapping[str, ColumnValues], entity: str | None
) -> None:
    """Where a record names two parties, one is the other's employer or contact."""
    people, firms = _meaning(columns, *PERSON_NAMES), _meaning(columns, "company")
    others = [name for name in people if "contact" in header_hints(name)]
    others = others if len(others) < len(people) else []
    if people and firms:
        person, firm = (max(some, key=lambda n: values[n].filled) for some in (people, firms))
        if values[firm].beside(values[person]) > MOST or values[person].beside(values[firm]) > MOST:
            share = values[firm].filled / values[person].filled
            bits = ColumnValues.joined([values[name] for name in people]).bits
            is_employer = share < _ALL_BUT_A_FEW or values[firm].bits < bits - 1
            is_employer |= bool(_meaning(columns, "birth_date", "personal_id"))
            is_employer = (
                entity in ("person", "household")
                if entity
                else is_employer and share < 1 / _ALL_BUT_A_FEW
            )
            others += firms if is_employer else _meaning(columns, *_OF_A_PERSON)
    for name in others:
        columns[name] = replace(columns[name], meaning=None, named=False)


def _is_like_names(values: ColumnValues) -> bool:
    """A few words of letters, of which the first and the last each take many values."""
    if values.matching(_NAME) <= MOST or values.mean_words > _NAME_WORDS:
        return False
    return all(ColumnValues(values.words.str[end]).bits > CATEGORY_BITS - 1 for end in (0, -1))


def _like_surnames(values: ColumnValues) -> float:
    """Against places, surnames have an even number of words, and some are given names too."""
    evenness = values.words.str.len().value_counts(normalize=True).max()
    known = values.given_name_share(0)
    return values.filled * (evenness + known) if known < MOST else 0


def _has_details(
    name: str, columns: Mapping[str, Column], values: Mapping[str, ColumnValues]
) -> bool:
    """Whether the table has dates of birth, or mailboxes that are named after these words."""
    for other, one in columns.items():
        if one.kind == "date" and spans_lifetimes(values[other].text):
            return True
        if one.kind == "email":
            boxes = values[other].text.str.partition("@")[0]
            rows = zip(*values[name].words.align(boxes, join="inner"), strict=True)
            held = [any(word in box for word in words if len(word) > 2) for words, box in rows]
            if sum(held) > MANY * len(held):
                return True
    return False
