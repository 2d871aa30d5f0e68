"""The grammar of an address on one line: the street, and then the place, read from the end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from matching.fields.countries import country_names
from matching.fields.grammar import (
    COMMA,
    VALUE,
    Slot,
    Templates,
    any_is,
    at,
    between_commas,
    show,
    spaced,
)
from matching.fields.locales import Knowledge
from matching.fields.streets import STREET_TYPES, StreetGrammar
from matching.fields.units import UNIT_WORDS

# The group is the standard form: a ZIP+4 keeps its first five digits, and D-10115 loses its D.
_POSTAL_WORDS = {
    "postal_code": re.compile(
        r"[df]?(\d{5})(?:-?\d{4})?"
        r"|(\d{6}|\d{2}-\d{3}|\d{3}-\d{4}|\d{4,5}-\d{3}"  # India, Poland, Japan, Portugal, Brazil.
        r"|[a-z]{1,2}\d[a-z\d]?\d[a-z]{2}|[a-z]\d[a-z]\d[a-z]\d"  # Britain, Canada.
        r"|\d{4}(?!st|nd|rd|th)[a-z]{2})"  # The Netherlands.
    ),
    "four_digits": re.compile(r"(\d{4})(?:-\d{4})?"),
    "first_half": re.compile(r"([a-z]{1,2}\d[a-z\d]?)"),
    "second_half": re.compile(r"(\d[a-z][a-z\d])"),
}
_DIGITS = ("number", "code", "ordinals")


@dataclass(frozen=True)
class PostalCode:
    start: int
    end: int
    template: str


class AddressGrammar(StreetGrammar):
    sections = (*StreetGrammar.sections, "regions", "zero_regions", "no_addresses")

    def vocabulary(self) -> Knowledge:
        names = country_names(self.locales).items()
        return super().vocabulary() | {
            "countries": {name: code for name, code in names if len(name) > 1 and name[0].isalpha()}
        }

    def forms(self, text: str) -> Iterator[tuple[str, str]]:
        yield from super().forms(text)
        if text.isalpha() or text == ",":  # Most words, and no postal code.
            return
        for kind, pattern in _POSTAL_WORDS.items():
            if found := pattern.fullmatch(text):
                yield kind, found[found.lastindex or 0].replace("-", "")

    def arrange(self, slots: list[Slot]) -> Templates:
        slots, country = _take_country(_trimmed(_with_ranges(slots)))
        postal = _find_postal_code(slots)
        before, after = (slots[: postal.start], slots[postal.end :]) if postal else (slots, [])
        before, after = _trimmed(before), _trimmed(after)
        region: list[Slot] = []
        if any(not slot.is_("regions") for slot in after):  # 10115 Berlin.
            street, city = before, _without_district_number(between_commas(after)[0])
        else:
            before, region = (before, after) if after else _take_region(before, bool(postal))
            street, city = _take_city(before, has_region=bool(region), has_code=bool(postal))
        is_placeholder = all(slot.is_("no_addresses") for slot in street)
        line = {} if is_placeholder else super().arrange(street)
        place = {
            "city": show(city, "directions", "street_words", "street_types"),
            "region": show(region, "regions"),
            "postal_code": postal.template if postal else "",
            "country": show(country, "countries"),
        }
        pieces = (line.get(VALUE), place["city"], spaced(place["region"], place["postal_code"]))
        return {
            **line,
            **place,
            "street": line.get("name", ""),
            VALUE: ", ".join(filter(None, pieces)),
        }


def _with_ranges(slots: list[Slot]) -> list[Slot]:
    """The dash of "10 - 12 Elm Road" is no comma."""
    is_range = at(slots, 0).is_("number") and at(slots, 1).is_("-") and at(slots, 2).is_("number")
    if not is_range:
        return slots
    return [slots[0], replace(slots[1], kinds=slots[1].kinds - {","}), *slots[2:]]


def _without_district_number(city: list[Slot]) -> list[Slot]:
    """As in "Lyon 3e" and "Praha 4"."""
    return list(takewhile(lambda slot: not slot.is_(*_DIGITS), city)) or city


def _trimmed(slots: list[Slot]) -> list[Slot]:
    words = [index for index, slot in enumerate(slots) if not slot.is_(",", "/")]
    return slots[words[0] : words[-1] + 1] if words else []


def _take_country(slots: list[Slot]) -> tuple[list[Slot], list[Slot]]:
    """CA and Georgia are countries only after a postal code that is not their own."""
    if len(slots) < 3 or not slots[-1].is_("countries"):
        return slots, []
    last, rest = slots[-1], _trimmed(slots[:-1])
    postal = _find_postal_code(rest)
    if last.is_("regions", "two_letters", "street_types"):
        is_country = bool(postal) or (not last.is_("regions") and slots[-2].is_(","))
    else:
        is_country = slots[-2].is_(",", "regions") or bool(postal)
    # In "1010 Luxembourg" it is the city.
    is_city = postal and postal.end == len(slots) - 1 and at(rest, postal.start - 2).is_("number")
    return (rest, [last]) if is_country and not is_city else (slots, [])


def _find_postal_code(slots: list[Slot]) -> PostalCode | None:
    for index in reversed(range(1, len(slots))):
        slot, before, after = slots[index], slots[index - 1], at(slots, index + 1)
        if before.is_(*UNIT_WORDS, "routes", "number_signs") and not before.is_("regions"):
            continue
        if slot.is_("second_half") and before.is_("first_half") and index > 1:
            return PostalCode(index - 1, index + 1, before.show() + slot.show())
        follows_number = any_is(slots[:index], "number")
        if not follows_number and (
            any_is(slots[index:], *STREET_TYPES) or (before.is_(*STREET_TYPES) and after.is_("end"))
        ):
            continue  # It is the house number.
        if slot.is_("four_digits") and before.is_("postal_code"):  # A ZIP+4 with a space.
            return PostalCode(index - 1, index + 1, before.show("postal_code"))
        if slot.is_("postal_code"):
            return PostalCode(index, index + 1, slot.show("postal_code"))
        ends_the_street = before.is_(*STREET_TYPES) and after.is_("end") and not any_is(slots, ",")
        is_set_off = follows_number or before.is_("regions", ",")
        if slot.is_("four_digits") and is_set_off and not ends_the_street:
            return _short_postal_code(slots, index)
    return None


def _short_postal_code(slots: list[Slot], index: int) -> PostalCode:
    digits, after = slots[index].show("four_digits"), at(slots, index + 1)
    if any_is(_trimmed(slots[:index])[-1:], "zero_regions"):
        return PostalCode(index, index + 1, f"0{digits}")
    if after.is_("two_letters") and not after.is_("street_types"):  # 1012 AB Amsterdam.
        return PostalCode(index, index + 2, digits + after.show())
    return PostalCode(index, index + 1, digits)


def _take_region(slots: list[Slot], has_code: bool) -> tuple[list[Slot], list[Slot]]:
    if len(slots) < 3 or not slots[-1].is_("regions"):
        return slots, []
    last, rest = slots[-1], _trimmed(slots[:-1])
    if last.is_("two_letters") and slots[-2].is_(",") and not last.is_("directions"):
        return rest, [last]
    # The Ct of "12 Elm Ct" is no state, nor is the New York of "12 Elm St, New York".
    has_city = bool(_take_city(rest, has_region=False, has_code=True)[1])
    is_plain = last.is_("two_letters") and not last.is_("street_types", "directions", *UNIT_WORDS)
    return (rest, [last]) if has_city or (is_plain and has_code) else (slots, [])


def _take_city(
    slots: list[Slot], has_region: bool, has_code: bool
) -> tuple[list[Slot], list[Slot]]:
    """A district between the street and the city is left out."""
    *segments, last = between_commas(slots) or [[]]
    is_placed = has_region or has_code
    before = _joined(segments)
    has_street = any_is(before, "boxes", "directions") or any(
        not slot.is_(*UNIT_WORDS, *_DIGITS, "letter", ",") for slot in before
    )
    # Oak Grove is a city if a region or postal code follows it.
    if has_street and not any_is(last, *_DIGITS) and (is_placed or not _is_of_street(last)):
        count = 1 + max((n for n, one in enumerate(segments) if _is_of_street(one)), default=0)
        return (slots, []) if last[0].is_(*UNIT_WORDS) else (_joined(segments[:count]), last)
    if not is_placed:
        return slots, []
    if not segments and not any_is(last, *_DIGITS, *STREET_TYPES, "houses"):
        return [], last
    end = _end_of_street(last, has_region)
    return _joined([*segments, last[:end]]), last[end:]


def _joined(segments: list[list[Slot]]) -> list[Slot]:
    return [slot for segment in segments for slot in (COMMA, *segment)][1:]


def _is_of_street(segment: list[Slot]) -> bool:
    return (
        any_is(segment, *_DIGITS, "units", "floors", "houses", "compound")
        or segment[-1].is_(*STREET_TYPES)
        or all(slot.is_("unit_names", "letter", "directions") for slot in segment)
    )


def _end_of_street(slots: list[Slot], has_region: bool) -> int:
    """Where the city starts when no comma says so: after the street's type, number or unit."""
    end = 0
    for index, slot in enumerate(slots):
        before = at(slots, index - 1)
        is_first_type = not end and slot.is_(*STREET_TYPES) and not before.is_("end", "number")
        is_late_number = slot.is_(*_DIGITS) and (
            end > 0 or any_is(slots[:index], *STREET_TYPES, "routes", "boxes")
        )
        is_unit = index > 1 and before.is_(*UNIT_WORDS) and slot.is_(*_DIGITS, "letter")
        is_next = index == end > 0 and _continues_street(before, slot)
        if is_first_type or is_late_number or is_unit or is_next:
            end = index + 1
    if end or not has_region:
        return end or len(slots)
    return min(len(slots), 3 if at(slots, 1).is_("directions") else 2)  # 12 Broadway Albany NY.


def _continues_street(last: Slot, slot: Slot) -> bool:
    """As in "Elm Grove Road" and "Elm St NW", but not "Elm St St Louis" or "Elm St North Bend"."""
    if slot.is_("street_types"):
        return slot.kinds != last.kinds
    return slot.is_("letter", "floors") or (slot.is_("directions") and slot.is_("two_letters"))
