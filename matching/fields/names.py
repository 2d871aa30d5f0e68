"""The grammars of names: a given name, a surname, a person's full name, and anybody's name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from matching.fields.companies import with_spaced_letters
from matching.fields.grammar import (
    VALUE,
    Grammar,
    Slot,
    Templates,
    Word,
    any_is,
    at,
    plain,
    show,
    spaced,
)
from matching.fields.locales import Knowledge
from matching.fields.people import (
    GENDERS,
    Person,
    bare_names,
    gender_by_title,
    read_person,
    show_names,
    without_remarks,
    without_titles,
)

PERSON, COUPLE, ORGANISATION = "person", "couple", "organisation"
BETWEEN_PARTNERS = " & "

_DOTTED_KINDS = frozenset({"credentials", "legal_forms"})
_SAME_SIGNS = str.maketrans("[]{}“”„«»;+", '()()""""",&')
_SIGNS = ',&/()"'
_TOKEN = re.compile(rf"[{_SIGNS}]|[^ {_SIGNS}]+")
_WORD = re.compile(r"(-?)([^.-]+)(\.?)")
_QUOTED = re.compile(r"^['‘](\w{2,})['’]$")
_UNSPEAKABLE = re.compile("[b-df-hj-np-tv-xz]{3,}")


class FullNameGrammar(Grammar):
    sections: tuple[str, ...] = (
        *("titles", "credentials", "also_names", "generations", "remarks", "remark_starts"),
        *("joiners", "particles", "offices", "nicknames", *GENDERS),
    )

    def split(self, text: str) -> list[str]:
        return _TOKEN.findall(plain(text, _SIGNS))

    def words(self, written: str) -> list[Word]:
        if written.isascii() and written.isalpha():  # As nearly every word is.
            return [*self._words_of_token(written.lower(), _case(written))]
        written = _QUOTED.sub(r"(\1)", written).translate(_SAME_SIGNS)
        case = _case("".join(filter(str.isalpha, written)))
        tokens = _TOKEN.findall(plain(written, f"{_SIGNS}.-"))
        return [word for token in tokens for word in self._words_of_token(token, case)]

    def _words_of_token(self, token: str, case: str) -> Iterator[Word]:
        if token in _SIGNS:
            yield Word(token, dict.fromkeys([token, "sign", *["joiners"] * (token in "&/")], ""))
            return
        found = _WORD.findall(token)
        if len(found) > 1 and "-" not in token and (word := self._dotted(found, case)):
            yield word
            return
        for hyphen, text, dot in found:
            forms = dict.fromkeys([case, *_kinds(text, case)], text) | self.listed.get(text, {})
            if hyphen:
                forms["hyphenated"] = text
            if dot:
                forms["abbreviated"] = text
                for kind in ("also_names", "elided", "joiners"):
                    forms.pop(kind, None)
            yield Word(text, forms)

    def _dotted(self, found: list[tuple[str, str, str]], case: str) -> Word | None:
        """D.D.S. or S.A. as one word, which is still initials where it leads a name."""
        texts = [text for _, text, _ in found]
        joined = "".join(texts)
        listed = self.listed.get(joined, {})
        forms = {kind: form for kind, form in listed.items() if kind in _DOTTED_KINDS}
        if len(joined) == len(texts) > 2:
            forms["unspeakable"] = joined
        if not forms:
            return None
        forms |= dict.fromkeys([case, *["short"] * (len(joined) == 2)], joined)
        initials = {"first_initial": texts[0], "later_initials": " ".join(texts[1:])}
        return Word(" ".join(texts), forms | initials)

    def arrange(self, slots: list[Slot]) -> Templates:
        slots = without_remarks(slots)
        return {**read_person(slots).templates, "gender": gender_by_title(slots)}


class GivenNameGrammar(FullNameGrammar):
    def arrange(self, slots: list[Slot]) -> Templates:
        # A lone letter after a given name is an initial, never a generation.
        slots = [
            replace(slot, kinds=slot.kinds - {"generations"}) if slot.is_("letter") else slot
            for slot in slots
        ]
        slots = without_remarks(slots)
        segments, generation = bare_names(slots, needed=2)
        name = show(slot for one in segments for slot in one)
        return {**_name_and_generation(name, generation), "gender": gender_by_title(slots)}


class SurnameGrammar(FullNameGrammar):
    def arrange(self, slots: list[Slot]) -> Templates:
        segments, generation = bare_names(without_remarks(slots), needed=1)
        if len(segments) == 2 and all(slot.is_("particles") for slot in segments[1]):
            segments.reverse()
        names = [slot for segment in segments for slot in segment]
        return _name_and_generation(show_names(names, is_family=True), generation)


