"""What each field says of a subject: its name, something of its own, or something shared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matching.learning.agreement.evidence import NAMES, TEXTS, Evidence
from matching.learning.agreement.mixture import Test
from matching.learning.agreement.patterns import BLANK, Patterns
from matching.learning.column_kinds import CATEGORY_BITS

# Of pairs that share a personal code, fewer than this differ in name. Shorter codes are shared.
SHARED_CODE, SHORTEST_PERSONAL_CODE = 0.2, 7
# A column that is filled only this often, against the other, does not name every record's subject.
SPARSER = 0.9
# Without known names, a field names the subject if it has this share of the most bits.
NAMING_BITS = 0.4
# A pair is close in a field if it is equal there, or reaches the next level.
CLOSE_LEVELS = 2
PLACES = ("street", "postal_code", "whole_address")
_DETAILS = (*PLACES, "phone", "date", "identifier")


@dataclass(frozen=True)
class Roles:
    """Positions of fields.

    `subject` names it: those who only share an address differ there. `names` are all that its
    namesakes share, `personal` all that its relatives do not, and `witnesses` the telling fields
    that do not follow from a name.
    """

    evidence: Sequence[Evidence]
    subject: list[int]
    names: list[int]
    personal: list[int]
    witnesses: list[int]

    def of_kind(self, *kinds: str) -> list[int]:
        return _of_kind(self.evidence, *kinds)

    def tests(self, patterns: Patterns) -> list[Test]:
        """Matches must often be close in each name and personal field, and equal in a witness."""
        filled = patterns.level != BLANK
        close = filled & (
            patterns.level < np.minimum(CLOSE_LEVELS, np.subtract(patterns.level_counts, 1))
        )
        found = [
            Test((f,), close[:, f], filled[:, f] & ~close[:, f])
            for f in sorted({*self.names, *self.personal})
        ]
        witnessed = (patterns.level[:, self.witnesses] == 0).any(axis=1)
        denied = filled[:, self.witnesses].any(axis=1) & ~witnessed
        return [*found, Test(tuple(self.witnesses), witnessed, denied)]


def assign_roles(evidence: Sequence[Evidence], patterns: Patterns, entity: str | None) -> Roles:
    subject = _subject(evidence, entity)
    names = sorted({*_of_kind(evidence, *NAMES), *subject})
    codes = [
        f for f, field in enumerate(evidence) if _is_personal_code(field, f, patterns, subject)
    ]
    personal = sorted({*subject, *_of_kind(evidence, "date", "generation"), *codes})
    naming = {evidence[f].reading for f in names}
    others = [f for f, field in enumerate(evidence) if field.reading not in naming]
    # Web and e-mail addresses follow from a name, so they are asked only if nothing else can be.
    details = [f for f in others if evidence[f].kind in _DETAILS]
    telling = [f for f in details or others if evidence[f].bits > CATEGORY_BITS - 1]
    return Roles(evidence, subject, names, personal, telling)


def is_declared_personal(field: Evidence) -> bool:
    return field.reading.column.meaning in ("personal_id", "birth_date")


def _of_kind(evidence: Sequence[Evidence], *kinds: str) -> list[int]:
    return [index for index, field in enumerate(evidence) if field.kind in kinds]


def _subject(evidence: Sequence[Evidence], entity: str | None) -> list[int]:
    def best(*kinds: str, count: int = 1) -> list[int]:
        fields = _of_kind(evidence, *kinds)
        most = max((evidence[f].filled for f in fields), default=0)
        fields = [f for f in fields if evidence[f].filled >= most / 2]
        return sorted(fields, key=lambda f: -evidence[f].bits * evidence[f].filled)[:count]

    if entity == "household":
        return best("surname") + best("street")
    person, company = (
        best("given_name", "whole_name"),
        best("company") or best("text") * (entity == "company"),
    )
    is_employer = person and company and not entity and _is_employer(evidence, *company, *person)
    if company and entity != "person" and not is_employer:
        return company
    if person:
        return person
    least = NAMING_BITS * max(field.bits for field in evidence)
    named = [f for f in best("word", "surname", *TEXTS, count=2) if evidence[f].bits > least]
    return [f for f in named if evidence[f].kind in TEXTS][:1] or named


def _is_employer(evidence: Sequence[Evidence], company: int, person: int) -> bool:
    """Whether a company is a fact about a person, rather than the person its contact."""
    firm, name = evidence[company], evidence[person]
    if name.filled < SPARSER * firm.filled:
        return False
    has_births = bool(_of_kind(evidence, "date"))
    return has_births or firm.bits < name.bits or firm.filled < SPARSER * name.filled


def _is_personal_code(field: Evidence, index: int, patterns: Patterns, subject: list[int]) -> bool:
    if field.kind == "identifier" and is_declared_personal(field):
        return True
    if field.kind != "identifier" or field.length < SHORTEST_PERSONAL_CODE:
        return False
    same = patterns.weight * patterns.equal[:, index]
    return any(
        same @ patterns.differs(name) < SHARED_CODE * (same @ (patterns.level[:, name] != BLANK))
        for name in subject
    )
