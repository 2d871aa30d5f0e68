"""Which kinds of pair to expect: matches, strangers, and the look-alikes between them.

Sizes and rates here are only where the fit starts.
"""

from itertools import combinations

import numpy as np

from matching.learning.agreement.evidence import NAMES, TEXTS
from matching.learning.agreement.mixture import MATCH, USUAL_AGREEMENT, PairClass
from matching.learning.agreement.patterns import BLANK
from matching.learning.agreement.relevance import Guess
from matching.learning.agreement.roles import PLACES, Roles
from matching.learning.column_kinds import CATEGORY_BITS

# How often a class agrees in a field at first.
OFTEN, SOMETIMES, SELDOM = 0.7, 0.4, 0.05
# How many pairs a class has at first, for each record.
VERY_MANY, MANY, SOME, FEW, VERY_FEW = 10, 2, 0.5, 0.05, 0.005
# Of the pairs within households, at most this share are twins, and as many share a given name.
RELATIVES_ALIKE = 0.15
# Two fields depend on each other if strangers agree in both so many times as often as by chance,
# by at least so many pairs; and if strangers are this share of all who agree in both.
DEPENDENCE, DEPENDENT_PAIRS, DEPENDENT_SHARE = 1.4, 10, 0.2
# Each group is a class of the mixture, and the time of a fit grows with those.
MOST_DEPENDENT_GROUPS = 12
# Pairs are known for strangers if other fields, worth so many bits, score them under these odds.
BITS_TO_JUDGE, STRANGERS_ODDS = 10, -2
# A district has at least so many residents with the same value.
DISTRICT = 16
# A field that the closest pairs agree in less, beyond chance, may be one that changes.
STEADY = 0.3

Groups = list[tuple[int, ...]]


def pair_classes(roles: Roles, guess: Guess, records: int) -> list[PairClass]:
    patterns, groups = guess.patterns, _dependent_groups(roles, guess)
    agreement = {
        f: USUAL_AGREEMENT
        if f in (*roles.names, *roles.personal) or guess.lead(f) > STEADY
        else SELDOM
        for f in range(len(roles.evidence))
    }
    classes = [
        PairClass(patterns.weight.sum()),
        PairClass(SOME * records, agreement, is_match=True),
        *_movers(roles, groups, records),
    ]
    # Strangers of one age and place share a birthday more often than others do.
    coarse = [f for f, field in enumerate(roles.evidence) if field.bits < CATEGORY_BITS]
    for birth in roles.of_kind("date"):
        own = dict.fromkeys(coarse, SOMETIMES) | {birth: USUAL_AGREEMENT}
        classes.append(PairClass(FEW * records, own))
    namesakes = _namesakes(roles, groups, records)
    classes += namesakes
    first_group = len(classes)
    for group in groups:
        together = np.logical_and.reduce([patterns.agrees(field) for field in group])
        own = dict.fromkeys(group, USUAL_AGREEMENT)
        classes.append(PairClass(patterns.weight @ together / 2 + 1, own))
    for namesake in namesakes:
        # Some namesakes live in one town, as many as chance has it.
        for place, group in enumerate(groups, first_group):
            if set(namesake.own).isdisjoint(group):
                both = dict.fromkeys(namesake.own, first_group - 1) | dict.fromkeys(group, place)
                classes.append(PairClass(1, borrowed=both, overlap_of=(first_group - 1, place)))
    for name in roles.subject:
        classes += _neighbours(roles, name, records, len(classes))
    return classes


def _movers(roles: Roles, groups: Groups, records: int) -> list[PairClass]:
    """Matches whose whole address differs at once, if more than a name is left to tell them by.

    A company's other address is as likely a branch.
    """
    evidence = roles.evidence
    addresses = {evidence[place].reading for place in roles.of_kind(*PLACES)}
    places = {f for f, field in enumerate(evidence) if field.reading in addresses}
    beside = {f for group in groups if places & set(group) for f in group}
    places |= beside & set(roles.of_kind("identifier", "integer", "word", "category"))
    kept = [f for f in range(len(evidence)) if f not in places]
    lasting = roles.of_kind("date", "email", "phone", "identifier")
    is_told = any(f in kept and evidence[f].bits > CATEGORY_BITS for f in lasting)
    if len(places) < 2 or not is_told or any(evidence[f].kind in TEXTS for f in roles.subject):
        return []
    borrowed = dict.fromkeys(kept, MATCH)
    return [PairClass(FEW * records, borrowed=borrowed, bound=(1, MATCH, ()), is_match=True)]