class AnyNameGrammar(FullNameGrammar):
    """Of an organisation it gives only the kind: the rest is for the grammar of companies."""

    sections = (*FullNameGrammar.sections, "organisation_words", "legal_forms")

    def vocabulary(self) -> Knowledge:
        known = super().vocabulary()
        # Two spaced letters are more often a person's initials than a legal form.
        forms = with_spaced_letters(known["legal_forms"])
        forms = {key: form for key, form in forms.items() if len(key) != 3 or " " not in key}
        return known | {"legal_forms": forms}

    def arrange(self, slots: list[Slot]) -> Templates:
        slots = without_remarks(slots)
        if _is_organisation(slots):
            return {"kind": ORGANISATION}
        names = without_titles(slots)
        joiner = next((index for index in range(len(names)) if _joins(names, index)), None)
        if joiner is None:
            titles = slots[: len(slots) - len(names)]  # As in "Mr and Mrs J Smith".
            kind = COUPLE if any_is(titles, "joiners") else PERSON
            return {**read_person(names).templates, "gender": gender_by_title(slots), "kind": kind}
        first, second = read_person(names[:joiner]), read_person(names[joiner + 1 :])
        if not first.given and not second.given and names == slots:  # Smith & Jones.
            return {"kind": ORGANISATION}
        one, partner = _with_family_of(first, second), _with_family_of(second, first)
        people = filter(None, (one.templates[VALUE], partner.templates[VALUE]))
        return {
            **one.templates,
            VALUE: BETWEEN_PARTNERS.join(people),
            "partner": partner.templates[VALUE],
            "kind": COUPLE,
        }


def _case(letters: str) -> str:
    return "capitals" if letters.isupper() else "capitalized" if letters.istitle() else "lower"


def _kinds(text: str, case: str) -> Iterator[str]:
    fits = {
        "letter": len(text) == 1,
        "short": len(text) <= 2,
        "long": len(text) > 3,
        "acronym": case == "capitals" and 2 < len(text) <= 5,
        "unspeakable": bool(_UNSPEAKABLE.fullmatch(text)),
        "number": text.isdigit(),
        "ordinal": text[0].isdigit() and not text.isdigit(),
        "mc": text == "mc",
        "elided": text in ("o", "d"),
    }
    return (kind for kind, fit in fits.items() if fit)


def _name_and_generation(name: str, generation: list[Slot]) -> Templates:
    suffix = show(generation, "generations")
    return {VALUE: spaced(name, suffix), "name": name, "generation": suffix}


def _is_organisation(slots: list[Slot]) -> bool:
    words = [slot for slot in slots if not slot.is_("sign")]
    if len(words) < 2:
        return False
    # A word alone before a comma is a family name, as in "Flowers, Anna".
    is_turned = slots[1].is_(",") and not any_is(words[1:], "legal_forms")
    if any_is(words[is_turned:], "organisation_words") or any_is(words, "number"):
        return True
    forms = [slot for slot in words if slot.is_("legal_forms") and not slot.is_("credentials")]
    if any(not form.is_("also_names", "short") for form in forms):
        return True
    last = words[-1]
    if last not in forms:
        return False
    if at(slots, slots.index(last) - 1).is_("joiners"):  # Smith & Co.
        return True
    if last.is_("also_names"):  # Nestlé SA, but not Maria Sa or LI NA.
        return last.is_("capitals") and not words[0].is_("capitals")
    return len(words) > 2 or not any_is(slots, ",")  # Smith, A.B. is a person.


def _joins(slots: list[Slot], index: int) -> bool:
    """Whether a word stands between two people. The y of "Ortega y Gasset" does not."""
    if not (0 < index < len(slots) - 1 and slots[index].is_("joiners")):
        return False
    after = slots[index + 1 :]
    if not slots[index].is_("also_names") or after[0].is_("titles"):
        return True
    names = [slot for slot in after if not slot.is_("sign", "generations", "credentials")]
    return len(names) > 1 and not after[0].is_("particles") and not any_is(slots, ",")


def _with_family_of(person: Person, other: Person) -> Person:
    """Gives a partner who has only given names, as in "John & Mary Smith", the other's family."""
    names = person.given + person.family
    only_given = other.family_first or all(slot.is_("letter", "hyphenated") for slot in names[1:])
    if person.family_first or not names or not only_given or not other.given:
        return person
    return replace(other, given=names, generation=person.generation)
