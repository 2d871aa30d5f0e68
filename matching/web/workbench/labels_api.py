"""The requests of the Label page. Labels teach and measure; unlike decisions, they bind no run."""

from collections import Counter
from typing import Any

from fastapi import APIRouter

from matching.columns import record_key, split_record_key
from matching.errors import MatchlakeError
from matching.labels.pairs import AUDIT, LEARNING, Label
from matching.labels.stage.auditing import latest_audit
from matching.labels.stage.kept import latest_sample, standing_labels, store_labels
from matching.labels.stage.sampling import draw_sample
from matching.web.workbench.bench import TheBench
from matching.web.workbench.differences import pair_json
from matching.web.workbench.messages import Count, Draw, GiveLabel

routes = APIRouter()

_PAIRS_AHEAD = 50
# All of a pair that says nothing of how the policy judged it.
_BLIND = ("left", "right", "fields", "others")


@routes.get("/labels")
def queue(bench: TheBench, purpose: str = LEARNING, skipped: Count = 0) -> dict[str, Any]:
    """The pairs of the latest sample for a `purpose` that have no label yet."""
    tables, browser = bench.store.tables, bench.open_run().browser
    sample = latest_sample(tables, AUDIT if purpose == AUDIT else LEARNING)
    labels = standing_labels(tables)
    drawn = [one.pair for one in sample.pairs] if sample else []
    known = browser.known({key for pair in drawn for key in pair})
    waiting = [pair for pair in drawn if pair not in labels and {*pair} <= known.keys()]
    return {
        "total": len(waiting),
        "pairs": [
            {"left": split_record_key(left), "right": split_record_key(right)}
            for left, right in waiting[: skipped + _PAIRS_AHEAD]
        ],
        "drawn": len(drawn),
        "labels": Counter(labels.values()),
    }


@routes.get("/labels/blind-pair")
def blind_pair(bench: TheBench, left: str, right: str) -> dict[str, Any]:
    """An auditor who saw the score would lean towards it, so it never reaches the page."""
    opened = bench.open_run()
    pair = pair_json(opened.browser.explain(left, right))
    return {name: pair[name] for name in _BLIND} | {"run": opened.run.run_id}


@routes.get("/labels/audit")
def audit(bench: TheBench) -> dict[str, Any]:
    found = latest_audit(bench.store.tables)
    return {"audit": found and found.as_dict()}


@routes.post("/labels/draw")
def draw(bench: TheBench, asked: Draw) -> dict[str, int]:
    bench.shown_run(asked.run)
    return {"drawn": len(draw_sample(bench.store.tables, asked.purpose, asked.size).pairs)}


@routes.post("/labels/label")
def label(bench: TheBench, asked: GiveLabel) -> dict[str, Any]:
    """Answers with the store's counts, as the queue is not read again while more labels wait."""
    tables = bench.store.tables
    left, right = sorted([record_key(*asked.left), record_key(*asked.right)])
    labels = standing_labels(tables)
    given = labels.pop((left, right), None)
    if asked.label:
        bench.shown_run(asked.run).browser.records([left, right])
        if given:
            raise MatchlakeError(f'The pair has been labelled "{given}" since it was shown.')
        labels[left, right] = asked.label
    store_labels(tables, [Label(left, right, asked.label)], bench.steward)
    return {"run": asked.run, "labels": Counter(labels.values())}
