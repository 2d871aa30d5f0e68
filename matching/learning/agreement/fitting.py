"""Fits the mixture in rounds: counts matches and relatives, and then re-estimates each field."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from matching.learning.agreement.candidates import draw_candidates
from matching.learning.agreement.comparing import Pairs, Swaps, compare_pairs, find_swaps
from matching.learning.agreement.dependence import dependence_limits
from matching.learning.agreement.evidence import Evidence
from matching.learning.agreement.mixture import Mixture
from matching.learning.agreement.priors import RARE, WITNESSES, Holder
from matching.learning.agreement.subject_name import with_subject_name
from matching.learning.agreement.sure_pairs import PRIOR_PAIRS, find_sure_pairs, with_kind_learned
from matching.learning.sample import Sample

ROUNDS, COUNTING_ROUNDS = 4, 12
# Tomorrow's records may have duplicates and relatives, even if today's have none: at least so many
# duplicates for each record, and so many relatives for each duplicate; fewer if a witness shows it.
MIN_MATCHES, MIN_RELATIVES, MIN_PROVED_RELATIVES = 0.002, 1, 0.02
# Up to this share of the duplicates are missed. A character of a code tells at most so many bits.
MISSED, BITS_A_CHARACTER = 0.05, 3
# A pair whose odds are under this is a pair of strangers in every later round.
_NEGLIGIBLE_ODDS = 2.0**-16


@dataclass(frozen=True)
class Fit:
    """The fitted model, with the candidate pairs that may be matches or relatives."""

    mixture: Mixture
    pairs: Pairs
    swaps: Swaps


def fit_mixture(evidence: Sequence[Evidence], sample: Sample, of_households: bool) -> Fit:
    left, right, weight, is_random = draw_candidates(evidence, sample)
    if not of_households or any(one.kind == "given_name" for one in evidence):
        evidence = with_subject_name(evidence, left, right)
    if of_households:
        evidence = [one for one in evidence if one.prior.holder is not Holder.SUBJECT] or evidence
    swaps = find_swaps(evidence, left, right)
    pairs = compare_pairs(evidence, swaps, left, right, weight)
    # One random pair stands for very many, so a level that none of them reached may still occur.
    unseen = weight[is_random].max(initial=1)
    u = [_shares(pairs, n, field, 1, unseen) for n, field in enumerate(evidence)]
    start = sample.records / 4
    mixture = Mixture(
        evidence, [one.usual_shares for one in evidence], u, start, start, sample.pairs
    )
    is_close = ~is_random & (np.maximum(*mixture.odds(mixture.earned(pairs))) > _NEGLIGIBLE_ODDS)
    for _ in range(ROUNDS):
        close = pairs[is_close]
        earned = mixture.earned(close)
        mixture = _recounted(mixture, earned, close.weight, sample)
        chances = mixture.chances(earned)
        stranger = np.ones(len(weight))
        stranger[is_close] = chances.stranger
        all_sure = list(find_sure_pairs(mixture, close, earned, chances))
        mixture = replace(
            mixture,
            evidence=[with_kind_learned(one, mixture, close, chances) for one in all_sure],
            m=[sure_pairs.shares(mixture.u[sure_pairs.number]) for sure_pairs in all_sure],
            u=[_shares(pairs, n, one, stranger, unseen) for n, one in enumerate(evidence)],
        )
        mixture = replace(mixture, limits=dependence_limits(mixture, pairs, stranger))
    kept = [one.number for one in all_sure if one.is_relevant(mixture.u[one.number], sample)]
    kept = kept or list(range(len(all_sure)))
    mixture, pairs = mixture.only(kept), pairs.of_fields(kept)
    mixture = replace(mixture, limits=dependence_limits(mixture, pairs, stranger))
    close, labels = pairs[is_close], {one.label for one in mixture.evidence}
    swaps = {label: other for label, other in swaps.items() if other.label in labels}
    return Fit(_recounted(mixture, mixture.earned(close), close.weight, sample), close, swaps)


def _recounted(mixture: Mixture, earned: np.ndarray, weight: np.ndarray, sample: Sample) -> Mixture:
    """Expectation-maximization of how many pairs are matches, and how many relatives."""
    match, relative = mixture.odds(earned)
    match, relative = match / mixture.matches, relative / mixture.relatives
    matches, relatives = mixture.matches, mixture.relatives
    # Where no field is a subject's own, the household is the subject.
    has_relatives = bool(mixture.held_by(Holder.SUBJECT))
    can_prove = mixture.of_kind("given_name") and mixture.of_kind(*WITNESSES)
    least = MIN_PROVED_RELATIVES if can_prove else MIN_RELATIVES
    for _ in range(COUNTING_ROUNDS):
        share = weight / (1 + matches * match + relatives * relative)
        matches = max(matches * (match @ share), MIN_MATCHES * sample.records)
        relatives = max(relatives * (relative @ share), least * matches + PRIOR_PAIRS)
        relatives = relatives if has_relatives else _NEGLIGIBLE_ODDS * matches
    return replace(mixture, matches=matches, relatives=relatives)


def _shares(
    pairs: Pairs, number: int, field: Evidence, stranger: np.ndarray | float, unseen: float
) -> np.ndarray:
    """A field's u probabilities: the share of strangers at each level.

    Rare equal values are all among the candidates. Near ones are seen only in random pairs, so each
    such level gets `unseen` more.
    """
    counts = pairs.tally(number, field, pairs.weight * stranger) + unseen
    total = counts.sum()
    counts[0] += 1 - unseen
    if field.kind in (*RARE, "birth_date"):
        # A few "strangers" with one such value are duplicates that were missed.
        missed = 3 + MISSED * (pairs.weight * (1 - stranger)) @ (pairs.level[number] == 0)
        counts[0] = max(counts[0] - missed, total * 2 ** (-BITS_A_CHARACTER * field.length))
    return counts / total
