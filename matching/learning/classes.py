"""Which kinds of pair to expect: matches, strangers, relatives, namesakes and neighbours."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from matching.learning.evidence import NAMES, Evidence
from matching.learning.mixture import MATCH, PairClass, expected_rates
from matching.learning.patterns import BLANK, Patterns

# Of the pairs within households, at most this share are twins, and as many share a given name.
RELATIVES_ALIKE = 0.04
MOST_DEPENDENT_PAIRS = 12
BEST_PAIRS = 40


def anchors(evidence: Sequence[Evidence], patterns: Patterns, entity: str | None) -> list[int]:
    """The fields that name a record's subject. Those who only share an address differ in one."""
    of_kind = partial(_of_kind, evidence)
    if entity == "household":
        return of_kind("surname")[:1] + of_kind("street")[:1]
    person, company = of_kind("given_name")[:1], _organisation(evidence, patterns)
    if company and entity != "person":
        is_employer = entity is None and person and _is_employer(evidence, company[0], person[0])
        if not is_employer:
            return company
    if person:
        return person
    most_bits = max(field.bits for field in evidence)
    names = [f for f in of_kind("word", "surname", "text") if evidence[f].bits > most_bits / 2.5]
    texts = [f for f in names if evidence[f].kind == "text"]
    if texts and (names[0] in texts or len(names) - len(texts) < 2):
        return [next((f for f in texts if _follows_the_rest(patterns, f)), texts[0])]
    return [f for f in names if f not in texts][:2]


def _organisation(evidence: Sequence[Evidence], patterns: Patterns) -> list[int]:
    """The field of organisations' names. With no legal forms in them, they must lead the table."""
    companies, most_bits = _of_kind(evidence, "company"), max(field.bits for field in evidence)
    for index, field in enumerate(evidence):
        if field.kind in ("company", *NAMES, "street"):
            break
        is_varied = field.bits > 0.75 * most_bits and field.filled > 0.9
        if field.reading.column.kind == "text" and is_varied and _follows_the_rest(patterns, index):
            return [index]
    return companies[:1]


def _is_employer(evidence: Sequence[Evidence], company: int, person: int) -> bool:
    """Whether a company is a fact about a person, rather than the person its contact."""
    lead = evidence[company].filled / evidence[person].filled
    if lead > 2:
        return False
    has_births = any(evidence[date].filled > 0.2 for date in _of_kind(evidence, "date"))
    # Where the company comes first, a table of its staff is told by how often its name recurs.
    is_shared = evidence[company].bits < evidence[person].bits
    return has_births or is_shared or lead < 0.95 or person < company


def pair_classes(
    evidence: Sequence[Evidence], patterns: Patterns, named_by: list[int], records: int
) -> list[PairClass]:
    groups = _dependent_groups(evidence, patterns)
    agreement = {
        f: 0.85 if field.kind in NAMES or f in named_by or _follows_the_rest(patterns, f) else 0.05
        for f, field in enumerate(evidence)
    }
    classes = [
        PairClass(patterns.weight.sum()),
        PairClass(records / 2, agreement, is_match=True),
        *_movers(evidence, groups, records),
    ]
    namesakes = _namesakes(evidence, named_by, groups, records)
    classes += namesakes
    first_group = len(classes)
    for group in groups:
        together = np.logical_and.reduce([patterns.agrees(field) for field in group])
        classes.append(PairClass(patterns.weight @ together / 2 + 1, dict.fromkeys(group, 0.9)))
    for namesake in namesakes:
        # Some namesakes live in one town, as many as chance has it.
        for place, group in enumerate(groups, first_group):
            if set(namesake.own).isdisjoint(group):
                both = dict.fromkeys(namesake.own, first_group - 1) | dict.fromkeys(group, place)
                classes.append(PairClass(1, borrowed=both, overlap_of=(first_group - 1, place)))
    for anchor in named_by:
        classes += _neighbours(evidence, patterns, anchor, records, len(classes))
    return classes


def first_guess(patterns: Patterns) -> list[np.ndarray]:
    """Each level's bits, if matches agreed in each field most of the time."""
    chances = map(patterns.chance, range(len(patterns.level_counts)))
    return [np.log2(expected_rates(chance, 0.85) / chance) for chance in chances]


def _movers(
    evidence: Sequence[Evidence], groups: list[tuple[int, ...]], records: int
) -> list[PairClass]:
    """Matches whose whole address differs at once, if more than a name is left to tell them by."""
    places = set(_of_kind(evidence, "street", "postal_code"))
    sources = {evidence[place].reading.spec.name for place in places}
    places |= {f for f, field in enumerate(evidence) if field.reading.spec.name in sources}
    beside = {f for group in groups if places & set(group) for f in group}
    places |= beside & set(_of_kind(evidence, "identifier", "word", "category"))
    kept = [f for f in range(len(evidence)) if f not in places]
    kinds = {evidence[field].kind for field in kept if evidence[field].bits > 4.5}
    telling = kinds & {"date", "email", "phone", "identifier"}
    # A company's other address is as likely a branch.
    personal = _of_kind(evidence, "given_name", "date", "email") and "company" not in kinds
    if len(places) < 2 or not (telling and personal):
        return []
    borrowed = dict.fromkeys(kept, MATCH)
    return [PairClass(records / 20, borrowed=borrowed, bound=(1, MATCH, ()), is_match=True)]


