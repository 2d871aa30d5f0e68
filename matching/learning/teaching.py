"""The one place where labels enter: they choose among changes to what was learned without them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from matching.errors import PolicyError
from matching.learning.gains import LabelJudge, count_pairs
from matching.learning.learned import Learned
from matching.learning.precision_range import PrecisionRange
from matching.learning.revisions import revisions, with_threshold
from matching.learning.sample import Sample
from matching.learning.trial import ProposalTrial

MAX_CHANGES = 3
# The steps by which a threshold may move. It goes no further after so many that lose ground.
STEPS_UP, STEPS_DOWN, PATIENCE = (1, 2, 3, 4, 6, 8, 12, 16, 24), (-1, -2, -3, -4, -6, -8), 2
# So many wrong merges, with no match among the labels, can stop all merging in any table.
MIN_REFUTING = 20
# However the labels were chosen, merging stops if they call this share of all merges wrong.
MAX_KNOWN_WRONG = 1 / 3
# Pairs that are picked as hard stand for about this share of the merges.
HARD_SHARE = 0.2


@dataclass(frozen=True)
class _Outcome:
    learned: Learned
    trial: ProposalTrial
    clusters: np.ndarray

    @classmethod
    def of(cls, learned: Learned, sample: Sample) -> "_Outcome":
        trial = ProposalTrial(learned, sample)
        alone = np.arange(len(sample.table))
        return cls(learned, trial, trial.pivots(learned.threshold) if learned.merges else alone)

    def stopped(self) -> "_Outcome":
        alone = np.arange(len(self.clusters))
        return _Outcome(replace(self.learned, merges=False), self.trial, alone)


def best_by_labels(
    proposals: Sequence[Learned], sample: Sample, with_precision: Callable[[Learned], Learned]
) -> Learned:
    """Starts from the first proposal, and makes the changes that the labels show to be gains."""
    first = best = _Outcome.of(with_precision(proposals[0]), sample)
    stated = first.learned.precision
    judge = LabelJudge(sample, first.clusters, (stated.low + stated.high) / 2 if stated else 1)
    for turn in range(MAX_CHANGES):
        changes = _changes(best, () if turn else proposals[1:], judge)
        gain, changed = max(changes, key=itemgetter(0))
        if gain <= 0:
            break
        best = changed
    wrong, labelled = judge.merges(best.clusters)
    if 2 * wrong >= labelled and _is_refuted(first.clusters, judge):
        best = first.stopped()
    learned = best.learned if best is first else with_precision(best.learned)
    wrong, labelled = judge.merges(first.clusters)
    found = judge.accuracy(best.clusters)
    return replace(
        learned,
        precision=_allowed(learned.precision, best.clusters, judge),
        measured=(found.precision, found.recall) if found else None,
        refuted=(wrong, labelled) if best is not first and 2 * wrong > labelled else None,
        labelled_records=0 if sample.entities is None else int((sample.entities >= 0).sum()),
        judged_pairs=len(sample.decided),
    )


def _changes(
    now: _Outcome, others: Sequence[Learned], judge: LabelJudge
) -> Iterator[tuple[float, _Outcome]]:
    """Every change to try, each with its gain. Of equal gains the first is taken."""
    sample, learned, found = judge.sample, now.learned, list[float]()

    def judged(one: _Outcome, fitted: int = 0) -> tuple[float, _Outcome]:
        wrong, labelled = judge.merges(one.clusters)
        gain = judge.gain(now.clusters, one.clusters, fitted)
        # With few true pairs, F1 would rather merge hundreds of strangers than miss them all.
        is_unsound = sample.entities is not None and 2 * wrong > labelled
        found.append(min(gain, 0) if is_unsound else gain)
        return found[-1], one

    def thresholds(start: _Outcome) -> Iterator[tuple[float, _Outcome]]:
        own = start.learned.merging_at(start.learned.threshold)
        opening = judged(_Outcome(own, start.trial, start.trial.pivots(own.threshold)))
        yield opening
        for steps in (STEPS_UP, STEPS_DOWN):
            gains, moved = [opening[0]], opening[1]
            for at in (own.threshold + count * own.step for count in steps):
                is_up, clusters = at > own.threshold, moved.clusters
                to_mend = judge.merges(clusters)[0] if is_up else judge.misses(clusters)
                if at <= 0 or not to_mend or np.sum(np.diff(gains) < 0) >= PATIENCE:
                    break
                if is_up:
                    moved = _Outcome(own.merging_at(at), start.trial, start.trial.pivots(at))
                else:
                    moved = _Outcome.of(with_threshold(own, at), sample)
                yield (last := judged(moved))
                gains.append(last[0])

    yield judged(now.stopped())
    yield from thresholds(now)
    for other in others:
        yield from thresholds(_Outcome.of(other, sample))
    for revised, fitted in revisions(learned, now.trial.scorer, sample, now.clusters):
        if fitted and max(found) > 0:  # A plainer change comes first.
            return
        with suppress(PolicyError):  # A refit can put the threshold out of every pair's reach.
            yield judged(_Outcome.of(revised, sample), fitted)


def _is_refuted(clusters: np.ndarray, judge: LabelJudge) -> bool:
    """Whether the labels show that these merges are so often wrong that merging must stop."""
    wrong, labelled = judge.merges(clusters)
    if 2 * wrong <= labelled or wrong < min(MIN_REFUTING, count_pairs(clusters) / 2):
        return False
    # A search for mistakes would not have labelled pairs that are rightly apart.
    is_fair = np.sum(~judge.is_merged(clusters)) >= HARD_SHARE * len(judge.is_match)
    is_proved = wrong * judge.sample.rate > MAX_KNOWN_WRONG * count_pairs(clusters)
    return bool((is_fair or is_proved) and not judge.is_match.any())


def _allowed(
    stated: PrecisionRange | None, clusters: np.ndarray, judge: LabelJudge
) -> PrecisionRange | None:
    """Lowers the stated range of precision to what the labelled merges allow."""
    wrong, labelled = judge.merges(clusters)
    if not stated or not wrong:
        return stated
    most = 1 - wrong * judge.sample.rate / count_pairs(clusters)
    if most < stated.low or judge.sample.entities is not None:
        least = 1 - wrong / labelled
    else:
        least = most if judge.are_only_mistakes(True) else 1 - HARD_SHARE * wrong / labelled
    basis = f"{stated.basis} The labels call {wrong:,} of {labelled:,} merged pairs different."
    return PrecisionRange(min(stated.low, least, most), min(stated.high, most), basis)
