"""The judgements around the statistics: what can be trusted, and what to do when nothing can."""

from collections.abc import Sequence
from enum import Enum

import numpy as np
from scipy.special import expit

from matching.learning.comparing import Compared, Pairs
from matching.learning.evidence import NAMES, Evidence
from matching.learning.mixture import Mixture
from matching.learning.patterns import BLANK
from matching.learning.points import Points

# Thresholds, in bits of odds: merge from evens, review from one to sixteen.
MERGE_BITS = 0
NOTIFY_BITS = -4
PROFILE_MARGIN = 8
FEWEST_MATCHES = 5
FEWEST_LABELS = 20
# A level of similar names merges if this share of its labelled pairs match: wrong links chain.
SURE = 0.99
# Up to this many pairs a record can be a parent and a child of one name.
MOST_JUNIORS = 0.03
PLACES = ("street", "postal_code", "phone")


class Basis(Enum):
    DUPLICATES = "points learned from the duplicates found"
    NAMES = "company names alone"
    NO_DUPLICATES = "no sign of duplicates"


def unfit_columns(evidence: Sequence[Evidence], entity: str | None) -> dict[str, str]:
    """Columns that turn out to be no evidence once standardized, each with the reason."""
    personal = {"household": ("given_name", "date"), "company": ("given_name", "full_name")}
    unfit = {}
    for field in evidence:
        column = field.reading.column
        if column.declared:
            continue
        if column.kind in personal.get(entity or "", ()):
            unfit[column.name] = f"describes a person, not a {entity}"
        elif column.kind == "identifier" and field.codes.max() + 1 == field.reading.filled():
            unfit[column.name] = "an id: no value occurs twice"
    return unfit


def can_identify(evidence: Sequence[Evidence], records: int) -> bool:
    """Whether agreeing in everything would be rare among strangers."""
    if any(field.kind == "company" for field in evidence):
        return True
    telling = [field.bits for field in evidence if field.kind != "category"]
    return bool(telling) and sum(field.bits for field in evidence) > 0.75 * np.log2(records)


def only_names_tell(seen: Compared) -> bool:
    """Companies with no address or contact detail, and nothing else that goes with their names."""
    evidence, patterns, named_by = seen.evidence, seen.patterns, seen.named_by
    if not named_by or evidence[named_by[0]].kind != "company":
        return False
    if any(field.kind in (*PLACES, "email") for field in evidence):
        return False
    same_name = patterns.weight * patterns.equal[:, named_by[0]]
    same_name *= np.exp2(patterns.rarity[:, named_by[0]].astype(float))
    for index, field in enumerate(evidence):
        filled = same_name * (patterns.level[:, index] != BLANK)
        agreeing = filled @ patterns.equal[:, index]
        if index != named_by[0] and field.bits > 4 and agreeing > 0.4 * filled.sum():
            return False
    return True


def name_points(seen: Compared) -> tuple[Points, int | None, int]:
    """Points that rank similar names, and the scores from which to merge and to review.

    The more names recur exactly, the likelier it is that similar ones are one company's too.
    Labels, where there are some, have the last word on each level.
    """
    name, patterns = seen.named_by[0], seen.pairs.patterns
    levels = [np.zeros(len(field.ladder) + 1) for field in seen.evidence]
    closest = levels[name][:-1][:5]
    closest[:] = (10, 9, 8, 6, 4)[: len(closest)]
    recurring = seen.evidence[name].recurring
    least = 6 if recurring > 0.3 else 9 if recurring > 0.05 else np.inf
    merge_at = None
    for level, points in enumerate(closest):
        known = patterns.label[(patterns.level[:, name] == level) & (patterns.label != 0)]
        if not (np.mean(known > 0) >= SURE if len(known) >= FEWEST_LABELS else points >= least):
            break
        merge_at = int(points)
    points = Points(levels, np.zeros(len(levels)), {}, 5)
    return points, merge_at, min(4, merge_at - 1) if merge_at else 8


def found_duplicates(seen: Compared, mixture: Mixture) -> bool:
    """Whether the match class holds duplicates, rather than relatives, namesakes or noise."""
    evidence, patterns, named_by = seen.evidence, seen.patterns, seen.named_by
    probability = mixture.probability
    expected = patterns.weight @ probability
    if expected < FEWEST_MATCHES or patterns.weight @ probability**2 < 0.7 * expected:
        return False
    if (patterns.label > 0).sum() >= FEWEST_MATCHES:
        return True
    if any(mixture.match_rates[anchor][:2].sum() < 0.25 for anchor in named_by):
        return False
    births = [mixture.match_rates[f][0] for f, field in enumerate(evidence) if field.kind == "date"]
    if births and max(births) < 0.2 and expected < MOST_JUNIORS * seen.sample.records:
        return False
    witnesses = [
        index
        for index, field in enumerate(evidence)
        if index not in named_by and field.kind not in NAMES and field.bits > 3
    ]
    if any(evidence[index].kind in PLACES for index in witnesses):
        # Web and e-mail addresses follow from a name, so namesakes share them.
        witnesses = [f for f in witnesses if evidence[f].kind in (*PLACES, "date", "identifier")]
    return any(mixture.match_rates[f][0] - mixture.chance_rates[f][0] > 0.25 for f in witnesses)


def cautious_points(guess: list[np.ndarray], records: int) -> Points:
    """Points as if duplicates were usual ones, for a review queue that asks strong evidence."""
    levels = [np.round(np.minimum.accumulate(np.minimum(bits, np.log2(records)))) for bits in guess]
    most = sum(points[0] for points in levels)
    return Points(levels, np.zeros(len(guess)), {}, max(0.6 * most, min(most, np.log2(records))))


def has_doubtful_pairs(pairs: Pairs, odds: np.ndarray) -> bool:
    """Whether enough pairs lie near the threshold for profile clustering to be worth its time."""
    matches = pairs.expected_matches(odds)
    return matches @ expit(-np.log(2) * odds) > 0.002 * matches.sum()


def sources_with_few_inner_links(
    linked: np.ndarray, one: np.ndarray, other: np.ndarray, sources: np.ndarray
) -> list[str]:
    """`linked` is each pair's expected matches; `one` and `other` are its sources."""
    likely = linked > 0.01
    linked, one, other = linked[likely], one[likely], other[likely]
    found = []
    for source in sorted({*one, *other}):
        inner = linked @ ((one == source) & (other == source))
        across = linked @ ((one == source) != (other == source))
        # A small source among many has few inner links by chance alone.
        share = np.mean(sources == source)
        by_chance = across * share / 2 / max(1 - share, 1e-9)
        if inner < 0.2 * across and by_chance >= FEWEST_MATCHES:
            found.append(source)
    return found


def inner_links_are_false(
    source: str, linked: np.ndarray, scores: np.ndarray, one: np.ndarray, other: np.ndarray
) -> bool:
    """True duplicates within a source would score as the matches across sources do."""
    across = linked * ((one == source) != (other == source))
    inner = linked * ((one == source) & (other == source))
    order = np.argsort(scores, kind="stable")
    median = scores[order][np.searchsorted(np.cumsum(across[order]), across.sum() / 2)]
    real = 2 * inner @ (scores >= median)
    return real < max(0.4 * inner.sum(), 0.002 * across.sum(), FEWEST_MATCHES)
