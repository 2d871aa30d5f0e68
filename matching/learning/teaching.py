"""Labels have the last word: each policy is run on the sample, at one threshold after another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.columns import PREFIX, split_record_key
from matching.evaluation.grading import pairwise_accuracy
from matching.evaluation.sweep import Relinked
from matching.evaluation.trial import prepare_records
from matching.learning.learned import EVEN, Learned
from matching.learning.sample import Sample
from matching.learning.writer import write_matching
from matching.policy.loading import parse_policy

# A threshold moves by at most so many steps, and no further after so many that gained nothing.
MOST_STEPS_DOWN, MOST_STEPS_UP, PATIENCE = 8, 25, 3
# A few labels can favour a worse policy by luck. So new points must put so many more labelled
# pairs right than the unaided ones, and a threshold so many more for each step that it moves.
NEW_POINTS_COST, STEP_COST = 0.5, 0.5
# Labels are of hard pairs, and say little of the many others that a change joins or parts. So it
# takes one more labelled pair for each such share of the merged pairs that changes unseen; and for
# each smaller share that changes in one block, as when two large clusters join.
UNSEEN_SHARE, UNSEEN_BLOCK = 0.05, 0.01
_ID, _SOURCE = f"{PREFIX}own_id", f"{PREFIX}origin"


def best_by_labels(unaided: Learned, taught: Sequence[Learned], sample: Sample) -> Learned:
    if not sample.is_whole:
        # A sample lacks most of the strangers that a lower threshold would let in.
        return max(taught, key=lambda one: one.merit)
    misfit = partial(_misfit, sample=sample, f1=unaided.outlook.f1(unaided.threshold))
    unaided_trials = _trials(unaided, sample, misfit)
    if unaided.merges and any(_rule_of(one) == _rule_of(unaided) for one in taught):
        # Trying one rule's thresholds twice would only take time, and give luck a second chance.
        unaided_trials = islice(unaided_trials, 1)
    trials = [(STEP_COST * steps, one, pivots) for one, pivots, steps in unaided_trials]
    trials += [
        (NEW_POINTS_COST + STEP_COST * steps, one, pivots)
        for proposal in taught
        for one, pivots, steps in _trials(proposal, sample, misfit)
    ]
    untaught = next(pivots for _, one, pivots in trials if one.merges)

    def loss(trial: tuple[float, Learned, np.ndarray]) -> float:
        cost, one, pivots = trial
        if one.merges and sample.entities is None:
            cost += _cost_of_unseen(untaught, pivots, sample)
        return misfit(pivots, cost)

    _, best, pivots = min(trials, key=loss)
    if sample.entities is None:
        return best
    known = sample.entities >= 0
    found = pairwise_accuracy(pivots[known], sample.entities[known])
    return replace(best, measured=(found.precision, found.recall))


def _rule_of(proposal: Learned) -> tuple:
    return proposal.method, [(one.aspect.label, one.options) for one in proposal.clauses]


def _trials(
    proposal: Learned, sample: Sample, misfit: Callable[[np.ndarray, float], float]
) -> Iterator[tuple[Learned, np.ndarray, int]]:
    """The proposal at each threshold worth trying, with its clusters and the steps it moved."""
    if not proposal.merges:
        yield proposal, np.arange(len(sample.table)), 0
    merging = replace(proposal, merges=True)
    lowest = proposal.threshold - MOST_STEPS_DOWN * proposal.step
    relinked = _relinked(merging, sample, lowest)
    for steps in (range(MOST_STEPS_UP + 1), range(-1, -MOST_STEPS_DOWN - 1, -1)):
        losses: list[float] = []
        for count in steps:
            at = proposal.threshold + count * proposal.step
            if at <= 0 < proposal.threshold or len(losses) - np.argmin(losses or 0) > PATIENCE:
                break
            pivots = pd.factorize(relinked.pivots(at)[sample.keys])[0]
            losses.append(misfit(pivots, 0))
            yield replace(merging, threshold=at), pivots, abs(count) + (not proposal.merges)


def _relinked(proposal: Learned, sample: Sample, lowest: float) -> Relinked:
    policy = parse_policy(write_matching(proposal, {"id": _ID, "source": _SOURCE}))
    names = {reading.column.name for reading in proposal.readings}
    # Ids settle ties, and which members stand for a large cluster, so they must be the run's own.
    naming = {_ID: [split_record_key(key)[1] for key in sample.keys], _SOURCE: sample.sources}
    table = pa.table(naming | {name: sample.array(name) for name in sorted(names)})
    plan, prepared = prepare_records(policy, table)
    return Relinked(plan.main, plan.main.linking.rules[0], prepared, lowest)


def _misfit(pivots: np.ndarray, cost: float, sample: Sample, f1: float) -> float:
    """The labelled pairs that are wrong, and `cost` more; with a truth, as 1 - F1.

    Pairs that a person picked are no fair sample, so F1 among them would mean nothing. But each
    counts as it would in the table's: at an `f1` near 1 a miss and a wrong merge cost the same,
    and the lower it is, the more a miss costs.
    """
    left, right, verdict = sample.decided.T
    is_wrong = (pivots[left] == pivots[right]) != (verdict > 0)
    wrong = is_wrong @ (1 + verdict * (1 - max(f1, EVEN)))
    if sample.entities is None:
        return wrong + cost
    known = sample.entities >= 0
    clusters, entities = pivots[known], sample.entities[known]
    both = clusters * (entities.max(initial=0) + 1) + entities
    found, true, agreed = (_pairs_within(groups) for groups in (clusters, entities, both))
    return (found + true - 2 * agreed + wrong + cost) / max(found + true, 1)


def _cost_of_unseen(before: np.ndarray, after: np.ndarray, sample: Sample) -> float:
    """What it takes, in labelled pairs, to accept the changes that no label speaks of.

    Records that stay together form a piece. The pairs between two pieces that join or part are
    right or wrong as one block, and the doubts of blocks add in squares.
    """
    pieces = pd.factorize(before * len(after) + after)[0]
    member = np.unique(pieces, return_index=True)[1]
    left, right, _ = sample.decided.T
    is_changed = (before[left] == before[right]) != (after[left] == after[right])
    seen = np.unique(np.sort(pieces[sample.decided[is_changed, :2]], axis=1), axis=0)

    def unseen(sizes: np.ndarray) -> float:
        totals = np.concatenate([np.bincount(one[member], sizes) for one in (before, after)])
        return max(totals @ totals / 2 - sizes @ sizes - sizes[seen].prod(axis=1).sum(), 0)

    sizes = np.bincount(pieces).astype(float)
    cost = unseen(sizes) / UNSEEN_SHARE + np.sqrt(unseen(sizes**2)) / UNSEEN_BLOCK
    return cost / max(_pairs_within(before), len(before))


def _pairs_within(groups: np.ndarray) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
