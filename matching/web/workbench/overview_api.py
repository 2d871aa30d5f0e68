"""The requests of the Overview page, and of the frame around every page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from matching.api.store import Store
from matching.clusters.decisions import Decision
from matching.store.summary import summary_of
from matching.store.trends import trends
from matching.web.workbench.access import ROLES, ProxyGate, TheUser
from matching.web.workbench.bench import TheBench
from matching.web.workbench.review_queue import PASSED_ON, TO_APPROVE, open_referrals, waiting_pairs

routes = APIRouter()

_RUNS_DRAWN = 60
_PERIODS = {"day": timedelta(days=1), "week": timedelta(days=7), "all": timedelta.max}


@routes.get("/store")
def describe_store(bench: TheBench, user: TheUser, request: Request) -> dict[str, Any]:
    applying = bench.applying.status  # First: once it is over, its run must be the one below.
    opened, gate = bench.latest(), request.app.state.gate
    return {
        "location": bench.location,
        "user": user.name,
        "roles": [role for role in ROLES if user.may(role)],
        "team": isinstance(gate, ProxyGate),
        "colleagues": [name for name in gate.stewards() if not user.is_called(name)],
        "applying": applying,
        "run": opened
        and {
            "id": opened.run.run_id,
            "records": opened.run.statistics["records"],
            "time": opened.run.finished_at,
            "warm": opened.warmed.is_set(),
        },
    }


@routes.get("/report")
def report(bench: TheBench) -> Response:
    tables = bench.store.tables
    with Store(tables.spark, tables.location) as store:
        html = store.report().html
    # The page states its own policy, under which only its own script runs.
    return HTMLResponse(html, headers={"Content-Security-Policy": "frame-ancestors 'none'"})


@routes.get("/overview")
def overview(bench: TheBench) -> dict[str, Any]:
    store, opened = bench.store, bench.open_run()
    history, runs, stop = store.decisions(), store.runs(), store.stop()
    waiting = waiting_pairs(opened, history, open_referrals(store.referrals(), history))
    reasons, oldest = waiting["reason"].value_counts(), waiting["run"].min()
    summaries = [summary_of(run) for run in reversed(runs[:_RUNS_DRAWN])]
    nights = [run for run in runs if run.run_id == opened.run.state.input_run]
    return {
        # A run with no input, such as one that applies decisions, does not mend a feed.
        "stop": asdict(stop) if stop and opened.run.state.input_run <= stop.after_run else None,
        "night": summary_of(nights[0] if nights else opened.run).as_dict(),
        "keys": opened.run.statistics["keys"],
        "queue": {
            "size": len(waiting) + opened.browser.beyond_the_queue(),
            "passedOn": int(reasons.get(PASSED_ON, 0)),
            "toApprove": int(reasons.get(TO_APPROVE, 0)),
            "since": next((run.finished_at for run in runs if run.run_id == oldest), None),
        },
        "stewards": _counts(history, bench.claims.stewards()),
        "trends": [
            asdict(one) | {"shown": [one.shown(min(one.values)), one.shown(max(one.values))]}
            for one in trends(summaries)
        ],
    }


def _counts(history: Sequence[Decision], at_work: set[str]) -> list[dict[str, Any]]:
    """Each steward's decisions and approvals, less those that were undone."""
    now, undone = datetime.now(timezone.utc), {one.undoes for one in history}
    counts: dict[str, Counter[str]] = defaultdict(Counter, {name: Counter() for name in at_work})
    for one in {one.number: one for one in history if one.left}.values():
        periods = [name for name, span in _PERIODS.items() if now - one.time < span]
        for name in filter(None, (one.by, one.approved_by)):
            counts[name].update(["undone"] if one.number in undone else periods)
    ranked = sorted(counts, key=lambda name: (-counts[name]["week"], -counts[name]["all"], name))
    return [{"name": name, "atWork": name in at_work, **counts[name]} for name in ranked]
