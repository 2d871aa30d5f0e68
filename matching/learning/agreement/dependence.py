"""Fields that agree together even among strangers, and so must not count twice."""

from collections.abc import Iterator
from math import inf

import numpy as np

from matching.learning.agreement.comparing import Pairs
from matching.learning.agreement.evidence import BLANK
from matching.learning.agreement.mixture import Mixture
from matching.learning.agreement.priors import MIN_MOVERS, NAMES, PLACES, WITNESSES, Holder
from matching.scoring.rules import Limit

# One field follows from another if strangers who share that one agree in it this often at least,
# and so many times as often as other strangers. So many strangers must show it.
MIN_SHARE, MIN_LIFT, MIN_STRANGERS = 0.25, 1.8, 20


def dependence_limits(mixture: Mixture, pairs: Pairs, stranger: np.ndarray) -> list[Limit]:
    """Limits on correlated fields. `stranger` is each pair's probability of being strangers."""
    found = list(_implied(mixture, pairs, stranger))
    if len(address := mixture.held_by(Holder.ADDRESS)) > 1:
        movers = max(MIN_MOVERS, float(np.median([mixture.m[n][-1] for n in address])))
        found.append(Limit("an address", tuple(address), np.log2(movers), inf))
    return found


def _implied(mixture: Mixture, pairs: Pairs, stranger: np.ndarray) -> Iterator[Limit]:
    """A limit for each field with the weaker ones that it implies, as a postal code does a town."""
    evidence, places = mixture.evidence, mixture.of_kind(*PLACES)
    order = sorted(range(len(evidence)), key=lambda n: mixture.points[n][0])
    order = [n for n in order if evidence[n].kind not in NAMES and mixture.points[n][0] > 0]
    for rank, own in enumerate(order):
        if evidence[own].kind in WITNESSES and evidence[own].kind != "birth_date":
            continue
        rows = np.flatnonzero(pairs.level[own] == 0)
        members, most = [own], mixture.points[own][0]
        for other in order[:rank]:
            level = pairs.level[other, rows]
            weight = pairs.weight[rows] * stranger[rows] * (level != BLANK)
            is_seen = stranger[rows] @ (level != BLANK) >= MIN_STRANGERS
            share = weight @ (level == 0) / weight.sum() if is_seen else {own, other} <= set(places)
            if share >= max(MIN_SHARE, MIN_LIFT * mixture.u[other][0]):
                members.append(other)
                most += max(np.log2(mixture.m[other][0] / share), 0)
        if len(members) > 1:
            yield Limit(f"what follows from {evidence[own].label}", tuple(members), -inf, most + 1)