def _namesakes(
    evidence: Sequence[Evidence], named_by: list[int], groups: list[tuple[int, ...]], records: int
) -> list[PairClass]:
    """Strangers of one name, who so share a title, a web site or much of a mailbox's name."""
    named, mailboxes = sorted({*_of_kind(evidence, *NAMES), *named_by}), _of_kind(evidence, "email")
    beside = {f for group in groups if set(group) & set(named) for f in group}
    named = sorted({*named, *beside.intersection(_of_kind(evidence, "text", "word"))})
    following = [f for f, field in enumerate(evidence) if field.bits < 4.5 and f not in named]
    rest = sum(field.bits for f, field in enumerate(evidence) if f not in named + following)
    if not named or rest < 15:
        return []
    own = dict.fromkeys(named, 0.9) | dict.fromkeys(mailboxes + following, 0.5)
    return [PairClass(records / 10, own, only_loosely=dict.fromkeys(mailboxes, 1))]


def _neighbours(
    evidence: Sequence[Evidence], patterns: Patterns, anchor: int, records: int, position: int
) -> list[PairClass]:
    """A household, a building and a district, whose members differ in name and date of birth.

    Then the members of a household who do not: twins, and a child named after a parent.
    """
    dates = _of_kind(evidence, "date")
    personal = {anchor, *dates, *_personal_codes(evidence, patterns, anchor)}
    shared = [index for index in range(len(evidence)) if index not in personal]
    if not shared:
        return []
    # A whole name, unlike a given name, is partly shared next door.
    whole_name = evidence[anchor].kind != "given_name"
    alike = {anchor: 0.3} if whole_name else {}
    close = {anchor: len(evidence[anchor].ladder) // 2} if whole_name else {}
    # If the companies at one address nearly all have similar names, they are not neighbours.
    unlike = 0.5 if evidence[anchor].kind == "company" else 0
    household = PairClass(records / 2, dict.fromkeys(shared, 0.7) | alike, {}, close, unlike)
    building = {f: 0.1 if evidence[f].kind in ("surname", "phone") else 0.6 for f in shared}
    district = {f: 0.7 if evidence[f].bits < np.log2(records) - 4 else 0.02 for f in shared}
    classes = [household, PairClass(records * 2, building), PairClass(records * 10, district)]
    if evidence[anchor].kind in ("text", "company") and _of_kind(evidence, "street", "phone"):
        premises = {f: MATCH for f in shared if evidence[f].kind != "text"}
        classes.append(PairClass(records / 20, alike, premises, close, unlike))
    if dates and evidence[anchor].kind != "company":
        at_home = dict.fromkeys([*shared, *alike], position)
        bound = (RELATIVES_ALIKE, position, tuple(_of_kind(evidence, "surname")[:1]))
        for same in (dates, [anchor]):
            borrowed = at_home | dict.fromkeys(same, MATCH)
            classes.append(PairClass(records / 200, borrowed=borrowed, bound=bound))
    return classes


def _of_kind(evidence: Sequence[Evidence], *kinds: str) -> list[int]:
    return [index for index, field in enumerate(evidence) if field.kind in kinds]


def _personal_codes(evidence: Sequence[Evidence], patterns: Patterns, anchor: int) -> set[int]:
    """Identifiers and e-mail addresses that people of different names seldom share."""
    codes = set()
    for index, field in enumerate(evidence):
        if field.kind in ("identifier", "email") and field.length >= 7:
            same = patterns.weight * patterns.equal[:, index] * (patterns.level[:, anchor] != BLANK)
            if same @ patterns.differs(anchor) < 0.2 * same.sum():
                codes.add(index)
    return codes


def rest_score(patterns: Patterns, bits: list[np.ndarray], without: Sequence[int]) -> np.ndarray:
    return patterns.total([points * (field not in without) for field, points in enumerate(bits)])


def _follows_the_rest(patterns: Patterns, field: int) -> bool:
    """Whether the pairs that agree most in all else agree in this field too."""
    score = rest_score(patterns, first_guess(patterns), [field])
    filled = np.flatnonzero((patterns.level[:, field] != BLANK) & ~patterns.background)
    top = filled[np.argsort(-score[filled], kind="stable")[:BEST_PAIRS]]
    levels = np.bincount(patterns.level[top, field], None, patterns.level_counts[field])
    return np.cumsum(levels / max(len(top), 1) - patterns.chance(field)).max() > 0.3


def _dependent_groups(evidence: Sequence[Evidence], patterns: Patterns) -> list[tuple[int, ...]]:
    """Fields that agree together more than by chance, in pairs that all else sets apart."""
    bits = first_guess(patterns)
    excess: dict[tuple[int, ...], float] = {}
    for group in combinations(range(len(evidence)), 2):
        if sum(field.bits for index, field in enumerate(evidence) if index not in group) < 10:
            continue
        filled = (patterns.level[:, group] != BLANK).all(axis=1)
        one, other = (patterns.level[:, field] == 0 for field in group)
        apart = patterns.weight * (filled & (rest_score(patterns, bits, group) < -2))
        expected = (apart @ one) * (apart @ other) / max(apart.sum(), 1)
        seen = apart @ (one & other)
        if seen > 1.4 * expected + 10 and seen > 0.2 * patterns.weight @ (one & other):
            excess[group] = np.log2(seen / (expected + 1))
    return sorted(excess, key=lambda group: -excess[group])[:MOST_DEPENDENT_PAIRS]
