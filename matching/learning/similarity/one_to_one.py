"""Sources that list each subject once.

Records pair off, strongest pair first. Those pairs are then struck out and the records pair off
again. These decoys, and the closest pairs within a source, show what the closest stranger scores.
"""

import numpy as np

from matching.clusters.rounds import mutual_best
from matching.learning.similarity.features import ROUNDS, Blend
from matching.learning.similarity.neighbours import Neighbours

# Sources have matches if so many standard deviations more pairs merge than strangers would.
DEVIATIONS = 3
# The weights are fitted to at least so many of the best pairs.
MIN_EXAMPLES = 10
# Where every record has a match the decoys allow any threshold, but tomorrow's may have none.
MIN_THRESHOLD = 0.2
# The threshold stops where one in so many of the further pairs would be strangers.
PAIRS_A_STRANGER = 3
# A source has duplicates if this share of its shared records have a copy in it of this score.
MAX_REPEATED, COPY = 0.35, 0.7


def duplicate_free(blend: Blend, neighbours: Neighbours) -> np.ndarray:
    """For each source, whether few of its records that others have too are repeated in it."""
    is_copy = (blend.total(neighbours.compared) >= COPY) & ~blend.fails_penalty(neighbours.compared)
    rows = np.arange(len(neighbours.sources))
    shared = np.isin(rows, neighbours.ends(is_copy & neighbours.across))
    repeated = shared & np.isin(rows, neighbours.ends(is_copy & ~neighbours.across))
    counts = [np.bincount(neighbours.sources, marked) for marked in (repeated, shared)]
    return counts[0] <= MAX_REPEATED * counts[1] + MIN_EXAMPLES


class Pairing:
    """A one-to-one matching. `chosen` and `decoys` are positions in `neighbours`, best first."""

    def __init__(self, blend: Blend, neighbours: Neighbours) -> None:
        self.blend, self.neighbours = blend, neighbours
        self.scores = blend.total(neighbours.compared)
        is_open = neighbours.across
        self.chosen = self._strongest_first(np.flatnonzero(is_open))
        is_open[self.chosen] = False
        self.decoys = self._strongest_first(np.flatnonzero(is_open))
        best, decoys = self.scores[self.chosen], self.scores[self.decoys]
        # Hardly a match scores under the decoys' median. Of the strangers, half do if they are
        # few, and a third if they are all, since a decoy is then only the second closest.
        under = np.mean(best < np.median(decoys)) if len(decoys) else 0
        share = min(1, 2 * under * (1 + under))
        # A record without a match has only its second closest stranger for a decoy, so decoys are
        # too few. Pairs within a source are too many, as they are written in one style.
        inner = self.scores[self._strongest_first(np.flatnonzero(~neighbours.across))]
        rivals = (1 + share) * _reaching(decoys, best) * len(decoys)
        strangers = share * (rivals + _reaching(inner, best) * len(best)) / 2
        taken = np.arange(len(best)) + 1
        gains = taken - PAIRS_A_STRANGER * strangers
        last = np.argmax(gains[: max(1, np.count_nonzero(best >= MIN_THRESHOLD))])
        excess = (taken - strangers) / np.sqrt(taken + strangers)
        self.has_matches = bool(excess[last] > DEVIATIONS)
        # Where the sources share few entries, `share` is too coarse to count them.
        proved = (taken - strangers)[last] * self.has_matches
        self.likely = self.chosen[: int(max(MIN_EXAMPLES, len(best) * (1 - share), proved))]
        self.threshold = max(MIN_THRESHOLD, float(np.append(best, 0)[last : last + 2].mean()))

    @classmethod
    def fitted(cls, start: Blend, neighbours: Neighbours) -> "Pairing":
        found = cls(start, neighbours)
        for _ in range(ROUNDS):
            examples = neighbours.compared[found.likely], neighbours.compared[found.decoys]
            found = cls(start.refitted(*examples, found.threshold), neighbours)
        return found

    def _slots(self, pairs: np.ndarray) -> np.ndarray:
        """A number for each end of each pair. A record has one slot for each other source."""
        ends, sources = self.neighbours.ends(pairs), self.neighbours.sources
        return ends * (sources.max() + 1) + sources[ends[::-1]]

    def _strongest_first(self, pairs: np.ndarray) -> np.ndarray:
        found = [pairs[:0]]
        while len(pairs):
            low, high = self._slots(pairs)
            best = mutual_best(low, high, self.scores[pairs], pairs, -np.inf)
            found.append(pairs[best])
            taken = np.zeros(high.max() + 1, bool)
            taken[low[best]] = taken[high[best]] = True
            pairs = pairs[~taken[low] & ~taken[high]]
        chosen = np.concatenate(found)
        return chosen[np.argsort(-self.scores[chosen], kind="stable")]


def _reaching(values: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each score, the share of the values that reach it."""
    return np.searchsorted(np.sort(-values), -scores, "right") / max(len(values), 1)
