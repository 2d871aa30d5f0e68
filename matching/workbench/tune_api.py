"""The requests of the Tune page."""

from dataclasses import asdict
from hashlib import sha256
from typing import Any

from flask import Blueprint, Response, request

from matching.columns import RECORD, split_record_key
from matching.errors import MatchlakeError
from matching.fields.standardizers import FIELD_TYPES
from matching.policy.loading import Policy
from matching.scoring.comparators import COMPARATORS
from matching.scoring.explanation import field_value, mark_columns
from matching.scoring.rules import NEAR
from matching.store.policies import publish_policy, read_policies
from matching.workbench import listings
from matching.workbench.bench import bench
from matching.workbench.messages import Edit, Reload, Restore, Text, Version, page, pair_json, sent
from matching.workbench.tuning import Sample

routes = Blueprint("tune", __name__)

_GROUPS_A_PAGE = 20
_MEMBERS_SHOWN = 30


@routes.get("/draft")
def describe_draft() -> dict[str, Any]:
    draft = bench().draft
    settings = draft.policy.settings
    return {
        "text": draft.text,
        "revision": _revision(),
        "data": draft.data,
        "problems": draft.problems,
        "warnings": [] if draft.problems else draft.policy.warnings,
        "file": draft.file and draft.file.name,
        "saved": draft.is_saved,
        "parts": {name: [*FIELD_TYPES[one.type].parts] for name, one in settings.fields.items()},
        "comparators": {name: one.options for name, one in COMPARATORS.items()},
    }


@routes.post("/draft/edit")
def edit() -> dict[str, Any]:
    asked = sent(Edit)
    _refuse_if_outdated(asked.revision)
    bench().draft.edit([(change.path, change.value) for change in asked.changes])
    return describe_draft()


@routes.post("/draft/text")
def replace_text() -> dict[str, Any]:
    asked = sent(Text)
    _refuse_if_outdated(asked.revision)
    bench().draft.replace(asked.text)
    return describe_draft()


@routes.post("/draft/restore")
def restore() -> dict[str, Any]:
    bench().draft.restore(sent(Restore).rule)
    return describe_draft()


@routes.post("/draft/save")
def save() -> dict[str, Any]:
    bench().draft.save()
    return describe_draft()


@routes.post("/draft/read")
def read_file() -> dict[str, Any]:
    bench().draft.read_file()
    return describe_draft()


@routes.get("/draft/download")
def download() -> Response:
    saved_as = {"Content-Disposition": "attachment; filename=policy.yaml"}
    return Response(bench().draft.text, mimetype="text/plain", headers=saved_as)


@routes.post("/draft/publish")
def publish() -> dict[str, Any]:
    policy = bench().draft.checked()
    return {"version": publish_policy(bench().store.tables, policy, bench().steward)}


@routes.get("/versions")
def list_versions() -> list[dict[str, Any]]:
    return [
        {
            "version": one.version,
            "time": one.published_at.isoformat(),
            "by": one.published_by,
            "fingerprint": one.fingerprint,
        }
        for one in reversed(read_policies(bench().store.tables))
    ]


@routes.post("/draft/version")
def open_version() -> dict[str, Any]:
    wanted = sent(Version).version
    found = [one for one in read_policies(bench().store.tables) if one.version == wanted]
    if not found:
        raise MatchlakeError(f"The store has no published version {wanted}.")
    bench().draft.take(found[0].policy)
    return describe_draft()


@routes.post("/sample")
def reload_sample() -> dict[str, Any]:
    asked = sent(Reload)
    return {"records": bench().reload_sample(asked.size, asked.fresh).records.num_rows}


@routes.get("/trial")
def trial() -> dict[str, Any]:
    sample, policy = bench().sample(), bench().draft.policy
    rule, only = _chosen_rule(policy)
    earlier = bench().draft.previous(rule)
    about = {"size": sample.records.num_rows, "population": sample.population}
    if not sample.fits(policy):
        return about | {"stale": True, "restorable": earlier is not None}
    outcome = sample.outcome(policy, only)
    previous = sample.outcome(earlier, only) if earlier and sample.fits(earlier) else None
    least = request.args.get("least", float("-inf"), float)
    views = {
        "clusters": listings.clusters(outcome, least),
        "overlapping": listings.overlapping(outcome, least),
        "close": listings.undecided(outcome, least),
        "unmatched": listings.unmatched(outcome),
        "changes": listings.changes(outcome, previous, least),
    }
    listing = views.get(request.args.get("view", ""), views["clusters"])
    positions = range(listing.count)[page() * _GROUPS_A_PAGE :][:_GROUPS_A_PAGE]
    fields = _fields(policy, rule)
    return about | {
        "restorable": earlier is not None,
        "figures": outcome.figures,
        "before": previous and previous.figures,
        "scores": [
            {
                "rule": one.name,
                "thresholds": [asdict(each) for each in one.thresholds if each.action != NEAR],
                "counts": listings.score_counts(outcome, one.name),
            }
            for one in policy.plan().rules
            if rule in (None, one.name)
        ],
        "counts": {name: view.count for name, view in views.items()},
        "pageSize": _GROUPS_A_PAGE,
        "columns": fields,
        "groups": [_group_json(sample, policy, fields, listing.group(n)) for n in positions],
    }


@routes.get("/trial/pair")
def trial_pair() -> dict[str, Any]:
    sample, policy = bench().sample(), bench().draft.policy
    if not sample.fits(policy):
        raise MatchlakeError("The mapping has changed. Reload the sample first.")
    only = _chosen_rule(policy)[1]
    return pair_json(sample.explain(policy, only, request.args["left"], request.args["right"]))


def _revision() -> str:
    return sha256(bench().draft.text.encode()).hexdigest()[:16]


def _refuse_if_outdated(revision: str) -> None:
    if revision != _revision():
        raise MatchlakeError("The draft was changed in another tab. Reload this page to see it.")


def _chosen_rule(policy: Policy) -> tuple[str | None, str | None]:
    """The rule in view, and the same again if it is to be tried alone."""
    name = request.args.get("rule")
    rule = name if name in policy.settings.rules else None
    return rule, rule if request.args.get("alone") == "true" else None


def _fields(policy: Policy, rule: str | None) -> list[str]:
    """The fields to show, those that the rule compares first."""
    fields = policy.settings.fields
    compared = [one.field for one in policy.settings.rules[rule].compare] if rule else []
    plain = [member for name in compared for member in fields[name].of or [name]]
    return sorted((name for name in fields if not fields[name].of), key=lambda n: n not in plain)


def _group_json(
    sample: Sample, policy: Policy, fields: list[str], group: listings.Group
) -> dict[str, Any]:
    members = group.members[:_MEMBERS_SHOWN]
    rows = sample.rows([key for key, _ in members]).to_pylist()
    values = [[field_value(policy, name, row).given for name in fields] for row in rows]
    records = [
        {
            "record": split_record_key(row[RECORD]),
            "score": score,
            "cells": cells,
        }
        for row, cells, (_, score) in zip(rows, mark_columns(values), members, strict=True)
    ]
    return {
        "kind": group.kind,
        "title": group.title,
        "size": len(group.members),
        "records": records,
    }
