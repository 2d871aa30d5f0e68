"""What the pages send, checked, and the form in which a pair goes back to them."""

from typing import Annotated, Any, Literal, TypeVar

from flask import request
from pydantic import BaseModel, Field, ValidationError

from matching.errors import MatchlakeError
from matching.scoring.explanation import Explanation, mark_differences

LARGEST_SAMPLE = 50_000

Message = TypeVar("Message", bound=BaseModel)
RecordName = tuple[str, str]


class Change(BaseModel):
    path: Annotated[tuple[str | int, ...], Field(min_length=1)]
    value: str | list[Any] | dict[str, Any] | None


class Edit(BaseModel):
    revision: str
    changes: list[Change]


class Text(BaseModel):
    revision: str
    text: str


class Restore(BaseModel):
    rule: str | None = None


class Version(BaseModel):
    version: int


class Reload(BaseModel):
    size: Annotated[int, Field(ge=2, le=LARGEST_SAMPLE)] | None = None
    fresh: bool = False


class Decide(BaseModel):
    action: Literal["merge", "reject"]
    left: RecordName
    right: RecordName
    why: str = ""


class Split(BaseModel):
    records: Annotated[list[RecordName], Field(min_length=1)]
    why: str = ""


class Undo(BaseModel):
    decision: int


def sent(kind: type[Message]) -> Message:
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as failure:
        error = failure.errors()[0]
        place = ".".join(map(str, error["loc"])) or "request"
        raise MatchlakeError(f"{place}: {error['msg']}.") from None


def page() -> int:
    return min(max(request.args.get("page", 0, int), 0), 10**6)


def pair_json(explanation: Explanation) -> dict[str, Any]:
    found = explanation.as_dict()
    for field in found["fields"] + found["others"]:
        left, right = field["left"], field["right"]
        same = left["standard"] == right["standard"]
        for own, other in ((left, right), (right, left)):
            own["pieces"] = mark_differences(own["given"], None if same else other["given"])
    return found
