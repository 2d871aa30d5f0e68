"""The requests of the Label page. Labels teach and measure; unlike decisions, they bind no run."""

from collections import Counter
from typing import Any

from fastapi import APIRouter

from matching.columns import split_record_key
from matching.errors import MatchlakeError
from matching.labels.audit import estimate
from matching.labels.pairs import AUDIT, LEARNING, Label
from matching.labels.stage.kept import latest_sample, standing_labels, store_labels
from matching.labels.stage.sampling import draw_sample
from matching.web.workbench.access import TheUser
from matching.web.workbench.bench import TheBench
from matching.web.workbench.differences import pair_json
from matching.web.workbench.messages import Count, Draw, GiveLabel, keys_of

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
        "sample": sample and sample.number,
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
    """The figures of the audit in hand, and never of an earlier one."""
    tables = bench.store.tables
    sample = latest_sample(tables, AUDIT)
    found = sample and estimate(sample, standing_labels(tables))
    return {"audit": found and found.as_dict()}


@routes.post("/labels/draw")
def draw(bench: TheBench, asked: Draw) -> dict[str, int]:
    bench.shown_run(asked.run)
    audit = latest_sample(bench.store.tables, AUDIT) if asked.purpose == AUDIT else None
    if audit and audit.run_id == asked.run and asked.size <= len(audit.pairs):
        raise MatchlakeError(
            f"This run's audit has {len(audit.pairs):,} pairs, and a smaller one would only hide "
            "some of their labels. Draw more than that, or audit a later run."
        )
    return {"drawn": len(draw_sample(bench.store.tables, asked.purpose, asked.size).pairs)}


@routes.post("/labels/label")
def label(bench: TheBench, user: TheUser, asked: GiveLabel) -> dict[str, Any]:
    """Answers with the store's counts, as the queue is not read again while more labels wait."""
    tables = bench.store.tables
    left, right = keys_of(asked)
    labels = standing_labels(tables)
    given = labels.pop((left, right), None)
    if asked.label:
        bench.shown_run(asked.run).browser.records([left, right])
        if given and given != asked.label:
            raise MatchlakeError(f'The pair has been labelled "{given}" since it was shown.')
        labels[left, right] = asked.label
    if given != asked.label:
        store_labels(tables, [Label(left, right, asked.label)], user.name)
    return {"run": asked.run, "labels": Counter(labels.values())}
