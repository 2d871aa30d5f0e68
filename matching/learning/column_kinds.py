"""What a column holds, judged from its values, with its header as a hint.

Every kind needs a sign of its own. A column that shows none is text.
"""

from collections.abc import Callable
from dataclasses import dataclass

from matching.fields.headers import header_hints
from matching.fields.standardizers import FIELD_TYPES
from matching.learning.column_values import UNSPACED, ColumnValues, listed

# Real columns hold some rubbish, so a shape has to fit only most values.
MAJORITY = 0.6
# The lists of words are short, so finding one of them in this share of the values says much.
MANY = 0.25
# A stricter share, for signs that other kinds of column often show too.
NEARLY_ALL = 0.8
# A column that tells less, as one of about twenty even values does, only sorts records into groups.
CATEGORY_BITS = 4.5
# A village has few names, and so has Korea; but even there they tell more than this.
_NAME_BITS = 2.5
# An address, a street line or a name has at most so many words, on average.
_ADDRESS_WORDS, _STREET_WORDS, NAME_WORDS = 14, 5.5, 4.5
# A place or a trade is a word or two, and its errors are those of typing. Longer text is reworded.
_WORD_LENGTH = 20
# Years, ages and days take few values. Among more, a neighbouring number is no likelier an error.
_MAX_COUNTS = 200

MIDNIGHT = r"(?:[ t]00:00(?::00)?(?:\.0+)?z?)?"
DATE = (
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    r"|(?:1[6-9]|20)\d\d(?:0\d|1[0-2])[0-3]\d"
    r"|\d\d?[- .]+[a-z]{3,9}[- ,.]+\d\d(?:\d\d)?|[a-z]{3,9}[ .]+\d\d?,? \d{4})"
)
MOMENT = rf"{DATE}(?:[ t]\d\d?:\d\d.*)?"
_PHONE = r"\+?(?:[-(). /]*\d){7,15}(?: ?(?:x|ext\.?) ?\d+)?(?: ?[;,|/].{7,})?"
_DIALLED = r"[+(].*|(?=.*\d[-. /]\d)(?:\D*\d){10,13}"
# A whole number that ends in ".0" is as likely a code that went through a spreadsheet.
_FRACTION = (
    r"(?!.*\..*\.\d{4})[-+]?[$€£¥]? ?\d+(?:[,. ]\d{3})*(?!\.0$)(?:[.,]\d\d?|\.\d{4,}) ?[$€£¥%]?"
)
_COORDINATES = r"(?:point ?)?[(\[]?(?:[-+]?\d{1,3}\.\d+[ °nsew,;]*){2}[)\]]?"
_NUMERIC = r"[-+$€£¥%\d,. e]+"
_COUNT = r"[1-9]\d{0,3}(?:\.0)?"
_LETTER = r"[^\W\d_]"
_LETTERS = rf"(?:{_LETTER}[-'.]*)+"
_HOUSE = r"\d{1,5} ?[a-z]?"
_NUMBERED_STREET = rf"{_HOUSE},?(?: {_LETTERS}){{1,4}}|(?:{_LETTERS},? ){{1,4}}{_HOUSE}"
# A one-line address goes on, after a comma or with a postal code, beyond its street.
_WITH_PLACE = r"\d.*,.*\w{4}.*,|\d.*\D\d{4,5}\b|\d.*\b\d[a-z]{2}$"
_CODE = rf"(?=.*\d)(?!.*{_LETTER}{{4}}).{{1,30}}|[a-z]*\d[-a-z\d]*"
NAME = rf"{_LETTERS}(?:,? (?:& )?{_LETTERS}){{0,4}}"
# As in "Lee, Ann M". Unlike a town and its state, it ends in a real word.
FAMILY_NAME_FIRST = r"[^\d,]+, ?[^\W\d_]{3}[^\d,]*"
_IBAN = r"[a-z]{2} ?\d\d(?: ?[a-z\d]){11,30}"
_SHAPES = {
    "personal_id": r"\d{3}-\d\d-\d{4}",
    "tax_id": r"(?:atu|be|che|de|dk|es|fr|gb|it|nl|pl|pt)[- ]?[a-z]?(?:[-. ]?\d){8,12}(?:b\d\d)?",
    "postal_code": r"[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{5}-\d{4}",
}
_ID = r"(?=(?:.*\d){4}).{4,40}"

