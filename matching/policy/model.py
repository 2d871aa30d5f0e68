"""The policy as written: its keys, their types and their defaults."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import (
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from matching.fields.phonetics import CODES
from matching.fields.standardizers import FIELD_TYPES
from matching.fields.window_keys import CHARACTERS
from matching.policy.golden_model import Golden
from matching.policy.sections import Count, Points, Section, Text, one_of, shorthand
from matching.scoring.comparators import COMPARATORS

POLICY_FORMAT = 1

# What the id and the update time are called where only `sources` names their columns.
COMMON_ID, COMMON_TIME = "record_id", "updated_at"
ALL_CHECKS = "all"
OFF: Literal["off"] = "off"


def _typed(name: Any) -> dict[str, Any]:
    return {} if name is None else {"type": name}


def _joining(names: Any) -> dict[str, Any]:
    return {"join": names if isinstance(names, list) else [names]}


def _unless_mapped(key: str) -> Callable[[dict[str, Any]], None]:
    """For editors: a policy with `sources` may leave this key out."""
    return lambda schema: schema["required"].remove(key)


TypeName = Annotated[str, one_of(FIELD_TYPES)]
WindowSize = Annotated[int, Field(ge=2, le=10**9)]
Share = Annotated[float, Field(ge=0, le=1)]
DateOrder = Literal["dmy", "mdy"]
Blank = Annotated[Share | Literal["skip"], Field(union_mode="left_to_right")]


class Record(Section):
    """The columns that name a record and date it."""

    model_config = ConfigDict(json_schema_extra=_unless_mapped("id"))

    id: str
    source: str | None = None
    updated_at: str | None = None
    order: DateOrder | None = None
    deleted: str | None = None


class CommonColumn(Section):
    """How a source makes a common column: from one of its own, several joined, or SQL."""

    join: tuple[str, ...] = ()
    separator: Annotated[str, Field(min_length=0)] = " "
    expression: str | None = Field(default=None, alias="from")


ShortCommonColumn = Annotated[CommonColumn, shorthand(CommonColumn, _joining, str | list[str])]


class SourceRule(Section):
    """One source's own columns, where they are not those of `record` and the fields."""

    id: str | None = None
    updated_at: str | None = None
    order: DateOrder | None = None
    deleted: str | None = None
    columns: dict[str, ShortCommonColumn] = {}


class Valid(Section):
    """What a value must be like; others are blank for matching and counted as invalid."""

    pattern: str | None = None
    min: Text | None = None
    max: Text | None = None
    values: tuple[Text, ...] = ()


class FieldRule(Section):
    """What a field reads, and how it is standardized."""

    type: TypeName = "text"
    column: str | None = None
    expression: str | None = Field(default=None, alias="from")
    of: tuple[str, ...] = ()
    split: str | None = None
    ignore: tuple[Text, ...] = ()
    valid: Annotated[Valid, shorthand(Valid, lambda text: {"pattern": text})] | None = None
    synonyms: dict[str, tuple[Text, ...]] = {}
    order: DateOrder | None = None
    decimal_mark: Literal[".", ","] | None = None
    region: str | None = None
    region_from: str | None = None
    past: bool = False
    transliterate: bool = False
    umlauts: bool = False
    max_names: Annotated[Count | Literal["off"], Field(union_mode="left_to_right")] | None = None


ShortFieldRule = Annotated[FieldRule, shorthand(FieldRule, _typed, TypeName | None)]


class Reference(Section):
    """A field, or a part of one."""

    field: str
    part: str | None = None

    def covers(self, other: "Reference") -> bool:
        """A field covers itself and its parts."""
        return self.field == other.field and self.part in (None, other.part)

    @property
    def label(self) -> str:
        return f"{self.field}.{self.part}" if self.part else self.field


ShortReference = Annotated[Reference, shorthand(Reference, lambda name: {"field": name})]


