"""A policy: read, checked whole, and ready to plan."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from matching.errors import PolicyError, suggest
from matching.policy.advice import advise
from matching.policy.checks import check_layout
from matching.policy.document import Document, Problem, read_document
from matching.policy.golden_checks import check_golden
from matching.policy.groupings import check_groupings, settings_of
from matching.policy.mapping import mapping_text
from matching.policy.model import POLICY_FORMAT, Settings
from matching.policy.plan import Plan, make_plan
from matching.policy.resources import Resources, read_text
from matching.policy.rule_checks import check_rules
from matching.policy.source_checks import check_sources
from matching.policy.structure import fit

# Each stage depends on its own sections and on those of the stages before it.
_SECTIONS_OF_STAGES = {
    "link": ("fields", "rules", "passes", "clustering", "max_window", "neighbours"),
    "resolve": ("guards", "final"),
    "survive": ("record", "golden"),
}
_LIMITS = ("max_pairs", "max_component_links", "max_key_change", "checks")


@dataclass(frozen=True)
class Policy:
    """Use `load_policy` to make one. `grouping` names the grouping whose own policy this is."""

    text: str
    overrides: tuple[str, ...]
    settings: Settings
    document: Document
    resources: Resources
    grouping: str | None = None

    @property
    def warnings(self) -> list[str]:
        """What is allowed but looks unwise, each with its line."""
        nested = (words for name in self.settings.groupings for words in self.within(name).warnings)
        return [*self.document.describe(list(advise(self.settings))), *nested]

    def within(self, grouping: str) -> "Policy":
        """The policy of a grouping, whose records are this policy's clusters."""
        document = replace(self.document, section=("groupings", grouping))
        settings = settings_of(self.settings, grouping)
        return replace(self, settings=settings, document=document, grouping=grouping)

    @property
    def fingerprint(self) -> str:
        """Changes with anything that can change a result, but not with comments or layout."""
        return _digest(self.stage_fingerprints())

    def stage_fingerprints(self) -> dict[str, str]:
        sections = self.settings.model_dump(
            mode="json", exclude_defaults=True, exclude={"record": {"deleted"}}
        )
        # Here a default value counts too, as it overrides a strategy's.
        sections["golden"] = self.settings.golden.model_dump(mode="json", exclude_unset=True)
        code = sorted(
            _digest(Path(module.__file__).read_bytes().hex())
            for module in self.resources.own_modules()
            if module.__file__ and Path(module.__file__).is_file()
        )
        outside: list[Any] = [sorted(self.resources.files.items()), code]
        if self.settings.sources:
            outside.append(mapping_text(self.settings))
        found = {
            stage: _digest([[sections.get(name) for name in names], outside])
            for stage, names in _SECTIONS_OF_STAGES.items()
        }
        if self.settings.groupings:  # A new or changed one needs every golden record.
            groupings = self.settings.model_dump_json(include={"groupings"}, exclude_unset=True)
            found["survive"] = _digest([found["survive"], groupings])
        return found

    def plan(self, list_fields: frozenset[str] = frozenset()) -> Plan:
        return make_plan(self.settings, self.resources, list_fields)

    def refuse(self, problems: Sequence[Problem]) -> PolicyError:
        """The error for mistakes that only the data shows."""
        return PolicyError("\n".join(self.document.describe(problems)))

    def to_json(self) -> str:
        """All that `policy_from_json` needs, but the code of users' functions."""
        return json.dumps(
            {
                "text": self.text,
                "name": self.document.name,
                "overrides": self.overrides,
                "folder": self.resources.folder,
                "files": self.resources.files,
                **({"grouping": self.grouping} if self.grouping else {}),
            }
        )


def load_policy(path: str | os.PathLike[str], overrides: Sequence[str] = ()) -> Policy:
    """Reads and checks a policy file. Each override is `path=value`, as for `--set`."""
    file = Path(path)
    if not file.exists():
        beside = sorted(str(other) for other in file.parent.glob("*.y*ml"))
        hint = f" {suggest(str(file), beside)}" if beside else ""
        raise PolicyError(f'The policy "{file}" does not exist.{hint}')
    return parse_policy(
        read_text(file, str(file)), str(file), str(file.resolve().parent), overrides
    )


def as_policy(policy: Policy | str | os.PathLike[str], overrides: Sequence[str] = ()) -> Policy:
    if not isinstance(policy, Policy):
        return load_policy(policy, overrides)
    return policy_from_json(policy.to_json(), overrides) if overrides else policy


def without_overridden_limits(stored: str) -> str:
    """Drops overrides of limits, since a limit that was lifted for one run applies to the next."""
    parts = json.loads(stored)
    lasting = [one for one in parts["overrides"] if _path_of(one).split(".")[0] not in _LIMITS]
    return json.dumps(parts | {"overrides": lasting})


def overridden_paths(stored: str) -> list[str]:
    return list(dict.fromkeys(map(_path_of, json.loads(stored)["overrides"])))


def policy_from_json(stored: str, overrides: Sequence[str] = (), to_read: bool = False) -> Policy:
    """`to_read` lets a store be read where its functions are missing, until one is called."""
    parts = json.loads(stored)
    resources = Resources(parts["folder"], parts["files"], functions_may_lack=to_read)
    policy = _checked(parts["text"], parts["name"], resources, [*parts["overrides"], *overrides])
    return policy.within(parts["grouping"]) if "grouping" in parts else policy


def parse_policy(
    text: str,
    name: str = "policy",
    folder: str = ".",
    overrides: Sequence[str] = (),
    files: Mapping[str, str] | None = None,
) -> Policy:
    """Checks a policy's text. Files and functions that it names are sought in `folder`."""
    resources = Resources(str(Path(folder).resolve()), dict(files or {}))
    return _checked(text, name, resources, overrides)


def _checked(text: str, name: str, resources: Resources, overrides: Sequence[str]) -> Policy:
    document = read_document(text, name, overrides)
    version = document.data.get("version") if isinstance(document.data, dict) else None
    if version not in (None, str(POLICY_FORMAT)):
        message = f"this is policy version {version}; this Matchlake reads version {POLICY_FORMAT}."
        raise PolicyError(document.describe([Problem(("version",), message)])[0])
    fitted = fit(document.data)
    settings, problems = fitted.settings, fitted.problems
    if settings and not {("fields",), ("rules",)} & set(fitted.replaced):
        found = (
            *check_sources(settings),
            *check_layout(settings, resources),
            *check_rules(settings, resources),
            *check_golden(settings, resources),
            *check_groupings(settings, resources),
        )
        problems += filter(fitted.is_real, found)
    if settings is None or problems or document.problems:
        raise PolicyError("\n".join(document.describe(document.problems + problems)))
    return Policy(text, tuple(overrides), settings, document, resources)


def _path_of(override: str) -> str:
    return override.partition("=")[0].strip()


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
