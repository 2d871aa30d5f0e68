"""The policy being tuned: its text, valid or not, the history of its edits, and its file."""

import codecs
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from hashlib import sha256
from pathlib import Path
from typing import Any

from matching.errors import MatchlakeError, PolicyError
from matching.policy.document import Path as PolicyPath
from matching.policy.document import read_document
from matching.policy.loading import Policy, parse_policy
from matching.policy.resources import read_text
from matching.web.workbench.editing import copy_section, data_of, edit_text

_STEPS_KEPT = 500


@dataclass(frozen=True)
class _DraftStep:
    """The text after one edit. Where it has problems, `policy` is the last one that had none.

    `files` are the thesauri and the like of a stored policy, which count instead of the disk's.
    """

    text: str
    policy: Policy
    problems: list[str]
    files: Mapping[str, str]


class Draft:
    """Every change of the text is one step of a history, which `undo` and `redo` walk."""

    def __init__(self, policy: Policy, file: Path | None) -> None:
        self.file = file
        # The revision that waits for a second person's approval, and who proposed it.
        self.proposal: tuple[str, str] | None = None
        self._done = [_DraftStep(policy.text, policy, [], {})]
        self._undone: list[_DraftStep] = []
        if file is None or policy.overrides:
            self.take(policy)
        del self._done[:-1]
        self._saved, self._in_the_store = self.text, self.revision

    @property
    def text(self) -> str:
        return self._done[-1].text

    @property
    def policy(self) -> Policy:
        """The last version that was valid."""
        return self._done[-1].policy

    @property
    def problems(self) -> list[str]:
        return self._done[-1].problems

    @property
    def revision(self) -> str:
        """Names the text and its files, so that a page can say which one it shows."""
        files = sorted(self.policy.resources.files.items())
        return sha256(repr([self.text, files]).encode()).hexdigest()[:16]

    @property
    def proposer(self) -> str | None:
        """Any edit ends a proposal."""
        return self.proposal[1] if self.proposal and self.proposal[0] == self.revision else None

    @property
    def warnings(self) -> list[str]:
        if self.problems:
            return []
        used, folder = self.policy.resources.files, self.policy.resources.folder
        pinned = used.keys() & self._done[-1].files.keys() if self.file else ()
        return self.policy.warnings + [
            f'This draft has "{name}" as the store kept it, and not as it is on disk. Publish '
            "keeps that version, but Save writes only the policy."
            for name in sorted(pinned)
            if _text_on_disk(Path(folder, name)) != used[name]
        ]

    @property
    def previous(self) -> Policy | None:
        """The valid policy before the last edit that changed more than comments and layout."""
        earlier = (step.policy for step in reversed(self._done))
        return next((one for one in earlier if not are_alike(one, self.policy)), None)

    @property
    def is_saved(self) -> bool:
        return self.text == self._saved if self.file else self.revision == self._in_the_store

    @property
    def can_undo(self) -> bool:
        return len(self._done) > 1

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def data(self) -> Any:
        """What the text says, even where it breaks a rule; None if it is not YAML."""
        try:
            return data_of(self.text)
        except PolicyError:
            return None

    def take(self, policy: Policy) -> None:
        self.replace(reduce(_with_override, policy.overrides, policy.text), policy.resources.files)

    def replace(self, text: str, files: Mapping[str, str] | None = None) -> None:
        last = self._done[-1]
        files = last.files if files is None else files
        if (text, files) == (last.text, last.files):
            return
        name, folder = self.policy.document.name, self.policy.resources.folder
        try:
            step = _DraftStep(text, parse_policy(text, name, folder, files=files), [], files)
        except PolicyError as error:
            step = _DraftStep(text, self.policy, str(error).splitlines(), files)
        self._done, self._undone = [*self._done[-_STEPS_KEPT:], step], []

    def edit(self, changes: list[tuple[PolicyPath, Any]]) -> None:
        text = self.text
        for path, value in changes:
            text = edit_text(text, path, value)
        self.replace(text)

    def undo(self) -> None:
        if not self.can_undo:
            raise MatchlakeError("There is no earlier version to restore.")
        self._undone.append(self._done.pop())

    def redo(self) -> None:
        if not self.can_redo:
            raise MatchlakeError("There is no edit to make again.")
        self._done.append(self._undone.pop())

    def revert_rule(self, rule: str) -> None:
        """Puts one rule back as it was last saved, and leaves the edits of other rules."""
        try:
            self.replace(copy_section(self._saved, self.text, ("rules", rule)))
        except (LookupError, TypeError):
            raise MatchlakeError(f'The saved policy has no rule "{rule}" to go back to.') from None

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
        self.replace(self._saved, {})

    def note_published(self) -> None:
        self.proposal = None
        if self.file is None:
            self._saved, self._in_the_store = self.text, self.revision


def are_alike(one: Policy, other: Policy) -> bool:
    return (one.settings, one.resources.files) == (other.settings, other.resources.files)


def _text_on_disk(file: Path) -> str | None:
    try:
        return read_text(file, file.name)
    except PolicyError:
        return None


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
    """Keeps the file's line ends, byte-order mark and permissions; a failed write leaves it be."""
    existed = file.exists()
    before = file.read_bytes() if existed else b""
    newline = "\r\n" if b"\r\n" in before else "\n"
    encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
    scratch = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        scratch.write_text(text, encoding=encoding, newline=newline)
        if existed:
            shutil.copymode(file, scratch)
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)
