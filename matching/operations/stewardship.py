"""Stewards' requests, checked against the store and its earlier decisions."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.clusters.decisions import (
    ACTIONS,
    OVERRIDE,
    UNDO,
    UNMERGE,
    Decision,
    Judgements,
    standing,
    standing_overrides,
)
from matching.columns import MATCH_KEY, RECORD
from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError, suggest
from matching.store.decisions import append_next
from matching.store.record_index import read_index
from matching.store.record_names import RecordName, find_records, show_record
from matching.store.runs import find_run

MAX_CLUSTER_TO_LEAVE = 10_000


@dataclass(frozen=True)
class DecisionRequest:
    """A decision as a steward gives it."""

    action: str
    left: RecordName | None = None
    right: RecordName | None = None
    undoes: int | None = None
    by: str | None = None
    why: str | None = None


def decide(
    tables: DeltaTables, requests: Sequence[DecisionRequest], from_file: bool = False
) -> list[int]:
    """Stores all the decisions or none, and returns their numbers."""
    run = find_run(tables)
    records = read_index(tables, run)
    for request in requests:
        _check_request(request)
    names = list(
        dict.fromkeys(
            name for one in requests for name in (one.left, one.right) if name is not None
        )
    )
    keys = dict(zip(names, find_records(records, names, from_file), strict=True))
    pairs = [_pairs(records, one, keys) for one in requests]
    signatures = [(one.by, one.why) for one in requests]
    return append_next(
        tables, signatures, lambda history, first: judge(history, requests, pairs, first)
    )


def requests_from(
    frame: DataFrame, action: str, by: str | None, why: str | None
) -> list[DecisionRequest]:
    """From left_id and right_id, or decision_id; optionally sources, action, by and why."""
    columns = {name.lower(): name for name in frame.columns}
    needed = "decision_id" if action == UNDO else "left_id"
    if needed not in columns:
        raise MatchlakeError(
            f'The file of decisions has no column "{needed}". {suggest(needed, frame.columns)}'
        )
    requests = []
    for found in frame.collect():
        cells = {name: str(found[own]) for name, own in columns.items() if found[own] is not None}
        row = {name: cell.strip() for name, cell in cells.items()}
        if row.get("action", action) in {*ACTIONS, OVERRIDE} - {action} and action != UNDO:
            raise MatchlakeError(
                f'The file has a row whose action is "{row["action"]}", not "{action}". '
                "Give each action its own file."
            )
        author = {"by": row.get("by", by), "why": row.get("why", why)}
        if action == UNDO:
            number = row.get("decision_id", "")
            requests.append(
                DecisionRequest(
                    UNDO, None, None, int(number) if number.isdecimal() else None, **author
                )
            )
        else:
            requests.append(
                DecisionRequest(
                    action, _named_in(cells, "left"), _named_in(cells, "right"), None, **author
                )
            )
    return list(dict.fromkeys(requests))


def _named_in(cells: dict[str, str], end: str) -> RecordName | None:
    record_id, source = cells.get(f"{end}_id", ""), cells.get(f"{end}_source", "")
    if not record_id.strip():
        return None
    return (source.strip(" "), record_id) if source.strip() else record_id


def _check_request(request: DecisionRequest) -> None:
    if request.action == UNDO:
        if request.undoes is None:
            raise MatchlakeError("Name the decision to undo by its number.")
    elif request.left is None or (request.right is None and request.action != UNMERGE):
        raise MatchlakeError(f"To {request.action}, name two records.")


def _pairs(
    records: DataFrame, request: DecisionRequest, keys: dict[RecordName, str]
) -> list[tuple[str, str]]:
    if request.left is None:
        return []
    left = keys[request.left]
    others = _cluster_mates(records, left) if request.right is None else [keys[request.right]]
    if others == [left]:
        raise MatchlakeError(f"Both names are of the record {show_record(left)}. Name two records.")
    return [(min(left, other), max(left, other)) for other in others]


def _cluster_mates(records: DataFrame, record: str) -> list[str]:
    key = records.where(F.col(RECORD) == record).select(MATCH_KEY).collect()[0][0]
    mates = records.where((F.col(MATCH_KEY) == key) & (F.col(RECORD) != record)).select(RECORD)
    found = sorted(row[0] for row in mates.limit(MAX_CLUSTER_TO_LEAVE + 1).collect())
    if not 0 < len(found) <= MAX_CLUSTER_TO_LEAVE:
        size = (
            "alone in its cluster"
            if not found
            else f"in a cluster of over {MAX_CLUSTER_TO_LEAVE:,}"
        )
        raise MatchlakeError(f"{show_record(record)} is {size}. Name the record to keep it from.")
    return found


def judge(
    history: list[Decision],
    requests: Sequence[DecisionRequest],
    pairs: list[list[tuple[str, str]]],
    first: int,
) -> list[Decision]:
    """`pairs` has each request's pairs of stored record keys, the lower first."""
    judgements, made = Judgements(history), []
    open_to_undo = {one.number for one in (*standing(history), *standing_overrides(history))}
    for number, (request, own) in enumerate(zip(requests, pairs, strict=True), first):
        if request.action == UNDO:
            if request.undoes not in open_to_undo:
                raise MatchlakeError(
                    f"There is no standing decision {request.undoes}. "
                    "The `decisions` table lists them."
                )
            open_to_undo.remove(request.undoes)
            made.append(Decision(number, UNDO, undoes=request.undoes))
        for left, right in own:
            decision = Decision(number, request.action, left, right)
            if against := judgements.contradicting(decision):
                earlier = ", ".join(
                    str(n) if n < first else f"row {n - first + 1} of this file" for n in against
                )
                raise MatchlakeError(
                    f"To {request.action} {show_record(left)} and {show_record(right)} contradicts "
                    f"decision {earlier}. Undo that first. Nothing was stored."
                )
            judgements.add(decision)
            made.append(decision)
    return made
