"""The answers that only the server gives. Those of lookups are in `lookup.answers`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Health:
    """`run` is the run being served. While it is "stale", lookups go on with that run."""

    run: int
    status: Literal["ok", "stale", "unavailable"]
    detail: str | None


@dataclass(frozen=True)
class Refusal:
    """What is wrong, and what to do."""

    run: int
    error: str
