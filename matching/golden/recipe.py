"""What the survivorship kernel is told: how to order records, and how to fill each column.

The stage evaluates the policy's SQL. A recipe names the columns that hold the results.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from matching.columns import PREFIX
from matching.fields.locales import Locales
from matching.fields.spec import Field
from matching.user_functions import UserFunction

# Every table that the kernel gets has this column, the match key, and the record key.
CLUSTER = f"{PREFIX}cluster"


@dataclass(frozen=True)
class SortKey:
    """Nulls go last in either direction.

    A `standard` column holds a field's standard values, of which numbers compare as numbers.
    `by_frequency` orders not by a value, but by how many of the cluster's records hold it.
    With `is_time`, a cluster may hold numbers or dates, but not both.
    """

    column: str
    descending: bool = False
    standard: bool = False
    by_frequency: bool = False
    is_time: bool = False


Order = tuple[SortKey, ...]


@dataclass(frozen=True)
class Usable:
    """A column that the kernel makes: several values, less those that a field takes for blank.

    `sharing` names the columns of a record's standard values with and without the shared ones.
    A column that `is_joined` with others may hold a single placeholder beside their good values.
    """

    column: str
    spec: Field
    regions: str | None = None
    sharing: tuple[str, ...] = ()
    is_joined: bool = False


@dataclass(frozen=True)
class Missing:
    """A column that the kernel makes: where another is null."""

    column: str | Usable


@dataclass(frozen=True)
class AsText:
    """A column that the kernel makes: another's values as text. Those of `standard` go first."""

    column: str | Usable
    standard: str | None = None


@dataclass(frozen=True, eq=False)
class Tidying:
    """A column that the kernel makes, from those of a field's text and standard value."""

    spec: Field
    text: AsText
    standard: str


Made = Usable | Missing | AsText | Tidying
Place = str | Made | None


@dataclass(frozen=True)
class Operand:
    """The columns in which a rule finds its values. Those that it does not read are None.

    Two records hold the same value if their `identity` is equal. `number` is the standard form
    of a value that is to be added. An `invalid` one counts only where there is no valid one.
    """

    value: Place = None
    blank: Place = None
    text: Place = None
    identity: Place = None
    number: Place = None
    invalid: Place = None


@dataclass(frozen=True)
class OwnMethod:
    """A user's function, and the columns from which it gets a record's time and contents."""

    function: UserFunction
    result_type: str
    updated_at: str | None
    record: dict[str, str]


@dataclass(frozen=True)
class Restriction:
    """`values` win over a rule's choice, as do the locales' words for a refusal.

    `is_sure` says that the column holds nothing but answers, and `is_status` that it may.
    """

    values: tuple[str, ...]
    locales: Locales
    is_sure: bool = True
    is_status: bool = True


@dataclass(frozen=True)
class MergeRule:
    """A merge method and its options, as a policy's column rule gives them."""

    method: str
    separator: str
    distinct: bool
    into: tuple[str, ...]
    max_values: int
    max_sources: int | None
    source_weights: dict[str, float]
    length_weight: float


@dataclass(frozen=True)
class Step:
    """One rule at work on the column `name`."""

    name: str
    rule: MergeRule
    order: Order
    operand: Operand
    own_method: OwnMethod | None = None
    restriction: Restriction | None = None


@dataclass(frozen=True)
class ColumnOverrides:
    """Stewards' values for one column: at most one for each record key, with its decision."""

    records: pa.Array
    numbers: np.ndarray
    values: pa.Array
    seen: list[tuple[str, ...]]


@dataclass(frozen=True)
class GoldenColumn:
    """`place` says which of its step's results it takes: only `stack` has more than one."""

    name: str
    label: str
    step: Step
    place: int = 0
    overrides: ColumnOverrides | None = None


@dataclass(frozen=True)
class Recipe:
    columns: tuple[GoldenColumn, ...]
