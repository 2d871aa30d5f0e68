"""One person's name, from the kinds of its words: what is a title, and where the family starts."""

from dataclasses import dataclass

from matching.fields.grammar import VALUE, Slot, Templates, any_is, at, between_commas, show, spaced

_SUFFIXES = ("credentials", "generations")
GENDERS = {"male_titles": "m", "female_titles": "f"}


@dataclass(frozen=True)
class Person:
    """`given` holds the middle names too. `family_first` if a comma set the family name apart."""

    given: list[Slot]
    family: list[Slot]
    generation: list[Slot]
    family_first: bool = False

    @property
    def templates(self) -> Templates:
        family = show_names(self.family, is_family=self.family_first)
        generation = show(self.generation, "generations")
        first = at(self.given, 0)
        later_initials = first.show("later_initials") if first.is_("later_initials") else ""
        return {
            VALUE: spaced(show_names(self.given), family, generation),
            "given": show(self.given[:1], "first_initial"),
            "middle": spaced(later_initials, show_names(self.given[1:])),
            "family": family,
            "generation": generation,
        }


def read_person(slots: list[Slot]) -> Person:
    segments, generation = bare_names(slots, needed=2)
    if segments and len(segments[0]) > 1:
        segments[1:] = [segment for segment in segments[1:] if not _is_office(segment)]
    if len(segments) > 1:
        given, family = [slot for segment in segments[1:] for slot in segment], segments[0]
        # As Dutch lists write it: "Berg, Jan van der".
        while len(given) > 1 and _is_particle(given[-1]):
            family = [given.pop(), *family]
        return Person(given, family, generation, family_first=True)
    names = segments[0] if segments else []
    # What remains of "Lee, Ann" where one side is blank.
    if at(slots, 0).is_(",") or at(slots, len(slots) - 1).is_(","):
        start = len(names) * slots[0].is_(",")
    else:
        start = _start_of_family(names)
    return Person(names[:start], names[start:], generation)


def bare_names(slots: list[Slot], needed: int) -> tuple[list[list[Slot]], list[Slot]]:
    """The names between the commas, without titles or credentials; and the generation, if any.

    A word that may be either a name or a suffix is a suffix only if `needed` names remain.
    """
    segments = [
        [slot for slot in without_titles(segment, number > 0) if not slot.is_("sign")]
        for number, segment in enumerate(between_commas(slots))
    ]
    generation: list[Slot] = []
    for number in reversed(range(len(segments))):
        segment = segments[number]
        while segment:
            if not generation and _ends_in_generation(segments, number, needed):
                generation = [segment.pop()]
            elif _ends_in_credential(segments, number, needed):
                segment.pop()
            else:
                break
    return [segment for segment in segments if segment], generation


def without_remarks(slots: list[Slot]) -> list[Slot]:
    """Drops "(deceased)", a nickname in quotes and "c/o Ann Lee", unless nothing else is there."""
    kept: list[Slot] = []
    enclosed = False
    for slot in slots:
        if slot.is_("(", ")", '"'):
            enclosed = slot.is_("(") or (slot.is_('"') and not enclosed)
        elif slot.is_("remark_starts") and len(kept) > 1 and not enclosed:
            break
        elif not slot.is_("remarks") and (not enclosed or slot.is_("generations")):
            kept.append(slot)
    if any(not slot.is_("sign", "generations") for slot in kept):
        return kept
    return [slot for slot in slots if not slot.is_("remarks", "(", ")", '"')]


def without_titles(slots: list[Slot], after_comma: bool = False) -> list[Slot]:
    while slots and _starts_with_title(slots, after_comma):
        shares_a_name = at(slots, 1).is_("joiners") and at(slots, 2).is_("titles")
        slots = slots[2:] if shares_a_name else slots[1:]
    return slots


def gender_by_title(slots: list[Slot]) -> str:
    """Its template, where the titles agree on one. "Mr and Mrs Keel" has none."""
    titles = [
        slot
        for number, segment in enumerate(between_commas(slots))
        if not all(slot.is_("credentials") for slot in segment)  # Hugh Penry, MS PhD.
        for slot in segment[: len(segment) - len(without_titles(segment, number > 0))]
    ]
    genders = [gender for section, gender in GENDERS.items() if any_is(titles, section)]
    return genders[0] if len(genders) == 1 and not any_is(slots, "joiners") else ""