_PLACES = ("address", "street", "city", "region", "postal_code", "country")
# The field type of each meaning. Without one, the type follows from the values.
MEANINGS: dict[str, str | None] = {
    **{one: one for one in ("given_name", "surname", "name", "company", "email", "phone")},
    **{one: one for one in ("address", "street", "postal_code", "country", "tax_id", "account")},
    **dict.fromkeys(("birth_year", "birth_month", "birth_day", "age"), "integer"),
    **dict.fromkeys(("latitude", "longitude"), "decimal"),
    **dict.fromkeys(("middle_name", "house_number", "unit", "city", "region")),
    "personal_id": "identifier",
    "birth_date": "date",
    "gender": "category",
}


@dataclass(frozen=True)
class Column:
    """`kind` is a field type, or `category` or `word`, which are short texts.

    `meaning` is one of `MEANINGS`, if the column is known to say that of the record's own subject.
    `named` tells whether the header or the user said so, and not only the values.
    A joined column is made of its `members` by the SQL in `expression`.
    """

    name: str
    kind: str
    declared: bool = False
    meaning: str | None = None
    named: bool = False
    members: tuple["Column", ...] = ()
    expression: str | None = None


def read_column(header: str, values: ColumnValues, declared: str | None = None) -> Column:
    if declared in MEANINGS or declared == "full_name":
        meaning = declared.removeprefix("full_")
        kind = declared if declared in FIELD_TYPES else MEANINGS[meaning]
        return Column(header, kind or _plain_kind(values), True, meaning, True)
    hints = header_hints(header)
    hinted = _hinted_meaning(values, hints | {"personal_id"} if "file_number" in hints else hints)
    found = _evident_meaning(values) or hinted or _likely_meaning(values, hints)
    named = bool(found) and found == hinted
    if found == "street" and (
        values.containing(_WITH_PLACE) > MAJORITY or values.mean_words > _STREET_WORDS
    ):
        found = "address"
    kind = declared or MEANINGS.get(found or "") or _plain_kind(values)
    # The country of a passport and the town of a birth are not where the subject is.
    is_elsewhere = found in _PLACES and hints & {"birth", "personal_id", "tax_id", "bank_account"}
    is_plain = declared in ("text", "category")
    if is_elsewhere or is_plain or hints & {"other_party", "no_meaning", "fax"}:
        return Column(header, kind, bool(declared))
    return Column(header, kind, bool(declared), found, named)


def text_kind(values: ColumnValues) -> str:
    if values.bits < CATEGORY_BITS and values.mean_length < _WORD_LENGTH:
        return "category"
    is_short = values.mean_length < _WORD_LENGTH and values.mean_words < 2
    return "word" if is_short and values.containing(UNSPACED) < MANY else "text"


def _hinted_meaning(values: ColumnValues, hints: frozenset[str]) -> str | None:
    return next(
        (one for one, (hint, fits) in _HINTED.items() if hint in hints and fits(values)), None
    )


def _is_date(values: ColumnValues) -> bool:
    return values.matching(DATE + MIDNIGHT) > MAJORITY


def _is_id(values: ColumnValues) -> bool:
    is_code = values.matching(_ID) > MAJORITY and values.matching(_FRACTION) < MANY
    return (
        is_code and values.tells(CATEGORY_BITS) and values.matching(rf"(?!\d+$){MOMENT}") < MAJORITY
    )


def _is_worded(values: ColumnValues) -> bool:
    has_words = values.containing(f"{_LETTER}{{2}}|{UNSPACED}") > MAJORITY
    return has_words and values.mean_words < _ADDRESS_WORDS and values.matching(_CODE) < MAJORITY


def _is_name(values: ColumnValues) -> bool:
    return _is_worded(values) and values.tells(_NAME_BITS)


def _is_company(values: ColumnValues) -> bool:
    """Many have a legal form."""
    standard = values.standard("company", "name")
    return (standard[0].fillna("") != standard[1].fillna("")).mean() > MANY


def _is_street(values: ColumnValues) -> bool:
    types, endings = listed("street_types").keys(), tuple(listed("street_endings"))
    typed = values.words.map(lambda own: any(one in types or one.endswith(endings) for one in own))
    is_numbered = values.containing(r"\d") > MANY
    # With no numbers, towns and surnames such as Oak Grove and Lane could pass for streets.
    has_types = typed.mean() > (MANY if is_numbered else MAJORITY)
    is_short = values.mean_words < NAME_WORDS
    return _is_name(values) and (
        (has_types and (is_numbered or is_short)) or values.matching(_NUMBERED_STREET) > MAJORITY
    )


