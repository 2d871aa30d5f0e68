"""The requests that try the draft on the sample."""

import math
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from matching.columns import split_record_key
from matching.errors import MatchlakeError
from matching.outputs.explanation import field_value
from matching.policy.loading import Policy
from matching.scoring.rules import NEAR
from matching.web.workbench import listings
from matching.web.workbench.bench import Bench, TheBench
from matching.web.workbench.differences import marked_rows, pair_json
from matching.web.workbench.draft import Draft
from matching.web.workbench.messages import MAX_SAMPLE_SIZE, Count, Reload
from matching.web.workbench.tuning import DraftOutcome, TuningSample

routes = APIRouter()

_GROUPS_A_PAGE = 20
_MEMBERS_A_PAGE = 30
_SAMPLE_SIZES = (1000, 5000, 20_000, MAX_SAMPLE_SIZE)


@routes.post("/sample")
def reload_sample(bench: TheBench, asked: Reload) -> dict[str, Any]:
    return {"records": bench.reload_sample(asked.size, asked.fresh).records.num_rows}


@routes.get("/trial")
def trial(
    bench: TheBench,
    revision: str | None = None,
    rule: str | None = None,
    alone: bool = False,
    view: str = "clusters",
    least: float = -math.inf,
    page: Count = 0,
    group: Count | None = None,
    members: Count = 0,
) -> dict[str, Any]:
    """Each group shows its first members, but for one `group`, which shows that page of them."""
    draft, sample = bench.shown_draft(revision or bench.draft.revision), bench.sample()
    policy, size = draft.policy, sample.records.num_rows
    sizes = sorted({size, *(min(one, sample.population) for one in _SAMPLE_SIZES)})
    about = {"size": size, "sizes": sizes, "population": sample.population}
    if not sample.fits(policy):
        return about | {"stale": True}
    rule, only = _chosen_rule(policy, rule, alone)
    outcome, previous = sample.outcome(policy, only), _outcome_before(bench, draft, only)
    views = {
        "clusters": listings.clusters(outcome, least),
        "overlapping": listings.overlapping(outcome, least),
        "close": listings.undecided(outcome, least),
        "unmatched": listings.unmatched(outcome),
        **listings.changes(outcome, previous, least),
    }
    view = view if view in views else "clusters"
    listing = views[view]
    positions = range(listing.count)[page * _GROUPS_A_PAGE :][:_GROUPS_A_PAGE]
    fields = _fields(policy, rule)
    return about | {
        "figures": outcome.figures,
        "before": previous and previous.figures,
        "passes": _passes(outcome),
        "scores": [
            {
                "rule": one.name,
                "thresholds": [asdict(each) for each in one.thresholds if each.action != NEAR],
                "counts": listings.score_counts(outcome, one.name),
            }
            for one in policy.plan().rules
            if rule in (None, one.name)
        ],
        "counts": {name: one.count for name, one in views.items()},
        "view": view,
        "page": page,
        "pageSize": _GROUPS_A_PAGE,
        "columns": fields,
        "groups": [
            _group_json(sample, policy, fields, listing.group(n), members * (n == group))
            | {"position": n}
            for n in positions
        ],
    }


@routes.get("/trial/pair")
def trial_pair(
    bench: TheBench,
    left: str,
    right: str,
    revision: str | None = None,
    rule: str | None = None,
    alone: bool = False,
) -> dict[str, Any]:
    policy, sample = bench.shown_draft(revision or bench.draft.revision).policy, bench.sample()
    if not sample.fits(policy):
        raise MatchlakeError("The mapping has changed. Reload the sample first.")
    only = _chosen_rule(policy, rule, alone)[1]
    return pair_json(sample.explain(policy, only, left, right))


def _outcome_before(bench: Bench, draft: Draft, only: str | None) -> DraftOutcome | None:
    """What the version before the last edit does to the same records."""
    earlier = draft.previous
    if earlier is None or only not in (None, *earlier.settings.rules):
        return None
    try:
        return bench.sample_for(earlier).outcome(earlier, only)
    except MatchlakeError:
        return None  # It had a wrong column or wrong SQL, which the last edit has mended.


def _passes(outcome: DraftOutcome) -> list[dict[str, Any]]:
    merges = outcome.merges["pass"].value_counts()
    return [
        {"name": name, "pairs": pairs, "merges": int(merges.get(name, 0))}
        for name, pairs in outcome.pairs.items()
    ]


def _chosen_rule(policy: Policy, name: str | None, alone: bool) -> tuple[str | None, str | None]:
    """The rule in view, and the same again if it is to be tried alone."""
    rule = name if name in policy.settings.rules else None
    return rule, rule if alone else None


def _fields(policy: Policy, rule: str | None) -> list[str]:
    """The fields to show, those that the rule compares first."""
    fields = policy.settings.fields
    compared = [one.field for one in policy.settings.rules[rule].compare] if rule else []
    plain = [member for name in compared for member in fields[name].of or [name]]
    return sorted((name for name in fields if not fields[name].of), key=lambda n: n not in plain)


def _group_json(
    sample: TuningSample, policy: Policy, fields: list[str], group: listings.ListedGroup, page: int
) -> dict[str, Any]:
    first, *others = group.members
    members = [first, *others[page * _MEMBERS_A_PAGE :][:_MEMBERS_A_PAGE]]
    rows = sample.rows([one.record for one in members]).to_pylist()
    marked = marked_rows([[field_value(policy, name, row) for name in fields] for row in rows])
    records = [
        {
            "record": split_record_key(one.record),
            "score": one.score,
            "linkedTo": one.linked_to and split_record_key(one.linked_to),
            "cells": cells,
        }
        for one, cells in zip(members, marked, strict=True)
    ]
    return {
        "kind": group.kind,
        "title": group.title,
        "size": len(group.members),
        "page": page,
        "pageSize": _MEMBERS_A_PAGE,
        "records": records,
    }
