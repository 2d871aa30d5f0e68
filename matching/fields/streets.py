"""The grammar of a street address: house number, street, unit and box, in any order."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from jellyfish import damerau_levenshtein_distance

from matching.fields.grammar import (
    VALUE,
    Grammar,
    Slot,
    Templates,
    Word,
    any_is,
    at,
    between_commas,
    plain,
    show,
    spaced,
)
from matching.fields.locales import Locales
from matching.fields.units import IDENTIFIERS, Units, take_units

STREET_TYPES = ("street_types", "street_endings", "compound")
_STANDARD = ("directions", "ordinals", "street_types", "street_words", "compound", "routes")
# In a street's name these are never typing errors: 41st Street, Avenue B, County Road 12.
_MARKS = ("ordinals", "number", "code", "letter")

# A shorter type is one edit from other words: Rod and Road, Lake and Lane.
_LONG_TYPE = 6

_SIGNS = ",#/"
_TOKEN = re.compile(rf"[{_SIGNS}]|[^ {_SIGNS}]+")
_ORDINAL_SIGN = re.compile(r"(?<=\d)\.?[ºª°]")
_BEFORE_FRACTION = re.compile(r"-(?=\d/\d$)")
_NEEDLESS_HYPHEN = re.compile(r"(?<!\d)-|-(?!\d)")
_CODE_PIECE = re.compile(r"[a-z]?|[a-z]{0,2}\d+[a-z]{0,2}")
_WORD_AND_NUMBER = re.compile(r"([a-z]{3,})(\d+[a-z]?)|(\d+)([a-z]{3,})")
_NUMBER = re.compile(r"\d+(?:[a-z]|bis|ter)?(?:-\d+[a-z]?)*")
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th|er|ere|eme)")


@dataclass
class Street:
    """`rest` follows a number that follows the name."""

    name: list[Slot]
    number: str = ""
    house: list[Slot] = field(default_factory=list)
    rest: list[Slot] = field(default_factory=list)
    number_first: bool = True


class StreetGrammar(Grammar):
    sections: tuple[str, ...] = (
        *("street_types", "street_endings", "street_words", "routes", "directions", "ordinals"),
        *("number_signs", "number_suffixes", "fillers", "units", "floors", "buildings"),
        *("unit_names", "boxes", "houses", "numerals"),
    )

    def __init__(self, locales: Locales) -> None:
        super().__init__(locales)
        self._endings = tuple(
            key for key, forms in self.listed.items() if "street_endings" in forms
        )
        long = {word: forms for word, forms in self.listed.items() if len(word) >= _LONG_TYPE}
        self._long_endings = [word for word, forms in long.items() if "street_endings" in forms]
        # One edit leaves either the first two letters of a type as they are, or the last two.
        self._long_types = defaultdict(list)
        for word in (word for word, forms in long.items() if "street_types" in forms):
            self._long_types[word[:2]].append(word)
            self._long_types[word[-2:]].append(word)

    def split(self, text: str) -> list[str]:
        if text.isascii() and text.isalnum():
            return [text.lower()]
        text = _ORDINAL_SIGN.sub(" ", text).replace("°", "o").replace("–", "-").replace(";", ",")
        tokens = _TOKEN.findall(_BEFORE_FRACTION.sub(" ", plain(text, f"{_SIGNS}-")))
        return [word for token in tokens for word in _split_at_hyphens(token)]

    def words(self, written: str) -> list[Word]:
        if written in ("-", "–"):  # Like a comma, unless it stands between two numbers.
            return [Word("-", dict.fromkeys(("-", ",", "sign"), ""))]
        return [
            Word(text, self.listed.get(text, {}) | dict(self.forms(text)))
            for joined in self.split(written)
            for text in self._unjoined(joined)
        ]

    def _unjoined(self, text: str) -> Sequence[str]:
        """Apt4, Hauptstr12 and 12Elm are two words each."""
        joined = None if text.isalpha() or text.isdigit() else _WORD_AND_NUMBER.fullmatch(text)
        if joined is None or _ORDINAL.fullmatch(text) or _NUMBER.fullmatch(text):
            return (text,)
        word, number, first_number, last_word = joined.groups()
        if first_number:
            return first_number, last_word
        return (word, number) if word in self.listed or word.endswith(self._endings) else (text,)

    def forms(self, text: str) -> Iterator[tuple[str, str]]:
        """The kinds that a word's spelling shows, each with its standard form."""
        if text.isdigit():
            yield "number", text.lstrip("0") or "0"
        elif text in _SIGNS:
            yield from ((text, ""), ("sign", ""))
        elif len(text) > 2 and text.isalpha() and text not in self.listed:
            yield from self._of_unlisted(text)
        elif ordinal := _ORDINAL.fullmatch(self.listed.get(text, {}).get("ordinals", text)):
            yield from (("ordinals", ordinal[0]), ("cardinal", ordinal[1]))
        elif _NUMBER.fullmatch(text):
            yield "number", re.sub(r"^0+(?=\d)", "", text)
        elif not text.isalpha() and re.search(r"\d", text):
            yield "code", text
        elif len(text) <= 2 and text.isascii():
            yield "letter" if len(text) == 1 else "two_letters", text

    def _of_unlisted(self, text: str) -> Iterator[tuple[str, str]]:
        if text.endswith(self._endings):
            ending = max(filter(text.endswith, self._endings), key=len)
            yield "compound", text.removesuffix(ending) + self.listed[ending]["street_endings"]
            return
        # For the comparison alone, "Avenu" is an avenue, and "Hauptstrase" is Hauptstr.
        for word in self._long_endings:
            if (start := text.rfind(word[:3])) > 0 and _is_one_edit(text[start:], word):
                yield "mended", text[:start] + self.listed[word]["street_endings"]
        for word in (*self._long_types.get(text[:2], ()), *self._long_types.get(text[-2:], ())):
            if _is_one_edit(text, word):
                yield "mistyped_type", self.listed[word]["street_types"]

    def arrange(self, slots: list[Slot]) -> Templates:
        """`stem`, `type`, `marks` and `addition` divide the name, for `whole_address`."""
        rest, units = take_units(slots)
        street = _read_street(rest, units)
        name, house = _show_name(street), show(street.house, *_STANDARD)
        unit, box = units.unit, units.box
        line = (street.number, name) if street.number_first else (name, street.number)
        box_word = "box" if at(street.name, 0).is_("routes") else "po box"
        value = spaced(house, *line, show(street.rest, *_STANDARD), unit and f"unit {unit}")
        return {
            VALUE: spaced(value, box and f"{box_word} {box}"),
            "number": street.number or box,
            "name": name or (box and box_word),
            "unit": unit,
            "box": box,
            "house": show((slot for slot in street.house if not slot.is_("fillers")), *_STANDARD),
            **_divide_name(street),
        }


