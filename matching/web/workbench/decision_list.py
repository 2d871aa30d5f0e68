"""Stewards' decisions as people read them: with names, and with whether each is in effect."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from matching.clusters.decisions import UNDO, UNMERGE, Decision
from matching.columns import split_record_key
from matching.web.workbench.open_run import OpenRun, Place

PENDING, IN_EFFECT, UNDONE = "from the next run", "in effect", "undone"
UNDO_PENDING = "undone, but in effect until the next run"
REPLACED = "replaced by a later override"
WITHOUT_EFFECT = "without effect: a record has left the store"


@dataclass(frozen=True)
class ListedDecision:
    """`sides` has the keys of the records that it joins or parts; `places`, those the run has.

    An override has one record on its first side, and its `values` by column. `batch` counts the
    standing decisions that were stored at once with this one, itself included.
    """

    decision: Decision
    sides: tuple[list[str], list[str]]
    places: Mapping[str, Place]
    values: Mapping[str, str | None]
    state: str
    undo: Decision | None
    batch: int

    @property
    def is_waiting(self) -> bool:
        """Whether the next run has something to do for it."""
        return self.state in (PENDING, UNDO_PENDING)

    @property
    def action(self) -> str:
        return "split" if self.decision.action == UNMERGE else self.decision.action

    @property
    def signatures(self) -> list[str]:
        approver, undo = self.decision.approved_by, self.undo
        others = [
            f"approved by {approver}" if approver else "",
            f"undone by {undo.by}" if undo else "",
        ]
        return [self.decision.by, *filter(None, others)]

    def touches(self, match_keys: set[str]) -> bool:
        return any(place.key in match_keys for place in self.places.values())

    def mentions(self, words: list[str]) -> bool:
        """A number such as #7 names that decision; any other word may be part of what is shown."""
        made = self.decision
        records = [":".join(split_record_key(key)) for side in self.sides for key in side]
        names = [place.name for place in self.places.values()]
        values = [f"{column}: {value or 'blank'}" for column, value in self.values.items()]
        joint = "from" if made.action == UNMERGE else "and"
        day = f"{made.time:%Y-%m-%d %B %d, %Y}"
        parts = [made.action, self.action, self.state, made.why or "", joint, day]
        text = " ".join([*parts, *self.signatures, *records, *names, *values]).casefold()
        return all(one.lstrip("#") == str(made.number) or one.casefold() in text for one in words)

    def as_dict(self) -> dict[str, Any]:
        names = {key: place.name for key, place in self.places.items()}
        return {
            "id": self.decision.number,
            "action": self.action,
            "sides": [
                [{"record": split_record_key(key), "name": names.get(key)} for key in side]
                for side in self.sides
            ],
            "values": self.values,
            "signatures": self.signatures,
            "why": self.decision.why,
            "time": self.decision.time,
            "state": self.state,
            "waiting": self.is_waiting,
            "undone": bool(self.undo),
            "batch": self.batch,
        }


def list_decisions(history: Sequence[Decision], opened: OpenRun) -> list[ListedDecision]:
    """The newest first. An undo shows on the decision that it takes back."""
    undos = {one.undoes: one for one in history if one.action == UNDO}
    stated = [one for one in history if one.left]
    known = opened.places({key for one in stated for key in one.records})
    batches = Counter({one.number: one.batch for one in stated if one.number not in undos}.values())
    listed: list[ListedDecision] = []
    overridden_later: set[tuple[str, str]] = set()
    for number, group in groupby(reversed(stated), lambda one: one.number):
        parts, undo = list(group), undos.get(number)
        first, sides = parts[0], _sides(parts)
        places = {key: known[key] for side in sides for key in side if key in known}
        values = {one.column: one.value for one in parts if one.column}
        overridden = {(place.key, column) for place in places.values() for column in values}
        if undo:
            is_held = opened.is_pending(undo) and not opened.is_pending(first)
            state = UNDO_PENDING if is_held else UNDONE
        elif opened.is_pending(first):
            state = PENDING
        elif not any({*one.records} <= places.keys() for one in parts):
            state = WITHOUT_EFFECT
        else:
            state = REPLACED if overridden and overridden <= overridden_later else IN_EFFECT
        if state in (IN_EFFECT, UNDO_PENDING):
            overridden_later |= overridden
        batch = batches[first.batch]
        listed.append(ListedDecision(first, sides, places, values, state, undo, batch))
    return listed


def _sides(parts: list[Decision]) -> tuple[list[str], list[str]]:
    """A split holds each record of one side apart from each of the other. The smaller leads."""
    pairs = [one.records for one in parts]
    first = pairs[0][0]
    others = {key for pair in pairs if first in pair for key in pair} - {first}
    own = {key for pair in pairs for key in pair} - others
    smaller, larger = sorted([sorted(own), sorted(others)], key=len)
    return (smaller, larger) if smaller else (larger, [])
