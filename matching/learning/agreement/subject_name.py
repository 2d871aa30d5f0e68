"""Which field names the subject, where headers and lists of names do not show it.

It is the one in which people of one home differ. Taking another for it would merge households.
"""

from collections.abc import Sequence

import numpy as np

from matching.learning.agreement.evidence import Evidence
from matching.learning.agreement.priors import SUBJECT_NAMES
from matching.learning.aspects import WELL_FILLED
from matching.learning.column_kinds import CATEGORY_BITS

# Names are turned if people of one home share the first so many times as often, and so many more.
TURNED, MIN_TURNED = 1.5, 20
# A word that is equal in a smaller share of one home's pairs may have nothing to do with them.
MIN_EQUAL = 0.05


def with_subject_name(
    evidence: Sequence[Evidence], left: np.ndarray, right: np.ndarray
) -> list[Evidence]:
    first = {one.kind: one for one in reversed(evidence)}
    homes = [["whole_address"], ["phone"], ["email"], ["street", "house_number"]]
    at_home = np.zeros(len(left), bool)
    for kinds in (kinds for kinds in homes if kinds[0] in first):
        at_home |= np.all([first[one].equal(left, right) for one in kinds if one in first], axis=0)
    equal = {one: np.count_nonzero(one.equal(left[at_home], right[at_home])) for one in evidence}
    changed: dict[Evidence, str] = {}
    if {"given_name", "surname"} <= set(first):
        given, family = first["given_name"], first["surname"]
        if equal[given] >= TURNED * equal[family] + MIN_TURNED:
            changed = {given: "surname", family: "given_name"}
    elif at_home.any() and first.keys().isdisjoint(SUBJECT_NAMES):
        words = [one for one in evidence if _may_be_a_name(one)]
        related = [one for one in words if equal[one] > MIN_EQUAL * at_home.sum()]
        changed = dict.fromkeys(sorted(related or words, key=equal.__getitem__)[:1], "given_name")
    return [
        Evidence(one.reading, one.part, changed[one], one.sample) if one in changed else one
        for one in evidence
    ]


def _may_be_a_name(field: Evidence) -> bool:
    is_word = field.kind in ("word", "surname")
    return is_word and field.filled > WELL_FILLED and field.bits > CATEGORY_BITS
