"""The requests that make and undo stewards' decisions, and apply them."""

from typing import Any

from fastapi import APIRouter

from matching.columns import RECORD, record_key
from matching.errors import MatchlakeError
from matching.operations.stewardship import MAX_CLUSTER_TO_LEAVE
from matching.web.workbench.access import TheUser
from matching.web.workbench.bench import TheBench
from matching.web.workbench.messages import (
    Apply,
    Decide,
    OutdatedError,
    OverrideValue,
    Split,
    Undo,
    keys_of,
)
from matching.web.workbench.staleness import refuse_newer_run
from matching.web.workbench.steward import Receipt, Steward

routes = APIRouter()


@routes.post("/decide")
def decide(bench: TheBench, user: TheUser, asked: Decide) -> Receipt:
    return Steward(bench, user).decide(asked, list(dict.fromkeys(map(keys_of, asked.pairs))))


@routes.post("/split")
def split(bench: TheBench, user: TheUser, asked: Split) -> Receipt:
    """One decision that holds each chosen record apart from each that stays."""
    opened, leaving = bench.open_run(), {record_key(*record) for record in asked.records}
    refuse_newer_run(opened, asked)
    cluster = opened.place(min(leaving))
    if len(leaving) * (cluster.size - len(leaving)) > MAX_CLUSTER_TO_LEAVE:
        raise MatchlakeError(
            f"That would hold over {MAX_CLUSTER_TO_LEAVE:,} pairs apart. "
            "A cluster of this size is better mended by a rule or a guard."
        )
    members = set(opened.browser.members_of([cluster.key])[RECORD].to_pylist())
    if not leaving < members:
        raise MatchlakeError("Choose some records of one cluster, but not all of them.")
    pairs = [(min(one, other), max(one, other)) for one in leaving for other in members - leaving]
    return Steward(bench, user).decide(asked, sorted(pairs), leaving)


@routes.post("/override")
def override_value(bench: TheBench, user: TheUser, asked: OverrideValue) -> Receipt:
    return Steward(bench, user).override(asked, record_key(*asked.record))


@routes.post("/undo")
def undo(bench: TheBench, user: TheUser, asked: Undo) -> Receipt:
    return Steward(bench, user).undo(asked.decision, asked.batch)


@routes.post("/apply")
def apply(bench: TheBench, asked: Apply) -> dict[str, Any]:
    """Decisions that came since the page was drawn are applied too, but no unseen policy is."""
    with bench.store.decisions.held():
        bench.shown_run(asked.run)
        bench.store.policies.look_again()
        if asked.version != bench.unused_version():
            raise OutdatedError(
                "Someone has published a policy since this page was drawn, so no run was started. "
                "Look at the list again."
            )
        bench.applying.start(bench.store)
    return bench.applying.status
