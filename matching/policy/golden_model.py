"""The `golden` section as written: its keys, their types and their defaults."""

from typing import Annotated, Literal

from pydantic import Field

from matching.golden.methods import METHODS
from matching.policy.sections import Count, Points, Section, Text, one_of, shorthand

CRITERIA = ("latest", "earliest", "most_complete", "longest", "quality", "pivot")
CriterionName = Annotated[str, one_of(CRITERIA)]


class Criterion(Section):
    """One way to order a cluster's records."""

    by: CriterionName | None = None
    source: tuple[Text, ...] = ()
    has: str | None = None
    most_frequent: str | None = None
    longest: str | None = None
    highest: str | None = None
    lowest: str | None = None


ShortCriterion = Annotated[
    Criterion, shorthand(Criterion, lambda name: {"by": name}, CriterionName)
]


class ColumnRule(Section):
    """How one column of the golden record is chosen."""

    strategy: str | None = None
    method: Annotated[str, one_of(METHODS, or_function=True)] | None = None
    expression: str | None = Field(default=None, alias="from")
    highest: str | None = None
    lowest: str | None = None
    pick: tuple[ShortCriterion, ...] = ()
    restrictive: tuple[Text, ...] = ()
    tidy: bool = False
    judge_by: Literal["text", "standard"] = "text"
    separator: Annotated[str, Field(min_length=0)] = ""
    distinct: bool = False
    into: tuple[str, ...] = ()
    max_values: Count = 99
    max_sources: Count | None = None
    source_weights: dict[str, Points] = {}
    length_weight: Points = 0


class ColumnGroup(Section):
    """Columns of the golden record that come from one record, or not at all."""

    columns: Annotated[tuple[str, ...], Field(min_length=1)]
    if_present: tuple[str, ...] = ()
    pick: tuple[ShortCriterion, ...] = ()


class TagChange(Section):
    """Changes an event's default tag."""

    add: tuple[Text, ...] = ()
    remove: tuple[Text, ...] = ()
    replace: tuple[Text, ...] | None = None


class Tags(Section):
    """The tags that each event sets."""

    on_merge: TagChange = TagChange()
    on_no_match: TagChange = TagChange()
    on_archive: TagChange = TagChange()
    on_notification: TagChange = TagChange()


class Golden(Section):
    """How a cluster becomes one record."""

    pick: tuple[ShortCriterion, ...] = ()
    strategies: dict[str, ColumnRule] = {}
    default: str | None = None
    columns: dict[str, ColumnRule] = {}
    groups: dict[str, ColumnGroup] = {}
    keep: tuple[str, ...] = ()
    tags: Tags = Tags()
