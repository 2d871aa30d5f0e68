"""What is known about the names of people and companies. Input is folded text."""

import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.text import extract, map_words, replace, words

_TITLES = "mr|mrs|ms|miss|mx|dr|prof|professor|doctor|rev|sir|dame|herr|frau|mme|mlle|sra|srta"
_DEGREES = "phd|ph d|md|m d|dds|esq|cpa|mba"
# Kept in the name, since they are all that tells a son from his father.
_GENERATIONS = "jr|sr|ii|iii|iv"
_SUFFIX = rf"(?:{_GENERATIONS}|{_DEGREES}|m\.d|ph\.d)\.?"
_PARTICLES = "van|von|der|den|de|del|della|di|da|dos|du|la|le|ter|ten|bin|ibn|al|el|st"
_FAMILY = rf"(?:(?:{_PARTICLES}) )*\S+"

_COMPANY_WORDS = {
    "incorporated": "inc",
    "corporation": "corp",
    "company": "co",
    "limited": "ltd",
    "proprietary": "pty",
    "brothers": "bros",
    "international": "intl",
    "manufacturing": "mfg",
    "association": "assn",
    "aktiengesellschaft": "ag",
}
_LEGAL_FORMS = (
    "inc|corp|co|ltd|llc|llp|lp|plc|pty|gmbh|ag|kg|se|sa|sas|sarl|srl|spa|sl|bv|nv|ab|oy|as|kk"
)


def given_name(folded: pa.Array) -> pa.Array:
    return replace(words(folded), f"^(?:(?:{_TITLES}) (?:and )?)+")


def surname(folded: pa.Array) -> pa.Array:
    return replace(_without_honours(folded), "^(mc|o|d) ", r"\1")


def full_name(folded: pa.Array) -> pa.Array:
    """Given names first, also where the input has "family, given"."""
    turned = replace(folded, rf"^([^,]+),(.*?)((?:[\s,]*\b{_SUFFIX})*)$", r"\2 \1 \3")
    return replace(_without_honours(turned), "(^| )mc ", r"\1mc")


def given_part(name: pa.Array) -> pa.Array:
    return extract(_without_generation(name), r"^(?P<it>\S+) ")


def middle_part(name: pa.Array) -> pa.Array:
    return pc.utf8_trim(extract(_without_generation(name), rf"^\S+(?P<it>.*?) {_FAMILY}$"), " ")


def family_part(name: pa.Array) -> pa.Array:
    bare = _without_generation(name)
    return pc.coalesce(extract(bare, rf"^\S+.*? (?P<it>{_FAMILY})$"), bare)


def company(folded: pa.Array) -> pa.Array:
    plain = words(replace(folded, "&", " and "))
    # "N.V." and "I B M" are one word each.
    initials_marked = replace(plain, r"\b([a-z])\b", r"<\1>")
    joined = replace(initials_marked, "> <|[<>]")
    return map_words(replace(joined, "^the | the$"), lambda word: _COMPANY_WORDS.get(word, word))


def company_name_part(name: pa.Array) -> pa.Array:
    """The name without its legal form."""
    return replace(name, f"(?:(?: and)? (?:{_LEGAL_FORMS}))+$")


def _without_honours(folded: pa.Array) -> pa.Array:
    name = replace(given_name(folded), f"(?: (?:{_DEGREES}))+$")
    return replace(replace(name, " junior$", " jr"), r"^(\S+ .+) senior$", r"\1 sr")


def _without_generation(name: pa.Array) -> pa.Array:
    return replace(name, f" (?:{_GENERATIONS})$")
