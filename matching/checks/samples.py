"""What the checks see of a night: exact counts, and bounded samples of standard values."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from matching.golden.recipe import Restriction

_NO_PART_OF_A_NUMBER = re.compile(r"[^\d.,-]|[.,](?=\d{3}\b)")
# A standard value. None is blank, and the empty text is invalid.
Value = str | None
INVALID = ""

# The stored figures of the earlier runs that took input, newest first. Reading them costs a job.
History = Callable[[], Sequence[Mapping[str, Any]]]

# One subject has one of these, and seldom changes it.
LASTING_TYPES = ("given_name", "surname", "full_name", "name", "date", "identifier", "tax_id")
TIME_TYPE = "moment"


@dataclass(frozen=True)
class Column:
    """One field of one source. `before` and `after` sample the source, by the same record ids.

    `incoming` samples the input: the source again, or of changes only the records that they bring.
    `old` and `new` are the values of the same updated records, and `texts` the new ones as given.
    """

    name: str
    type: str
    before: Sequence[Value]
    after: Sequence[Value]
    incoming: Sequence[Value]
    old: Sequence[Value]
    new: Sequence[Value]
    texts: Sequence[str | None]

    @cached_property
    def replaced(self) -> list[tuple[int, str, str]]:
        """The position, old value and new value of each valid value that became another."""
        pairs = enumerate(zip(self.old, self.new, strict=True))
        return [(at, old, new) for at, (old, new) in pairs if old and new and old != new]

    @cached_property
    def valid_old(self) -> int:
        return sum(map(bool, self.old))

    @cached_property
    def valid_before(self) -> Counter[str]:
        return Counter(filter(None, self.before))

    @cached_property
    def valid_incoming(self) -> Counter[str]:
        return Counter(filter(None, self.incoming))


@dataclass(frozen=True)
class CarriedColumn:
    """A column that no field reads, as text. `before`, `old` and `new` are as in `Column`."""

    name: str
    restriction: Restriction
    before: Sequence[Value]
    old: Sequence[Value]
    new: Sequence[Value]

    @cached_property
    def old_amounts(self) -> pd.Series:
        return _amounts(self.old)

    @cached_property
    def new_amounts(self) -> pd.Series:
        return _amounts(self.new)


@dataclass(frozen=True)
class Copies:
    """Added records that equal a stored one in every field: a kept one, or one deleted tonight.

    `usual` is the share of the stored records that equal another.
    """

    of_kept: int = 0
    of_deleted: int = 0
    usual: float = 0


@dataclass(frozen=True)
class Feed:
    """One source of tonight's input. `size` is its records before tonight.

    One in `step` of its added, updated and deleted records is sampled. `deleted_news` of the
    deleted had come or changed with the last input. `comparable` columns mean what they did then.
    """

    source: str
    is_whole: bool
    size: int
    added: int
    updated: int
    deleted: int
    step: int
    deleted_news: int
    copies: Copies
    columns: Sequence[Column]
    comparable: Sequence[Column]
    carried: Sequence[CarriedColumn]
    history: History
    updated_ids: Sequence[str] = field(repr=False)

    @property
    def matched(self) -> list[Column]:
        return [one for one in self.comparable if one.type != TIME_TYPE]

    @property
    def is_reshaped(self) -> bool:
        """Whether the source is new, or gains or loses a column, or is read in another way."""
        if not self.size:
            return self.added > 0
        has_new = any(one.valid_incoming and not one.valid_before for one in self.matched)
        return has_new or len(self.comparable) < len(self.columns)

    @cached_property
    def distinct_rows(self) -> list[int]:
        """The position in `Column.incoming` of one of each set of equal records."""
        rows = zip(*(one.incoming for one in self.matched), strict=True)
        return list({row: at for at, row in enumerate(rows)}.values())

    def figures(self) -> dict[str, Any]:
        """For the run's row, so with no record values."""
        counts = {"added": self.added, "updated": self.updated, "deleted": self.deleted}
        fields = {one.name: self._shares(one) for one in self.columns}
        return {"whole": self.is_whole, **counts, "fields": fields}

    def _shares(self, column: Column) -> dict[str, float]:
        values, records = Counter(column.after), len(column.after) or 1
        shares = {
            "blank": values.pop(None, 0) / records,
            "invalid": values.pop(INVALID, 0) / records,
            "commonest": max(values.values(), default=0) / records,
            "changed": min(len(column.replaced) * self.step / (self.size or 1), 1),
        }
        return {name: round(share, 4) for name, share in shares.items()}


@dataclass(frozen=True)
class Delivery:
    """Tonight's input. `absent` has the size of each stored source that it lacks.

    `twins` counts the records of a new source that equal those of an absent one, ids and all.
    `is_one_table` says that a column names the sources, and no input does.
    """

    feeds: Sequence[Feed]
    absent: Mapping[str, int]
    twins: Mapping[tuple[str, str], int]
    is_one_table: bool
    history: History


@dataclass(frozen=True)
class Result:
    """The store as tonight would leave it, and in `before` the figures of the last run.

    `moved_keys` were merged, split or retired. `added` and `deleted` records and stewards' new
    `decisions` account for some of that. `agreement` is from `agreement_in`.
    """

    before: Mapping[str, Any]
    records: int
    moved_keys: int
    added: int
    deleted: int
    decisions: int
    largest_cluster: int
    agreement: dict[str, dict[str, Any]]


def agreement_in(keys: Sequence[str], values: Sequence[Value]) -> dict[str, Any]:
    """The share of equal values among the pairs of a cluster, and how many clusters had a pair."""
    held = Counter((key, value) for key, value in zip(keys, values, strict=True) if value)
    sizes = Counter(key for key, _ in held.elements())
    equal, pairs = (sum(n * (n - 1) for n in counts.values()) for counts in (held, sizes))
    return {"share": round(equal / (pairs or 1), 4), "clusters": sum(n > 1 for n in sizes.values())}


def _amounts(values: Sequence[Value]) -> pd.Series:
    """Numbers as exports write them: with a currency, thousands marks or a decimal comma."""
    texts = pd.Series(values, dtype=object)
    bare = texts.str.replace(_NO_PART_OF_A_NUMBER, "", regex=True).str.replace(",", ".")
    return pd.to_numeric(texts, errors="coerce").fillna(pd.to_numeric(bare, errors="coerce"))
