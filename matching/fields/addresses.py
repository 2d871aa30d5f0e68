"""What is known about streets, phone numbers and e-mail addresses. Input is folded text."""

import re
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.text import (
    extract,
    map_values,
    map_words,
    null_where,
    replace,
    undo_spreadsheet,
    words,
)

_SHORT_FORMS = {
    "st": "street str saint",
    "ave": "avenue av avn",
    "rd": "road",
    "dr": "drive drv",
    "ln": "lane",
    "blvd": "boulevard boul bd",
    "ct": "court crt",
    "cir": "circle circ",
    "pl": "place",
    "ter": "terrace terr tce",
    "pkwy": "parkway pky",
    "hwy": "highway",
    "sq": "square",
    "trl": "trail",
    "cres": "crescent",
    "cl": "close",
    "aly": "alley",
    "plz": "plaza",
    "hts": "heights",
    "mt": "mount",
    "ft": "fort",
    "n": "north",
    "s": "south",
    "e": "east",
    "w": "west",
    "ne": "northeast",
    "nw": "northwest",
    "se": "southeast",
    "sw": "southwest",
    "1st": "first",
    "2nd": "second",
    "3rd": "third",
    "4th": "fourth",
    "5th": "fifth",
    "unit": "apartment apt suite ste",
}
_STREET_WORDS = {long: short for short, forms in _SHORT_FORMS.items() for long in forms.split()}
_UNIT = r"(?:^| )unit (?P<it>\S+)"
_NUMBER = r"\d+[a-z]?"


def street(folded: pa.Array) -> pa.Array:
    plain = map_words(words(replace(folded, "#", " unit ")), _street_word)
    one_unit = replace(plain, r"\b(?:unit(?: unit| no)+ |flat (\d))", r"unit \1")
    one_unit = replace(one_unit, r"\b(unit \d+) ([a-z])$", r"\1\2")
    return replace(one_unit, r"\b(?:p o|post office) box\b", "po box")


def number_part(address: pa.Array) -> pa.Array:
    bare = _without_unit(address)
    leading = extract(bare, rf"^(?P<it>{_NUMBER})(?: |$)")
    return pc.coalesce(leading, extract(bare, rf" (?P<it>{_NUMBER})$"))


def name_part(address: pa.Array) -> pa.Array:
    bare = _without_unit(address)
    after_number = extract(bare, rf"^{_NUMBER}(?: |$)(?P<it>.*)")
    return pc.coalesce(after_number, replace(bare, rf" {_NUMBER}$"))


def unit_part(address: pa.Array) -> pa.Array:
    return extract(address, _UNIT)


def phone(folded: pa.Array) -> pa.Array:
    """Digits without extension; of country codes only North America's is known to be one."""
    bare = replace(undo_spreadsheet(folded), r"(?:x|ext|#)\D*\d{1,6}\s*$|\(0\)")
    digits = replace(bare, r"\D+")
    national = replace(digits, r"^(?:00)?1(\d{10})$|^00([1-9])", r"\1\2")
    return null_where(national, pc.invert(pc.match_substring_regex(national, r"^\d{5,15}$")))


def regional_phone(folded: pa.Array, region: str) -> pa.Array:
    """International digits, reading national numbers as those of `region`."""
    return map_values(undo_spreadsheet(folded), lambda text: _international(text, region))


def email(folded: pa.Array) -> pa.Array:
    bare = replace(folded, r"^.*<|>\s*$|^mailto:")
    return null_where(
        bare, pc.invert(pc.match_substring_regex(bare, r"^[^@\s]+@[^@\s]+\.[^@\s]+$"))
    )


def _street_word(word: str) -> str:
    return _STREET_WORDS.get(word) or re.sub("strasse$", "str", word)


def _without_unit(address: pa.Array) -> pa.Array:
    return pc.utf8_trim(replace(address, _UNIT), " ")


@lru_cache(maxsize=1 << 16)
def _international(text: str, region: str) -> str | None:
    import phonenumbers  # Slow to load, and few policies name a region.

    try:
        number = phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None
    if not phonenumbers.is_possible_number(number):
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)[1:]
