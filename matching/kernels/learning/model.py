"""The order of the steps, from a sample of records to everything that a policy has to say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from matching.errors import MatchlakeError
from matching.kernels.learning import verdicts
from matching.kernels.learning.classes import anchors, first_guess, pair_classes
from matching.kernels.learning.columns import Survey, field_names, survey_columns
from matching.kernels.learning.comparing import Pairs, compare_sample
from matching.kernels.learning.evidence import Evidence, gather_evidence
from matching.kernels.learning.mixture import Mixture, fit_mixture
from matching.kernels.learning.passes import ChosenPass, cautious_passes, choose_passes
from matching.kernels.learning.patterns import Patterns
from matching.kernels.learning.points import Points, fit_points
from matching.kernels.learning.readers import read_column
from matching.kernels.learning.sample import Sample
from matching.kernels.learning.verdicts import Basis
from matching.kernels.learning.windows import RANDOM_PAIRS, Part, key_parts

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
    records: int
    survey: Survey
    evidence: list[Evidence]
    swaps: dict[int, int]
    points: Points
    passes: list[ChosenPass]
    merge_at: int | None
    notify_at: int
    matches: float = 0
    agreement: Mapping[int, float] = field(default_factory=dict)  # among matches, by field
    duplicate_free: Sequence[str] = ()
    profile: bool = False


def learn(sample: Sample, hints: Hints) -> Learned:
    if sample.records < FEWEST_RECORDS:
        raise MatchlakeError(
            f"{sample.records} records are too few to learn from; it takes {FEWEST_RECORDS}. "
            "Give more, or start from an example policy."
        )
    survey, evidence = _read(sample, hints)
    parts = key_parts(evidence)
    pairs = compare_sample(evidence, parts, sample)
    condensed = pairs.patterns.condensed()
    named_by = anchors(evidence, condensed, hints.entity)
    if verdicts.only_names_tell(evidence, condensed, named_by):
        points, merge_at, notify_at = verdicts.name_points(evidence, named_by[0])
        similar = points.scores(pairs.patterns) >= notify_at
        parts = _telling(parts, points)
        passes = choose_passes(parts, sample, pairs, _evenly(pairs, similar, evidence[named_by[0]]))
        return Learned(
            Basis.NAMES, sample.records, survey, evidence, {}, points, passes, merge_at, notify_at
        )

    fit = _Fit(evidence, pairs, condensed, named_by, sample)
    if not verdicts.found_duplicates(evidence, fit.patterns, fit.mixture, named_by, sample.records):
        points = verdicts.cautious_points(first_guess(condensed), sample.records)
        passes = cautious_passes(parts, sample)
        notify_at = round(points.even_odds)
        return Learned(
            Basis.NO_DUPLICATES,
            sample.records,
            survey,
            evidence,
            {},
            points,
            passes,
            None,
            notify_at,
        )

    fit, duplicate_free = _with_duplicate_free_sources(fit, sample)
    points = fit.points()
    odds = points.scores(fit.pairs.patterns) - points.even_odds
    one_to_one = len(duplicate_free) == len(set(sample.sources))
    return Learned(
        basis=Basis.DUPLICATES,
        records=sample.records,
        survey=survey,
        evidence=evidence,
        swaps=pairs.swaps,
        points=points,
        passes=choose_passes(
            _telling(parts, points), sample, fit.pairs, fit.pairs.expected_matches(odds)
        ),
        merge_at=round(points.even_odds + verdicts.MERGE_BITS),
        notify_at=round(points.even_odds + verdicts.NOTIFY_BITS),
        matches=fit.mixture.matches,
        agreement={index: rates[0] for index, rates in enumerate(fit.mixture.match_rates)},
        duplicate_free=duplicate_free,
        profile=not one_to_one and verdicts.has_doubtful_pairs(fit.pairs, odds),
    )


def _read(sample: Sample, hints: Hints) -> tuple[Survey, list[Evidence]]:
    survey = survey_columns(sample.table.head(sample.uniform), hints.types)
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


def _telling(parts: list[list[Part]], points: Points) -> list[list[Part]]:
    return [own for own, levels in zip(parts, points.levels, strict=True) if levels.any()]


def _evenly(pairs: Pairs, chosen: np.ndarray, name: Evidence) -> np.ndarray:
    """Weights under which a name with a thousand records counts like one with two."""
    counts = np.bincount(name.codes + 1)[name.codes + 1]
    return (
        chosen * pairs.candidate * pairs.patterns.weight / counts[pairs.left] / counts[pairs.right]
    )


class _Fit:
    def __init__(
        self,
        evidence: list[Evidence],
        pairs: Pairs,
        patterns: Patterns,
        named_by: list[int],
        sample: Sample,
    ) -> None:
        self.evidence, self.pairs, self.patterns, self.named_by = (
            evidence,
            pairs,
            patterns,
            named_by,
        )
        # No one value is proof on its own, and near misses are too rare for random pairs to count.
        alone = 1 / (4 * sample.records)
        floor = np.array([alone, max(alone, 0.5 / RANDOM_PAIRS)])
        classes = pair_classes(evidence, patterns, named_by, sample.records)
        self.mixture: Mixture = fit_mixture(patterns, classes, floor)

    def points(self) -> Points:
        mixture, open_rows = self.mixture, ~self.patterns.background
        prior = [mixture.bits(index) for index in range(len(self.evidence))]
        odds = mixture.prior_odds
        graded = [f for f in self.named_by if self.evidence[f].kind in ("text", "company")]
        points = fit_points(
            self.patterns[open_rows], mixture.log_odds[open_rows], prior, odds, graded
        )
        return points.without([f for f in range(len(prior)) if not mixture.tells(f)])


def _with_duplicate_free_sources(fit: _Fit, sample: Sample) -> tuple[_Fit, list[str]]:
    """Learns again across sources alone, to see whether matches within each look real."""
    one, other = sample.sources[fit.pairs.left], sample.sources[fit.pairs.right]
    points = fit.points()
    linked = fit.pairs.expected_matches(points.scores(fit.pairs.patterns) - points.even_odds)
    rare = verdicts.sources_with_few_inner_links(linked, one, other)
    if not rare:
        return fit, []

    def without_inner_pairs(sources: list[str]) -> _Fit:
        pairs = fit.pairs[(one != other) | ~np.isin(one, sources)]
        return _Fit(fit.evidence, pairs, pairs.patterns.condensed(), fit.named_by, sample)

    across = without_inner_pairs(rare)
    scores = across.points().scores(fit.pairs.patterns)
    free = [s for s in rare if verdicts.inner_links_are_false(s, linked, scores, one, other)]
    return (across if free == rare else without_inner_pairs(free) if free else fit), free
