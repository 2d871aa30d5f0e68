"""What `evaluate` found."""

from dataclasses import asdict, dataclass
from typing import Any

from matching.evaluation.grading import Accuracy
from matching.evaluation.sweep import SweepPoint
from matching.outputs.explanation import Explanation


@dataclass(frozen=True)
class PassShare:
    """The share of the true pairs that a pass's windows hold, and that no other pass's do."""

    name: str
    share: float
    alone: float


@dataclass(frozen=True)
class Mistake:
    """A cluster of several entities, or an entity in several clusters, shown by one pair."""

    key: str
    records: int
    wrong_pairs: int
    example: Explanation


@dataclass(frozen=True)
class Evaluation:
    """Every figure is of the `labelled` records, those that the truth names."""

    key: str
    records: int
    labelled: int
    clusters: int
    entities: int
    true_pairs: int
    false_pairs: int
    missed_pairs: int
    pairwise: Accuracy
    b_cubed: Accuracy
    passes: tuple[PassShare, ...] = ()
    in_no_window: float | None = None  # as a share of the true pairs
    sweep: tuple[SweepPoint, ...] = ()
    sweep_records: int = 0  # labelled ones; fewer than all if the sweep took a sample
    false_merges: tuple[Mistake, ...] = ()
    misses: tuple[Mistake, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        found = asdict(self)
        for name in ("false_merges", "misses"):
            for shown, mistake in zip(found[name], getattr(self, name), strict=True):
                shown["verdict"] = mistake.example.verdict
        return found
