"""Stewards' decisions as facts: which stand, and whether a new one contradicts them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone

from matching.clusters.refinement import APART, TOGETHER

MERGE, UNMERGE, REJECT, UNDO = ACTIONS = ("merge", "unmerge", "reject", "undo")
OVERRIDE = "override"
ERASED = "erased"


@dataclass(frozen=True)
class Decision:
    """One pair of record keys, the lower first. A decision on several pairs shares one number.

    An override names only `left`, and shares its number among its columns. Its `source_values`
    are a JSON object of the values that the cluster had then, each with a record that held it.
    """

    number: int
    action: str
    left: str | None = None
    right: str | None = None
    undoes: int | None = None
    column: str | None = None
    value: str | None = None
    source_values: str | None = None
    by: str = field(default="", compare=False)
    why: str | None = field(default=None, compare=False)
    approved_by: str | None = field(default=None, compare=False)
    time: datetime = field(default=datetime.min.replace(tzinfo=timezone.utc), compare=False)

    @property
    def pair(self) -> tuple[str, str]:
        return self.left or "", self.right or ""

    @property
    def records(self) -> list[str]:
        return [key for key in (self.left, self.right) if key]

    @property
    def stored_by(self) -> str:
        """Of a merge that needed two stewards, the second."""
        return self.approved_by or self.by

    @property
    def batch(self) -> tuple[str, datetime]:
        """The same for decisions that one steward stored at once."""
        return self.by, self.time


def next_number(history: Sequence[Decision]) -> int:
    return max((one.number for one in history), default=0) + 1


def standing(history: Sequence[Decision]) -> list[Decision]:
    """The decisions on pairs that are neither undone nor erased."""
    undone = {one.undoes for one in history}
    return [one for one in history if one.right and one.number not in undone]


def standing_overrides(history: Sequence[Decision]) -> list[Decision]:
    undone = {one.undoes for one in history}
    return [one for one in history if one.action == OVERRIDE and one.number not in undone]


def decided_pairs(history: Sequence[Decision]) -> list[tuple[str, str, str]]:
    """Each pair that stewards hold together or apart."""
    kinds = {(*one.pair, TOGETHER if one.action == MERGE else APART) for one in standing(history)}
    return sorted(kinds)


class Judgements:
    """The groups that merges make, and the decisions that keep groups apart."""

    def __init__(self, history: Sequence[Decision]) -> None:
        self._merges: dict[str | None, list[Decision]] = defaultdict(list)
        self._partings: dict[str | None, list[Decision]] = defaultdict(list)
        for one in standing(history):
            self.add(one)

    def add(self, decision: Decision) -> None:
        for end in (decision.left, decision.right):
            (self._merges if decision.action == MERGE else self._partings)[end].append(decision)

    def contradicting(self, decision: Decision) -> list[int]:
        """The numbers of the decisions that this one cannot stand beside."""
        left = self._group(decision.left)
        if decision.action != MERGE:
            return list(left.get(decision.right, ()))
        right = self._group(decision.right)
        partings = (one for record in left for one in self._partings[record])
        return (
            sorted({one.number for one in partings if one.left in right or one.right in right})
            if decision.right not in left
            else []
        )

    def _group(self, record: str | None) -> dict[str | None, tuple[int, ...]]:
        """The records merged with this one, each with the decisions that lead to it."""
        found: dict[str | None, tuple[int, ...]] = {record: ()}
        waiting = [record]
        for here in waiting:
            for one in self._merges[here]:
                there = one.right if one.left == here else one.left
                if there not in found:
                    found[there] = (*found[here], one.number)
                    waiting.append(there)
        return found