class Compare(Reference):
    """One comparison of a rule."""

    using: Annotated[str, one_of(COMPARATORS, or_function=True)] = "exact"
    required: bool = False
    weight: Points | None = None
    weights: dict[str, Points] = {}
    levels: dict[str, Points] = {}
    floor: Share | None = None
    swap: str | None = None
    swap_part: str | None = None
    term_frequency: Annotated[Points, Field(ge=0)] = 0
    one_blank: Blank | None = None
    both_blank: Blank | None = None
    distance: Annotated[int, Field(ge=0, le=1000)] = 0
    grams: Annotated[int, Field(ge=1, le=9)] | None = None
    tolerance: Annotated[float, Field(ge=0)] = 0
    unit: Literal["absolute", "percent", "days", "months", "years", "m", "km"] | None = None
    swap_day_month: bool = False
    five_nine: float | None = None
    nine_nine: float | None = None
    dictionary: str | None = None
    collation: Literal["none", "case", "accents", "case_and_accents"] = "none"
    thesaurus: str | None = None
    filter: str | None = None


class Reduce(Section):
    """Points taken away when all these fields are equal and not blank."""

    fields: Annotated[tuple[ShortReference, ...], Field(min_length=1)]
    weight: Annotated[Points, Field(ge=0)]


class Limit(Section):
    """Bounds on the points that the comparisons of these fields give together."""

    fields: Annotated[tuple[ShortReference, ...], Field(min_length=1)]
    name: str | None = None
    at_most: Annotated[Points, Field(ge=0)] | None = None
    at_least: Annotated[Points, Field(le=0)] | None = None
    alone: bool = False


class ThresholdSection(Section):
    """What happens to a pair that scores `at` or more."""

    at: Points
    action: Annotated[str, one_of(("merge", "notify"), or_function=True)]
    name: str | None = None


class RuleSection(Section):
    """One way for two records to match."""

    scoring: Literal["percent", "points"] = "percent"
    floor: Share = 0.6
    compare: Annotated[tuple[Compare, ...], Field(min_length=1)]
    limits: tuple[Limit, ...] = ()
    reduce: tuple[Reduce, ...] = ()
    thresholds: Annotated[tuple[ThresholdSection, ...], Field(min_length=1)]


class WindowPart(Section):
    """One part of a window key."""

    field: str | None = None
    expression: str | None = Field(default=None, alias="from")
    part: str | None = None
    take: Annotated[int, Field(ge=-1000, le=1000)] | None = None
    chars: Annotated[str, one_of(CHARACTERS)] = "all"
    repeats: bool = True
    code: Annotated[str, one_of(CODES)] | None = None
    each: Literal["token", "value"] | None = None
    within: Annotated[float, Field(ge=1, le=10**7)] | None = None
    grams: Annotated[int, Field(ge=1, le=9)] | None = None


ShortWindowPart = Annotated[WindowPart, shorthand(WindowPart, lambda name: {"field": name})]


class Pass(Section):
    """Compares the records that share a window key."""

    window: Annotated[tuple[ShortWindowPart, ...], Field(min_length=1)]
    rules: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    max_window: WindowSize | None = None
    oversized: Literal["neighbours", "skip"] = "neighbours"


class Guards(Section):
    """What no cluster may hold."""

    no_conflict: tuple[ShortReference, ...] = ()
    duplicate_free: tuple[Text, ...] = ()
    max_size: Count | None = None


class Final(Section):
    """Matches again within each cluster, for a second key."""

    rules: Annotated[tuple[str, ...], Field(min_length=1)]
    guards: Guards = Guards()


class Clustering(Section):
    """How links become clusters."""

    method: Literal["components", "profile", "average"] = "components"
    rule: str | None = None
    margin: Annotated[float, Field(ge=0)] = 14
    lead: Annotated[Points, Field(ge=0)] = 0


