"""From the text that a field reads to its standard value, its parts and its state."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR, state_column, value_column
from matching.errors import MatchlakeError
from matching.fields.patterns import full_matcher
from matching.fields.scripts import spell_out
from matching.fields.spec import Field, State, Validity
from matching.fields.standardizers import ORIGINAL
from matching.fields.standardizing import Standardized, are_placeholders, standardize, this_year
from matching.fields.text import (
    as_mask,
    distinct_by_row,
    distinct_values,
    empty_to_null,
    map_values,
    null_where,
)

__all__ = ["Field", "State", "Validity"]

LONGEST_VALUE = 1000
MOST_VALUES = 100
_REMEMBERED_VALUES = 4096


def prepare_field(
    spec: Field, raw: pa.Array, second: np.ndarray | None = None, regions: pa.Array | None = None
) -> dict[str, pa.Array]:
    """The field's value, part and state columns.

    `second` marks rows of the second convention. `regions` holds each row's standard country.
    """
    if regions is not None and regions.null_count < len(regions):
        return _prepare_by_region(spec, raw, regions)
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
    if not any(texts):  # Spares most policies' checks the loading of the locales.
        return [None] * len(texts)
    return list(_standardized_once(spec, texts).values.to_pylist())


def bag_of_words(members: list[pa.Array]) -> pa.Array:
    """A composite field: its members' words, in alphabetical order."""
    joined = pc.binary_join_element_wise(*(member.fill_null("") for member in members), " ")
    return _shorten(map_values(joined, lambda text: " ".join(sorted(text.split())) or None))


@lru_cache(maxsize=256)
def _standardized_once(spec: Field, texts: tuple[str, ...]) -> Standardized:
    """For a policy's own texts, which every batch needs again."""
    return standardize(spec, pa.array(texts, pa.string()), bool(spec.second_convention))


def _prepare_by_region(spec: Field, raw: pa.Array, regions: pa.Array) -> dict[str, pa.Array]:
    encoded = pc.ascii_upper(regions).fill_null(spec.region or "").dictionary_encode()
    if len(encoded.dictionary) == 1:
        return prepare_field(replace(spec, region=encoded.dictionary[0].as_py()), raw)
    codes = encoded.indices.to_numpy()
    found = [
        prepare_field(replace(spec, region=region), raw.filter(codes == code))
        for code, region in enumerate(encoded.dictionary.to_pylist())
    ]
    places = np.argsort(np.argsort(codes, kind="stable"))
    return {name: pa.concat_arrays([one[name] for one in found]).take(places) for name in found[0]}


def _prepare_texts(spec: Field, raw: pa.Array, second: bool) -> dict[str, pa.Array]:
    if len(raw) == 1:
        return _prepare_one(spec, raw[0].as_py() or "", second, this_year()).copy()
    return _prepare_many(spec, raw.fill_null("") if raw.null_count else raw, second)


@lru_cache(maxsize=_REMEMBERED_VALUES)
def _prepare_one(spec: Field, text: str, second: bool, _year: int) -> dict[str, pa.Array]:
    """Lookups bring the same names, towns and blanks again and again. `past` goes by the year."""
    return _prepare_many(spec, pa.array([text], pa.string()), second)


def _prepare_many(spec: Field, raw: pa.Array, second: bool) -> dict[str, pa.Array]:
    texts, spread = distinct_values(raw)
    columns = _prepare_distinct(spec, texts, second)
    if spec.umlauts:
        columns |= _with_umlauts_spelled_out(spec, texts, columns)
    return {name: spread(column) for name, column in columns.items()}


def _prepare_distinct(spec: Field, texts: pa.Array, second: bool) -> dict[str, pa.Array]:
    found = standardize(spec, texts, second)
    blank = are_placeholders(spec, found) | _are_ignored(spec, found)
    states = found.states.copy()
    if spec.synonyms:
        found = standardize(spec, _leading_synonyms(spec, texts, found.values), second)
    invalid = _invalid(spec, texts, found.values)
    unusable = blank | invalid
    if np.count_nonzero(unusable):
        states[invalid] |= State.INVALID.value
        states[blank] = State.BLANK.value

    values = {value_column(spec.name): found.values}
    for part in spec.parts:
        of_part = _original(texts) if part == ORIGINAL else found.part(part)
        values[value_column(spec.name, part)] = empty_to_null(of_part)
    columns = {name: _shorten(null_where(column, unusable)) for name, column in values.items()}
    return columns | {state_column(spec.name): pa.array(states)}


def _with_umlauts_spelled_out(
    spec: Field, texts: pa.Array, columns: dict[str, pa.Array]
) -> dict[str, pa.Array]:
    """Müller gets two values, muller and mueller. A text with no umlaut keeps its one."""
    spelled = spell_out(texts, spec.locales)
    changed = pc.not_equal(spelled, texts)
    if not changed.true_count:
        return {}
    others = _prepare_distinct(spec, spelled.filter(changed), False)
    both = {}
    for name in spec.columns:
        plain, other = columns[name].filter(changed), others[name]
        joined = pc.binary_join_element_wise(plain, other, VALUE_SEPARATOR)
        chosen = pc.if_else(pc.not_equal(plain, other).fill_null(False), joined, plain)
        both[name] = pc.replace_with_mask(columns[name], changed, chosen)
    return both


def _are_ignored(spec: Field, found: Standardized) -> np.ndarray:
    if not spec.ignore:
        return np.zeros(len(found.values), bool)
    ignored = _standardized_once(spec, spec.ignore)
    as_written = as_mask(pc.is_in(found.folded, ignored.folded))
    return as_written | as_mask(pc.is_in(found.values, ignored.values.drop_null()))


def _leading_synonyms(spec: Field, texts: pa.Array, values: pa.Array) -> pa.Array:
    """The texts, with the leading text of its synonyms in place of each that has some."""
    variants = tuple(variant for group in spec.synonyms.values() for variant in group)
    leaders = [leader for leader, group in spec.synonyms.items() for _ in group]
    known = pa.array(standard_values(spec, variants), pa.string())
    leading = pa.array(leaders, pa.string()).take(pc.index_in(values, known, skip_nulls=True))
    return pc.coalesce(leading, texts)


def _invalid(spec: Field, texts: pa.Array, values: pa.Array) -> np.ndarray:
    if spec.validity is None:
        return as_mask(values.is_null()) if values.null_count else np.zeros(len(values), bool)
    is_valid = _validator(spec, spec.validity)
    invalid = np.array([value is None or not is_valid(value) for value in values.to_pylist()], bool)
    if spec.validity.pattern:
        matches = full_matcher(spec.validity.pattern)
        invalid |= ~as_mask(pc.or_(matches(values), matches(pc.utf8_trim_whitespace(texts))))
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


def _original(texts: pa.Array) -> pa.Array:
    return map_values(texts, lambda text: " ".join(unicodedata.normalize("NFC", text).split()))


def _shorten(values: pa.Array) -> pa.Array:
    """Bounds the cost of a comparison. The digest keeps different long values different."""
    if values.get_total_buffer_size() <= LONGEST_VALUE:
        return values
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
    has_value = as_mask(columns[value_column(spec.name)].is_valid())
    states[has_value] &= ~np.int8(State.INVALID)
    states[~has_value & (states & State.INVALID == 0)] = State.BLANK
    return columns | {state_column(spec.name): pa.array(states)}


def _join_by_row(values: pa.Array, rows: np.ndarray, count: int) -> pa.Array:
    lists = distinct_by_row(rows, values, count)
    return empty_to_null(pc.binary_join(lists, VALUE_SEPARATOR))