def _is_one_edit(text: str, word: str) -> bool:
    return abs(len(text) - len(word)) <= 1 and damerau_levenshtein_distance(text, word) == 1


def _split_at_hyphens(token: str) -> list[str]:
    """B-12 is b12, and 41-12 stays whole."""
    pieces = token.split("-")
    if re.search(r"\d", token) and all(map(_CODE_PIECE.fullmatch, pieces)):
        return [_NEEDLESS_HYPHEN.sub("", token)]
    return list(filter(None, pieces))


def _is_plain_word(slot: Slot) -> bool:
    return not slot.is_(*IDENTIFIERS, "sign", "end", "number_suffixes")


def _read_street(slots: list[Slot], units: Units) -> Street:
    """Adds to `units` what turns out to be a unit, though no word says so."""
    numbers = [index for index, slot in enumerate(slots) if slot.is_("number")]
    is_spelled = len(slots) > 2 and slots[0].is_("numerals") and not slots[0].is_("ordinals")
    if is_spelled and not numbers:  # One Larch Plaza.
        return _number_first([], slots, units)
    if not numbers or (units.box and slots[0].is_("routes")):
        return _without_number(slots)
    first = numbers[0]
    before = slots[:first]
    after = between_commas([slot for slot in slots[first:] if not slot.is_("-")])[0]
    has_name_after = any(map(_is_plain_word, after)) and (
        any_is(after, *STREET_TYPES) or not any_is(before, *STREET_TYPES, "routes")
    )
    if has_name_after or not any(map(_is_plain_word, before)):
        return _number_first(before, slots[first:], units)
    index = next((n for n in numbers if not _is_plain_word(at(slots, n + 1))), numbers[-1])
    return _number_last(slots[:index], slots[index:], units)


def _without_number(slots: list[Slot]) -> Street:
    words = [slot for slot in slots if not slot.is_("sign")]
    end = next((index + 1 for index, slot in enumerate(words) if slot.is_("houses")), 0)
    if end > 1 and len(words) - end > 1:
        return Street(words[end:], house=words[:end])
    return Street(words)


def _take_number(slots: list[Slot]) -> tuple[str, list[Slot]]:
    number = slots[0].show("number", "numerals")
    if at(slots, 1).is_("-") and at(slots, 2).is_("number"):
        return f"{number}-{slots[2].show('number')}", slots[3:]
    return number, slots[1:]


