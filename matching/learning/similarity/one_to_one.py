"""Sources that list each subject once.

Records pair off, strongest pair first. Those pairs are then struck out and the records pair off
again. These decoys show what the closest stranger scores.
"""

import numpy as np

from matching.clusters.rounds import mutual_best
from matching.learning.similarity.likeness import ROUNDS, Blend
from matching.learning.similarity.neighbours import Neighbours, closest

# A pair stands out if no rival of either record has this share of its score; both are tried.
LEADS = (0.6, 0.75)
# Sources have matches if so many standard deviations more pairs stand out than within them.
DEVIATIONS = 3.5
# Or if this F1 is expected, luck aside, which sources with nothing in common do not reach.
MIN_F1 = 0.66
# The weights are fitted to at least so many of the best pairs.
MIN_EXAMPLES = 10
# Where every record has a match the decoys allow any threshold, but tomorrow's may have none.
MIN_THRESHOLD = 0.2
# A source has duplicates if this share of its shared records have a copy in it of this score.
MAX_REPEATED, COPY = 0.35, 0.7


def duplicate_free(blend: Blend, neighbours: Neighbours) -> np.ndarray:
    """For each source, whether few of its records that others have too are repeated in it."""
    is_copy = (blend.total(neighbours.compared) >= COPY) & ~blend.objects(neighbours.compared)
    ends, rows = np.array([neighbours.left, neighbours.right]), np.arange(len(neighbours.sources))
    shared = np.isin(rows, ends[:, is_copy & neighbours.across])
    repeated = shared & np.isin(rows, ends[:, is_copy & ~neighbours.across])
    counts = [np.bincount(neighbours.sources, marked) for marked in (repeated, shared)]
    return counts[0] <= MAX_REPEATED * counts[1] + MIN_EXAMPLES


class Pairing:
    """`chosen` and `decoys` are positions among the neighbours, best first."""

    def __init__(self, blend: Blend, neighbours: Neighbours) -> None:
        self.blend, self.neighbours = blend, neighbours
        self.scores = blend.total(neighbours.compared)
        is_open = neighbours.across
        self.chosen = self._strongest_first(np.flatnonzero(is_open))
        is_open[self.chosen] = False
        self.decoys = self._strongest_first(np.flatnonzero(is_open))
        best, decoys = self.scores[self.chosen], self.scores[self.decoys]
        # Half of the strangers, and hardly a match, score under the decoys' median.
        share = min(1, 2 * np.mean(best < np.median(decoys))) if len(decoys) else 0
        self.likely = self.chosen[: max(MIN_EXAMPLES, int(len(best) * (1 - share)))]
        strangers = share * len(best) * self._strangers_reaching(best, share)
        self._taken = np.arange(1, len(best) + 1)
        self.matches = np.maximum.accumulate((self._taken - strangers).clip(0))

    @classmethod
    def fitted(cls, start: Blend, neighbours: Neighbours) -> "Pairing":
        found = cls(start, neighbours)
        for _ in range(ROUNDS):
            examples = neighbours.compared[found.likely], neighbours.compared[found.decoys]
            found = cls(start.refitted(*examples, found.threshold), neighbours)
        return found

    @property
    def threshold(self) -> float:
        """Midway between the last pair that raises the expected F1 and the next."""
        last = int(np.argmax(self._f1()))
        return max(
            MIN_THRESHOLD, float(np.append(self.scores[self.chosen], 0)[last : last + 2].mean())
        )

    def has_matches(self) -> bool:
        luck = 1 / np.sqrt(self.matches[-1] + 1)
        return bool(
            self._f1().max() - luck > MIN_F1 or max(map(self._standing_out, LEADS)) > DEVIATIONS
        )

    def _strangers_reaching(self, scores: np.ndarray, share: float) -> np.ndarray:
        """The share of the records without a match whose closest stranger has these scores."""
        neighbours, decoys = self.neighbours, self.scores[self.decoys]
        # Such a record's decoy is only its second closest, which scores high about half as often.
        of_all = (1 + share) * np.searchsorted(-decoys, -scores, "right") / len(scores)
        # A matched record's decoy is its closest. That of the smaller source has more to choose from.
        sizes = np.bincount(neighbours.sources)[neighbours.sources]
        by_slot = np.zeros(len(sizes) * (neighbours.sources.max() + 1))
        by_slot[np.concatenate(self._slots(self.decoys))] = np.tile(decoys, 2)
        is_left = sizes[neighbours.left[self.likely]] <= sizes[neighbours.right[self.likely]]
        own = np.sort(-by_slot[np.where(is_left, *self._slots(self.likely))])
        return np.maximum(of_all, np.searchsorted(own, -scores, "right") / len(own)).clip(0, 1)

    def _f1(self) -> np.ndarray:
        return 2 * self.matches / (self._taken + self.matches[-1])

    def _slots(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A record has room for one partner in each source."""
        sources = self.neighbours.sources
        left, right, count = (
            self.neighbours.left[pairs],
            self.neighbours.right[pairs],
            sources.max() + 1,
        )
        return left * count + sources[right], right * count + sources[left]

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

    def _standing_out(self, lead: float) -> float:
        """By how many standard deviations more pairs stand out across sources than within one.

        Within a source they are all look-alikes, such as two models of one product.
        """
        neighbours, scores = self.neighbours, self.scores
        low, high = self._slots(np.arange(len(scores)))
        sizes = np.bincount(neighbours.sources)
        # A record whose rivals are all vetoed must still stand out from an ordinary neighbour.
        rivals = np.full(len(neighbours.sources) * len(sizes), max(np.median(scores), 0))
        partner = closest(low, high, scores, len(rivals))[0]
        for own, other in ((low, high), (high, low)):
            np.maximum.at(rivals, own, scores * (partner[own] != other))
        stands_out = np.maximum(rivals[low], rivals[high]) < lead * scores
        inner = neighbours.sources[neighbours.left[stands_out & ~neighbours.across]]
        rates = 2 * (np.bincount(inner, None, len(sizes)) + 1) / sizes
        by_chance = np.triu(np.sqrt(np.outer(rates, rates)) * np.minimum.outer(sizes, sizes), 1)
        seen = np.count_nonzero(stands_out & neighbours.across)
        return float((seen - by_chance.sum()) / np.sqrt(seen + by_chance.sum()))
