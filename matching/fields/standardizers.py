"""The field types: how each turns folded text into a standard value, and its parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from matching.fields import addresses, dates_and_numbers, names
from matching.fields.text import NOT_WORD, replace, undo_spreadsheet, words

Step = Callable[[pa.Array], pa.Array]

_NO_VALUE = (
    r"[^\pL\pN]*|n[/\\]a|n\.a\.|#n/a|\\n|unknown|not (?:known|available|applicable|provided)"
)
# Na, Null and None are real surnames, so not every type loses them.
_NO_CODE = rf"{_NO_VALUE}|na|nan|nat|null|none|nil|x{{2,}}(?:[- ]x+)*"
_NO_NAME = rf"{_NO_VALUE}|null|none"
_ZEROS = r"[^\pL1-9]*"
_ONE_DIGIT = "|".join(rf"\D*(?:{digit}\D*){{7,}}" for digit in range(1, 10))
_NINE_ALIKE = "|".join(rf"(?:{digit}[- ]?){{9,}}" for digit in range(1, 10))
_COUNTING = r"\D*123\D*456\D*7890"
_NO_DATE = rf"{_NO_CODE}|[0\-/.: ]+|(?:9999-?12-?31|0001-?01-?01|12/31/9999|31.12.9999).*"
_NO_EMAIL = r"(?:no|none|na|null|no-?e?mail|no-?reply|unknown)@.*|test@test\..*"


@dataclass(frozen=True)
class FieldType:
    """One of `standardize` and `read` is set; `read` where a spelling can have two meanings.

    `shortcut` gives what `read` would for some values, and null for the rest.
    """

    placeholders: str
    standardize: Step | None = None
    read: Callable[[str], dates_and_numbers.Readings] | None = None
    parts: Mapping[str, Step] = field(default_factory=dict)
    shortcut: Step | None = None


def _code(folded: pa.Array) -> pa.Array:
    return replace(undo_spreadsheet(folded), NOT_WORD)


def _text(folded: pa.Array) -> pa.Array:
    return words(replace(folded, "&", " and "))


def _characters(start: int, stop: int) -> Step:
    return lambda values: pc.utf8_slice_codeunits(values, start, stop)


FIELD_TYPES: dict[str, FieldType] = {
    "text": FieldType(rf"{_NO_VALUE}|null", _text),
    "given_name": FieldType(rf"{_NO_NAME}|fnu|(?:mr|mrs|miss)\.?", names.given_name),
    "surname": FieldType(rf"{_NO_VALUE}|lnu", names.surname),
    "full_name": FieldType(
        _NO_NAME,
        names.full_name,
        parts={"given": names.given_part, "middle": names.middle_part, "family": names.family_part},
    ),
    "company": FieldType(_NO_NAME, names.company, parts={"name": names.company_name_part}),
    "street": FieldType(
        rf"{_NO_CODE}|no address",
        addresses.street,
        parts={
            "number": addresses.number_part,
            "name": addresses.name_part,
            "unit": addresses.unit_part,
        },
    ),
    "postal_code": FieldType(rf"{_NO_CODE}|{_ZEROS}", _code),
    "phone": FieldType(rf"{_NO_CODE}|{_ZEROS}|{_ONE_DIGIT}|{_COUNTING}", addresses.phone),
    "email": FieldType(rf"{_NO_CODE}|{_NO_EMAIL}", addresses.email),
    "identifier": FieldType(rf"{_NO_CODE}|{_ZEROS}|{_NINE_ALIKE}", _code),
    "date": FieldType(
        _NO_DATE,
        read=dates_and_numbers.read_date,
        shortcut=dates_and_numbers.iso_dates,
        parts={"year": _characters(0, 4), "month": _characters(5, 7), "day": _characters(8, 10)},
    ),
    "integer": FieldType(_NO_CODE, read=dates_and_numbers.read_integer),
    "decimal": FieldType(_NO_CODE, read=dates_and_numbers.read_number),
}

# For columns that order golden values without being declared as fields.
ORDERING_TYPES: dict[str, FieldType] = {
    "moment": FieldType(
        _NO_DATE, read=dates_and_numbers.read_moment, shortcut=dates_and_numbers.iso_moments
    ),
    "sortable": FieldType(
        _NO_VALUE, read=dates_and_numbers.read_sortable, shortcut=dates_and_numbers.iso_moments
    ),
}

# The value as it came in, for comparisons to which case or accents matter.
ORIGINAL = "original"
