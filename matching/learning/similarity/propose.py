"""From texts to proposals: sources that pair off, or else clusters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from matching.learning.blocking import BlockingKey
from matching.learning.learned import Learned, LearnedComparison
from matching.learning.passes import LIMITS, choose_passes
from matching.learning.readings import Reading
from matching.learning.sample import Sample
from matching.learning.similarity.features import Feature
from matching.learning.similarity.first_guess import first_guess
from matching.learning.similarity.many_to_many import Clustering
from matching.learning.similarity.neighbours import blocking_keys_of, find_neighbours
from matching.learning.similarity.one_to_one import Pairing, duplicate_free

# Scores are written in hundredths, and thresholds move by so many at a time.
FULL_SCORE, STEP = 100, 2
# The review queue reaches so far under the threshold. Where nothing merges, it has so many pairs.
REVIEW_BAND, CLOSEST_PAIRS = 10, 20
# More sources than this are likelier batches of one list.
MAX_SOURCES = 8
# A pass on text sends each record to many windows, so it must add this share of the matches.
MIN_SHARE = 0.002
_SCALE = f"The score is a weighted mean of similarities, from 0 to {FULL_SCORE}, less penalties."
_FEW_COPIES = "Only {:.1%} of the records have a near copy, as look-alikes do."


def propose_by_similarity(readings: Sequence[Reading], sample: Sample) -> list[Learned]:
    """The proposal to use, then any that only labels could choose. Empty if there is no text."""
    if not (start := first_guess(readings, sample)):
        return []
    blocking_keys = blocking_keys_of(start)
    neighbours = find_neighbours(blocking_keys, start, sample)
    sources = np.array(sorted(set(sample.sources)))
    guarded, paired = [], []
    if len(sources) <= MAX_SOURCES and neighbours.across.any():
        pairing = Pairing.fitted(start, neighbours)
        shape = {"duplicate_free": sources.tolist(), "merges": pairing.has_matches}
        method = "texts, one to one between the sources"
        paired = [_proposal(method, pairing, pairing.chosen, blocking_keys, **shape)]
        if paired[0].merges:
            guarded = sources[duplicate_free(start, neighbours)].tolist()
        if len(guarded) == len(sources):
            return paired
    found = Clustering.fitted(start, neighbours)
    average = {"method": "average", "margin": 0}
    merges = found.has_matches(across=not paired or paired[0].merges)
    shape = {"clustering": average, "duplicate_free": guarded, "merges": merges}
    shape["remark"] = "" if merges else _FEW_COPIES.format(found.copies)
    averaged = _proposal(
        "texts, in clusters", found, np.argsort(-found.scores), blocking_keys, **shape
    )
    # Names that drift, as a company's do, hang together by close links but not on average. Only
    # labels can tell where such chains start to join strangers, so they get a high start.
    high = (averaged.threshold + FULL_SCORE) // 2
    chains = replace(averaged.merging_at(high), method="texts, in chains", clustering={})
    return [averaged, *paired, chains]


def _proposal(
    method: str,
    found: Pairing | Clustering,
    links: np.ndarray,
    blocking_keys: Sequence[BlockingKey],
    **shape: Any,
) -> Learned:
    """`links` are the positions of the neighbours that could merge, best first."""
    blend, neighbours = found.blend.only(found.blend.weights > 0), found.neighbours
    clauses = list(map(_clause, blend.features, blend.weights, blend.blanks))
    blocking_keys = [
        key for key in blocking_keys if any(key.aspect is one.aspect for one in clauses)
    ]
    whole = [
        BlockingKey.of(aspect) for aspect in dict.fromkeys(key.aspect for key in blocking_keys)
    ]
    rare = [key.rare(limit) for key in blocking_keys if not key.shape.within for limit in LIMITS]
    cells = [key for key in blocking_keys if key.shape.within]
    scores = found.scores[links]
    wanted = links[: max(CLOSEST_PAIRS, np.count_nonzero(scores >= found.threshold))]
    pairs = neighbours.left[wanted], neighbours.right[wanted], np.ones(len(wanted))
    passes = choose_passes(whole + rare + cells, clauses[0].aspect.sample, *pairs, MIN_SHARE)
    threshold = round(FULL_SCORE * found.threshold)
    closest = int(FULL_SCORE * scores[:CLOSEST_PAIRS].min(initial=1))
    notify_at = threshold - REVIEW_BAND if shape["merges"] else closest
    return Learned(method, _SCALE, clauses, passes, threshold, notify_at, STEP, **shape)


def _clause(feature: Feature, weight: float, blank: float) -> LearnedComparison:
    points = round(FULL_SCORE * weight)
    assumed = float(blank) if blank or feature.blank_fails else None
    options = feature.options | {"one_blank": assumed, "both_blank": assumed}
    if feature.min_penalty is None:
        return LearnedComparison(feature.aspect, options | {"weight": points})
    return LearnedComparison(feature.aspect, options | {"levels": {"1": 0, "else": -points}})
