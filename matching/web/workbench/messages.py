"""What the pages send, checked."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from matching.columns import record_key
from matching.errors import MatchlakeError

MAX_SAMPLE_SIZE = 50_000
MAX_AT_ONCE = 1000

RecordName = tuple[str, str]
Note = Annotated[str, Field(max_length=2000)]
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
    """A published `version`, or else the policy of a `run`."""

    version: int | None = None
    run: int | None = None


class Reload(Message):
    size: Annotated[int, Field(ge=2, le=MAX_SAMPLE_SIZE)] | None = None
    fresh: bool = False


class OfRun(Message):
    """A request that is meant for the run that its page shows."""

    run: int


class Viewed(OfRun):
    """`seen` is the last decision that the page knew of.

    `shown` has the match key, cluster size and digest of each record that it showed.
    """

    seen: int
    shown: dict[str, tuple[str, int, str]] = {}


class Ends(Message):
    left: RecordName
    right: RecordName


class Decide(Viewed):
    """`accepted` is the warning that the steward has read, and accepts."""

    action: Literal["merge", "reject"]
    pairs: Annotated[list[Ends], Field(min_length=1, max_length=MAX_AT_ONCE)]
    why: Note = ""
    accepted: str | None = None


class Split(Viewed):
    records: Annotated[list[RecordName], Field(min_length=1)]
    why: Note = ""
    accepted: str | None = None


class OverrideValue(Viewed):
    record: RecordName
    column: str
    value: str | None
    why: Note = ""
    accepted: str | None = None


class PassOn(Viewed, Ends):
    to: Note | None = None
    note: Note = ""


class Withdraw(Message):
    referral: int


class OfDesk(Message):
    """`desk` tells one of a steward's tabs from another."""

    desk: Note


class Deal(OfDesk):
    """The page has `kept` some pairs, and asks for `more` of a `source` and a `reason`."""

    kept: Annotated[list[Ends], Field(max_length=100)] = []
    skipped: list[Ends] = []
    more: Annotated[int, Field(ge=0, le=20)] = 0
    source: str | None = None
    reason: str | None = None


class Alike(OfDesk, Ends):
    action: Literal["merge", "reject"]
    skipped: list[Ends] = []


class Apply(OfRun):
    """`version` is the published policy that the page said the run would apply."""

    version: int | None


class Draw(OfRun):
    purpose: Literal["learning", "audit"]
    size: Annotated[int, Field(ge=1)]


class GiveLabel(OfRun, Ends):
    """With no label, the pair's label is withdrawn."""

    label: Literal["match", "different", "unsure"] | None


class Undo(Message):
    """With `batch`, also the decisions that were stored at once with it."""

    decision: int
    batch: bool = False


def keys_of(ends: Ends) -> tuple[str, str]:
    """The two record keys, the lower first."""
    left, right = sorted([record_key(*ends.left), record_key(*ends.right)])
    if left == right:
        raise MatchlakeError("Name two different records.")
    return left, right
