"""Finding the flat, floor, building and post office box in a street address."""

from collections import defaultdict
from itertools import takewhile

from matching.fields.grammar import COMMA, Slot, any_is, at

# What can name a unit: 4, B12, A, 3rd, rear.
IDENTIFIERS = ("number", "code", "letter", "ordinals", "unit_names")
# From the outside in, which is their order in the standard value.
_LEVELS = ("buildings", "floors", "units")
UNIT_WORDS = (*_LEVELS, "boxes", "#")


class Units:
    def __init__(self) -> None:
        self._found: dict[str, list[Slot]] = defaultdict(list)

    def add(self, slots: list[Slot], level: str = "units") -> None:
        self._found[level] += [slot for slot in slots if not slot.is_("sign")]

    @property
    def unit(self) -> str:
        """Building B, Apt 12 is b12, and Floor 2, Flat 4 is 2-4."""
        return _joined([slot for level in _LEVELS for slot in self._found[level]])

    @property
    def box(self) -> str:
        """Postfach 10 05 30 is box 100530."""
        slots = self._found["boxes"]
        if _are_numbers(slots):
            return slots[0].show("number") + "".join(slot.show() for slot in slots[1:])
        return _joined(slots)


def take_units(slots: list[Slot]) -> tuple[list[Slot], Units]:
    """The address with a comma in place of each unit that a word announces, and those units."""
    rest: list[Slot] = []
    units, index = Units(), 0
    while index < len(slots):
        slot, start = slots[index], index + 1
        while slot.is_(*UNIT_WORDS) and _only_announces(slots, start):
            start += 1
        level = next((kind for kind in ("boxes", *_LEVELS) if slot.is_(kind)), "units")
        numbered = any_is(rest, "number")
        identifier = _identifier(slots[start:], numbered) if slot.is_(*UNIT_WORDS) else []
        if level == "boxes" and _are_numbers(groups := _up_to_comma(slots[start:])):
            identifier = groups
        after = slots[start + len(identifier) :]
        if _is_named_before(slot, rest, identifier, after):
            units.add([rest.pop()], level)
            rest.append(COMMA)
        elif identifier and (numbered or not slot.is_("#") or any_is(after, "number", "ordinals")):
            units.add(identifier, level)
            rest.append(COMMA)
            index = start + len(identifier) - 1 + at(after, 0).is_("/")
        elif not (slot.is_("#", "number_signs") and at(slots, index + 1).is_("number")):
            rest.append(slot)
        index += 1
    while at(rest, 0).is_("sign"):
        del rest[0]
    return rest, units


def _only_announces(slots: list[Slot], index: int) -> bool:
    """As the second word of "Apt No 4" and "Wohnung Top 4" does, but not that of "Flat Top"."""
    slot = at(slots, index)
    is_the_name = slot.is_("unit_names") and not at(slots, index + 1).is_("number")
    return slot.is_("#", "number_signs", "units") and not is_the_name


def _up_to_comma(slots: list[Slot]) -> list[Slot]:
    return list(takewhile(lambda slot: not slot.is_(","), slots))


def _are_numbers(slots: list[Slot]) -> bool:
    return bool(slots) and all(slot.is_("number") for slot in slots)


def _is_named_before(
    slot: Slot, rest: list[Slot], identifier: list[Slot], after: list[Slot]
) -> bool:
    """As in "3rd Floor", "Garden Flat" and "Lindenweg 4, 2. OG"."""
    before = at(rest, len(rest) - 1)
    is_last = at(after, 0).is_(",", "end")
    if not slot.is_("floors", "units") or (any_is(identifier, "number", "letter") and is_last):
        return False
    if slot.is_("units"):
        return before.is_("unit_names") and not (identifier and any_is(after[:2], "number"))
    is_second_number = before.is_("number") and any_is(rest[:-1], "number")
    return before.is_("ordinals", "unit_names") or is_second_number


def _identifier(slots: list[Slot], after_house_number: bool) -> list[Slot]:
    """The words at the start that name a unit. A house number may follow, and is not one."""
    first, second, third = (at(slots, index) for index in range(3))
    if not first.is_(*IDENTIFIERS):
        is_code = first.is_("two_letters") and not first.is_("street_types", "fillers")
        return [first] if is_code else []
    if second.is_("/") and third.is_(*IDENTIFIERS):  # Flat 2/1, but not Unit 2/15 Larch Street.
        is_whole = after_house_number or at(slots, 3).is_(",", "end", "number")
        return slots[:3] if is_whole else [first]
    if first.is_("letter") and second.is_("number"):
        return slots[:2] if after_house_number or any_is(slots[2:4], "number") else [first]
    if second.is_("letter", "unit_names") and (
        after_house_number or third.is_(",", "end", "number")
    ):
        return slots[:2]
    return [first]


def _joined(slots: list[Slot]) -> str:
    def separator(before: Slot, slot: Slot) -> str:
        has_letter = before.is_("letter") != slot.is_("letter")
        has_word = any_is((before, slot), "unit_names")
        return "" if before.is_("end") or (has_letter and not has_word) else "-"

    return "".join(
        separator(at(slots, index - 1), slot) + slot.show("cardinal", "number", "unit_names")
        for index, slot in enumerate(slots)
    )
