"""The model for people and companies: priors, moved by the table and checked by witnesses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from matching.learning.agreement.evidence import Evidence
from matching.learning.agreement.fitting import fit_mixture
from matching.learning.agreement.nameless import with_own_mailboxes
from matching.learning.agreement.propose import propose_by_agreement
from matching.learning.agreement.witness import check_by_witnesses, corrected, estimate_precision
from matching.learning.learned import Learned
from matching.learning.merged_pairs import MergedPairs
from matching.learning.precision_range import PrecisionRange
from matching.learning.sample import Sample

# A small table tells little of its strangers, and will grow. Its threshold is for so many records.
MIN_PLANNED_RECORDS = 1000


class AgreementModel:
    def __init__(self, evidence: Sequence[Evidence], sample: Sample, of_households: bool) -> None:
        self._sample, self._fit = sample, fit_mixture(evidence, sample, of_households)
        self._check = check_by_witnesses(self._fit)

    def proposals(self) -> list[Learned]:
        """One proposal. The witnesses can raise its threshold, but never lower it."""
        growth = max(np.log2(MIN_PLANNED_RECORDS / self._sample.records), 0)
        mixture = corrected(self._fit.mixture, max(self._check.shift, 0) + growth)
        learned = propose_by_agreement(replace(self._fit, mixture=mixture), self._sample)
        return [with_own_mailboxes(learned, mixture)]

    def precision(self, pivots: np.ndarray, merged: MergedPairs) -> PrecisionRange:
        return estimate_precision(self._fit, self._check, merged)
