"""From texts to proposals: one for each shape that the data may have."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from matching.learning.learned import EVEN, Clause, Learned
from matching.learning.passes import LIMITS, choose_passes
from matching.learning.readers import Reading
from matching.learning.sample import Sample
from matching.learning.similarity.grouping import FULL_SCORE, Grouping
from matching.learning.similarity.likeness import Blend, Likeness
from matching.learning.similarity.many_to_many import cluster_texts
from matching.learning.similarity.neighbours import find_neighbours, text_cuts
from matching.learning.similarity.one_to_one import MOST_SOURCES, pair_off
from matching.learning.windows import Cut

# Thresholds move by so many hundredths at a time.
STEP = 2
# Sources that pair off with this F1 leave nothing for clusters to explain.
PLAINLY_ONE_TO_ONE = 0.8
# A pass on text sends each record to many windows, so it must add this share of the matches.
LEAST_SHARE = 0.002
_IN_CLUSTERS, _IN_CHAINS = "texts, in clusters", "texts, in chains"
_SCALE = f"The score is a weighted mean of similarities, from 0 to {FULL_SCORE}."


def propose_by_similarity(readings: Sequence[Reading], sample: Sample) -> list[Learned]:
    """The proposal to use, then those that only labels could choose. None if there is no text."""
    return sorted(_proposals(readings, sample), key=lambda one: -one.merit)


def _proposals(readings: Sequence[Reading], sample: Sample) -> Iterator[Learned]:
    start = Blend.first_guess(readings, sample)
    cuts = text_cuts(list(dict.fromkeys(one.aspect for one in start.likenesses if one.is_text)))
    if not cuts:
        return
    neighbours = find_neighbours(cuts, start, sample)
    sources, is_paired_off = sorted(set(sample.sources)), False
    # A column that only one source has says nothing of a pair across them.
    shared = ~np.isnan(neighbours.compared[neighbours.across]).all(axis=0)
    if len(sources) <= MOST_SOURCES and start.weights[shared].any():
        across = replace(neighbours, compared=neighbours.compared[:, shared])
        grouping = pair_off(start.only(shared), across)
        method = "texts, one to one between the sources"
        yield (paired := _proposal(method, grouping, cuts, sample, duplicate_free=sources))
        is_paired_off = paired.merit >= PLAINLY_ONE_TO_ONE
        if is_paired_off and not sample.has_labels:
            return
    if len(neighbours.left):
        grouping = cluster_texts(start, neighbours, sample)
        average = {"method": "average", "margin": 0}
        yield (averaged := _proposal(_IN_CLUSTERS, grouping, cuts, sample, clustering=average))
        # Chains are only for matches that are too unlike to be linked.
        matches = grouping.blend.mean(neighbours.compared[neighbours.labels > 0])
        if (FULL_SCORE * matches < averaged.threshold).any() and not is_paired_off:
            yield _in_chains(averaged)


def _in_chains(averaged: Learned) -> Learned:
    """Names that drift, as a company's do, hang together by close links but not on average.

    Only labels can tell where such chains start to join strangers, so they get a high start.
    """
    rise = (FULL_SCORE - averaged.threshold) // 2
    outlook = replace(averaged.outlook, scores=averaged.outlook.scores + rise)
    threshold = averaged.threshold + rise
    return replace(averaged, method=_IN_CHAINS, outlook=outlook, threshold=threshold, clustering={})


def _proposal(
    method: str, grouping: Grouping, cuts: Sequence[Cut], sample: Sample, **shape: Any
) -> Learned:
    blend = grouping.blend.without_idle()
    clauses = [
        Clause(
            one.aspect, {**one.options, "weight": round(FULL_SCORE * weight), **_blanks(blend, one)}
        )
        for one, weight in zip(blend.likenesses, blend.weights, strict=True)
    ]
    compared = list(dict.fromkeys(clause.aspect for clause in clauses))
    rare = [cut.rare(limit) for cut in cuts if cut.aspect in compared for limit in LIMITS]
    whole = [Cut.of(aspect) for aspect in compared]
    mass = np.ones(len(grouping.left))
    passes = choose_passes(whole + rare, sample, grouping.left, grouping.right, mass, LEAST_SHARE)
    outlook, threshold = grouping.outlook, grouping.threshold
    trusted = [
        at
        for at in range(threshold, FULL_SCORE + 1)
        if outlook.precision(at) * outlook.trust > EVEN
    ]
    at = min(trusted, default=threshold)
    return Learned(method, _SCALE, clauses, passes, outlook, at, STEP, bool(trusted), **shape)


def _blanks(blend: Blend, likeness: Likeness) -> dict[str, str]:
    is_skipped = likeness.aspect is not blend.lead
    return {"one_blank": "skip", "both_blank": "skip"} if is_skipped else {}
