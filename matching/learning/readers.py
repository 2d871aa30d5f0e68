"""How each column is best read: its field type and that type's options."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import phonenumbers
import pyarrow as pa

from matching.columns import state_column, value_column
from matching.fields.standardizers import FIELD_TYPES
from matching.fields.values import Field, State, prepare_field
from matching.learning.columns import ROWS_TO_JUDGE, Column
from matching.learning.sample import Sample

_PARTS = {
    "full_name": ("given", "middle", "family"),
    "street": ("number", "name", "unit"),
    "company": ("name",),
}


@dataclass(frozen=True)
class Reading:
    """A column as a field of the policy, with its standard values and their parts."""

    column: Column
    spec: Field
    values: dict[str, pa.Array]

    def filled(self, part: str | None = None) -> int:
        values = self.values[value_column(self.spec.name, part)]
        return len(values) - values.null_count


def read_column(column: Column, name: str, sample: Sample) -> Reading:
    raw = sample.table[column.name]
    texts = pa.array(raw, pa.string(), from_pandas=True)
    kind = column.kind if column.kind in FIELD_TYPES else "text"
    spec, day_first = Field(name, kind, _PARTS.get(kind, ())), None
    if kind == "date":
        spec, day_first = _date(spec, column, texts, sample)
    if kind == "phone":
        spec = replace(spec, region=_region(raw.dropna().head(ROWS_TO_JUDGE)))
    values = prepare_field(spec, texts, day_first)
    if ignore := _placeholders(column, raw, values[value_column(name)], sample.uniform):
        spec = replace(spec, ignore=ignore)
        values = prepare_field(spec, texts, day_first)
    return Reading(column, spec, values)


def _date(
    spec: Field, column: Column, texts: pa.Array, sample: Sample
) -> tuple[Field, np.ndarray | None]:
    """The field, and the rows that put the day first if the sources differ in that."""
    states = prepare_field(spec, texts)[state_column(spec.name)].to_numpy()
    votes = (states == State.SECOND_ONLY) * 1 - (states == State.FIRST_ONLY)
    by_source = pd.Series(votes).groupby(sample.sources).transform("sum").to_numpy()
    if by_source.min() < 0 < by_source.max():
        return spec, by_source > 0
    filled = sample.table[column.name][states != State.BLANK].head(ROWS_TO_JUDGE)
    shapes = filled.str.replace(r"\d", "9", regex=True).value_counts(normalize=True)
    mistyped = np.count_nonzero(states & State.INVALID) > 0.005 * len(states)
    if mistyped and shapes.iloc[0] > 0.9 and not column.declared:
        # A mistyped date does not parse, but its digits are still evidence.
        return replace(spec, type="identifier"), None
    if votes.any() or (states == State.AMBIGUOUS).any():
        return replace(spec, second_convention=bool(votes.sum() > 0)), None
    return spec, None


def _region(numbers: pd.Series) -> str | None:
    """The country, where some numbers carry its code and others do not."""
    digits = numbers.str.replace(r"[^\d+]", "", regex=True).str.extract(r"^(?:\+|00)(\d{3})")[0]
    if not 0.02 < digits.notna().mean() < 0.98:
        return None
    regions = phonenumbers.COUNTRY_CODE_TO_REGION_CODE
    codes = pd.Series(
        next((int(start[:size]) for size in (1, 2, 3) if int(start[:size]) in regions), 0)
        for start in digits.dropna()
    )
    code = codes.mode()[0]
    # The standardizer knows North America's code without being told.
    if code <= 1 or (codes == code).mean() < 0.8:
        return None
    return regions[code][0] if regions[code][0] in phonenumbers.SUPPORTED_REGIONS else None


def _placeholders(column: Column, raw: pd.Series, values: pa.Array, rows: int) -> tuple[str, ...]:
    """Values far commoner than any real one, in a column whose values should be rare."""
    if column.kind not in ("identifier", "phone", "email", "date"):
        return ()
    standard = values[:rows].to_pandas()
    counts = standard.value_counts()
    if len(counts) < 50 or counts.iloc[10] > 0.002 * rows + 3 or standard.str.len().mean() < 6:
        return ()
    common = counts.index[counts >= max(10, 8 * counts.iloc[10])]
    return tuple(sorted(raw.head(rows)[(standard == value).to_numpy()].min() for value in common))
