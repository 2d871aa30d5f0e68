"""Labelled pairs and samples of pairs. A pair is two record keys, the lower first."""

from collections.abc import Mapping
from dataclasses import dataclass

from matching.clusters.refinement import APART, TOGETHER

MATCH, DIFFERENT, UNSURE = "match", "different", "unsure"
LABELS = (MATCH, DIFFERENT, UNSURE)

LEARNING, AUDIT = "learning", "audit"
PURPOSES = (LEARNING, AUDIT)

Pair = tuple[str, str]
Labels = Mapping[Pair, str]


@dataclass(frozen=True)
class Label:
    """A label of None withdraws the pair's earlier one."""

    left: str
    right: str
    label: str | None


@dataclass(frozen=True)
class DrawnPair:
    """In an audit, the pair stands for `weight` pairs of its stratum."""

    left: str
    right: str
    stratum: int
    weight: float | None = None

    @property
    def pair(self) -> Pair:
        return self.left, self.right


@dataclass(frozen=True)
class PairSample:
    """`pairs` are in the order in which to ask."""

    number: int
    purpose: str
    run_id: int
    pairs: list[DrawnPair]


def ordered(one: str, other: str) -> Pair:
    return min(one, other), max(one, other)


def verdicts(labels: Labels) -> list[tuple[str, str, str]]:
    """Labels in the form in which the learner takes stewards' decisions."""
    actions = {MATCH: TOGETHER, DIFFERENT: APART}
    return [(*pair, actions[label]) for pair, label in sorted(labels.items()) if label != UNSURE]