def _limit(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:  # One message, in place of one for each kind of value.
        raise PydanticCustomError("limit", 'a percentage, such as 20, or "off"') from None


CheckLimit = Annotated[Annotated[float, Field(ge=0)] | Literal["off"], WrapValidator(_limit)]


class CheckRule(Section):
    """A check's limit in percent, or off: everywhere, or for some fields or sources."""

    limit: CheckLimit | None = None
    fields: dict[str, CheckLimit] = {}
    sources: dict[str, CheckLimit] = {}


ShortCheckRule = Annotated[CheckRule, shorthand(CheckRule, lambda one: {"limit": one}, CheckLimit)]
CheckRules = dict[str, ShortCheckRule]


class Approvals(Section):
    """What a second steward must approve in the workbench."""

    merge_size: WindowSize | None = None
    publish: bool = False


class Parent(Section):
    """The column that names a record's parent: by its id, or by its value in `refers_to`."""

    column: str
    refers_to: str | None = None


class Grouping(Section):
    """Matches clusters with each other, by their golden values and those of `any_member`."""

    any_member: tuple[ShortReference, ...] = ()
    parent: Annotated[Parent, shorthand(Parent, lambda name: {"column": name})] | None = None
    fields: dict[str, ShortFieldRule] = {}
    rules: dict[str, RuleSection] = {}
    passes: dict[str, Pass] = {}
    guards: Guards = Guards()
    clustering: Clustering = Clustering()
    golden: Golden = Golden()


class Settings(Section):
    """A Matchlake policy."""

    model_config = ConfigDict(title="Matchlake policy", json_schema_extra=_unless_mapped("record"))

    version: Annotated[int, WithJsonSchema({"const": POLICY_FORMAT})]
    record: Record
    sources: dict[str, SourceRule] = {}
    locales: tuple[str, ...] = ()
    fields: Annotated[dict[str, ShortFieldRule], Field(min_length=1)]
    rules: Annotated[dict[str, RuleSection], Field(min_length=1)]
    passes: Annotated[dict[str, Pass], Field(min_length=1)]
    final: Final | None = None
    guards: Guards = Guards()
    clustering: Clustering = Clustering()
    golden: Golden = Golden()
    groupings: dict[str, Grouping] = {}
    max_window: WindowSize = 5000
    neighbours: Annotated[int, Field(ge=1, le=1000)] = 50
    max_pairs: Annotated[int, Field(ge=1, le=10**18)] | None = None
    max_component_links: Annotated[int, Field(ge=1, le=10**18)] = 10_000_000
    max_key_change: Annotated[float, Field(ge=0, le=100)] | None = None
    checks: Annotated[
        CheckRules, shorthand(CheckRules, lambda one: {ALL_CHECKS: one}, Literal["off"])
    ] = {}
    approvals: Approvals = Approvals()

    @model_validator(mode="before")
    @classmethod
    def _with_common_record(cls, data: Any) -> Any:
        """Once mapped, every source's id and time stand in columns that `record` names."""
        sources = data.get("sources") if isinstance(data, dict) else None
        if not (sources and isinstance(record := data.get("record") or {}, dict)):
            return data
        listed = sources.values() if isinstance(sources, dict) else ()
        is_dated = any(isinstance(one, dict) and one.get("updated_at") for one in listed)
        common = {"id": COMMON_ID} | ({"updated_at": COMMON_TIME} if is_dated else {})
        return data | {"record": common | record}

    @property
    def all_guards(self) -> dict[tuple[str, ...], Guards]:
        """Those of the match key and of the final key, by their place in the policy."""
        found: dict[tuple[str, ...], Guards] = {("guards",): self.guards}
        if self.final:
            found["final", "guards"] = self.final.guards
        return found

    def rules_of(self, one: Pass) -> tuple[str, ...]:
        """By default not those of `final`, which are too weak outside a cluster."""
        of_final = self.final.rules if self.final else ()
        others = tuple(name for name in self.rules if name not in of_final)
        return one.rules or others or tuple(self.rules)

    @property
    def split_fields(self) -> frozenset[str]:
        """These hold several values. So do fields that read arrays, which only the data shows."""
        return frozenset(name for name, rule in self.fields.items() if rule.split)
