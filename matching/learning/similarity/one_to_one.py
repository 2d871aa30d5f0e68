"""Sources that list each subject once.

Records pair off, strongest pair first. Those pairs are then struck out and the records pair off
again. These decoys show what the closest stranger scores.
"""

import numpy as np

from matching.clusters.rounds import mutual_best
from matching.learning.learned import CLOSEST_PAIRS, EVEN, Doubt, Outlook
from matching.learning.similarity.grouping import FULL_SCORE, ROUNDS, Grouping, taught
from matching.learning.similarity.likeness import Blend
from matching.learning.similarity.neighbours import Neighbours, closest

# More sources than this are likelier batches of one list.
MOST_SOURCES = 8
# A pair stands out if no rival of either record has this share of its score; both are tried.
LEADS = (0.6, 0.75)
# Trust is even when so many standard deviations more pairs stand out than within the sources.
DEVIATIONS = 3.5
# Sources with nothing in common are expected to score an F1 under the first of these, luck
# aside, and sources with matches over the second.
DOUBTFUL_F1 = (0.57, 0.75)
# Two records of one source that score this are duplicates, which pairing off must miss.
COPY = 0.97
# The weights are fitted to at least so many of the best pairs.
FEWEST_EXAMPLES = 10


def pair_off(start: Blend, neighbours: Neighbours) -> Grouping:
    blend = start
    for _ in range(ROUNDS):
        scores = blend.mean(neighbours.compared)
        chosen, decoys = _chosen_and_decoys(neighbours, scores)
        real = len(chosen) * (1 - _stranger_share(scores[chosen], scores[decoys]))
        best = chosen[: max(FEWEST_EXAMPLES, int(real))]
        shown = np.concatenate([best, decoys])
        guess = np.arange(len(shown)) < len(best)
        labels = neighbours.labels[shown]
        blend = taught(blend, start, neighbours.compared[shown], guess, labels, neighbours)
    scores = blend.mean(neighbours.compared)
    chosen, decoys = _chosen_and_decoys(neighbours, scores)
    matches = _expected_matches(scores[chosen], scores[decoys])
    copies = float(np.sum(~neighbours.across & (scores >= COPY)))
    figures = (FULL_SCORE * scores[chosen], np.ones(len(chosen)), matches)
    bare = Outlook(*figures, missed=copies)
    threshold = _middle_of_best([bare.f1(at) for at in range(FULL_SCORE + 1)]) or 1
    luck = 1 / np.sqrt(bare.total + 1)
    trust = max(
        *(EVEN * _standing_out(neighbours, scores, lead) / DEVIATIONS for lead in LEADS),
        np.interp(bare.f1(threshold) - luck, DOUBTFUL_F1, (0, 1)),
    )
    doubt = Doubt(
        float(np.clip(trust, 0, 1)),
        "The closest pairs across the sources are hardly closer than the runners-up, or than "
        "pairs within a source, so the sources may have little in common.",
    )
    likely = chosen[: max(CLOSEST_PAIRS, np.count_nonzero(figures[0] >= threshold))]
    wanted = np.concatenate([likely, np.flatnonzero(neighbours.labels > 0)])
    ends = neighbours.left[wanted], neighbours.right[wanted]
    return Grouping(blend, Outlook(*figures, [doubt], copies), threshold, *ends)


def _chosen_and_decoys(neighbours: Neighbours, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    open_pairs = neighbours.across
    chosen = _strongest_first(neighbours, scores, np.flatnonzero(open_pairs))
    open_pairs[chosen] = False
    return chosen, _strongest_first(neighbours, scores, np.flatnonzero(open_pairs))


def _slots(neighbours: Neighbours, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A record has room for one partner in each source."""
    left, right, sources = neighbours.left[pairs], neighbours.right[pairs], neighbours.sources
    count = sources.max() + 1
    return left * count + sources[right], right * count + sources[left]


def _strongest_first(neighbours: Neighbours, scores: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    found = [pairs[:0]]
    while len(pairs):
        low, high = _slots(neighbours, pairs)
        best = mutual_best(low, high, scores[pairs], pairs, 0)
        found.append(pairs[best])
        taken = np.zeros(high.max() + 1, bool)
        taken[low[best]] = taken[high[best]] = True
        pairs = pairs[~taken[low] & ~taken[high]]
    chosen = np.concatenate(found)
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def _stranger_share(chosen: np.ndarray, decoys: np.ndarray) -> float:
    """Half of the strangers, and hardly a match, score under the decoys' median."""
    return min(1, 2 * np.mean(chosen < np.median(decoys))) if len(decoys) else 0


def _expected_matches(chosen: np.ndarray, decoys: np.ndarray) -> np.ndarray:
    """For each chosen pair, best first, how many matches it adds."""
    share = _stranger_share(chosen, decoys)
    # A record with no match is paired with its closest stranger, so its decoy is only the second
    # closest. Those reach a high score about half as often.
    as_high = np.searchsorted(-decoys, -chosen, side="right")
    strangers = np.minimum(share * (1 + share) * as_high, share * len(chosen))
    matches = np.arange(1, len(chosen) + 1) - strangers
    return np.diff(np.maximum.accumulate(matches.clip(0)), prepend=0)


def _middle_of_best(merits: list[float]) -> int:
    return int(np.median(np.flatnonzero(np.isclose(merits, max(merits)))))


def _standing_out(neighbours: Neighbours, scores: np.ndarray, lead: float) -> float:
    """By how many standard deviations more pairs stand out across sources than within one.

    Within a source they are all look-alikes, such as a product in two colours.
    """
    pairs = np.arange(len(scores))
    low, high = _slots(neighbours, pairs)
    sizes = np.bincount(neighbours.sources)
    slots = len(neighbours.sources) * len(sizes)
    partner = closest(low, high, scores, slots)[0]
    rivals = np.zeros(slots)
    for own, other in ((low, high), (high, low)):
        np.maximum.at(rivals, own, scores * (partner[own] != other))
    stands_out = np.maximum(rivals[low], rivals[high]) < lead * scores
    inner = neighbours.sources[neighbours.left[stands_out & ~neighbours.across]]
    rates = 2 * (np.bincount(inner, None, len(sizes)) + 1) / sizes
    by_chance = np.triu(np.sqrt(np.outer(rates, rates)) * np.minimum.outer(sizes, sizes), 1).sum()
    seen = np.count_nonzero(stands_out & neighbours.across)
    return (seen - by_chance) / np.sqrt(seen + by_chance)
