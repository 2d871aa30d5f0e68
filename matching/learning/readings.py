"""How each column is best read: its field type and that type's options."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import phonenumbers
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR, state_column, value_column
from matching.fields.dates_and_numbers import read_date
from matching.fields.joins import read_join
from matching.fields.placeholders import DEFAULT_DATES
from matching.fields.spec import Field, State
from matching.fields.standardizers import FIELD_TYPES
from matching.fields.values import prepare_field, without_stock_names
from matching.learning.column_kinds import Column
from matching.learning.column_values import ROWS_TO_JUDGE, listed
from matching.learning.columns import field_names
from matching.learning.sample import Sample

_PARTS = {
    "given_name": ("name", "generation", "gender"),
    "surname": ("name", "generation"),
    "full_name": ("given", "middle", "family", "generation", "gender"),
    "name": ("given", "middle", "family", "generation", "gender", "organisation"),
    "street": ("number", "name", "unit"),
    "address": ("number", "street", "unit", "postal_code", "city"),
    "company": ("name", "numbers"),
}
_NAME_PARTS = ("given_name", "surname")
# Dates are compared by their digits if so many fail to parse, though nearly all have one shape.
_MISTYPED_DATES, _ONE_SHAPE = 0.005, 0.9
# A country is assumed if at least this share of the numbers lack a code and as many have one,
# and if that many of the codes are its own.
_MIXED_PHONES, _ONE_COUNTRY = 0.02, 0.8
# A placeholder is so many times as common as the value of this rank, which is taken to be real.
_PLACEHOLDER_FACTOR, _REAL_RANK = 8, 10
# Only long values that are mostly rare can be judged so.
_MIN_RARE_LENGTH, _MAX_RARE_SHARE = 6, 0.002


@dataclass(frozen=True, eq=False)
class Reading:
    """A column as a field of the policy, with its standard values and their parts."""

    column: Column
    spec: Field
    values: dict[str, pa.Array]
    is_list: bool
    country: "Reading | None" = None  # whose values say where a phone number is
    members: Sequence["Reading"] = ()  # of a composite

    @property
    def column_names(self) -> list[str]:
        own = [one.name for one in self.column.members or [self.column]]
        return [name for one in self.members for name in one.column_names] or own

    def filled(self, part: str | None = None) -> int:
        values = self.values[value_column(self.spec.name, part)]
        return len(values) - values.null_count


def read_columns(columns: Sequence[Column], sample: Sample) -> list[Reading]:
    headers = [str(one.meaning) if one.members else one.name for one in columns]
    names = dict(zip(columns, field_names(headers), strict=True))
    countries = {one: _read(one, names[one], sample) for one in columns if one.kind == "country"}
    country = next(
        (one for one in countries.values() if not one.is_list and one.column.meaning), None
    )
    readings = [countries.get(one) or _read(one, names[one], sample, country) for one in columns]
    # As a run does it, by the first fields of those types.
    texts = {
        one.spec.name: _texts(one.column, sample)
        for one in readings
        if one.spec.type in _NAME_PARTS
    }
    values = {name: own for one in readings for name, own in one.values.items()}
    values |= without_stock_names((one.spec for one in readings), texts, values)
    for one in readings:
        one.values.update({name: values[name] for name in one.values})
    return readings


def _texts(column: Column, sample: Sample) -> pa.Array:
    join = read_join(column.expression)
    return join.run(sample.array) if join else sample.array(column.name)


def _read(column: Column, name: str, sample: Sample, country: Reading | None = None) -> Reading:
    texts = _texts(column, sample)
    raw = texts.to_pandas() if column.members else sample.table[column.name]
    kind = column.kind if column.kind in FIELD_TYPES else "text"
    spec, by_row, regions = Field(name, kind, _PARTS.get(kind, ())), None, None
    spec = replace(spec, past=kind == "date" and column.meaning == "birth_date")
    country = country if kind == "phone" else None
    if spec.kind.read:
        spec, by_row = _with_convention(spec, column, texts, sample)
    if country:
        spec = replace(spec, region_from=country.spec.name)
        regions = country.values[value_column(country.spec.name)]
    elif kind == "phone":
        spec = replace(spec, region=_region(raw.dropna().head(ROWS_TO_JUDGE)))
    values = prepare_field(spec, texts, by_row, regions)
    standard = values[value_column(name)]
    ignore = (
        *_placeholders(column, raw, standard, sample.uniform),
        *_listed_placeholders(spec, column, standard, sample),
    )
    if ignore := tuple(dict.fromkeys(ignore)):
        spec = replace(spec, ignore=ignore)
        values = prepare_field(spec, texts, by_row, regions)
    return Reading(column, spec, values, pa.types.is_list(texts.type), country)


def _listed_placeholders(
    spec: Field, column: Column, standard: pa.Array, sample: Sample
) -> list[str]:
    """Known placeholders that the field's type does not blank: John Doe, and default dates."""
    if column.meaning == "birth_date" and spec.type != "date":
        texts = sample.table[column.name].dropna().unique()
        return sorted(one for one in texts if read_date(one.strip())[0] in DEFAULT_DATES)
    names = listed("sample_names") if column.meaning in ("name", "surname") else {}
    own = {name: name.split()[-1] if spec.type == "surname" else name for name in names}
    return [name.title() for name in own if pc.equal(standard, own[name]).true_count > 1]


