"""The model for tables of categories alone, as surveys are: records that are equal in everything.

Many strangers are. So they merge only across sources, where neither has a rival, and only if few
records of one source are equal.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from matching.learning.aspects import Aspect
from matching.learning.blocking import BlockingKey
from matching.learning.learned import Learned, LearnedComparison
from matching.learning.merged_pairs import MergedPairs
from matching.learning.passes import choose_passes
from matching.learning.precision_range import PrecisionRange
from matching.learning.sample import Sample

# Records merge only if at most this share of the pairs are expected to be strangers.
MAX_STRANGERS = 0.15
# Strangers who are equal across sources may be so many times as many as those within one.
MAX_EXCESS = 3
_DOUBT = "Only categories tell these records apart, and many strangers are equal in them."


class EqualRecordsModel:
    def __init__(self, fields: Sequence[Aspect], sample: Sample) -> None:
        self._fields, self._sample = fields, sample
        codes = np.column_stack([one.codes for one in fields])
        self._groups = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
        order = np.argsort(self._groups, kind="stable")
        in_twos = order[np.bincount(self._groups)[self._groups[order]] == 2]
        self._left, self._right = in_twos.reshape(-1, 2).T
        is_inner = sample.sources[self._left] == sample.sources[self._right]
        inner = np.sum(pd.Series(sample.sources).value_counts(normalize=True) ** 2)
        by_chance = (is_inner.sum() + 1) * (1 - inner) / inner
        self._strangers = min(by_chance / (~is_inner).sum(), 1) if not is_inner.all() else 1

    def proposals(self) -> list[Learned]:
        fields, sample, ones = self._fields, self._sample, np.ones(len(self._left))
        blocking_keys = [BlockingKey.of(one) for one in fields]
        merges = bool(self._strangers <= MAX_STRANGERS)
        learned = Learned(
            method="records that are equal",
            scale="The score counts the columns that are equal.",
            clauses=[LearnedComparison(one, {"weight": 1, "both_blank": 1}) for one in fields],
            passes=choose_passes(blocking_keys, sample, self._left, self._right, ones),
            threshold=len(fields),
            notify_at=len(fields) - merges,
            step=1,
            merges=merges,
            duplicate_free=sorted(set(sample.sources)) if merges else (),
            remark="" if merges else _DOUBT,
        )
        return [learned]

    def precision(self, pivots: np.ndarray, merged: MergedPairs) -> PrecisionRange:
        groups, sources = self._groups, self._sample.sources
        is_known = (groups[merged.left] == groups[merged.right]) & (
            np.bincount(groups)[groups[merged.left]] == 2
        )
        is_known &= sources[merged.left] != sources[merged.right]
        known = np.average(is_known, weights=merged.weight)
        most = 1 - known * (1 - min(MAX_EXCESS * self._strangers, 1))
        basis = "It rests on how often two records of one source are equal in everything."
        return merged.precision_range(known * self._strangers / MAX_EXCESS, most, basis)
