"""Checks the model against witnesses, and gives the range of precision that follows.

A witness is a field that a subject has one of, such as a date of birth. It is held out of the
score, and should then agree as often as the score predicts.
"""

from dataclasses import dataclass, replace

import numpy as np

from matching.clusters.graph import lowest_member
from matching.learning.agreement.comparing import Pairs, compare_pairs
from matching.learning.agreement.evidence import BLANK
from matching.learning.agreement.fitting import Fit
from matching.learning.agreement.mixture import Mixture
from matching.learning.agreement.priors import WITNESSES, Holder
from matching.learning.merged_pairs import MergedPairs
from matching.learning.precision_range import PrecisionRange

# The bits by which strangers may look alike more often than the model says, and their spread
# where nothing shows it.
_SHIFTS, UNCHECKED_BITS = np.arange(-4, 16, 0.25), 2
# Less likely pairs are in the sample only if they agree in the witness.
MIN_CHANCE = 0.1
# What a witness finds holds only roughly for the pairs that lack it.
MIN_DOUBT_BITS = 1.5
# Before their own fields are read, two records of one cluster are a match by so many bits.
CLUSTER_BITS = 7
# Two subjects that no field tells apart make up to this share of the merges: where there is a
# witness, and where there is none.
UNSEEN, UNSEEN_UNCHECKED = 0.005, 0.1
# A witness that a smaller share of the merged pairs have says nothing of the others.
MIN_WITNESSED = 0.05
# For the high end: of the merges with less than this probability, at least this share are wrong.
PLAINLY_WRONG, AT_LEAST_WRONG = 0.05, 0.75
# A rule fails if more than this share of its merges, and of at least so many, are contradicted.
MAX_CONTRADICTED, MIN_PAIRS = 0.4, 10
_STEPS = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.997, 0.9995])


@dataclass(frozen=True)
class Check:
    """Strangers look alike `shift` bits more often than the model says, give or take `spread`."""

    shift: float
    spread: float
    fields: list[str]


def check_by_witnesses(fit: Fit) -> Check:
    """Finds the shift of the odds that best predicts the witnesses."""
    mixture, pairs = fit.mixture, fit.pairs
    earned, fields = mixture.earned(pairs), []
    likelihood = -((_SHIFTS / UNCHECKED_BITS) ** 2) / 2
    for number in mixture.of_kind(*WITNESSES):
        match, relative = mixture.odds(earned, [number])
        asked = (pairs.level[number] != BLANK) & (match > MIN_CHANCE * (1 + match + relative))
        if not asked.any():
            continue
        field, weight = mixture.evidence[number], pairs.weight[asked]
        told = np.exp2(earned[number, asked], dtype=np.float64)
        match, relative, share = match[asked], relative[asked], field.prior.relatives
        before, after = match + relative, match * told + relative * (1 - share + share * told)
        weight = weight * weight.sum() / (weight @ weight)
        likelihood += [weight @ np.log((after + k) / (before + k)) for k in np.exp2(_SHIFTS)]
        fields.append(field.reading.column.name)
    belief = np.exp(likelihood - likelihood.max())
    shift = np.average(_SHIFTS, weights=belief)
    spread = np.sqrt(np.average((_SHIFTS - shift) ** 2, weights=belief))
    return Check(float(shift), float(spread), fields)


def contradicted(mixture: Mixture, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Which pairs have a witness, and which have only witnesses that differ."""
    witnesses = mixture.of_kind(*WITNESSES)
    level = pairs.level[witnesses]
    first = np.array([mixture.evidence[number].first_doubtful for number in witnesses], int)
    has_one = (level != BLANK).any(axis=0)
    return has_one, has_one & ((level == BLANK) | (level >= first[:, None])).all(axis=0)


def min_safe_score(mixture: Mixture, pairs: Pairs, scores: np.ndarray, merge_at: float) -> float:
    """The lowest threshold from `merge_at` up whose merges the witnesses do not mostly contradict.

    `scores` are without the witnesses. If even the highest are contradicted, the result is so high
    that only a pair whose witness agrees can reach it.
    """
    has_one, differs = contradicted(mixture, pairs)
    at = merge_at
    while np.count_nonzero(asked := has_one & (scores >= at)) >= (
        MIN_PAIRS if at == merge_at else 1
    ):
        if np.average(differs[asked], weights=pairs.weight[asked]) <= MAX_CONTRADICTED:
            break
        at += 1
    return at


def corrected(mixture: Mixture, bits: float) -> Mixture:
    return replace(mixture, strangers=mixture.strangers * 2**bits)


def estimate_precision(fit: Fit, check: Check, merged: MergedPairs) -> PrecisionRange:
    mixture = fit.mixture
    pairs = compare_pairs(mixture.evidence, fit.swaps, merged.left, merged.right, merged.weight)
    # A model that is off in one direction is that unreliable in either.
    doubt = abs(check.shift) + 2 * check.spread + MIN_DOUBT_BITS
    worst, best = corrected(mixture, doubt), corrected(mixture, -doubt)
    has_one, differs = (
        np.average(one, weights=pairs.weight) for one in contradicted(mixture, pairs)
    )
    witnesses = ((mixture.m[n], mixture.evidence[n]) for n in mixture.of_kind(*WITNESSES))
    slips = max((m[field.first_doubtful :].sum() for m, field in witnesses), default=0)
    least = float(np.average(_chances(best, pairs, False) < PLAINLY_WRONG, weights=pairs.weight))
    least *= AT_LEAST_WRONG
    most = 1 - float(np.average(_chances(worst, pairs, True), weights=pairs.weight))
    most = max(most, differs / max(has_one, MIN_CHANCE) - slips)
    # Nothing but a tax id speaks for a company under two names, and a group may share that.
    for number in mixture.of_kind("company"):
        is_other = np.append(mixture.points[number] < 0, False)[pairs.level[number]]
        most += np.average(is_other, weights=pairs.weight)
    is_checked = bool(check.fields) and has_one >= MIN_WITNESSED
    most += UNSEEN if is_checked else UNSEEN_UNCHECKED
    basis = (
        f"The model was checked against {' and '.join(check.fields)}, held out of its scores; "
        f"{has_one:.0%} of the merged pairs have such a field."
        if is_checked
        else "Too few pairs have a date of birth or id to check against, so the range is wide."
    )
    return merged.precision_range(least, most, basis)


def _chances(mixture: Mixture, pairs: Pairs, is_strict: bool) -> np.ndarray:
    """Each merged pair's probability of being a match, directly or by a chain of links.

    A chain is as sure as its weakest link. If `is_strict`, a pair's own disagreements cap the
    result.
    """
    earned = mixture.earned(pairs)
    direct = chance = mixture.chances(earned).match
    for step in _STEPS:
        linked = direct >= step
        count = max(pairs.left.max(), pairs.right.max()) + 1
        group = lowest_member(count, pairs.left[linked], pairs.right[linked])
        chance = np.maximum(chance, step * (group[pairs.left] == group[pairs.right]))
    if is_strict:
        own = earned[mixture.held_by(Holder.SUBJECT)].sum(axis=0).clip(max=50)
        chance = np.minimum(chance, np.maximum(direct, 1 / (1 + np.exp2(-own - CLUSTER_BITS))))
    return chance
