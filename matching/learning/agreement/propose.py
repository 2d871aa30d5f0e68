"""From the fitted model to a rule that no shared value can satisfy, with its passes and guards."""

from collections.abc import Iterator, Sequence
from math import isfinite

import numpy as np

from matching.learning.agreement.duplicate_free import duplicate_free_sources
from matching.learning.agreement.fitting import Fit
from matching.learning.agreement.limits import lone_limits, namesake_limits, shared_limits
from matching.learning.agreement.mixture import Mixture
from matching.learning.agreement.priors import SUBJECT_NAMES, WITNESSES
from matching.learning.agreement.witness import min_safe_score
from matching.learning.aspects import Aspect
from matching.learning.learned import Learned, LearnedComparison, LearnedLimit, in_halves
from matching.learning.passes import choose_passes
from matching.learning.sample import Sample
from matching.policy.readers import FAMILY_PARTS
from matching.scoring.rules import Limit

# A pair merges when it is so many bits likelier a match than not. A miss costs less than a merge.
CAUTION = 1
# Points are written in halves.
STEP = 0.5
# So many bits under that it goes to review, and is still considered when clusters are compared.
REVIEW_BITS, PROFILE_MARGIN = 3, 6
# A record fits two clusters if the second is within so many bits of the first.
LEAD = 2
# An id is no evidence once more names hold it than a marriage and slips explain, and an account
# once more do than a family has. Runs do the same for e-mail addresses and phones unasked.
MAX_NAMES = {"personal_id": 3, "account": 6}
# Pairs that are not likely duplicates get this much of a pass, in case no pair is.
_EVERY_PAIR = 1e-6
_TOO_LITTLE = (
    "No two records can agree in enough to tell one subject from namesakes or relatives. A date "
    "of birth, an address or a contact detail would help."
)
_SCALE = "A point doubles the odds of a match. The first level counts; a blank is 0."


def propose_by_agreement(fit: Fit, sample: Sample) -> Learned:
    mixture, pairs = fit.mixture, fit.pairs
    evidence = mixture.evidence
    threshold = in_halves(np.log2(mixture.strangers / mixture.matches) + CAUTION)
    limits = [*mixture.limits, *shared_limits(mixture, threshold - STEP)]
    lone, spare = lone_limits(mixture, limits, threshold - STEP)
    limits += [*namesake_limits(mixture, threshold - STEP), *lone]
    earned = mixture.earned(pairs)
    matches = pairs.weight * mixture.chances(earned).match
    scores = _scores(earned.copy(), limits)
    earned[mixture.of_kind(*WITNESSES)] = 0
    checked = min_safe_score(mixture, pairs, _scores(earned, limits), threshold)
    remark, threshold = _doubt(mixture) if checked > threshold else "", checked
    # A small table has too few duplicates to show which passes later ones will need.
    finders = mixture.of_kind(*WITNESSES, "email", "phone", "account") * sample.is_whole
    passes = choose_passes(
        [key for field in evidence for key in field.blocking_keys],
        sample,
        pairs.left,
        pairs.right,
        matches * (scores >= threshold - PROFILE_MARGIN) + _EVERY_PAIR,
        spares=[evidence[number].blocking_keys[0] for number in finders],
    )
    best = [own.max() + one.rarity.max() for own, one in zip(mixture.points, evidence, strict=True)]
    most = _scores(np.array([*map(in_halves, best)])[:, None], limits)[0]
    if not (merges := bool(most >= threshold)):
        remark = remark or _TOO_LITTLE
    # A name and a home go to review even where they are far from enough to merge.
    names = set(mixture.of_kind(*SUBJECT_NAMES))
    juniors = [in_halves(one.most) for one in limits if names & {*one.members} and not one.alone]
    has_names = any(one.reading.spec.type in FAMILY_PARTS for one in evidence)
    return Learned(
        method="fields that agree",
        scale=_SCALE,
        clauses=[_clause(fit, number) for number in range(len(evidence))],
        limits=[_bounds(limit, evidence) for limit in limits],
        spare_limits=[_bounds(limit, evidence) for limit in spare],
        passes=passes,
        threshold=threshold,
        notify_at=max(min([min(threshold, in_halves(most)) - REVIEW_BITS, *juniors]), 0),
        step=1,
        merges=merges,
        duplicate_free=duplicate_free_sources(pairs, matches, scores, sample),
        no_conflict=list(_guarded(evidence)),
        max_names={
            field.reading: MAX_NAMES[field.kind]
            for field in evidence
            if has_names and field.kind in MAX_NAMES
        },
        remark=remark,
        clustering={"method": "profile", "margin": PROFILE_MARGIN, "lead": LEAD},
    )


def _scores(earned: np.ndarray, limits: Sequence[Limit]) -> np.ndarray:
    for limit in limits:
        limit.apply(earned)
    return earned.sum(axis=0)


def _doubt(mixture: Mixture) -> str:
    """The remark for a threshold that the witnesses raised."""
    names = (mixture.evidence[number].reading.spec.name for number in mixture.of_kind(*WITNESSES))
    return (
        f"Close pairs often differ in {' and '.join(names)}, as namesakes and relatives do, so "
        "the threshold was raised. If one subject can have two, learn again with --exclude."
    )


def _clause(fit: Fit, number: int) -> LearnedComparison:
    mixture = fit.mixture
    field = mixture.evidence[number]
    levels = dict(zip(field.levels, map(in_halves, mixture.points[number]), strict=True))
    options = {**field.options, "term_frequency": 1 if field.rarity.any() else None}
    # Newborn twins and unidentified patients have all else in common.
    needs_name = mixture.has_households and not mixture.of_kind("company")
    options["both_blank"] = 0 if field.kind == "given_name" and needs_name else None
    options["one_blank"] = 0 if field.kind == "generation" else None
    note = f"equal in {mixture.m[number][0]:.0%} of duplicates"
    return LearnedComparison(field, options | {"levels": levels}, fit.swaps.get(field.label), note)


def _bounds(limit: Limit, evidence: Sequence[Aspect]) -> LearnedLimit:
    least, most = (in_halves(one) if isfinite(one) else None for one in (limit.least, limit.most))
    return LearnedLimit(
        limit.name, [evidence[number] for number in limit.members], least, most, limit.alone
    )


def _guarded(evidence: Sequence[Aspect]) -> Iterator[Aspect]:
    """The parts for `no_conflict`: Jr and Sr have all else in common, as have Fund II and III."""
    for reading in dict.fromkeys(one.reading for one in evidence):
        for part in ("generation", "numbers"):
            if part in reading.spec.parts and reading.column.meaning and not reading.is_list:
                yield Aspect(reading, part, evidence[0].sample)
