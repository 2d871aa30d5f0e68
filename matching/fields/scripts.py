"""Other scripts in Latin letters, and letters that have a second spelling."""

import re
import unicodedata
from functools import lru_cache

import pyarrow as pa
from anyascii import anyascii

from matching.fields.locales import Locales, knowledge
from matching.fields.text import map_foreign, strip_accents

_OTHER_SCRIPT = re.compile("[\u0370-\u1cff\u1f00-\u1fff\u3040-\ud7ff]+")
# A family name of one syllable and a given name, written without a space.
_EAST_ASIAN_NAME = re.compile("[\u4e00-\u9fff\uac00-\ud7a3]{2,3}")
# Chinese, Japanese and Korean join the legal form to the name.
_JOINED_FORM = re.compile(
    "(株式会社|有限会社|合同会社|股份有限公司|有限责任公司|有限公司|주식회사)"
)
# Where passports differ from the usual table of letters.
_GREEK_PAIRS = {"ου": "ou", "αυ": "av", "ευ": "ev", "γγ": "ng"}
_UKRAINIAN = str.maketrans("гГиИ", "hHyY")
_ONLY_UKRAINIAN = re.compile("[іїєґ]", re.IGNORECASE)
_KOREAN_FAMILIES = {
    "김": "kim",
    "이": "lee",
    "박": "park",
    "최": "choi",
    "정": "jung",
    "강": "kang",
}


def transliterate(texts: pa.Array) -> pa.Array:
    return map_foreign(texts, romanize)


@lru_cache(maxsize=1 << 16)
def romanize(text: str) -> str:
    """Latin letters stay as they are, with their accents."""
    parted = part_legal_forms(unicodedata.normalize("NFC", text))
    if _ONLY_UKRAINIAN.search(parted):
        parted = parted.translate(_UKRAINIAN)
    return _OTHER_SCRIPT.sub(lambda run: _in_latin(run[0]), parted).strip()


def part_legal_forms(text: str) -> str:
    return text if text.isascii() else _JOINED_FORM.sub(r" \1 ", text)


def spell_out(texts: pa.Array, locales: Locales) -> pa.Array:
    """Müller as Mueller."""
    letters = {
        ord(case(letter)): case(spelling)
        for letter, spelling in knowledge(locales)["letters"].items()
        for case in (str.lower, str.title)
        if len(case(letter)) == 1
    }
    return map_foreign(texts, lambda text: unicodedata.normalize("NFC", text).translate(letters))


def _in_latin(run: str) -> str:
    if _EAST_ASIAN_NAME.fullmatch(run):
        return f"{_KOREAN_FAMILIES.get(run[0]) or anyascii(run[0])} {anyascii(run[1:])}".lower()
    run = strip_accents(run.lower())
    for pair, latin in _GREEK_PAIRS.items():
        run = run.replace(pair, latin)
    return anyascii(run).lower()
