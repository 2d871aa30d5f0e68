"""Which columns make up an address or a name, and so should come from one record."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from matching.learning.column_values import folded


@dataclass(frozen=True)
class _Subject:
    """How to recognise the parts of an address, or of a name.

    `headers` has the words for each part, tried in order, and `kinds` the part that a column is
    by its values alone. A group needs a column of one of the `main` parts.
    """

    headers: Mapping[str, str]
    kinds: Mapping[str, str]
    main: tuple[str, ...]
    # An address has one of each of these, so two mean two addresses.
    single: tuple[str, ...]


_ADDRESS = _Subject(
    {
        "number": "(?:street|house|building)(?:number|num|no|nr)|hausn(?:umme)?r|huisnummer",
        "unit": "unit|apartment|apt|suite|flat|floor|building|pobox",
        "city": "city|town|suburb|locality|municipality|wohnort|stadt|ville|ciudad|citta"
        "|plaats|ort$",
        "postal_code": "zip|postal|postcode|postleitzahl|plz|^c[ae]?p$",
        "region": "state|province|provincia|region|county|bundesland",
        "country": "country|ctry|^land$|^pays$|^pais$",
        "street": "street|strasse|straat|add?ress?e?|addr|anschrift|direccion"
        "|indirizzo|^rue$|calle",
        "latitude": "latitude?|lat$",
        "longitude": "longitude?|(?:lon|long|lng)$",
    },
    {"street": "street", "address": "street", "postal_code": "postal_code", "country": "country"},
    ("street", "postal_code", "latitude"),
    ("city", "postal_code"),
)
_NAME = _Subject(
    {
        "middle": "middle(?:initial)?|^mi$",
        "family": "surname|(?:last|family)(?:name|nm|$)|^lname|nachname|familienname"
        "|apellido|cognome|achternaam",
        "given": "(?:first|given)(?:names?|nm|$)|forename|^fname|vorname|prenom|voornaam",
        "honour": "salutation|prefix|suffix|generation|anrede",
    },
    {"given_name": "given", "surname": "family", "full_name": "whole", "name": "whole"},
    ("family", "given"),
    (),
)
_FILLERS = r"line|code|name|number|\d"
# zip5 and zip4 are two halves of one code.
_ZIP_DIGITS = {"4", "5"}
_DEGREES = ("latitude", "longitude")
_NO_PLACE = re.compile("e-?mail|^(?:ip|mac|web|url)_?addr", re.IGNORECASE)
# The kinds of a column of whose values nothing more is known than that they are text or codes.
_PLAIN_KINDS = (None, "word", "category", "text", "identifier", "integer")


def propose_groups(kinds: Mapping[str, str | None], is_dated: bool) -> dict[str, dict[str, Any]]:
    """The policy's `golden.groups`, from each column's kind, or None where that is unknown."""
    groups = {}
    for label, parts in _addresses(kinds).items():
        pick: list[Any] = [{"has": _first(parts, *_ADDRESS.main)}]
        pick += [] if is_dated else ["most_complete"]
        groups[_named(label, "address")] = {"columns": list(parts), "pick": pick}
    taken = {name for group in groups.values() for name in group["columns"]}
    rest = {name: kind for name, kind in kinds.items() if name not in taken}
    for label, parts in _sets(_NAME, rest).items():
        family, given = _first(parts, "family"), _first(parts, "given")
        # A given name seldom changes, so the majority outvotes a typing error.
        pick = [{"has": family}] * bool(family) + [{"most_frequent": given}] * bool(given)
        groups[_named(label, "name")] = {"columns": list(parts), "pick": pick}
    return groups


def address_parts(kinds: Mapping[str, str | None], column: str) -> dict[str, str]:
    """The columns of the address to which this one belongs, each with the part that it is."""
    return next((parts for parts in _addresses(kinds).values() if column in parts), {})


def _addresses(kinds: Mapping[str, str | None]) -> dict[str, dict[str, str]]:
    return _sets(_ADDRESS, {name: one for name, one in kinds.items() if not _NO_PLACE.search(name)})


def _sets(subject: _Subject, kinds: Mapping[str, str | None]) -> dict[str, dict[str, str]]:
    """The part that each column is, by what else its header says, such as "billing"."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, kind in kinds.items():
        if read := _read(subject, name, kind):
            found[read[0]][name] = read[1]
    led = [label for label, parts in found.items() if subject.main[0] in parts.values()]
    if len(led) == 1 and led[0]:
        # home_address, city, zip
        found[led[0]] |= found.pop("", {})
    sets: dict[str, dict[str, str]] = {}
    for label, parts in found.items():
        sets |= _by_digit(label, parts) if _has_two(subject, parts) else {label: parts}
    return {
        label: parts
        for label, parts in sets.items()
        if len(parts) > 1 and _first(parts, *subject.main)
    }


def _read(subject: _Subject, name: str, kind: str | None) -> tuple[str, str] | None:
    """What a header says besides the part, and the part."""
    if kind not in (*_PLAIN_KINDS, *_ADDRESS.kinds, *_NAME.kinds, "decimal"):
        return None
    header = re.sub(r"[\W_]", "", folded(name))
    for part, words in subject.headers.items():
        if re.search(words, header) and (kind != "decimal" or part in _DEGREES):
            return re.sub("|".join([*subject.headers.values(), _FILLERS]), "", header), part
    if kind is None or kind not in subject.kinds:
        return None
    # A whole name beside the parts of one is theirs only if its header names nobody else.
    is_whole = subject.kinds[kind] == "whole"
    return re.sub(f"full|{_FILLERS}", "", header) if is_whole else "", subject.kinds[kind]


def _has_two(subject: _Subject, parts: dict[str, str]) -> bool:
    return any(
        len({_digits(name) for name in parts if parts[name] == part} - _ZIP_DIGITS) > 1
        for part in subject.single
    )


def _by_digit(label: str, parts: dict[str, str]) -> dict[str, dict[str, str]]:
    sets: dict[str, dict[str, str]] = defaultdict(dict)
    for name, part in parts.items():
        sets[label + _digits(name)][name] = part
    return sets


def _digits(name: str) -> str:
    return re.sub(r"\D", "", name)


def _first(parts: dict[str, str], *wanted: str) -> str | None:
    return next((name for part in wanted for name in parts if parts[name] == part), None)


def _named(label: str, subject: str) -> str:
    return f"{subject}_{label}" if label else subject
