"""Sources that list each subject once.

Records pair off, strongest pair first. Those pairs are then struck out and the records pair off
again. These decoys show what the closest stranger scores.
"""

import numpy as np

from matching.clusters.rounds import mutual_best
from matching.learning.similarity.features import ROUNDS, Blend
from matching.learning.similarity.neighbours import Neighbours, closest

# A pair stands out if no rival of either record has this share of its score; both are tried.
LEADS = (0.6, 0.75)
# Sources have matches if so many standard deviations more pairs stand out than within them, or
# if this F1 is expected, luck aside. Sources with nothing in common reach neither.
DEVIATIONS, MIN_F1 = 3.5, 0.8
# The weights are fitted to at least so many of the best pairs.
MIN_EXAMPLES = 10
# Where every record has a match the decoys allow any threshold, but tomorrow's may have none.
MIN_THRESHOLD = 0.2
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
        self.likely = self.chosen[: max(MIN_EXAMPLES, int(len(best) * (1 - share)))]
        taken, strangers = np.arange(len(best)) + 1, share * len(best) * self._rivals(best, share)
        matches = np.maximum.accumulate((taken - strangers).clip(0) * (best >= MIN_THRESHOLD))
        self._sure_f1 = max(2 * matches / (taken + matches[-1])) - 1 / np.sqrt(matches[-1] + 1)
        # Midway after the pair with the best expected F-score, in which a miss counts half.
        last = np.argmax(matches / (taken + matches[-1] / 2))
        self.threshold = max(MIN_THRESHOLD, float(np.append(best, 0)[last : last + 2].mean()))

    @classmethod
    def fitted(cls, start: Blend, neighbours: Neighbours) -> "Pairing":
        found = cls(start, neighbours)
        for _ in range(ROUNDS):
            examples = neighbours.compared[found.likely], neighbours.compared[found.decoys]
            found = cls(start.refitted(*examples, found.threshold), neighbours)
        return found

    def has_matches(self) -> bool:
        return bool(self._sure_f1 > MIN_F1 or max(map(self._standing_out, LEADS)) > DEVIATIONS)

    def _rivals(self, scores: np.ndarray, share: float) -> np.ndarray:
        """For each score, the share of records whose closest stranger reaches it.

        A matched record's decoy is that stranger; the record of the smaller source is used, as it
        has more to choose from. An unmatched record's decoy is only its second closest stranger.
        """
        sources, decoys = self.neighbours.sources, self.scores[self.decoys]
        by_slot = np.zeros(len(sources) * (sources.max() + 1))
        by_slot[self._slots(self.decoys)] = decoys
        is_left = np.less_equal(*np.bincount(sources)[sources[self.neighbours.ends(self.likely)]])
        own = np.sort(-by_slot[np.where(is_left, *self._slots(self.likely))])
        of_all = (1 + share) * np.searchsorted(-decoys, -scores, "right") / len(scores)
        return np.maximum(np.searchsorted(own, -scores, "right") / len(own), of_all)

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

    def _standing_out(self, lead: float) -> float:
        """By how many standard deviations more pairs stand out across sources than within one.

        Within a source they are all look-alikes, such as two models of one product.
        """
        neighbours, scores = self.neighbours, self.scores
        low, high = self._slots(np.arange(len(scores)))
        sizes = np.bincount(neighbours.sources)
        # A record whose rivals are all vetoed must still stand out from an ordinary neighbour.
        ordinary = np.median(self.blend.total(neighbours.compared.clip(0)))
        rivals = np.full(len(neighbours.sources) * len(sizes), ordinary)
        partner = closest(low, high, scores, len(rivals))[0]
        for own, other in ((low, high), (high, low)):
            np.maximum.at(rivals, own, scores * (partner[own] != other))
        stands_out = np.maximum(rivals[low], rivals[high]) < lead * scores
        inner = neighbours.sources[neighbours.left[stands_out & ~neighbours.across]]
        rates = 2 * (np.bincount(inner, None, len(sizes)) + 1) / sizes
        by_chance = np.triu(np.sqrt(np.outer(rates, rates)) * np.minimum.outer(sizes, sizes), 1)
        seen = np.count_nonzero(stands_out & neighbours.across)
        return float((seen - by_chance.sum()) / np.sqrt(seen + by_chance.sum()))
