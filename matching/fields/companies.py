"""The names of companies: their legal forms, and the numbers that tell sister companies apart."""

import re
from collections.abc import Iterator
from functools import cached_property

from jellyfish import damerau_levenshtein_distance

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
from matching.fields.locales import Knowledge, knowledge
from matching.fields.scripts import part_legal_forms

_ROMAN_DIGITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN_TENS = ("", "x", "xx", "xxx", "xl", "l")
_ROMAN = {
    tens + digit: str(10 * ten + one)
    for ten, tens in enumerate(_ROMAN_TENS)
    for one, digit in enumerate(_ROMAN_DIGITS)
    if tens + digit not in ("", "l")
}
_DOTTED = re.compile(r"(?<![^\W_])(?:[^\W\d_]\.)+[^\W\d_](?![^\W_])")
_GLUED_FORM = re.compile(r"(?<=[a-z]{3})(?=gmbh\b)")
_ORDINAL_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
_VOWELLESS = re.compile("[b-df-hj-np-tv-xz]{4,}")
_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{3,}|(?=.{5}$)[b-df-hj-np-tv-xz]+[aeiouy][^aeiouy]*")
# The words of "GmbH & Co. KG" after its "&" are no longer, even if they are mistyped.
_SHORT_WORD = 3
_STANDARD = ("legal_forms", "company_words")


def with_spaced_letters(legal_forms: dict[str, str]) -> dict[str, str]:
    """Adds "l l c" for "llc"."""
    short = (form for form in legal_forms if form.isalpha() and 1 < len(form) <= 4)
    return {" ".join(form): legal_forms[form] for form in short} | legal_forms


class CompanyGrammar(Grammar):
    sections = (
        *_STANDARD,
        "leading_forms",
        "numerals",
        "number_signs",
        "fillers",
        "company_remarks",
    )

    def vocabulary(self) -> Knowledge:
        known = super().vocabulary()
        forms = with_spaced_letters(known["legal_forms"])
        leading = {key: form for key, form in forms.items() if form in known["leading_forms"]}
        letters = {key: key.replace(" ", "") for key in forms.keys() - known["legal_forms"].keys()}
        return known | {"legal_forms": forms, "leading_forms": leading, "letters": letters}

    def split(self, text: str) -> list[str]:
        dotted = part_legal_forms(plain(text, ".&").replace("&", " and "))
        joined = _DOTTED.sub(lambda letters: letters[0].replace(".", ""), dotted)
        return _GLUED_FORM.sub(" ", joined.replace(".", " ")).split()

    def words(self, written: str) -> list[Word]:
        return [
            Word(text, dict(_forms(text)) | (self.listed.get(text) or self._as_mistyped(text)))
            for text in self.split(written)
        ]

    def _as_mistyped(self, text: str) -> dict[str, str]:
        """A legal form with one typing error, as "gmhb", "gbh" or "gmubh".

        With a vowel in place of a letter, it could be a real word.
        """
        forms = self._vowelless_forms if _CONSONANTS.fullmatch(text) else ()
        is_near = any(damerau_levenshtein_distance(text, one) == 1 for one in forms)
        return {"legal_forms": text} if is_near else {}

    @cached_property
    def _vowelless_forms(self) -> list[str]:
        forms = set(knowledge(self.locales)["legal_forms"].values())
        return sorted(filter(_VOWELLESS.fullmatch, forms))

    def arrange(self, slots: list[Slot]) -> Templates:
        slots = _without_remark(slots)
        if len(slots) > 1 and slots[0].is_("the"):
            slots = slots[1:]
        if len(slots) > 1 and slots[-1].is_("the"):
            slots = slots[:-1]
        start, end = 0, _before_damaged_ending(slots)
        while end > 1 and _is_legal_form(slots, end - 1):
            end -= 2 if end > 2 and _joins_legal_forms(slots, end - 2) else 1
        if end > 1 and slots[0].is_("leading_forms") and not _are_initials(slots, 0):
            start = 1
        name = slots[start:end]
        numbers = [
            slot
            for index, slot in enumerate(name)
            if slot.is_("digits", "numerals")
            or (index and slot.is_("roman") and not _are_initials(name, index))
        ]
        words = [
            slot
            for index, slot in enumerate(name)
            if (slot not in numbers or slot.is_("undigited"))
            and not (slot.is_("number_signs") and at(name, index + 1) in numbers)
        ]
        before, after = show(slots[:start], *_STANDARD), show(slots[end:], *_STANDARD)
        return {
            VALUE: spaced(before, _show_name(name), after),
            "name": _show_name(name),
            "words": _show_name(words, "undigited"),
            "numbers": show(numbers, "digits", "numerals", "roman"),
        }


def _forms(text: str) -> Iterator[tuple[str, str]]:
    if text in ("the", "and"):
        yield text, text
    if len(text) <= _SHORT_WORD and text.isalpha():
        yield "short", text
    if text in _ROMAN:
        yield "roman", _ROMAN[text]
    if len(text) == 1 and text.isascii() and text.isalpha():
        yield "letters", text
    if digits := re.findall("[0-9]+", text):
        yield "digits", " ".join(run.lstrip("0") or "0" for run in digits)
        if rest := re.sub("[0-9]+", "", _ORDINAL_ENDING.sub("", text)):
            yield "undigited", rest


def _without_remark(slots: list[Slot]) -> list[Slot]:
    """As in "Quillon Ltd t/a Quick Cars". Only the legal form shows that the name has ended."""
    for index in range(2, len(slots)):
        if slots[index].is_("company_remarks") and slots[index - 1].is_("legal_forms"):
            return slots[:index]
    return slots


def _before_damaged_ending(slots: list[Slot]) -> int:
    """Where the legal form ends in "Quillon GmbH & C", which a narrow column has cut short."""
    for index in range(2, len(slots)):
        if slots[index].is_("and") and slots[index - 1].is_("legal_forms"):
            rest = slots[index + 1 :]
            is_numbered = any_is(rest[-1:], "roman")
            if all(one.is_("short", "legal_forms") for one in rest) and not is_numbered:
                return index
    return len(slots)


def _joins_legal_forms(slots: list[Slot], index: int) -> bool:
    """The "&" of "GmbH & Co", which is also written "u." or mistyped."""
    is_sign = slots[index].is_("letters") and not slots[index].is_("roman")
    return slots[index].is_("and") or (
        is_sign and index > 1 and slots[index - 1].is_("legal_forms")
    )


def _are_initials(slots: list[Slot], index: int) -> bool:
    return slots[index].is_("letters") and (
        at(slots, index - 1).is_("letters") or at(slots, index + 1).is_("letters")
    )


def _is_legal_form(slots: list[Slot], index: int) -> bool:
    """The end of "U S A" is none, but that of "Fund V L P" is."""
    before = slots[index - 1]
    ends_initials = slots[index].is_("letters") and before.is_("letters")
    return slots[index].is_("legal_forms") and (
        not ends_initials or before.is_("roman", "legal_forms")
    )


def _show_name(slots: list[Slot], *kinds: str) -> str:
    """Initials become one word, so that I B M is IBM."""
    return "".join(
        ("" if slot.is_("letters") and at(slots, index - 1).is_("letters") else " ")
        + slot.show(*kinds, "letters", *_STANDARD)
        for index, slot in enumerate(slots)
    ).strip()
