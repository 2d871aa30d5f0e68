"""How many of some strata's pairs are matches, from a sample of each, with a 95% interval.

The method is Price and Bonett's adjusted Wald interval for a weighted sum of proportions.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

_Z = 1.96
# So many made-up matches, and as many non-matches, are shared among the strata. Without them, a
# sample that shows no error would claim certainty.
_MADE_UP = 2
# No sample finds the misses that look less alike than every near pair. Where matches at least halve
# from each band of closeness to the next, those are no more than the misses among the near pairs.
_MAX_MISSES_PER_NEAR_MISS = 2


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Counted:
    """For each stratum: its pairs, the labels that they are worth, and two shares of those."""

    pairs: np.ndarray
    labels: np.ndarray
    matching: np.ndarray
    unsure: np.ndarray

    def enlarged(self, times: float) -> "Counted":
        """What so many times the labels would show, if they came out the same."""
        return replace(self, labels=np.minimum(self.labels * times, self.pairs))

    def without_unsure(self) -> "Counted":
        is_judged = self.unsure < 1
        rate = np.divide(
            self.matching, 1 - self.unsure, out=np.full(len(self.pairs), 0.5), where=is_judged
        )
        return replace(self, matching=rate, unsure=np.zeros(len(rate)))

    def matches(self) -> Estimate:
        """The interval allows for every unsure pair to be a match, and for none to be."""
        value = float(self.pairs @ self.without_unsure().matching)
        low = self._bound(self.matching, -1)
        high = self._bound(self.matching + self.unsure, +1)
        return Estimate(value, min(low, value), max(high, value))

    def _bound(self, rate: np.ndarray, side: int) -> float:
        unseen, seen = np.maximum(self.pairs - self.labels, 0), self.labels @ rate
        made_up = _MADE_UP / max(int(np.count_nonzero(unseen.round(6))), 1)
        labels = self.labels + 2 * made_up
        adjusted = (rate * self.labels + made_up) / labels
        spread = np.sqrt((unseen * self.pairs) @ (adjusted * (1 - adjusted) / labels))
        # Half of one label's weight, since counts move in whole steps.
        step = unseen.sum() / max(self.labels.sum(), 1) / 2
        return float(
            seen + np.clip(unseen @ adjusted + side * (_Z * spread + step), 0, unseen.sum())
        )


def precision_of(merged: Counted) -> Estimate:
    """With no pair merged, none is wrong."""
    total = merged.pairs.sum()
    return Estimate(*(min(one / total, 1.0) if total else 1.0 for one in merged.matches()))


def recall_of(merged: Counted, near: Counted) -> Estimate:
    """The errors of the two counts are independent, so their variances add."""
    found, missed = merged.matches(), near.matches()
    value = _share(found.value, missed.value)
    most = missed.high * _MAX_MISSES_PER_NEAR_MISS
    below = np.hypot(value - _share(found.low, missed.value), value - _share(found.value, most))
    above = np.hypot(
        _share(found.high, missed.value) - value, _share(found.value, missed.low) - value
    )
    return Estimate(value, max(value - float(below), 0.0), min(value + float(above), 1.0))


def _share(found: float, missed: float) -> float:
    return found / (found + missed) if missed else 1.0
