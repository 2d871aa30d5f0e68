"""The ways in which teaching may change a proposal: its threshold, points, limits and passes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from matching.fields.frequencies import MAX_RARITY
from matching.learning.blocking import BlockingKey, distinct, pairs_of
from matching.learning.learned import Learned, LearnedComparison, LearnedLimit, in_halves
from matching.learning.passes import ChosenPass, choose_passes
from matching.learning.regression import fit_logistic
from matching.learning.sample import Sample
from matching.scoring.scores import Scorer

# A step of the threshold is worth so many bits among hard pairs.
BITS_A_STEP = 0.5
# Before any label, a comparison's points may be off by this share. They stay within these factors.
SPREAD, FACTORS, THRESHOLD_FACTORS = 0.3, (0, 3), (0.5, 2)
# A refit has many ways to suit a few labels by luck, so it must put so many more of them right.
REFIT_COST = 3
FOLDS, MAX_EXAMPLES = 5, 20_000
# A word that more records hold makes no window.
MAX_NEW_PASSES, COMMON = 2, 100


def with_threshold(learned: Learned, threshold: float) -> Learned:
    """Upper limits near the threshold move with it, so that no one value starts to merge."""
    most = {one.aspect: _most_points(one) for one in learned.clauses}
    shift = threshold - learned.threshold

    def shifted(one: LearnedLimit) -> LearnedLimit:
        if one.at_most is None:
            return one
        return replace(one, at_most=max(one.at_most + shift, min(one.at_most, threshold - 0.5)))

    needed = [one for one in learned.spare_limits if sum(most[n] for n in one.aspects) >= threshold]
    return replace(
        learned.merging_at(threshold),
        limits=[shifted(one) for one in (*learned.limits, *needed)],
        spare_limits=[shifted(one) for one in learned.spare_limits if one not in needed],
    )


def revisions(
    learned: Learned, scorer: Scorer, sample: Sample, clusters: np.ndarray
) -> Iterator[tuple[Learned, int]]:
    """Other changes than of the threshold, with the refits last.

    Each comes with the number of labels to discount because it was fitted to them.
    """
    if not len(pairs := _examples(learned, sample)):
        return
    left, right = pairs[(pairs[:, 2] > 0) & np.not_equal(*clusters[pairs[:, :2].T]), :2].T
    binding: list[LearnedLimit] = []
    if len(left):
        is_short = ~(scorer.scores(left, right) >= learned.threshold)
        if more := _passes_for(
            learned, sample.keys[left[~is_short]], sample.keys[right[~is_short]]
        ):
            yield replace(learned, passes=[*learned.passes, *more]), 0
        lowers = np.diff(scorer.limited(scorer.points(left, right)[is_short]), axis=1) < 0
        binding = list(compress(learned.limits, map(np.any, lowers.T)))
    yield from ((_without(learned, [one]), 0) for one in binding)
    if len(binding) > 1:
        yield _without(learned, binding), 0
    yield _refitted(learned, scorer, pairs)
    if binding:
        yield _refitted(_without(learned, binding), scorer, pairs)


def _examples(learned: Learned, sample: Sample) -> np.ndarray:
    """Labelled pairs, as `Sample.decided`. A truth adds the passes' pairs and some true ones."""
    if (entities := sample.entities) is None:
        return sample.decided
    rows = pd.Index(sample.keys).get_indexer(learned.sample.keys)
    found = distinct(np.concatenate([pairs_of(one.parts, len(rows)) for one in learned.passes]))
    order = np.argsort(entities, kind="stable")
    chains = np.array([order[:-1], order[1:]])[:, np.diff(entities[order]) == 0]
    pairs = np.hstack([rows[np.array(np.divmod(found, len(rows)))], chains])
    pairs = pairs[:, (entities[pairs] >= 0).all(axis=0)]
    pairs = pairs[:, np.random.default_rng(0).permutation(pairs.shape[1])[:MAX_EXAMPLES]]
    return np.vstack([sample.decided, np.vstack([pairs, 2 * np.equal(*entities[pairs]) - 1]).T])


def _without(learned: Learned, dropped: Sequence[LearnedLimit]) -> Learned:
    return replace(learned, limits=[one for one in learned.limits if one not in dropped])


def _passes_for(learned: Learned, *keys: np.ndarray) -> list[ChosenPass]:
    """New passes for those of these pairs of record keys that no pass finds."""
    pairs = np.array([pd.Index(learned.sample.keys).get_indexer(one) for one in keys])
    pairs = pairs[:, (pairs >= 0).all(axis=0)]
    for chosen in learned.passes:
        pairs = pairs[:, ~np.all([key.shared(*pairs) for key in chosen.parts], axis=0)]
    if not pairs.size:
        return []
    aspects = dict.fromkeys(one.aspect for one in learned.clauses)
    blocking_keys = [
        key
        for one in aspects
        for key in (BlockingKey.of(one), BlockingKey.of(one, words=True).rare(COMMON))
    ]
    more = choose_passes(blocking_keys, learned.sample, pairs[0], pairs[1], np.ones(pairs.shape[1]))
    return [one for one in more if one.share][:MAX_NEW_PASSES]


def _refitted(learned: Learned, scorer: Scorer, pairs: np.ndarray) -> tuple[Learned, int]:
    """Rescales each comparison's rewards and penalties by logistic regression on the labels."""
    points = np.nan_to_num(scorer.points(pairs[:, 0], pairs[:, 1])).T.copy()
    for limit in scorer.rule.limits:
        if any(one.name == limit.name for one in learned.limits):
            limit.apply(points)
    line = np.full(len(pairs), -learned.threshold)
    features = np.vstack([points.clip(min=0), points.clip(max=0), line]).T
    features *= BITS_A_STEP / learned.step
    is_match, start = pairs[:, 2] > 0, np.ones(features.shape[1])
    bounds = np.array([*[FACTORS] * 2 * len(points), THRESHOLD_FACTORS])
    # The last fit leaves out no fold.
    folds = np.arange(len(pairs)) % FOLDS
    fits = np.array(
        [
            fit_logistic(features, is_match, folds != fold, start, bounds, SPREAD**-2)
            for fold in range(FOLDS + 1)
        ]
    )
    seen, unseen = (np.sum(((features * fits[n]).sum(1) >= 0) == is_match) for n in (-1, folds))
    gains, losses = (fits[-1, :-1] / fits[-1, -1]).reshape(2, -1)
    # Weights keep their sum, so that a score means what it did.
    weights = np.array([one.options.get("weight", 0) for one in learned.clauses])
    scale = weights.sum() / (weights @ gains) if weights @ gains else 1
    clauses = list(map(_scaled, learned.clauses, scale * gains, scale * losses))
    revised = with_threshold(
        replace(learned, clauses=clauses), in_halves(scale * learned.threshold)
    )
    return revised, REFIT_COST + max(seen - unseen, 0)


def _scaled(clause: LearnedComparison, gain: float, loss: float) -> LearnedComparison:
    options = dict(clause.options)
    if levels := options.get("levels"):
        options["levels"] = {
            at: in_halves(n * (gain if n > 0 else loss)) for at, n in levels.items()
        }
    else:
        options["weight"] = in_halves(options["weight"] * gain)
    return replace(clause, options=options)


def _most_points(clause: LearnedComparison) -> float:
    rarity = MAX_RARITY * (clause.options.get("term_frequency") or 0)
    return max(clause.options.get("levels", {}).values(), default=0) + rarity
