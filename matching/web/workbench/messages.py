"""What the pages send, checked."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from matching.errors import MatchlakeError

LARGEST_SAMPLE = 50_000

RecordName = tuple[str, str]
# A whole number in the address, such as a page's.
Count = Annotated[int, Field(ge=0, le=10**6)]


class OutdatedError(MatchlakeError):
    """The page that asked shows a draft or a run that is no longer the present one."""


class Message(BaseModel, str_max_length=8_000_000):
    """With a limit on its length, pydantic also checks that a text is valid Unicode."""


class Change(Message):
    path: Annotated[tuple[str | int, ...], Field(min_length=1)]
    value: str | list[Any] | dict[str, Any] | None


class OfDraft(Message):
    """A request that is meant for the draft as its page shows it."""

    revision: str


class Edit(OfDraft):
    changes: list[Change]


class Text(OfDraft):
    text: str


class Revert(OfDraft):
    rule: str


class Version(OfDraft):
    """With no version, the policy of the latest run."""

    version: int | None


class Reload(Message):
    size: Annotated[int, Field(ge=2, le=LARGEST_SAMPLE)] | None = None
    fresh: bool = False


class OfRun(Message):
    """A request that is meant for the run that its page shows."""

    run: int


class Decide(OfRun):
    action: Literal["merge", "reject"]
    left: RecordName
    right: RecordName
    why: str = ""
    # The warning that the steward has read, and accepts.
    accepted: str | None = None


class Split(OfRun):
    records: Annotated[list[RecordName], Field(min_length=1)]
    why: str = ""


class OverrideValue(OfRun):
    record: RecordName
    column: str
    value: str | None
    why: str = ""


class Apply(OfRun):
    """The latest decision and published policy that the page knows of."""

    decision: int
    version: int | None


class Draw(OfRun):
    purpose: Literal["learning", "audit"]
    size: Annotated[int, Field(ge=1)]


class GiveLabel(OfRun):
    """With no label, the pair's label is withdrawn."""

    left: RecordName
    right: RecordName
    label: Literal["match", "different", "unsure"] | None


class Undo(Message):
    decision: int
