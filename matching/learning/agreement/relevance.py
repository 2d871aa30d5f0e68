"""Which fields have nothing to do with a record's subject: a batch number, a note, a segment."""

from collections.abc import Sequence

import numpy as np

from matching.learning.agreement.mixture import USUAL_AGREEMENT, expected_rates
from matching.learning.agreement.patterns import BLANK, Patterns

# A table may hold few duplicates or many, so both the very closest pairs and more are asked.
CLOSEST = (40, 400)
# They must agree more often than by chance, by this share and by so many standard deviations.
LEAST_LEAD, DEVIATIONS = 0.1, 4


class Guess:
    """Each pair's bits in each field, if matches agreed in every field most of the time."""

    def __init__(self, patterns: Patterns) -> None:
        self.patterns = patterns
        self.chances = [patterns.chance(field) for field in range(len(patterns.level_counts))]
        bits = [np.log2(expected_rates(one, USUAL_AGREEMENT) / one) for one in self.chances]
        self._bits = [np.append(own, 0)[patterns.level[:, f]] for f, own in enumerate(bits)]
        self._total = np.sum(self._bits, axis=0)

    def without(self, fields: Sequence[int]) -> np.ndarray:
        return self._total - sum(self._bits[field] for field in fields)

    def lead(self, field: int) -> float:
        """How much more than by chance the field agrees in pairs that agree most in all else."""
        level = self.patterns.level[:, field]
        filled = np.flatnonzero((level != BLANK) & ~self.patterns.background)
        ranked = level[filled[np.argsort(-self.without([field])[filled], kind="stable")]]
        chance, leads = np.cumsum(self.chances[field]), [0.0]
        for top in (ranked[:count] for count in CLOSEST if len(ranked)):
            lead = np.cumsum(np.bincount(top, None, len(chance))) / len(top) - chance
            luck = DEVIATIONS * np.sqrt(np.abs(chance * (1 - chance)) / len(top))
            leads += lead[lead > np.maximum(luck, LEAST_LEAD)].tolist()
        return max(leads)
