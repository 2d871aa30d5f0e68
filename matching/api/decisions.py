"""The decisions that stewards make alike on a store's records and on a grouping's clusters."""

from abc import ABC, abstractmethod

from matching.clusters.decisions import MERGE, REJECT, UNDO, UNMERGE
from matching.operations.stewardship import DecisionRequest
from matching.store.record_names import RecordName


class Decisions(ABC):
    """Each decision holds from the next run on, and each method returns the decision's number."""

    def merge(
        self, one: RecordName, other: RecordName, *, by: str | None = None, why: str | None = None
    ) -> int:
        """Holds the two together."""
        return self._decide([DecisionRequest(MERGE, one, other, by=by, why=why)])[0]

    def unmerge(
        self,
        one: RecordName,
        other: RecordName | None = None,
        *,
        by: str | None = None,
        why: str | None = None,
    ) -> int:
        """Holds the two apart, or one apart from the rest of its present cluster or group."""
        return self._decide([DecisionRequest(UNMERGE, one, other, by=by, why=why)])[0]

    def reject(
        self, one: RecordName, other: RecordName, *, by: str | None = None, why: str | None = None
    ) -> int:
        """Says that a pair under review is no match, and holds it apart."""
        return self._decide([DecisionRequest(REJECT, one, other, by=by, why=why)])[0]

    def undo(self, decision: int, *, by: str | None = None, why: str | None = None) -> int:
        return self._decide([DecisionRequest(UNDO, undoes=decision, by=by, why=why)])[0]

    @abstractmethod
    def _decide(self, requests: list[DecisionRequest], from_file: bool = False) -> list[int]:
        """Stores all the requests or none."""
