"""From the text that a field reads to its standard value, its parts and its state."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import IntFlag
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR, state_column, value_column
from matching.errors import MatchlakeError
from matching.fields import addresses
from matching.fields.patterns import full_matcher
from matching.fields.standardizers import FIELD_TYPES, ORDERING_TYPES, ORIGINAL, FieldType
from matching.fields.text import distinct_by_row, empty_to_null, fold, map_values, null_where
from matching.fields.text import replace as replace_pattern

LONGEST_VALUE = 1000
MOST_VALUES = 100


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
    synonyms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    validity: Validity | None = None
    split: str | None = None
    region: str | None = None
    second_convention: bool | None = None

    @property
    def kind(self) -> FieldType:
        return FIELD_TYPES.get(self.type) or ORDERING_TYPES[self.type]

    def ordered(self, value: str) -> Any:
        """A standard value in a form that compares as its type does."""
        return Decimal(value) if self.type in ("integer", "decimal") else value

    @property
    def columns(self) -> list[str]:
        return [value_column(self.name, part) for part in (None, *self.parts)]


def prepare_field(
    spec: Field, raw: pa.Array, second: np.ndarray | None = None
) -> dict[str, pa.Array]:
    """The field's value, part and state columns. `second` marks rows of the second convention."""
    if spec.split and not pa.types.is_list(raw.type):
        raw = pc.split_pattern(raw, spec.split)
    if pa.types.is_list(raw.type):
        return _prepare_lists(spec, raw, second)
    columns = _prepare_texts(spec, raw, bool(spec.second_convention))
    if second is None or not second.any():
        return columns
    others = _prepare_texts(spec, raw, True)
    return {name: pc.if_else(second, others[name], values) for name, values in columns.items()}


def standard_values(spec: Field, texts: tuple[str, ...]) -> list[str | None]:
    """Texts from a policy, standardized as the field's own values are."""
    folded = pc.utf8_trim_whitespace(fold(pa.array(texts, pa.string())))
    return list(_standardize(spec, folded, bool(spec.second_convention))[0].to_pylist())


def bag_of_words(members: list[pa.Array]) -> pa.Array:
    """A composite field: its members' words, in alphabetical order."""
    joined = pc.binary_join_element_wise(*(member.fill_null("") for member in members), " ")
    return _shorten(map_values(joined, lambda text: " ".join(sorted(text.split())) or None))


def _prepare_texts(spec: Field, raw: pa.Array, second: bool) -> dict[str, pa.Array]:
    encoded = raw.fill_null("").dictionary_encode()
    texts = encoded.dictionary
    folded = pc.utf8_trim_whitespace(fold(texts))
    values, states = _standardize(spec, folded, second)
    blank = _placeholders(spec, folded, values)
    values = _with_synonyms(spec, values)
    invalid = ~blank & _invalid(spec, texts, values)
    states = np.where(blank, State.BLANK, states | invalid * State.INVALID).astype(np.int8)
    values = null_where(values, blank | invalid)

    columns = {value_column(spec.name): _shorten(values)}
    for part in spec.parts:
        found = _original(texts, values) if part == ORIGINAL else spec.kind.parts[part](values)
        columns[value_column(spec.name, part)] = _shorten(empty_to_null(found))
    columns[state_column(spec.name)] = pa.array(states)
    return {name: column.take(encoded.indices) for name, column in columns.items()}


def _standardize(spec: Field, folded: pa.Array, second: bool) -> tuple[pa.Array, np.ndarray]:
    states = np.zeros(len(folded), np.int8)
    folded = replace_pattern(folded, r"[\x00-\x1f]+", " ")
    if spec.region:
        return addresses.regional_phone(folded, spec.region), states
    if spec.kind.standardize:
        return empty_to_null(spec.kind.standardize(folded)), states
    assert spec.kind.read
    known = spec.kind.shortcut(folded) if spec.kind.shortcut else pa.nulls(len(folded), pa.string())
    both = [spec.kind.read(text) for text in folded.filter(known.is_null()).to_pylist()]
    sides = (pa.array([pair[side] for pair in both], pa.string()) for side in (0, 1))
    first, other = (pc.replace_with_mask(known, known.is_null(), side) for side in sides)
    if spec.second_convention is not None:
        return other if second else first, states
    states[_mask(pc.and_(first.is_valid(), other.is_null()))] = State.FIRST_ONLY
    states[_mask(pc.and_(first.is_null(), other.is_valid()))] = State.SECOND_ONLY
    states[_mask(pc.not_equal(first, other))] = State.AMBIGUOUS
    return pc.coalesce(other, first) if second else pc.coalesce(first, other), states