def _number_first(house: list[Slot], slots: list[Slot], units: Units) -> Street:
    if not any(map(_is_plain_word, house)) and not any_is(house, "directions"):
        units.add(house)
        house = []
    if at(slots, 1).is_("/") and at(slots, 2).is_("number") and at(slots, 3).is_("number"):
        units.add(slots[:3])  # As in Scotland: "2/1 15 Larch Street".
        slots = slots[3:]
    # "2/15 Larch Street" and "2, 15 Larch Street" start with the unit.
    while at(slots, 1).is_("/", ",") and not slots[1].is_("-") and at(slots, 2).is_("number"):
        units.add(slots[:1])
        slots = slots[2:]
    number, slots = _take_number(slots)
    first, second, third = (at(slots, index) for index in range(3))
    if first.is_("number") and second.is_("/") and third.is_("number"):
        number, slots = f"{number} {first.show()}/{third.show()}", slots[3:]
    elif _is_number_suffix(first, second, third):
        number, slots = number + first.show(), slots[1:]
    name, *others = between_commas(slots) or [[]]
    end = next((n + 1 for n in reversed(range(1, len(name))) if _ends_a_name(name, n)), len(name))
    if not any_is(name[end : end + 1], "directions") and _are_identifiers(name[end:]):
        name, others = name[:end], [name[end:], *others]
    for segment in others:
        if _are_identifiers(segment) and not all(slot.is_("directions") for slot in segment):
            units.add(segment)
        elif any_is(segment, "houses") and not house:
            house = segment
        else:
            name = name + segment
    return Street(name, number, house)


def _is_number_suffix(first: Slot, second: Slot, third: Slot) -> bool:
    """As in "18 D Larch Street" and "12 bis rue Hugo", but not "18 D Street" or "18 N Main"."""
    if second.is_("end") or first.is_("directions"):
        return False
    is_the_name = second.is_("street_types") and third.is_("end", ",", "directions", *IDENTIFIERS)
    return first.is_("number_suffixes", "letter") and not is_the_name


def _ends_a_name(name: list[Slot], index: int) -> bool:
    """After "Highway" comes more of the name, but after "Larch Road" a unit."""
    return name[index].is_("street_types") and not name[index].is_("routes")


def _are_identifiers(slots: list[Slot]) -> bool:
    return not any(map(_is_plain_word, slots)) and not any_is(slots, "ordinals")


def _number_last(name: list[Slot], slots: list[Slot], units: Units) -> Street:
    number, slots = _take_number(slots)
    if at(slots, 0).is_("letter", "number_suffixes"):
        number, slots = number + slots[0].show(), slots[1:]
    end = next((index for index, slot in enumerate(slots) if _is_plain_word(slot)), len(slots))
    units.add(slots[:end])
    *before, name = between_commas(name) or [[]]
    house = [slot for segment in before for slot in segment]
    return Street(name, number, house, slots[end:], number_first=False)


def _is_joined_ending(street: Street, index: int) -> bool:
    """ "Berliner Straße 5" is "Berlinerstr. 5", but "5 Main Str" is "5 Main St"."""
    slot = street.name[index]
    is_english = street.number_first and slot.is_("street_types")
    return index > 0 and slot.is_("street_endings") and not is_english


def _show_name(street: Street) -> str:
    return "".join(
        slot.show("street_endings")
        if _is_joined_ending(street, index)
        else f" {slot.show(*_STANDARD, 'street_endings')}"
        for index, slot in enumerate(street.name)
        if not slot.is_("sign")
    ).strip()


def _divide_name(street: Street) -> Templates:
    name = [slot for slot in street.name if not slot.is_("directions")]
    # The name ends with the last of its first run of types: "St John Street", "Elm Grove Road".
    ends = (
        index
        for index in range(1, len(name))
        if name[index].is_("street_types") and not at(name, index + 1).is_("street_types")
    )
    end = next(ends, None) if street.number_first else None
    if end is None:
        types = [slot for slot in name if slot.is_("street_types")][-1:]
        types = types or [slot for slot in name[1:][-1:] if slot.is_("mistyped_type")]
    else:
        types = [name[end]]
    words = [slot for slot in name if slot not in types and not slot.is_(*_MARKS, "fillers")]
    stem = [slot for slot in words if end is None or slot in name[:end]]
    return {
        "direction": show((slot for slot in street.name if slot.is_("directions")), "directions"),
        "type": show(types, "street_types", "mistyped_type"),
        "marks": show((slot for slot in name if slot.is_(*_MARKS)), "cardinal", "number"),
        "stem": show(stem, "mended", *_STANDARD).replace(" ", ""),
        "addition": show(words[len(stem) :] + street.rest, *_STANDARD),
    }
