"""Estimates how often duplicates agree in each field.

Only pairs that are sure duplicates by their other fields are counted, so that no field can confirm
itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from matching.learning.agreement.comparing import Pairs
from matching.learning.agreement.evidence import Evidence
from matching.learning.agreement.mixture import Chances, Mixture
from matching.learning.agreement.priors import SUBJECT_NAMES, TWINS, Holder
from matching.learning.sample import Sample
from matching.scoring.rules import Limit

# A pair is sure from this chance. A prior weighs as much as so many sure pairs.
SURE, PRIOR_PAIRS = 0.9, 20
# A field of unknown meaning needs so many bits of evidence for each sure pair, and in all.
MIN_BITS, MIN_TOTAL_BITS = 0.15, 12
# An unknown code is an id if it is this long, and contradicts a name or a match this seldom.
MIN_ID_LENGTH, ID_SLIPS = 6, 0.15
# What a header calls a personal id is a family's if this share of those with one differ in name.
SHARED_ID = 0.3
# A value is the subject's own if relatives share it under this share as often as duplicates do.
SELDOM_SHARED = 0.25
# Fathers and sons of one name make fewer sure pairs for each record than this.
MAX_JUNIORS = 0.03


@dataclass(frozen=True)
class SurePairs:
    """Counts by level of the pairs that are sure duplicates without one field.

    `sure` has all of them, and `duplicates` those that remain so when that field is scored too.
    """

    number: int
    field: Evidence
    sure: np.ndarray
    duplicates: np.ndarray

    def shares(self, by_chance: np.ndarray) -> np.ndarray:
        """The field's m probabilities: its prior, moved by these pairs within its bounds."""
        prior = self.field.prior
        counts = self.duplicates + PRIOR_PAIRS * self.field.usual_shares
        if not prior.is_known:
            counts = self.duplicates + self.field.usual_shares + by_chance
        differs = np.clip(counts[-1] / counts.sum(), *prior.differs[1:])
        return np.append(counts[:-1] * (1 - differs) / counts[:-1].sum(), max(differs, 1e-9))

    def is_relevant(self, by_chance: np.ndarray, sample: Sample) -> bool:
        """Whether the field belongs in the rule."""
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


def find_sure_pairs(
    mixture: Mixture, pairs: Pairs, earned: np.ndarray, chances: Chances
) -> Iterator[SurePairs]:
    # However rare a name is, it proves nothing alone: rare names go together, as in one language.
    even_odds = np.log2(mixture.strangers / mixture.matches)
    name = Limit("a name", tuple(mixture.of_kind(*SUBJECT_NAMES, "surname")), -np.inf, even_odds)
    mixture = replace(mixture, limits=[*mixture.limits, name])
    address = mixture.held_by(Holder.ADDRESS)
    without_address = mixture.chances(earned, address)
    for number, field in enumerate(mixture.evidence):
        without = without_address if number in address else mixture.chances(earned, [number])
        is_sure = without.match >= SURE
        if not field.prior.is_known or field.prior.holder is not Holder.SUBJECT:
            # Among many relatives no pair is a sure duplicate. Relatives mostly share such a field
            # too, so it does no harm if some of the likely duplicates are relatives.
            is_sure = (without.stranger <= 1 - SURE) & (without.match > without.relative)
        # The sample's pairs are the evidence, however many of the table's each stands for.
        weight = pairs.weight * is_sure
        weight *= np.count_nonzero(weight) / max(weight.sum(), 1)
        tallies = (pairs.tally(number, field, weight * by) for by in (1, chances.match))
        yield SurePairs(number, field, *tallies)


def with_kind_learned(
    sure_pairs: SurePairs, mixture: Mixture, pairs: Pairs, chances: Chances
) -> Evidence:
    """The field with the prior that these pairs show it to need.

    A field of unknown meaning counts as a household's unless relatives differ in it. A code counts
    as a personal id only if those who share one also share a name.
    """
    field = sure_pairs.field
    equal = pairs.weight * (pairs.level[sure_pairs.number] == 0)
    named = [pairs.tally(n, mixture.evidence[n], equal) for n in mixture.of_kind(*SUBJECT_NAMES)]
    sharing, others = sum(one.sum() for one in named), sum(one[-1] for one in named)
    if field.kind == "personal_id" and others > max(SHARED_ID * sharing, PRIOR_PAIRS):
        return field.as_kind("account", differs=field.prior.differs)
    if field.prior.is_known or sure_pairs.sure.sum() < PRIOR_PAIRS:
        return field
    in_duplicates = sure_pairs.sure[0] / sure_pairs.sure.sum()
    related = pairs.tally(sure_pairs.number, field, chances.relative)
    chance = mixture.u[sure_pairs.number][0]
    share = (related[0] / max(related.sum(), 1) - chance) / max(in_duplicates - chance, 1e-9)
    if related.sum() >= PRIOR_PAIRS and share < SELDOM_SHARED:
        field = field.as_kind(field.kind, holder=Holder.SUBJECT, relatives=max(share, TWINS))
    is_code = field.kind == "identifier" and field.length >= MIN_ID_LENGTH
    is_own = others < ID_SLIPS * sharing and sure_pairs.sure[-1] < ID_SLIPS * sure_pairs.sure.sum()
    return field.as_kind("personal_id") if is_code and is_own else field
