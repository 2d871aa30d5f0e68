"""Phone numbers as digits. Input is folded text."""

import re
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.text import (
    extract,
    map_values,
    matches,
    null_where,
    remove,
    replace,
    undo_spreadsheet,
)

# An extension, and any label after it: "x12 (work)".
_EXTENSION = r"(\d[^\da-z]*(?:[a-z ]+[^\da-z]+)?)(?:x|ext|#|poste|durchwahl|dw)\D*\d{1,6}\D*$"
_NO_NUMBER = r"(?P<it>[^\s\S])"
_PUNCTUATION = (" ", "-", "(", ")", ".", "/")
# With fewer digits, letters are those of a number such as 1-800-FLOWERS and not of a label.
_MIN_DIGITS_WITHOUT_LETTERS = 7


def phone(folded: pa.Array) -> pa.Array:
    """Digits without extension; of country codes only North America's is known to be one."""
    digits = replace(remove(_without_extension(folded), *_PUNCTUATION), r"\D+")
    national = replace(digits, r"^(?:00)?1(\d{10})$|^00([1-9])", r"\1\2")
    return null_where(national, ~matches(national, r"^\d{5,15}$"))


def regional_phone(folded: pa.Array, region: str) -> pa.Array:
    """International digits, reading national numbers as those of `region`.

    Without a known region a national number keeps its digits, unless it is North American.
    """
    usual = _usual_numbers(region)
    if usual is None:
        return replace(phone(folded), r"^([2-9]\d\d[2-9]\d{6})$", r"1\1")
    code, pattern = usual
    bare = _without_extension(folded)
    known = pc.binary_join_element_wise(code, extract(remove(bare, *_PUNCTUATION), pattern), "")
    others = map_values(bare.filter(known.is_null()), lambda text: international(text, region))
    return pc.replace_with_mask(known, known.is_null(), others)


@lru_cache(maxsize=1 << 16)
def international(text: str, region: str) -> str | None:
    import phonenumbers  # Slow to load, and few policies name a region.

    if len(re.findall(r"\d", text)) >= _MIN_DIGITS_WITHOUT_LETTERS:
        text = re.sub("[a-z]+", " ", text)
    try:
        number = phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None
    if not phonenumbers.is_possible_number(number):
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)[1:]


def _without_extension(folded: pa.Array) -> pa.Array:
    return remove(replace(undo_spreadsheet(folded), _EXTENSION, r"\1", needs="x#pd"), "(0)")


@lru_cache(maxsize=256)
def _usual_numbers(region: str) -> tuple[str, str] | None:
    """A region's calling code, and a pattern for the numbers that need no call of the library.

    These are its ordinary fixed and mobile numbers, after the calling code or the national prefix.
    """
    from phonenumbers import PhoneMetadata

    plan = PhoneMetadata.metadata_for_region(region)
    if plan is None:
        return None
    code, prefix = str(plan.country_code), plan.national_prefix or ""
    kinds = [kind for kind in (plan.fixed_line, plan.mobile) if kind]
    lengths = sorted({length for kind in kinds for length in kind.possible_length if length > 7})
    if code == "1":
        return code, r"^(?:\+?1)?(?P<it>[2-9]\d{9})$"
    starts = [rf"\+{code}"]
    if prefix == "0" and (plan.international_prefix or "").startswith("00"):
        starts.append("0")
    # Plans with carrier codes or rewritten prefixes are left to the library.
    is_plain = (plan.national_prefix_for_parsing or "").partition("|")[0] == prefix in ("", "0")
    if not (is_plain and lengths):
        return code, _NO_NUMBER
    digits = "|".join(rf"[1-9]\d{{{length - 1}}}" for length in lengths)
    return code, rf"^(?:{'|'.join(starts)})(?P<it>{digits})$"
