"""From the text that a field reads to its standard value, its parts and its state."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR, state_column, value_column
from matching.errors import MatchlakeError
from matching.fields.cells import with_birth_name
from matching.fields.patterns import full_matcher
from matching.fields.scripts import spell_out
from matching.fields.spec import Field, State, Validity
from matching.fields.standardizers import ORIGINAL
from matching.fields.standardizing import Standardized, are_placeholders, standardize, this_year
from matching.fields.stock_names import newborn_marks, stock_name, stock_start
from matching.fields.text import (
    as_mask,
    distinct_by_row,
    distinct_values,
    empty_to_null,
    fold,
    map_values,
    matches,
    null_where,
    words,
)

MAX_VALUE_LENGTH = 1000
MAX_VALUES = 100
_REMEMBERED_VALUES = 4096
_WITH_BIRTH_NAMES = ("surname", "full_name", "name")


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


def without_stock_names(
    fields: Iterable[Field], raw: Mapping[str, pa.Array], columns: Mapping[str, pa.Array]
) -> dict[str, pa.Array]:
    """The columns that change where the first given name and surname are a stock name together.

    The surname's `ignore` may list whole names too.
    """
    first_of = {spec.type: spec for spec in reversed(list(fields))}
    pair = [first_of[kind] for kind in ("given_name", "surname") if kind in first_of]
    if len(pair) < 2 or any(pa.types.is_list(raw[spec.name].type) for spec in pair):
        return {}
    locales, ignored = (
        pair[1].locales,
        standard_values(replace(pair[1], type="text"), pair[1].ignore),
    )
    whole_names = [name for name in ignored if name and " " in name]
    starts = [stock_start(locales), *(f"^{name.split()[0]}(?: |$)" for name in whole_names)]
    # Unknown is blank already, and so is read as it was written.
    given, family = (pc.coalesce(columns[value_column(spec.name)], raw[spec.name]) for spec in pair)
    distinct, spread = distinct_values(given)
    stock = as_mask(spread(pa.array(matches(words(fold(distinct)), "|".join(starts))))).copy()
    if not stock.any():
        return {}
    names = words(fold(pc.binary_join_element_wise(given.filter(stock), family.filter(stock), " ")))
    stock[stock] = matches(
        names, "|".join([stock_name(locales), *(f"^{name}$" for name in whole_names)])
    )
    kept = value_column(pair[0].name, "generation")
    changed = {
        name: null_where(columns[name], stock)
        for spec in pair
        for name in spec.columns
        if name != kept
    }
    blank = pa.scalar(State.BLANK.value, pa.int8())
    states = (state_column(spec.name) for spec in pair)
    return changed | {name: pc.if_else(stock, blank, columns[name]) for name in states}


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
    if spec.type in _WITH_BIRTH_NAMES:
        columns = _with_birth_names(spec, texts)
    else:
        columns = _in_all_spellings(spec, texts, second)
    if spec.kind.several and (crowded := matches(texts, spec.kind.several[0])).any():
        cells = [
            spec.kind.several[1](cell)[:MAX_VALUES] for cell in texts.filter(crowded).to_pylist()
        ]
        lists = pa.array(cells, pa.list_(pa.string()))
        joined = _join_lists(spec, lists, _prepare_distinct(spec, lists.flatten(), second))
        columns = {
            name: pc.replace_with_mask(one, crowded, joined[name]) for name, one in columns.items()
        }
    return {name: spread(column) for name, column in columns.items()}


def _with_birth_names(spec: Field, texts: pa.Array) -> dict[str, pa.Array]:
    """Miller (née Smith) gets two values, miller and smith."""
    pattern = with_birth_name(spec.locales)
    has_one = matches(texts, pattern)
    if not has_one.any():
        return _in_all_spellings(spec, texts, False)
    present, born = (
        pc.replace_substring_regex(texts.filter(has_one), pattern, groups)
        for groups in (r"\1\3", r"\2")
    )
    if spec.type != "surname":
        parsed = standardize(spec, present, False)
        given = (parsed.part(part) for part in ("given", "middle"))
        born = pc.binary_join_element_wise(born, ",", *given, " ")
    columns = _in_all_spellings(spec, pc.replace_with_mask(texts, has_one, present), False)
    return _with_second_values(
        spec, columns, pa.array(has_one), _in_all_spellings(spec, born, False)
    )


def _prepare_distinct(spec: Field, texts: pa.Array, second: bool) -> dict[str, pa.Array]:
    found = standardize(spec, texts, second)
    blank = are_placeholders(spec, found) | _are_ignored(spec, found)
    states = found.states.copy()
    if spec.synonyms:
        found = standardize(spec, _leading_synonyms(spec, texts, found.values), second)
    if spec.shared:
        blank |= as_mask(pc.is_in(_shorten(found.values), pa.array(list(spec.shared))))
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
    if "generation" in spec.parts and blank.any():
        marks = newborn_marks(found.values.filter(blank), spec.locales)
        name = value_column(spec.name, "generation")
        columns[name] = pc.replace_with_mask(columns[name], blank, marks)
    return columns | {state_column(spec.name): pa.array(states)}


def _in_all_spellings(spec: Field, texts: pa.Array, second: bool) -> dict[str, pa.Array]:
    """With `umlauts`, Müller gets two values, muller and mueller."""
    columns = _prepare_distinct(spec, texts, second)
    if not spec.umlauts:
        return columns
    spelled = spell_out(texts, spec.locales)
    changed = pc.not_equal(spelled, texts)
    if not changed.true_count:
        return columns
    others = _prepare_distinct(spec, spelled.filter(changed), False)
    return _with_second_values(spec, columns, changed, others)


def _with_second_values(
    spec: Field, columns: dict[str, pa.Array], changed: pa.Array, others: Mapping[str, pa.Array]
) -> dict[str, pa.Array]:
    both = dict(columns)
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
    if values.get_total_buffer_size() <= MAX_VALUE_LENGTH:
        return values
    long = pc.fill_null(pc.greater(pc.binary_length(values), MAX_VALUE_LENGTH), False)
    if not long.true_count:
        return values

    def short(text: str) -> str:
        if len(text) <= MAX_VALUE_LENGTH:
            return text
        return text[: MAX_VALUE_LENGTH - 16] + blake2b(text.encode(), digest_size=8).hexdigest()

    return pc.replace_with_mask(values, long, map_values(values.filter(long), short))


def _prepare_lists(spec: Field, raw: pa.Array, second: np.ndarray | None) -> dict[str, pa.Array]:
    lengths = pc.list_value_length(raw).fill_null(0).to_numpy()
    if lengths.max(initial=0) > MAX_VALUES:
        raise MatchlakeError(
            f'Field "{spec.name}" holds {lengths.max():,} values in one record; the limit is '
            f"{MAX_VALUES}. Keep fewer with `from: slice(...)`, or compare it as one text."
        )
    by_item = None if second is None else np.repeat(second, lengths)
    return _join_lists(spec, raw, prepare_field(replace(spec, split=None), raw.flatten(), by_item))


def _join_lists(spec: Field, raw: pa.Array, flat: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    """`flat` has the columns of the lists' items."""
    rows = np.repeat(np.arange(len(raw)), pc.list_value_length(raw).fill_null(0).to_numpy())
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
