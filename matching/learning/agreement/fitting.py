"""From a sample's evidence to points, and to the sources that list each subject once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from matching.learning.agreement import sources
from matching.learning.agreement.candidates import RANDOM_PAIRS
from matching.learning.agreement.classes import pair_classes
from matching.learning.agreement.comparing import Compared, compare_sample
from matching.learning.agreement.evidence import TEXTS, Evidence
from matching.learning.agreement.mixture import Mixture, fit_mixture
from matching.learning.agreement.patterns import Patterns
from matching.learning.agreement.points import Points, fit_points
from matching.learning.agreement.relevance import Guess
from matching.learning.agreement.roles import Roles, assign_roles, is_declared_personal
from matching.learning.columns import UNTYPED
from matching.learning.learned import FEWEST_MATCHES
from matching.learning.regression import chance_of
from matching.learning.sample import Sample

# No one value is proof on its own: strangers share it once in so many times the table's records.
LEAST_COINCIDENCE = 4
# Near misses can be too rare for the random pairs to show any; they count as so many of them.
UNSEEN = 0.1
# Parents and children of one name and address make well under so many pairs a record.
JUNIORS = 0.1
# Families are common if relatives make so many pairs for each match. A pair that may be relatives
# then has at most these odds, in bits.
FAMILIES, RELATIVES_ODDS = 0.1, -10


@dataclass(frozen=True)
class Fit:
    roles: Roles
    pairs: Compared
    mixture: Mixture
    points: Points
    duplicate_free: Sequence[str] = ()

    @cached_property
    def scores(self) -> np.ndarray:
        return self.points.scores(self.pairs.patterns)

    @cached_property
    def matches(self) -> np.ndarray:
        """How many of the table's matches each pair stands for."""
        patterns = self.pairs.patterns
        chances = chance_of(self.scores - self.points.even_odds)
        return patterns.weight * ~patterns.background * chances


def fit_agreement(evidence: Sequence[Evidence], sample: Sample, entity: str | None) -> Fit:
    pairs = compare_sample(evidence, sample)
    roles = assign_roles(evidence, pairs.patterns, entity)
    related = _related(roles, Guess(pairs.patterns))
    kept = [field for field in evidence if field.reading in related]
    if 0 < len(kept) < len(evidence):
        pairs = compare_sample(kept, sample)
        roles = assign_roles(kept, pairs.patterns, entity)
    fit = _fit(roles, pairs, sample)
    return _with_duplicate_free_sources(_without_false_births(fit, sample, entity), sample)


def _without_false_births(fit: Fit, sample: Sample, entity: str | None) -> Fit:
    """A date that only looks like one of birth, such as a sign-up, would veto every match."""
    evidence = fit.roles.evidence
    vetoing = {
        field
        for field in (evidence[f] for test in fit.mixture.objections for f in test.fields[:1])
        if field.kind == "date" and not is_declared_personal(field)
    }
    if not vetoing or not (rest := [field for field in evidence if field not in vetoing]):
        return fit
    pairs = compare_sample(rest, sample)
    other = _fit(assign_roles(rest, pairs.patterns, entity), pairs, sample)
    is_borne_out = other.roles.witnesses and other.mixture.matches > JUNIORS * sample.records
    return other if is_borne_out else fit


def _related(roles: Roles, guess: Guess) -> Collection[object]:
    """Unrelated columns would pass for witnesses against true matches, so they must go.

    A name, a date of birth or a contact detail stays whatever the closest pairs say: if they
    disagree in it, that speaks against them.
    """
    return {
        field.reading
        for index, field in enumerate(roles.evidence)
        if index in roles.subject
        or field.kind not in UNTYPED
        or field.reading.column.declared
        or is_declared_personal(field)
        or guess.lead(index)
    }


def _fit(roles: Roles, pairs: Compared, sample: Sample) -> Fit:
    guess = Guess(pairs.patterns.condensed())
    patterns, evidence = guess.patterns, roles.evidence
    alone = 1 / (LEAST_COINCIDENCE * sample.records)
    floor = np.array([alone, max(alone, UNSEEN / RANDOM_PAIRS)])
    classes = pair_classes(roles, guess, sample.records)
    mixture = fit_mixture(patterns, classes, floor, roles.tests(patterns))
    mixture = _wary_of_relatives(mixture, roles, patterns)
    graded = [f for f in roles.subject if evidence[f].kind in TEXTS]
    points = fit_points(patterns, mixture, graded)
    counted = [field.needs_counting for field in evidence]
    points = replace(points, term_frequency=points.term_frequency * counted)
    kept = {*roles.personal, *roles.names}
    idle = [f for f in range(len(evidence)) if f not in kept and not mixture.tells(f)]
    if mixture.matches < 2 * FEWEST_MATCHES or len(idle) == len(evidence):
        idle = []  # Without matches, nothing shows that a field is no help.
    return Fit(
        roles, pairs, mixture, points.without(idle).against_only(roles.of_kind("generation"))
    )


def _wary_of_relatives(mixture: Mixture, roles: Roles, patterns: Patterns) -> Mixture:
    """Where families are common, another given name is a relative's, unless something personal
    says otherwise. Relatives can share all the rest, so no fit can tell them by it.
    """
    given, homes = roles.of_kind("given_name"), roles.of_kind("street")
    if not homes or roles.subject != given[:1] or not given:
        return mixture
    lasting = [f for f in roles.personal if roles.evidence[f].kind in ("date", "identifier")]
    unvouched = patterns.differs(given[0]) & ~patterns.equal[:, lasting].any(axis=1)
    at_home = patterns.equal[:, [*homes[:1], *roles.of_kind("surname")[:1]]].all(axis=1)
    relatives = patterns.weight * (unvouched & at_home) @ chance_of(-mixture.log_odds)
    if relatives < FAMILIES * mixture.matches:
        return mixture
    is_held = unvouched & (patterns.label == 0)
    odds = np.where(is_held, np.minimum(mixture.log_odds, RELATIVES_ODDS), mixture.log_odds)
    return replace(mixture, log_odds=odds)


def _with_duplicate_free_sources(fit: Fit, sample: Sample) -> Fit:
    """Learns again across sources alone, to see whether matches within each look real."""
    numbers, names = pd.factorize(sample.sources, sort=True)
    if len(names) < 2:
        return fit
    one, other = numbers[fit.pairs.left], numbers[fit.pairs.right]

    def without_inner_pairs(free: list[int]) -> Fit:
        kept = fit.pairs[(one != other) | ~np.isin(one, free)]
        across = _fit(fit.roles, kept, sample)
        return replace(across, duplicate_free=names[free].tolist())

    if not (suspects := sources.with_few_inner_links(fit.matches, one, other, numbers)):
        return fit
    across = without_inner_pairs(suspects)
    scores = across.points.scores(fit.pairs.patterns)
    free = [
        s for s in suspects if sources.inner_links_are_false(s, fit.matches, scores, one, other)
    ]
    if not free:
        return fit
    return across if free == suspects else without_inner_pairs(free)
