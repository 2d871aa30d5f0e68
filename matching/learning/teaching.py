"""Labels have the last word: each policy is run on the sample, at one threshold after another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.columns import PREFIX, RECORD_SEPARATOR
from matching.evaluation.grading import pairwise_accuracy
from matching.evaluation.sweep import Relinked
from matching.evaluation.trial import prepare_records
from matching.learning.learned import Learned
from matching.learning.sample import Sample
from matching.learning.writer import write_matching
from matching.policy.loading import parse_policy

# A threshold moves by at most so many steps, and no further after so many that gained nothing.
MOST_STEPS_DOWN, MOST_STEPS_UP, PATIENCE = 8, 25, 3
# A few labels can favour a worse policy by luck. So new points must put so many more labelled
# pairs right than the unaided ones, and a threshold so many more for each step that it moves.
NEW_POINTS_COST, STEP_COST = 0.5, 0.5
_ROW, _SOURCE = f"{PREFIX}row", f"{PREFIX}origin"


def best_by_labels(unaided: Learned, taught: Sequence[Learned], sample: Sample) -> Learned:
    if not sample.is_whole:
        # A sample lacks most of the strangers that a lower threshold would let in.
        return max(taught, key=lambda one: one.merit)
    judged = [
        (_loss(pivots, sample, cost + STEP_COST * steps), one, pivots)
        for proposal, cost in ((unaided, 0), *((one, NEW_POINTS_COST) for one in taught))
        for one, pivots, steps in _trials(proposal, sample)
    ]
    _, best, pivots = min(judged, key=lambda trial: trial[0])
    if sample.entities is None:
        return best
    known = sample.entities >= 0
    found = pairwise_accuracy(pivots[known], sample.entities[known])
    return replace(best, measured=(found.precision, found.recall))


def _trials(proposal: Learned, sample: Sample) -> Iterator[tuple[Learned, np.ndarray, int]]:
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
            pivots = _by_row(relinked.pivots(at))
            losses.append(_loss(pivots, sample, 0))
            yield replace(merging, threshold=at), pivots, abs(count) + (not proposal.merges)


def _relinked(proposal: Learned, sample: Sample, lowest: float) -> Relinked:
    policy = parse_policy(write_matching(proposal, {"id": _ROW, "source": _SOURCE}))
    names = {reading.column.name for reading in proposal.readings}
    naming = {_ROW: np.arange(len(sample.table)).astype(str), _SOURCE: sample.sources}
    table = pa.table(naming | {name: sample.array(name) for name in sorted(names)})
    plan, prepared = prepare_records(policy, table)
    return Relinked(plan.main, plan.main.linking.rules[0], prepared, lowest)


def _by_row(pivots: pd.Series) -> np.ndarray:
    rows = [int(key.rpartition(RECORD_SEPARATOR)[2]) for key in pivots.index]
    return pd.factorize(pivots)[0][np.argsort(rows)]


def _loss(pivots: np.ndarray, sample: Sample, cost: float) -> float:
    """The labelled pairs that are wrong, and `cost` more; with a truth, as 1 - F1.

    Pairs that a person picked are no fair sample, so F1 among them would mean nothing.
    """
    left, right, verdict = sample.decided.T
    wrong = np.count_nonzero((pivots[left] == pivots[right]) != (verdict > 0))
    if sample.entities is None:
        return wrong + cost
    known = sample.entities >= 0
    clusters, entities = pivots[known], sample.entities[known]
    both = clusters * (entities.max(initial=0) + 1) + entities
    found, true, agreed = (_pairs_within(groups) for groups in (clusters, entities, both))
    return (found + true - 2 * agreed + wrong + cost) / max(found + true, 1)


def _pairs_within(groups: np.ndarray) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
