"""A field as the kernels see it: its type and options, and the states of its values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import IntFlag
from typing import Any

from matching.columns import value_column
from matching.fields.locales import Locales
from matching.fields.standardizers import FIELD_TYPES, ORDERING_TYPES, FieldType

MEASURED_TYPES = ("date", "integer", "decimal")


class State(IntFlag):
    """What a record's field holds. The last three say which conventions can read it."""

    VALID = 0
    BLANK = 1
    INVALID = 2
    FIRST_ONLY = 4
    SECOND_ONLY = 8
    AMBIGUOUS = 16


@dataclass(frozen=True)
class Validity:
    pattern: str | None = None
    least: str | None = None
    most: str | None = None
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Field:
    """`second_convention` is true for day-first dates and decimal commas; None if not declared."""

    name: str
    type: str
    parts: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    synonyms: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    validity: Validity | None = None
    split: str | None = None
    region: str | None = None
    second_convention: bool | None = None
    region_from: str | None = None
    past: bool = False
    transliterate: bool = False
    umlauts: bool = False
    locales: Locales = ()
    max_names: int | None = None
    # Standard values that more names than that hold. They count as blank.
    shared: frozenset[str] = frozenset()

    @property
    def kind(self) -> FieldType:
        return FIELD_TYPES.get(self.type) or ORDERING_TYPES[self.type]

    def ordered(self, value: str) -> Any:
        """A standard value in a form that compares as its type does."""
        return Decimal(value) if self.type in ("integer", "decimal") else value

    @property
    def columns(self) -> list[str]:
        return [value_column(self.name, part) for part in (None, *self.parts)]
