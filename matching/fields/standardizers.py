"""The field types: how each turns text into a standard value, and its parts."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from matching.fields import cells, dates_and_numbers, names, phones, placeholders
from matching.fields.addresses import AddressGrammar
from matching.fields.companies import CompanyGrammar
from matching.fields.coordinates import coordinates
from matching.fields.grammar import Grammar
from matching.fields.streets import StreetGrammar
from matching.fields.text import (
    fold_text,
    map_values,
    matches,
    may_hold,
    not_word,
    null_where,
    replace,
    undo_spreadsheet,
    words,
)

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
    `several` has a pattern for the cells that may hold several values, and what takes them apart.
    `with_country` gives a number that may be written without its country, as "de 123" or "123".
    """

    placeholders: str
    standardize: Step | None = None
    read: Callable[[str], dates_and_numbers.Readings] | None = None
    grammar: type[Grammar] | None = None
    parts: tuple[str, ...] = ()
    shortcut: Step | None = None
    listed_placeholders: str | None = None
    several: tuple[str, Callable[[str], list[str]]] | None = None
    with_country: Step | None = None


def _code(folded: pa.Array) -> pa.Array:
    return replace(undo_spreadsheet(folded), not_word(folded))


def _text(folded: pa.Array) -> pa.Array:
    return words(replace(folded, "&", " and "))


def _email(folded: pa.Array) -> pa.Array:
    """The address in "Ann <ann@example.org>," or in "ann@example.org (work)"."""
    bare = replace(folded, r"^.*<|^(?:mailto|smtp):|^[\"'(\[ ]+|(?:\([^@(]*\)|[>\"')\].,; ])+$")
    bare = replace(bare, r"^([^+@]+)\+[^@]*@", r"\1@", needs="+")
    if may_hold(bare, "xn--") and (encoded := matches(bare, r"[@.]xn--")).any():
        bare = pc.replace_with_mask(bare, encoded, map_values(bare.filter(encoded), _from_punycode))
    return null_where(bare, ~matches(bare, r"^[^@\s]+@[^@\s]+\.[^@\s]+$"))


def _from_punycode(address: str) -> str:
    mailbox, _, domain = address.rpartition("@")
    try:
        labels = (
            one[4:].encode().decode("punycode") if one[:4] == "xn--" else one
            for one in domain.split(".")
        )
        return f"{mailbox}@{fold_text('.'.join(labels)).encode().decode()}"
    except UnicodeError:
        return address


def _tax_id(folded: pa.Array) -> pa.Array:
    """Without a label. Austria's U and Switzerland's E belong to the prefix, and EL is Greece."""
    code = _code(
        replace(folded, r"^(?:vat|ust|tva|btw|nif|cif|ein)[a-z .-]*:|^vat\b| (?:mwst|tva|iva|mva)$")
    )
    code = replace(
        replace(code, r"^(at)u(\d)|^(ch)e(\d)|^u(\d{8})$", r"\1\2\3\4\5"), r"^el(\d)", r"gr\1"
    )
    return replace(code, r"^([a-z]{2})([a-z]?\d{7}[a-z\d]+)$", r"\1 \2")


def _account(folded: pa.Array) -> pa.Array:
    """An IBAN is a country, two check digits and the national number."""
    return replace(_code(folded), r"^(?:iban)?([a-z]{2})\d\d([a-z\d]{11,30})$", r"\1 \2")


def _national_type(with_country: Step) -> FieldType:
    return FieldType(placeholders.NO_IDENTIFIER, parts=("country",), with_country=with_country)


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
        names.AnyNameGrammar,
        placeholders.NO_NAME,
        (*_PERSON_PARTS, "partner", "kind", "organisation"),
    ),
    "company": _name_type(CompanyGrammar, placeholders.NO_NAME, ("name", "words", "numbers")),
    "street": _address_type(StreetGrammar, ("number", "name", *_DOOR_PARTS)),
    "address": _address_type(
        AddressGrammar,
        ("number", "street", *_DOOR_PARTS, "city", "region", "postal_code", "country"),
    ),
    "postal_code": FieldType(placeholders.NO_POSTAL_CODE, _code),
    "country": FieldType(placeholders.NO_COUNTRY, undo_spreadsheet),
    "phone": FieldType(
        placeholders.NO_PHONE, phones.phone, several=(cells.MAYBE_PHONES, cells.phones_in)
    ),
    "email": FieldType(
        placeholders.NO_EMAIL, _email, several=(cells.MAYBE_EMAILS, cells.emails_in)
    ),
    "identifier": FieldType(placeholders.NO_IDENTIFIER, _code),
    "tax_id": _national_type(_tax_id),
    "account": _national_type(_account),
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
# What comparisons read of a number that may have a country: both, so that two countries differ.
WITH_COUNTRY = "with_country"
NATIONAL_TYPES = frozenset(name for name, kind in FIELD_TYPES.items() if kind.with_country)
