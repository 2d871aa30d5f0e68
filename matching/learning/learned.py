"""What a model has learned, in the terms of a policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from matching.learning.aspects import Aspect
from matching.learning.passes import ChosenPass
from matching.learning.precision_range import PrecisionRange
from matching.learning.readings import Reading
from matching.learning.sample import Sample

# Once labels move a threshold, the review queue reaches at most so many steps under it.
MAX_REVIEW_STEPS = 5


@dataclass(frozen=True)
class LearnedComparison:
    """An entry of the rule's `compare`."""

    aspect: Aspect
    options: Mapping[str, Any]
    swap: Aspect | None = None
    note: str = ""


@dataclass(frozen=True)
class LearnedLimit:
    """An entry of the rule's `limits`."""

    name: str
    aspects: Sequence[Aspect]
    at_least: float | None
    at_most: float | None
    alone: bool


@dataclass(frozen=True)
class Learned:
    """A proposed rule, with its passes, guards and clustering.

    `step` is the smallest change of the threshold that matters. `scale` says what a score means.
    """

    method: str
    scale: str
    clauses: Sequence[LearnedComparison]
    passes: Sequence[ChosenPass]
    threshold: float
    notify_at: float
    step: int
    merges: bool
    limits: Sequence[LearnedLimit] = ()
    # Limits that no pair can reach, unless labels lower the threshold or raise points.
    spare_limits: Sequence[LearnedLimit] = ()
    duplicate_free: Sequence[str] = ()
    no_conflict: Sequence[Aspect] = ()
    max_names: Mapping[Reading, int] = field(default_factory=dict)
    clustering: Mapping[str, Any] = field(default_factory=dict)
    remark: str = ""
    precision: PrecisionRange | None = None
    # Precision and recall among the records of a truth, once the policy has been tried on them.
    measured: tuple[float, float] | None = None
    # Where labels speak against the merges: how many are wrong, and of how many labelled ones.
    refuted: tuple[int, int] | None = None
    labelled_records: int = 0
    judged_pairs: int = 0

    def merging_at(self, threshold: float) -> "Learned":
        """A copy with this merge threshold. The threshold for review moves with it."""
        band = min(max(self.threshold - self.notify_at, self.step), MAX_REVIEW_STEPS * self.step)
        remark = self.remark if self.merges else ""
        return replace(
            self, threshold=threshold, notify_at=threshold - band, merges=True, remark=remark
        )

    @property
    def sample(self) -> Sample:
        return self.clauses[0].aspect.sample

    @property
    def readings(self) -> list[Reading]:
        """Every column that the policy reads."""
        aspects = [
            *(aspect for one in self.clauses for aspect in (one.aspect, one.swap) if aspect),
            *(key.aspect for chosen in self.passes for key in chosen.parts),
            *self.no_conflict,
        ]
        own = [one for aspect in aspects for one in (*aspect.reading.members, aspect.reading)]
        read = (one for reading in own for one in (reading, reading.country))
        return list(dict.fromkeys(filter(None, read)))


def in_halves(points: float) -> float:
    """Rounds to the half points in which a policy is written."""
    return round(2 * float(points)) / 2
