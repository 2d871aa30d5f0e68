"""From the fitted points to a proposal."""

from collections.abc import Iterator, Sequence

import numpy as np

from matching.learning.agreement.evidence import Evidence
from matching.learning.agreement.fitting import Fit, fit_agreement
from matching.learning.agreement.relevance import Guess
from matching.learning.aspects import WELL_FILLED, Aspect
from matching.learning.learned import EVEN, FEWEST_MATCHES, Clause, Doubt, Learned, Outlook
from matching.learning.passes import choose_passes
from matching.learning.regression import chance_of
from matching.learning.sample import Sample
from matching.learning.yaml_lines import flow

# Profile clustering considers pairs so many points under the threshold, which it lowers by at
# most so many.
PROFILE_MARGIN = 8
MOST_ALLOWANCE = 3
# It is worth its time if over this share of the matches are in doubt; in a table too large to take
# whole, where that time is minutes, the second share.
DOUBTFUL_SHARE, DOUBTFUL_SHARE_LARGE = 0.002, 0.02
# With names alone, namesakes can account for this share of the records having a match.
NAMESAKES = 0.15
# Look-alikes that pass every test, through a blank or a slip, make up to so many pairs a record.
MIXED_UP = 0.001
# Where there are no matches to hold, the passes hold so many of the closest pairs.
CLOSEST_TO_HOLD = 200
# A field is guarded if it differs in under this share of the duplicates.
GUARD_LOSS = 0.005
# Titles given at random would differ in gender in this share of the duplicates.
RANDOM_TITLES = 0.5
_SCALE = "A point doubles the odds of a match. The first level counts; a blank is 0."


def propose_by_agreement(
    evidence: Sequence[Evidence], sample: Sample, entity: str | None
) -> Learned:
    fit = fit_agreement(evidence, sample, entity)
    evidence, pairs, points = fit.roles.evidence, fit.pairs, fit.points
    listed = ~pairs.patterns.background
    figures = (fit.scores[listed], pairs.patterns.weight[listed], fit.matches[listed])
    outlook = Outlook(*figures, list(_doubts(fit, sample)))
    # The odds at which a pair is as likely a match as not, once the doubts are counted.
    needed = -np.log2(2 * outlook.trust - 1) if outlook.trust > EVEN else 0
    compared = [index for index, levels in enumerate(points.levels) if levels.any()]
    cuts = [cut for index in compared for cut in evidence[index].cuts]
    to_hold = _to_hold(fit, outlook)
    # In a larger table each pass is dear, and its many matches have shown which ones are needed.
    spares = [evidence[f].cuts[0] for f in compared if sample.is_whole and _identifies(fit, f)]
    never_alone = [cut for f in _names_that_merge_alone(fit) for cut in evidence[f].cuts]
    passes = choose_passes(
        cuts, sample, pairs.left, pairs.right, to_hold, spares=spares, never_alone=never_alone
    )
    is_paired_off = len(fit.duplicate_free) == len(set(sample.sources))
    doubtful = fit.matches @ chance_of(points.even_odds - fit.scores) / max(outlook.total, 1)
    by_profile = (
        doubtful > (DOUBTFUL_SHARE if sample.is_whole else DOUBTFUL_SHARE_LARGE)
        and not is_paired_off
    )
    # Profile clustering takes points off large clusters, so where those are usual it asks for less.
    mates = 2 * outlook.total / sample.records
    needed -= by_profile * min(int(np.log2(max(mates, 1))), MOST_ALLOWANCE)
    return Learned(
        method="fields that agree",
        scale=_SCALE,
        clauses=[_clause(fit, index, outlook.trust > EVEN) for index in compared],
        passes=passes,
        outlook=outlook,
        threshold=int(np.ceil(points.even_odds + needed)),
        step=1,
        merges=outlook.trust > EVEN,
        reductions=[([evidence[f] for f in group], w) for group, w in points.reductions.items()],
        duplicate_free=fit.duplicate_free,
        no_conflict=[*_guarded(fit), *_guarded_titles(fit)],
        clustering={"method": "profile", "margin": PROFILE_MARGIN} if by_profile else {},
        remark=_remark(fit),
        fits_threshold=True,
    )


