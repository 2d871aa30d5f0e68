"""The requests about stewards' decisions: the queue, making and listing them, and applying them."""

from typing import Any

from fastapi import APIRouter

from matching.clusters.decisions import MERGE, UNDO, UNMERGE, decided_pairs, standing
from matching.columns import CLUSTER_SIZE, MATCH_KEY, RECORD, record_key, split_record_key
from matching.errors import MatchlakeError
from matching.lookup.stage.browser import Browser
from matching.operations.overrides import Correction, override
from matching.operations.stewardship import (
    LARGEST_CLUSTER_TO_LEAVE,
    DecisionRequest,
    store_decisions,
)
from matching.report.graphs import record_label
from matching.web.workbench.bench import Bench, TheBench
from matching.web.workbench.decision_list import list_decisions
from matching.web.workbench.messages import (
    Apply,
    Count,
    Decide,
    OutdatedError,
    OverrideValue,
    Split,
    Undo,
)
from matching.web.workbench.side_effects import Pair, links_cut_by

routes = APIRouter()

_PAIRS_AHEAD = 50
_DECISIONS_A_PAGE = 25


@routes.get("/review")
def queue(bench: TheBench, skipped: Count = 0) -> dict[str, Any]:
    """The first pairs of the queue: as many as the page has `skipped`, and some more."""
    decided = {(left, right) for left, right, _ in decided_pairs(bench.store.history())}
    most = skipped + _PAIRS_AHEAD
    total, pairs = bench.open_run().browser.waiting(decided, most)
    named = [{end: split_record_key(one[end]) for end in ("left", "right")} for one in pairs]
    return {"total": total, "pairs": named}


@routes.get("/decisions")
def decisions(bench: TheBench, q: str = "", cluster: str = "", page: Count = 0) -> dict[str, Any]:
    """A page of those that hold the words `q`, or all that wait for a run in one `cluster`."""
    opened = bench.open_run()
    listed = list_decisions(bench.store.decisions(), opened)
    if cluster:
        found = shown = [one for one in listed if one.is_waiting and one.touches(cluster)]
    else:
        found = [one for one in listed if one.mentions(q.split())]
        shown = found[page * _DECISIONS_A_PAGE :][:_DECISIONS_A_PAGE]
    return {
        "decisions": [one.as_dict() for one in shown],
        "total": len(found),
        "pageSize": _DECISIONS_A_PAGE,
        "waiting": sum(one.is_waiting for one in listed),
        "next": _next_run(bench),
    }


@routes.post("/decide")
def decide(bench: TheBench, asked: Decide) -> dict[str, Any]:
    """Gives the `decision`; or stores nothing, and gives a `warning` that must be accepted."""
    browser = bench.shown_run(asked.run).browser
    left, right = sorted([record_key(*asked.left), record_key(*asked.right)])
    if left == right:
        raise MatchlakeError("Name two different records.")
    browser.records([left, right])
    _refuse_repeat(bench, asked.action, [(left, right)])
    cut = links_cut_by(browser, bench.store.history(), (left, right), asked.action)
    if cut and (warning := _parting_warning(browser, cut)) != asked.accepted:
        return {"warning": warning}
    return _store(bench, asked.action, [(left, right)], asked.why)


@routes.post("/split")
def split(bench: TheBench, asked: Split) -> dict[str, int]:
    """One decision that holds each chosen record apart from each that stays."""
    browser = bench.shown_run(asked.run).browser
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
    _refuse_repeat(bench, UNMERGE, pairs)
    return _store(bench, UNMERGE, pairs, asked.why)


@routes.post("/override")
def override_value(bench: TheBench, asked: OverrideValue) -> dict[str, int]:
    store = bench.store
    bench.shown_run(asked.run)
    why = asked.why.strip() or None
    correction = Correction(asked.record, {asked.column: asked.value}, bench.steward, why)
    (number,) = override(store.tables, [correction])
    store.decisions.look_again()
    return {"decision": number}


@routes.post("/undo")
def undo(bench: TheBench, asked: Undo) -> dict[str, int]:
    return _store(bench, UNDO, [], undoes=asked.decision)


@routes.post("/apply")
def apply(bench: TheBench, asked: Apply) -> dict[str, Any]:
    store = bench.store
    bench.shown_run(asked.run)
    store.decisions.look_again()
    store.policies.look_again()
    if asked.model_dump() != _next_run(bench):
        raise OutdatedError(
            "Someone has decided or published since this page was drawn, so no run was started. "
            "Look at the list again."
        )
    bench.applying.start(store)
    return bench.applying.status


def _next_run(bench: Bench) -> dict[str, int | None]:
    """What a run would start from. `version` is a published policy that no run has used yet."""
    store, run = bench.store, bench.open_run().run
    unused = [one for one in store.policies()[-1:] if one.fingerprint != run.policy_fingerprint]
    return {
        "run": run.run_id,
        "decision": max((one.number for one in store.history()), default=0),
        "version": unused[0].version if unused else None,
    }


def _refuse_repeat(bench: Bench, action: str, pairs: list[Pair]) -> None:
    """Undoing a repeated decision would seem to take it back, while the first one stood."""
    store = bench.store
    store.decisions.look_again()
    alike = {
        (one.left, one.right): one.number
        for one in standing(store.history())
        if (one.action == MERGE) == (action == MERGE)
    }
    if all(pair in alike for pair in pairs):
        numbers = ", ".join(map(str, sorted({alike[pair] for pair in pairs})))
        raise MatchlakeError(f"Decision {numbers} already says so. Nothing more was stored.")


def _parting_warning(browser: Browser, cut: list[Pair]) -> str:
    one, other = (
        f"{record_label(browser.snapshot.policy, row)} ({split_record_key(row[RECORD])[1]})"
        for row in browser.records(cut[0]).to_pylist()
    )
    more = f", and cuts {len(cut) - 1:,} more of their cluster's links" if len(cut) > 1 else ""
    return (
        f"With the decisions and guards that stand, this parts {one} from {other}, "
        f"which are in one cluster now{more}."
    )


def _store(
    bench: Bench, action: str, pairs: list[Pair], why: str = "", undoes: int | None = None
) -> dict[str, int]:
    store = bench.store
    asked = DecisionRequest(action, undoes=undoes, by=bench.steward, why=why.strip() or None)
    (number,) = store_decisions(store.tables, [asked], [pairs])
    store.decisions.look_again()
    return {"decision": number}
