"""What is known of each kind of field before any table is seen.

A table moves these figures only by the duplicates that its other fields prove, and only within
their bounds. So no table can teach that a given name hardly matters, or that nobody moves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Holder(Enum):
    """Who holds one value, beside the strangers who do so by chance."""

    SUBJECT = auto()  # relatives and sister companies mostly have other values
    HOUSEHOLD = auto()  # or an office
    ADDRESS = auto()  # the same, and all the fields of this kind change in one move


@dataclass(frozen=True)
class Prior:
    """`levels` are as a policy writes them. Each has the share of duplicates that reach it, and
    the most bits that reaching it can tell: however few rows show it, others reach it too. A level
    with negative bits is a sign of relatives, and counts for so much less than a plain difference.

    `differs` is the share of duplicates with another value altogether: usual, least and most.
    `relatives` is the share of relatives who have the same value, as twins have a birthday.
    """

    holder: Holder
    levels: Mapping[str, tuple[float, float]]
    differs: tuple[float, float, float]
    relatives: float = 0
    # From this level down, values are as likely a relative's as mistyped: Jayden and Kayden.
    doubtful: str = "else"
    is_known: bool = True  # If not, the field counts only once duplicates prove to agree in it.


def _unknown(*levels: str) -> Prior:
    shares = {"exact": (0.7, 24.0)} | dict.fromkeys(levels, (0.1 / max(len(levels), 1), 12.0))
    return Prior(Holder.HOUSEHOLD, shares, (0.2, 0.02, 1), is_known=False)


def _of_address(levels: Mapping[str, tuple[float, float]]) -> Prior:
    return Prior(Holder.ADDRESS, levels, (0.15, 0.03, 0.7))


# The shares of relatives who have one birthday, and one name.
TWINS, JUNIORS = 0.02, 0.015
_OWN_NAME, _OWN_CODE = (0.004, 0.0003, 0.08), (0.004, 0.0003, 0.05)
_CONTACT = (0.3, 0.25, 0.9)
_TYPED_WORD = {"exact": (0.78, 16), "edits 1": (0.05, 14), "jaro_winkler 0.9": (0.02, 12)}

PRIORS: dict[str, Prior] = {
    "given_name": Prior(
        Holder.SUBJECT,
        {
            "exact": (0.82, 9),
            "whole_name 0.9": (0.11, 8),
            "initial": (0.03, 9),
            "edits 1": (0.025, 4),  # Daniel and Daniela
            "jaro_winkler 0.85": (0.01, 4),
            "jaro_winkler 0.7": (0.004, 3),
        },
        _OWN_NAME,
        relatives=JUNIORS,
        doubtful="edits 1",
    ),
    "middle_name": Prior(
        Holder.SUBJECT, {"exact": (0.75, 8), "whole_name 0.88": (0.2, 4)}, (0.05, 0.02, 0.3)
    ),
    "surname": Prior(
        Holder.HOUSEHOLD,
        {
            "exact": (0.85, 13),
            "whole_name 0.9": (0.08, 13),
            "edits 1": (0.01, 10),
            "jaro_winkler 0.85": (0.015, 9),
            "jaro_winkler 0.75": (0.005, 7),
        },
        (0.045, 0.02, 0.15),
    ),
    "whole_name": Prior(
        Holder.SUBJECT,
        {"exact": (0.75, 18), "whole_name 0.82": (0.22, 15), "whole_name 0.7": (0.025, 4)},
        _OWN_NAME,
        relatives=JUNIORS,
    ),
    "company": Prior(
        Holder.SUBJECT,
        {
            "exact": (0.5, 20),
            "whole_name 0.82": (0.45, 18),
            "edits 1": (0.02, 8),
            # One has a word of its own, or each has, as in a group that may share even a tax id.
            "subset": (0.002, -7),
            "edits 2": (0.005, 4),
            "whole_name 0.2": (0.002, -7),
        },
        (0.02, 0.005, 0.2),
        relatives=0.001,
    ),
    "gender": Prior(Holder.SUBJECT, {"exact": (0.99, 0)}, (0.01, 0.005, 0.5)),
    # Jr against nothing counts as a difference, as it mostly is between a son and his father.
    "generation": Prior(Holder.SUBJECT, {"exact": (0.98, 0)}, (0.02, 0.02, 0.2)),
    "birth_date": Prior(
        Holder.SUBJECT,
        {
            "exact": (0.92, 15),
            "date 1": (0.01, 13),
            "edits 1": (0.05, 10),
            "edits 2": (0.015, 6),
            "edits 3": (0.002, 4),
        },
        (0.004, 0.0003, 0.25),
        relatives=TWINS,
        doubtful="edits 3",
    ),
    "birth_year": Prior(
        Holder.SUBJECT,
        {"exact": (0.85, 7), "number 1": (0.1, 6), "number 3": (0.03, 5)},
        (0.02, 0.005, 0.9),  # An age differs as far as the records' dates do.
        relatives=0.05,
    ),
    # Numbers are often issued in order, so twins and sister companies have neighbouring ones.
    "personal_id": Prior(
        Holder.SUBJECT,
        {"exact": (0.96, 30), "edits 1": (0.03, 7), "edits 2": (0.006, 7)},
        _OWN_CODE,
        relatives=0.001,
    ),
    # Namesakes have addresses that differ by a digit or two.
    "email": Prior(Holder.HOUSEHOLD, {"exact": (0.66, 24), "edits 2": (0.04, 4)}, _CONTACT),
    "phone": Prior(Holder.HOUSEHOLD, {"exact": (0.67, 24), "edits 1": (0.03, 10)}, _CONTACT),
    "account": Prior(Holder.HOUSEHOLD, {"exact": (0.69, 24)}, _CONTACT),
    "whole_address": _of_address(
        {"exact": (0.6, 24), "whole_address 0.85": (0.2, 22), "levenshtein 0.7": (0.05, 12)}
    ),
    "street": _of_address(_TYPED_WORD),
    "house_number": _of_address({"exact": (0.85, 10)}),
    "postal_code": _of_address({"exact": (0.83, 20), "edits 1": (0.02, 14)}),
    "city": _of_address(_TYPED_WORD),
    "region": _of_address({"exact": (0.85, 7)}),
    "category": _unknown(),
    "word": _unknown("edits 1", "jaro_winkler 0.9"),
    "text": _unknown("levenshtein 0.85", "tfidf 0.7", "tfidf 0.4"),
    "identifier": _unknown("edits 1", "edits 2"),
    "integer": _unknown("number 1", "number 3"),
    "decimal": _unknown("number 5"),
}

SUBJECT_NAMES = ("given_name", "whole_name", "company")
NAMES = (*SUBJECT_NAMES, "middle_name", "surname")
PLACES = ("region", "city", "postal_code")
# One subject has one value, which neither follows from its name nor changes when it moves.
WITNESSES = ("birth_date", "personal_id")
# Values are rare by nature. One that many hold is a fault, which `max_names` finds in any run.
RARE = ("personal_id", "email", "phone", "account")
# Those of one home have different surnames so many bits more often than duplicates do.
OTHER_SURNAME_BITS = 3
# The share of duplicates whose address is another one, at least.
MIN_MOVERS = 0.125
