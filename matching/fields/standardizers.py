"""The field types: how each turns text into a standard value, and its parts."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from matching.fields import dates_and_numbers, names, phones, placeholders
from matching.fields.addresses import AddressGrammar
from matching.fields.companies import CompanyGrammar
from matching.fields.coordinates import coordinates
from matching.fields.grammar import Grammar
from matching.fields.streets import StreetGrammar
from matching.fields.text import matches, not_word, null_where, replace, undo_spreadsheet, words

Step = Callable[[pa.Array], pa.Array]

DATE_PARTS = {"year": (0, 4), "month": (5, 7), "day": (8, 10)}
_NAME_AND_GENERATION = ("name", "generation")
_PERSON_PARTS = ("given", "middle", "family", "generation", "gender")
_DOOR_PARTS = ("unit", "box", "direction", "house")


@dataclass(frozen=True)
class FieldType:
    """A type has a `grammar` if its words have roles, `read` if a spelling can have two meanings,
    and otherwise `standardize`.

    `shortcut` gives what `read` would for some values, and null for the rest.
    `listed_placeholders` names a section of the locales.
    """

    placeholders: str
    standardize: Step | None = None
    read: Callable[[str], dates_and_numbers.Readings] | None = None
    grammar: type[Grammar] | None = None
    parts: tuple[str, ...] = ()
    shortcut: Step | None = None
    listed_placeholders: str | None = None


def _code(folded: pa.Array) -> pa.Array:
    return replace(undo_spreadsheet(folded), not_word(folded))


def _text(folded: pa.Array) -> pa.Array:
    return words(replace(folded, "&", " and "))


def _email(folded: pa.Array) -> pa.Array:
    """The address in "Ann <ann@example.org>," or in "ann@example.org (work)"."""
    bare = replace(folded, r"^.*<|^(?:mailto|smtp):|^[\"'(\[ ]+|(?:\([^@(]*\)|[>\"')\].,; ])+$")
    return null_where(bare, ~matches(bare, r"^[^@\s]+@[^@\s]+\.[^@\s]+$"))


def _name_type(grammar: type[Grammar], blank: str, parts: tuple[str, ...]) -> FieldType:
    return FieldType(blank, grammar=grammar, parts=parts, listed_placeholders="no_names")


def _address_type(grammar: type[Grammar], parts: tuple[str, ...]) -> FieldType:
    return FieldType(
        placeholders.NO_CODE, grammar=grammar, parts=parts, listed_placeholders="no_addresses"
    )


FIELD_TYPES: dict[str, FieldType] = {
    "text": FieldType(rf"{placeholders.NO_VALUE}|null", _text),
    "given_name": _name_type(
        names.GivenNameGrammar,
        rf"{placeholders.NO_NAME}|fnu|(?:mr|mrs|miss)\.?",
        (*_NAME_AND_GENERATION, "gender"),
    ),
    "surname": _name_type(
        names.SurnameGrammar, rf"{placeholders.NO_VALUE}|lnu", _NAME_AND_GENERATION
    ),
    "full_name": _name_type(names.FullNameGrammar, placeholders.NO_NAME, _PERSON_PARTS),
    "name": _name_type(
        names.AnyNameGrammar, placeholders.NO_NAME, (*_PERSON_PARTS, "partner", "kind")
    ),
    "company": _name_type(CompanyGrammar, placeholders.NO_NAME, ("name", "words", "numbers")),
    "street": _address_type(StreetGrammar, ("number", "name", *_DOOR_PARTS)),
    "address": _address_type(
        AddressGrammar,
        ("number", "street", *_DOOR_PARTS, "city", "region", "postal_code", "country"),
    ),
    "postal_code": FieldType(placeholders.NO_POSTAL_CODE, _code),
    "country": FieldType(placeholders.NO_COUNTRY, undo_spreadsheet),
    "phone": FieldType(placeholders.NO_PHONE, phones.phone),
    "email": FieldType(placeholders.NO_EMAIL, _email),
    "identifier": FieldType(placeholders.NO_IDENTIFIER, _code),
    "date": FieldType(
        placeholders.NO_DATE,
        read=dates_and_numbers.read_date,
        shortcut=dates_and_numbers.iso_dates,
        parts=tuple(DATE_PARTS),
    ),
    "integer": FieldType(placeholders.NO_CODE, read=dates_and_numbers.read_integer),
    "decimal": FieldType(placeholders.NO_CODE, read=dates_and_numbers.read_number),
    "coordinates": FieldType(placeholders.NO_PLACE, coordinates),
}

# For columns that order golden values without being declared as fields.
ORDERING_TYPES: dict[str, FieldType] = {
    "moment": FieldType(
        placeholders.NO_DATE,
        read=dates_and_numbers.read_moment,
        shortcut=dates_and_numbers.iso_moments,
    ),
    "sortable": FieldType(
        placeholders.NO_VALUE,
        read=dates_and_numbers.read_sortable,
        shortcut=dates_and_numbers.iso_moments,
    ),
}

# The value as it came in, for comparisons to which case or accents matter.
ORIGINAL = "original"
