"""The limits that keep relatives and namesakes at or `under` a score, so that they do not merge."""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from matching.learning.agreement.mixture import Mixture
from matching.learning.agreement.priors import (
    OTHER_SURNAME_BITS,
    PLACES,
    SUBJECT_NAMES,
    WITNESSES,
    Holder,
)
from matching.learning.learned import in_halves
from matching.scoring.rules import Limit

# A field that tells less, as a country does, is no second agreement.
COARSE_BITS = 2
_TELL_APART = ("given_name", "whole_name", "generation", *WITNESSES)
_SELDOM = 0.1
_OF_COMPANIES = {"company": "sisters of one name", "personal_id": "sisters of one tax id"}


def shared_limits(mixture: Mixture, under: float) -> Iterator[Limit]:
    """Caps the points of what relatives can share: a household, and with it a name or a birth."""
    shared = tuple(mixture.held_by(Holder.HOUSEHOLD, Holder.ADDRESS))
    if not shared or not mixture.of_kind(*SUBJECT_NAMES, *WITNESSES):
        return
    most = np.log2(mixture.strangers / mixture.relatives)
    is_of_companies = mixture.of_kind("company") and not mixture.of_kind("given_name")
    home = "an office" if is_of_companies else "a household"
    yield Limit(home, shared, -inf, min(most, under) if mixture.has_households else most)
    own = {one.kind: one.prior.relatives for one in mixture.evidence if one.prior.relatives}
    for kind, share in own.items():
        members = [n for n in mixture.of_kind(kind) if n not in shared]
        at_most = most - np.log2(share)
        if mixture.has_households and kind != "personal_id":
            # Twins differ in their names, and juniors in their births, whatever slips a table has.
            others = [n for n in _telling_apart(mixture) if n not in members]
            at_most = min([at_most, *(under - _least_loss(mixture, n) for n in others)])
        name = f"relatives of one {kind.replace('_', ' ')}"
        name = _OF_COMPANIES.get(kind, name) if is_of_companies else name
        yield Limit(name, (*shared, *members), -inf, at_most)
        for surname in mixture.of_kind("surname")[:1] * (kind == "given_name"):
            # Within the limit above, an address would make up for another surname.
            rest = [n for n in (*shared, *members) if n != surname]
            at_most -= mixture.points[surname][-1] + OTHER_SURNAME_BITS
            yield Limit("housemates of one given name", tuple(rest), -inf, at_most)


def namesake_limits(mixture: Mixture, under: float) -> Iterator[Limit]:
    """Caps a given name and a birth date, so that they do not make up for another surname.

    Rare names go together with years and with each other more often than their counts show.
    """
    own = mixture.of_kind("given_name"), mixture.of_kind("birth_date")
    for surname in mixture.of_kind("surname")[:1] * all(own):
        members = (*own[0], *own[1], *_coarse(mixture))
        most = under - in_halves(mixture.points[surname][-1])
        yield Limit("strangers of one given name and birth date", members, -inf, most)


def _coarse(mixture: Mixture) -> list[int]:
    return [n for n, points in enumerate(mixture.points) if 0 < points[0] < COARSE_BITS]


def _telling_apart(mixture: Mixture) -> list[int]:
    """The fields in which relatives differ. An age counts only where duplicates seldom do."""
    return [
        number
        for number, field in enumerate(mixture.evidence)
        if field.kind in _TELL_APART
        or (field.prior.relatives and field.kind != "company" and mixture.m[number][-1] < _SELDOM)
    ]


def _least_loss(mixture: Mixture, number: int) -> float:
    """The points of a field in which relatives differ, though their values may be alike."""
    doubtful = mixture.points[number][mixture.evidence[number].first_doubtful :]
    return in_halves(min(doubtful.max(), -1))


def lone_limits(mixture: Mixture, others: Sequence[Limit], under: float) -> list[list[Limit]]:
    """Caps each value that strangers can share, so that it never merges a pair alone.

    Returns the limits that are needed, and those that only a lower threshold would need.
    """
    evidence = mixture.evidence
    names = mixture.of_kind(*SUBJECT_NAMES, "surname")
    # A postal code that tells nearly as much as a household is that of a few houses.
    places = [n for n in mixture.of_kind(*PLACES) if mixture.points[n][0] < under - 1]
    groups = {"a name": names, "an address": mixture.held_by(Holder.ADDRESS)}
    for kind in ("given_name", "surname"):
        if own := mixture.of_kind(kind):
            groups[f"a {kind.replace('_', ' ')} in a town"] = [*own, *places]
    groups |= {one.label: [n] for n, one in enumerate(evidence) if one.kind != "personal_id"}
    found, spare = list(others), list[Limit]()
    for name, own in groups.items():
        members = list(dict.fromkeys([*own, *_coarse(mixture)]))
        most = sum(mixture.points[n][0] + evidence[n].rarity.max() for n in members)
        is_held = any(one.most <= under and {*members} <= {*one.members} for one in found)
        if own and not is_held:
            limit = Limit(f"{name} alone", tuple(members), -inf, under, alone=True)
            (found if most > under else spare).append(limit)
    return [found[len(others) :], spare]
