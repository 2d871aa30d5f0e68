"""The form in which a value is shown to the business, by the type of its field."""

import re
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import value_column
from matching.fields.spec import MEASURED_TYPES, Field
from matching.fields.text import map_values
from matching.fields.values import prepare_field

_PARTICLE = re.compile("and|und|van|von|der|den|de|del|della|di|da|dos|du|la|le|ter|ten|zu|bin|ibn")
_CAPITALS = ("ii", "iii", "iv", "md", "dds", "cpa", "mba")
_HONOUR = r"(?:jr|sr|ii|iii|iv|m\.?d|ph\.?d|dds|esq|cpa|mba)\.?"
_FAMILY_FIRST = re.compile(
    rf"(?P<family>[^,]+), ?(?! |{_HONOUR}$)(?P<given>[^,]+?)(?P<honours>(?:,? {_HONOUR})*)",
    re.IGNORECASE,
)
_STREET_CAPITALS = ("po", "pmb", "rr", "hc", "us", "fm", "ne", "nw", "se", "sw")


def tidied(spec: Field, texts: pa.Array, standard: pa.Array) -> pa.Array:
    """A value that has no standard form stays as it came, but for its spaces."""
    trimmed = pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, r"[\s\p{Z}]+", " "))
    valid = pc.if_else(standard.is_valid(), trimmed, None)
    if spec.type == "name":
        valid = pc.if_else(_is_organisation(spec, valid), None, valid)
    if spec.type == "phone":
        found = pc.binary_join_element_wise("+", standard, "")
    elif spec.type == "country":
        found = pc.ascii_upper(standard)
    elif spec.type == "postal_code":
        found = _with_lost_zeros(pc.utf8_upper(valid), standard)
    elif spec.type in MEASURED_TYPES:
        found = standard
    else:
        found = map_values(valid, _FORMS[spec.type]) if spec.type in _FORMS else valid
    return pc.coalesce(found, trimmed)


def _is_organisation(spec: Field, names: pa.Array) -> pa.Array:
    """Its capitals may be initials, and its comma parts no family name from a given one."""
    kinds = prepare_field(replace(spec, parts=("kind",)), names)[value_column(spec.name, "kind")]
    return pc.equal(kinds, "organisation")


def _with_lost_zeros(codes: pa.Array, standard: pa.Array) -> pa.Array:
    """The standard value has the zeros that a spreadsheet dropped, but no spaces or hyphens."""
    is_bare_number = pc.match_substring_regex(codes, "^[0-9]+$")
    is_padded = pc.equal(pc.utf8_ltrim(codes, "0"), pc.utf8_ltrim(standard, "0"))
    return pc.if_else(pc.and_(is_bare_number, is_padded), standard, codes)


def _name(text: str, is_surname: bool = False) -> str:
    """Mixed case is someone's own spelling, and stays."""
    if not (text.isupper() or text.islower()):
        return text
    words = text.lower().split(" ")
    between = range(0 if is_surname else 1, len(words) - 1)
    return " ".join(
        word if place in between and _PARTICLE.fullmatch(word) else _name_word(word, place)
        for place, word in enumerate(words)
    )


def _name_word(word: str, place: int) -> str:
    return word.upper() if place and word.strip(",.") in _CAPITALS else _capitalized(word)


def _full_name(text: str) -> str:
    if found := _FAMILY_FIRST.fullmatch(text):
        honours = found["honours"].replace(",", "")
        given, family = _name(found["given"]), _name(found["family"] + honours, is_surname=True)
        return f"{given} {family}"
    return _name(text)


def _street(text: str) -> str:
    if not (text.isupper() or text.islower()):
        return text
    return " ".join(map(_street_word, text.lower().split(" ")))


def _street_word(word: str) -> str:
    if re.fullmatch(r"\d+(?:st|nd|rd|th)\W*", word):
        return word
    is_code = word.strip(",.") in _STREET_CAPITALS or any(map(str.isdigit, word))
    return word.upper() if is_code else _capitalized(word)


def _capitalized(word: str) -> str:
    """Also after a hyphen or a one-letter prefix, as in Anne-Marie and O'Brien, but not John's."""
    word = re.sub(r"(?:^\W*|[-./]|(?<!\w\w)['’])\w", lambda found: found[0].title(), word)
    return re.sub(r"\bMc(\w)(?=\w)", lambda found: f"Mc{found[1].upper()}", word)


def _email(text: str) -> str:
    return re.sub(r"^.*<|>$|^mailto:", "", text.lower())


_FORMS: dict[str, Callable[[str], str]] = {
    "given_name": _name,
    "surname": lambda text: _name(text, is_surname=True),
    "full_name": _full_name,
    "name": _full_name,
    "street": _street,
    "email": _email,
}
