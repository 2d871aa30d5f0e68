"""The order of the steps, from a sample of records to everything that a policy has to say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from matching.errors import MatchlakeError
from matching.learning import verdicts
from matching.learning.classes import first_guess, pair_classes
from matching.learning.columns import Survey, field_names, survey_columns
from matching.learning.comparing import Compared, compare_sample
from matching.learning.evidence import Evidence, gather_evidence
from matching.learning.mixture import Mixture, fit_mixture
from matching.learning.passes import ChosenPass, cautious_passes, choose_passes
from matching.learning.points import Points, fit_points
from matching.learning.readers import read_column
from matching.learning.relevance import unrelated_columns
from matching.learning.sample import Sample
from matching.learning.verdicts import Basis
from matching.learning.windows import RANDOM_PAIRS

FEWEST_RECORDS = 50
ENTITIES = ("person", "household", "company")


@dataclass(frozen=True)
class Hints:
    """What the data cannot tell. `left_out` has the columns already set aside, and why."""

    types: Mapping[str, str] = field(default_factory=dict)
    entity: str | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Learned:
    """`merge_at` is None in a cautious policy, which only queues pairs for review."""

    basis: Basis
    seen: Compared
    points: Points
    passes: list[ChosenPass]
    merge_at: int | None
    notify_at: int
    matches: float = 0
    agreement: Mapping[int, float] = field(default_factory=dict)  # among matches, by field
    duplicate_free: Sequence[str] = ()
    profile: bool = False


def learn(sample: Sample, hints: Hints) -> tuple[Survey, Learned]:
    if sample.records < FEWEST_RECORDS:
        raise MatchlakeError(
            f"{sample.records} records are too few to learn from; it takes {FEWEST_RECORDS}. "
            "Give more, or start from an example policy."
        )
    sample = sample.without_crowds()
    survey, evidence = _read(sample, hints)
    whole = seen = compare_sample(evidence, sample, hints.entity)
    if unrelated := unrelated_columns(evidence, seen.pairs.patterns, seen.named_by) - {
        *hints.types
    }:
        kept = [field for field in evidence if field.reading.column.name not in unrelated]
        seen = compare_sample(kept, sample, hints.entity) if kept else whole
    if verdicts.only_names_tell(seen):
        return survey, _by_names(seen)
    mixture = _fit(seen)
    if not verdicts.found_duplicates(seen, mixture):
        return survey, _cautious(whole)
    return survey, _by_duplicates(seen, mixture)


def _read(sample: Sample, hints: Hints) -> tuple[Survey, list[Evidence]]:
    survey = survey_columns(sample.table.head(sample.uniform), hints.types, hints.entity)
    names = field_names([column.name for column in survey.columns])
    readings = [read_column(column, names[column.name], sample) for column in survey.columns]
    evidence = gather_evidence(readings, sample)
    unfit = verdicts.unfit_columns(evidence, hints.entity)
    evidence = [field for field in evidence if field.reading.column.name not in unfit]
    survey = replace(survey, left_out={**hints.left_out, **survey.left_out, **unfit})
    if not verdicts.can_identify(evidence, sample.records):
        reasons = "".join(f' "{name}": {reason}.' for name, reason in survey.left_out.items())
        raise MatchlakeError(
            f"No columns tell one record's subject from another's.{reasons} Add a name, an address "
            "or a contact detail, or declare a column with --type COLUMN=TYPE."
        )
    return survey, evidence


def _cautious(seen: Compared) -> Learned:
    points = verdicts.cautious_points(first_guess(seen.patterns), seen.sample.records)
    passes = cautious_passes(seen.parts, seen.sample)
    return Learned(Basis.NO_DUPLICATES, seen, points, passes, None, round(points.even_odds))


def _by_names(seen: Compared) -> Learned:
    pairs, name = seen.pairs, seen.evidence[seen.named_by[0]]
    points, merge_at, notify_at = verdicts.name_points(seen)
    similar = (points.scores(pairs.patterns) >= notify_at) * pairs.candidate * pairs.patterns.weight
    # A name with a thousand records counts like one with two.
    counts = np.bincount(name.codes + 1)[name.codes + 1]
    passes = _passes(seen, points, similar / counts[pairs.left] / counts[pairs.right])
    basis = Basis.NO_DUPLICATES if merge_at is None else Basis.NAMES
    return Learned(basis, seen, points, passes, merge_at, notify_at)


def _by_duplicates(seen: Compared, mixture: Mixture) -> Learned:
    seen, mixture, duplicate_free = _with_duplicate_free_sources(seen, mixture)
    points = _points(seen, mixture)
    odds = points.scores(seen.pairs.patterns) - points.even_odds
    one_to_one = len(duplicate_free) == len(set(seen.sample.sources))
    return Learned(
        basis=Basis.DUPLICATES,
        seen=seen,
        points=points,
        passes=_passes(seen, points, seen.pairs.expected_matches(odds)),
        merge_at=round(points.even_odds + verdicts.MERGE_BITS),
        notify_at=round(points.even_odds + verdicts.NOTIFY_BITS),
        matches=mixture.matches,
        agreement={index: rates[0] for index, rates in enumerate(mixture.match_rates)},
        duplicate_free=duplicate_free,
        profile=not one_to_one and verdicts.has_doubtful_pairs(seen.pairs, odds),
    )


def _passes(seen: Compared, points: Points, mass: np.ndarray) -> list[ChosenPass]:
    telling = [own for own, levels in zip(seen.parts, points.levels, strict=True) if levels.any()]
    chosen = choose_passes(telling, seen.sample, seen.pairs, mass) if mass.any() else []
    return chosen or cautious_passes(seen.parts, seen.sample)


def _fit(seen: Compared) -> Mixture:
    # No one value is proof on its own, and near misses are too rare for random pairs to count.
    alone = 1 / (4 * seen.sample.records)
    floor = np.array([alone, max(alone, 0.5 / RANDOM_PAIRS)])
    classes = pair_classes(seen.evidence, seen.patterns, seen.named_by, seen.sample.records)
    return fit_mixture(seen.patterns, classes, floor)


def _points(seen: Compared, mixture: Mixture) -> Points:
    rows, fields = ~seen.patterns.background, range(len(seen.evidence))
    prior = [mixture.bits(index) for index in fields]
    graded = [f for f in seen.named_by if seen.evidence[f].kind in ("text", "company")]
    points = fit_points(
        seen.patterns[rows], mixture.log_odds[rows], prior, mixture.prior_odds, graded
    )
    counted = [field.needs_counting for field in seen.evidence]
    points = replace(points, term_frequency=points.term_frequency * counted)
    return points.without([index for index in fields if not mixture.tells(index)])


def _with_duplicate_free_sources(
    seen: Compared, mixture: Mixture
) -> tuple[Compared, Mixture, list[str]]:
    """Learns again across sources alone, to see whether matches within each look real."""
    if len(set(seen.sample.sources)) < 2:
        return seen, mixture, []
    pairs, points = seen.pairs, _points(seen, mixture)
    one, other = seen.sample.sources[pairs.left], seen.sample.sources[pairs.right]
    linked = pairs.expected_matches(points.scores(pairs.patterns) - points.even_odds)
    rare = verdicts.sources_with_few_inner_links(linked, one, other, seen.sample.sources)
    if not rare:
        return seen, mixture, []

    def without_inner_pairs(sources: list[str]) -> tuple[Compared, Mixture]:
        kept = pairs[(one != other) | ~np.isin(one, sources)]
        across = replace(seen, pairs=kept, patterns=kept.patterns.condensed())
        return across, _fit(across)

    across = without_inner_pairs(rare)
    scores = _points(*across).scores(pairs.patterns)
    free = [s for s in rare if verdicts.inner_links_are_false(s, linked, scores, one, other)]
    if not free:
        return seen, mixture, []
    return (*(across if free == rare else without_inner_pairs(free)), free)
