"""What a way of grouping neighbours gives."""

from dataclasses import dataclass

import numpy as np

from matching.learning.learned import Outlook
from matching.learning.similarity.likeness import Blend
from matching.learning.similarity.neighbours import Neighbours

# Scores are written in hundredths.
FULL_SCORE = 100
# Weights and groups are fitted to each other in turn. More rounds let a mistake feed on itself.
ROUNDS = 3
# A person's verdict counts as so many of the model's own.
LABEL_WEIGHT = 3


@dataclass(frozen=True)
class Grouping:
    """`left` and `right` are the pairs that the passes should hold."""

    blend: Blend
    outlook: Outlook
    threshold: int
    left: np.ndarray
    right: np.ndarray


def taught(
    blend: Blend,
    start: Blend,
    compared: np.ndarray,
    guess: np.ndarray,
    labels: np.ndarray,
    neighbours: Neighbours,
) -> Blend:
    """Refits to the model's own examples, where `labels` leave them open, and to every label."""
    own, known = labels == 0, neighbours.labels != 0
    return blend.refitted(
        start,
        np.concatenate([compared[own], neighbours.compared[known]]),
        np.concatenate([guess[own], neighbours.labels[known] > 0]),
        np.repeat([1.0, LABEL_WEIGHT], [own.sum(), known.sum()]),
    )
