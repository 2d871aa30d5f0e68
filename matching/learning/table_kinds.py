"""What a table is about, which decides its model."""

from collections.abc import Sequence

from matching.learning.agreement.evidence import Evidence
from matching.learning.agreement.priors import NAMES
from matching.learning.aspects import WELL_FILLED

_DETAILS = ("street", "whole_address", "postal_code", "phone", "email", "account", "personal_id")


def is_of_texts(evidence: Sequence[Evidence], entity: str | None) -> bool:
    """People, and companies with a way to reach them, are told apart by what their fields are."""
    columns = [one.reading.column for one in evidence]
    usual = {one.reading.column.kind for one in evidence if one.filled > WELL_FILLED}
    if entity in ("product", "other"):
        return not usual.isdisjoint(("text", "company", "word"))
    # Single words are a place's name, or all that there is to go by; else they may be a person's.
    is_placed = any(one.kind == "coordinates" or one.meaning == "latitude" for one in columns)
    are_titles = is_placed or all(one.kind in ("word", "decimal") for one in columns)
    has_text = not usual.isdisjoint(("text", "company")) or (are_titles and "word" in usual)
    return has_text and entity not in ("person", "household") and not _names_its_subject(evidence)


def can_identify(evidence: Sequence[Evidence]) -> bool:
    """Whether there is more than categories and amounts."""
    return any(one.kind in (*NAMES, *_DETAILS, "word", "text", "identifier") for one in evidence)


def _names_its_subject(evidence: Sequence[Evidence]) -> bool:
    """A film has a director's name and a date, but nothing by which to reach or date a person."""
    kinds = {one.kind for one in evidence}
    named = {one.reading.column.meaning for one in evidence if one.reading.column.named}
    has_births = not named.isdisjoint(("birth_date", "birth_year", "age"))
    has_details = has_births or not kinds.isdisjoint((*_DETAILS, "gender"))
    if "given_name" in named or (has_details and not kinds.isdisjoint(NAMES)):
        return True
    usual = {one.kind for one in evidence if one.filled > WELL_FILLED}
    return "given_name" in usual and usual.isdisjoint(("text", "company"))