def _placeholders(spec: Field, folded: pa.Array, values: pa.Array) -> np.ndarray:
    blank = _mask(pc.match_substring_regex(folded, f"^(?:{spec.kind.placeholders})$"))
    if spec.ignore:
        as_written = pc.utf8_trim_whitespace(fold(pa.array(spec.ignore, pa.string())))
        standard = pa.array(standard_values(spec, spec.ignore), pa.string()).drop_null()
        blank = blank | _mask(pc.is_in(folded, as_written)) | _mask(pc.is_in(values, standard))
    return blank


def _with_synonyms(spec: Field, values: pa.Array) -> pa.Array:
    if not spec.synonyms:
        return values
    variants = tuple(variant for group in spec.synonyms.values() for variant in group)
    leaders = tuple(leader for leader, group in spec.synonyms.items() for _ in group)
    known = pa.array(standard_values(spec, variants), pa.string())
    leading = pa.array(standard_values(spec, leaders), pa.string())
    return pc.coalesce(leading.take(pc.index_in(values, known, skip_nulls=True)), values)


def _invalid(spec: Field, texts: pa.Array, values: pa.Array) -> np.ndarray:
    if spec.validity is None:
        return _mask(values.is_null())
    is_valid = _validator(spec, spec.validity)
    invalid = np.array([value is None or not is_valid(value) for value in values.to_pylist()], bool)
    if spec.validity.pattern:
        matches = full_matcher(spec.validity.pattern)
        invalid |= ~_mask(pc.or_(matches(values), matches(pc.utf8_trim_whitespace(texts))))
    return invalid


def _validator(spec: Field, validity: Validity) -> Callable[[str], bool]:
    allowed = set(standard_values(spec, validity.values))
    least, most = standard_values(spec, (validity.least or "", validity.most or ""))

    def is_valid(value: str) -> bool:
        return (
            (not allowed or value in allowed)
            and (not least or spec.ordered(value) >= spec.ordered(least))
            and (not most or spec.ordered(value) <= spec.ordered(most))
        )

    return is_valid


def _original(texts: pa.Array, values: pa.Array) -> pa.Array:
    tidy = map_values(texts, lambda text: " ".join(unicodedata.normalize("NFC", text).split()))
    return null_where(tidy, values.is_null())


def _shorten(values: pa.Array) -> pa.Array:
    """Bounds the cost of a comparison. The digest keeps different long values different."""
    long = pc.fill_null(pc.greater(pc.binary_length(values), LONGEST_VALUE), False)
    if not long.true_count:
        return values

    def short(text: str) -> str:
        if len(text) <= LONGEST_VALUE:
            return text
        return text[: LONGEST_VALUE - 16] + blake2b(text.encode(), digest_size=8).hexdigest()

    return pc.replace_with_mask(values, long, map_values(values.filter(long), short))


def _prepare_lists(spec: Field, raw: pa.Array, second: np.ndarray | None) -> dict[str, pa.Array]:
    lengths = pc.list_value_length(raw).fill_null(0).to_numpy()
    if lengths.max(initial=0) > MOST_VALUES:
        raise MatchlakeError(
            f'Field "{spec.name}" holds {lengths.max():,} values in one record; the limit is '
            f"{MOST_VALUES}. Keep fewer with `from: slice(...)`, or compare it as one text."
        )
    rows = np.repeat(np.arange(len(raw)), lengths)
    single = replace(spec, split=None)
    flat = prepare_field(single, raw.flatten(), None if second is None else second[rows])
    columns = {name: _join_by_row(flat[name], rows, len(raw)) for name in spec.columns}
    states = np.zeros(len(raw), np.int8)
    np.bitwise_or.at(states, rows, flat[state_column(spec.name)].to_numpy() & ~np.int8(State.BLANK))
    has_value = _mask(columns[value_column(spec.name)].is_valid())
    states[has_value] &= ~np.int8(State.INVALID)
    states[~has_value & (states & State.INVALID == 0)] = State.BLANK
    return columns | {state_column(spec.name): pa.array(states)}


def _join_by_row(values: pa.Array, rows: np.ndarray, count: int) -> pa.Array:
    lists = distinct_by_row(rows, values, count)
    return empty_to_null(pc.binary_join(lists, VALUE_SEPARATOR))


def _mask(condition: pa.Array) -> np.ndarray:
    return condition.fill_null(False).to_numpy(zero_copy_only=False)
