"""What is known about each language: the words in the files of this folder, and in a user's."""

from collections.abc import Iterator
from functools import lru_cache
from importlib import resources
from typing import Any

from ruamel.yaml import YAML, YAMLError

from matching.errors import PolicyError, suggest

# The texts of a policy's own locale files. They travel with a field to wherever it is prepared.
Locales = tuple[str, ...]
# For each section, the standard form of each word or phrase.
Knowledge = dict[str, dict[str, str]]

SECTIONS = (
    *("yes_words", "no_words", "negations", "deaths", "refusals", "undeliverable", "consents"),
    *("mailings", "channels", "stops", "flag_words"),
    *("totals", "activities", "no_totals", "firsts", "lasts"),
    *("letters", "titles", "credentials", "also_names", "generations", "remarks", "remark_starts"),
    *("joiners", "particles", "nicknames", "no_names", "organisation_words", "company_words"),
    *("legal_forms", "leading_forms", "numerals", "number_signs", "fillers", "street_types"),
    *("street_endings", "street_words", "routes", "directions", "ordinals", "number_suffixes"),
    *("units", "floors", "buildings", "unit_names", "boxes", "houses", "no_addresses", "regions"),
    *("zero_regions", "countries", "offices", "male_titles", "female_titles"),
    *(
        "trade_endings",
        "company_remarks",
        "headers",
        "genders",
        "given_names",
        "birth_names",
        "stock_words",
        "newborns",
        "sample_names",
        "spellings",
    ),
    *("colours", "sizes", "wearers", "editions"),
)


@lru_cache(maxsize=16)
def knowledge(locales: Locales = ()) -> Knowledge:
    """All languages at once, since one column holds several. A user's entry beats a shipped one."""
    merged: Knowledge = {section: {} for section in SECTIONS}
    for locale in (*_shipped(), *map(read_locale, locales)):
        for section, entries in locale.items():
            merged[section] |= entries
    return merged


def read_locale(text: str, name: str = "the locale") -> Knowledge:
    try:
        sections = YAML(typ="base").load(text)
    except YAMLError as error:
        raise PolicyError(f'"{name}" is not valid YAML: {" ".join(str(error).split())}') from None
    if not isinstance(sections, dict):
        raise PolicyError(f'"{name}" must hold sections, such as `titles: sig, dott`.')
    for section in sections:
        if section not in SECTIONS:
            raise PolicyError(
                f'"{name}" has the unknown section "{section}". {suggest(section, SECTIONS)}'
            )
    known = {
        section: dict(_entries(content, f'"{section}" in "{name}"'))
        for section, content in sections.items()
    }
    if any(
        len(letter) > 1 and letter != spelling
        for letter, spelling in known.get("letters", {}).items()
    ):
        raise PolicyError(f'"letters" in "{name}" takes single letters, as in `aa: å`.')
    return known


@lru_cache(maxsize=1)
def _shipped() -> list[Knowledge]:
    files = sorted(resources.files(__name__).iterdir(), key=lambda file: file.name)
    return [read_locale(file.read_text("utf-8")) for file in files if file.name.endswith(".yaml")]


def _entries(content: Any, place: str) -> Iterator[tuple[str, str]]:
    if not isinstance(content, dict):
        yield from ((word, word) for word in _words(content, place))
        return
    for standard, others in content.items():
        words = _words(standard, place) + _words(others, place)
        yield from ((word, words[0]) for word in words)


def _words(content: Any, place: str) -> list[str]:
    items = content.split(",") if isinstance(content, str) else content
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise PolicyError(f"{place} must list words, with commas between them.")
    return [item.strip() for item in items if item.strip()]
