"""What a lookup answers. The server's JSON, and its OpenAPI document, come from these classes."""

from dataclasses import dataclass
from typing import Any, Literal

from matching.scoring.score_breakdown import Adjustment, ComparisonScore

Verdict = Literal["match", "review", "none"]
# A cluster's key in each grouping, by names such as household_key.
GroupKeys = dict[str, str | None]


@dataclass(frozen=True)
class LinkEvidence:
    """How the score came about. `left` is the value asked about, and `right` the stored one."""

    comparisons: tuple[ComparisonScore, ...]
    adjustments: tuple[Adjustment, ...]


@dataclass(frozen=True)
class Match:
    """A stored cluster, and the strongest link to it. `source` and `record_id` name its other end.

    `reason` says why clustering or a guard changed the rule's action.
    """

    match_key: str
    score: float
    rule: str
    action: str
    reason: str | None
    source: str
    record_id: str
    evidence: LinkEvidence
    golden: dict[str, Any]
    groupings: GroupKeys


@dataclass(frozen=True)
class Answer:
    """With the verdict "match", the first of `matches` has the key that the record would get.

    `flags` names what made the search incomplete. `ignored` has the columns that were not read,
    and `invalid` the fields whose values could not be read or are not allowed, so counted as blank.
    `advice` says what to do where the record has too little to decide.
    """

    run: int
    verdict: Verdict
    matches: list[Match]
    flags: list[str]
    ignored: list[str]
    invalid: list[str]
    advice: str | None


@dataclass(frozen=True)
class Found:
    """`agreed` has the given columns whose values the cluster holds.

    `source` and `record_id` name the member that holds the most.
    """

    match_key: str
    agreed: list[str]
    source: str
    record_id: str
    golden: dict[str, Any]
    groupings: GroupKeys


@dataclass(frozen=True)
class SearchAnswer:
    """`total` counts the clusters that were found, which may be more than `matches` lists."""

    run: int
    matches: list[Found]
    total: int
    ignored: list[str]
    invalid: list[str]


@dataclass(frozen=True)
class Written:
    """`created` says that the key is new. The keys in `joined` have ended, and lead to this one."""

    run: int
    source: str
    record_id: str
    match_key: str
    created: bool
    joined: list[str]
    flags: list[str]
    invalid: list[str]


@dataclass(frozen=True)
class Deleted:
    """`deleted` is false if there was no such record."""

    run: int
    source: str
    record_id: str
    deleted: bool


@dataclass(frozen=True)
class RecordId:
    source: str
    record_id: str


@dataclass(frozen=True)
class StoredCluster:
    """`match_key` is the living key: the one asked for, or its successor.

    With `writes_wait`, its records have changed since the run that made `golden`.
    """

    run: int
    match_key: str
    cluster_size: int
    golden: dict[str, Any]
    members: list[RecordId]
    groupings: GroupKeys
    writes_wait: bool


@dataclass(frozen=True)
class StoredRecord:
    run: int
    source: str
    record_id: str
    match_key: str
    groupings: GroupKeys
