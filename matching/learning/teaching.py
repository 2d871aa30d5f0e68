"""Labels have the last word: each policy is run on the sample, at one threshold after another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from matching.evaluation.grading import pairwise_accuracy
from matching.learning.learned import EVEN, Learned
from matching.learning.sample import Sample
from matching.learning.trial import Trial
from matching.learning.verdicts import Verdicts, corrected_outlook

# A threshold moves by at most so many steps, and no further after so many that gained nothing.
MOST_STEPS_DOWN, MOST_STEPS_UP, PATIENCE = 8, 25, 3
# A few labels can favour a worse policy by luck. So new points must put so many more labelled
# pairs right than the unaided ones, and a threshold so many more for each step that it moves.
NEW_POINTS_COST, STEP_COST = 0.5, 0.5
# Labels are of hard pairs, and say little of the many others that a change joins or parts. So it
# takes one more labelled pair for each such share of the merged pairs that changes unseen; and for
# each smaller share that changes in one block, as when two large clusters join.
UNSEEN_SHARE, UNSEEN_BLOCK = 0.05, 0.01


@dataclass(frozen=True)
class _Outcome:
    """`cost` is what it takes to accept it, in labelled pairs put right."""

    run: Trial
    learned: Learned
    pivots: np.ndarray
    cost: float


def best_by_labels(unaided: Learned, taught: Sequence[Learned], sample: Sample) -> Learned:
    if sample.is_whole:
        best = _best_trial(unaided, taught, sample)
        learned = _measured(_corrected(best.learned, best.run, sample), best.run, sample)
    else:
        # A sample lacks most of the strangers that a lower threshold would let in.
        likeliest = max(taught, key=lambda one: one.merit)
        learned = _corrected(likeliest, Trial(likeliest, sample, 0), sample)
    known = 0 if sample.entities is None else int((sample.entities >= 0).sum())
    return replace(learned, labelled_records=known, judged_pairs=len(sample.decided))


def _best_trial(unaided: Learned, taught: Sequence[Learned], sample: Sample) -> _Outcome:
    misfit = partial(_misfit, sample=sample, f1=unaided.outlook.f1(unaided.threshold))
    unaided_trials = _trials(unaided, sample, misfit, 0)
    if unaided.merges and any(_rule_of(one) == _rule_of(unaided) for one in taught):
        # Trying one rule's thresholds twice would only take time, and give luck a second chance.
        unaided_trials = islice(unaided_trials, 1)
    trials = list(unaided_trials)
    trials += [trial for one in taught for trial in _trials(one, sample, misfit, NEW_POINTS_COST)]
    # Where the learner would merge nothing, a change may as well be measured from that.
    untaught = [trials[0]] if unaided.merges else trials[:2]

    def loss(trial: _Outcome) -> float:
        cost = trial.cost
        if trial.learned.merges and sample.entities is None:
            cost += min(_cost_of_unseen(one.pivots, trial.pivots, sample) for one in untaught)
        return misfit(trial.pivots, cost)

    if sample.entities is not None:
        # With few true pairs, F1 would rather merge hundreds of strangers than miss them all.
        sound = [one for one in trials if Verdicts.on(one.pivots, sample).are_mostly_right]
        trials = sound or trials
    return min(trials, key=loss)


def _corrected(learned: Learned, run: Trial, sample: Sample) -> Learned:
    """Labels speak of other merges like theirs too, which moving a threshold past them leaves."""
    proposal, at = run.proposal, learned.threshold
    lowest = min(proposal.threshold, at)
    seen, kept = (Verdicts.on(run.pivots(one), sample) for one in (lowest, at))
    if not len(seen.left):
        return learned
    scores = run.scores(seen.left, seen.right).clip(lowest)
    if outlook := corrected_outlook(proposal, scores, seen.is_match, at):
        learned = replace(learned, outlook=outlook)
    if kept.are_mostly_right:
        return learned
    if outlook and outlook.precision(at) <= EVEN:
        higher = [at + steps * learned.step for steps in range(MOST_STEPS_UP + 1)]
        likely = [one for one in higher if outlook.precision(one, one + learned.step) > EVEN]
        at = min(likely, default=at)
        learned = replace(learned, threshold=at, merges=learned.merges and bool(likely))
    if not Verdicts.on(run.pivots(at), sample).may_be_mostly_right:
        learned = replace(learned, merges=False)
    if seen.are_mostly_wrong and (outlook or not learned.merges):
        learned = replace(learned, refuted=(seen.wrong, len(seen.left)))
    return learned


def _measured(learned: Learned, run: Trial, sample: Sample) -> Learned:
    if sample.entities is None or not learned.merges:
        return learned
    known = sample.entities >= 0
    if not _pairs_within(sample.entities[known]):
        return learned
    found = pairwise_accuracy(run.pivots(learned.threshold)[known], sample.entities[known])
    return replace(learned, measured=(found.precision, found.recall))


def _rule_of(proposal: Learned) -> tuple:
    return proposal.method, [(one.aspect.label, one.options) for one in proposal.clauses]


def _trials(
    proposal: Learned, sample: Sample, misfit: Callable[[np.ndarray, float], float], cost: float
) -> Iterator[_Outcome]:
    """The proposal as it is, then at each other threshold worth trying."""
    run = Trial(proposal, sample, MOST_STEPS_DOWN)
    if not proposal.merges:
        yield _Outcome(run, proposal, np.arange(len(sample.table)), cost)
        cost += STEP_COST
    for steps in (range(MOST_STEPS_UP + 1), range(-1, -MOST_STEPS_DOWN - 1, -1)):
        losses: list[float] = []
        for count in steps:
            at = proposal.threshold + count * proposal.step
            if at <= 0 < proposal.threshold or len(losses) - np.argmin(losses or 0) > PATIENCE:
                break
            # Steps gain nothing until they reach the labelled pairs, which may all score high.
            if count > 0 and Verdicts.on(run.pivots(at), sample).are_mostly_wrong:
                losses.clear()
            losses.append(misfit(run.pivots(at), 0))
            moved = replace(proposal, threshold=at, merges=True)
            luck = _luck(run, at, sample) if proposal.fits_threshold else 0
            yield _Outcome(run, moved, run.pivots(at), cost + STEP_COST * abs(count) + luck)


def _luck(run: Trial, at: float, sample: Sample) -> float:
    """What a count must gain to overrule a fit: chance gains about the root of the pairs moved."""
    moved = _is_changed(run.pivots(run.proposal.threshold), run.pivots(at), sample)
    return max(np.sqrt(moved.sum()) - 1, 0)


def _is_changed(before: np.ndarray, after: np.ndarray, sample: Sample) -> np.ndarray:
    left, right, _ = sample.decided.T
    return (before[left] == before[right]) != (after[left] == after[right])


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
    is_changed = _is_changed(before, after, sample)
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
