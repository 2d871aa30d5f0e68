"""The requests of the Review page, and a steward's decisions from any page."""

from itertools import groupby
from typing import Any

from flask import Blueprint, request

from matching.clusters.decisions import UNDO, UNMERGE, decided_pairs, standing
from matching.columns import RECORD, record_key, split_record_key
from matching.engines.sql import CLUSTER_SIZE, MATCH_KEY
from matching.errors import MatchlakeError
from matching.store.stewardship import LARGEST_CLUSTER_TO_LEAVE, Request, store_decisions
from matching.workbench.bench import bench
from matching.workbench.messages import Decide, Split, Undo, sent

routes = Blueprint("review", __name__)

_PAIRS_AT_ONCE = 50
_DECISIONS_LISTED = 20


@routes.get("/review")
def queue() -> dict[str, Any]:
    history = [one.decision for one in bench().store.decisions()]
    decided = {(left, right) for left, right, _ in decided_pairs(history)}
    skip = min(max(request.args.get("skip", 0, int), 0), 10**6)
    total, pairs = bench().open_run().browser.waiting(decided, _PAIRS_AT_ONCE, skip)
    named = [{end: split_record_key(one[end]) for end in ("left", "right")} for one in pairs]
    return {"total": total, "pairs": named}


@routes.get("/decisions")
def list_decisions() -> list[dict[str, Any]]:
    """The latest that stand, the newest first."""
    history, seen = bench().store.decisions(), bench().open_run().run.state.decisions_seen
    stands = set(standing([one.decision for one in history]))
    kept = (one for one in history if one.decision in stands)
    by_number = [list(pairs) for _, pairs in groupby(kept, lambda one: one.decision.number)]
    return [
        {
            "id": first.decision.number,
            "action": first.decision.action,
            "left": split_record_key(first.decision.left or ""),
            "right": split_record_key(first.decision.right or ""),
            "more": len(others),
            "by": first.by,
            "why": first.why,
            "time": first.time.isoformat(),
            "pending": first.decision.number > seen,
        }
        for first, *others in reversed(by_number[-_DECISIONS_LISTED:])
    ]


@routes.post("/decide")
def decide() -> dict[str, int]:
    asked = sent(Decide)
    left, right = sorted([record_key(*asked.left), record_key(*asked.right)])
    if left == right:
        raise MatchlakeError("Name two different records.")
    bench().open_run().browser.records([left, right])
    return _store(asked.action, [(left, right)], asked.why)


@routes.post("/split")
def split() -> dict[str, int]:
    """One decision that holds each chosen record apart from each that stays."""
    asked, browser = sent(Split), bench().open_run().browser
    leaving = sorted({record_key(*record) for record in asked.records})
    rows = browser.records(leaving).to_pylist()
    size = rows[0][CLUSTER_SIZE]
    if len({row[MATCH_KEY] for row in rows}) > 1 or len(rows) == size:
        raise MatchlakeError("Choose some records of one cluster, but not all of them.")
    if len(rows) * (size - len(rows)) > LARGEST_CLUSTER_TO_LEAVE:
        raise MatchlakeError(
            f"That would hold over {LARGEST_CLUSTER_TO_LEAVE:,} pairs apart. "
            "A cluster of this size is better mended by a rule or a guard."
        )
    staying = {row[RECORD] for row in browser.members(rows[0][MATCH_KEY], size)} - {*leaving}
    pairs = [(min(one, other), max(one, other)) for one in leaving for other in sorted(staying)]
    return _store(UNMERGE, pairs, asked.why)


@routes.post("/undo")
def undo() -> dict[str, int]:
    return _store(UNDO, [], undoes=sent(Undo).decision)


def _store(
    action: str, pairs: list[tuple[str, str]], why: str = "", undoes: int | None = None
) -> dict[str, int]:
    store = bench().store
    asked = Request(action, undoes=undoes, by=bench().steward, why=why.strip() or None)
    (number,) = store_decisions(store.tables, [asked], [pairs])
    store.decisions.forget()
    return {"decision": number}
