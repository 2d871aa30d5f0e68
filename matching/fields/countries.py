"""Countries by code or name, and the postal codes that lose a leading zero in a spreadsheet."""

import gettext
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.locales import Locales, knowledge
from matching.fields.text import fold_text, map_values

_SHIPPED_LANGUAGES = ("de", "es", "fr", "nl")
# Read only once a value proves to be in none of the shipped languages.
_FURTHER_LANGUAGES = (
    *("it", "pt", "pt_BR", "pl", "cs", "sk", "hu", "ro", "hr", "sv", "da", "nb_NO", "fi", "tr"),
    *("el", "ru", "uk", "bg", "ar", "he", "hi", "th", "vi", "id", "ja", "ko", "zh_CN", "zh_TW"),
)
# The lengths of numeric postal codes, in the countries where they can start with a zero.
_POSTAL_DIGITS = {
    **dict.fromkeys(("de", "fr", "es", "it", "fi", "mx", "tr", "ua", "pl", "my", "kr"), (5,)),
    **dict.fromkeys(("au", "no", "nz", "za", "dk"), (4,)),
    **dict.fromkeys(("ro", "sg", "cn", "co"), (6,)),
    **dict.fromkeys(("us", "pr", "vi"), (5, 9)),
    "jp": (7,),
    "br": (8,),
}
_MAX_LOST_ZEROS = 2


def country_codes(folded: pa.Array, locales: Locales) -> pa.Array:
    """The two letters of ISO 3166, or null."""

    def code(text: str) -> str | None:
        key = _key(text.zfill(3) if text.isdigit() else text)
        return _codes(locales, _SHIPPED_LANGUAGES).get(key) or (
            _codes(locales, _FURTHER_LANGUAGES).get(key) if key else None
        )

    return map_values(folded, code)


@lru_cache(maxsize=16)
def country_names(
    locales: Locales, languages: tuple[str, ...] = _SHIPPED_LANGUAGES
) -> dict[str, str]:
    """Each name and code of a country, with its two letters."""
    import pycountry  # Slow to load, and many policies have no country.

    catalogues = [
        gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True)
        for language in languages
    ]
    translated: dict[str, str] = {}
    english: dict[str, str] = {}
    for country in pycountry.countries:
        code = country.alpha_2.lower()
        names = [getattr(country, key, country.name) for key in ("common_name", "official_name")]
        names.append(country.name)
        translated |= {one.gettext(name): code for one in catalogues for name in names}
        english |= dict.fromkeys([*names, country.alpha_2, country.alpha_3, country.numeric], code)
    return translated | english | knowledge(locales)["countries"]


def restore_zeros(codes: pa.Array, region: str) -> pa.Array:
    """5055 is 05055 in the United States, and stays 5055 in Australia."""
    for digits in _POSTAL_DIGITS.get(region.lower(), ()):
        is_short = pc.match_substring_regex(
            codes, f"^[0-9]{{{digits - _MAX_LOST_ZEROS},{digits}}}$"
        )
        codes = pc.if_else(is_short, pc.utf8_lpad(codes, digits, "0"), codes)
    return codes


@lru_cache(maxsize=16)
def _codes(locales: Locales, languages: tuple[str, ...]) -> dict[str, str]:
    names = country_names(locales, languages)
    return {_key(fold_text(name)): code.lower() for name, code in names.items()}


def _key(folded: str) -> str:
    return "".join(filter(str.isalnum, folded.replace("&", "and").removeprefix("the ")))
