"""The policy being tuned: its text, valid or not, its earlier versions, and its file."""

import os
import shutil
from functools import reduce
from pathlib import Path
from typing import Any

from matching.errors import MatchlakeError, PolicyError
from matching.policy.document import Path as PolicyPath
from matching.policy.document import read_document
from matching.policy.loading import Policy, parse_policy
from matching.policy.resources import read_text
from matching.workbench.editing import copy_section, data_of, edit_text

_VERSIONS_KEPT = 200


class Draft:
    """`text` is whatever was last typed; `policy` is the last text that was valid."""

    def __init__(self, policy: Policy, file: Path | None) -> None:
        self.file = file
        self.problems: list[str] = []
        self._versions = [policy]
        self.text = self._saved = policy.text
        self.take(policy)

    @property
    def policy(self) -> Policy:
        return self._versions[-1]

    @property
    def is_saved(self) -> bool:
        return self.text == self._saved

    @property
    def data(self) -> Any:
        """What the text says, even where it breaks a rule; None if it is not YAML."""
        try:
            return data_of(self.text)
        except PolicyError:
            return None

    def take(self, policy: Policy) -> None:
        self.replace(reduce(_with_override, policy.overrides, policy.text))

    def replace(self, text: str) -> None:
        self.text = text
        try:
            policy = self._parse(text)
        except PolicyError as error:
            self.problems = str(error).splitlines()
        else:
            self.problems = []
            self._versions = [*self._versions[-_VERSIONS_KEPT:], policy]

    def edit(self, changes: list[tuple[PolicyPath, Any]]) -> None:
        text = self.text
        for path, value in changes:
            text = edit_text(text, path, value)
        self.replace(text)

    def previous(self, rule: str | None) -> Policy | None:
        """The valid policy with one rule, or everything, as it was before its last change."""
        now = self.policy
        for earlier in reversed(self._versions):
            if rule is None and earlier.settings != now.settings:
                return earlier
            if rule in earlier.settings.rules and rule in now.settings.rules:
                if earlier.settings.rules[rule] == now.settings.rules[rule]:
                    continue
                rules = now.settings.rules | {rule: earlier.settings.rules[rule]}
                if now.settings.model_copy(update={"rules": rules}) == earlier.settings:
                    return earlier
                try:
                    return self._parse(copy_section(earlier.text, now.text, ("rules", rule)))
                except PolicyError:
                    return None  # It names a field that has gone since.
        return None

    def restore(self, rule: str | None) -> None:
        """Goes back to the last valid version if the text is invalid, else to the one before."""
        if self.problems and rule in self.policy.settings.rules:
            self.replace(copy_section(self.policy.text, self.text, ("rules", rule)))
        elif self.problems:
            self.replace(self.policy.text)
        elif earlier := self.previous(rule):
            path = ("rules", rule or "")
            self.replace(copy_section(earlier.text, self.text, path) if rule else earlier.text)
        else:
            raise MatchlakeError("There is no earlier version to restore.")

    def checked(self) -> Policy:
        if self.problems:
            raise PolicyError(
                "The draft has mistakes. Mend them, or restore the last valid version."
            )
        return self.policy

    def save(self) -> None:
        text = self.checked().text
        if self.file is None:
            raise MatchlakeError(
                "This draft came from the store, not a file. Download or publish it."
            )
        file = self.file.resolve()
        if file.exists() and read_text(file, str(self.file)) != self._saved:
            raise MatchlakeError(
                f'"{self.file}" has changed on disk since the workbench read it, so it was not '
                "overwritten. Download your draft to keep it, then read the file again."
            )
        try:
            _write_whole(file, text)
        except OSError as error:
            raise MatchlakeError(f'"{self.file}" cannot be written: {error.strerror}.') from None
        self._saved = text

    def read_file(self) -> None:
        if self.file is None:
            raise MatchlakeError("This draft came from the store, not a file.")
        self._saved = read_text(self.file, str(self.file))
        self.replace(self._saved)

    def _parse(self, text: str) -> Policy:
        resources = self.policy.resources
        stored = None if self.file else resources.files
        return parse_policy(text, self.policy.document.name, resources.folder, files=stored)


def _with_override(text: str, override: str) -> str:
    """Writes a run's `--set` into the text, so that the form shows what is in force."""
    before, after = (read_document(text, "policy", given).data for given in ([], [override]))
    return _with_data(text, (), before, after)


def _with_data(text: str, path: PolicyPath, before: Any, after: Any) -> str:
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return text if before == after else edit_text(text, path, after)
    for step in before | after:
        text = _with_data(text, (*path, step), before.get(step), after.get(step))
    return text


def _write_whole(file: Path, text: str) -> None:
    """Keeps the file's line ends and permissions; a failed write leaves it as it was."""
    existed = file.exists()
    newline = "\r\n" if existed and b"\r\n" in file.read_bytes() else "\n"
    scratch = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        scratch.write_text(text, encoding="utf-8", newline=newline)
        if existed:
            shutil.copymode(file, scratch)
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)
