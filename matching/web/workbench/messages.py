"""What the pages send, checked."""

from typing import Annotated, Any, Literal, TypeVar

from flask import request
from pydantic import BaseModel, Field, ValidationError

from matching.errors import MatchlakeError

LARGEST_SAMPLE = 50_000

Message = TypeVar("Message", bound=BaseModel)
RecordName = tuple[str, str]


class OutdatedError(MatchlakeError):
    """The page that asked shows a draft or a run that is no longer the present one."""


class Change(BaseModel):
    path: Annotated[tuple[str | int, ...], Field(min_length=1)]
    value: str | list[Any] | dict[str, Any] | None


class OfDraft(BaseModel):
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


class Reload(BaseModel):
    size: Annotated[int, Field(ge=2, le=LARGEST_SAMPLE)] | None = None
    fresh: bool = False


class OfRun(BaseModel):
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


class Undo(BaseModel):
    decision: int


def sent(kind: type[Message]) -> Message:
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as failure:
        error = failure.errors()[0]
        place = ".".join(map(str, error["loc"])) or "request"
        raise MatchlakeError(f"{place}: {error['msg']}.") from None


def asked_count(name: str) -> int:
    """A whole number in the address, such as a page's; 0 if there is none."""
    return min(max(request.args.get(name, 0, int), 0), 10**6)
