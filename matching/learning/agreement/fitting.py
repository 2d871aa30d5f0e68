"""Moves the priors as far as a table proves.

How often duplicates agree in a field is counted only among pairs that are sure duplicates by
their other fields. So no field can confirm itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from matching.learning.agreement.candidates import draw_candidates
from matching.learning.agreement.comparing import (
    Pairs,
    Swaps,
    compare_pairs,
    find_swaps,
    with_name_order,
)
from matching.learning.agreement.dependence import dependence_limits
from matching.learning.agreement.evidence import BLANK, Evidence
from matching.learning.agreement.mixture import Chances, Mixture
from matching.learning.agreement.priors import RARE, SUBJECT_NAMES, TWINS, WITNESSES, Holder
from matching.learning.sample import Sample
from matching.scoring.rules import Limit

ROUNDS, COUNTING_ROUNDS = 4, 12
# A pair is sure from this chance. A prior weighs as much as so many sure pairs.
SURE, PRIOR_PAIRS = 0.9, 20
# Tomorrow's records may have duplicates and relatives, even if today's have none: at least so many
# duplicates for each record, and so many relatives for each duplicate.
MIN_MATCHES, MIN_RELATIVES, MIN_PROVED_RELATIVES = 0.002, 1, 0.02
# A field of unknown meaning must tell so many bits of a duplicate, and so many of all sure ones.
MIN_BITS, MIN_TOTAL_BITS = 0.15, 12
# Up to this share of the duplicates are missed. A character of a code tells at most so many bits.
MISSED, BITS_A_CHARACTER = 0.05, 3
# A pair whose odds are under this is a pair of strangers in every later round.
_HOPELESS = 2.0**-16
# An unknown code is a personal id if it is this long, and this seldom belies a name or a match.
MIN_ID_LENGTH, ID_SLIPS = 6, 0.15
# What a header calls a personal id is a family's if this share of those with one differ in name.
SHARED_ID = 0.3
# A value is the subject's own if relatives share it under this share as often as duplicates do.
SELDOM_SHARED = 0.25
# Fathers and sons of one name make fewer sure pairs for each record than this.
MAX_JUNIORS = 0.03


@dataclass(frozen=True)
class Fit:
    """`pairs` are those that are not plainly strangers."""

    mixture: Mixture
    pairs: Pairs
    swaps: Swaps


def fit_mixture(evidence: Sequence[Evidence], sample: Sample, of_households: bool) -> Fit:
    left, right, weight, is_random = draw_candidates(evidence, sample)
    evidence = with_name_order(evidence, left, right)
    if of_households:
        evidence = [one for one in evidence if one.prior.holder is not Holder.SUBJECT] or evidence
    swaps = find_swaps(evidence, left, right)
    pairs = compare_pairs(evidence, swaps, left, right, weight)
    # One random pair stands for very many, so a level that none of them reached may still occur.
    unseen = weight[is_random].max(initial=1)
    u = [_shares(pairs, n, field, 1, unseen) for n, field in enumerate(evidence)]
    start = sample.records / 4
    mixture = Mixture(evidence, [_usual(one) for one in evidence], u, start, start, sample.pairs)
    is_close = ~is_random & (np.maximum(*mixture.odds(mixture.earned(pairs))) > _HOPELESS)
    for _ in range(ROUNDS):
        close = pairs[is_close]
        earned = mixture.earned(close)
        mixture = _recounted(mixture, earned, close.weight, sample)
        chances = mixture.chances(earned)
        stranger = np.ones(len(weight))
        stranger[is_close] = chances.stranger
        proofs = list(_proofs(mixture, close, earned, chances))
        mixture = replace(
            mixture,
            evidence=[_as_proved(one, mixture, close, chances) for one in proofs],
            m=[proof.shares(mixture.u[proof.number]) for proof in proofs],
            u=[_shares(pairs, n, one, stranger, unseen) for n, one in enumerate(evidence)],
        )
        mixture = replace(mixture, limits=dependence_limits(mixture, pairs, stranger))
    kept = [one.number for one in proofs if one.is_relevant(mixture.u[one.number], sample)]
    kept = kept or list(range(len(proofs)))
    mixture, pairs = mixture.only(kept), pairs.of_fields(kept)
    mixture = replace(mixture, limits=dependence_limits(mixture, pairs, stranger))
    close, labels = pairs[is_close], {one.label for one in mixture.evidence}
    swaps = {label: other for label, other in swaps.items() if other.label in labels}
    return Fit(_recounted(mixture, mixture.earned(close), close.weight, sample), close, swaps)


@dataclass(frozen=True)
class _Proof:
    """By level, the sampled pairs that are sure without a field: all of them, and those that are
    duplicates once the field has its say.
    """

    number: int
    field: Evidence
    sure: np.ndarray
    duplicates: np.ndarray

    def shares(self, by_chance: np.ndarray) -> np.ndarray:
        prior = self.field.prior
        counts = self.duplicates + PRIOR_PAIRS * _usual(self.field)
        if not prior.is_known:
            counts = self.duplicates + _usual(self.field) + by_chance
        differs = np.clip(counts[-1] / counts.sum(), *prior.differs[1:])
        return np.append(counts[:-1] * (1 - differs) / counts[:-1].sum(), max(differs, 1e-9))

    def is_relevant(self, by_chance: np.ndarray, sample: Sample) -> bool:
        field, seen = self.field, self.sure.sum()
        if not field.prior.is_known:
            agree, chance = 1 - self.sure[-1] / max(seen, 1e-9), 1 - by_chance[-1]
            shares = (self.sure + by_chance) / (seen + 1)
            bits = shares @ np.log2(shares / by_chance)
            return bool(agree > chance and bits > max(MIN_BITS, MIN_TOTAL_BITS / (seen + 1)))
        # A date that no header calls one of birth may be that of something else.
        is_guessed = field.kind == "birth_date" and not field.reading.column.named
        is_refuted = (
            seen > max(PRIOR_PAIRS, MAX_JUNIORS * sample.uniform) and self.sure[-1] > SURE * seen
        )
        return not (is_guessed and is_refuted)


def _proofs(
    mixture: Mixture, pairs: Pairs, earned: np.ndarray, chances: Chances
) -> Iterator[_Proof]:
    # However rare a name is, it proves nothing alone: rare names go together, as in one language.
    even_odds = np.log2(mixture.strangers / mixture.matches)
    name = Limit("a name", tuple(mixture.of_kind(*SUBJECT_NAMES, "surname")), -np.inf, even_odds)
    mixture = replace(mixture, limits=[*mixture.limits, name])
    address = mixture.held_by(Holder.ADDRESS)
    without_address = mixture.chances(earned, address).match
    for number, field in enumerate(mixture.evidence):
        chance = without_address if number in address else mixture.chances(earned, [number]).match
        # The sample's pairs are the evidence, however many of the table's each stands for.
        weight = pairs.weight * (chance >= SURE)
        weight *= np.count_nonzero(weight) / max(weight.sum(), 1)
        tallies = (_tally(pairs, number, field, weight * by) for by in (1, chances.match))
        yield _Proof(number, field, *tallies)


def _as_proved(proof: _Proof, mixture: Mixture, pairs: Pairs, chances: Chances) -> Evidence:
    """A field of unknown meaning is a household's until relatives differ in it. A
    code is a personal id only if those who share one have one name.
    """
    field = proof.field
    equal = pairs.weight * (pairs.level[proof.number] == 0)
    named = [_tally(pairs, n, mixture.evidence[n], equal) for n in mixture.of_kind(*SUBJECT_NAMES)]
    sharing, others = sum(one.sum() for one in named), sum(one[-1] for one in named)
    if field.kind == "personal_id" and others > max(SHARED_ID * sharing, PRIOR_PAIRS):
        return field.as_kind("account", differs=field.prior.differs)
    if field.prior.is_known or proof.sure.sum() < PRIOR_PAIRS:
        return field
    in_duplicates = proof.sure[0] / proof.sure.sum()
    related = _tally(pairs, proof.number, field, chances.relative)
    chance = mixture.u[proof.number][0]
    share = (related[0] / max(related.sum(), 1) - chance) / max(in_duplicates - chance, 1e-9)
    if related.sum() >= PRIOR_PAIRS and share < SELDOM_SHARED:
        field = field.as_kind(field.kind, holder=Holder.SUBJECT, relatives=max(share, TWINS))
    is_code = field.kind == "identifier" and field.length >= MIN_ID_LENGTH
    is_own = others < ID_SLIPS * sharing and proof.sure[-1] < ID_SLIPS * proof.sure.sum()
    return field.as_kind("personal_id") if is_code and is_own else field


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
        relatives = relatives if has_relatives else _HOPELESS * matches
    return replace(mixture, matches=matches, relatives=relatives)


def _usual(field: Evidence) -> np.ndarray:
    prior = field.prior
    agree = np.array([prior.levels[level][0] for level in field.levels[:-1]])
    return np.append(agree * (1 - prior.differs[0]) / agree.sum(), prior.differs[0])


def _tally(pairs: Pairs, number: int, field: Evidence, weight: np.ndarray) -> np.ndarray:
    return np.bincount(pairs.level[number] - BLANK, weight, len(field.levels) + 1)[1:]


def _shares(
    pairs: Pairs, number: int, field: Evidence, stranger: np.ndarray | float, unseen: float
) -> np.ndarray:
    """How often strangers reach each level. Rare equal values are all listed; near ones are not."""
    counts = _tally(pairs, number, field, pairs.weight * stranger) + unseen
    total = counts.sum()
    counts[0] += 1 - unseen
    if field.kind in (*RARE, "birth_date"):
        # A few "strangers" with one such value are duplicates that were missed.
        missed = 3 + MISSED * (pairs.weight * (1 - stranger)) @ (pairs.level[number] == 0)
        counts[0] = max(counts[0] - missed, total * 2 ** (-BITS_A_CHARACTER * field.length))
    return counts / total
