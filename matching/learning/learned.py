"""What a model has learned, in the terms of a policy, and what it expects of that policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from matching.learning.aspects import Aspect
from matching.learning.passes import ChosenPass
from matching.learning.precision_range import PrecisionRange
from matching.learning.readers import Reading
from matching.learning.sample import Sample

# Nothing merges unless it is likelier right than wrong.
EVEN = 0.5
# The review queue reaches down while this share of it is expected to be matches, by so many steps.
QUEUE_MATCHES, MOST_QUEUE_STEPS = 0.5, 6
# Where nothing merges, at least so many of the closest pairs are queued for a person to look at.
CLOSEST_PAIRS = 20
# So few matches could be coincidences. Trust grows with their number, and is whole at twice this.
FEWEST_MATCHES = 5


@dataclass(frozen=True)
class Doubt:
    """`trust` is the chance left that the likely matches are real. `text` names the remedy too."""

    trust: float
    text: str


@dataclass(frozen=True)
class Outlook:
    """Pairs with their scores, and how many of the table's pairs and matches each stands for."""

    scores: np.ndarray
    pairs: np.ndarray
    matches: np.ndarray
    doubts: Sequence[Doubt] = ()
    missed: float = 0  # matches that no threshold would reach

    @property
    def total(self) -> float:
        return float(self.matches.sum() + self.missed)

    @property
    def trust(self) -> float:
        numerous = min(1, self.total / (2 * FEWEST_MATCHES))
        return float(min([numerous, *(doubt.trust for doubt in self.doubts)]))

    def closest(self, count: int) -> float:
        """The score that so many pairs reach."""
        return float(np.sort(self.scores)[-count:][0]) if len(self.scores) else 0

    def precision(self, at: float, under: float = np.inf) -> float:
        reached = (self.scores >= at) & (self.scores < under)
        return float(np.clip(self.matches @ reached / max(self.pairs @ reached, 1e-9), 0, 1))

    def recall(self, at: float) -> float:
        return float(np.clip(self.matches @ (self.scores >= at) / max(self.total, 1e-9), 0, 1))

    def f1(self, at: float) -> float:
        precision, recall = self.precision(at), self.recall(at)
        return 2 * precision * recall / max(precision + recall, 1e-9)


@dataclass(frozen=True)
class Clause:
    """An entry of the rule's `compare`."""

    aspect: Aspect
    options: Mapping[str, Any]
    swap: Aspect | None = None
    note: str = ""


@dataclass(frozen=True)
class Bounds:
    """An entry of the rule's `limits`."""

    name: str
    aspects: Sequence[Aspect]
    at_least: float | None
    at_most: float | None
    alone: bool


@dataclass(frozen=True)
class Learned:
    """`step` is the least change of a threshold that matters. `scale` says what a score means."""

    method: str
    scale: str
    clauses: Sequence[Clause]
    passes: Sequence[ChosenPass]
    outlook: Outlook
    threshold: float
    step: int
    merges: bool
    limits: Sequence[Bounds] = ()
    duplicate_free: Sequence[str] = ()
    no_conflict: Sequence[Aspect] = ()
    max_names: Mapping[Reading, int] = field(default_factory=dict)
    clustering: Mapping[str, Any] = field(default_factory=dict)
    remark: str = ""
    precision: PrecisionRange | None = None
    # Whether labels place the threshold as they fit the points, and not only by trials.
    fits_threshold: bool = False
    # Precision and recall among the records of a truth, once the policy has been tried on them.
    measured: tuple[float, float] | None = None
    # Where labels speak against the merges: how many are wrong, and of how many labelled ones.
    refuted: tuple[int, int] | None = None
    labelled_records: int = 0
    judged_pairs: int = 0

    @property
    def merit(self) -> float:
        """The F1 to expect, doubts and all."""
        return self.outlook.f1(self.threshold) * self.outlook.trust

    @property
    def notify_at(self) -> float:
        outlook = self.outlook
        if not self.merges:
            return int(np.floor(outlook.closest(max(CLOSEST_PAIRS, round(outlook.total)))))
        lower = [self.threshold - self.step * steps for steps in range(1, MOST_QUEUE_STEPS + 1)]
        rich = [at for at in lower if outlook.precision(at, self.threshold) >= QUEUE_MATCHES]
        return min(rich, default=lower[0])

    @property
    def sample(self) -> Sample:
        return self.clauses[0].aspect.sample

    @property
    def readings(self) -> list[Reading]:
        """All that the policy reads."""
        aspects = [
            *(aspect for one in self.clauses for aspect in (one.aspect, one.swap) if aspect),
            *(cut.aspect for chosen in self.passes for cut in chosen.parts),
            *self.no_conflict,
        ]
        own = [one for aspect in aspects for one in (*aspect.reading.members, aspect.reading)]
        read = (one for reading in own for one in (reading, reading.country))
        return list(dict.fromkeys(filter(None, read)))
