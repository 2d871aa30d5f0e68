"""The requests that read and change the draft. Each change names the revision it is meant for."""

from typing import Any

from fastapi import APIRouter

from matching.errors import MatchlakeError, PolicyError
from matching.fields.standardizers import FIELD_TYPES
from matching.learning.stage.relearning import learn_again
from matching.scoring.comparators import COMPARATORS
from matching.scoring.frequencies import MAX_RARITY
from matching.store.policies import publish_policy
from matching.web.workbench.bench import TheBench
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
        "warnings": [] if draft.problems else draft.policy.warnings,
        "file": draft.file and draft.file.name,
        "saved": draft.is_saved,
        "canUndo": draft.can_undo,
        "canRedo": draft.can_redo,
        "parts": {name: [*FIELD_TYPES[one.type].parts] for name, one in settings.fields.items()},
        "comparators": {name: one.options for name, one in COMPARATORS.items()},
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
    changed = bool(draft.problems) or learned.settings != draft.policy.settings
    if changed:
        bench.sample_for(learned)
        draft.take(learned)
    return describe_draft(bench) | {"changed": changed}


@routes.post("/draft/publish")
def publish(bench: TheBench, asked: OfDraft) -> dict[str, Any]:
    policy, store = bench.shown_draft(asked.revision).checked(), bench.store
    try:
        bench.check_columns(policy)
    except PolicyError as error:
        raise PolicyError(f"Not published, since the next run would fail.\n{error}") from None
    version = publish_policy(store.tables, policy, bench.steward)
    store.policies.look_again()
    return describe_draft(bench) | {"version": version}


@routes.get("/versions")
def list_versions(bench: TheBench) -> list[dict[str, Any]]:
    """The newest first; and last the latest run's policy, if that was never published."""
    store, opened = bench.store, bench.latest()
    store.policies.look_again()
    used = opened and opened.run.policy_fingerprint
    versions = [
        {
            "version": one.version,
            "time": one.published_at.isoformat(),
            "by": one.published_by,
            "fingerprint": one.fingerprint,
            "used": one.fingerprint == used,
        }
        for one in reversed(store.policies())
    ]
    if opened and not any(one["used"] for one in versions):
        versions.append({"version": None, "fingerprint": used, "used": True})
    return versions


@routes.post("/draft/version")
def open_version(bench: TheBench, asked: Version) -> dict[str, Any]:
    draft, wanted = bench.shown_draft(asked.revision), asked.version
    published = {one.version: one for one in bench.store.policies()}
    if wanted is None:
        draft.take(bench.open_run().browser.snapshot.policy)
    elif wanted in published:
        draft.take(published[wanted].policy)
    else:
        raise MatchlakeError(f"The store has no published version {wanted}.")
    return describe_draft(bench)