def _starts_with_title(slots: list[Slot], after_comma: bool) -> bool:
    """The more a word looks like a name, the more names must follow it."""
    first, second = slots[0], at(slots, 1)
    names = sum(not slot.is_("sign", "letter", *_SUFFIXES) for slot in slots[1:])
    if not first.is_("titles"):  # No list has every rank, but "Cdre." is no given name.
        is_shortened = first.is_("abbreviated") and not first.is_("short", "nicknames", "particles")
        return is_shortened and names >= 2 and not after_comma and not any_is(slots, ",")
    words = sum(not slot.is_("sign", "generations") for slot in slots[1:])
    if first.is_("also_names"):
        return words >= (1 if after_comma else 2) and not second.is_(",")
    if second.is_(","):
        return words >= 2
    return words >= 1 or (after_comma and not first.is_(*_SUFFIXES))


def show_names(slots: list[Slot], is_family: bool = False) -> str:
    """Joins Mc to the next word, and the O of "O Brien" where it cannot be a middle initial."""
    return "".join(
        slot.show()
        + ("" if slot.is_("mc") or (is_family and not index and slot.is_("elided")) else " ")
        for index, slot in enumerate(slots)
    ).strip()


def _is_office(segment: list[Slot]) -> bool:
    """As in "Hugh Penry, Sales Director" and "Hugh Penry, 2nd Earl"; but Earl alone is a name."""
    if len(segment) == 1:
        return segment[0].is_("offices") and not segment[0].is_("also_names")
    return segment[0].is_("ordinal") or any(
        slot.is_("offices") and not (slot.is_("also_names") and segment[-1].is_("letter"))
        for slot in segment
    )


def _is_particle(slot: Slot) -> bool:
    return slot.is_("particles", "mc") and not slot.is_("letter")


def _start_of_family(names: list[Slot]) -> int:
    """The last word, with its particles and with what a hyphen or a Spanish y binds to it."""
    start = max(len(names) - 1, 0)
    while start > 1 or (start == 1 and names[1].is_("hyphenated")):
        before = names[start - 1]
        if names[start].is_("hyphenated") or _is_particle(before):
            start -= 1
        elif before.is_("particles") and start > 2 and _is_particle(names[start - 2]):
            start -= 2  # The t of "van 't Hoff".
        elif start > 2 and before.is_("joiners") and not before.is_("capitals"):
            start -= 2
        else:
            break
    return start


def _other_names(segments: list[list[Slot]], suffix: Slot) -> int:
    slots = [slot for segment in segments for slot in segment]
    return sum(
        slot != suffix
        and (not index or slot.is_("also_names") or not slot.is_("particles", *_SUFFIXES))
        for index, slot in enumerate(slots)
    )


def _ends_in_generation(segments: list[list[Slot]], number: int, needed: int) -> bool:
    last = segments[number][-1]
    if not last.is_("generations") or last.is_("also_names"):
        return False
    others = _other_names(segments, last)
    if last.is_("letter"):  # The V of "Smith, John V" is an initial.
        return number == 0 and len(segments[0]) > needed and not last.is_("abbreviated")
    return others >= (needed if last.is_("long") else 1)


def _ends_in_credential(segments: list[list[Slot]], number: int, needed: int) -> bool:
    segment = segments[number]
    last = segment[-1]
    others = _other_names(segments, last)
    if last.is_("hyphenated") and last.is_("short") and len(segment) > 1:  # The R of LCSW-R.
        before = segment[-2]
        if before.is_("credentials") and not before.is_("also_names"):
            return True
    if last.is_("credentials") and not last.is_("also_names"):
        return others >= (needed if last.is_("short") else 1)
    stands_apart = number > 0 and _other_names(segments[:number], last) >= needed
    if last.is_("credentials"):  # Lydia Ma and Chidi Mba, but not John Smith, MA.
        is_set_off = stands_apart or not last.is_("short")
        return others >= needed and is_set_off and not last.is_("capitalized")
    # No list has every credential, but after a whole name they look like no given name.
    stands_out = (
        last.is_("acronym") and not segments[0][0].is_("capitals") if segments[0] else False
    )
    return stands_apart and (stands_out or last.is_("unspeakable"))
