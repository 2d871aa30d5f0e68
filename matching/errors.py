"""Errors that are the user's to mend: one plain message each, and no stack trace."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class MatchlakeError(Exception):
    """Says what happened, where, and what to do. The store is as it was."""

    exit_status = 2


class PolicyError(MatchlakeError):
    """A policy cannot work. The message lists every mistake with its line."""


class StoreBusyError(MatchlakeError):
    """Another run holds the store; trying again later is safe."""

    exit_status = 3


class StoreDamagedError(MatchlakeError):
    """A store is not as its last run left it. `whole_run` is an earlier run that still is."""

    def __init__(
        self, store: object, findings: Sequence[str], whole_run: int | None = None
    ) -> None:
        super().__init__(store, findings, whole_run)
        self.store, self.findings, self.whole_run = store, list(findings), whole_run

    def __str__(self) -> str:
        back = (
            f"go back to run {self.whole_run}, which is whole, with `matchlake rollback` and give "
            "the input since then again; or "
        )
        return (
            f"The store {self.store} is damaged: {'; '.join(self.findings)}. To recover, "
            f"{back if self.whole_run else ''}restore the whole store from a backup; or run all "
            "the input into a new store, which gives new match keys."
        )


class LimitError(MatchlakeError):
    """A safety limit stopped the run before it published; a person should look."""

    exit_status = 4


class ActionError(MatchlakeError):
    """A custom action failed after its run was published."""

    exit_status = 5


class EngineError(MatchlakeError):
    """The engine did not do as it was asked. A check noticed before anything was published."""


class NoSparkError(MatchlakeError):
    """Spark cannot start here, for lack of Java or of Spark itself."""


class NeedsSparkError(MatchlakeError):
    """The embedded engine was asked for something in which it is not tested to equal Spark."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"The embedded engine cannot do this, as {self.reason}. Use --engine spark."


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest valid choice, or else the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    known = list(by_folded.values())
    if not known:
        return "There are none to choose from."
    return f"Choose from: {', '.join(known[:20])}{', …' if len(known) > 20 else ''}."


def check_choice(what: str, name: str | None, choices: tuple[str, ...]) -> None:
    if name is not None and name not in choices:
        raise MatchlakeError(f'There is no {what} "{name}". {suggest(name, choices)}')
