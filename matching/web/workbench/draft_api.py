"""The requests that read and change the draft. Each change names the revision it is meant for."""

from difflib import unified_diff
from typing import Any

from fastapi import APIRouter

from matching.errors import MatchlakeError, PolicyError
from matching.fields.frequencies import MAX_RARITY
from matching.fields.standardizers import FIELD_TYPES
from matching.learning.stage.relearning import learn_again
from matching.policy.comparisons import ordered_levels, read_level
from matching.policy.loading import policy_from_json
from matching.policy.model import Compare
from matching.scoring.comparators import COMPARATORS
from matching.store.policies import current_policy, publish_policy
from matching.web.workbench.access import TheUser
from matching.web.workbench.bench import TheBench
from matching.web.workbench.draft import are_alike
from matching.web.workbench.messages import Edit, OfDraft, Revert, Text, Version

routes = APIRouter()


@routes.get("/draft")
def describe_draft(bench: TheBench) -> dict[str, Any]:
    draft = bench.draft
    settings = draft.policy.settings
    return {
        "text": draft.text,
        "revision": draft.revision,
        "data": draft.data,
        "problems": draft.problems,
        "warnings": draft.warnings,
        "file": draft.file and draft.file.name,
        "saved": draft.is_saved,
        "canUndo": draft.can_undo,
        "canRedo": draft.can_redo,
        "parts": {name: [*FIELD_TYPES[one.type].parts] for name, one in settings.fields.items()},
        "comparators": {name: one.options for name, one in COMPARATORS.items()},
        "proposer": draft.proposer,
        "levels": {
            name: list(map(_levels_as_tried, rule.compare)) for name, rule in settings.rules.items()
        },
        "mostRarity": MAX_RARITY,
    }


@routes.post("/draft/edit")
def edit(bench: TheBench, asked: Edit) -> dict[str, Any]:
    bench.shown_draft(asked.revision).edit(
        [(change.path, change.value) for change in asked.changes]
    )
    return describe_draft(bench)


@routes.post("/draft/text")
def replace_text(bench: TheBench, asked: Text) -> dict[str, Any]:
    bench.shown_draft(asked.revision).replace(asked.text)
    return describe_draft(bench)


@routes.post("/draft/undo")
def undo(bench: TheBench, asked: OfDraft) -> dict[str, Any]:
    bench.shown_draft(asked.revision).undo()
    return describe_draft(bench)


@routes.post("/draft/redo")
def redo(bench: TheBench, asked: OfDraft) -> dict[str, Any]:
    bench.shown_draft(asked.revision).redo()
    return describe_draft(bench)


@routes.post("/draft/revert")
def revert_rule(bench: TheBench, asked: Revert) -> dict[str, Any]:
    bench.shown_draft(asked.revision).revert_rule(asked.rule)
    return describe_draft(bench)


@routes.post("/draft/save")
def save(bench: TheBench, asked: OfDraft) -> dict[str, Any]:
    bench.shown_draft(asked.revision).save()
    return describe_draft(bench)


@routes.post("/draft/read")
def read_file(bench: TheBench, asked: OfDraft) -> dict[str, Any]:
    bench.shown_draft(asked.revision).read_file()
    return describe_draft(bench)


@routes.post("/draft/learn")
def learn(bench: TheBench, asked: OfDraft) -> dict[str, Any]:
    """The sample keeps its records, so that the page can show what the new policy changes."""
    draft = bench.shown_draft(asked.revision)
    learned = learn_again(bench.store.tables)
    changed = bool(draft.problems) or not are_alike(learned, draft.policy)
    if changed:
        bench.sample_for(learned)
        draft.take(learned)
    return describe_draft(bench) | {"changed": changed}


@routes.post("/draft/publish")
def publish(bench: TheBench, user: TheUser, asked: OfDraft) -> dict[str, Any]:
    """Where the store's policy asks for it, the first person proposes and a second publishes."""
    draft, store = bench.shown_draft(asked.revision), bench.store
    policy, by = draft.checked(), user.name
    try:
        bench.check_columns(policy)
    except PolicyError as error:
        raise PolicyError(f"Not published, since the next run would fail.\n{error}") from None
    if store.approvals().publish:
        if draft.proposer is None or user.is_called(draft.proposer):
            draft.proposal = draft.revision, user.name
            return describe_draft(bench)
        by = f"{draft.proposer}, approved by {user.name}"
    version = publish_policy(store.tables, policy, by)
    store.policies.look_again()
    draft.note_published()
    return describe_draft(bench) | {"version": version}


@routes.get("/draft/changes")
def changes(bench: TheBench, revision: str) -> dict[str, list[str]]:
    """How the draft and its files differ from the policy that the next run would use."""
    draft, opened = bench.shown_draft(revision), bench.latest()
    present = current_policy(bench.store.tables, opened.run if opened else None)
    old, new = ({"policy": one.text, **one.resources.files} for one in (present, draft.policy))
    lines = []
    for name in old | new:
        before, after = (one.get(name, "").splitlines() for one in (old, new))
        found = list(unified_diff(before, after, lineterm="", n=2))[2:]
        lines += [f"@ {name}" if line.startswith("@") else line for line in found]
    return {"lines": lines}


@routes.get("/versions")
def list_versions(bench: TheBench) -> list[dict[str, Any]]:
    """The published policies, and those that runs were given as files; the newest first."""
    store, opened = bench.store, bench.latest()
    store.policies.look_again()
    versions: list[dict[str, Any]] = [
        {
            "version": one.version,
            "time": one.published_at,
            "by": one.published_by,
            "fingerprint": one.fingerprint,
        }
        for one in store.policies()
    ]
    known = {one["fingerprint"] for one in versions}
    first_runs = {run.policy_fingerprint: run for run in store.runs()}
    versions += [
        {"version": None, "run": run.run_id, "time": run.finished_at, "fingerprint": fingerprint}
        for fingerprint, run in first_runs.items()
        if fingerprint not in known
    ]
    used = opened and opened.run.policy_fingerprint
    versions.sort(key=lambda one: one["time"], reverse=True)
    return [one | {"used": one["fingerprint"] == used} for one in versions]


@routes.post("/draft/version")
def open_version(bench: TheBench, asked: Version) -> dict[str, Any]:
    draft, store = bench.shown_draft(asked.revision), bench.store
    if asked.version is None:
        wanted = f"run {asked.run}"
        stored = [one.state.policy for one in store.runs() if one.run_id == asked.run]
    else:
        wanted = f"published version {asked.version}"
        stored = [one.stored for one in store.policies() if one.version == asked.version]
    if not stored:
        raise MatchlakeError(f"The store has no {wanted}.")
    draft.take(policy_from_json(stored[0]))
    return describe_draft(bench)


def _levels_as_tried(compare: Compare) -> list[str]:
    written = {read_level(key, compare.using): key for key in compare.levels}
    return [written[level] for level, _ in ordered_levels(compare)]
