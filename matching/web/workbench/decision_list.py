"""Stewards' decisions as people read them: with names, and with whether each is in effect."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from matching.clusters.decisions import UNDO
from matching.columns import MATCH_KEY, split_record_key
from matching.outputs.explanation import Row
from matching.report.graphs import record_label
from matching.web.workbench.live_store import OpenRun, Signed

PENDING, IN_EFFECT, WITHOUT_EFFECT = "pending", "in effect", "record gone"
UNDO_PENDING, UNDONE, REPLACED = "undo pending", "undone", "replaced"


@dataclass(frozen=True)
class ListedDecision:
    """`sides` has the keys of the records that it joins or parts; `rows`, those the run has.

    An override has one record on its first side, and its `values` by column.
    """

    signed: Signed
    sides: tuple[list[str], list[str]]
    rows: Mapping[str, Row]
    names: Mapping[str, str]
    values: Mapping[str, str | None]
    state: str
    undone_by: str | None

    @property
    def is_waiting(self) -> bool:
        """Whether the next run has something to do for it."""
        return self.state in (PENDING, UNDO_PENDING)

    def touches(self, match_key: str) -> bool:
        return any(row[MATCH_KEY] == match_key for row in self.rows.values())

    def mentions(self, words: list[str]) -> bool:
        """A number such as 7 or #7 names that decision; any word may be part of its text."""
        signed = self.signed
        records = [":".join(split_record_key(key)) for side in self.sides for key in side]
        parts = [signed.decision.action, self.state, signed.by, signed.why or "", *records]
        overridden = [f"{column} {value or ''}" for column, value in self.values.items()]
        text = " ".join([*parts, *self.names.values(), *overridden]).casefold()
        number = str(signed.decision.number)
        return all(word.lstrip("#") == number or word.casefold() in text for word in words)

    def as_dict(self) -> dict[str, Any]:
        signed = self.signed
        return {
            "id": signed.decision.number,
            "action": signed.decision.action,
            "sides": [
                [{"record": split_record_key(key), "name": self.names.get(key)} for key in side]
                for side in self.sides
            ],
            "values": self.values,
            "by": signed.by,
            "why": signed.why,
            "time": signed.time.isoformat(),
            "state": self.state,
            "undoneBy": self.undone_by,
        }


def list_decisions(history: list[Signed], opened: OpenRun) -> list[ListedDecision]:
    """The newest first. An undo shows on the decision that it takes back."""
    undos = {one.decision.undoes: one for one in history if one.decision.action == UNDO}
    stated = [one for one in history if one.decision.left]
    known = opened.browser.known({key for one in stated for key in _records(one)})
    policy, seen = opened.browser.snapshot.policy, opened.run.state.decisions_seen
    listed: list[ListedDecision] = []
    overridden_later: set[tuple[str, str]] = set()
    for number, group in groupby(reversed(stated), lambda one: one.decision.number):
        parts, undo = list(group), undos.get(number)
        sides = _sides(parts)
        rows = {key: known[key] for side in sides for key in side if key in known}
        values = {one.decision.column: one.decision.value for one in parts if one.decision.column}
        places = {(row[MATCH_KEY], column) for row in rows.values() for column in values}
        if undo:
            state = UNDO_PENDING if number <= seen < undo.decision.number else UNDONE
        elif number > seen:
            state = PENDING
        elif not any({*_records(one)} <= rows.keys() for one in parts):
            state = WITHOUT_EFFECT
        else:
            state = REPLACED if places and places <= overridden_later else IN_EFFECT
        if state in (IN_EFFECT, UNDO_PENDING):
            overridden_later |= places
        names = {key: record_label(policy, row) for key, row in rows.items()}
        undone_by = undo.by if undo else None
        listed.append(ListedDecision(parts[0], sides, rows, names, values, state, undone_by))
    return listed


def _records(one: Signed) -> list[str]:
    return [key for key in (one.decision.left, one.decision.right) if key]


def _sides(parts: list[Signed]) -> tuple[list[str], list[str]]:
    """A split holds each record of one side apart from each of the other. The smaller leads."""
    pairs = list(map(_records, parts))
    first = pairs[0][0]
    others = {key for pair in pairs if first in pair for key in pair} - {first}
    own = {key for pair in pairs for key in pair} - others
    smaller, larger = sorted([sorted(own), sorted(others)], key=len)
    return (smaller, larger) if smaller else (larger, [])