def _is_country(values: ColumnValues) -> bool:
    """By the distinct values as well as by all: many states' codes are countries' too."""
    if values.bits > CATEGORY_BITS + 1 or values.matching(r"\d+") > MAJORITY:
        return False
    known = values.standard("country")[0].notna()
    return min(known.mean(), known.groupby(values.text).any().mean()) > NEARLY_ALL


# For each meaning, its hint and what the values must be like. The first that fits is taken.
_HINTED: dict[str, tuple[str, Callable[[ColumnValues], bool]]] = {
    "email": ("email", lambda values: values.containing("@") > MANY),
    "birth_date": ("birth", lambda v: v.matching(rf"{MOMENT}|\d{{6}}|\d{{8}}") > MAJORITY),
    "birth_year": ("birth", lambda values: values.between(1000, 2100) > MAJORITY),
    "age": ("age", lambda values: values.between(0, 120) > MAJORITY),
    "birth_month": ("birth", lambda values: values.between(1, 12) > NEARLY_ALL),
    "birth_day": ("birth", lambda values: values.between(1, 31) > NEARLY_ALL),
    "gender": ("gender", lambda values: values.bits < _NAME_BITS),
    "latitude": ("latitude", lambda values: values.between(-90, 90) > NEARLY_ALL),
    "longitude": ("longitude", lambda values: values.between(-180, 360) > NEARLY_ALL),
    "phone": ("phone", lambda values: values.matching(_PHONE) > MAJORITY),
    **{one: (one, _is_id) for one in ("personal_id", "tax_id")},
    "account": ("bank_account", _is_id),
    "postal_code": ("postal_code", lambda values: values.matching(_CODE) > MAJORITY),
    "house_number": ("house_number", lambda values: values.matching(r"\d.{0,7}") > MAJORITY),
    "unit": ("unit_number", lambda v: v.matching(r".{0,12}\d.{0,6}|.") > MAJORITY),
    "country": ("country", _is_country),
    "city": ("city", _is_worded),
    "region": ("region", lambda values: values.mean_words < NAME_WORDS),
    "street": (
        "street",
        lambda v: _is_street(v) or (_is_name(v) and v.containing(r"\d") > MAJORITY),
    ),
    "middle_name": ("middle_name", lambda values: values.matching(NAME) > MAJORITY),
    **{one: (one, _is_name) for one in ("given_name", "surname")},
    "name": ("full_name", lambda values: _is_name(values) and not _is_company(values)),
    "company": ("company", _is_name),
}


def _evident_meaning(values: ColumnValues) -> str | None:
    """What the values are, whatever the header says."""
    if values.containing(r"\w@\w") > MAJORITY and values.mean_words < _ADDRESS_WORDS:
        return "email"
    return "account" if values.matching(_IBAN) > MAJORITY and _is_id(values) else None


def _likely_meaning(values: ColumnValues, hints: frozenset[str]) -> str | None:
    if _is_date(values) or values.matching(_FRACTION) > MAJORITY:
        return None
    for meaning, shape in _SHAPES.items():
        if values.matching(shape) > MAJORITY:
            return meaning
    if values.matching(_PHONE) > MAJORITY and (
        "fax" in hints or values.matching(_DIALLED) > MAJORITY
    ):
        return "phone"
    if values.among(listed("genders")) > NEARLY_ALL and len(values.counts) > 1:
        return "gender"
    if _is_country(values):
        return "country"
    if values.among(listed("regions")) > NEARLY_ALL and values.tells(_NAME_BITS):
        return "region"
    if not _is_worded(values) or not values.tells(CATEGORY_BITS):
        return None
    return "street" if _is_street(values) else "company" if _is_company(values) else None


def _plain_kind(values: ColumnValues) -> str:
    if _is_date(values):
        return "date"
    if values.matching(_FRACTION) > MANY and values.matching(_NUMERIC) > MAJORITY:
        return "decimal"
    if values.matching(_COORDINATES) > MAJORITY:
        return "coordinates"
    if values.matching(_CODE) <= MAJORITY:
        return text_kind(values)
    if values.matching(_COUNT) > MAJORITY and len(values.counts) <= _MAX_COUNTS:
        return "integer"
    return "category" if values.bits < CATEGORY_BITS else "identifier"
