"""What labels say of a policy's merges, and the estimates as they stand after that."""

from dataclasses import dataclass, replace

import numpy as np

from matching.learning.learned import Learned, Outlook
from matching.learning.regression import Regression, chance_of
from matching.learning.sample import Sample

# A steward hunts for mistakes, so finding some does not make them common. So many are put down to
# that for each unit of the odds that the learner is right, and never more than it expects in all.
HUNTED = 4
# How far labels may move the odds, as variances in bits for a learner with no merit at all: the
# odds of every pair, their rise with the score, and those of the pairs that still merge.
VARIANCES = np.array([16, 1, 16])
# However sure a learner is, enough labels must move it.
LEAST_DOUBT = 0.01


@dataclass(frozen=True)
class Verdicts:
    """The labelled pairs within some clusters. `joins` is the pairs that it takes to make them."""

    left: np.ndarray
    right: np.ndarray
    is_match: np.ndarray
    joins: int

    @classmethod
    def on(cls, pivots: np.ndarray, sample: Sample) -> "Verdicts":
        """Of a truth, a chain through the known records of each cluster stands for its pairs."""
        known = None if sample.entities is None else np.where(sample.entities >= 0, pivots, -1)
        pairs = np.unique(replace(sample, entities=known).labelled_pairs())
        left, right = np.divmod(pairs, len(pivots))
        merged = pivots[left] == pivots[right]
        left, right = left[merged], right[merged]
        return cls(left, right, sample.labels(left, right) > 0, len(pivots) - len(set(pivots)))

    @property
    def wrong(self) -> int:
        return int(np.count_nonzero(~self.is_match))

    @property
    def are_mostly_right(self) -> bool:
        return 2 * self.wrong < len(self.is_match)

    @property
    def are_mostly_wrong(self) -> bool:
        return 2 * self.wrong > len(self.is_match)

    @property
    def may_be_mostly_right(self) -> bool:
        """If every merge with no label is."""
        return 2 * self.wrong < self.joins


def corrected_outlook(
    proposal: Learned, scores: np.ndarray, is_match: np.ndarray, at: float
) -> Outlook | None:
    """None if these labelled merges are about as the proposal expected. It now merges from `at`.

    Hard pairs are labelled most, so each is held against what was expected at its own score.
    """
    outlook, doubt = proposal.outlook, max(1 - proposal.merit, LEAST_DOUBT)
    steps = np.floor((np.concatenate([scores, outlook.scores]) - at) / proposal.step)
    bands, band_of = np.unique(steps, return_inverse=True)
    labelled, own = np.split(band_of, [len(scores)])
    pairs, matches = (np.bincount(own, one, len(bands)) for one in (outlook.pairs, outlook.matches))
    # Half a pair each way keeps the odds finite.
    bits = np.log2((matches + 0.5) / ((pairs - matches).clip(0) + 0.5))
    expected = chance_of(bits)
    mistakes = (outlook.pairs - outlook.matches) @ (outlook.scores >= proposal.threshold)
    surprise = abs(is_match.sum() - expected[labelled].sum())
    if surprise <= np.clip(mistakes, HUNTED, HUNTED * max((1 - doubt) / doubt, 1)):
        return None
    features = np.column_stack([np.ones(len(bands)), bits, bands >= 0])
    fit = Regression(
        features[labelled],
        is_match,
        np.ones(len(labelled)),
        np.array([0.0, 1, 0]),
        np.array([(-np.inf, np.inf), (0, np.inf), (0, np.inf)]),
        1 / (VARIANCES * doubt),
    )
    corrected = outlook.matches * (chance_of(features @ fit.coefficients) / expected)[own]
    missed = outlook.missed * min(1, corrected.sum() / max(outlook.matches.sum(), 1))
    return replace(outlook, matches=corrected, missed=missed)