def _doubts(fit: Fit, sample: Sample) -> Iterator[Doubt]:
    roles = fit.roles
    if (fit.pairs.patterns.label > 0).sum() >= 2 * FEWEST_MATCHES:
        return
    if objecting := [f for test in fit.mixture.objections for f in test.fields]:
        columns = dict.fromkeys(flow(roles.evidence[f].reading.column.name) for f in objecting)
        yield Doubt(
            min(1, fit.mixture.matches / (2 * (FEWEST_MATCHES + MIXED_UP * sample.records))),
            f"The closest pairs mostly differ in {' and '.join(columns)}, as namesakes and "
            "relatives do. If a column can differ between the records of one subject, learn "
            "again with --exclude.",
        )
    if all(roles.evidence[f].filled < WELL_FILLED for f in roles.witnesses):
        likely = fit.scores >= fit.points.even_odds
        matched = np.bincount(
            np.concatenate([fit.pairs.left[likely], fit.pairs.right[likely]]), None, sample.uniform
        )
        share = min(np.mean(matched[: sample.uniform] > 0) * sample.scale, 1)
        yield Doubt(
            min(1, share / (2 * NAMESAKES)),
            "There is nothing to check a name against, so namesakes cannot be told from "
            "duplicates. A date of birth, an address or a contact detail would help.",
        )


def _identifies(fit: Fit, index: int) -> bool:
    """Whether a field finds someone who has moved, or has taken another name."""
    kind = fit.roles.evidence[index].kind
    is_own = kind in ("date", "identifier") and index in fit.roles.personal
    return is_own or kind in ("email", "phone")


def _names_that_merge_alone(fit: Fit) -> list[int]:
    """A given name earns many points for telling relatives apart, and in a small table these can
    reach a merge. A window on it would then join a record that has nothing else to any namesake.
    """
    points, rarest = fit.points, fit.pairs.patterns.rarity.max(axis=0)
    return [
        f
        for f in fit.roles.of_kind("given_name", "surname")
        if points.levels[f][0] + points.term_frequency[f] * rarest[f] >= points.even_odds
    ]


def _guarded(fit: Fit) -> list[Evidence]:
    """What relatives differ in. A guard parts duplicates too, so they must hardly ever differ."""
    roles, level = fit.roles, fit.pairs.patterns.level
    most = GUARD_LOSS * fit.matches.sum()
    births = [f for f in roles.of_kind("date") if fit.matches @ (level[:, f] > 0) < most]
    fields = [roles.evidence[f] for f in (*births, *roles.of_kind("generation"))]
    return [field for field in fields if not field.reading.is_list]


def _guarded_titles(fit: Fit) -> Iterator[Aspect]:
    """Mr and Mrs H Penry share all else. Titles that were given at random tell nothing."""
    roles, pairs = fit.roles, fit.pairs
    for name in (roles.evidence[f] for f in roles.subject):
        reading = name.reading
        if name.kind == "surname" or reading.is_list or "gender" not in reading.spec.parts:
            continue
        gender = Aspect(reading, "gender", name.sample)
        one, other = gender.codes[pairs.left], gender.codes[pairs.right]
        titled = fit.matches * ((one >= 0) & (other >= 0))
        is_disproved = (pairs.patterns.label > 0) @ (titled * (one != other)) > 0
        is_reliable = titled @ (one != other) <= RANDOM_TITLES / 2 * titled.sum()
        if gender.codes.max() > 0 and is_reliable and not is_disproved:
            yield gender
            return


def _to_hold(fit: Fit, outlook: Outlook) -> np.ndarray:
    if outlook.trust > EVEN:
        return fit.matches
    closeness = Guess(fit.pairs.patterns).without([])
    return 1.0 * (closeness >= np.sort(closeness)[-CLOSEST_TO_HOLD:][0])


def _clause(fit: Fit, index: int, is_noted: bool) -> Clause:
    field, swaps = fit.roles.evidence[index], fit.pairs.swaps
    levels = _levels(field.ladder, fit.points.levels[index].tolist())
    using = {level.split()[0] for level in levels}
    options = {
        **(field.options if using & {"tfidf", "number"} else {}),
        "term_frequency": float(fit.points.term_frequency[index]) or None,
        "one_blank": 0 if field.kind == "generation" else None,
        "levels": levels,
    }
    swap = fit.roles.evidence[swaps[index]] if index in swaps else None
    note = f"equal in {fit.mixture.match_rates[index][0]:.0%} of duplicates"
    return Clause(field, options, swap, note if is_noted else "")


def _levels(ladder: tuple[str, ...], points: list[float]) -> dict[str, float]:
    """Without the levels that change nothing."""
    levels = {}
    for place, level in enumerate(ladder):
        looser = ladder[place + 1] if place + 1 < len(ladder) else "else"
        implied = looser.split()[0] == level.split()[0] and points[place + 1] == points[place]
        if place == 0 or not (implied or points[place] == points[-1]):
            levels[level] = points[place]
    return levels | {"else": points[-1]}


def _remark(fit: Fit) -> str:
    """Said where the table names both, since it decides what a duplicate is."""
    roles = fit.roles
    if not (roles.of_kind("company") and roles.of_kind("given_name")):
        return ""
    if set(roles.subject) & set(roles.of_kind("company")):
        return "A record is taken for a company; to match people, use --entity person."
    return "A record is taken for a person; to match companies, use --entity company."
