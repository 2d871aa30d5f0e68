"""What a source holds, field by field, and what in that may spoil matching. No Spark."""

from dataclasses import asdict, dataclass
from typing import Any

_MOSTLY = 0.5
_TOO_UNIQUE = 0.98
# Fewer values than this say nothing about how they are spread.
_ENOUGH_VALUES = 50
# A placeholder stands this far above the next value, and is at least this share of all.
_PLACEHOLDER_LEAD = 10
_PLACEHOLDER_SHARE = 0.005


@dataclass(frozen=True)
class FieldWarning:
    """The message says what to do, and holds no record value."""

    field: str
    kind: str
    message: str


@dataclass(frozen=True)
class FieldProfile:
    """`values` are the valid ones. `new` values are those that the last run did not have."""

    field: str
    column: str
    type: str
    records: int = 0
    values: int = 0
    invalid: int = 0
    new: int = 0
    unique: int = 0
    new_unique: int = 0
    commonest: tuple[tuple[str, int], ...] = ()

    @property
    def completeness(self) -> float:
        """The share of records in which the field is not blank."""
        return share(self.values + self.invalid, self.records)

    @property
    def validity(self) -> float:
        """The share of those that are valid."""
        return share(self.values, self.values + self.invalid)

    @property
    def warnings(self) -> list[FieldWarning]:
        found = (self._emptiness(), self._invalidity(), self._spread())
        return [FieldWarning(self.field, *warning) for warning in found if warning]

    def _emptiness(self) -> tuple[str, str] | None:
        if self.records and not self.completeness:
            return "empty", "Empty everywhere. Check which column it reads, or drop it."
        if self.records and self.completeness < _MOSTLY:
            return "mostly_empty", (
                f"Empty in {1 - self.completeness:.0%} of records. Do not require it or make it "
                "the only window; give it a rule of its own, or set `one_blank`."
            )
        return None

    def _invalidity(self) -> tuple[str, str] | None:
        remedy = f"Check that its type is {self.type}, and any `valid` rule."
        if self.invalid and not self.values:
            return "invalid", f"Every value is invalid, and so blank for matching. {remedy}"
        if self.invalid and self.validity < _MOSTLY:
            return "mostly_invalid", f"{1 - self.validity:.0%} of its values are invalid. {remedy}"
        return None

    def _spread(self) -> tuple[str, str] | None:
        if self.values < _ENOUGH_VALUES:
            return None
        if self.unique >= _TOO_UNIQUE * self.values:
            return "unique", (
                "Hardly any value occurs twice, so it will hold matches back. Do not require it "
                "or weigh it heavily in a percent rule."
            )
        top, runner_up = ([count for _, count in self.commonest] + [0, 0])[:2]
        if top >= max(_PLACEHOLDER_LEAD * runner_up, _PLACEHOLDER_SHARE * self.values):
            return "placeholder", (
                f"Its commonest value fills {top:,} records, far more than any other. If that is "
                "a placeholder, list it under `ignore`; if not, it tells few records apart."
            )
        return None


@dataclass(frozen=True)
class Profile:
    """The figures of a source and of each of its fields."""

    fields: tuple[FieldProfile, ...]

    @property
    def records(self) -> int:
        return max((field.records for field in self.fields), default=0)

    @property
    def totals(self) -> dict[str, int]:
        """Values, and the new, unique and new unique ones, over all fields."""
        names = ("values", "new", "unique", "new_unique")
        return {name: sum(getattr(field, name) for field in self.fields) for name in names}

    @property
    def warnings(self) -> list[FieldWarning]:
        return [warning for field in self.fields for warning in field.warnings]

    def as_dict(self) -> dict[str, Any]:
        """As `matchlake profile --json` prints it."""
        return {
            "records": self.records,
            **_with_percentages(self.totals),
            "fields": [_field_dict(field) for field in self.fields],
            "warnings": [asdict(warning) for warning in self.warnings],
        }


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def percent_of(part: float, whole: float = 1) -> str:
    """Never 0% of something, nor 100% of less than all."""
    percent = 100 * share(part, whole)
    shown = min(max(percent, 0.1), 99.9) if 0 < percent < 100 else percent
    return f"{round(shown, 1):g}%"


def _with_percentages(counts: dict[str, Any]) -> dict[str, Any]:
    return counts | {
        f"{name}_percent": round(100 * share(counts[name], counts["values"]), 2)
        for name in ("new", "unique", "new_unique")
    }


def _field_dict(field: FieldProfile) -> dict[str, Any]:
    return _with_percentages(asdict(field)) | {
        "completeness_percent": round(100 * field.completeness, 2),
        "validity_percent": round(100 * field.validity, 2),
        "commonest": [{"value": value, "count": count} for value, count in field.commonest],
    }