def _with_convention(
    spec: Field, column: Column, texts: pa.Array, sample: Sample
) -> tuple[Field, np.ndarray | None]:
    """Settles day first, or the decimal comma. Where sources differ, gives the rows that use it."""
    states = prepare_field(spec, texts)[state_column(spec.name)].to_numpy()
    votes = (states == State.SECOND_ONLY) * 1 - (states == State.FIRST_ONLY)
    by_source = pd.Series(votes).groupby(sample.sources).transform("sum").to_numpy()
    if by_source.min() < 0 < by_source.max():
        return spec, by_source > 0
    if spec.type == "date" and not (
        column.declared or column.members or column.name in sample.lists
    ):
        filled = texts.filter(states != State.BLANK)[:ROWS_TO_JUDGE].to_pandas()
        shapes = filled.str.replace(r"\d", "9", regex=True).value_counts(normalize=True)
        if np.mean(states & State.INVALID > 0) > _MISTYPED_DATES and shapes.iloc[0] > _ONE_SHAPE:
            return replace(spec, type="identifier", past=False), None
    if votes.any() or (states == State.AMBIGUOUS).any():
        return replace(spec, second_convention=bool(votes.sum() > 0)), None
    return spec, None


def _region(numbers: pd.Series) -> str | None:
    """The country, where some numbers carry its code and others do not."""
    digits = numbers.str.replace(r"[^\d+]", "", regex=True).str.extract(r"^(?:\+|00)(\d{3})")[0]
    if not _MIXED_PHONES < digits.notna().mean() < 1 - _MIXED_PHONES:
        return None
    regions = phonenumbers.COUNTRY_CODE_TO_REGION_CODE
    codes = pd.Series(
        next((int(start[:size]) for size in (1, 2, 3) if int(start[:size]) in regions), 0)
        for start in digits.dropna()
    )
    code = codes.mode()[0]
    # The standardizer knows North America's code without being told.
    if code <= 1 or (codes == code).mean() < _ONE_COUNTRY:
        return None
    return regions[code][0] if regions[code][0] in phonenumbers.SUPPORTED_REGIONS else None


def _placeholders(column: Column, raw: pd.Series, values: pa.Array, rows: int) -> tuple[str, ...]:
    """Values far commoner than any real one, in a column whose values should be rare."""
    if column.kind not in ("identifier", "tax_id", "account", "phone", "email", "date"):
        return ()
    standard = values[:rows].to_pandas()
    counts = standard.value_counts()
    if len(counts) <= _REAL_RANK or standard.str.len().mean() < _MIN_RARE_LENGTH:
        return ()
    real = counts.iloc[_REAL_RANK]
    if real > _MAX_RARE_SHARE * rows + _PLACEHOLDER_FACTOR:
        return ()
    common = [
        one
        for one in counts.index[counts > _PLACEHOLDER_FACTOR * real]
        if VALUE_SEPARATOR not in one
    ]
    return tuple(
        sorted(
            raw.head(rows)[(standard == value).to_numpy()].min().partition(VALUE_SEPARATOR)[0]
            for value in common
        )
    )