def _namesakes(roles: Roles, groups: Groups, records: int) -> list[PairClass]:
    """Strangers of one name, who so share a sex, a web site or much of a mailbox's name.

    They can be told from matches only if the other fields could single a record out.
    """
    evidence, mailboxes = roles.evidence, roles.of_kind("email")
    beside = {f for group in groups if set(group) & set(roles.names) for f in group}
    named = sorted({*roles.names, *beside.intersection(roles.of_kind("text", "word"))})
    others = [f for f in range(len(evidence)) if f not in named]
    following = [f for f in others if evidence[f].bits < CATEGORY_BITS]
    if not named or sum(evidence[f].bits for f in others if f not in following) < BITS_TO_JUDGE:
        return []
    own = dict.fromkeys(named, USUAL_AGREEMENT) | dict.fromkeys(mailboxes + following, SOMETIMES)
    return [PairClass(2 * FEW * records, own, only_loosely=dict.fromkeys(mailboxes, 1))]


def _neighbours(roles: Roles, name: int, records: int, position: int) -> list[PairClass]:
    """A household, a building and a district, whose members differ in all that is personal.

    Then the members of a household who do not: twins, and a child named after a parent.
    """
    evidence, births = roles.evidence, roles.of_kind("date")
    personal = {name, *set(roles.personal) - set(roles.subject)}
    shared = [f for f in range(len(evidence)) if f not in personal]
    if not shared:
        return []
    # A whole name, unlike a given name, is partly shared next door.
    is_whole = evidence[name].kind != "given_name"
    alike = {name: SOMETIMES} if is_whole else {}
    close = {name: len(evidence[name].ladder) // 2} if is_whole else {}
    # If the companies at one address nearly all have similar names, they are not neighbours.
    is_company = evidence[name].kind in TEXTS
    unlike = SOMETIMES if is_company else 0
    of_family = roles.of_kind(*NAMES, "phone", "email")
    at_home = {f: SELDOM if evidence[f].kind == "email" else OFTEN for f in shared}
    widespread = [f for f in shared if evidence[f].usual_count > DISTRICT]
    classes = [
        PairClass(SOME * records, at_home | alike, {}, close, unlike),
        PairClass(MANY * records, {f: SELDOM if f in of_family else OFTEN for f in shared}),
        PairClass(VERY_MANY * records, {f: OFTEN if f in widespread else SELDOM for f in shared}),
    ]
    if is_company and roles.of_kind("street", "phone"):
        premises = {f: MATCH for f in shared if evidence[f].kind not in TEXTS}
        classes.append(PairClass(FEW * records, alike, premises, close, unlike))
    if (births or roles.of_kind("generation")) and not is_company:
        as_at_home = dict.fromkeys([*shared, *alike], position)
        bound = (RELATIVES_ALIKE, position, tuple(roles.of_kind("surname")[:1]))
        juniors = dict.fromkeys(roles.of_kind("generation"), 0.0)
        for same, own in ((births, {}), ([name], juniors))[not births :]:
            borrowed = as_at_home | dict.fromkeys(same, MATCH)
            classes.append(PairClass(VERY_FEW * records, own, borrowed, bound=bound))
    return classes


def _dependent_groups(roles: Roles, guess: Guess) -> Groups:
    """Fields that agree together more than by chance, in pairs that all else sets apart."""
    evidence, patterns = roles.evidence, guess.patterns
    excess: dict[tuple[int, ...], float] = {}
    for group in combinations(range(len(evidence)), 2):
        if sum(field.bits for f, field in enumerate(evidence) if f not in group) < BITS_TO_JUDGE:
            continue
        filled = (patterns.level[:, group] != BLANK).all(axis=1)
        one, other = (patterns.level[:, field] == 0 for field in group)
        apart = patterns.weight * (filled & (guess.without(group) < STRANGERS_ODDS))
        expected = (apart @ one) * (apart @ other) / max(apart.sum(), 1)
        seen, everyone = apart @ (one & other), patterns.weight @ (one & other)
        if seen > max(DEPENDENCE * expected + DEPENDENT_PAIRS, DEPENDENT_SHARE * everyone):
            excess[group] = seen / (expected + 1)
    return sorted(excess, key=lambda group: -excess[group])[:MOST_DEPENDENT_GROUPS]
